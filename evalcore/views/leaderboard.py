"""The table of arms and their scores."""

import pandas as pd

from evalcore.analysis.axes import COMPOSITE_AXES, DEFAULT_WEIGHTS, TIMES, Weights
from evalcore.analysis.frames import records
from evalcore.analysis.scores import score_arms
from evalcore.results import Results, remembered
from evalcore.views import units
from evalcore.views.blocks import Column, Row, Table, metric_column, url
from evalcore.views.metrics import METRICS

_AXIS_NAMES = {"tool_accuracy": "tools", "loop_avoidance": "loops", "task_completion": "passes"}
_RANK_HELP = (
    "By pass rate, or by score where that is continuous. Neighbours are often within noise: "
    "Compare gives a verdict. Not ranked: empty columns, arms "
    "with scores only, and arms that lost over half their trials or tried under half the tasks."
)


@remembered
def standings(results: Results, weights: Weights = DEFAULT_WEIGHTS) -> pd.DataFrame:
    """The scores, with what tables and charts need to mark and link each arm."""
    scores = score_arms(results, weights=weights)
    return scores.join(results.arms[["arm_id", "colour", "suite_id", "suite_tasks"]], on="arm")


def fraction(row: Row) -> str:
    lost = f", {row['unmeasured_runs']:,} unmeasured" if row["unmeasured_runs"] else ""
    if not row["graded_runs"]:
        return f"{units.plural(row['runs'], 'trial')}{lost}"
    return f"{row['passed_runs']:,}/{row['graded_runs']:,}{lost}"


def interval(row: Row, bounds: str) -> str:
    low, high = row[f"{bounds}_low"], row[f"{bounds}_high"]
    return (
        "" if low is None else f"{low * 100:.0f}–{high:.0%}" if bounds == "pass" else f"{low:.2f}–{high:.2f}"
    )


def _tags(row: Row) -> list[str]:
    tags = {
        "empty column": row["state"] == "empty_column",
        "partly unmeasured": row["state"] == "partly_unmeasured" and 2 * row["measured_runs"] >= row["runs"],
        "over half unmeasured": 0 < 2 * row["measured_runs"] < row["runs"],
        "scores only, as reported": row["scores_only"],
        f"{row['tasks']} of {row['suite_tasks']} tasks": 0 < (row["tasks"] or 0) < row["suite_tasks"],
        units.plural(row["transport_retries"] or 0, "retry"): row["transport_retries"],
    }
    return [tag for tag, applies in tags.items() if applies]


def _time_column(name: str) -> Column:
    def note(row: Row) -> str:
        mean, n = row[f"mean_{name}"], row[f"n_{name}"]
        return "" if mean is None else f"mean {units.duration(mean)}" + (f"\nn = {n:,.0f}" if n else "")

    metric = METRICS[name]
    return metric_column(
        f"median_{name}", label=f"{metric.label}, median", note=note, also=[f"mean_{name}", f"n_{name}"]
    )


def table(scores: pd.DataFrame, name: str) -> Table:
    """The leaderboard of one suite."""
    axes = [axis for axis in COMPOSITE_AXES if scores[axis].notna().any()]

    def lacking(row: Row) -> str:
        return "\n".join(f"without {_AXIS_NAMES[axis]}" for axis in axes if row[axis] is None)

    graded = bool(scores["task_completion"].notna().any())
    times = [t for t in TIMES if t != "wall_ms" and scores[f"median_{t}"].notna().any()] or ["wall_ms"]
    columns = [
        Column("rank", "#", units.count, _RANK_HELP, "number"),
        Column(
            "arm",
            "Arm",
            kind="arm",
            tags=_tags,
            link=lambda r: url("history", of=r["arm_id"]),
            also=["suite", "state"],
        ),
        metric_column(
            "task_completion",
            help=f"{METRICS['task_completion'].help} Below it, the 95% interval.",
            note=lambda row: interval(row, "pass"),
            also=["pass_low", "pass_high"],
        ),
        Column(
            "tally",
            "Passed / measured" if graded else "Measured / all",
            help="Trials. An unmeasured one says nothing about the model, and is left out of every figure but cost.",
            kind="number",
            order="measured_runs",
            note=lambda row: f"{row['unmeasured_runs']:,} unmeasured" if row["unmeasured_runs"] else "",
            also=["runs", "measured_runs", "unmeasured_runs", "passed_runs", "transport_retries"],
        ),
        metric_column("seeds", note=_measured_seeds, also=["measured_seeds"]),
        metric_column("mean_score", note=lambda row: interval(row, "score")),
        metric_column("tool_accuracy"),
        metric_column(
            "loop_avoidance",
            note=lambda row: f"of {row['loop_eligible']:,}" if row["loop_eligible"] else "",
            also=["loop_eligible"],
        ),
        *[metric_column("composite", note=lacking)] * (len(axes) > 1),
        metric_column("tg_tps"),
        *map(_time_column, times),
        metric_column("measured_wall_ms", note=_per_trial, order="mean_wall_ms", also=["mean_wall_ms"]),
        metric_column("total_wall_ms"),
        metric_column("cost_usd"),
    ]
    counts = scores[["state", "graded_runs", "passed_runs", "measured_runs", "runs"]]
    return Table(name, scores.assign(tally=[_tally(row, graded) for row in records(counts)]), columns)


def _tally(row: Row, graded: bool) -> str:
    if row["graded_runs"]:
        return f"{row['passed_runs']:,}/{row['graded_runs']:,}"
    if row["state"] == "empty_column":
        return "none measured"
    return f"of {row['measured_runs']:,}" if graded else f"{row['measured_runs']:,}/{row['runs']:,}"


def _measured_seeds(row: Row) -> str:
    return f"{row['measured_seeds']:,} measured" if 0 < (row["measured_seeds"] or 0) < row["seeds"] else ""


def _per_trial(row: Row) -> str:
    return "" if row["mean_wall_ms"] is None else f"{units.duration(row['mean_wall_ms'])} a trial"
