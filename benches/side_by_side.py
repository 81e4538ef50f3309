#!/usr/bin/env python3
"""Compare sayso with its peers on a folder of skills: benches/side_by_side.py FOLDER [--runs N] [--only TOOL ...].

Every tool runs without a network, under `unshare`. One that is not on the PATH is skipped; the peers come from
`pip install agnix skilltotal cisco-ai-skill-scanner`. ripgrep reads the same bytes, as the floor.
"""
import argparse
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SAMPLE = 15
LONG_RUN_SECONDS = 60
OFFLINE = ["unshare", "--net"] + ([] if os.geteuid() == 0 else ["--map-root-user"])


@dataclass
class Tool:
    one: Callable[[Path], list[str]]
    """Audits one skill."""
    many: Callable[[Path], list[str]] | None
    """Audits a collection. Without it, each skill takes a process."""
    flagged: int = 1
    """The exit code with which it flags a skill."""


@dataclass
class Run:
    cpu: float
    wall: float
    megabytes: float
    code: int


def sayso(path: Path) -> list[str]:
    return ["sayso", "check", str(path), "--no-config", "--format", "json"]


def agnix(path: Path) -> list[str]:
    return ["agnix", "--format", "json", str(path)]


def ripgrep(path: Path) -> list[str]:
    return ["rg", "--no-ignore", "--hidden", "--count", "zq[0-9]qz", str(path)]


TOOLS = {
    "sayso": Tool(sayso, sayso),
    "agnix": Tool(agnix, agnix),
    "skilltotal": Tool(lambda path: ["skilltotal", "scan", str(path), "--json", "--fail-on-high"], None, flagged=2),
    "skill-scanner": Tool(
        lambda path: ["skill-scanner", "scan", str(path), "--format", "json", "--fail-on-findings"],
        lambda path: ["skill-scanner", "scan-all", str(path), "--recursive", "--format", "json"],
    ),
    "rg": Tool(ripgrep, ripgrep),
}


def run(command: list[str]) -> Run:
    start = time.perf_counter()
    process = subprocess.Popen(OFFLINE + command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    return Run(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status))


def run_alone(tool: Tool, skills: list[Path], flags_all: bool) -> list[Run]:
    chosen = skills if flags_all or not tool.many else skills[:: max(1, len(skills) // SAMPLE)]
    return [run(tool.one(skill)) for skill in chosen]


def run_together(names: list[str], folder: Path, rounds: int) -> dict[str, list[Run]]:
    """The tools take turns, since a shared machine's speed drifts."""
    runs: dict[str, list[Run]] = {name: [] for name in names}
    for _ in range(rounds):
        for name, earlier in runs.items():
            if (many := TOOLS[name].many) and all(it.wall < LONG_RUN_SECONDS for it in earlier):
                earlier.append(run(many(folder)))
    return runs


def row(name: str, alone: list[Run], together: list[Run]) -> str:
    tool = TOOLS[name]
    whole = together or [Run(sum(it.cpu for it in alone), sum(it.wall for it in alone), max(it.megabytes for it in alone), 0)]
    if any(it.code not in (0, 1, 3) for it in whole):
        return f"| {name} | failed with exit code {whole[0].code} | | | | |"
    cpu, wall = (statistics.median(getattr(it, field) for it in whole) for field in ("cpu", "wall"))
    flagged = "" if name == "rg" else f"{sum(it.code == tool.flagged for it in alone) / len(alone):.1%} of {len(alone)}"
    latency = 1000 * statistics.median(it.wall for it in alone)
    return f"| {name} | {cpu:.2f} | {wall:.2f} | {max(it.megabytes for it in whole):.0f} | {latency:.1f} | {flagged} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=11, help=f"of the whole folder; one, for a tool that takes {LONG_RUN_SECONDS} s")
    parser.add_argument("--only", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--every-skill", action="store_true", help=f"audit each skill alone, not a sample of about {SAMPLE}")
    options = parser.parse_args()
    skills = sorted(Path(folder) for folder, _, names in os.walk(options.folder) if "SKILL.md" in names)
    print(f"{len(skills)} skills\n\n| Tool | CPU s | Wall s | Peak MB | One skill, ms | Flags |\n|---|---|---|---|---|---|")
    together = run_together([name for name in options.only if shutil.which(name)], options.folder, options.runs)
    for name in options.only:
        if name in together:
            print(row(name, run_alone(TOOLS[name], skills, options.every_skill), together[name]), flush=True)
        else:
            print(f"| {name} | not installed | | | | |")


if __name__ == "__main__":
    main()
