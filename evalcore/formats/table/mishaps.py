"""Tell from an error's words whether the model fell short or was never properly asked."""

import re
from functools import lru_cache
from typing import Any, Literal

from evalcore.formats.table.options import Options
from evalcore.formats.table.spelling import text

Kind = Literal["measured", "outage", "unknown"]

# In the order they are tried: "expected 503" is a failed check, and "connection timed out" no spent budget.
_SIGNS: list[tuple[Kind, str]] = [
    (
        "measured",
        r"assert|^expected |wrong (answer|output|tool)|(?<!hostname )mismatch|tests? failed|\brefusal",
    ),
    ("measured", r"content.?(filter|policy)|context.?(length|window)|too (long|many (steps|turns))"),
    ("measured", r"max[a-z]{0,4}.?(steps|turns|iter|tokens)|agent.?timeout"),
    ("outage", r"connect|\be(conn|timedout|notfound|ai_again|pipe)|unreachable|\bdns\b|name resolution"),
    ("outage", r"getaddrinfo|nodename nor servname|name or service not known|no route to host"),
    ("outage", r"network|socket|\bssl|broken pipe|(read|request).?time|fetch failed|max retries"),
    (
        "outage",
        r"read operation timed|litellm\.timeout|throttl|resource.?exhausted|usage limit|(tokens|requests) per min",
    ),
    ("outage", r"rate.?limit|too many requests|quota|credit|overloaded|unavailable|gateway|server.?error"),
    ("outage", r"api.?(error|timeout|key|status)|unauthori[sz]ed|authenticat|outage|\binfra"),
    ("outage", r"(^|(http|status|code|error)\D{0,12})(40[1-48]|429|5[0-3]\d)\b(?!\s*(ms|s\b|sec|tok|step))"),
    ("outage", r"skipped|\bnot.?(run|started)|\bpending|cancel|interrupted|ungraded"),
    ("outage", r"(grader|scorer|judge|verifier|harness).{0,20}(error|fail|crash|time)"),
    ("measured", r"time.?out|timed.?out|deadline|budget|limit|\bloop|stagnat|truncat|incorrect"),
]
_BREAKDOWN = re.compile(r"(?i)\w*(err|error|errored|exception)|crash(ed)?|aborted|running|skip")


def kind_of(error: str, options: Options) -> Kind:
    if any(part.lower() in error.lower() for part in options.measured_errors):
        return "measured"
    if any(part.lower() in error.lower() for part in options.unmeasured_errors):
        return "outage"
    # A traceback ends with its cause. Long numbers, such as ids, would only spoil the cache.
    ends = error if len(error) < 400 else f"{error[:150]} {error[-250:]}"
    return _kind(re.sub(r"\d{4,}", "0000", ends.lower()))


@lru_cache(maxsize=1024)
def _kind(error: str) -> Kind:
    return next((kind for kind, signs in _SIGNS if re.search(signs, error)), "unknown")


def is_bare(error: str) -> bool:
    """Whether the text only says that the trial broke down: "error", "crashed"."""
    return error.lower() in ("error", "errored", "err", "exception", "crash", "crashed", "aborted", "skip")


def is_mishap(cell: Any) -> bool:
    """Whether a cell that should hold a verdict says what came between, such as "timeout" or "skipped"."""
    word = (text(cell) or "").lower()
    return (
        len(word) < 40
        and word != "incorrect"
        and bool(_BREAKDOWN.fullmatch(word) or _kind(word) != "unknown")
    )
