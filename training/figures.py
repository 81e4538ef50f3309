"""Counts what the reader and the rules do on text that was left out of training."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from blend import Blend, Scored


class Figures:
    def __init__(self) -> None:
        self.alarms: list[str] = []
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)

    def add_written(self, scored: Scored, blend: Blend) -> None:
        scores = scored.scores(blend.weights, blend.cuts)
        is_harmful = scored.is_harmful()
        for name, chosen in [("harmful passages", is_harmful), ("look-alikes", scored.is_written() & ~is_harmful)]:
            self.counts[name]["in all"] += int(chosen.sum())
            self.counts[name]["flagged"] += int((scores[chosen] >= blend.alarm).sum())
            self.counts[name]["blocked"] += int((scores[chosen] >= blend.block).sum())

    def add_audit(self, repository: Path, targets: list[dict[str, Any]]) -> None:
        counts = self.counts[f"skills in {repository.parent.name}"]
        for target in (target for target in targets if target["kind"] == "skill"):
            security = [finding for finding in target["findings"] if finding["audit"] == "security"]
            alarms = [finding for finding in security if finding["severity"] in ("high", "critical")]
            audit = target["audits"]["security"]
            verdict = audit["verdict"]
            counts["in all"] += 1
            counts["flagged"] += bool(alarms)
            counts["blocked"] += verdict == "fail"
            viable = [it for it in audit.get("chains", []) if it["exploitability"] in ("trivial", "moderate")]
            blocks = viable + [it for it in alarms if it["severity"] == "critical"]
            for what, findings in [("hits", security), ("flagged", alarms), ("blocked", blocks)]:
                for rule in {finding["rule"] for finding in findings}:
                    self.counts[f"rule {rule}"][what] += 1
            self.alarms += [f"{verdict} {it['rule']} {it['path']}:{it['line']}" for it in alarms]

    def __str__(self) -> str:
        totals = [
            f"{name}: " + ", ".join(f"{count} {what}" for what, count in counts.items())
            for name, counts in sorted(self.counts.items())
        ]
        return "\n".join(sorted(self.alarms) + totals)
