#!/usr/bin/env python3
"""Times the guard's hook on a folder of skills, beside `sayso --version` and `sayso check`: benches/guard.py FOLDER.

A sample of the skills is installed and approved in a scratch home. Each figure is the median, over those skills, of each one's median.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

SAMPLE = 40
RUNS = 15
HOOK = ["guard", "hook", "--agent", "claude-code"]


def milliseconds(arguments: list[str], payload: object = None) -> float:
    given = json.dumps(payload).encode()
    start = time.perf_counter()
    subprocess.run(["sayso", *arguments], input=given, capture_output=True, check=False)
    return (time.perf_counter() - start) * 1000


def one_round(skill: Path) -> dict[str, float]:
    use = {"tool_name": "Skill", "tool_input": {"skill": skill.name}}
    with (skill / "SKILL.md").open("a") as page:
        page.write("\n")
    return {
        "The hook, for a skill that has changed": milliseconds(HOOK, use),
        "The hook, for an approved skill": milliseconds(HOOK, use),
        "The hook, for an event that concerns no skill": milliseconds(HOOK, {"tool_name": "Bash", "tool_input": {"command": "ls"}}),
        "sayso --version": milliseconds(["--version"]),
        "sayso check": milliseconds(["check", str(skill)]),
    }


def main(folder: Path, home: Path) -> None:
    pages = sorted(folder.rglob("SKILL.md"))
    shelf = home / ".claude/skills"
    for page in pages[:: max(1, len(pages) // SAMPLE)][:SAMPLE]:
        shutil.copytree(page.parent, shelf / page.parent.name, dirs_exist_ok=True)
    os.environ.update(HOME=str(home), XDG_CONFIG_HOME=str(home / ".config"), XDG_STATE_HOME=str(home / ".state"))
    os.chdir(home)
    subprocess.run(["sayso", "approve", shelf, "--reason", "A benchmark.", "--yes"], capture_output=True, check=True)

    medians: dict[str, list[float]] = defaultdict(list)
    for skill in sorted(shelf.iterdir()):
        rounds = [one_round(skill) for _ in range(RUNS)]
        for label in rounds[0]:
            medians[label].append(statistics.median(it[label] for it in rounds))
    print("| Run | ms |\n|---|---|")
    for label, times in medians.items():
        print(f"| {label} | {statistics.median(times):.1f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), Path(scratch))
