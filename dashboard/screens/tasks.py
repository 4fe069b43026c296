from functools import partial

import streamlit as st

import address
import draw
from evalcore.analysis.runs import ranked_arms
from evalcore.analysis.sides import side_of
from evalcore.analysis.tasks import task_grid
from evalcore.views import tasks
from evalcore.views.blocks import Notice
from screens import pickers
from sidebar import Scope, names_by_id

TASKS_A_PAGE = 25
MOST_ARMS = 7


def show(scope: Scope) -> None:
    if (picked := pickers.sides(scope, several=False)) is None:
        return
    baseline, candidates, params = picked
    sides = [side for side in (baseline, *candidates) if len(side.runs)]
    compared = len(sides) == 2
    counts = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        search = address.text("Find a task", "search", width=220)
        order = address.choice("Sort by", "order", {order: order for order in tasks.ORDERS}, width=170)
        grouped = address.switch("Group by category", "group")
        everyone = address.switch(
            "Other arms too", "others", default=not (params["baseline_runs"] or params["candidate_runs"])
        )
    if everyone:
        names, shown = names_by_id(scope.results, "arm"), {side.first_run["arm_id"] for side in sides}
        others = [arm for arm in ranked_arms(scope.results, params["baseline"]) if arm not in shown]
        sides += [side_of(scope.results, names[arm]) for arm in others[: MOST_ARMS - len(sides)]]
        if len(others) + len(shown) > MOST_ARMS:
            draw.block(
                f"Showing {MOST_ARMS} of {len(others) + len(shown):,} arms; choose others in the sidebar."
            )
    if not sides or not len((grid := task_grid(sides)).tasks):
        draw.block(Notice("neutral", "These results have no trials by task", ["Latency shows their times."]))
        return
    with counts:
        draw.block(tasks.counts(grid, address.get("show")))
    grouped = grouped and bool(grid.tasks["category"].notna().any())
    found = tasks.chosen(grid, address.get("show"), search, order, grouped)
    start = draw.first_row("grid", len(found), TASKS_A_PAGE)
    if len(found):
        page = found[start : start + TASKS_A_PAGE]
        draw.block(tasks.grid_part(sides, grid, page, grouped=grouped, compared=compared))
        note = "Click a mark for its trial, or a task for all of its trials."
        draw.footer("grid", len(found), TASKS_A_PAGE, partial(tasks.export, sides, grid, found), note)
    else:
        draw.block("No task matches.")
    draw.blocks([*tasks.reliability(sides), *tasks.expectations(sides)])
