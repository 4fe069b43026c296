"""Decide which column plays which role, by its name, its cells and the options."""

import re
from collections import defaultdict

from evalcore.formats.source import Unreadable
from evalcore.formats.table.cells import Cells
from evalcore.formats.table.dates import is_date
from evalcore.formats.table.grid import Grid
from evalcore.formats.table.mishaps import is_mishap
from evalcore.formats.table.names import IDENTITY, REPEATS, TIMES, Roles, is_private, meaning, words
from evalcore.formats.table.options import FILE, Ambiguous, Options, listed
from evalcore.formats.table.spelling import stated, text
from evalcore.redact import is_secret

_SEVERAL = (*IDENTITY, "repeat", "error", "status", "summary", "input", "output")
_TALLY = re.compile(r"(?i)[-+]?[\d.,]+(e[-+]?\d+)? ?(%|errors?)?")
_ANY_WILL_DO = ("category", "started", "iterations")


def candidates(grid: Grid, options: Options) -> Roles:
    """For each role the columns named like it, best first; or those that the options give it."""
    chosen = options.roles()
    for key, names in chosen.items():
        if key != "ignore" and (missing := [name for name in names if name not in grid.columns]):
            raise Unreadable(f"{FILE}: {key} names {listed(missing)}, which the table does not have")
    taken = {name for names in chosen.values() for name in names}
    roles: Roles = defaultdict(list)
    for name in sorted(grid.columns, key=lambda name: meaning(name).rank):
        role, first = meaning(name).role, grid.columns[name][:20]
        if words(name) == ["runtime"] and any(re.fullmatch(r"[\d.,][\w.,: ]*", str(cell)) for cell in first):
            role = "wall_time"
        elif role == "wall_time" and not meaning(name).unit and any(map(is_date, first)):
            role = "started"
        # What is nested in "token" is no setting, but may well be a count.
        secret = is_private(name) if role in IDENTITY else is_secret(name)
        if role and name not in taken and role not in chosen and not secret:
            roles[role].append(name)
    roles["setting"] += chosen.pop("settings", [])
    return {role: names for role, names in (roles | chosen).items() if names and role != "ignore"}


def fits(cells: Cells, role: str, name: str) -> bool:
    """Whether the cells bear the name out: a data set's "correct" holds answers, and "errors" may count."""
    if name in cells.options.roles().get(role, ()):
        return True
    values = [cell for cell in cells.distinct(name)[:200] if stated(cell)]
    if role in ("passed", "failed", "status"):
        # Harnesses have many words of their own for how a trial ended. They must not hide an "api_error".
        if "status" in words(name) and any(map(is_mishap, values)):
            return True
        known = sum(cells.flag(cell) is not None or is_mishap(cell) for cell in values)
        if role == "passed" and meaning(name).rank == 0:
            # Two words that we do not know are most likely yes and no.
            return known > 0 or not values or (len(values) == 2 and all(len(str(v)) > 1 for v in values))
        return known > 0 and (known == len(values) or (role == "status" and 2 * known >= len(values)))
    if role == "score" or role in TIMES:
        return not values or any(cells.flag(v) is not None or re.search(r"\d", str(v)[:12]) for v in values)
    if role == "error":
        codes = r"[45]\d\d|0" if words(name)[-1] == "errors" else r"[45]\d\d|0|-?1"
        said = [text(value) or "" for value in values]
        numbers = list(filter(_TALLY.fullmatch, said))
        # A message can start with a number, as "401 Unauthorized" does, or stand among bare exit codes.
        worded = any(any(map(str.isalpha, v)) and cells.flag(v) is None for v in said if v not in numbers)
        return worded or "code" in words(name) or all(re.fullmatch(codes, number) for number in numbers)
    return bool(values) or role == "unmeasured"


def assign(cells: Cells) -> Roles:
    """The columns that play each role. Raises `Ambiguous` where two that differ have an equal claim."""
    chosen = cells.options.roles()
    roles = {
        role: fitting
        for role, names in candidates(cells.grid, cells.options).items()
        if (fitting := [name for name in names if fits(cells, role, name)])
    }
    plain = {role for role, names in roles.items() if role in chosen or meaning(names[0]).rank == 0}
    # Beside "passed", a "style_score" is a detail, and so is "format_correct" beside "score".
    for role, other in (("score", "passed"), ("passed", "score")):
        if role not in plain and other in plain:
            roles.pop(role, None)
    return {
        role: names if role in chosen or role in _SEVERAL else _choose(cells, role, names)
        for role, names in roles.items()
    }


def _choose(cells: Cells, role: str, names: list[str]) -> list[str]:
    filled = [name for name in names if not cells.is_empty(name)] or names[:1]
    if role == "task":
        filled = [name for name in filled if meaning(name).rank < 2] or filled
        if "id" in filled and (
            inner := [f"{key}.id" for key in REPEATS if f"{key}.id" in cells.grid.columns]
        ):
            doubt = f"Either of the columns {listed(['id', *inner])} could name the task"
            raise Ambiguous(doubt, f"or, for both lines: task = {listed(inner)}", task="id", repeat=inner)
        return filled
    best = [name for name in filled if meaning(name).rank == meaning(filled[0]).rank]
    if role in TIMES:
        best = [name for name in best if meaning(name).unit] or best
    units = {meaning(name).unit for name in best}
    in_two_units = len(units) > 1 and len({tuple(words(name)[:-1]) for name in best}) == 1
    if len(best) == 1 or role in _ANY_WILL_DO or in_two_units:
        return best[:1]
    if len(units) > 1 or not cells.merge(best):
        doubt = f"Columns {listed(best)} differ, and each could be the trial's {role.replace('_', ' ')}"
        if role in Options.model_fields and role != "score_max":
            raise Ambiguous(doubt, f"or {listed(best[1:])}", **{role: best[0]})
        raise Ambiguous(doubt, f"or {listed(best[:1])}", ignore=best[1:])
    return best[:1]
