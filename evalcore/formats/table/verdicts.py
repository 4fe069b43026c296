"""What a table says about how each trial ended: its verdict, its score and its error."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from evalcore.formats.common import is_full
from evalcore.formats.source import Unreadable
from evalcore.formats.table.cells import Cells
from evalcore.formats.table.mishaps import is_mishap
from evalcore.formats.table.names import Roles, meaning, words
from evalcore.formats.table.options import FILE, Ambiguous, listed
from evalcore.formats.table.spelling import stated, text
from evalcore.schema import Note

_GRADES = {"pass", "passed", "correct", "incorrect", "wrong", "resolved", "unresolved", "solved", "unsolved"}
_FROM_SCORES = Note(
    "Passes are taken from scores",
    f"The table has scores and no verdicts, so only full marks pass. Set pass_at in {FILE} to change that.",
)


class Endings(NamedTuple):
    passed: list[bool | None] | None
    """`None` in a table that only times."""
    scores: list[float | None]
    errors: list[str | None]
    notes: list[Note]


def endings(cells: Cells, roles: Roles, *, has_tasks: bool) -> Endings:
    verdict = _verdict_column(cells, roles)
    # In a load test, "success" is said of the request and not of the answer.
    load_test = not has_tasks and "time_to_first_token" in roles and cells.options.passed is None
    served = load_test and bool(re.search("(?i)success|ok|status|fail", verdict or ""))
    errors = _errors(cells, roles, verdict, served=served)
    scores: list[float | None] = _scores(cells, roles) if "score" in roles else [None] * cells.size
    if verdict and not served:
        return Endings(
            _verdicts(cells, verdict, inverted=verdict in roles.get("failed", ())), scores, errors, []
        )
    if "score" not in roles:
        return Endings(None, scores, errors, [])
    if (pass_at := cells.options.pass_at) is not None:
        return Endings(_at_least(cells, roles["score"][0], pass_at), scores, errors, [])
    passed = [None if score is None else is_full(score) for score in scores]
    return Endings(passed, scores, errors, [] if set(scores) <= {0, 1, None} else [_FROM_SCORES])


def _verdict_column(cells: Cells, roles: Roles) -> str | None:
    if "passed" in roles or cells.options.passed == "":
        return roles["passed"][0] if "passed" in roles else None
    said = {name: {(text(c) or "").lower() for c in cells.distinct(name)} for name in roles.get("status", [])}
    found = [name for name in said if said[name] & _GRADES]
    # "ok" and "error" tell whether a trial ran. So do "success" and "failed", beside a score.
    if "score" not in roles:
        found += [name for name in said if any(cells.flag(word) is False for word in said[name])]
        found += roles.get("failed", [])
        found += [name for name in said if "task" in roles and any(map(cells.flag, said[name] - {"ok"}))]
    return next(iter(found), None)


def _verdicts(cells: Cells, name: str, *, inverted: bool) -> list[bool | None]:
    filled = [cell for cell in cells.distinct(name) if stated(cell)]
    if odd := [cell for cell in filled if cells.flag(cell) is None and not is_mishap(cell)]:
        doubt = f"{cells.place(name, odd[0])} is neither true nor false"
        if re.search(r"[\d#]", str(odd[0])):
            raise Unreadable(doubt)
        otherwise = "move those that mean a pass to true_values"
        raise Ambiguous(doubt, otherwise, false_values=[text(cell) for cell in odd[:20]])
    # A sheet may tick the passes and leave the rest blank, or tick them and cross out the rest.
    marks = {(text(cell) or "").lower() for cell in filled}
    told = {word.lower() for word in cells.options.true_values + cells.options.false_values}
    if "x" in marks - told and any(map(cells.flag, marks - {"x"})):
        doubt = f'Column {listed([name])} has "x" beside another mark for a pass'
        raise Ambiguous(doubt, "or true_values", false_values=["x"])
    if (
        marks
        and marks <= {"x", "✓", "✔", "✅"}
        and "" not in told
        and not all(map(text, cells.distinct(name)))
    ):
        doubt = f"Column {listed([name])} has only ticks and blanks, and a blank may be a failure or ungraded"
        raise Ambiguous(doubt, 'and write "ungraded" in the cells that were not graded', false_values=[""])
    return cells.each(name, lambda cell: None if (flag := cells.flag(cell)) is None else flag != inverted)


def _scores(cells: Cells, roles: Roles) -> list[float | None]:
    name = roles["score"][0]
    scores = cells.numbers(name)
    top = cells.options.score_max or (100 if meaning(name).unit == "%" else 1)
    by_row = "score_max" in roles and not cells.options.score_max
    stated_tops = cells.numbers(roles["score_max"][0]) if by_row else [top] * cells.size
    tops = [
        1 if _is_percentage(cell) else out_of or top
        for cell, out_of in zip(cells.grid.columns[name], stated_tops, strict=True)
    ]
    shares = [score and score / out_of for score, out_of in zip(scores, tops, strict=True)]
    if (highest := max(share or 0 for share in shares)) > 1 + 1e-6:
        at, best = shares.index(highest), max(score or 0 for score in scores)
        doubt = f"{cells.place(name, cells.grid.columns[name][at])} is above the top score of {tops[at]:g}"
        likely = next((n for n in (5, 10, 100) if n >= best), best)
        raise Ambiguous(doubt, "the best score possible", score_max=likely)
    return [share and min(share, 1.0) for share in shares]


def _at_least(cells: Cells, name: str, pass_at: float) -> list[bool | None]:
    """Whether each score, as written, reaches the mark. For "80%" that is on the top score's scale, else 70 or 0.7."""
    as_share = pass_at / (cells.options.score_max or (100 if pass_at > 1 else 1))
    return [
        None if score is None else score >= (as_share if _is_percentage(cell) else pass_at)
        for cell, score in zip(cells.grid.columns[name], cells.numbers(name), strict=True)
    ]


def _is_percentage(cell: Any) -> bool:
    """Such a cell is read as a share already, whatever the top score."""
    return isinstance(cell, str) and "%" in cell


def _errors(cells: Cells, roles: Roles, verdict: str | None, *, served: bool) -> list[str | None]:
    """What went wrong in each row, from every column that can say so."""

    def error(name: str) -> list[str | None]:
        raised = "timeout" if meaning(name)[:2] == ("error", 1) else "error"

        def read(cell: Any) -> str | None:
            if (text(cell) or "").lower() in ("[]", "{}", "ok", "success"):
                return None
            return stated(cell) if (flag := cells.flag(cell)) is None else raised if flag else None

        return cells.each(name, read)

    def status(name: str) -> list[str | None]:
        # Where another column grades, a status of "failed" says that the trial did not run through.
        of_running = name != verdict and "passed" not in roles and {"status", "state"} & {*words(name)}
        broke = "error" if served or of_running else None
        bad = name in roles.get("failed", ())
        return cells.each(
            name, lambda c: text(c) if is_mishap(c) else broke if cells.flag(c) is bad else None
        )

    statuses = dict.fromkeys([*roles.get("status", []), *filter(None, [verdict])])
    found = [*map(error, roles.get("error", [])), *map(status, statuses)]
    found = [column for column in found if any(column)]
    if len(found) < 2:
        return found[0] if found else [None] * cells.size
    return [_joined(row) if any(row) else None for row in zip(*found, strict=True)]


def _joined(messages: Sequence[str | None]) -> str:
    return ": ".join(dict.fromkeys(m for m in messages if m and m.lower() != "error")) or "error"
