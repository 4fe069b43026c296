"""Field types and small conversions that the readers of other harnesses share."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any, TypeVar

from annotated_types import Interval
from pydantic import BeforeValidator, Field
from typing_extensions import TypedDict

from evalcore.formats.source import Unreadable, fingerprint
from evalcore.redact import is_secret
from evalcore.schema import YEAR_MS, Trial

N = TypeVar("N", int, float)

Id = Annotated[
    str,
    Field(coerce_numbers_to_str=True),
    BeforeValidator(lambda id_: int(id_) if type(id_) is float and id_.is_integer() else id_),
]
Seconds = Annotated[float, Interval(ge=0, le=YEAR_MS // 1000)]
Dollars = Annotated[float, Interval(ge=0, le=1e9)]
Figure = Annotated[float, Field(allow_inf_nan=False)]
_TOLERANCE = 1e-6
Reward = Annotated[float, Interval(ge=0, le=1 + _TOLERANCE)]

_CARRIES_KEYS = re.compile(r"(?i)(^|[-_])env(_?vars)?$|headers?$|^(auth|session|tls)$|signature_?auth$")
_HARMLESS_TEXT = re.compile(
    r"(?i)model|provider|effort|verbosity|reasoning|thinking|format|parser|tool_?choice|version|region|device"
    r"|dtype|quantization|system|instructions|^(type|name|mode|stop(_seqs)?)$|base_?url$|api_?(base|host)$"
)
_OVERFLOW = re.compile(r"(?i)context[ _]?(window|length)[ _]?exceeded|maximum context length")


class Skipped(TypedDict):
    """An object of which only the presence matters."""


def graded(reward: float) -> Trial:
    """A pass is full marks; anything less is partial credit."""
    return Trial(passed=is_full(reward), score=min(reward, 1))


def is_full(reward: float) -> bool:
    return reward >= 1 - _TOLERANCE


def failed(expectations: Iterable[tuple[str, bool | None]]) -> str | None:
    """The `failed_expectations` of a trial."""
    return "\n".join(" ".join(label.split()) for label, held in expectations if held is False) or None


def overflowed(error: str) -> bool:
    """Whether an exception says that the context was full: a limit, and so a measurement."""
    return bool(_OVERFLOW.search(error))


def total(values: Iterable[N | None]) -> N | None:
    """The sum of what was recorded; `None` if nothing was."""
    known = [value for value in values if value is not None]
    return sum(known) if known else None


def millis(seconds: float | None) -> float | None:
    return None if seconds is None else seconds * 1000


def elapsed_ms(start: datetime | None, end: datetime | None, *, field: str = "") -> float | None:
    """`None` unless both are on one clock. An impossible span is an error in `field`, or else `None` too."""
    if start is None or end is None or (start.tzinfo is None) != (end.tzinfo is None):
        return None
    span = (end - start).total_seconds() * 1000
    if 0 <= span <= YEAR_MS:
        return span
    if field:
        raise Unreadable(f"{field}: it ends {'before' if span < 0 else 'over a year after'} it starts")
    return None


def mark_copies(trials: Sequence[Trial], *content: Any) -> None:
    """Give trials without ids a `uid` that they share with those of a file with the same `content`."""
    base = fingerprint(*content)
    for number, trial in enumerate(trials):
        trial["uid"] = base ^ number


def without_carriers(value: Any) -> Any:
    """Any JSON value without its environments and HTTP headers, which hold keys under any name."""
    if isinstance(value, Mapping):
        return {k: without_carriers(v) for k, v in value.items() if not _CARRIES_KEYS.search(k)}
    return [without_carriers(item) for item in value] if isinstance(value, list) else value


def client_settings(options: Mapping[str, Any] | None) -> dict[str, Any]:
    """The options of a model's client, fit to show.

    Text is kept only under names known to be harmless. Other text becomes a short hash, which still tells
    two arms apart.
    """
    return {k: _masked(k, v) for k, v in without_carriers(options or {}).items() if not is_secret(k)}


def _masked(name: str, value: Any) -> Any:
    if isinstance(value, Mapping):
        return client_settings(value)
    if isinstance(value, list):
        return [_masked(name, item) for item in value]
    hide = isinstance(value, str) and value and not _HARMLESS_TEXT.search(name)
    return f"#{fingerprint(value) & 0xFFFF:04x}" if hide else value


def as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def message(
    role: str, content: Any, calls: Iterable[tuple[Any, Any, Any]] = (), answers: Any = None
) -> dict[str, Any]:
    """An OpenAI chat message. `calls` are (id, name, arguments); `answers` is the id of a tool's call."""
    made = [
        {"id": id_, "type": "function", "function": {"name": name, "arguments": as_text(arguments)}}
        for id_, name, arguments in calls
    ]
    extras = {"tool_calls": made, "tool_call_id": answers}
    return {"role": role, "content": as_text(content)} | {k: v for k, v in extras.items() if v}


def parts_text(content: Any) -> Any:
    """The text of content that comes in parts. Images and other media are only named."""
    if not isinstance(content, list):
        return content
    return "\n".join(map(_part_text, content))


def _part_text(part: Any) -> str:
    if not isinstance(part, dict):
        return str(part)
    if part.get("type") == "reasoning":
        thought = part.get("summary") if part.get("redacted") else part.get("reasoning")
        return f"[reasoning] {thought or ''}".rstrip()
    return str(part["text"]) if "text" in part else f"[{part.get('type')}]"


def last_reply(messages: Sequence[Any]) -> str | None:
    replies = (
        m.get("content") for m in messages[::-1] if isinstance(m, dict) and m.get("role") == "assistant"
    )
    return as_text(next(filter(None, replies), None))
