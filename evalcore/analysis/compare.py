"""Is the candidate better than the baseline, is it faster, and can that be believed?"""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from evalcore.analysis import paired
from evalcore.analysis.axes import AXES, COMPOSITE_AXES, DEFAULT_WEIGHTS, Weights, continuity
from evalcore.analysis.intervals import CONFIDENCE
from evalcore.analysis.paired import Interval
from evalcore.analysis.selectors import matching, only_arm
from evalcore.analysis.sides import Side
from evalcore.results import Results

Verdict = Literal["better", "worse", "equivalent", "unresolved", "withheld"]
Selector = str | os.PathLike[str] | Results
METRICS = [*AXES, "composite"]
RATIOS = {
    "wall_time_speedup": "wall_ms",
    "first_tool_call_speedup": "time_to_first_tool_call_ms",
    "first_token_speedup": "time_to_first_token_ms",
    "completion_token_ratio": "completion_tokens",
}
DEFAULT_MARGIN = 0.05
NO_SCORES = "these results have times, but no scores"
_ROUNDING = 1e-9


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """A candidate against a baseline on the tasks that both measured. Ratios above 1 favour the candidate."""

    baseline: str
    candidate: str
    metric: str
    margin: float
    verdict: Verdict = "withheld"
    reason: str | None = None
    """Why the verdict is withheld."""
    difference: float | None = None
    baseline_value: float | None = None
    candidate_value: float | None = None
    suite_interval: Interval | None = None
    new_tasks_interval: Interval | None = None
    unmeasured_range: Interval | None = None
    """The difference if every unmeasured trial went against the candidate, and if every one went for it."""
    p_value: float | None = None
    """After Holm's adjustment for the number of `candidates`."""
    candidates: int = 1
    runs_disagree: bool = False
    more_seeds: int | None = None
    shared_tasks: int = 0
    baseline_only_tasks: int = 0
    candidate_only_tasks: int = 0
    unmeasured_tasks: int = 0
    """Tasks that both attempted, and that at least one side has no value for."""
    shared_runs: int = 0
    """Runs that both selections held. Each counts on one side only."""
    baseline_trials: int = 0
    baseline_unmeasured: int = 0
    candidate_trials: int = 0
    candidate_unmeasured: int = 0
    wins: int = 0
    losses: int = 0
    ties: int = 0
    composite_axes: tuple[str, ...] = ()
    wall_time_speedup: float | None = None
    wall_time_speedup_interval: Interval | None = None
    first_tool_call_speedup: float | None = None
    first_tool_call_speedup_interval: Interval | None = None
    first_token_speedup: float | None = None
    first_token_speedup_interval: Interval | None = None
    completion_token_ratio: float | None = None
    completion_token_ratio_interval: Interval | None = None
    tasks: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=["task", "baseline", "candidate", "change"]),
        repr=False,
        compare=False,
    )
    """One row per shared task: both means and the change."""

    @property
    def interval(self) -> Interval | None:
        """The interval that the verdict rests on."""
        return self.suite_interval or self.new_tasks_interval

    def as_dict(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self) if f.name != "tasks"}


def compare(
    results: Results | None = None,
    baseline: Selector | None = None,
    candidate: Selector | None = None,
    *,
    metric: str | None = None,
    margin: float = DEFAULT_MARGIN,
    weights: Weights = DEFAULT_WEIGHTS,
    baseline_runs: str = "",
    candidate_runs: str = "",
) -> Comparison:
    """Compare two arms. Each is a name or path within `results`, or `Results` that hold just that arm.

    `metric` is a score axis or `composite`; by default passing, or the score where that is continuous.
    `baseline_runs` and `candidate_runs` narrow a side to `latest`, a run's id, a date or `FROM..TO`.
    """
    if baseline is None or candidate is None:
        raise TypeError("compare needs both a baseline and a candidate")
    selectors = (baseline, candidate)
    path_first = all(not isinstance(s, Results) and os.path.exists(s) for s in selectors)
    sides = []
    for selector, period in zip(selectors, (baseline_runs, candidate_runs), strict=True):
        if isinstance(selector, Results):
            sides.append(only_arm(selector, "a side", period))
        elif results is None:
            raise TypeError("an arm's name needs the results to look it up in")
        else:
            name = os.fspath(selector)
            sides.append(only_arm(matching(results, name, path_first=path_first), name, period))
    return compare_sides(sides[0], sides[1:], metric=metric, margin=margin, weights=weights)[0]


def compare_sides(
    baseline: Side,
    candidates: Sequence[Side],
    *,
    metric: str | None = None,
    margin: float = DEFAULT_MARGIN,
    weights: Weights = DEFAULT_WEIGHTS,
    ratios: bool = True,
) -> list[Comparison]:
    """One comparison per candidate, with verdicts adjusted for their number."""
    if metric is not None and metric not in METRICS:
        raise ValueError(f"metric must be one of {', '.join(METRICS)}, not {metric!r}")
    if not 0 <= margin <= 1:
        raise ValueError(f"margin is a share between 0 and 1, such as 0.05, not {margin}")
    metric = metric or next(iter(metrics_of([baseline, *candidates])), "task_completion")
    measured = [_measure(baseline, side, metric, margin, weights, ratios) for side in candidates]
    tested = {i: found.p_value for i, found in enumerate(measured) if found.p_value is not None}
    for i, p in zip(tested, paired.holm(list(tested.values())), strict=True):
        measured[i] = _judge(replace(measured[i], p_value=p, candidates=len(tested)))
    return measured


def metrics_of(sides: Sequence[Side]) -> list[str]:
    """The metrics that any of the sides has, the default one first."""
    axes = [axis for axis in AXES if any(side.has(AXES[axis]) for side in sides)]
    if (
        "mean_score" in axes
        and sum(continuity(s.values("passed"), s.values("score")).sum() for s in sides) > 0
    ):
        axes.sort(key="mean_score".__ne__)
    return axes + ["composite"] * (len(set(axes) & set(COMPOSITE_AXES)) > 1)


def _measure(a: Side, b: Side, metric: str, margin: float, weights: Weights, ratios: bool) -> Comparison:
    # A run set against itself would hide any difference, so it counts for the candidate alone.
    shared_runs = len(a.sources & b.sources)
    a = a.without(b)
    b = b.without(a)
    attempted = a.tasks.intersection(b.tasks)
    found = Comparison(
        baseline=a.name,
        candidate=b.name,
        metric=metric,
        margin=margin,
        reason=_obstacle(a) or _obstacle(b) or _unrelated(a, b),
        baseline_only_tasks=len(a.tasks) - len(attempted),
        candidate_only_tasks=len(b.tasks) - len(attempted),
        shared_runs=shared_runs,
        baseline_trials=len(a.lost),
        baseline_unmeasured=int(a.lost.sum()),
        candidate_trials=len(b.lost),
        candidate_unmeasured=int(b.lost.sum()),
    )
    if found.reason:
        return found
    names = a.tasks.union(b.tasks)
    if ratios:
        found = replace(found, **_ratios(a, b, names))
    axes, (x, y) = _metric_values(a, b, metric, weights)
    if lacking := [side.name for side, values in ((a, x), (b, y)) if np.isnan(values).all()]:
        scoreless = NO_SCORES if not metrics_of([a, b]) else None
        return replace(
            found, reason=scoreless or f"{' and '.join(dict.fromkeys(lacking))} recorded no such score"
        )
    change = paired.difference(a.sample(x, names), b.sample(y, names))
    shared = 0 if change is None else int((change.tasks < len(names)).sum())
    found = replace(found, shared_tasks=shared, unmeasured_tasks=len(attempted) - shared, composite_axes=axes)
    if change is None or shared < 2 or (spread := change.suite or change.new_tasks) is None:
        return replace(
            found, reason=f"the arms measured {shared or 'no'} task in common, and a verdict needs two"
        )
    steps = np.round(change.candidate - change.baseline, 12)
    tasks = {"baseline": change.baseline, "candidate": change.candidate, "change": steps}
    return replace(
        found,
        difference=round(change.value, 15) + 0.0,
        baseline_value=float(change.baseline.mean()),
        candidate_value=float(change.candidate.mean()),
        suite_interval=_interval(change.suite, change.value),
        new_tasks_interval=_interval(change.new_tasks, change.value),
        unmeasured_range=_open_range(a, b, x, y, names),
        p_value=spread.p_value(change.value),
        runs_disagree=change.runs_disagree,
        more_seeds=paired.more_seeds(change),
        wins=int((steps > 0).sum()),
        losses=int((steps < 0).sum()),
        ties=int((steps == 0).sum()),
        tasks=pd.DataFrame({"task": names.insert(len(names), "(no task)")[change.tasks], **tasks}),
    )


def _obstacle(side: Side) -> str | None:
    if side.results.pending:
        return "files are still being read"
    if not len(side.lost):
        return f"{side.name} has {'scores only, without its trials' if side.runs['scores_only'].any() else 'no trials'}"
    if side.lost.all():
        return f"{side.name} is an empty column: none of its {len(side.lost)} trials was measured"
    return None


def _unrelated(a: Side, b: Side) -> str | None:
    if a.sources == b.sources:
        return "both sides are the same runs, or copies of them"
    first, second = a.first_run, b.first_run
    by_number = first["local_ids"] or second["local_ids"] or not len(a.tasks)
    if by_number and first["suite_name"] != second["suite_name"]:
        return f"the arms ran different suites, {first['suite']} and {second['suite']}"
    return None


def _metric_values(
    a: Side, b: Side, metric: str, weights: Weights
) -> tuple[tuple[str, ...], list[np.ndarray]]:
    """Each side's value per trial, and for the composite the axes that both sides have."""
    if metric != "composite":
        return (), [side.values(AXES[metric]) for side in (a, b)]
    shared = {axis: w for axis, w in asdict(weights).items() if w and a.has(AXES[axis]) and b.has(AXES[axis])}
    both = []
    for side in (a, b):
        if not shared:
            both.append(np.full(len(side.lost), np.nan))
            continue
        total = sum(
            weight * _spread_out(side.values(AXES[axis]), side.lost) for axis, weight in shared.items()
        )
        both.append(np.where(side.lost, np.nan, total / sum(shared.values())))
    return tuple(shared), both


def _spread_out(values: np.ndarray, lost: np.ndarray) -> np.ndarray:
    """Stand-ins on every measured trial with the mean and sampling variance of an axis that only some have."""
    has = ~np.isnan(values)
    mean = values[has].mean()
    return np.asarray(mean + np.where(has, values - mean, 0) * (~lost).sum() / has.sum())


def _ratios(a: Side, b: Side, names: pd.Index) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, column in RATIOS.items():
        if a.has(column) and b.has(column):
            result = paired.ratio(a.sample(a.values(column), names), b.sample(b.values(column), names))
            found[name], found[f"{name}_interval"] = result or (None, None)
    return found


def _interval(spread: paired.Spread | None, value: float) -> Interval | None:
    if spread is None:
        return None
    low, high = spread.around(value)
    return max(low, -1.0), min(high, 1.0)


def _open_range(a: Side, b: Side, x: np.ndarray, y: np.ndarray, names: pd.Index) -> Interval | None:
    if not (a.lost.any() or b.lost.any()):
        return None
    low, high = (
        paired.mean_difference(
            a.sample(np.where(a.lost, 1 - v, x), names), b.sample(np.where(b.lost, v, y), names)
        )
        for v in (0.0, 1.0)
    )
    return low, high


def _judge(found: Comparison) -> Comparison:
    assert found.interval and found.difference is not None and found.p_value is not None
    low, high = found.interval
    worst, best = found.unmeasured_range or (found.difference, found.difference)
    verdict: Verdict
    if found.p_value < 1 - CONFIDENCE:
        verdict, holds = (
            ("better", worst > _ROUNDING) if found.difference > 0 else ("worse", best < -_ROUNDING)
        )
    elif -found.margin <= low and high <= found.margin:
        verdict, holds = "equivalent", max(-worst, best) <= found.margin + _ROUNDING
    else:
        return replace(found, verdict="unresolved")
    if holds:
        return replace(found, verdict=verdict, more_seeds=None)
    lost = found.baseline_unmeasured + found.candidate_unmeasured
    return replace(
        found, more_seeds=None, reason=f"{lost} unmeasured trial{'s' * (lost > 1)} could overturn it"
    )


def config_differences(sides: Sequence[Side]) -> pd.DataFrame:
    """One row per setting that is not the same on all sides; one column per side, by position."""
    rows = [side.runs.iloc[-1] for side in sides if len(side.runs)]
    configs = [{"label": r["label"], "suite": r["suite"]} | json.loads(r["config"]) for r in rows]
    keys = dict.fromkeys(key for config in configs for key in config)
    differing = {
        k: [c.get(k) for c in configs] for k in keys if any(c.get(k) != configs[0].get(k) for c in configs)
    }
    return pd.DataFrame.from_dict(differing, orient="index", dtype=object)
