"""Scores of arms whose files keep no trials."""

import json

import numpy as np
import pandas as pd

from evalcore.analysis.axes import AXES, TIMES
from evalcore.results import Results
from evalcore.schema import GENERATED

_SUMS = [
    *("runs", "unmeasured_runs", "passed_runs", "loop_eligible", "transport_retries", "cost_usd"),
    *("total_completion_tokens", "total_wall_ms", "measured_wall_ms"),
    *(name for name in GENERATED if name != "max_tool_calls_in_batch"),
]


def reported_scores(results: Results, keys: list[str], *, score_the_dead: bool) -> pd.DataFrame:
    """Arms without trials, as their files report them. Several runs pool by their numbers of trials."""
    runs = results.runs[results.runs["scores_only"]]
    stated = pd.DataFrame([json.loads(text) for text in runs["reported"]], index=runs.index, dtype=float)
    means = [*AXES, "composite", "tg_tps", *(f"mean_{name}" for name in TIMES)]
    medians = [f"median_{name}" for name in TIMES]
    stated = stated.reindex(columns=[*means, *medians, *_SUMS, "seeds", "max_tool_calls_in_batch"])
    stated = stated.fillna({"unmeasured_runs": 0, "seeds": 1})
    if not score_the_dead:
        dead = stated["unmeasured_runs"] >= stated["runs"]
        kept = ["runs", "unmeasured_runs", "seeds", "total_wall_ms", "transport_retries"]
        stated.loc[dead, stated.columns.difference(kept)] = np.nan
    by = [runs[key].astype("str") for key in keys]
    groups = stated.groupby(by)
    weight = stated[means].notna().mul(stated["runs"], axis=0)
    weight["loop_avoidance"] = weight["loop_avoidance"].clip(upper=stated["loop_eligible"].fillna(np.inf))
    pooled = [
        (stated[means] * weight).groupby(by).sum(min_count=1) / weight.groupby(by).sum(),
        groups[medians].first().where(groups.size() == 1),
        groups[_SUMS].sum(skipna=False),
        # Their seeds are not named, and are often the same from run to run.
        groups[["seeds", "max_tool_calls_in_batch"]].max(),
    ]
    return pd.concat(pooled, axis=1).reset_index().assign(scores_only=True)
