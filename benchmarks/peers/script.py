"""What people write without a tool: `script.py DIR` prints each model's figures over measured trials."""

import json
import sys
from pathlib import Path

import pandas as pd


def main(folder: str) -> None:
    rows = []
    for path in Path(folder).rglob("*.json"):
        record = json.loads(path.read_bytes())
        rows += [
            (record["model"], o["passed"], o["latency"]["secs"] * 1e3 + o["latency"]["nanos"] / 1e6)
            for o in record["report"]["outcomes"]
            if o.get("unmeasured") is None
        ]
    trials = pd.DataFrame(rows, columns=["arm", "passed", "wall_ms"])
    scores = trials.groupby("arm", as_index=False).agg(
        measured_runs=("passed", "size"), passed_runs=("passed", "sum"), median_wall_ms=("wall_ms", "median")
    )
    print(json.dumps({"arms": scores.to_dict("records")}))


if __name__ == "__main__":
    main(*sys.argv[1:])
