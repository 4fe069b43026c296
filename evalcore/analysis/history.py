"""An arm over its runs: rates and times with intervals, and what changed between them."""

import json

import numpy as np
import pandas as pd

from evalcore.analysis.intervals import median_intervals, rate_intervals
from evalcore.results import Results, remembered


@remembered
def over_runs(results: Results, measure: str) -> pd.DataFrame:
    """`results.runs` with each one's pass rate and median of `measure`, and their intervals."""
    trials = results.columns("run", "task", "passed", measure)
    trials = trials.assign(run=trials["run"].cat.codes)
    groups = trials.groupby("run")
    figures = {
        "task_completion": groups["passed"].mean().astype(float),
        "passed_runs": groups["passed"].sum(),
        "graded_runs": groups["passed"].count(),
        "median": groups[measure].median(),
        "mean": groups[measure].mean(),
        "n": groups[measure].count(),
    }
    passed, task = trials["passed"].to_numpy(float, na_value=np.nan), trials["task"].cat.codes.to_numpy()
    rate = rate_intervals(passed, groups.ngroup().to_numpy(), task)
    found = pd.DataFrame(figures).assign(pass_low=rate["low"], pass_high=rate["high"])
    return results.runs.join(found.join(median_intervals(trials[measure], trials["run"])))


def changes(results: Results) -> pd.DataFrame:
    """The first run of each later arm, with the `previous` arm and `what` changed since."""
    runs = results.runs
    rows = []
    for position in np.flatnonzero(~runs["arm"].duplicated())[1:]:
        before, now = runs.iloc[position - 1], runs.iloc[position]
        old, new = json.loads(before["config"]), json.loads(now["config"])
        what = [
            _step(key, old.get(key), new.get(key))
            for key in sorted(old | new)
            if old.get(key) != new.get(key)
        ]
        if before["suite"] != now["suite"]:
            what.append(f"the set of tasks ({before['suite_tasks']} → {now['suite_tasks']})")
        rows.append(
            {"at": now["started"], "arm": now["arm"], "previous": before["arm"], "what": ", ".join(what)}
        )
    return pd.DataFrame(rows, columns=["at", "arm", "previous", "what"])


def _step(key: str, old: object, new: object) -> str:
    values = f"{'unset' if old is None else old} → {'unset' if new is None else new}"
    return f"{key} {values}" if len(values) < 40 else key
