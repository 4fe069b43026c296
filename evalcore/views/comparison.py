"""The evidence behind a verdict: each axis, speed, seeds, tasks and configuration."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from evalcore.analysis import tasks as task_analysis
from evalcore.analysis.axes import AXES, TIMES, Weights
from evalcore.analysis.compare import RATIOS, Comparison, compare_sides, config_differences, metrics_of
from evalcore.analysis.frames import records
from evalcore.analysis.latency import WIDE_GAP
from evalcore.analysis.runs import repeat_rates
from evalcore.analysis.sides import Side
from evalcore.analysis.trials import trial_ids
from evalcore.results import Results
from evalcore.views import charts, flags, leaderboard, units
from evalcore.views.blocks import Block, Chart, Column, Heading, Link, Notice, Table, number_column, url
from evalcore.views.metrics import METRICS

_RATIO_WORDS = {
    "wall_time_speedup": ("Wall time", "faster", "slower"),
    "first_tool_call_speedup": ("Time to first tool call", "faster", "slower"),
    "first_token_speedup": ("Time to first token", "faster", "slower"),
    "completion_token_ratio": ("Completion tokens", "fewer", "more"),
}
_MOST_SEEDS = 100


def _row_name(what: str, side: Side, several: bool) -> str:
    return f"{what}: {side.name}" if several else what


def axes(baseline: Side, candidates: Sequence[Side], margin: float, weights: Weights) -> Iterator[Block]:
    rows = []
    for metric in metrics_of([baseline, *candidates]):
        each = compare_sides(
            baseline, candidates, metric=metric, margin=margin, weights=weights, ratios=False
        )
        for side, found in zip(candidates, each, strict=True):
            if found.difference is None or found.interval is None:
                continue
            shared = ", ".join(METRICS[axis].label.lower() for axis in found.composite_axes)
            name = METRICS[metric].label + (" (shared axes)" if shared else "")
            text = f"{found.verdict}: {units.points(found.difference)} ({units.span(found.interval)})"
            text += f"\n{units.plural(found.shared_tasks, 'task')}\n{shared}"
            ends = [
                (low * 100, high * 100)
                for low, high in (found.interval, found.new_tasks_interval or found.interval)
            ]
            name, doubtful = _row_name(name, side, len(candidates) > 1), found.verdict == "withheld"
            rows.append(
                charts.Estimate(name, side.colour, found.difference * 100, ends[0], text, ends[1], doubtful)
            )
    if rows:
        band = {"type": "rect", "x0": -margin * 100, "x1": margin * 100, "y0": 0, "y1": 1, "yref": "paper"}
        band |= {"fillcolor": "rgba(128,128,128,0.12)", "line": {"width": 0}, "layer": "below"}
        title = "Candidate − baseline, in points (right is better)"
        hollow = " Hollow: verdict withheld." * any(row.doubtful for row in rows)
        yield Heading("Difference on each axis")
        yield Chart(
            "axes", title, charts.estimates(rows, charts.titled(title), shapes=[band, charts.upright(0)])
        )
        yield "Thick: 95% interval on this suite. Thin: on new tasks. Shaded: equivalent." + hollow


def speeds(candidates: Sequence[Side], each: Sequence[Comparison]) -> Iterator[Block]:
    rows = []
    for key in RATIOS:
        for side, found in zip(candidates, each, strict=True):
            if ratio := getattr(found, key):
                interval = getattr(found, f"{key}_interval")
                text = units.times(ratio) + (
                    f" ({' to '.join(map(units.times, interval))})" if interval else ""
                )
                what, better, worse = _RATIO_WORDS[key]
                size = f"{units.times(ratio)} {better}" if ratio >= 1 else f"{units.times(1 / ratio)} {worse}"
                name = _row_name(f"{what} {size}", side, len(candidates) > 1)
                rows.append(charts.Estimate(name, side.colour, ratio, interval, text))
    if rows:
        reach = max(abs(np.log10(x)) for row in rows for x in (row.value, *(row.interval or ()), 1.3)) * 1.1
        steps = [1.1, 1.25, 1.5] if reach < 0.2 else [1.5, 2, 3] if reach < 0.6 else [3, 10, 100, 1000]
        ticks = [1, *steps, *(1 / step for step in steps)]
        title = "Baseline ÷ candidate (right is faster or leaner)"
        axis = {
            "type": "log",
            "range": [-reach, reach],
            "tickvals": ticks,
            "ticktext": [f"{t:.3g}×" if t > 1 else f"{t:.2g}×" for t in ticks],
        }
        yield Heading("Speed and tokens")
        yield Chart(
            "speeds", title, charts.estimates(rows, charts.titled(title) | axis, shapes=[charts.upright(1)])
        )
        shared = " on shared tasks" * bool(each[0].shared_tasks)
        yield f"Ratios of means over measured trials{shared}, with 95% intervals."


def skewed_times(scores: pd.DataFrame) -> list[Notice]:
    """Ratios are of means, which a few slow trials can turn against the medians."""
    lines = [
        f"{row['arm']}, {METRICS[name].label.lower()}: "
        f"{charts.summary(row[f'median_{name}'], row[f'mean_{name}'], row[f'n_{name}'] or row['runs'])}."
        for row in records(scores)
        for name in TIMES
        if row[f"median_{name}"] and (row[f"mean_{name}"] or 0) > WIDE_GAP * row[f"median_{name}"]
    ]
    title = "A few slow trials weigh on these ratios: the typical trial tells another story"
    return [Notice("warning", title, flags.some(lines), [Link("See them", url("latency"))])] if lines else []


def seeds(sides: Sequence[Side]) -> Iterator[Block]:
    data: list[charts.Json] = []
    names: list[str] = []
    for side in sides:
        rates = repeat_rates(side.results)
        if not len(rates):
            continue
        shown = rates.tail(_MOST_SEEDS)
        tied = shown.groupby((shown["rate"] * 40).round())["rate"]
        offsets = (tied.cumcount() - (tied.transform("size") - 1) / 2) * (0.6 / tied.transform("size")).clip(
            upper=0.2
        )
        texts = [
            f"{'repeat ' + str(r['repeat']) if r['seed'] is None else 'seed ' + str(r['seed'])}: "
            f"{r['passes']:,}/{r['graded']:,}"
            for r in records(shown)
        ]
        links = [url("runs", run=run) for run in shown["run"]]
        marker = {"size": 10, "opacity": 0.8}
        data.append(
            charts.dots(shown["rate"], len(names) + offsets, side.colour, texts, marker, customdata=links)
        )
        count = (
            f"last {len(shown)} of {len(rates):,}"
            if len(rates) > len(shown)
            else units.plural(len(rates), "seed")
        )
        names.append(f"{side.name}: {count}")
    if data:
        title = "Passed, of each seed's measured trials"
        yield Heading("One dot per seed")
        figure = charts.figure(data, 84 + 52 * len(names), charts.share_axis(title), charts.name_axis(names))
        yield Chart("seeds", title, figure)


def side_scores(sides: Sequence[Side], weights: Weights, scored: Results | None = None) -> pd.DataFrame:
    """Each side's own scores over all its tasks, under the side's name.

    A side that is a whole arm of `scored` takes its row from there, where it is likely to be known already.
    """
    rows = []
    for side in (side for side in sides if len(side.runs)):
        whole = scored is not None and side.name in scored.arms.index
        scores = leaderboard.standings(scored if scored and whole else side.results, weights)
        rows.append(scores[scores["arm"] == side.first_run["arm"]].assign(arm=side.name))
    return pd.concat(rows, ignore_index=True).assign(rank=None) if rows else pd.DataFrame()


def trade_offs(scores: pd.DataFrame) -> Iterator[Chart]:
    """Quality against time, and against tokens."""
    for key in ("mean_wall_ms", "mean_completion_tokens"):
        rows = records(scores.dropna(subset=["pass_low", key])) if len(scores) else []
        data = [
            charts.dots(
                [row[key] / (1000 if key == "mean_wall_ms" else 1)],
                [row["task_completion"]],
                row["colour"],
                charts.hover(row["arm"], leaderboard.fraction(row), METRICS[key].text(row[key])),
                {"size": 12, "symbol": ("circle", "square", "diamond", "triangle-up")[i % 4]},
                error_y=charts.whiskers(
                    [(row["task_completion"], row["pass_low"], row["pass_high"])], row["colour"]
                ),
                name=charts.label(row["arm"], 48, 1),
                showlegend=True,
            )
            for i, row in enumerate(rows)
        ]
        if len(data) > 1:
            title = (
                "Mean measured wall time per trial (s)"
                if key == "mean_wall_ms"
                else "Mean completion tokens per trial"
            )
            figure = charts.figure(
                data, 320, charts.titled(title) | {"rangemode": "tozero"}, charts.share_axis("Passed")
            )
            yield Chart(f"trade-{key}", f"Passed against {title.lower()}", figure)


def tasks_behind(
    baseline: Side, candidate: Side, found: Comparison, grid: dict[str, str], name: str
) -> Iterator[Block]:
    """`grid` holds the parameters that open this comparison on the Tasks screen."""
    if not found.shared_tasks:
        return
    counts = ", ".join(map(units.plural, (found.wins, found.losses, found.ties), ("win", "loss", "tie")))
    yield Heading(f"Tasks behind the difference: {candidate.name}", f"{counts}, by task")
    moved = found.tasks[found.tasks["change"] != 0]
    if not len(moved):
        return
    moved = moved.sort_values("change", ascending=(found.difference or 0) <= 0, kind="stable")
    column = AXES.get(found.metric, "passed")
    pairs = side_by_side(baseline, candidate, moved.set_index("task")["change"], column)
    text = METRICS[found.metric].text
    columns = [
        Column("task", "Task", link=lambda row: url("tasks", search=row["task"], **grid)),
        number_column("baseline", "Baseline", "The mean over the task's measured repeats.", text),
        number_column("candidate", "Candidate", "The mean over the task's measured repeats.", text),
        number_column("change", "Change", "Candidate − baseline.", units.points),
        Column("task", "Trials", lambda _: "Read side by side", link=lambda row: pairs.get(row["task"])),
    ]
    yield Table(name, moved, columns, page_size=8)
    kinds = {"regressed": found.losses, "improved": found.wins}
    links = [
        Link(f"The {kind} tasks in the grid", url("tasks", show=kind, **grid))
        for kind, n in kinds.items()
        if n
    ]
    yield Notice("neutral", "", links=links)


def side_by_side(baseline: Side, candidate: Side, changes: "pd.Series[float]", column: str) -> dict[str, str]:
    """For each task of `changes`, the address of two trials that show its change."""
    pairs = task_analysis.telling_pairs(baseline, candidate, changes, column)
    ids = trial_ids(baseline.results, [row for pair in pairs.values() for row in pair])
    return {task: url("trial", id=a, beside=b) for task, a, b in zip(pairs, ids[::2], ids[1::2], strict=True)}


def configuration(sides: Sequence[Side]) -> Iterator[Block]:
    sides = [side for side in sides if len(side.runs)]
    differing = config_differences(sides)
    yield Heading("What differs in their configuration")
    if differing.empty:
        yield "Nothing that the files record."
        return
    texts = differing.map(lambda value: None if value is None else units.plain(value))
    frame = (
        texts.rename(columns=lambda i: f"side {i + 1}")
        .fillna("(not set)")
        .rename_axis("setting")
        .reset_index()
    )
    columns = [
        Column(f"side {i}", side.name, lambda t: units.clipped(t, 2000), kind="long")
        for i, side in enumerate(sides, 1)
    ]
    yield Table("configuration", frame, [Column("setting", "Setting"), *columns])
