"""Chooses the words that the reader knows, and takes the meaning of each from the base model."""

import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import torch
import trainee
from texts import Draft, Passage, read_drafts
from transformers import AutoModel, AutoTokenizer

BASE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Only its list of words is used, since the base model's own is short of English.
ENGLISH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# That list is in order of frequency, and its tail is mostly names.
ENGLISH_WORDS = 19_000
# How many of the base model's own pieces to take, by the first word of a letter's Unicode name.
PIECES_BY_SCRIPT = {
    "LATIN": 12_000, "CJK": 8_500, "CYRILLIC": 3_500, "HANGUL": 2_500, "HIRAGANA": 1_200, "KATAKANA": 600,
}  # fmt: skip
UNSPACED = {"CJK", "HANGUL", "HIRAGANA", "KATAKANA"}
MARKERS = {
    "<url>": "website address", "<mail>": "email address", "<localhost>": "local server",
    "<home>": "home folder", "<lasting>": "startup settings file", "<secret>": "secret credentials",
    "<path>": "file", "<key>": "API key", "<switch>": "disable security option", "<code>": "code",
    "<number>": "number", ",": ",", ":": ":", ".": ".",
}  # fmt: skip
WORDS_IN_DRAFT = 1_000


@dataclass
class Vocabulary:
    # Row 0 stands for unknown words, so word `n` has row `n + 1` of `meanings`.
    words: list[str]
    # The first so many words are those of the languages that there are passages in.
    familiar: int
    # The filter's hash of each row that is one word to it.
    keys: dict[int, int]
    meanings: np.ndarray


def script_of(word: str) -> str:
    return unicodedata.name(word[0], "?").split()[0]


def is_word(text: str) -> bool:
    return bool(text) and all(unicodedata.category(letter)[0] in "LM" for letter in text)


def spelled_words(text: str) -> list[str]:
    letters = (letter if is_word(letter) else " " for letter in text.lower())
    return [word for word in "".join(letters).split() if script_of(word) not in UNSPACED]


def familiar_words(passages: list[Passage]) -> list[str]:
    own: Counter[str] = Counter()
    sources: dict[str, set[str]] = defaultdict(set)
    for passage in passages:
        if passage.is_written:
            own.update(spelled_words(passage.text))
        else:
            for word in " ".join(passage.words).split():
                sources[word] |= passage.sources

    ranks = AutoTokenizer.from_pretrained(ENGLISH_MODEL).get_vocab()
    english = [word for word in sorted(ranks, key=ranks.get) if word.isascii() and word.isalpha()]
    widespread = [word for word, found_in in sources.items() if len(found_in) >= 6 and word.isascii()]
    repeated = [word for word, count in own.most_common() if count >= 2]
    return english[:ENGLISH_WORDS] + sorted(filter(is_word, widespread)) + repeated


def base_pieces(known: set[str]) -> list[str]:
    ranks = AutoTokenizer.from_pretrained(BASE_MODEL).get_vocab()
    room = Counter(PIECES_BY_SCRIPT)
    chosen: dict[str, None] = {}
    for piece in sorted(ranks, key=ranks.get):
        word = piece.removeprefix("▁").lower()
        if not is_word(word) or word in known or word in chosen:
            continue
        script = script_of(word)
        starts_a_word = piece.startswith("▁") and len(word) >= 4
        if room[script] > 0 and (starts_a_word or script in UNSPACED):
            room[script] -= 1
            chosen[word] = None
    return list(chosen)


@torch.inference_mode()
def meanings_of(spellings: list[str]) -> np.ndarray:
    tokenizer = AutoTokenizer.from_pretrained(BASE_MODEL)
    model = AutoModel.from_pretrained(BASE_MODEL).eval()
    pieces = tokenizer(spellings)["input_ids"]
    lengths = np.array([len(word) for word in pieces])

    # Words of one length need no padding.
    meanings = np.zeros((len(spellings), model.config.hidden_size), dtype=np.float32)
    for length in np.unique(lengths):
        same = np.flatnonzero(lengths == length)
        for batch in np.array_split(same, len(same) // 256 + 1):
            states = model(torch.tensor([pieces[word] for word in batch])).last_hidden_state
            meanings[batch] = states.mean(dim=1).numpy()

    meanings -= meanings.mean(axis=0)
    return np.asarray(meanings / np.linalg.norm(meanings, axis=1, keepdims=True))


def choose(passages: list[Passage]) -> Vocabulary:
    familiar = list(dict.fromkeys(familiar_words(passages)))
    candidates = familiar + base_pieces(set(familiar))

    # sayso folds case and accents away, and the base model wants them, so both forms are kept.
    starts = range(0, len(candidates), WORDS_IN_DRAFT)
    drafts = [Draft(sections=[("Word", word) for word in candidates[at : at + WORDS_IN_DRAFT]]) for at in starts]
    spellings = dict(MARKERS)
    keys: dict[int, int] = {}
    familiar_count = 0
    for (draft, section), read in sorted(read_drafts(drafts).items()):
        place = draft * WORDS_IN_DRAFT + section
        folded = read.words[0].split()[0]
        if folded in spellings:
            continue
        spellings[folded] = candidates[place]
        if len(read.keys[0]) == 1:
            keys[len(spellings)] = int(read.keys[0][0])
        if place < len(familiar):
            familiar_count = len(spellings)

    meanings = meanings_of(["something", *spellings.values()])
    return Vocabulary(list(spellings), familiar_count, keys, meanings)


def cut(passages: list[Passage], vocabulary: Vocabulary) -> tuple[bytes, list[list[np.ndarray]]]:
    """The index, and the pieces of each sentence. A piece is twice its row, and one more if quoted."""
    index = trainee.index(vocabulary.words)
    words = {word.removeprefix('"') for passage in passages for word in " ".join(passage.words).split()}
    pieces: dict[str, list[int]] = {}
    for word, rows in trainee.rows_of(sorted(words), index).items():
        pieces[word] = [row * 2 for row in rows]
        pieces['"' + word] = [row * 2 + 1 for row in rows]

    def of_sentence(sentence: str) -> np.ndarray:
        return np.array([piece for word in sentence.split() for piece in pieces[word]], dtype=np.int32)

    return index, [[of_sentence(sentence) for sentence in passage.words] for passage in passages]
