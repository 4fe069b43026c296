"""Where the dashboard and the sample are, in a checkout or installed, and where results are by default."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).parent
_INSTALLED = (_PACKAGE / "_dashboard").is_dir()
DASHBOARD = _PACKAGE / "_dashboard" if _INSTALLED else _PACKAGE.parent / "dashboard"
SAMPLE = (_PACKAGE if _INSTALLED else _PACKAGE.parent) / "results_sample"


def default_results() -> Path | None:
    """`$EVALCORE_RESULTS`, else `./results` if there is one."""
    if named := os.environ.get("EVALCORE_RESULTS"):
        return Path(named)
    return Path("results") if Path("results").is_dir() else None
