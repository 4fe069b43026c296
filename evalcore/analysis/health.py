"""What went unmeasured, and what was retried."""

import numpy as np
import pandas as pd

from evalcore.analysis.reported import reported_scores
from evalcore.results import Results, remembered


@remembered
def unmeasured_causes(results: Results) -> pd.DataFrame:
    """One row per arm and cause, largest first: `trials`, how many are `inferred`, and a typical `error`."""
    lost = results.all_trials[["arm", "run", "unmeasured", "inferred", "error"]].take(
        results.set_aside.index.to_numpy()
    )
    lost = lost[lost["run"].cat.codes.isin(results.runs.index)]
    errors = lost["error"].cat.codes.to_numpy(int) + 1
    commonest_first = np.argsort(-np.bincount(errors, minlength=1)[errors], kind="stable")
    groups = lost.assign(row=lost.index).take(commonest_first).groupby(["arm", "unmeasured"], as_index=False)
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


def reported_empty(results: Results) -> dict[str, int]:
    """The trials of each arm that has only scores, and by those measured nothing."""
    runs = results.runs
    if not runs["scores_only"].any():
        return {}
    scores = reported_scores(results, ["arm"], score_the_dead=False)
    dead = scores[
        (scores["unmeasured_runs"] >= scores["runs"]) & ~scores["arm"].isin(runs["arm"][runs["trials"] > 0])
    ]
    return dict(zip(dead["arm"], dead["runs"].astype(int), strict=True))
