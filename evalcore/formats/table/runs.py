"""Turn a table's rows into runs of trials."""

from collections.abc import Sequence
from datetime import datetime
from hashlib import blake2b
from typing import cast

from evalcore.formats.common import mark_copies
from evalcore.formats.paths import arm_name, place
from evalcore.formats.source import NotAResult, Source
from evalcore.formats.table.cells import Cells
from evalcore.formats.table.dates import moments
from evalcore.formats.table.grid import Columns
from evalcore.formats.table.layout import Layout
from evalcore.formats.table.mapping import assign
from evalcore.formats.table.names import TIMES, Roles
from evalcore.formats.table.options import FILE
from evalcore.formats.table.pooling import groups, kinds
from evalcore.formats.table.spelling import text
from evalcore.formats.table.unmeasured import outcomes
from evalcore.formats.table.verdicts import endings
from evalcore.schema import GENERATED, Run, Trial

_COUNTS = ("prompt_tokens", "completion_tokens", "transport_retries", "iterations", *GENERATED)


def runs_of(cells: Cells, source: Source) -> list[Run]:
    """One run for each arm, or for each of its run ids."""
    roles = assign(cells)
    layout = Layout(cells, roles)
    _refuse_leaderboard(layout)
    columns = measurements(cells, roles)
    # A first token or tool call that never came is often written as 0.
    columns |= {name: [ms or None for ms in columns[name]] for name in columns if name.startswith("time_to")}
    ended, notes = outcomes(cells, roles, columns, endings(cells, roles, has_tasks=bool(layout.tasks)))
    if "category" in roles:
        columns["category"] = cells.each(roles["category"][0], text)
    trials = trials_of(columns | ended | _places(layout))
    dates = moments(cells, roles["started"][0]) if "started" in roles else None
    nameless = not layout.labels
    # Without times, two models' files can well be equal without one being a copy.
    if nameless and any(columns.get("wall_ms", ())):
        mark_copies(trials, blake2b(source.data).hexdigest())
    name = arm_name(source.path, source.path.stem if source.suffix[1:].isalpha() else source.path.name)
    notes += cells.grid.notes()
    facts = {"column for": {role: ", ".join(names) for role, names in roles.items() if role != "summary"}}
    runs = []
    for arm in layout.arms():
        tasks = sorted({layout.tasks[i] for i in arm.rows.tolist()}) if layout.tasks else []
        numbered = bool(tasks) and all(map(str.isdigit, tasks))
        pieces = [arm.rows] if layout.run is None else [arm.rows[at] for at in groups(layout.run[arm.rows])]
        for part, rows in enumerate(piece.tolist() for piece in pieces):
            run = Run(
                label=arm.label or name,
                trials=[trials[i] for i in rows],
                suite=arm.suite,
                config=(place(source.path.parent) if nameless else {}) | arm.config,
                facts=facts,
                started=_earliest([dates[i] for i in rows]) if dates else None,
                notes=notes,
                tasks=tasks,
                local_ids=numbered,
                part=part,
            )
            runs.append(run)
    return runs


def trials_of(columns: Columns) -> list[Trial]:
    filled = {name: cells for name, cells in columns.items() if any(cell is not None for cell in cells)}
    names = list(filled)
    rows = zip(*filled.values(), strict=True)
    return cast(list[Trial], [dict(zip(names, row, strict=True)) for row in rows])


def measurements(cells: Cells, roles: Roles) -> Columns:
    """The trials' columns that need only be read, under their names in `Trial`."""
    columns: Columns = {}
    for role, (name, *_) in roles.items():
        if role in TIMES:
            columns["wall_ms" if role == "wall_time" else f"{role}_ms"] = cells.milliseconds(name)
        elif role in _COUNTS:
            columns[role] = cells.integers(name)
        elif role in ("loop_detected", "stagnation_detected"):
            columns[role] = cells.flags(name)
        elif role in ("cost_usd", "tool_match_score"):
            columns[role] = cells.numbers(name, 1e9 if role == "cost_usd" else 1)
        elif role == "seed":
            columns[role] = cells.integers(name, -(2**63), 2**63 - 1)
    return columns


def _refuse_leaderboard(layout: Layout) -> None:
    graded = "passed" in layout.roles or "status" in layout.roles
    if not (layout.tasks or graded or layout.cells.options.trials) and layout.arm_count == layout.cells.size:
        raise NotAResult(f"a table of summaries, with one row an arm; if they are trials, say so in {FILE}")


def _places(layout: Layout) -> Columns:
    """Each trial's task, its repeat if the stated ones tell a pool's trials apart, and where its row is."""
    columns: Columns = {"item": layout.cells.grid.items}
    if layout.tasks:
        columns["task"] = layout.tasks
        keys = [key for key in (layout.run, layout.repeat) if key is not None]
        if layout.repeat is not None and kinds(layout.pool, *keys) == layout.cells.size:
            columns["repeat"] = (layout.repeat + 1).tolist()
    return columns


def _earliest(dates: Sequence[datetime | None]) -> datetime | None:
    stated = list(filter(None, dates))
    alike = len({date.tzinfo is None for date in stated}) < 2
    return min(stated if alike else (date.astimezone() for date in stated), default=None)
