"""Decide how each trial ended: passed, failed, or unmeasured."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal, get_args

from evalcore.formats.causes import cause_of
from evalcore.formats.table.cells import Cells, stated, text
from evalcore.formats.table.names import meaning, words
from evalcore.formats.table.options import FILE, Ambiguous, listed
from evalcore.schema import Cause, Note

Kind = Literal["measured", "outage", "unknown"]
Columns = dict[str, Sequence[Any]]

# In the order they are tried: "expected 503" is a failed check, and "connection timed out" no spent budget.
_KINDS: list[tuple[Kind, str]] = [
    (
        "measured",
        r"assert|^expected |wrong|mismatch|incorrect|tests? failed|\brefusal|content.?(filter|policy)",
    ),
    ("measured", r"context.?(length|window)|max\w*.?(steps|turns|iter|tokens)|too (long|many (steps|turns))"),
    (
        "outage",
        r"connect|\be(conn|timedout|notfound|ai_again|pipe)|unreachable|\bdns\b|name resolution|network|socket"
        r"|\bssl|broken pipe|rate.?limit|too many requests|quota|overloaded|unavailable|gateway|server.?error"
        r"|api.?(error|timeout|key|status)|unauthori[sz]ed|authenticat|(read|request).?time|outage|infra"
        r"|(^|(http|status|code|error)\D{0,12})(40[1-48]|429|5[0-3]\d)\b(?!\s*(ms|s\b|sec|tok|step))"
        r"|skipped|not.?(run|started)|pending|cancel|interrupted|ungraded|(grader|scorer|judge|verifier|harness)"
        r".{0,20}(error|fail|crash|time)",
    ),
    (
        "measured",
        r"time.?out|timed.?out|deadline|budget|limit|\bloop|stagnat|truncat|pars(e|ing)|invalid|malformed",
    ),
]
_MISHAP = re.compile(r"(?i)err(or|ored)?|exception|crash(ed)?|aborted|running|skip|\w+error")
_GRADES = {"pass", "passed", "correct", "incorrect", "wrong", "resolved", "unresolved", "solved", "unsolved"}
_REPLIES = ("completion_tokens", "time_to_first_token_ms", "time_to_first_tool_call_ms", "tool_match_score")


@lru_cache(maxsize=1024)
def _kind(error: str) -> Kind:
    # A traceback ends with its cause.
    ends = f"{error[:300]} {error[-300:]}".lower()
    return next((kind for kind, signs in _KINDS if re.search(signs, ends)), "unknown")


def is_mishap(cell: Any) -> bool:
    """Whether a cell that should hold a verdict says what came between, such as "timeout" or "skipped"."""
    word = text(cell) or ""
    return len(word) < 40 and bool(_MISHAP.fullmatch(word) or _kind(word) != "unknown")


def outcomes(cells: Cells, roles: Mapping[str, list[str]], trials: Columns) -> tuple[Columns, list[Note]]:
    """The columns that say how each trial ended, given those of its task, times and tokens."""
    nothing = [None] * cells.size
    verdict = _verdict_column(cells, roles)
    # In a load test, "success" is said of the request and not of the answer.
    load_test = "task" not in trials and "time_to_first_token_ms" in trials and cells.options.passed is None
    served = load_test and bool(re.search("(?i)success|ok|status", verdict or ""))
    errors = _errors(cells, roles, verdict, served=served)
    scores, notes = _scores(cells, roles) if "score" in roles else (None, [])
    passed: Sequence[bool | None] | None = None
    if verdict and not served:
        passed = _verdicts(cells, verdict, inverted=verdict in roles.get("failed", ()))
    elif scores:
        passed, scores, notes = _passes(cells, roles, scores)
    ended: Columns = {"passed": list(passed or nothing), "score": scores or nothing, "error": errors}
    return _set_aside(cells, roles, trials, ended, notes, graded=passed is not None)


def _verdict_column(cells: Cells, roles: Mapping[str, list[str]]) -> str | None:
    if "passed" in roles or cells.options.passed == "":
        return roles["passed"][0] if "passed" in roles else None
    graded = []
    for name in roles.get("status", []):
        said = {(text(cell) or "").lower() for cell in cells.distinct(name)}
        # "ok" and "error" tell whether a trial ran. So do "success" and "failed", beside a score.
        has_failure = any(cells.flag(word) is False for word in said)
        if said & _GRADES:
            return name
        if "score" not in roles and (has_failure or ("task" in roles and not said & {"ok", "200"})):
            graded += [name] * any(cells.flag(word) is not None for word in said)
    return next(iter(graded or ([] if "score" in roles else roles.get("failed", []))), None)


def _verdicts(cells: Cells, name: str, *, inverted: bool) -> list[bool | None]:
    filled = [cell for cell in cells.distinct(name) if stated(cell)]
    if odd := [str(text(cell)) for cell in filled if cells.flag(cell) is None and not is_mishap(cell)]:
        first = next(cell for cell in filled if text(cell) == odd[0])
        doubt = f"{cells.place(name, first)} is neither true nor false"
        raise Ambiguous(doubt, "move those that mean a pass to true_values", false_values=odd[:20])
    # A sheet may tick the passes and leave the rest blank, or tick them and cross out the rest.
    marks = {(text(cell) or "").lower() for cell in filled}
    told = {word.lower() for word in cells.options.true_values + cells.options.false_values}
    if "x" in marks - told and any(cells.flag(mark) for mark in marks - {"x"}):
        raise Ambiguous(
            f'Column {listed([name])} has "x" beside other marks', "or true_values", false_values=["x"]
        )
    ticked = marks and marks <= {"x", "✓", "✔", "✅"} and "" not in told
    if ticked and len(filled) < len(cells.distinct(name)):
        doubt = f"Column {listed([name])} has only ticks and blanks, and a blank may be a failure or ungraded"
        raise Ambiguous(doubt, 'or write "ungraded" in the cells that were not graded', false_values=[""])
    return cells.each(name, lambda cell: None if (flag := cells.flag(cell)) is None else flag != inverted)


def _scores(cells: Cells, roles: Mapping[str, list[str]]) -> tuple[list[float | None], list[Note]]:
    name = roles["score"][0]
    scores = cells.numbers(name)
    percent = meaning(name).unit == "%" and not any("%" in str(cell) for cell in cells.distinct(name))
    top = cells.options.score_max or (100 if percent else 1)
    by_row = "score_max" in roles and not cells.options.score_max
    tops = cells.numbers(roles["score_max"][0]) if by_row else [top] * cells.size
    shares = [score and score / (out_of or top) for score, out_of in zip(scores, tops, strict=True)]
    if (highest := max(share or 0 for share in shares)) > 1 + 1e-9:
        at = shares.index(highest)
        doubt = (
            f"{cells.place(name, cells.grid.columns[name][at])} is above the top score of {tops[at] or top:g}"
        )
        best = max(score or 0 for score in scores)
        raise Ambiguous(
            doubt, "the best score possible", score_max=next((n for n in (5, 10, 100) if n >= best), best)
        )
    return [share and min(share, 1.0) for share in shares], []


def _passes(
    cells: Cells, roles: Mapping[str, list[str]], scores: list[float | None]
) -> tuple[list[bool | None], list[float | None] | None, list[Note]]:
    """Verdicts from scores. Scores that are all 0 or 1 are verdicts and no more."""
    pass_at = cells.options.pass_at
    if pass_at is not None:
        return [None if s is None else s >= pass_at for s in cells.numbers(roles["score"][0])], scores, []
    passed = [None if score is None else score == 1 for score in scores]
    if set(scores) <= {0, 1, None}:
        return passed, scores, []
    said = f"The table has scores and no verdicts, so only full marks pass. Set pass_at in {FILE} to change that."
    return passed, scores, [Note("Passes are taken from scores", said)]


def _errors(cells: Cells, roles: Mapping[str, list[str]], verdict: str | None, *, served: bool) -> list[Any]:
    """What went wrong in each row, from every column that can say so."""

    def error(cell: Any) -> str | None:
        flag = cells.flag(cell)
        return "error" if flag and text(cell) != "ok" else None if flag is not None else _message(cell)

    def status(name: str) -> list[str | None]:
        # Where the column is not the verdict, "failed" says that the trial did not run through.
        ran = served if name == verdict else not {"result", "outcome", "verdict", "grade"} & {*words(name)}
        ran = ran and (served or "passed" not in roles)
        return cells.each(
            name, lambda c: text(c) if is_mishap(c) else "error" if ran and cells.flag(c) is False else None
        )

    statuses = dict.fromkeys([*roles.get("status", []), *filter(None, [verdict])])
    found = [cells.each(name, error) for name in roles.get("error", [])] + list(map(status, statuses))
    found = [column for column in found if any(column)]
    if len(found) < 2:
        return found[0] if found else [None] * cells.size
    return [_joined(row) if any(row) else None for row in zip(*found, strict=True)]


def _message(cell: Any) -> str | None:
    message = stated(cell)
    return None if message in ("[]", "{}") else message


def _joined(messages: Sequence[str | None]) -> str:
    return ": ".join(dict.fromkeys(m for m in messages if m and m.lower() != "error")) or "error"


def _set_aside(
    cells: Cells,
    roles: Mapping[str, list[str]],
    trials: Columns,
    ended: Columns,
    notes: list[Note],
    *,
    graded: bool,
) -> tuple[Columns, list[Note]]:
    passed, errors, scores = list(ended["passed"]), list(ended["error"]), ended["score"]
    replies = [trials[name] for name in _REPLIES if name in trials and any(trials[name])]
    replies += [cells.grid.columns[name] for name in roles.get("output", [])]
    times = [column for name, column in trials.items() if name.endswith("_ms")]
    declared = (
        cells.each(roles["unmeasured"][0], lambda c: _reason(cells, c)) if "unmeasured" in roles else None
    )
    causes: list[Cause | None] = [None] * cells.size
    inferred: list[bool | None] = [None] * cells.size
    doubtful = []
    for i, error in enumerate(errors):
        if declared and (reason := declared[i]):
            causes[i] = reason if reason in get_args(Cause) else cause_of(f"{reason} {error}")
            errors[i] = error or reason
            continue
        known = passed[i] is not None or scores[i] is not None if graded else any(t[i] for t in times)
        if known and (error is None or passed[i] or scores[i]):
            continue
        replied = any(stated(column[i]) not in (None, "0") for column in replies)
        kind = _told(cells, error) or _kind(error) if error else "unknown"
        if kind == "measured":
            passed[i] = False if graded else None
        elif (
            known
            and graded
            and (declared or (kind == "unknown" and (replied or (not replies and not is_mishap(error)))))
        ):
            doubtful += [error] * (not declared and not replied)
        else:
            cause = cause_of(error) if error else "ungraded" if graded else "never reached"
            if replied and cause == "never reached":
                cause = "interrupted" if kind == "outage" or not graded else "ungraded"
            causes[i], inferred[i] = cause, (known and kind == "unknown") or None
    if doubtful:
        said = (
            f"{len(doubtful):,} rows of the file count as failures, with errors such as {listed(doubtful[:1])}. "
            f"If the model was never reached, list such errors under unmeasured_errors in {FILE}."
        )
        notes = [*notes, Note("Errors counted as failures", said, warning=True)]
    return {**ended, "passed": passed, "error": errors, "unmeasured": causes, "inferred": inferred}, notes


def _reason(cells: Cells, cell: Any) -> Any:
    flag = cells.flag(cell)
    return stated(cell) if flag is None else "unmeasured" if flag else None


def _told(cells: Cells, error: str) -> Kind | None:
    if any(part.lower() in error.lower() for part in cells.options.measured_errors):
        return "measured"
    return (
        "outage" if any(part.lower() in error.lower() for part in cells.options.unmeasured_errors) else None
    )
