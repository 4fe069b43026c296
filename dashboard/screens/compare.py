from collections.abc import Iterable

import streamlit as st

import address
import draw
from evalcore.analysis.compare import DEFAULT_MARGIN, compare_sides, metrics_of
from evalcore.views import comparison, history, leaderboard, producer, verdicts
from evalcore.views.blocks import Block, Heading, Notice
from evalcore.views.metrics import METRICS
from screens import pickers
from sidebar import Scope


def show(scope: Scope) -> None:
    if (picked := pickers.sides(scope, several=True)) is None:
        return
    baseline, candidates, params = picked
    if not candidates:
        how = "Choose another arm as a candidate, or other runs of the same arm."
        own = history.tonight_links(scope.results, params["baseline"])
        draw.block(Notice("neutral", "A comparison needs two sides", [how], own))
        return
    sides, weights = [baseline, *candidates], scope.weights
    verdict = st.container()
    metric, margin = _settings(metrics_of(sides))
    each = compare_sides(baseline, candidates, metric=metric, margin=margin, weights=weights)
    with verdict:
        warnings = [notice for side in candidates for notice in producer.warnings(baseline, side)]
        draw.blocks([*map(verdicts.notice, each), *warnings[:1]])
    scores = comparison.side_scores(
        sides, weights, scope.results if scope.results is scope.everything else None
    )
    _pair(comparison.axes(baseline, candidates, margin, weights), comparison.speeds(candidates, each))
    draw.blocks(comparison.skewed_times(scores))
    for number, (side, found) in enumerate(zip(candidates, each, strict=True), 1):
        grid = params | {"candidate": str(side.first_run["arm_id"])} if len(side.runs) else params
        draw.blocks(comparison.tasks_behind(baseline, side, found, grid | {"others": "0"}, f"tasks-{number}"))
    draw.blocks(comparison.seeds(sides))
    if len(scores):
        draw.blocks(
            [
                Heading("Each side on its own", "Over all its tasks, shared or not"),
                leaderboard.table(scores, "sides"),
            ]
        )
        if trade_offs := list(comparison.trade_offs(scores)):
            draw.block(Heading("Quality against time and tokens", "Up and to the left is better"))
            _pair(trade_offs[:1], trade_offs[1:])
    draw.blocks(comparison.configuration(sides))
    draw.blocks(block for side in candidates for block in producer.checks(baseline, side, weights))


def _settings(metrics: list[str]) -> tuple[str | None, float]:
    """The metric and the margin, asked for only where there are scores."""
    if not metrics:
        return None, DEFAULT_MARGIN
    with st.container(horizontal=True, vertical_alignment="bottom"):
        metric = address.buttons("Verdict on", "metric", {key: METRICS[key].label for key in metrics})
        about = "A difference whose whole interval lies within ± this many points is called equivalent."
        points = address.number(
            "Margin", "margin", DEFAULT_MARGIN * 100, 100.0, step=1.0, format="%g", help=about, width=130
        )
    return metric, points / 100


def _pair(*halves: Iterable[Block]) -> None:
    """Side by side, if there are two."""
    filled = [blocks for half in halves if (blocks := list(half))]
    for column, blocks in zip(st.columns(len(filled) or 1), filled, strict=False):
        with column:
            draw.blocks(blocks)
