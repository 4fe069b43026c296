"""The grid of tasks by arm, and what it adds up to."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalcore.analysis import tasks as analysis
from evalcore.analysis.frames import records
from evalcore.analysis.sides import Side
from evalcore.analysis.tasks import KINDS, TaskGrid
from evalcore.analysis.trials import trial_id
from evalcore.views import units
from evalcore.views.blocks import Block, Column, Heading, Part, Table, colour, number_column, url
from evalcore.views.comparison import side_by_side
from evalcore.views.trial import outcome, repeat_name

ORDERS = ("size of change", "pass rate", "name")
MARKS = 20
FEW_MARKS = 5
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
    tasks = grid.tasks.assign(size=-grid.tasks["change"].abs(), name=grid.tasks.index)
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
    sides: Sequence[Side], grid: TaskGrid, page: pd.DataFrame, *, grouped: bool, compared: bool
) -> Part:
    """The rows of `page`. If `compared`, a baseline and a candidate come first, and get more room."""
    names = list(page.index)
    arm_ids = list(dict.fromkeys(str(side.first_run["arm_id"]) for side in sides))
    columns = _columns(sides, grid, names, wide=2 if compared or len(sides) < 3 else 0)
    pairs = side_by_side(sides[0], sides[1], page["change"].dropna(), "passed") if compared else {}
    rows = [
        {
            "task": name,
            "category": (task["category"] or "No category") if grouped else None,
            "change": units.ABSENT if task["change"] is None else units.signed(task["change"]),
            "direction": "up" if task["improved"] else "down" if task["regressed"] else "",
            "pair": pairs.get(name),
            "link": url("trial", task=name, of=arm_ids),
            "cells": [cells[name] for cells, _ in columns],
        }
        for name, task in zip(names, records(page), strict=True)
    ]
    roles = ["baseline", "candidate"] if compared else []
    heads = [
        (side.name, colour(side.colour), " · ".join([*roles[i : i + 1], note]))
        for i, (side, (_, note)) in enumerate(zip(sides, columns, strict=True))
    ]
    return Part("grid", {"heads": heads, "rows": rows, "compared": compared})


def _columns(
    sides: Sequence[Side], grid: TaskGrid, tasks: list[str], wide: int
) -> list[tuple[dict[str, GridCell], str]]:
    """Per side: its cell of each task, and how many repeats those show."""
    found = [analysis.marks(side, tasks, MARKS if i < wide else FEW_MARKS) for i, side in enumerate(sides)]
    wanted = ("task", "run", "item", "path", "passed", "unmeasured", "seed", "repeat")
    trials = iter(records(sides[0].results.at(np.concatenate([own.rows for own in found]), *wanted)))
    at = grid.cells[0].index.get_indexer(pd.Index(tasks))
    columns = []
    for own, counts in zip(found, grid.cells, strict=True):
        passes, graded = (counts[name].to_numpy()[at].tolist() for name in ("passes", "graded"))
        cells = {
            task: GridCell([Mark("not-run")] * own.shown, f"{c:,}/{n:,}" if n else "")
            for task, c, n in zip(tasks, passes, graded, strict=True)
        }
        for slot, trial in zip(own.slots.tolist(), trials, strict=False):
            state = outcome(trial)
            title = f"{repeat_name(trial)}: {state}" + (
                f" ({trial['unmeasured']})" if trial["unmeasured"] else ""
            )
            cells[trial["task"]].marks[slot] = Mark(state, title, f"trial?id={trial_id(trial)}")
        cut = f"last {own.shown} of " if own.passes > own.shown else ""
        tries = f"{own.passes:,} tries of " if own.seeds < own.passes else ""
        columns.append((cells, cut + tries + units.plural(own.seeds, "seed" if tries else "repeat")))
    return columns


def export(sides: Sequence[Side], grid: TaskGrid, tasks: pd.DataFrame) -> pd.DataFrame:
    cells = {
        f"{side.name}: {name}": cell[name]
        for side, cell in zip(sides, grid.cells, strict=True)
        for name in ("passes", "graded", "trials")
    }
    return tasks[["category", "change", *KINDS]].join(pd.DataFrame(cells)).reset_index()


def reliability(sides: Sequence[Side]) -> Iterator[Block]:
    found = [records(analysis.reliability(side.results)) for side in sides]
    ks = sorted({row["k"] for own in found for row in own})
    ks = ks if len(ks) <= 5 else [*ks[:3], ks[len(ks) // 2 + 1], ks[-1]]
    rows = [
        {"arm": side.name, "colour": side.colour}
        | {f"{key}_{row['k']}": row[key] for row in own for key in row}
        for side, own in zip(sides, found, strict=True)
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
    each = [analysis.failing_expectations(side.results) for side in sides]
    labels = [label for label, _ in sum(each, Counter[str]()).most_common()]
    if not labels:
        return
    failed = pd.DataFrame(
        {f"side {i}": [own[label] for label in labels] for i, own in enumerate(each, 1)}, index=labels
    )
    measured = [int((side.runs["trials"] - side.runs["unmeasured"]).sum()) for side in sides]
    columns = [
        number_column(f"side {i}", side.name, f"Failures among its {n:,} measured trials.")
        for i, (side, n) in enumerate(zip(sides, measured, strict=True), 1)
        if n
    ]
    yield Heading("Expectations that fail most", "Measured trials in which each did not hold")
    first = Column("expectation", "Expectation", lambda text: units.clipped(text, 300), kind="long")
    yield Table(
        "expectations", failed.rename_axis("expectation").reset_index(), [first, *columns], page_size=10
    )
