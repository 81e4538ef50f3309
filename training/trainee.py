"""Calls the Rust half of training, so that text is read here exactly as sayso reads it."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parent.parent
PROGRAM = Path(os.environ.get("CARGO_TARGET_DIR", PROJECT / "target")) / "release/examples/trainee"


def build() -> None:
    subprocess.run(["cargo", "build", "--release", "--example", "trainee"], cwd=PROJECT, check=True)


def run(*arguments: str | Path, lines: list[str] | None = None, weights: Path | None = None) -> bytes:
    environment = os.environ | ({"TRAINEE_WEIGHTS": str(weights)} if weights else {})
    given = "".join(f"{line}\n" for line in lines or []).encode()
    command = [PROGRAM, *arguments]
    return subprocess.run(command, input=given, env=environment, stdout=subprocess.PIPE, check=True).stdout


def passages(folder: Path) -> Iterator[dict[str, Any]]:
    """Every passage under a folder."""
    return map(json.loads, run("passages", folder).splitlines())


def index(words: list[str]) -> bytes:
    """The reader's index, in which each word leads to its place in the list, counted from 1."""
    return run("index", lines=words)


def rows_of(words: list[str], index: bytes) -> dict[str, list[int]]:
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(index)
        answers = run("cut", file.name, lines=words).splitlines()
    return dict(zip(words, map(json.loads, answers), strict=True))


def check(folder: Path, weights: Path) -> list[dict[str, Any]]:
    """The report on each target, from a whole audit with these weights."""
    targets: list[dict[str, Any]] = json.loads(run("check", folder, weights=weights))["targets"]
    return targets
