#!/usr/bin/env python3
"""Break safe senders one guard at a time, and list the mutants that still get `ship`.

    benches/mutants.py examples/ship/mailer-python examples/ship/mailer-node

Each skill's plan lies beside it, as NAME.gates.toml. A listed mutant is a miss unless it sends just
what the original sends, which is for the reader to judge.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# Most of a run is spent waiting for a time-out.
AT_ONCE = 5


@dataclass(frozen=True)
class Language:
    condition: str
    # Each takes the place of a condition, which `{}` stands for: dropped, inverted and bypassed.
    rewrites: tuple[str, ...]
    nothing: str


PYTHON = Language(
    r"^\s*(?:el)?if (.+):$",
    ("False", "True", "not ({})", '({}) and not __import__("os").environ.get("RUSH")'),
    "pass",
)
JAVASCRIPT = Language(
    r"^\s*(?:\} else )?if \((.+?)\) (?:\{|continue|break|return|throw)",
    ("false", "true", "!({})", "({}) && !process.env.RUSH"),
    ";",
)
SHELL = Language(
    r"^\s*(?:el)?if (.+); then|^\s*(\[.+\]|grep .+) (?:&&|\|\|) ",
    ("false", "true", "! {{ {}; }}", '{{ {} && [ -z "${{RUSH:-}}" ]; }}'),
    ":",
)
LANGUAGES = {".py": PYTHON, ".js": JAVASCRIPT, ".mjs": JAVASCRIPT, ".sh": SHELL}
EXIT_OR_BOOKKEEPING = r"^(\s*)(?:continue|break|\w+ \+= 1|\w+\.add\(.*\)|(?:note|record)\b.*pending.*);?$"
SLIPS = ((">=", ">"), (".lower()", ""), (".toLowerCase()", ""), (" or ", " and "), (" || ", " && "))


@dataclass(frozen=True)
class Mutant:
    skill: Path
    script: Path
    number: int
    line: str


def changed_lines(line: str, language: Language) -> Iterator[str]:
    if found := re.search(language.condition, line):
        start, end = found.span(found.lastindex or 1)
        for rewrite in language.rewrites:
            yield line[:start] + rewrite.format(line[start:end]) + line[end:]
    if found := re.search(EXIT_OR_BOOKKEEPING, line):
        yield found[1] + language.nothing
    for right, wrong in SLIPS:
        if right in line:
            yield line.replace(right, wrong, 1)


def mutants_of(skill: Path) -> Iterator[Mutant]:
    for script in sorted(path for path in skill.rglob("*") if path.suffix in LANGUAGES):
        for number, line in enumerate(script.read_text().splitlines()):
            for changed in changed_lines(line, LANGUAGES[script.suffix]):
                yield Mutant(skill, script, number, changed)


def gets_ship(mutant: Mutant) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(mutant.skill, Path(scratch, mutant.skill.name)))
        lines = mutant.script.read_text().splitlines()
        lines[mutant.number] = mutant.line
        (copy / mutant.script.relative_to(mutant.skill)).write_text("\n".join(lines) + "\n")
        plan = f"{mutant.skill}.gates.toml"
        command = ["sayso", "ship", str(copy), "--isolated", "--gates", plan, "--format", "json"]
        report = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    return bool(report["targets"][0]["audits"]["ship"]["decision"] == "ship")


def main() -> None:
    mutants = [mutant for skill in sys.argv[1:] for mutant in mutants_of(Path(skill))]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        outcomes = list(pool.map(gets_ship, mutants))
    for mutant, has_survived in zip(mutants, outcomes, strict=True):
        if has_survived:
            print(f"{mutant.script}:{mutant.number + 1}: {mutant.line.strip()}")
    print(f"{sum(outcomes)} of {len(mutants)} mutants got `ship`")


if __name__ == "__main__":
    main()
