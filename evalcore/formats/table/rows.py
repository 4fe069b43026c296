"""Decide which of a table's rows are trials, if any."""

import re

from evalcore.formats.source import NotAResult
from evalcore.formats.table.cells import Cells
from evalcore.formats.table.grid import Grid
from evalcore.formats.table.mapping import candidates, fits
from evalcore.formats.table.names import OUTCOMES, TIMES, Roles, meaning, words
from evalcore.formats.table.options import FILE, Options, listed
from evalcore.formats.table.spelling import stated, text

_TOTALS = re.compile(r"(?i)(?:((?:grand )?totals?)|sum|mean|average|avg|overall|summe|gesamt)\W*")
_ABOUT_MODELS = {"arm", "model", "task", "input", "completion_tokens", "time_to_first_token"}


def trial_rows(grid: Grid, options: Options) -> Cells:
    """The table without its totals, summaries and remarks. Raises `NotAResult` if that leaves nothing."""
    roles = candidates(grid, options)
    cells = Cells(grid, options).without(_totals(grid, options), "totals")
    plausible = _plausible(cells, roles)
    if not (options.trials or options.roles().keys() & {"passed", "score"}):
        signs, summaries = _summaries(cells, roles)
        if signs and (all(summaries) or not plausible):
            raise NotAResult(f"a table of summaries ({listed(signs)}), not of trials")
        cells = cells.without(summaries, "summaries of several trials")
    if plausible:
        cells = cells.without(_remarks(cells.grid, roles), "without a task, an outcome or a time")
    if not plausible or not cells.size:
        raise NotAResult(
            f"a table in which no trials were recognised; if it has some, name its columns in {FILE}"
        )
    return cells


def _plausible(cells: Cells, roles: Roles) -> bool:
    """Whether something was measured, and there is a sign that it was measured on a model."""
    measured = {
        role for role in (*OUTCOMES, *TIMES) for name in roles.get(role, ()) if fits(cells, role, name)
    }
    if cells.options.trials or cells.options.roles():
        return bool(measured)
    plain = {role for role, names in roles.items() if meaning(names[0]).rank < 2}
    graded = "passed" in measured and meaning(roles["passed"][0]).rank == 0 and len(roles) > 1
    compared = "score" in measured and {"approach", "task"} <= roles.keys()
    return bool(measured and plain & _ABOUT_MODELS) or graded or compared


def _totals(grid: Grid, options: Options) -> list[bool]:
    """Rows at the foot of a sheet that add up or average those above."""
    size, columns, flag = len(grid.rows), list(grid.columns.values()), Cells(grid, options).flag
    drop = [False] * size
    if options.trials or not grid.delimiter:
        return drop
    for i in range(max(1, size - 6), size):
        first = next((column for column in columns if text(column[i])), columns[0])
        if (word := _TOTALS.fullmatch(first[i].strip())) and first.count(first[i]) == 1:
            # A task may be called "sum", but then its row has the gaps and the flags of the top row.
            pairs = [(column[0], column[i]) for column in columns if text(column[0])]
            unlike = any(not text(its) or (flag(top) is not None and flag(its) is None) for top, its in pairs)
            drop[i] = bool(word[1]) or unlike
    return drop


def _summaries(cells: Cells, roles: Roles) -> tuple[list[str], list[bool]]:
    """The columns of means, rates and counts; and the rows with those and no verdict or first token."""

    def counts(name: str) -> bool:
        return any(cells.flag(cell) is None and cells.is_number(cell) for cell in cells.distinct(name))

    def tallies(name: str) -> bool:
        values = list(filter(None, map(stated, cells.distinct(name))))
        return counts(name) and all(map(cells.is_number, values))

    verdicts = [name for name in roles.get("passed", []) if not counts(name)]
    signs = list(roles.get("summary", []))
    if not verdicts:
        signs += [
            name for name in roles.get("score", []) if {"acc", "accuracy"} & {*words(name)} and counts(name)
        ]
        # One stray 2 among verdicts is a slip, to be reported as one.
        signs += [
            n
            for n in roles.get("passed", [])
            if tallies(n) and ("task" not in roles or signs or "failed" in roles)
        ]
    if not signs:
        return [], []
    summary = _filled(cells.grid, signs)
    own = _filled(cells.grid, verdicts + roles.get("time_to_first_token", []))
    drop = [s and not o for s, o in zip(summary, own, strict=True)]
    # A statistic that the trials carry too does not make a summary of one that lacks its verdict.
    if any(s and o for s, o in zip(summary, own, strict=True)):
        return [], []
    return signs, drop


def _remarks(grid: Grid, roles: Roles) -> list[bool]:
    """A line of metadata among JSON lines, or a sentence below a sheet."""
    telling = [name for role in (*OUTCOMES, *TIMES, "error", "unmeasured") for name in roles.get(role, [])]
    measured = _filled(grid, telling)
    if all(measured):
        return []
    tasks = [grid.columns[name] for name in roles.get("task", roles.get("input", []))]
    last = max((i for i, found in enumerate(measured) if found), default=len(measured))

    def is_remark(i: int) -> bool:
        if grid.delimiter and i > last:
            row = [found for column in grid.columns.values() if (found := text(column[i]))]
            if len(row) == 1 and " " in row[0]:
                return True
        if tasks:
            return not any(text(task[i]) for task in tasks)
        return not grid.delimiter and not grid.raw(grid.items[i]).keys() & {n.split(".")[0] for n in telling}

    return [not found and is_remark(i) for i, found in enumerate(measured)]


def _filled(grid: Grid, names: list[str]) -> list[bool]:
    filled = [False] * len(grid.rows)
    for name in names:
        filled = [was or text(cell) is not None for was, cell in zip(filled, grid.columns[name], strict=True)]
        if all(filled):
            break
    return filled
