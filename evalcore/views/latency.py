"""Time distributions: curves, histograms, percentiles and the slowest trials."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from evalcore.analysis.frames import records
from evalcore.analysis.latency import FEW, SLOW, WIDE_GAP, Distribution, distribution
from evalcore.analysis.trials import trial_id
from evalcore.results import Results
from evalcore.views import charts, flags, units
from evalcore.views.blocks import (
    Block,
    Chart,
    Column,
    Heading,
    Notice,
    Row,
    Table,
    metric_column,
    number_column,
    url,
)
from evalcore.views.metrics import METRICS
from evalcore.views.trial import repeat_name

CHARTED = 12
_UNTIMED = {"time_to_first_tool_call_ms": "made no tool call, or did not record it"}


def title(measure: str) -> str:
    return METRICS[measure].label


def view(results: Results, measure: str, name: str = "latency") -> Iterator[Block]:
    found = distribution(results, measure)
    arms = found.arms.join(results.arms[["colour"]], on="arm")
    timed = records(arms[arms["n"] > 0][:CHARTED])
    label = METRICS[measure].label
    yield from _gaps(found, arms)
    if timed:
        yield Heading(
            "Share of trials at or under each time",
            "● median  ◇ mean  ✕ slowest trials: click one to open it",
        )
        yield Chart(f"{name}-ecdf", f"ECDF of {label.lower()}", _ecdf(found, timed))
        yield Heading(
            "Histogram",
            "● median  ◇ mean  | a trial, where there are few. Heights are square roots, so that small humps show",
        )
        yield Chart(f"{name}-histogram", f"Histogram of {label.lower()}", _histogram(found, timed))
    if len(found.curves) > CHARTED:
        yield f"The charts show the {CHARTED} fastest of {len(found.curves):,} arms; choose others in the sidebar."
    yield Heading(f"{label} by arm")
    yield _table(arms, measure, name)
    if len(found.slowest):
        yield Heading("Slowest trials", "Up to ten of each arm")
        yield _slowest(found.slowest.join(results.arms[["colour"]], on="arm"), measure, name)


def _gaps(found: Distribution, arms: pd.DataFrame) -> Iterator[Notice]:
    for row in records(arms[arms["mean"] > WIDE_GAP * arms["median"]][:3]):
        own = found.slowest[found.slowest["arm"] == row["arm"]][: max(row["slow"], 1)]
        named = [
            f"{t['task'] or 'request'} ({repeat_name(t)}) {units.duration(t[found.measure])}"
            for t in records(own)
        ]
        title = (
            f"{row['arm']}: median {units.duration(row['median'])}, but mean {units.duration(row['mean'])}"
        )
        why = (
            f"{row['slow']:,} of {row['n']:,} trials took over {SLOW}× the median:"
            if row["slow"]
            else "Slowest:"
        )
        yield Notice("warning", title, [f"{why} {', '.join(flags.some(named, row['slow']))}"])


def _axis(found: Distribution) -> charts.Json:
    return charts.time_axis(METRICS[found.measure].label, found.edges[0] / 1.05, found.edges[-1])


def _centres(row: Row, heights: list[float], floor: float, **trace: Any) -> charts.Json:
    text = charts.hover(row["arm"], charts.summary(row["median"], row["mean"], row["n"]))
    marker = {"symbol": ["circle", "diamond-open"], "size": 12, "line": {"width": [0, 2]}}
    return charts.dots(
        [max(row[key], floor) for key in ("median", "mean")], heights, row["colour"], text, marker, **trace
    )


def _ecdf(found: Distribution, arms: list[Row]) -> charts.Json:
    data = []
    slowest = records(found.slowest[found.slowest["arm"].isin([row["arm"] for row in arms])])
    for i, row in enumerate(arms):
        curve, group = found.curves[row["arm"]], {"legendgroup": str(i)}
        # The curve ends in the arm's slowest trials, so those points can name them and lead to them.
        slow = [trial for trial in slowest if trial["arm"] == row["arm"]][::-1]
        others = len(curve.ms) + 1 - len(slow)
        data.append(
            {
                "type": "scatter",
                "mode": "lines+markers" if row["n"] <= FEW else "lines",
                "x": charts.plain_list(np.r_[curve.ms[0], curve.ms]),
                "y": charts.plain_list(np.r_[0, curve.share]),
                "line": charts.line(row["colour"]) | {"shape": "hv"},
                "marker": {"size": 4, "line": {"width": 0}},
                "name": charts.label(row["arm"], 44, 1),
                "text": [""] * others + [f"<br>{charts.hover(t['task'], repeat_name(t))}" for t in slow],
                "customdata": [None] * others + [url("trial", id=trial_id(trial)) for trial in slow],
                "hovertemplate": "%{y:.1%} within %{x:,.0f} ms%{text}",
                **group,
            }
        )
        at_mean = curve.share[max(0, int(np.searchsorted(curve.ms, row["mean"], side="right")) - 1)]
        data.append(_centres(row, [0.5, at_mean], found.edges[0], **group))
        tail, cross = slice(-min(len(slow), max(row["slow"], 1)), None), {"symbol": "x", "size": 10}
        data.append(
            charts.dots(
                curve.ms[tail], curve.share[tail], row["colour"], "", cross, hoverinfo="skip", **group
            )
        )
    return charts.figure(
        data, 380 + 10 * len(arms), _axis(found), charts.share_axis("Trials"), showlegend=True
    )


def _histogram(found: Distribution, arms: list[Row]) -> charts.Json:
    """One row per arm, each scaled to its own tallest bar."""
    data = []
    for y, row in enumerate(arms):
        curve, floor = found.curves[row["arm"]], y + 0.22
        # A bin that holds any trial stays visible, however tall the others are.
        heights = np.where(
            curve.histogram > 0, np.maximum(np.sqrt(curve.histogram / curve.histogram.max()) * 0.66, 0.03), 0
        )
        data.append(
            {
                "type": "scatter",
                "mode": "lines",
                "x": charts.plain_list(np.repeat(found.edges, 2)),
                "y": charts.plain_list(np.r_[floor, np.repeat(floor - heights, 2), floor]),
                "fill": "toself",
                "line": {"color": charts.line(row["colour"])["color"], "width": 1},
                "hoverinfo": "skip",
                "showlegend": False,
            }
        )
        if row["n"] <= FEW:
            tick = {"symbol": "line-ns-open", "size": 7, "opacity": 0.7}
            data.append(
                charts.dots(
                    curve.ms,
                    [floor + 0.07] * row["n"],
                    row["colour"],
                    list(map(units.duration, curve.ms)),
                    tick,
                )
            )
        data.append(_centres(row, [floor + 0.2] * 2, found.edges[0]))
    return charts.figure(
        data,
        90 + (120 if len(arms) < 4 else 84) * len(arms),
        _axis(found),
        charts.name_axis([row["arm"] for row in arms]),
    )


def _table(arms: pd.DataFrame, measure: str, name: str) -> Table:
    def why(row: Row) -> str:
        reasons = {
            "unmeasured": "unmeasured",
            "replays": "cached",
            "untimed": _UNTIMED.get(measure, "did not record it"),
        }
        return "\n".join(f"{row[key]:,} {words}" for key, words in reasons.items() if row[key])

    percentile = "Percent of the arm's timed trials that took this long or less, interpolated."
    columns = [
        Column("arm", "Arm", kind="arm"),
        number_column("n", "n", METRICS[measure].help),
        number_column("median", "Median", "Half of the timed trials were faster.", units.duration),
        number_column(
            "mean", "Mean", "Far above the median, it points to a few slow trials.", units.duration
        ),
        *(number_column(f"p{p}", f"p{p}", f"{p} {percentile.lower()}", units.duration) for p in (90, 95, 99)),
        number_column("max", "Slowest", "The longest time.", units.duration),
        Column(
            "without",
            "No such time",
            units.count,
            "Trials left out of these figures, and why.",
            "number",
            note=why,
            also=["unmeasured", "replays", "untimed"],
        ),
    ]
    return Table(
        f"{name}-arms", arms.assign(without=arms[["unmeasured", "replays", "untimed"]].sum(axis=1)), columns
    )


def _slowest(trials: pd.DataFrame, measure: str, name: str) -> Table:
    columns = [
        metric_column(measure, link=lambda row: url("trial", id=trial_id(row))),
        number_column("multiple", "Times the median", "Against the median of its own arm.", units.times),
        Column(
            "task", "Task", link=lambda row: url("trial", id=trial_id(row)), note=repeat_name, also=["seed"]
        ),
        Column("arm", "Arm", kind="arm"),
        Column("passed", "Outcome", lambda passed: "passed" if passed else "failed"),
        number_column("completion_tokens", "Tokens", "Completion tokens of the whole trial."),
    ]
    return Table(f"{name}-slowest", trials, columns, page_size=10)
