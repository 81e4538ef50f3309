#!/usr/bin/env python3
"""Run `sayso` on typical work, so that a profile-guided build learns what to optimise. Nothing that is audited is run.

The work is this project's own pages and cases, and a part of Python's library as ordinary scripts. No benchmarked skill is among it.
"""
import json
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
# Most of what real skills hold is harmless prose, and a little is scripts.
COPIES_OF_PAGES = 40
LIBRARY_MODULES = [
    "csv", "fileinput", "ftplib", "glob", "netrc", "optparse", "pathlib", "shutil", "smtplib", "tempfile", "timeit",
    "webbrowser", "zipapp",
]


def write_skill(folder: Path, files: list[Path]) -> None:
    folder.mkdir(parents=True)
    shutil.copy(PROJECT / "skills/sayso/SKILL.md", folder)
    for file in files:
        shutil.copy(file, folder)


def write_cases(folder: Path) -> None:
    for line in (PROJECT / "tests/cases/tuning.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        for name, text in case.get("files", {}).items():
            path = folder / case["id"] / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")


def sayso(*arguments: str | Path) -> None:
    command = ["sayso", *arguments, "--no-config", "--jobs=1"]
    code = subprocess.run(command, cwd=PROJECT, stdout=subprocess.DEVNULL, check=False).returncode
    if code not in (0, 1, 3):
        raise SystemExit(f"sayso {arguments[0]} ended with exit code {code}")


def main(scratch: Path) -> None:
    pages = [*PROJECT.glob("*.md"), *(page for page in PROJECT.glob("docs/*.md") if page.name != "rules.md")]
    library = [Path(sysconfig.get_path("stdlib"), f"{name}.py") for name in LIBRARY_MODULES]
    scripts = [*PROJECT.glob("benches/*.py"), *filter(Path.exists, library)]
    for number in range(COPIES_OF_PAGES):
        write_skill(scratch / f"pages-{number}", pages + [scripts[number % len(scripts)]])
    write_cases(scratch)
    for command in ("check", "structure"):
        sayso(command, scratch, "--format=json")
    sayso("tech", PROJECT)
    for page in pages:
        for line in page.read_text(encoding="utf-8").splitlines():
            if line.startswith("$ sayso "):
                sayso(*line.split()[2:])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
