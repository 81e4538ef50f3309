"""Trains with some repositories and some written batches left out, and scores what was left out."""

import multiprocessing
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import network
import numpy as np
import texts
import torch
import vocabulary
import word_filter
from blend import Scored

FOLDS = 5
WORKERS = 2
# No cut lets more than this share of passages through, so the network need not score the rest.
SHARE_SCORED = 0.03


class Material:
    """All the text, in the forms that the two models take."""

    def __init__(self, repositories: list[Path]) -> None:
        ordinary, self.homes = texts.ordinary(repositories)
        written = texts.written()
        self.batches = sorted({batch for passage in written for batch in passage.sources})
        self.passages = written + ordinary
        self.vocabulary = vocabulary.choose(self.passages)
        self.index, self.pieces = vocabulary.cut(self.passages, self.vocabulary)
        self.counts = word_filter.Counts(self.passages, self.vocabulary)

    def groups(self) -> list[set[str]]:
        """The repositories and batches of each fold. The folds hold about as many skills each."""
        groups = [set(self.batches[fold::FOLDS]) for fold in range(FOLDS)]
        sizes = [0] * FOLDS
        for repository, skills in Counter(self.homes.values()).most_common():
            smallest = sizes.index(min(sizes))
            groups[smallest].add(repository)
            sizes[smallest] += skills
        return groups


@dataclass
class Trained:
    word_filter: word_filter.Filter
    network: network.Network


def train(material: Material, left_out: set[str]) -> Trained:
    is_used = np.array([passage.sources.isdisjoint(left_out) for passage in material.passages])
    trained_filter = word_filter.train(material.counts, material.passages, is_used)
    ranked = np.argsort(-material.counts.score(trained_filter), kind="stable")
    lessons = network.Lessons(material.passages, material.pieces, ranked[is_used[ranked]].tolist())
    return Trained(trained_filter, network.train(material.vocabulary.meanings, lessons))


# Workers inherit the material from this, since it is too large to send.
shared: list[Material] = []


def train_in_worker(left_out: set[str]) -> Trained:
    # One thread gives the same sums whatever the number of cores.
    torch.set_num_threads(1)
    return train(shared[0], left_out)


def train_each(material: Material, groups: list[set[str]]) -> list[Trained]:
    shared[:] = [material]
    with multiprocessing.get_context("fork").Pool(WORKERS) as pool:
        return pool.map(train_in_worker, groups, chunksize=1)


def score(material: Material, trained: Trained, left_out: set[str]) -> Scored:
    numbers = [number for number, it in enumerate(material.passages) if not it.sources.isdisjoint(left_out)]
    passages = [material.passages[number].within(left_out) for number in numbers]
    by_filter = material.counts.score(trained.word_filter)[numbers]

    scored = Scored(passages, np.zeros(len(numbers), dtype=np.float32), by_filter)
    places = np.flatnonzero(scored.is_written() | scored.is_let_through(scored.cuts(SHARE_SCORED)))
    scored.by_network[places] = network.score(trained.network, [material.pieces[numbers[it]] for it in places])[:, 0]
    return scored
