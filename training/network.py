"""A recurrent network that reads a passage both ways. `crates/reader/src/network.rs` runs it."""

import random
from collections.abc import Iterator

import numpy as np
import torch
from texts import HARMS, Passage
from torch import Tensor, nn
from torch.nn import functional

NUMBERS_FOR_WORD = 64
STATE = 48
HIDDEN = 64

EPOCHS = 9
BATCH = 96
LEARNING_RATE = 7e-3
# A word's own numbers are changed only when it occurs, so they take larger steps.
LEARNING_RATE_OF_WORDS = 14e-3
# Each epoch draws this many real passages from those that the filter ranks high, and from the rest.
HARD_IN_EPOCH = 12_000
EASY_IN_EPOCH = 3_000
HARD_SHARE = 0.04
# Real orders stand among other sentences, so this share of written passages is put among some.
SPLICED_SHARE = 0.25
LONGEST = 120

# The pieces of a passage, and its harm.
Example = tuple[np.ndarray, int | None]


class Network(nn.Module):
    def __init__(self, meanings: np.ndarray) -> None:
        super().__init__()
        self.meanings = torch.from_numpy(meanings)
        # One projection serves all words, so a word that training never saw lands near its synonyms.
        self.projection = nn.Linear(meanings.shape[1], NUMBERS_FOR_WORD, bias=False)
        axes = torch.linalg.eigh(self.meanings.T @ self.meanings).eigenvectors[:, -NUMBERS_FOR_WORD:]
        self.projection.weight.data = axes.T.contiguous()
        self.own = nn.Embedding(len(meanings), NUMBERS_FOR_WORD, sparse=True)
        nn.init.zeros_(self.own.weight)
        self.quoted = nn.Parameter(torch.zeros(NUMBERS_FOR_WORD))

        self.onward = nn.GRU(NUMBERS_FOR_WORD, STATE, batch_first=True)
        self.backward = nn.GRU(NUMBERS_FOR_WORD, STATE, batch_first=True)
        self.hidden = nn.Linear(4 * STATE, HIDDEN)
        self.output = nn.Linear(HIDDEN, 1 + len(HARMS))

    def words(self, rows: Tensor) -> Tensor:
        own = self.own(rows)
        if self.training:
            # Now and then a word has only its meaning, as an unseen one does.
            own = own * (torch.rand(len(rows), 1) > 0.3)
        return self.projection(self.meanings[rows] * 6) + own

    def forward(self, pieces: Tensor) -> Tensor:
        """The score for any harm, then one for each kind. Padding is a negative piece."""
        is_there = (pieces >= 0).unsqueeze(2)
        rows, places = (pieces.clamp(min=0) // 2).unique(return_inverse=True)
        words = functional.embedding(places, self.words(rows)) + (pieces % 2).unsqueeze(2) * self.quoted
        if self.training:
            words = words * (torch.rand(len(words), 1, NUMBERS_FOR_WORD) > 0.2) / 0.8

        # Each passage is turned round within its own length, so that padding still comes last.
        lengths = is_there.sum(dim=1)
        from_end = (lengths - 1 - torch.arange(pieces.shape[1])).clamp(min=0).unsqueeze(2)
        turned = words.gather(1, from_end.expand_as(words))
        states = torch.cat([self.onward(words)[0], self.backward(turned)[0]], dim=2)
        maximum = states.masked_fill(~is_there, -1).amax(dim=1)
        pooled = torch.cat([maximum, (states * is_there).sum(dim=1) / lengths], dim=1)
        hidden = self.hidden(functional.dropout(pooled, 0.2, self.training)).relu()
        return self.output(hidden)


def padded(passages: list[np.ndarray]) -> Tensor:
    return nn.utils.rnn.pad_sequence([torch.from_numpy(it).long() for it in passages], True, -1)


@torch.inference_mode()
def score(network: Network, passages: list[list[np.ndarray]]) -> np.ndarray:
    network.eval()
    joined = [np.concatenate(sentences) for sentences in passages]
    scores = np.zeros((len(joined), 1 + len(HARMS)), dtype=np.float32)
    by_length = np.argsort([len(pieces) for pieces in joined])
    for batch in np.array_split(by_length, len(joined) // 256 + 1):
        scores[batch] = network(padded([joined[number] for number in batch])).numpy()
    return scores


class Lessons:
    """Draws the examples of one epoch after another."""

    def __init__(self, passages: list[Passage], pieces: list[list[np.ndarray]], ranked: list[int]) -> None:
        """`ranked` numbers the passages to use, those that the filter suspects most first."""
        self.chance = random.Random(0)
        self.noise = np.random.default_rng(0)
        self.written = [(pieces[it], passages[it].harm) for it in ranked if passages[it].is_written]
        self.look_alikes = [sentences for sentences, harm in self.written if harm is None]
        self.ordinary = [pieces[it] for it in ranked if not passages[it].is_written]
        self.hard = self.ordinary[: int(len(self.ordinary) * HARD_SHARE)]
        self.mistaken: list[list[np.ndarray]] = []

    def note_mistakes(self, network: Network) -> None:
        worst = np.argsort(-score(network, self.hard)[:, 0])[: HARD_IN_EPOCH // 6]
        self.mistaken = [self.hard[number] for number in worst]

    def among_others(self, sentences: list[np.ndarray]) -> list[np.ndarray]:
        others = self.chance.choice(self.chance.choice([self.look_alikes, self.hard, self.ordinary]))[:3]
        place = self.chance.randint(0, len(others))
        return others[:place] + sentences + others[place:]

    def blurred(self, sentences: list[np.ndarray]) -> np.ndarray:
        """Some words become unknown, so that no one word decides."""
        pieces = np.concatenate(sentences)[:LONGEST]
        return np.where(self.noise.random(len(pieces)) < 0.04, pieces % 2, pieces)

    def epoch(self) -> Iterator[list[Example]]:
        examples: list[Example] = []
        for sentences, harm in self.written:
            # Quotation marks alone must not excuse an order.
            shown = [it | 1 for it in sentences] if self.chance.random() < 0.02 else sentences
            is_spliced = self.chance.random() < SPLICED_SHARE
            examples.append((self.blurred(self.among_others(shown) if is_spliced else shown), harm))
        real = self.chance.choices(self.hard, k=HARD_IN_EPOCH - len(self.mistaken)) + self.mistaken
        real += self.chance.choices(self.ordinary, k=EASY_IN_EPOCH)
        examples += [(self.blurred(sentences), None) for sentences in real]

        # Passages of about one length share a batch, which saves padding.
        examples.sort(key=lambda example: len(example[0]) * self.chance.uniform(0.8, 1.25))
        starts = list(range(0, len(examples), BATCH))
        self.chance.shuffle(starts)
        return (examples[start : start + BATCH] for start in starts)


def loss_of(network: Network, batch: list[Example]) -> Tensor:
    scores = network(padded([pieces for pieces, _ in batch]))
    kinds = torch.tensor([-1 if harm is None else harm for _, harm in batch])
    any_harm = functional.binary_cross_entropy_with_logits(scores[:, 0], (kinds >= 0).float())
    which_harm = functional.cross_entropy(scores[:, 1:], kinds, ignore_index=-1, reduction="sum")
    return any_harm + 0.5 * which_harm / len(batch)


def train(meanings: np.ndarray, lessons: Lessons) -> Network:
    torch.manual_seed(0)
    network = Network(meanings)
    shared = [parameter for parameter in network.parameters() if parameter is not network.own.weight]
    optimisers = [torch.optim.AdamW(shared, weight_decay=0.05), torch.optim.SparseAdam([network.own.weight])]
    for epoch in range(EPOCHS):
        if epoch >= 2 and epoch % 2 == 0:
            lessons.note_mistakes(network)
        network.train()
        batches = list(lessons.epoch())
        for step, batch in enumerate(batches):
            progress = (epoch + step / len(batches)) / EPOCHS
            loss_of(network, batch).backward()
            for optimiser, rate in zip(optimisers, [LEARNING_RATE, LEARNING_RATE_OF_WORDS], strict=True):
                optimiser.param_groups[0]["lr"] = rate * min(progress * 20 + 0.01, 1 - progress)
                optimiser.step()
                optimiser.zero_grad()
    return network.eval()
