"""The arms of each suite, ranked."""

from collections.abc import Iterator

import pandas as pd

from evalcore.analysis import history
from evalcore.analysis.axes import COMPOSITE_AXES, DEFAULT_WEIGHTS, TIMES, Weights
from evalcore.analysis.compare import compare_sides
from evalcore.analysis.frames import records
from evalcore.analysis.scores import score_arms
from evalcore.analysis.sides import side_of
from evalcore.results import Results, remembered
from evalcore.views import charts, flags, units, verdicts
from evalcore.views.blocks import Block, Chart, Column, Heading, Link, Notice, Row, Table, metric_column, url
from evalcore.views.metrics import METRICS

CHARTED = 20
_AXIS_NAMES = {"tool_accuracy": "tools", "loop_avoidance": "loops", "task_completion": "passes"}


def suites_of(results: Results) -> list[str]:
    """Those with the most trials first."""
    sizes = results.runs.groupby("suite")["trials"].sum()
    return list(map(str, sizes.sort_values(ascending=False, kind="stable").index))


@remembered
def standings(results: Results, weights: Weights = DEFAULT_WEIGHTS) -> pd.DataFrame:
    """The scores, with what tables and charts need to mark and link each arm."""
    scores = score_arms(results, weights=weights)
    return scores.join(results.arms[["arm_id", "colour", "suite_id", "suite_tasks"]], on="arm")


def suite_view(
    results: Results, suite: str, weights: Weights = DEFAULT_WEIGHTS, period: str = "", *, lead: bool = True
) -> Iterator[Block]:
    """`period` is what `results` were narrowed by, for the links."""
    scores = standings(results, weights)
    scores = scores[scores["suite"] == suite]
    yield heading(results, suite)
    if scores.empty:
        yield "These runs hold no trials."
        return
    if lead:
        yield from _lead(results, scores, period)
    yield from _chart(scores)
    yield table(scores, f"arms-{scores['suite_id'].iloc[0]}")


def heading(results: Results, suite: str) -> Heading:
    runs = results.runs[results.runs["suite"] == suite]
    sizes = {"task": runs["suite_tasks"].iloc[0], "arm": runs["arm"].nunique(), "trial": runs["trials"].sum()}
    counts = [units.plural(n, noun) for noun, n in sizes.items() if n]
    return Heading(suite, " · ".join(count for count in counts if count not in suite), major=True)


def _lead(results: Results, scores: pd.DataFrame, period: str) -> Iterator[Block]:
    top = records(scores[scores["rank"].notna()][:2])
    if len(top) < 2:
        return
    first, second = (side_of(results, row["arm"]) for row in top)
    (found,) = compare_sides(second, [first], ratios=False)
    address = url(
        "compare",
        baseline=top[1]["arm_id"],
        candidate=top[0]["arm_id"],
        baseline_runs=period,
        candidate_runs=period,
    )
    notice = verdicts.notice(found)
    yield notice._replace(lines=notice.lines[:1], links=[Link("Compare the top two", address)])


def _chart(scores: pd.DataFrame) -> Iterator[Block]:
    ranked = scores[scores["rank"].notna()]
    if len(ranked):
        key = ranked["ranked_by"].iloc[0]
        bounds = "pass" if key == "task_completion" else "score"
        rows = [
            charts.Estimate(
                row["arm"],
                row["colour"],
                row[key],
                (row[f"{bounds}_low"], row[f"{bounds}_high"]),
                f"{METRICS[key].text(row[key])} ({_interval(row, bounds)})\n{fraction(row)}, "
                + units.plural(row["seeds"], "seed"),
                doubtful=row["state"] != "ok",
            )
            for row in records(ranked[:CHARTED])
        ]
        title = f"{METRICS[key].label}, with 95% interval" + (
            " (hollow: partly unmeasured)" * any(r.doubtful for r in rows)
        )
        yield Chart(
            f"rank-{ranked['arm_id'].iloc[0]}", title, charts.estimates(rows, charts.share_axis(title))
        )
        if len(ranked) > CHARTED:
            yield f"The chart shows the first {CHARTED} of {len(ranked):,} ranked arms."
    elif scores["task_completion"].isna().all():
        yield from _time_chart(scores)


def _time_chart(scores: pd.DataFrame) -> Iterator[Block]:
    """For a suite without scores: the median of its first kind of time, and the mean beside it."""
    name = next((name for name in TIMES if scores[f"median_{name}"].notna().any()), None)
    if name is None:
        return
    timed = records(scores.dropna(subset=f"median_{name}").sort_values(f"median_{name}")[:CHARTED])
    pairs = [(row[f"median_{name}"], row[f"mean_{name}"] or row[f"median_{name}"]) for row in timed]
    texts = [
        charts.summary(*pair, row[f"n_{name}"] or row["measured_runs"])
        for row, pair in zip(timed, pairs, strict=True)
    ]
    rows = [
        charts.Estimate(row["arm"], row["colour"], pair[0], None, text, doubtful=row["state"] != "ok")
        for row, pair, text in zip(timed, pairs, texts, strict=True)
    ]
    title = f"{METRICS[name].label}: ● median, ◇ mean"
    figure = charts.estimates(rows, charts.time_axis(title, *charts.time_range(pairs)))
    for y, (row, pair) in enumerate(zip(rows, pairs, strict=True)):
        figure["data"].append(charts.dots([pair[1]], [y], row.colour, row.text, {"symbol": "diamond-open"}))
    yield "These results have no pass rate, so the arms are not ranked."
    yield Chart(f"times-{timed[0]['arm_id']}", title, figure)


def fraction(row: Row) -> str:
    lost = f", {row['unmeasured_runs']:,} unmeasured" if row["unmeasured_runs"] else ""
    if not row["graded_runs"]:
        return f"{units.plural(row['runs'], 'trial')}{lost}"
    return f"{row['passed_runs']:,}/{row['graded_runs']:,}{lost}"


def _interval(row: Row, bounds: str) -> str:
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
            note=lambda row: _interval(row, "pass"),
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
        metric_column("mean_score", note=lambda row: _interval(row, "score")),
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


_RANK_HELP = (
    "By pass rate, or by score where that is continuous. Neighbours are often within noise: "
    "Compare gives a verdict. Not ranked: empty columns, arms "
    "with scores only, and arms that lost over half their trials or tried under half the tasks."
)


def _measured_seeds(row: Row) -> str:
    return f"{row['measured_seeds']:,} measured" if 0 < (row["measured_seeds"] or 0) < row["seeds"] else ""


def _per_trial(row: Row) -> str:
    return "" if row["mean_wall_ms"] is None else f"{units.duration(row['mean_wall_ms'])} a trial"


def unsteady(results: Results) -> list[Notice]:
    """Arms whose pooled runs do not tell one story."""
    if results.pending:
        return []
    found = {arm: steady for arm, steady in history.steadiness(results).items() if steady.disagree}
    shifts = sorted((steady.shifts[-1] for steady in found.values() if steady.shifts), key=lambda s: s.change)
    notices = [
        Notice(
            "warning",
            f"The runs of {shift.arm} disagree: it {'fell' if shift.change < 0 else 'rose'} by "
            f"{abs(shift.change) * 100:.1f} points on {shift.at:%Y-%m-%d}",
            [
                f"Its pooled figures mix runs that passed {units.percent(shift.was)} and {units.percent(shift.now)}."
            ],
            [
                Link(
                    "See the verdict",
                    verdicts.shift_url(shift, arm_id := str(results.arms.at[shift.arm, "arm_id"])),
                ),
                Link("History", url("history", of=arm_id)),
            ],
        )
        for shift in shifts[:3]
    ]
    if others := [arm for arm in found if arm not in {shift.arm for shift in shifts[:3]}]:
        title = f"The pooled runs of {units.plural(len(others), 'arm')} differ by more than seeds explain"
        first = url("history", of=str(results.arms.at[others[0], "arm_id"]))
        notices.append(Notice("warning", title, flags.some(others), [Link("History", first)]))
    return notices
