"""The roll-up: from trials to one row of scores per arm, or per any other group."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from math import isfinite
from typing import Any, Literal

import numpy as np
import pandas as pd

from evalcore.analysis.intervals import rate_intervals
from evalcore.results import Results, remembered
from evalcore.schema import GENERATED, ArmScores

Rule = Literal["measured", "producer"]
TIMES = ("time_to_first_tool_call_ms", "time_to_first_token_ms", "wall_ms")


@dataclass(frozen=True)
class Weights:
    """What each axis weighs in the composite. Only the proportions matter."""

    tool_accuracy: float = 0.4
    loop_avoidance: float = 0.3
    task_completion: float = 0.2

    def __post_init__(self) -> None:
        weights = asdict(self).values()
        if not all(isfinite(weight) and weight >= 0 for weight in weights) or not any(weights):
            raise ValueError("weights must be 0 or more, and at least one above 0")


DEFAULT_WEIGHTS = Weights()
COMPOSITE_AXES = [field.name for field in fields(Weights)]
# Each score axis is the mean of one column of the trials.
AXES = {
    "task_completion": "passed",
    "mean_score": "score",
    "tool_accuracy": "tool_match_score",
    "loop_avoidance": "loop_free",
}
_SUMS = {
    "passed_runs": "passed",
    "total_completion_tokens": "completion_tokens",
    "total_wall_ms": "total_wall_ms",
    "measured_wall_ms": "measured_ms",
    "transport_retries": "transport_retries",
    "cost_usd": "cost_usd",
    **{name: name for name in GENERATED if name != "max_tool_calls_in_batch"},
}
_COUNTS = ["seeds", "runs", "measured_runs", "unmeasured_runs", "graded_runs", "passed_runs", "tasks"]
_COUNTS += ["loop_eligible", "total_completion_tokens", "transport_retries", *GENERATED]
GUARDS = ("loop_detected", "stagnation_detected", "iterations")


def loop_free(trials: pd.DataFrame) -> np.ndarray:
    """1 or 0 for a trial that could loop, having tripped a guard or taken two turns of tools; else NaN."""
    loop, stalled = (trials[name].to_numpy(bool, na_value=False) for name in GUARDS[:2])
    guarded = (trials["loop_detected"].notna() | trials["stagnation_detected"].notna()).to_numpy()
    long_enough = trials["iterations"].to_numpy(np.int32, na_value=0) >= 2
    return np.where(loop | stalled, 0.0, np.where(guarded & long_enough, 1.0, np.nan))


def composite(scores: pd.DataFrame, weights: Weights) -> "pd.Series[float]":
    """The weighted mean of the axes that each row has. An absent axis claims no weight."""
    axes, weight = scores.reindex(columns=COMPOSITE_AXES).astype(float), pd.Series(asdict(weights))
    in_use = axes.notna().mul(weight).sum(axis=1)
    return axes.mul(weight).sum(axis=1) / in_use.where(in_use > 0)


def score_arms(
    results: Results,
    *,
    weights: Weights = DEFAULT_WEIGHTS,
    rule: Rule = "measured",
    by: Sequence[str] = (),
) -> pd.DataFrame:
    """One row per arm, best first within each suite. An empty column has counts and cost, and nothing else.

    `by` splits each arm by further columns of the trials, such as `run`, `repeat` or `category`.
    With `rule="producer"` unmeasured trials count as their files state them: for checking against the
    harness, not for judging a model.
    """
    if rule not in ("measured", "producer"):
        raise ValueError(f"rule must be 'measured' or 'producer', not {rule!r}")
    scores = _roll_up(results, rule, (by,) if isinstance(by, str) else tuple(by))
    return scores.assign(
        composite=composite(scores, weights).where(~scores["scores_only"], scores["composite"])
    )


def arm_scores(results: Results, **options: Any) -> dict[str, ArmScores]:
    """Each arm's `ArmScores` by name. Takes the `weights` and `rule` of `score_arms`."""
    names = [field.name for field in fields(ArmScores)]
    return {r["arm"]: ArmScores(**{n: r[n] for n in names}) for r in records(score_arms(results, **options))}


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows as plain values, with `None` for what is absent."""
    plain = frame.astype(object).where(frame.notna(), None)
    return [dict(zip(frame.columns, row, strict=True)) for row in plain.to_numpy().tolist()]


@remembered
def _roll_up(results: Results, rule: Rule, by: tuple[str, ...]) -> pd.DataFrame:
    keys = ["arm", *by]
    trials = _population(results, rule, keys)
    scores = _from_trials(trials, keys, rule).reset_index()
    scores = scores.astype(dict.fromkeys(set(keys) & {"arm", "run"}, "str")).assign(scores_only=False)
    if set(by) <= {"run"}:
        reported = _from_reports(results, keys, rule)
        lacking = ~reported["arm"].isin(scores["arm"]) | bool(by)
        if lacking.any():
            scores = pd.concat([scores, reported[lacking]], ignore_index=True)
    scores["composite"] = scores.get("composite", np.nan)
    scores["measured_runs"] = (scores["runs"] - scores["unmeasured_runs"]).clip(lower=0)
    scores = scores.astype(dict.fromkeys(_COUNTS, "Int64"))
    lost = scores["unmeasured_runs"].to_numpy(int)
    state = np.select(
        [scores["measured_runs"].to_numpy(int) == 0, lost > 0], ["empty_column", "partly_unmeasured"], "ok"
    )
    generated = [
        row if any(v is not None for v in row.values()) else None for row in records(scores[list(GENERATED)])
    ]
    scores = scores.drop(columns=list(GENERATED)).assign(generated=pd.Series(generated, dtype=object))
    scores.insert(1, "suite", scores["arm"].map(results.arms["suite"]).astype("str"))
    scores.insert(2, "state", state)
    return scores if by else _ranked(scores, results)


def _population(results: Results, rule: Rule, keys: list[str]) -> pd.DataFrame:
    """The trials with the columns that the roll-up averages and adds."""
    wanted = [*keys, "task", "repeat", "unmeasured", "score", "tool_match_score", *GUARDS, *TIMES, *GENERATED]
    wanted += [column for column in _SUMS.values() if column != "measured_ms"]
    trials = results.columns(*wanted)
    trials = trials.assign(measured_ms=trials["wall_ms"])
    if rule == "producer":
        aside = results.set_aside.drop(columns=list(GENERATED))
        stated = [name for name in aside if name in trials]
        trials = trials.fillna(aside[stated].reindex(trials.index).to_dict("series"))
        if trials["passed"].notna().any():
            graded = trials["passed"].notna().groupby(trials["arm"]).transform("any")
            trials["passed"] = trials["passed"].mask(graded & trials["passed"].isna(), False)
        trials.loc[results.columns("uncounted")["uncounted"].fillna(False), stated] = None
    timed = trials["completion_tokens"].notna() & trials["wall_ms"].notna()
    return trials.assign(
        loop_free=loop_free(trials),
        timed_tokens=trials["completion_tokens"].where(timed),
        token_ms=trials["wall_ms"].where(timed),
    )


def _from_trials(trials: pd.DataFrame, keys: list[str], rule: Rule) -> pd.DataFrame:
    groups = trials.groupby(keys, dropna=False)
    columns: dict[str, Any] = {"runs": groups.size(), "unmeasured_runs": groups["unmeasured"].count()}
    columns |= {"seeds": groups["repeat"].nunique(), "graded_runs": groups["passed"].count()}
    columns |= {axis: groups[column].mean().astype(float) for axis, column in AXES.items()}
    columns |= {name: groups[column].sum(min_count=1) for name, column in _SUMS.items()}
    columns["max_tool_calls_in_batch"] = groups["max_tool_calls_in_batch"].max()
    columns["loop_eligible"] = groups["loop_free"].count().where(groups["loop_detected"].count() > 0)
    columns["mean_completion_tokens"] = groups["completion_tokens"].mean().astype(float)
    tokens, seconds = groups["timed_tokens"].sum().astype(float), groups["token_ms"].sum() / 1000
    columns["tg_tps"] = (tokens / seconds).where((tokens > 0) & (seconds > 0))
    for name in TIMES:
        times = groups[name]
        columns |= {
            f"mean_{name}": times.mean(),
            f"median_{name}": times.median(),
            f"n_{name}": times.count(),
        }
    if rule == "producer":
        for name, share in (("p50_wall_ms", 0.5), ("p95_wall_ms", 0.95)):
            nearest = groups["wall_ms"].rank(method="first") == np.ceil(
                share * groups["wall_ms"].transform("count")
            )
            columns[name] = (
                trials["wall_ms"].where(nearest).groupby([trials[k] for k in keys], dropna=False).max()
            )
    scored = rate_intervals(trials if columns["mean_score"].notna().any() else trials[:0], keys, "score")
    columns |= {
        f"score_{end}": scored[f"pass_{end}"].reindex(columns["runs"].index) for end in ("low", "high")
    }
    return pd.DataFrame(columns).join(rate_intervals(trials, keys))


def _from_reports(results: Results, keys: list[str], rule: Rule) -> pd.DataFrame:
    """Arms without trials, as their files report them. Several runs pool by their numbers of trials."""
    runs = results.runs[results.runs["scores_only"]]
    stated = pd.DataFrame([json.loads(text) for text in runs["reported"]], index=runs.index, dtype=float)
    means = [*AXES, "composite", "tg_tps", *(f"mean_{name}" for name in TIMES)]
    medians = [f"median_{name}" for name in TIMES]
    sums = [*_SUMS, "runs", "unmeasured_runs", "loop_eligible"]
    stated = stated.reindex(columns=[*means, *medians, *sums, "seeds", "max_tool_calls_in_batch"])
    stated = stated.fillna({"unmeasured_runs": 0, "seeds": 1})
    if rule == "measured":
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
        groups[sums].sum(min_count=1),
        # Their seeds are not named, and are often the same from run to run.
        groups[["seeds", "max_tool_calls_in_batch"]].max(),
    ]
    return pd.concat(pooled, axis=1).reset_index().assign(scores_only=True)


def _ranked(scores: pd.DataFrame, results: Results) -> pd.DataFrame:
    """Rank the arms that measured at least half their trials and tried at least half their suite."""
    suite_tasks = scores["arm"].map(results.arms["suite_tasks"])
    fit = (2 * scores["measured_runs"] >= scores["runs"]) & (2 * scores["tasks"].fillna(0) >= suite_tasks)
    graded = scores["task_completion"].notna().groupby(scores["suite"]).transform("any")
    rate = (
        scores["task_completion"]
        .where(graded, scores["mean_score"])
        .where(fit.astype(bool) & ~scores["scores_only"])
    )
    rank = rate.round(12).groupby(scores["suite"]).rank(method="min", ascending=False).astype("Int64")
    ranked = scores.assign(rank=rank, empty=scores["state"] == "empty_column")
    order = ["suite", "rank", "empty", "scores_only", "median_time_to_first_token_ms", "arm"]
    return ranked.sort_values(order).drop(columns="empty").reset_index(drop=True)


@remembered
def repeat_rates(results: Results) -> pd.DataFrame:
    """One row per repeat of a single arm that graded anything: its `seed`, last `run`, counts and `rate`."""
    trials = results.columns("repeat", "seed", "run", "passed")
    rates = trials.groupby("repeat", as_index=False).agg(
        seed=("seed", "first"), passes=("passed", "sum"), graded=("passed", "count")
    )
    rates["run"] = trials.drop_duplicates("repeat", keep="last").sort_values("repeat")["run"].array
    return rates[rates["graded"] > 0].assign(rate=lambda r: r["passes"].astype(float) / r["graded"])
