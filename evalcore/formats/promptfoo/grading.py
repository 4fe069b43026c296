"""One promptfoo row as a trial: its task, whether it measured anything, and its assertions."""

from collections.abc import Iterator

from evalcore.formats import chat, common
from evalcore.formats.promptfoo.models import Grading, Row
from evalcore.formats.source import fingerprint
from evalcore.redact import brief, plain_numbers, settings
from evalcore.schema import Cause, Trial

_ASSERTION_FAILED, _ERROR = 1, 2
_SET_WHILE_RUNNING = ("__", "_conversation", "sessionId")


def task(row: Row) -> str:
    """The test's description or variables, and a hash of all that makes it this test."""
    test = row.get("testCase") or {}
    stated = plain_numbers(chat.fields(row.get("vars") or test.get("vars")))
    variables = {name: value for name, value in stated.items() if not name.startswith(_SET_WHILE_RUNNING)}
    description = common.as_text(test.get("description"))
    shown = description or ", ".join(
        f"{k}={common.as_text(v)}" for k, v in sorted(settings(variables).items())
    )
    identity = fingerprint(variables, plain_numbers(test.get("assert") or []), description or None)
    return f"{brief(shown, 60) or 'test'} #{identity & 0xFFFFFFFF:08x}"


def trial(row: Row) -> Trial:
    response = row.get("response") or {}
    usage, cached = response.get("tokenUsage") or {}, response.get("cached")
    if cached is None:
        # Version 1 marks a replay only by having no tokens but cached ones.
        cached = bool(usage.get("cached")) and not usage.get("prompt") and not usage.get("completion")
    error = common.as_text(response.get("error") or row.get("error")) or None
    return Trial(
        task=task(row),
        passed=row["success"],
        score=row.get("score"),
        wall_ms=row.get("latencyMs"),
        prompt_tokens=None if cached else usage.get("prompt"),
        completion_tokens=None if cached else usage.get("completion"),
        # promptfoo writes 0 for a model without a price.
        cost_usd=None if cached else row.get("cost") or response.get("cost") or None,
        unmeasured=None if row["success"] else _cause(row, error or ""),
        error=error,
        failed_expectations=None if row["success"] else common.failed(expectations(row)),
        replay=cached,
    )


def _cause(row: Row, error: str) -> Cause | None:
    response, reason = row.get("response") or {}, row.get("failureReason")
    if error.startswith("Evaluation timed out after") or error == "No output":
        return None
    # The budget of the whole run is spent by every arm, and cuts off tests that had not begun.
    if error.startswith("Evaluation exceeded max duration"):
        return "interrupted"
    if response.get("error"):
        return "never reached"
    if any((check.get("metadata") or {}).get("graderError") for check in checks(row)):
        return "ungraded"
    if reason == _ERROR:
        return "never reached" if response.get("output") is None else "ungraded"
    unanswered = not response and reason != _ASSERTION_FAILED and not row.get("gradingResult")
    return "never reached" if unanswered else None


def checks(row: Row) -> Iterator[Grading]:
    """The results of the single assertions."""
    grading = row.get("gradingResult") or {}
    return filter(None, grading.get("componentResults") or [grading])


def expectations(row: Row) -> list[tuple[str, bool | None]]:
    labelled = []
    for check in checks(row):
        if assertion := check.get("assertion"):
            wanted = common.as_text(plain_numbers(assertion.get("value", assertion.get("threshold"))))
            labelled.append((brief(f"{assertion.get('type')} {wanted or ''}", 120), check.get("pass")))
    return labelled
