"""Decide which trials say nothing about the model."""

from typing import Any, cast, get_args

from evalcore.formats.causes import cause_of
from evalcore.formats.table.cells import Cells
from evalcore.formats.table.grid import Columns
from evalcore.formats.table.mishaps import is_bare, kind_of
from evalcore.formats.table.names import Roles
from evalcore.formats.table.options import FILE, listed
from evalcore.formats.table.spelling import stated
from evalcore.formats.table.verdicts import Endings
from evalcore.schema import Cause, Note

_REPLIES = ("completion_tokens", "time_to_first_token_ms", "time_to_first_tool_call_ms")


def outcomes(cells: Cells, roles: Roles, trials: Columns, ended: Endings) -> tuple[Columns, list[Note]]:
    """The trials' columns of outcomes, given those of their times and tokens."""
    graded, scores, errors = ended.passed is not None, ended.scores, list(ended.errors)
    passed = list(ended.passed or [None] * cells.size)
    replies = [trials[name] for name in _REPLIES if name in trials]
    replies += [cells.grid.columns[name] for name in roles.get("output", [])]
    times = [column for name, column in trials.items() if name.endswith("_ms")]
    declared = (
        cells.each(roles["unmeasured"][0], lambda c: _reason(cells, c)) if "unmeasured" in roles else []
    )
    causes: list[Cause | None] = [None] * cells.size
    inferred: list[bool | None] = [None] * cells.size
    doubtful = []
    for i, error in enumerate(errors):
        if declared and (reason := declared[i]):
            causes[i] = cast(Cause, reason) if reason in get_args(Cause) else cause_of(f"{reason} {error}")
            errors[i] = error or reason
            continue
        # A request that is only timed has a result if it has a time and, where tokens are counted, a token.
        timed = not graded and any(column[i] for column in times)
        has_result = passed[i] is not None or scores[i] is not None or timed
        if passed[i] or scores[i] or (graded and has_result and error is None):
            continue
        replied = any(column[i] and stated(column[i]) for column in replies)
        if timed and error is None and (replied or not replies):
            continue
        kind = kind_of(error, cells.options) if error else "unknown"
        if kind == "measured":
            passed[i] = False if graded else None
        elif graded and has_result and (declared or (kind == "unknown" and replied)):
            continue
        elif graded and has_result and kind == "unknown" and error and not replies and not is_bare(error):
            doubtful.append(error)
        else:
            cause = cause_of(error) if error else "ungraded" if graded else "never reached"
            if replied and cause == "never reached":
                cause = "ungraded" if graded and kind == "unknown" else "interrupted"
            causes[i], inferred[i] = cause, (has_result and kind == "unknown") or None
    columns: Columns = {"passed": passed, "score": scores, "error": errors}
    return columns | {"unmeasured": causes, "inferred": inferred}, ended.notes + _doubts(doubtful)


def _reason(cells: Cells, cell: Any) -> str | None:
    flag = cells.flag(cell)
    return stated(cell) if flag is None else "unmeasured" if flag else None


def _doubts(errors: list[str]) -> list[Note]:
    said = (
        f"The file has {len(errors):,} failure{'s' * (len(errors) > 1)} with an error such as "
        f"{listed(errors[:1])}, and nothing shows whether the model replied. "
        f"If it did not, list the error under unmeasured_errors in {FILE}."
    )
    return [Note("Errors counted as failures", said, warning=True)] if errors else []
