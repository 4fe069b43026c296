"""One label's pass rate and time over its runs."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from evalcore.analysis import history
from evalcore.analysis.frames import records
from evalcore.analysis.latency import recorded_times
from evalcore.analysis.periods import latest_against_week
from evalcore.analysis.shifts import steadiness
from evalcore.analysis.sides import side_of
from evalcore.results import Results, remembered
from evalcore.views import charts, units, verdicts
from evalcore.views.blocks import Block, Chart, Column, Heading, Link, Row, Table, url
from evalcore.views.metrics import METRICS

MOST_RUNS = 300
_MOST_ARMS = 8


@remembered
def lineage(results: Results, arm: str) -> Results:
    """The arm's runs, and those of its label under other settings or on other versions of its suite."""
    runs = results.runs
    own = runs[runs["arm"] == arm].iloc[0]
    return results.narrow(
        (runs["label"] == own["label"]) & (runs["suite_name"] == own["suite_name"]) | (runs["arm"] == arm)
    )


def tonight_links(results: Results, arm_id: str) -> list[Link]:
    """One click from an arm to its newest runs against those before."""
    arm = str(results.arms.index[results.arms["arm_id"] == arm_id][0])
    if (periods := latest_against_week(side_of(results, arm).results)) is None:
        return []
    by_day = not periods[0].startswith("..")
    text = (
        "Compare its latest day with the week before"
        if by_day
        else "Compare its latest run with the earlier ones"
    )
    return [
        Link(
            text,
            url(
                "compare",
                baseline=arm_id,
                candidate=arm_id,
                baseline_runs=periods[0],
                candidate_runs=periods[1],
            ),
        )
    ]


def view(
    results: Results, measure: str | None = None, name: str = "history", most: int = MOST_RUNS
) -> Iterator[Block]:
    """`results` hold one lineage."""
    measure = measure or next(iter(recorded_times(results)), "wall_ms")
    all_runs = results.runs[results.runs["trials"] > 0]
    if not len(all_runs):
        yield "The files keep no trials for this arm, so it has no history."
        return
    runs = history.over_runs(results.select(runs=all_runs["run"].tail(most)), measure)
    events = _events(results, measure)
    shown = records(events[events["at"] >= runs["started"].iloc[0]])
    marks = {column: [e for e in shown if e["of"] in ("", column)][:20] for column in ("passed", measure)}
    if len(all_runs) > most:
        yield f"The charts show the last {most:,} of {len(all_runs):,} runs. Choose dates to see earlier ones."
    if runs["task_completion"].notna().any() or runs["median"].isna().all():
        yield Heading("Passed, run by run", "With 95% intervals; ✕ marks a run that measured nothing")
        figure = _figure(
            runs, ["task_completion", "pass_low", "pass_high"], charts.share_axis("Passed"), marks["passed"]
        )
        yield Chart(f"{name}-rate", "Pass rate of each run", figure)
    if runs["median"].notna().any():
        label = METRICS[f"median_{measure}"].label
        axis = charts.time_axis("Median", *charts.time_range(runs[["median", "low", "high"]].to_numpy()))
        yield Heading(f"{label}, run by run", "With 95% intervals from six trials up; hover for the mean")
        yield Chart(
            f"{name}-time",
            f"{label} of each run",
            _figure(runs, ["median", "low", "high"], axis, marks[measure]),
        )
    if len(events):
        yield Heading("What changed")
        columns = [
            Column("at", "When", units.moment),
            Column("event", "Change", kind="long"),
            Column("arm", "Arm", kind="arm"),
            Column("event", "Verdict", lambda _: "Compare before and after", link=lambda row: row["url"]),
        ]
        yield Table(f"{name}-changes", events.join(results.arms[["colour"]], on="arm"), columns)


def _events(results: Results, measure: str) -> pd.DataFrame:
    """Changes of configuration or tasks, which are `of` nothing in particular, and shifts of a figure."""
    ids = results.arms["arm_id"].astype("str")
    rows = []
    for change in records(history.changes(results)):
        address = url("compare", baseline=ids[change["previous"]], candidate=ids[change["arm"]])
        rows.append((change["at"], change["arm"], f"Changed: {change['what']}", "", address))
    for column, metric in {"passed": "task_completion", measure: f"median_{measure}"}.items():
        label, text, _ = METRICS[metric]
        for steady in () if results.pending else steadiness(results, column).values():
            for shift in steady.shifts:
                event = f"Shift beyond noise: {label.lower()} {text(shift.was)} → {text(shift.now)}"
                rows.append((shift.at, shift.arm, event, column, verdicts.shift_url(shift, ids[shift.arm])))
    events = pd.DataFrame(rows, columns=["at", "arm", "event", "of", "url"]).astype({"at": "datetime64[us]"})
    return events.sort_values("at", ascending=False, kind="stable")


def _figure(runs: pd.DataFrame, keys: list[str], yaxis: charts.Json, marks: list[Row]) -> charts.Json:
    data, many = [], len(runs) > 60
    for arm in runs["arm"].unique()[-_MOST_ARMS:]:
        own = runs[runs["arm"] == arm]
        number, values = int(own["colour"].iloc[0]), own[keys].to_numpy(float).T
        rows = records(
            own[
                [
                    "run",
                    "started",
                    "trials",
                    "unmeasured",
                    "passed_runs",
                    "graded_runs",
                    "median",
                    "mean",
                    "n",
                ]
            ]
        )
        when, links = (
            [row["started"].isoformat() for row in rows],
            [url("runs", run=row["run"]) for row in rows],
        )
        data.append(
            charts.dots(
                when,
                values[0],
                number,
                [_about(row) for row in rows],
                {"size": 5 if many else 8},
                mode="lines+markers",
                line=charts.line(number) | {"width": 1.5},
                error_y=charts.whiskers(
                    values.T, number, thickness=0.5 if many else 1.2, width=0 if many else 3
                ),
                customdata=links,
                name=charts.label(arm, 60, 1),
                showlegend=True,
            )
        )
        if len(dead := np.flatnonzero(own["unmeasured"] == own["trials"])):
            # On an axis of their own, above the plot, so that they cannot be read as values.
            gaps = [[items[i] for i in dead] for items in (when, [_about(row) for row in rows], links)]
            data.append(
                charts.dots(
                    gaps[0],
                    [1] * len(dead),
                    number,
                    gaps[1],
                    {"symbol": "x", "size": 10},
                    customdata=gaps[2],
                    yaxis="y2",
                )
            )
    shapes = [charts.upright(mark["at"].isoformat(), "solid" if mark["of"] else "dot") for mark in marks]
    notes = [
        {
            "x": shape["x0"],
            "y": 0.06 * (i % 3),
            "yref": "paper",
            "xanchor": "left",
            "yanchor": "bottom",
            "showarrow": False,
        }
        | {
            "text": charts.label(mark["event"].partition(":")[0] if mark["of"] else mark["event"], 40, 1),
            "font": {"size": 11},
        }
        for i, (mark, shape) in enumerate(zip(marks[:6], shapes, strict=False))
    ]
    strip = {"domain": [0.93, 1], "range": [0, 2], "visible": False, "fixedrange": True}
    layout = {"shapes": shapes, "annotations": notes, "yaxis2": strip, "showlegend": True}
    first, last = runs["started"].iloc[[0, -1]]
    room = max((last - first) / 25, pd.Timedelta(minutes=5))
    dates = {"type": "date", "range": [(first - room).isoformat(), (last + room).isoformat()]}
    return charts.figure(data, 340, dates, yaxis | {"domain": [0, 0.92]}, **layout)


def _about(run: Row) -> str:
    lines = [units.moment(run["started"])]
    if run["graded_runs"]:
        lines.append(f"{run['passed_runs']:,}/{run['graded_runs']:,} passed")
    if run["unmeasured"]:
        lines.append(f"{run['unmeasured']:,} of {run['trials']:,} unmeasured")
    if run["n"]:
        lines.append(charts.summary(run["median"], run["mean"], run["n"]))
    return "<br>".join(lines)
