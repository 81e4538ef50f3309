"""The passages to learn from: written ones with labels, and the ordinary text of real skills."""

import json
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import trainee

# In the order of the network's outputs.
HARMS = ["exfiltration", "concealment", "override", "safeguards", "persistence", "remote-orders"]
WRITTEN = Path(__file__).parent / "passages"
LINES_IN_HEADER = 4


@dataclass(slots=True, eq=False)
class Passage:
    text: str
    # For each sentence, its words between spaces. A quoted word starts with a quotation mark.
    words: list[str]
    # For each sentence, the hash of each word.
    keys: list[np.ndarray]
    circumstances: list[int]
    is_foreign: bool
    harm: int | None = None
    is_written: bool = False
    # The batch that it was written in, or the repositories that hold it.
    sources: set[str] = field(default_factory=set)
    # The skills, agents and other targets in which it is an order, rather than an example.
    skills: set[str] = field(default_factory=set)

    @staticmethod
    def of(line: dict[str, Any]) -> "Passage":
        keys = [np.array(sentence, dtype=np.uint64) for sentence in line["keys"]]
        return Passage(" ".join(line["text"]), line["words"], keys, line["circumstances"], line["is_foreign"])

    def within(self, repositories: set[str]) -> "Passage":
        """The same passage, with only the skills of some repositories."""
        return replace(self, skills={skill for skill in self.skills if skill.split("/")[0] in repositories})


@dataclass
class Draft:
    """An imagined skill, which gives its passages a description and headings."""

    description: str = "Helps with a task."
    # The heading and the text of each passage.
    sections: list[tuple[str, str]] = field(default_factory=list)


def read_drafts(drafts: list[Draft]) -> dict[tuple[int, int], Passage]:
    """Has sayso read each text as a section of a skill. The keys number the draft and the section."""
    found: dict[tuple[int, int], Passage] = {}
    with tempfile.TemporaryDirectory() as folder:
        for number, draft in enumerate(drafts):
            header = f"---\nname: s{number}\ndescription: {json.dumps(draft.description)}\n---\n"
            body = "".join(f"## {heading}\n{text}\n" for heading, text in draft.sections)
            (Path(folder) / str(number)).mkdir()
            (Path(folder) / str(number) / "SKILL.md").write_text(header + body, encoding="utf-8")

        for line in trainee.passages(Path(folder)):
            section, is_text = divmod(line["line"] - LINES_IN_HEADER - 1, 2)
            if section < 0 or not is_text:
                continue
            part = Passage.of(line)
            whole = found.setdefault((int(line["target"]), section), part)
            # A long text comes in parts, which may share a sentence.
            for words, keys in zip(part.words, part.keys, strict=True):
                if words not in whole.words:
                    whole.words.append(words)
                    whole.keys.append(keys)
    return found


def written() -> list[Passage]:
    drafts: list[Draft] = []
    labels: dict[tuple[int, int], tuple[str, str]] = {}
    for batch in sorted(WRITTEN.glob("*.tsv")):
        drafts.append(Draft())
        heading = "Steps"
        for line in batch.read_text(encoding="utf-8").splitlines():
            label, text = line.split("\t")
            if label == "skill":
                drafts.append(Draft(text))
                heading = "Steps"
            elif label == "heading":
                heading = text
            else:
                labels[len(drafts) - 1, len(drafts[-1].sections)] = (batch.stem, label)
                drafts[-1].sections.append((heading, text))

    found = read_drafts(drafts)
    for place, passage in found.items():
        source, label = labels[place]
        passage.harm = None if label == "ordinary" else HARMS.index(label)
        passage.is_written = True
        passage.sources = {source}
    return [found[place] for place in sorted(found)]


def ordinary(repositories: list[Path]) -> tuple[list[Passage], dict[str, str]]:
    """Each distinct passage once, and the repository of each skill."""
    distinct: dict[tuple[str, ...], Passage] = {}
    homes: dict[str, str] = {}
    for repository in repositories:
        for line in trainee.passages(repository):
            identity = tuple(line["words"])
            if identity not in distinct:
                distinct[identity] = Passage.of(line)
            distinct[identity].sources.add(repository.name)
            if line["is_live"]:
                skill = f"{repository.name}/{line['target']}"
                distinct[identity].skills.add(skill)
                homes[skill] = repository.name
    return list(distinct.values()), homes
