"""Figures by the producer's rule: over all trials, unpaired. For checking ours against theirs."""

import json
from typing import Any

import pandas as pd

from evalcore.analysis.axes import COMPOSITE_AXES, DEFAULT_WEIGHTS, Weights, composite
from evalcore.analysis.scores import score_arms
from evalcore.results import Results, remembered


def producer_delta(
    baseline: Results, candidate: Results, weights: Weights = DEFAULT_WEIGHTS
) -> dict[str, Any]:
    """Differences of whole-arm scores, absent if any trial is unmeasured, and ratios per measured trial."""
    both = pd.concat([score_arms(side, rule="producer") for side in (baseline, candidate)], ignore_index=True)
    axes = both[COMPOSITE_AXES]
    scores = axes.assign(composite=composite(axes.dropna(axis="columns"), weights))
    delta = scores.diff().iloc[1].mask(pd.Series(both["unmeasured_runs"].any(), index=scores.columns))
    totals = both[["measured_wall_ms", "total_completion_tokens"]].astype(float)
    each = totals.div(both["measured_runs"].astype(float).where(lambda n: n > 0), axis=0)
    ratios = (each.iloc[0] / each.iloc[1].where(each.iloc[1] > 0)).set_axis(
        ["wall_time_speedup", "completion_token_ratio"]
    )
    return {
        str(name): None if pd.isna(value) else value for name, value in pd.concat([delta, ratios]).items()
    }


@remembered
def other_weights(results: Results, weights: Weights) -> pd.DataFrame:
    """The runs whose stored composite these weights do not give from their stored axes."""
    texts = [text for text in results.runs["reported"].unique() if '"composite"' in text]
    stored = pd.DataFrame([json.loads(text) for text in texts], index=texts)
    stored = stored.reindex(columns=[*COMPOSITE_AXES, "composite"]).astype(float)
    differs = (composite(stored, weights) - stored["composite"]).abs() > 1e-6
    return results.runs[results.runs["reported"].isin(stored.index[differs])]
