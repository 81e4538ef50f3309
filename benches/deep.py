#!/usr/bin/env python3
"""Measure `sayso trace plan --deep` on 50 requirements and 100 tasks. Run it twice: the first run downloads."""

import itertools
import resource
import subprocess
import tempfile
from pathlib import Path

THINGS = "invoices orders refunds vouchers parcels returns suppliers reviews wishlists subscriptions"
# What a requirement says, and two tasks for it.
ACTS = (
    ("download all their {} as a spreadsheet", "Export {} to CSV", "Add a download button to the list of {}"),
    ("search their {} by date and by name", "Index {} for full-text queries", "Filter {} by a range of dates"),
    ("restore {} that were deleted by mistake", "Soft-delete {} into a bin", "Offer to undo the removal of {}"),
    ("get an email when {} change", "Queue a notice on each edit of {}", "Render the mail about changed {}"),
    ("share {} with a colleague", "Create signed links to {}", "Let teammates open shared {} read-only"),
)


def main() -> None:
    pairs = list(itertools.product(THINGS.split(), ACTS))
    requirements = [f"- Signed-in customers must be able to {act[0].format(thing)}." for thing, act in pairs]
    tasks = [f"- [ ] {task.format(thing)}, in the customer's area" for thing, act in pairs for task in act[1:]]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "prd.md").write_text("\n".join(requirements))
        Path(folder, "plan.md").write_text("\n".join(tasks))
        run = subprocess.run(["sayso", "trace", "plan", "plan.md", "--deep", "-q"], cwd=folder, check=False)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"exit {run.returncode}: {used.ru_utime + used.ru_stime:.1f} CPU seconds, {used.ru_maxrss // 1024} MB")


if __name__ == "__main__":
    main()
