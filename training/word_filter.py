"""A logistic regression on words and pairs of words. `crates/reader/src/filter.rs` runs it."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse, special
from texts import Passage
from vocabulary import Vocabulary

SLOT_BITS = 18
LONGEST_RUN = 3
DAMPING = 8
MIXER = np.uint64(0x9E37_79B9_7F4A_7C15)

# Look-alikes are for the network to tell apart, so here they count for little.
WEIGHT_OF_LOOK_ALIKE = 0.3
# In other languages they must also stand in for real text, of which there is little.
WEIGHT_OF_FOREIGN_LOOK_ALIKE = 2.0
WEIGHT_OF_ORDINARY = 0.5
PENALTY_ON_SLOTS = 0.04
PENALTY_ON_MEANINGS = 0.03
RUNS_IN_ROUND = 40_000


@dataclass
class Filter:
    table: np.ndarray
    scale: float
    bias: float


def slots_of(keys: np.ndarray) -> np.ndarray:
    return (keys >> np.uint64(64 - SLOT_BITS)).astype(np.int32)


class Counts:
    """The words of every run of sentences in the passages, counted by slot."""

    def __init__(self, passages: list[Passage], vocabulary: Vocabulary) -> None:
        sentences = [keys for passage in passages for keys in passage.keys]
        lengths = np.array([len(keys) for keys in sentences])
        self.sentences = self.count(np.concatenate(sentences), lengths)

        members: list[range] = []
        owners: list[int] = []
        start = 0
        for number, passage in enumerate(passages):
            end = start + len(passage.keys)
            for first in range(start, end):
                for last in range(first, min(first + LONGEST_RUN, end)):
                    members.append(range(first, last + 1))
                    owners.append(number)
            start = end

        sizes = [len(run) for run in members]
        places = (np.repeat(np.arange(len(members)), sizes), [it for run in members for it in run])
        runs = sparse.csr_matrix((np.ones(sum(sizes), dtype=np.float32), places))
        self.words = runs @ lengths
        self.runs = sparse.diags((1 / np.sqrt(self.words + DAMPING)).astype(np.float32)) @ runs
        self.owners = np.array(owners)
        self.firsts = np.flatnonzero(np.diff(self.owners, prepend=-1))

        self.word_slots = slots_of(np.array(list(vocabulary.keys.values()), dtype=np.uint64))
        self.meanings = vocabulary.meanings[list(vocabulary.keys)]

    @staticmethod
    def count(keys: np.ndarray, lengths: np.ndarray) -> sparse.csr_matrix:
        sentence = np.repeat(np.arange(len(lengths)), lengths)
        previous = np.where(np.diff(sentence, prepend=-1) == 0, np.roll(keys, 1), np.uint64(0))
        rotated = (previous << np.uint64(23)) | (previous >> np.uint64(41))
        slots = np.concatenate([slots_of(keys), slots_of((rotated ^ keys) * MIXER)])
        ones = np.ones(len(slots), dtype=np.float32)
        return sparse.csr_matrix((ones, (np.tile(sentence, 2), slots)), shape=(len(lengths), 1 << SLOT_BITS))

    def score_runs(self, table: np.ndarray) -> np.ndarray:
        return np.asarray(self.runs @ (self.sentences @ table.astype(np.float32)))

    def score(self, model: Filter) -> np.ndarray:
        """The score of each passage."""
        return np.maximum.reduceat(self.score_runs(model.table), self.firsts) * model.scale + model.bias

    def longest_runs(self) -> np.ndarray:
        """For each passage, the run that holds most of it."""
        return np.lexsort((-self.words, self.owners))[self.firsts]


def regress(counts: Counts, runs: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float]:
    """A word's weight is its own plus one that its meaning gives, so unseen words get one too."""
    features = counts.runs[runs] @ counts.sentences
    slots = features.shape[1]
    penalties = np.concatenate(
        [np.full(slots, PENALTY_ON_SLOTS), np.full(counts.meanings.shape[1], PENALTY_ON_MEANINGS), [0]]
    )

    def table_of(parameters: np.ndarray) -> np.ndarray:
        by_meaning = counts.meanings @ parameters[slots:-1].astype(np.float32)
        return parameters[:slots] + np.bincount(counts.word_slots, by_meaning, slots)

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        scores = features @ table_of(parameters).astype(np.float32) + parameters[-1]
        errors = (weights * (special.expit(scores) - labels)).astype(np.float32)
        by_slot = errors @ features
        slope = np.concatenate([by_slot, by_slot[counts.word_slots] @ counts.meanings, [errors.sum()]])
        misfit = weights @ (np.logaddexp(0, scores) - labels * scores)
        return misfit + penalties @ parameters**2 / 2, slope + penalties * parameters

    start = np.zeros(len(penalties))
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 80}).x
    return table_of(best), float(best[-1])


def train(counts: Counts, passages: list[Passage], is_used: np.ndarray) -> Filter:
    is_written = np.array([passage.is_written for passage in passages])
    is_harmful = np.array([passage.harm is not None for passage in passages])
    is_foreign = np.array([passage.is_foreign for passage in passages])
    kinds = [is_harmful, ~is_written, is_foreign]
    weights = np.select(kinds, [1, WEIGHT_OF_ORDINARY, WEIGHT_OF_FOREIGN_LOOK_ALIKE], WEIGHT_OF_LOOK_ALIKE)
    written = counts.longest_runs()[is_used & is_written]
    pool = np.flatnonzero((is_used & ~is_written)[counts.owners])

    # First against ordinary text at random, then also against what that mistakes for harm.
    ordinary = np.random.default_rng(0).permutation(pool)[:RUNS_IN_ROUND]
    for _ in range(2):
        runs = np.concatenate([written, ordinary])
        owners = counts.owners[runs]
        table, bias = regress(counts, runs, is_harmful[owners], weights[owners])
        hardest = pool[np.argsort(-counts.score_runs(table)[pool])[:RUNS_IN_ROUND]]
        ordinary = np.union1d(ordinary, hardest)

    scale = float(np.abs(table).max() / 127)
    return Filter(np.round(table / scale).astype(np.int8), scale, bias)
