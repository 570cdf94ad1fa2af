"""What the end-to-end tests share."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts" / "benchmarks"))

from daemon import BUILD, NDJSON, ROOT, Client, Daemon, Reply  # noqa: E402

__all__ = ["BUILD", "NDJSON", "ROOT", "Client", "Daemon", "Reply"]
