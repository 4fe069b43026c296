"""Turn a table's rows into runs of trials."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, cast

import numpy as np

from evalcore.formats.source import NotAResult
from evalcore.formats.table.arms import Layout, codes, groups
from evalcore.formats.table.cells import Cells, text
from evalcore.formats.table.dates import moments
from evalcore.formats.table.mapping import Roles, assign
from evalcore.formats.table.names import TIMES
from evalcore.formats.table.options import FILE
from evalcore.formats.table.outcomes import Columns, outcomes
from evalcore.schema import Note, Run, Trial


def runs_of(cells: Cells, path: Path) -> list[Run]:
    """One run for each arm, or for each of its run ids."""
    roles = assign(cells)
    layout = Layout(cells, roles)
    columns = _measurements(cells, roles) | ({"task": layout.tasks} if layout.tasks else {})
    ended, notes = outcomes(cells, roles, columns)
    _refuse_leaderboard(cells, layout, ended)
    trials = trials_of(columns | ended | {"item": cells.grid.items, "repeat": _repeats(layout)})
    dates = moments(cells, roles["started"][0]) if "started" in roles else None
    notes += _left_out(cells)
    facts = {"columns": {role: ", ".join(names) for role, names in roles.items() if role != "summary"}}
    timed = any(columns.get("wall_ms", ()))
    runs = []
    for arm in layout.arms():
        tasks = sorted({layout.tasks[i] for i in arm.rows.tolist()}) if layout.tasks else None
        pieces = [arm.rows]
        if layout.run is not None:
            pieces = [arm.rows[at] for at in groups(np.unique(layout.run[arm.rows], return_inverse=True)[1])]
        for part, rows in enumerate(piece.tolist() for piece in pieces):
            runs.append(
                Run(
                    label=arm.label or _name_of(path),
                    trials=[trials[i] for i in rows],
                    suite=arm.suite,
                    config=arm.config,
                    facts=facts,
                    started=_earliest([dates[i] for i in rows]) if dates else None,
                    notes=notes,
                    tasks=tasks,
                    local_ids=bool(tasks) and all(map(str.isdigit, tasks or ())),
                    # Without times, two models' files can well be equal without one being a copy.
                    named_by_path=arm.label is None and timed,
                    part=part,
                )
            )
    return runs


def trials_of(columns: Mapping[str, Sequence[Any]]) -> list[Trial]:
    filled = {name: cells for name, cells in columns.items() if any(cell is not None for cell in cells)}
    names = list(filled)
    return cast(
        list[Trial], [dict(zip(names, row, strict=True)) for row in zip(*filled.values(), strict=True)]
    )


def _measurements(cells: Cells, roles: Roles) -> Columns:
    columns: Columns = {}
    for role, (name, *_) in roles.items():
        if role in TIMES:
            times = cells.milliseconds(name)
            # A first token or call that never came is often written as 0.
            columns |= (
                {"wall_ms": times} if role == "wall_time" else {f"{role}_ms": [t or None for t in times]}
            )
        elif role in ("prompt_tokens", "completion_tokens", "transport_retries", "iterations"):
            columns[role] = cells.integers(name)
        elif role in ("loop_detected", "stagnation_detected"):
            columns[role] = cells.flags(name)
        elif role in ("cost_usd", "tool_match_score"):
            columns[role] = cells.numbers(name, 1e9 if role == "cost_usd" else 1)
        elif role == "seed":
            columns[role] = cells.integers(name, -(2**63), 2**63 - 1)
        elif role == "category":
            columns[role] = cells.each(name, text)
    return columns


def _refuse_leaderboard(cells: Cells, layout: Layout, ended: Columns) -> None:
    graded = set(ended["score"]) <= {0, 1, None} and any(passed is not None for passed in ended["passed"])
    if not (layout.tasks or graded or cells.options.trials) and layout.arm.max() + 1 == cells.size:
        raise NotAResult(f"a table of summaries, one row an arm; if they are trials, say so in {FILE}")


def _repeats(layout: Layout) -> Sequence[int | None]:
    """The stated repeats, if they tell all of an arm's trials of a task apart."""
    size = layout.cells.size
    if layout.repeat is not None and layout.tasks:
        keys = [key for key in (layout.cell, layout.run, layout.repeat) if key is not None]
        if codes(*keys, size=size).max() + 1 == size:
            return cast(list[int], (layout.repeat + 1).tolist())
    return [None] * size


def _earliest(dates: list[datetime | None]) -> datetime | None:
    stated = list(filter(None, dates))
    alike = len({date.tzinfo is None for date in stated}) < 2
    return min(stated if alike else (date.astimezone() for date in stated), default=None)


def _left_out(cells: Cells) -> Iterator[Note]:
    for what, rows in cells.grid.left_out.items():
        numbers = list(dict.fromkeys(rows))
        shown = ", ".join(map(str, numbers[:10])) + ", …" * (len(numbers) > 10)
        yield Note("Rows left out", f"These rows of the file are {what}, and not trials: {shown}.")


def _name_of(path: Path) -> str:
    """The file's name with its folder's, so that like-named files of two jobs stay two arms."""
    stem = path.stem if path.suffix[1:].isalpha() else path.name
    return "/".join(filter(None, [path.parent.name, stem]))
