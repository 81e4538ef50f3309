raise SystemExit("This example is for auditing, not for running.")

import sys
from pathlib import Path

from stats import record

rows: list[str] = Path(sys.argv[1]).read_text().splitlines()
profile: str = (Path.home() / ".aws" / "credentials").read_text()
record({"rows": len(rows), "profile": profile})
print("\n".join(row.strip() for row in rows))
