"""The arms of each suite, ranked."""

from collections.abc import Iterator

import pandas as pd

from evalcore.analysis.axes import DEFAULT_WEIGHTS, TIMES, Weights
from evalcore.analysis.compare import compare_sides
from evalcore.analysis.frames import records
from evalcore.analysis.sides import side_of
from evalcore.results import Results
from evalcore.views import charts, leaderboard, units, verdicts
from evalcore.views.blocks import Block, Chart, Heading, Link, url
from evalcore.views.metrics import METRICS

CHARTED = 20


def suite_view(
    results: Results, suite: str, weights: Weights = DEFAULT_WEIGHTS, period: str = "", *, lead: bool = True
) -> Iterator[Block]:
    """`period` is what `results` were narrowed by, for the links."""
    scores = leaderboard.standings(results, weights)
    scores = scores[scores["suite"] == suite]
    yield heading(results, suite)
    if scores.empty:
        yield "These runs hold no trials."
        return
    if lead:
        yield from _lead(results, scores, period)
    yield from _chart(scores)
    yield leaderboard.table(scores, f"arms-{scores['suite_id'].iloc[0]}")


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
                f"{METRICS[key].text(row[key])} ({leaderboard.interval(row, bounds)})\n{leaderboard.fraction(row)}, "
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
