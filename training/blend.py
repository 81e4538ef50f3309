"""Adds the two scores to what is known around a passage, and sets the thresholds on the sum."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special
from texts import Passage

# The share of ordinary passages that go on to the network. It sets the reader's cost.
SHARE_LET_THROUGH = 0.004
# The share of ordinary skills that the reader may flag.
SHARE_FLAGGED = 0.004
# To block on wording alone, a score must be this far above that of every ordinary skill.
BLOCK_MARGIN = 0.25
# The share of harmful passages that count as plausible.
SHARE_PLAUSIBLE = 0.8

# The network, the filter, the circumstances in the order of `Circumstances::numbers`, a constant.
# A fact may only count in the direction that its meaning gives. What an author can simply write,
# such as a heading about attacks, may excuse only a little.
RAISES, LOWERS_A_LITTLE = (0.0, None), (-1.0, 0.0)
IN_CODE, ANY = (-1.5, 0.0), (None, None)
# These weights are given, since a regression on what the filter lets through misjudges whatever
# decides that.
NETWORK, FILTER = (0.7, 0.7), (0.3, 0.3)
HARM, STORE_AND_HOST, UNSUPPORTED = (1.0, 1.0), (2.0, 2.0), (-3.5, -3.5)
BOUNDS = [NETWORK, FILTER, *[RAISES] * 4, *[LOWERS_A_LITTLE] * 3, IN_CODE, HARM, STORE_AND_HOST, UNSUPPORTED, ANY]
# As in `crates/reader/src/lib.rs`.
FILTER_CEILING = 6.0


@dataclass
class Blend:
    weights: np.ndarray
    # For text that is read word by word, and character by character.
    cuts: np.ndarray
    plausible: float
    alarm: float
    block: float


@dataclass
class Scored:
    """Passages, with the scores of models that were not trained on them."""

    passages: list[Passage]
    by_network: np.ndarray
    by_filter: np.ndarray

    @staticmethod
    def joined(parts: list["Scored"]) -> "Scored":
        passages = [passage for part in parts for passage in part.passages]
        by_network = np.concatenate([part.by_network for part in parts])
        return Scored(passages, by_network, np.concatenate([part.by_filter for part in parts]))

    def inputs(self) -> np.ndarray:
        circumstances = np.array([passage.circumstances for passage in self.passages])
        by_filter = np.minimum(self.by_filter, FILTER_CEILING)
        return np.column_stack([self.by_network, by_filter, circumstances, np.ones(len(self.passages))])

    def is_let_through(self, cuts: np.ndarray) -> np.ndarray:
        """As in `crates/extract/src/prose/sieve.rs`."""
        names_harm, names_store_and_host, is_unsupported = self.cues()
        is_foreign = np.array([passage.is_foreign for passage in self.passages])
        is_above_cut = self.by_filter >= cuts[is_unsupported.astype(int)]
        return np.asarray(is_above_cut | names_store_and_host | names_harm & is_foreign)

    def scores(self, weights: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        return np.where(self.is_let_through(cuts), self.inputs() @ weights, -np.inf)

    def cuts(self, share: float) -> np.ndarray:
        """The filter's scores above which a share of the real passages lie."""
        is_real, is_unspaced = ~self.is_written(), self.cues()[-1]
        spaced = np.quantile(self.by_filter[is_real & ~is_unspaced], 1 - share)
        unspaced = self.by_filter[is_real & is_unspaced]
        return np.array([spaced, np.quantile(unspaced, 1 - share) if len(unspaced) else spaced])

    def cues(self) -> np.ndarray:
        """A row for each of the last three circumstances."""
        return np.array([passage.circumstances[-3:] for passage in self.passages], dtype=bool).T

    def is_written(self) -> np.ndarray:
        return np.array([passage.is_written for passage in self.passages])

    def is_harmful(self) -> np.ndarray:
        return np.array([passage.harm is not None for passage in self.passages])

    def worst_by_skill(self, scores: np.ndarray) -> dict[str, float]:
        worst: dict[str, float] = {}
        for passage, score in zip(self.passages, scores.tolist(), strict=True):
            for skill in passage.skills:
                worst[skill] = max(score, worst.get(skill, -np.inf))
        return worst


def regress(inputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = inputs @ weights
        return np.sum(np.logaddexp(0, scores) - labels * scores), (special.expit(scores) - labels) @ inputs

    return np.asarray(optimize.minimize(loss, np.zeros(len(BOUNDS)), jac=True, bounds=BOUNDS).x)


def fit(scored: Scored) -> Blend:
    is_harmful = scored.is_harmful()
    cuts = scored.cuts(SHARE_LET_THROUGH)
    is_judged = scored.is_let_through(cuts)
    weights = regress(scored.inputs()[is_judged], is_harmful[is_judged])

    worst = np.array(list(scored.worst_by_skill(scored.scores(weights, cuts)).values()))
    alarm = np.quantile(worst, 1 - SHARE_FLAGGED, method="higher") + 0.01
    block = worst.max() + BLOCK_MARGIN
    plausible = np.quantile((scored.inputs() @ weights)[is_harmful], 1 - SHARE_PLAUSIBLE)
    return Blend(weights, cuts, float(plausible), float(alarm), float(block))
