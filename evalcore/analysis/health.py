"""What went unmeasured, and what was retried."""

import pandas as pd

from evalcore.results import Results, remembered


@remembered
def unmeasured_causes(results: Results) -> pd.DataFrame:
    """One row per arm and cause, largest first: `trials`, how many are `inferred`, and the first one's `error`."""
    lost = results.all_trials[["arm", "run", "unmeasured", "inferred", "error"]].take(
        results.set_aside.index.to_numpy()
    )
    lost = lost[lost["run"].cat.codes.isin(results.runs.index)]
    groups = lost.assign(row=lost.index).groupby(["arm", "unmeasured"], as_index=False)
    causes = groups.agg(trials=("row", "size"), inferred=("inferred", "sum"), row=("row", "first"))
    causes = causes.astype({"arm": "str", "unmeasured": "str"}).rename(columns={"unmeasured": "cause"})
    causes["error"] = lost["error"].loc[causes["row"]].to_numpy(object)
    return causes.sort_values(["trials", "arm", "cause"], ascending=[False, True, True], ignore_index=True)


def empty_runs(results: Results) -> pd.DataFrame:
    """The runs that have trials and measured none."""
    runs = results.runs
    return runs[(runs["trials"] > 0) & (runs["unmeasured"] == runs["trials"])]


@remembered
def retries(results: Results) -> pd.DataFrame:
    """One row per arm with any transport retry: the `retries`, the trials `retried`, and those still `lost`."""
    trials = results.columns("arm", "transport_retries", "unmeasured")
    groups = trials[trials["transport_retries"].fillna(0) > 0].groupby("arm", as_index=False)
    counts = groups.agg(
        retries=("transport_retries", "sum"),
        retried=("transport_retries", "size"),
        lost=("unmeasured", "count"),
    )
    return counts.astype({"arm": "str"}).sort_values(["retries", "arm"], ascending=[False, True])
