#!/usr/bin/env python3
"""Show where two builds of sayso differ by as much as a byte: benches/compare.py OLD NEW FOLDER...

Every command runs in each folder, in every format. Nothing is written there, and no skill's code is run.
"""
import argparse
import difflib
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FORMATS = ["json", "jsonl", "markdown", "sarif", "html", "github", "gitlab", "mermaid"]
PAGES = ["rules", "rules --format json", "rules --format markdown", "schema report", "schema config", "man", "completions bash"]
SHOWN_LINES = 12


@dataclass
class Build:
    program: Path
    cpu_seconds: float = 0

    def outputs(self, command: list[str], folder: Path, scratch: Path) -> dict[str, bytes]:
        """All that a command prints and writes."""
        before = children_cpu_seconds()
        done = subprocess.run([self.program, *command], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        self.cpu_seconds += children_cpu_seconds() - before

        outputs = {"exit code": b"%d" % done.returncode, "stdout": done.stdout, "stderr": done.stderr}
        for file in scratch.iterdir():
            outputs[file.name] = file.read_bytes()
            file.unlink()
        return outputs


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def audits(folder: Path, every: int) -> Iterator[list[str]]:
    yield ["check", "-v", "--trust", "untrusted"]
    yield from (["check"], ["security"], ["facts", "."], ["structure", "."], ["tech"], ["installed", "--home", "."])
    yield from (["trace", "plan", "."], ["trace", "full", "."])

    skills = sorted(str(page.parent.relative_to(folder)) for page in folder.rglob("SKILL.md"))[::every]
    yield from (["ship", skill] for skill in skills)
    yield from (["diff", old, new] for old, new in zip(skills[::20], skills[1::20]))
    if (folder / ".git").exists():
        yield from (["security", "--base", "HEAD~5"], ["diff", "--base", "HEAD~5"], ["trace", "code", ".", "--base", "HEAD~5"])


def commands(folder: Path, scratch: Path, every: int) -> Iterator[list[str]]:
    in_every_format = [f"--also={name}={scratch / name}" for name in FORMATS]
    yield from (audit + in_every_format for audit in audits(folder, every))
    yield from ([record, "-o", str(scratch / record)] for record in ["lock", "baseline"])
    yield from (page.split() for page in PAGES)


def show_difference(label: str, old: bytes, new: bytes) -> None:
    old_lines, new_lines = (text.decode(errors="replace").splitlines() for text in (old, new))
    first = next((index for index, (a, b) in enumerate(zip(old_lines, new_lines)) if a != b), min(len(old_lines), len(new_lines)))
    near = slice(first, first + SHOWN_LINES)
    print(f"{label} differs from line {first + 1}:")
    for line in difflib.unified_diff(old_lines[near], new_lines[near], n=0, lineterm=""):
        print("   ", line[:200])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="run `ship` on every Nth skill only")
    arguments = parser.parse_args()

    old, new = Build(arguments.old.resolve()), Build(arguments.new.resolve())
    runs = differences = 0
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for folder in arguments.folders:
            for command in commands(folder, scratch, arguments.every):
                runs += 1
                before, after = old.outputs(command, folder, scratch), new.outputs(command, folder, scratch)
                changed = [part for part in before | after if before.get(part) != after.get(part)]
                for part in changed[:1]:
                    differences += 1
                    words = " ".join(word for word in command if not word.startswith("--also"))
                    show_difference(f"{folder}: sayso {words}: {part}", before.get(part, b""), after.get(part, b""))

    print(f"{differences} of {runs} runs differ. CPU seconds: {old.cpu_seconds:.2f} old, {new.cpu_seconds:.2f} new.")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
