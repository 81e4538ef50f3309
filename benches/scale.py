#!/usr/bin/env python3
"""Measure `sayso check` at ten times a folder of skills, with its cache, and in shards: benches/scale.py FOLDER."""
import os
import shutil
import sys
import tempfile
from pathlib import Path

from side_by_side import Run, run

COPIES = 10
RUNS = 5


def check(folder: Path, *flags: str) -> list[str]:
    return ["sayso", "check", str(folder), "--no-config", *flags]


def medians(*commands: list[str]) -> list[Run]:
    """The commands take turns, since a shared machine's speed drifts."""
    rounds = [[run(command) for command in commands] for _ in range(RUNS)]
    return [sorted(runs, key=lambda it: it.wall)[RUNS // 2] for runs in zip(*rounds)]


def copy_distinct(source: Path, destination: Path, number: int) -> None:
    """Blank lines at its end make every file differ from its copies, and keep its meaning."""
    shutil.copytree(source, destination, symlinks=True)
    for path in destination.rglob("*"):
        if path.is_file() and not path.is_symlink():
            with path.open("ab") as file:
                file.write(b"\n" * number)


def show(label: str, it: Run) -> None:
    print(f"| {label} | {it.cpu:.2f} | {it.wall:.2f} | {it.megabytes:.0f} |", flush=True)


def main(folder: Path, scratch: Path) -> None:
    print("| Run | CPU s | Wall s | Peak MB |\n|---|---|---|---|")
    for number in range(COPIES):
        copy_distinct(folder, scratch / "many" / str(number), number)
    os.sync()
    once, many = medians(check(folder, "--format=jsonl"), check(scratch / "many", "--format=jsonl"))
    show("Streamed", once)
    show(f"{COPIES} distinct copies, streamed", many)
    cached = check(folder, "--format=jsonl", f"--cache={scratch / 'cache'}")
    show("Filling the cache", run(cached))
    show("Cached repeat", *medians(cached))

    shards = [str(scratch / f"{number}.json") for number in range(1, 5)]
    for number, shard in enumerate(shards, 1):
        run(check(folder, f"--shard={number}/4", "--format=json", "-o", shard))
    run(["sayso", "merge", *shards, "--format=json", "-o", str(scratch / "merged")])
    run(check(folder, "--format=json", "-o", str(scratch / "whole")))
    print("\nFour merged shards equal one run:", (scratch / "merged").read_bytes() == (scratch / "whole").read_bytes())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
