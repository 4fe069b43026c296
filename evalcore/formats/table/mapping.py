"""Decide which column plays which role, and whether the table holds trials at all."""

import re
from collections import defaultdict
from typing import Any

from evalcore.formats.source import NotAResult, Unreadable
from evalcore.formats.table.cells import Cells, stated, text
from evalcore.formats.table.dates import is_date
from evalcore.formats.table.grid import Grid
from evalcore.formats.table.names import IDENTITY, OUTCOMES, TIMES, meaning, words
from evalcore.formats.table.options import FILE, Ambiguous, Options, listed
from evalcore.formats.table.outcomes import is_mishap
from evalcore.redact import is_secret

Roles = dict[str, list[str]]
"""Column names by role. A role that no column plays is missing."""

_SEVERAL = (*IDENTITY, "task", "repeat", "error", "status", "summary", "input", "output")
_TOTALS = re.compile(r"(?i)(?:(grand )?(totals?)|sum|mean|average|avg|overall|summe|gesamt)\W*")
_HINT = f"if its rows are trials, name its columns in {FILE}"


def candidates(grid: Grid, options: Options) -> Roles:
    """For each role the columns named like it, best first; or those that the options give it."""
    chosen = options.roles()
    for key, names in chosen.items():
        if key != "ignore" and (missing := [name for name in names if name not in grid.columns]):
            raise Unreadable(f"{FILE}: {key} names {listed(missing)}, which the table does not have")
    taken = {name for names in chosen.values() for name in names}
    roles: Roles = defaultdict(list)
    for name in sorted(grid.columns, key=lambda name: meaning(name).rank):
        role = meaning(name).role
        if role == "approach" and words(name) == ["runtime"] and _starts_with(grid, name, r"[\d.,]+ ?\w*$"):
            role = "wall_time"
        elif role == "wall_time" and not meaning(name).unit and any(map(is_date, grid.columns[name][:20])):
            role = "started"
        if role and name not in taken and role not in chosen and not is_secret(name):
            roles[role].append(name)
    roles["setting"] += chosen.pop("settings", [])
    return {role: names for role, names in (roles | chosen).items() if names and role != "ignore"}


def _starts_with(grid: Grid, name: str, pattern: str) -> bool:
    return any(re.match(pattern, str(cell)) for cell in grid.columns[name][:20])


def trial_rows(grid: Grid, options: Options) -> Cells:
    """The table without its totals, remarks and summaries. Raises `NotAResult` if that leaves nothing."""
    roles = candidates(grid, options)
    if not grid.rows:
        raise NotAResult("a table without rows")
    cells = Cells(grid, options)
    if (plausible := _plausible(cells, roles)) and not options.trials:
        grid = grid.without(_totals(cells), "totals")
        cells = Cells(grid, options)
        grid = grid.without(_summaries(cells, roles), "summaries of several trials")
    if not grid.rows or (not plausible and "summary" in roles):
        raise NotAResult(f"a table of summaries ({listed(roles.get('summary', []))}), not of trials")
    if not plausible:
        raise NotAResult(f"a table without an outcome or a time per trial; {_HINT}")
    return Cells(grid.without(_remarks(grid, roles), "without a task, an outcome or a time"), options)


def _plausible(cells: Cells, roles: Roles) -> bool:
    """Whether there is something measured, and a sign that it was measured on a model."""
    measured = [
        role for role in (*OUTCOMES, *TIMES) if any(_fits(cells, role, n) for n in roles.get(role, ()))
    ]
    if cells.options.trials or cells.options.roles().keys() & {*OUTCOMES, *TIMES}:
        return bool(measured)
    plain = {role for role, names in roles.items() if meaning(names[0]).rank < 2}
    about_models = plain & {"arm", "model", "task", "input", "completion_tokens", "time_to_first_token"}
    graded = "passed" in measured and meaning(roles["passed"][0]).rank == 0
    compared = "approach" in roles and "task" in roles and "score" in measured
    return bool(measured and about_models) or compared or (graded and len(roles) > 1)


def _fits(cells: Cells, role: str, name: str) -> bool:
    """Whether the cells bear the name out: a data set's "correct" holds answers, and "errors" may count."""
    if name in cells.options.roles().get(role, ()):
        return True
    values = [cell for cell in cells.distinct(name)[:200] if stated(cell)]
    if role in ("passed", "failed", "status"):
        known = sum(cells.flag(cell) is not None or is_mishap(cell) for cell in values)
        if meaning(name).rank == 0 and role == "passed":
            return (
                known > 0 or not values or (all(len(str(cell)) > 2 for cell in values) and len(values) == 2)
            )
        return known > 0 and (known == len(values) or (role == "status" and 2 * known >= len(values)))
    if role == "score" or role in TIMES:
        return not values or any(cells.flag(v) is not None or re.search(r"\d", str(v)[:12]) for v in values)
    if role == "error":
        tally = words(name)[-1] == "errors"
        codes = r"[-45]\d\d|0" if tally else r"[-45]\d\d|[01]|-1"
        return not any(cells.is_number(v) and not re.fullmatch(codes, text(v) or "") for v in values)
    return bool(values)


def _totals(cells: Cells) -> list[bool]:
    """Rows at the foot of a sheet that add up or average those above."""
    drop = [False] * cells.size
    columns = list(cells.grid.columns.values())
    for i in range(max(1, cells.size - 6), cells.size) if cells.grid.delimiter else ():
        row = [text(column[i]) for column in columns]
        at = next((k for k, cell in enumerate(row) if cell), 0)
        if (word := _TOTALS.fullmatch(row[at] or "")) and columns[at].count(columns[at][i]) == 1:
            # A task may be called "sum"; its row looks like the first in which cells are filled and are flags.
            pairs = [(text(column[0]), cell) for column, cell in zip(columns, row, strict=True)]
            odd = any(
                a and (not b or (cells.flag(a) is not None and cells.flag(b) is None)) for a, b in pairs
            )
            drop[i] = bool(word[2]) or odd
    return drop


def _summaries(cells: Cells, roles: Roles) -> list[bool]:
    """Rows with a mean, a rate or a count of trials, and no verdict or first token of their own."""
    verdicts = [n for n in roles.get("passed", []) if all(map(_is_verdict(cells), cells.distinct(n)))]
    signs = list(roles.get("summary", []))
    if not verdicts:
        rates = [n for n in roles.get("score", []) if words(n)[-1 - bool(meaning(n).unit)].startswith("acc")]
        counts = [n for n in roles.get("passed", []) if all(map(cells.is_number, cells.distinct(n)))]
        signs += [n for n in rates if not all(map(_is_verdict(cells), cells.distinct(n)))] + counts
    if cells.options.roles().keys() & {"passed", "score"}:
        return []
    if signs:
        roles["summary"] = signs
    own = verdicts + roles.get("time_to_first_token", [])
    if not signs or any(all(map(stated, cells.distinct(name))) for name in own):
        return []
    summary, trial = (_filled(cells.grid, names) for names in (signs, own))
    if verdicts and any(trial) and sum(summary) >= sum(trial):
        return []
    return [s and not t for s, t in zip(summary, trial, strict=True)]


def _is_verdict(cells: Cells) -> Any:
    return lambda cell: cells.flag(cell) is not None or not cells.is_number(cell)


def _filled(grid: Grid, names: list[str]) -> list[bool]:
    filled = [False] * len(grid.rows)
    for name in names:
        filled = [was or text(cell) is not None for was, cell in zip(filled, grid.columns[name], strict=True)]
        if all(filled):
            break
    return filled


def _remarks(grid: Grid, roles: Roles) -> list[bool]:
    """A line of metadata among JSON lines, or a sentence below a sheet."""
    measured = _filled(
        grid, [n for role in (*OUTCOMES, *TIMES, "error", "unmeasured") for n in roles.get(role, [])]
    )
    if all(measured):
        return []
    tasks = [grid.columns[name] for name in roles.get("task", roles.get("input", []))]
    last = max((i for i, found in enumerate(measured) if found), default=len(measured))

    def is_remark(i: int) -> bool:
        row = [found for column in grid.columns.values() if (found := text(column[i]))]
        if grid.delimiter and len(row) == 1 and i > last and " " in row[0]:
            return True
        return not any(text(task[i]) for task in tasks) if tasks else not grid.delimiter

    return [not found and is_remark(i) for i, found in enumerate(measured)]


def assign(cells: Cells) -> Roles:
    """The columns that play each role. Raises `Ambiguous` where two that differ have an equal claim."""
    roles = {
        role: fitting
        for role, names in candidates(cells.grid, cells.options).items()
        if (fitting := [name for name in names if _fits(cells, role, name)])
    }
    chosen = cells.options.roles()
    if "passed" in roles and "score" in roles and "score" not in chosen and meaning(roles["score"][0]).rank:
        del roles["score"]
    if "passed" in roles and "passed" not in chosen and meaning(roles["passed"][0]).rank:
        if "score" in roles and not meaning(roles["score"][0]).rank:
            del roles["passed"]
    for role, names in roles.items():
        if role not in chosen and (role not in _SEVERAL or role == "task"):
            roles[role] = _choose(cells, role, names)
    return roles


def _choose(cells: Cells, role: str, names: list[str]) -> list[str]:
    filled = [name for name in names if not cells.is_empty(name)] or names[:1]
    best = [name for name in filled if meaning(name).rank == meaning(filled[0]).rank]
    if role == "task":
        return [name for name in filled if meaning(name).rank < 2] or filled
    if role in TIMES:
        best = [name for name in best if meaning(name).unit] or best
        # One time in two units is no choice.
        if len({tuple(words(name)[:-1]) for name in best}) == 1 and len({meaning(n).unit for n in best}) > 1:
            return best[:1]
    if len(best) > 1 and role not in ("category", "started", "iterations"):
        read = cells.flag if role == "passed" else text
        first = cells.each(best[0], read)
        if any(cells.each(name, read) != first for name in best[1:]):
            doubt = f"Columns {listed(best)} differ, and each could be {role.replace('_', ' ')}"
            lines = (
                {role: best[0]}
                if role in Options.model_fields and role != "score_max"
                else {"ignore": best[1:]}
            )
            raise Ambiguous(doubt, f"or {listed(best[1:] if role in lines else best[:1])}", **lines)
    return best[:1]
