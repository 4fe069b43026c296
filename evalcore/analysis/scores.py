"""The roll-up: from trials to one row of scores per arm, or per any other group."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass, fields
from functools import cache
from math import isfinite
from typing import Any, Literal

import numpy as np
import pandas as pd

from evalcore.analysis.intervals import cells, rate_intervals, renumber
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
        weights = astuple(self)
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
    "measured_wall_ms": "wall_ms",
    "transport_retries": "transport_retries",
    "cost_usd": "cost_usd",
    **{name: name for name in GENERATED if name != "max_tool_calls_in_batch"},
}
_COUNTS = ["seeds", "runs", "measured_runs", "unmeasured_runs", "graded_runs", "passed_runs", "tasks"]
_COUNTS += [
    "loop_eligible",
    "total_completion_tokens",
    "transport_retries",
    *GENERATED,
    *(f"n_{t}" for t in TIMES),
]
_THREADED_TRIALS = 300_000
GUARDS = ("loop_detected", "stagnation_detected", "iterations")


def loop_free(trials: pd.DataFrame) -> np.ndarray:
    """1 or 0 for a trial that could loop, having tripped a guard or taken two turns of tools; else NaN."""
    loop, stalled = (trials[name].to_numpy(bool, na_value=False) for name in GUARDS[:2])
    guarded = (trials["loop_detected"].notna() | trials["stagnation_detected"].notna()).to_numpy()
    long_enough = trials["iterations"].to_numpy(np.int32, na_value=0) >= 2
    tripped = loop | stalled
    return np.where(tripped | (guarded & long_enough), ~tripped, np.nan)


def composite(scores: pd.DataFrame, weights: Weights) -> "pd.Series[float]":
    """The weighted mean of the axes that each row has. An absent axis claims no weight."""
    axes, weight = scores.reindex(columns=COMPOSITE_AXES).to_numpy(float), np.array(astuple(weights))
    in_use = ~np.isnan(axes) @ weight
    return pd.Series(np.nan_to_num(axes) @ weight / np.where(in_use > 0, in_use, np.nan), index=scores.index)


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
    values = frame.to_numpy(object, copy=True)
    values[pd.isna(values)] = None
    names = frame.columns.tolist()
    return [dict(zip(names, row, strict=True)) for row in values.tolist()]


@remembered
def _roll_up(results: Results, rule: Rule, by: tuple[str, ...]) -> pd.DataFrame:
    keys = ["arm", *by]
    scores = _from_trials(_population(results, rule, keys), keys, rule, results.absent)
    if set(by) <= {"run"} and results.runs["scores_only"].any():
        reported = _from_reports(results, keys, rule)
        scores = pd.concat(
            [scores, reported[~reported["arm"].isin(scores["arm"]) | bool(by)]], ignore_index=True
        )
    columns: dict[str, Any] = {name: values.array for name, values in scores.items()}  # type: ignore[misc]
    trials, lost = scores["runs"].to_numpy(int), scores["unmeasured_runs"].to_numpy(int)
    columns["measured_runs"] = np.maximum(trials - lost, 0)
    columns |= {name: _whole(np.asarray(columns[name], float)) for name in _COUNTS}
    generated = zip(*(columns.pop(name).to_numpy(object, na_value=None) for name in GENERATED), strict=True)
    sizes = [dict(zip(GENERATED, row, strict=True)) if set(row) != {None} else None for row in generated]
    arms = results.arms.reindex(scores["arm"])
    state = np.select([lost >= trials, lost > 0], ["empty_column", "partly_unmeasured"], "ok")
    head = {"arm": columns["arm"], "suite": arms["suite"].astype("str").array, "state": state}
    scores = pd.DataFrame(head | columns | {"generated": np.array(sizes, dtype=object)})
    return scores if by else _ranked(scores, arms["suite_tasks"].to_numpy())


def _whole(counts: np.ndarray) -> pd.arrays.IntegerArray:
    return pd.arrays.IntegerArray(np.nan_to_num(counts).astype(np.int64), np.isnan(counts))


def _population(results: Results, rule: Rule, keys: list[str]) -> pd.DataFrame:
    """The trials with the columns that the roll-up averages and adds."""
    wanted = [*keys, "task", "repeat", "unmeasured", "score", "tool_match_score", *GUARDS, *TIMES, *GENERATED]
    trials = results.columns(*wanted, *_SUMS.values())
    if rule == "producer":
        aside = results.set_aside.drop(columns=list(GENERATED)).reindex(trials.index)
        stated = [name for name in aside if name in trials]
        trials = trials.assign(measured_ms=trials["wall_ms"]).fillna(aside[stated].to_dict("series"))
        graded = trials["passed"].notna().groupby(trials["arm"]).transform("any")
        trials["passed"] = trials["passed"].mask(graded & trials["passed"].isna(), False)
        trials.loc[results.columns("uncounted")["uncounted"].fillna(False), stated] = None
    return trials


def _from_trials(trials: pd.DataFrame, keys: list[str], rule: Rule, absent: frozenset[str]) -> pd.DataFrame:
    tokens, wall = trials["completion_tokens"].to_numpy(float, na_value=np.nan), trials["wall_ms"].to_numpy()
    derived = {"loop_free": loop_free(trials)}
    # Throughput is over the trials that have both tokens and a time, which is nearly always all or none.
    lone = np.isnan(tokens) != np.isnan(wall)
    throughput = ["timed_tokens", "token_ms"] if lone.any() else ["completion_tokens", "wall_ms"]
    if lone.any():
        derived |= {"timed_tokens": np.where(lone, np.nan, tokens), "token_ms": np.where(lone, np.nan, wall)}
    trials = pd.concat([trials, pd.DataFrame(derived, index=trials.index, copy=False)], axis=1)
    if keys == ["arm"]:  # The usual case, and several times faster.
        group, used = renumber(trials["arm"].cat.codes.to_numpy())
    else:
        group, used = renumber(trials.groupby(keys, dropna=False).ngroup().to_numpy())
    size = len(used)
    numbers = pd.Categorical.from_codes(group, pd.RangeIndex(size), validate=False)
    groups = trials.groupby(pd.CategoricalIndex(numbers), observed=False)
    example = np.zeros(size, dtype=int)
    example[group] = np.arange(len(group))

    @cache
    def each(column: str, how: str) -> np.ndarray:
        if column in absent:
            return np.full(size, 0.0 if how == "count" else np.nan)
        return np.asarray(groups[column].agg(how).to_numpy(float, na_value=np.nan))

    def total(column: str) -> np.ndarray:
        return np.where(each(column, "count") > 0, each(column, "sum"), np.nan)

    def mean(column: str) -> np.ndarray:
        return np.asarray(total(column) / np.maximum(each(column, "count"), 1))

    if len(trials) > _THREADED_TRIALS:
        # pandas lets go of the interpreter while it adds up groups, so a second core can share the work.
        each("unmeasured", "count")  # Which also sets the groups up, once.
        work = [(name, "median") for name in TIMES]
        work += [
            (name, how) for name in {*AXES.values(), *_SUMS.values(), *TIMES} for how in ("sum", "count")
        ]
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(each, *zip(*work, strict=True)))
    columns: dict[str, Any] = {key: trials[key].array[example] for key in keys}
    columns |= {key: columns[key].astype("str") for key in {"arm", "run"} & set(keys)}
    cell, of_cell = cells(group, trials["repeat"].to_numpy())
    columns["seeds"] = np.bincount(of_cell, np.bincount(cell, minlength=len(of_cell)) > 0, size)[:size]
    columns |= {"runs": np.bincount(group, minlength=size), "unmeasured_runs": each("unmeasured", "count")}
    columns |= {axis: mean(column) for axis, column in AXES.items()}
    columns |= {name: total(column) for name, column in _SUMS.items()}
    columns["graded_runs"] = each("passed", "count")
    columns["loop_eligible"] = np.where(
        each("loop_detected", "count") > 0, each("loop_free", "count"), np.nan
    )
    columns["max_tool_calls_in_batch"] = each("max_tool_calls_in_batch", "max")
    columns["mean_completion_tokens"] = mean("completion_tokens")
    made, ms = (each(column, "sum") for column in throughput)
    columns["tg_tps"] = made / np.where((made > 0) & (ms > 0), ms / 1000, np.nan)
    for name in TIMES:
        columns |= {f"mean_{name}": mean(name), f"median_{name}": each(name, "median")}
        columns[f"n_{name}"] = each(name, "count")
    if rule == "producer":
        columns["measured_wall_ms"] = total("measured_ms")
        rank, timed = groups["wall_ms"].rank(method="first"), groups["wall_ms"].transform("count")
        for name, share in (("p50_wall_ms", 0.5), ("p95_wall_ms", 0.95)):
            columns[name] = (
                trials["wall_ms"].where(rank == np.ceil(share * timed)).groupby(group).max().to_numpy()
            )
    task = trials["task"].cat.codes.to_numpy()
    for name, column in (("pass", "passed"), ("score", "score")):
        found = {"tasks": columns.get("tasks"), "low": np.nan, "high": np.nan}
        if name == "pass" or column not in absent:
            found |= rate_intervals(trials[column].to_numpy(float, na_value=np.nan), group, task)
        columns |= {"tasks": found["tasks"], f"{name}_low": found["low"], f"{name}_high": found["high"]}
    return pd.DataFrame(columns | {"composite": np.nan, "scores_only": False}, index=range(size))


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


def _ranked(scores: pd.DataFrame, suite_tasks: np.ndarray) -> pd.DataFrame:
    """Rank the arms that measured at least half their trials and tried at least half their suite."""
    measured, trials, tasks = (
        scores[name].to_numpy(int, na_value=0) for name in ("measured_runs", "runs", "tasks")
    )
    reported, suite = scores["scores_only"].to_numpy(bool), pd.factorize(scores["suite"], sort=True)[0]
    passing, score = scores["task_completion"].to_numpy(), scores["mean_score"].to_numpy()
    rate = np.where(np.isin(suite, suite[~np.isnan(passing)]), passing, score).round(12)
    fit = (2 * measured >= trials) & (2 * tasks >= suite_tasks) & ~reported
    rank = (
        pd.Series(np.where(fit, rate, np.nan)).groupby(suite).rank(method="min", ascending=False).to_numpy()
    )
    by_name, speed = (
        pd.factorize(scores["arm"], sort=True)[0],
        scores["median_time_to_first_token_ms"].to_numpy(),
    )
    order = np.lexsort((by_name, speed, reported, measured == 0, rank, suite))
    return scores.assign(rank=_whole(rank)).take(order).reset_index(drop=True)


@remembered
def repeat_rates(results: Results) -> pd.DataFrame:
    """One row per repeat of a single arm that graded anything: its `seed`, last `run`, counts and `rate`."""
    trials = results.columns("repeat", "passed")
    repeat, passed = trials["repeat"].to_numpy(np.intp), trials["passed"]
    passes, graded = (
        np.bincount(repeat, flag) for flag in (passed.to_numpy(bool, na_value=False), passed.notna())
    )
    last = np.zeros(len(graded), dtype=int)
    last[repeat] = trials.index
    has = graded > 0
    counts = {
        "passes": passes[has].astype(int),
        "graded": graded[has].astype(int),
        "rate": passes[has] / graded[has],
    }
    return results.at(last[has], "repeat", "seed", "run").assign(**counts)
