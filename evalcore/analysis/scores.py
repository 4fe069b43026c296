"""The roll-up: from trials to one row of scores per arm, or per any other group."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any, Literal

import numpy as np
import pandas as pd

from evalcore.analysis.axes import (
    AXES,
    DEFAULT_WEIGHTS,
    GUARDS,
    TIMES,
    Weights,
    composite,
    continuity,
    loop_free,
)
from evalcore.analysis.frames import records
from evalcore.analysis.groups import Groups
from evalcore.analysis.intervals import rate_intervals
from evalcore.analysis.reported import reported_scores
from evalcore.results import Results, remembered
from evalcore.schema import GENERATED, ArmScores

Rule = Literal["measured", "producer"]
_SUMS = {
    "passed_runs": "passed",
    "total_completion_tokens": "completion_tokens",
    "total_wall_ms": "total_wall_ms",
    "measured_wall_ms": "wall_ms",
    "transport_retries": "transport_retries",
    "cost_usd": "cost_usd",
    **{name: name for name in GENERATED if name != "max_tool_calls_in_batch"},
}
_COUNTS = [
    *("runs", "measured_runs", "unmeasured_runs", "graded_runs", "passed_runs", "loop_eligible"),
    *("seeds", "measured_seeds", "tasks", "total_completion_tokens", "transport_retries", *GENERATED),
    *(f"n_{name}" for name in TIMES),
]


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


@remembered
def _roll_up(results: Results, rule: Rule, by: tuple[str, ...]) -> pd.DataFrame:
    keys = ["arm", *by]
    wanted = [*keys, "task", "repeat", "unmeasured", "score", "tool_match_score", *GUARDS, *TIMES, *GENERATED]
    trials = results.columns(*wanted, *_SUMS.values())
    if rule == "producer":
        scores = _from_trials(stated := _as_stated(trials, results), keys, results.absent)
        scores = scores.assign(**_producers_times(trials, stated, keys))
    else:
        scores = _from_trials(trials, keys, results.absent)
    if set(by) <= {"run"} and results.runs["scores_only"].any():
        reported = reported_scores(results, keys, score_the_dead=rule == "producer")
        wanted_too = ~reported["arm"].isin(scores["arm"]) | bool(by)
        scores = pd.concat([scores, reported[wanted_too]], ignore_index=True)
    arms = results.arms.reindex(scores["arm"])
    scores = _published(scores, arms["suite"])
    return (scores if by else _ranked(scores, arms["suite_tasks"].to_numpy())).drop(columns="continuity")


def _from_trials(trials: pd.DataFrame, keys: list[str], absent: frozenset[str]) -> pd.DataFrame:
    """Unmeasured trials have no scores or times, so every figure leaves them out by itself."""
    tokens, wall = trials["completion_tokens"].to_numpy(float, na_value=np.nan), trials["wall_ms"].to_numpy()
    derived = pd.DataFrame({"loop_free": loop_free(trials)}, index=trials.index, copy=False)
    groups = Groups(pd.concat([trials, derived], axis=1), keys, absent)
    added = {*AXES.values(), *_SUMS.values(), *TIMES}
    groups.prepare(
        [(name, "median") for name in TIMES] + [(name, how) for name in added for how in ("sum", "count")]
    )

    columns: dict[str, Any] = {
        k: v.astype("str") if k in ("arm", "run") else v for k, v in groups.keys.items()
    }
    lost = trials["unmeasured"].notna().to_numpy()
    columns["seeds"], columns["measured_seeds"] = groups.distinct(trials["repeat"].to_numpy(), lost)
    columns["runs"] = np.bincount(groups.of_trial, minlength=groups.size)
    columns["unmeasured_runs"], columns["graded_runs"] = groups.count("unmeasured"), groups.count("passed")
    columns |= {axis: groups.mean(column) for axis, column in AXES.items()}
    columns |= {name: groups.sum(column) for name, column in _SUMS.items()}
    columns["loop_eligible"] = np.where(groups.count("loop_detected") > 0, groups.count("loop_free"), np.nan)
    columns["max_tool_calls_in_batch"] = groups.each("max_tool_calls_in_batch", "max")
    columns["mean_completion_tokens"] = groups.mean("completion_tokens")
    for name in TIMES:
        columns[f"mean_{name}"], columns[f"median_{name}"] = groups.mean(name), groups.each(name, "median")
        columns[f"n_{name}"] = groups.count(name)

    # Throughput is over trials with both tokens and a time, so take away the few that have only one.
    lone = np.flatnonzero(np.isnan(tokens) != np.isnan(wall))
    made, ms = (
        groups.sum(name) - np.bincount(groups.of_trial[lone], np.nan_to_num(values[lone]), groups.size)
        for name, values in (("completion_tokens", tokens), ("wall_ms", wall))
    )
    columns["tg_tps"] = made / np.where((made > 0) & (ms > 1e-6), ms / 1000, np.nan)

    def interval(column: str) -> dict[str, np.ndarray]:
        values = trials[column].to_numpy(float, na_value=np.nan)
        return rate_intervals(values, groups.of_trial, trials["task"].cat.codes.to_numpy())

    passing, scored = interval("passed"), {} if "score" in absent else interval("score")
    columns |= {"tasks": passing["tasks"], "pass_low": passing["low"], "pass_high": passing["high"]}
    columns |= {"score_low": scored.get("low", np.nan), "score_high": scored.get("high", np.nan)}
    columns["continuity"] = 0.0
    if scored:
        votes = continuity(trials["passed"].to_numpy(float, na_value=np.nan), trials["score"].to_numpy())
        columns["continuity"] = np.bincount(groups.of_trial, votes, groups.size)
    return pd.DataFrame(columns | {"composite": np.nan, "scores_only": False}, index=range(groups.size))


def _as_stated(trials: pd.DataFrame, results: Results) -> pd.DataFrame:
    """The trials as their producer counts them: with what was set aside, and a missing verdict as a failure."""
    aside = results.set_aside.drop(columns=list(GENERATED)).reindex(trials.index)
    stated = [name for name in aside if name in trials]
    trials = trials.fillna(aside[stated].to_dict("series"))
    graded = trials["passed"].notna().groupby(trials["arm"]).transform("any")
    trials["passed"] = trials["passed"].mask(graded & trials["passed"].isna(), False)
    trials.loc[results.columns("uncounted")["uncounted"].fillna(False), stated] = None
    return trials


def _producers_times(trials: pd.DataFrame, stated: pd.DataFrame, keys: list[str]) -> dict[str, np.ndarray]:
    """Measured wall time stays over measured trials. eval-core's percentiles are by nearest rank, over all."""
    groups = Groups(trials, keys, ())
    wall = stated["wall_ms"].groupby(groups.of_trial)
    rank, timed = wall.rank(method="first"), wall.transform("count")
    nearest = {f"p{p}_wall_ms": stated["wall_ms"].where(rank == np.ceil(p / 100 * timed)) for p in (50, 95)}
    percentiles = {name: ms.groupby(groups.of_trial).max().to_numpy() for name, ms in nearest.items()}
    return percentiles | {"measured_wall_ms": groups.sum("wall_ms")}


def _published(scores: pd.DataFrame, suites: "pd.Series[str]") -> pd.DataFrame:
    """Add each row's suite and state, make counts whole numbers, and gather `generated`."""
    columns: dict[str, Any] = {str(name): values.array for name, values in scores.items()}
    trials, lost = scores["runs"].to_numpy(int), scores["unmeasured_runs"].to_numpy(int)
    columns["measured_runs"] = np.maximum(trials - lost, 0)
    columns |= {name: _whole(np.asarray(columns[name], float)) for name in _COUNTS}
    sizes = zip(*(columns.pop(name).to_numpy(object, na_value=None) for name in GENERATED), strict=True)
    generated = [dict(zip(GENERATED, row, strict=True)) if set(row) != {None} else None for row in sizes]
    state = np.select([lost >= trials, lost > 0], ["empty_column", "partly_unmeasured"], "ok")
    head = {"arm": columns["arm"], "suite": suites.astype("str").array, "state": state}
    return pd.DataFrame(head | columns | {"generated": np.array(generated, dtype=object)})


def _whole(counts: np.ndarray) -> pd.arrays.IntegerArray:
    return pd.arrays.IntegerArray(np.nan_to_num(counts).astype(np.int64), np.isnan(counts))


def _ranked(scores: pd.DataFrame, suite_tasks: np.ndarray) -> pd.DataFrame:
    """Rank the arms that measured at least half their trials and tried at least half their suite."""
    measured, trials = scores["measured_runs"].to_numpy(int), scores["runs"].to_numpy(int)
    tasks, reported = scores["tasks"].to_numpy(int, na_value=0), scores["scores_only"].to_numpy(bool)
    fit = (2 * measured >= trials) & (2 * tasks >= suite_tasks) & ~reported
    suite, name = (pd.factorize(scores[column], sort=True)[0] for column in ("suite", "arm"))
    passing, score = scores["task_completion"].to_numpy(), scores["mean_score"].to_numpy()
    continuous = np.bincount(suite, scores["continuity"].fillna(0))[suite] > 0
    by_passing = np.isin(suite, suite[~np.isnan(passing)]) & ~continuous
    rate = np.where(by_passing, passing, score).round(12)
    rank = pd.Series(np.where(fit, rate, np.nan)).groupby(suite).rank(method="min", ascending=False)
    speed = scores["median_time_to_first_token_ms"].to_numpy()
    order = np.lexsort((name, speed, reported, measured == 0, rank, suite))
    ranked: dict[str, Any] = {
        "rank": _whole(rank.to_numpy()),
        "ranked_by": np.where(by_passing, "task_completion", "mean_score"),
    }
    return scores.assign(**ranked).take(order).reset_index(drop=True)
