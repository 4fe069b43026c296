"""The grid of tasks by arm, and what it adds up to."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from evalcore.analysis import tasks as analysis
from evalcore.analysis.scores import records
from evalcore.analysis.sides import Side
from evalcore.analysis.tasks import KINDS, TaskGrid
from evalcore.analysis.trials import trial_id
from evalcore.views import units
from evalcore.views.blocks import Block, Column, Heading, Part, Table, colour, number_column, url
from evalcore.views.comparison import side_by_side
from evalcore.views.runs import outcome, repeat_name

ORDERS = ("size of change", "pass rate", "name")
MARKS_A_ROW = 40
KIND_HELP = {
    "improved": "The candidate passes it more often than the baseline.",
    "regressed": "The candidate passes it less often than the baseline.",
    "flaky": "An arm both passes and fails it across seeds.",
    "always failing": "No arm shown ever passed it.",
    "never measured": "An arm tried it and measured none of those trials (empty columns aside).",
}


class Mark(NamedTuple):
    outcome: str
    title: str = "not run"
    link: str | None = None


class GridCell(NamedTuple):
    marks: list[Mark]
    tally: str


def chosen(
    grid: TaskGrid, kind: str = "", search: str = "", order: str = ORDERS[0], grouped: bool = False
) -> pd.DataFrame:
    """The grid's tasks that a filter leaves, in order."""
    passes, graded = (sum(cell[name] for cell in grid.cells) for name in ("passes", "graded"))
    tasks = grid.tasks.assign(size=-grid.tasks["change"].abs(), rate=passes / graded, name=grid.tasks.index)
    if kind in KINDS:
        tasks = tasks[tasks[kind]]
    if search:
        exact = tasks["name"] == search
        tasks = tasks[exact if exact.any() else tasks["name"].str.contains(search, case=False, regex=False)]
    keys = {"size of change": ["size", "change", "rate"], "pass rate": ["rate"]}.get(order, [])
    return tasks.sort_values(["category"] * grouped + keys + ["name"])


def counts(grid: TaskGrid, kind: str) -> Part:
    kinds = [k for k in KINDS if len(grid.cells) > 1 or k not in ("improved", "regressed")]
    items = [("", "all tasks", len(grid.tasks), "")] + [
        (k, k, int(grid.tasks[k].sum()), KIND_HELP[k]) for k in kinds
    ]
    return Part(
        "counts", {"items": [(*item, url("", show=item[0], page_grid="")) for item in items], "chosen": kind}
    )


def grid_part(
    sides: Sequence[Side],
    grid: TaskGrid,
    page: pd.DataFrame,
    *,
    grouped: bool,
    compared: bool,
    most: int = MARKS_A_ROW,
) -> Part:
    """The rows of `page`, of about `most` marks each. If `compared`, a baseline and a candidate come first."""
    names = list(page.index)
    columns = [
        _column(side, cell, names, max(5, most // len(sides)))
        for side, cell in zip(sides, grid.cells, strict=True)
    ]
    pairs = analysis.telling_pairs(sides[0], sides[1], page["change"].dropna(), "passed") if compared else {}
    rows = [
        {
            "task": name,
            "category": (task["category"] or "No category") if grouped else None,
            "change": units.ABSENT if task["change"] is None else units.signed(task["change"]),
            "direction": "up" if task["improved"] else "down" if task["regressed"] else "",
            "pair": side_by_side(sides[0], sides[1], pairs.get(name)) if compared else None,
            "link": url("trial", task=name, of=[str(side.runs["arm_id"].iloc[0]) for side in sides]),
            "cells": [cells[name] for cells, _ in columns],
        }
        for name, task in zip(names, records(page), strict=True)
    ]
    roles = ["baseline", "candidate"] if compared else []
    heads = [
        (side.name, colour(int(side.runs["colour"].iloc[0])), " · ".join([*roles[i : i + 1], note]))
        for i, (side, (_, note)) in enumerate(zip(sides, columns, strict=True))
    ]
    return Part("grid", {"heads": heads, "rows": rows, "compared": compared})


def _column(side: Side, counts: pd.DataFrame, tasks: list[str], most: int) -> tuple[dict[str, GridCell], str]:
    trials, shown, passes = analysis.marks(side, tasks, most)
    marks = {task: [Mark("not-run")] * shown for task in tasks}
    for trial in records(
        trials[["task", "slot", "run", "item", "path", "passed", "unmeasured", "seed", "repeat"]]
    ):
        state = outcome(trial)
        title = f"{repeat_name(trial)}: {state}" + (
            f" ({trial['unmeasured']})" if trial["unmeasured"] else ""
        )
        marks[trial["task"]][trial["slot"]] = Mark(state, title, url("trial", id=trial_id(trial)))
    cells = {
        task: GridCell(marks[task], f"{passed:,}/{graded:,}" if graded else "")
        for task, (passed, graded) in zip(
            tasks, counts.loc[tasks, ["passes", "graded"]].to_numpy().tolist(), strict=True
        )
    }
    return cells, f"last {shown} of {passes:,} repeats" if passes > shown else units.plural(passes, "repeat")


def export(sides: Sequence[Side], grid: TaskGrid, tasks: pd.DataFrame) -> pd.DataFrame:
    cells = {
        f"{side.name}: {name}": cell[name]
        for side, cell in zip(sides, grid.cells, strict=True)
        for name in ("passes", "graded", "trials")
    }
    return tasks[["category", "change", *KINDS]].join(pd.DataFrame(cells)).reset_index()


def reliability(sides: Sequence[Side]) -> Iterator[Block]:
    found = {side.name: (side, analysis.reliability(side.results).set_index("k")) for side in sides}
    ks = sorted({k for _, frame in found.values() for k in frame.index})
    ks = ks if len(ks) <= 5 else [*ks[:3], ks[len(ks) // 2 + 1], ks[-1]]
    rows = [
        {"arm": name, "colour": int(side.runs["colour"].iloc[0])}
        | {f"{column}_{k}": value for column in frame for k, value in frame[column].items()}
        for name, (side, frame) in found.items()
    ]

    def column(key: str, k: int, label: str, about: str) -> Column:
        def note(row: dict[str, float]) -> str:
            return f"{row[f'tasks_{k}']:,.0f} tasks" if row[f"tasks_{k}"] < row["tasks_1"] else ""

        return Column(
            f"{key}_{k}",
            label,
            units.percent,
            f"{about} Over tasks with {k} or more measured trials.",
            "number",
            note,
        )

    columns = [column("pass_hat_k", k, f"pass^{k}", f"The chance that all of {k} tries pass.") for k in ks]
    columns += [
        column("pass_at_k", k, f"pass@{k}", f"The chance that any of {k} tries passes.") for k in ks[1:]
    ]
    if ks:
        yield Heading(
            "Reliability over repeats", "pass^k: every one of k tries passes. pass@k: at least one does."
        )
        yield Table("reliability", pd.DataFrame(rows), [Column("arm", "Arm", kind="arm"), *columns])


def expectations(sides: Sequence[Side]) -> Iterator[Block]:
    failed = pd.DataFrame(
        {f"side {i}": analysis.failing_expectations(side.results) for i, side in enumerate(sides, 1)}
    )
    if not len(failed):
        return
    failed = failed.fillna(0).loc[failed.sum(axis=1).sort_values(ascending=False, kind="stable").index]
    columns = [
        number_column(
            f"side {i}", side.name, f"Failures among its {int((~side.lost).sum()):,} measured trials."
        )
        for i, side in enumerate(sides, 1)
        if not side.lost.all()
    ]
    yield Heading("Expectations that fail most", "Measured trials in which each did not hold")
    first = Column("expectation", "Expectation", lambda text: units.clipped(text, 300), kind="long")
    yield Table(
        "expectations", failed.rename_axis("expectation").reset_index(), [first, *columns], page_size=10
    )
