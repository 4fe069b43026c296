"""Field types and small conversions that the readers of other harnesses share."""

import json
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Annotated, Any, TypeVar

from annotated_types import Interval
from pydantic import BeforeValidator, Field
from typing_extensions import TypedDict

from evalcore.formats.source import Unreadable, fingerprint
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

_OVERFLOW = re.compile(r"(?i)context[ _]?(window|length)[ _]?exceeded|maximum context length")


class Skipped(TypedDict):
    """An object of which only the presence matters."""


def graded(reward: float) -> Trial:
    """A pass is full marks; anything less is partial credit."""
    return Trial(passed=is_full(reward), score=min(reward, 1))


def is_share(reward: float) -> bool:
    """Whether it runs from 0 to 1. A sum of weights, or a cosine, can land a hair above."""
    return 0 <= reward <= 1 + _TOLERANCE


def held(reward: float | None) -> bool | None:
    """An expectation's verdict; `None` if its reward is missing or on another scale."""
    return is_full(reward) if reward is not None and is_share(reward) else None


def is_full(reward: float) -> bool:
    return reward >= 1 - _TOLERANCE


def failed(expectations: Iterable[tuple[str, bool | None]]) -> str | None:
    """The `failed_expectations` of a trial."""
    return "\n".join(" ".join(label.split()) for label, met in expectations if met is False) or None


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


def as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
