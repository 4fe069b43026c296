"""Numbers as text. Every screen, report and table rounds here, so that none can disagree."""

import json
from datetime import datetime
from typing import Any

ABSENT = "–"


def percent(share: float) -> str:
    """One decimal, and never a perfect or a null score that is not one."""
    if 0 < share < 0.0005 or 0.9995 <= share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}".replace(".0%", "%") if share in (0, 1) else f"{share:.1%}"


def signed(difference: float) -> str:
    """A difference of shares, in points."""
    return f"{difference * 100:+.1f}".replace("-", "−") if abs(difference) > 1e-12 else "0.0"


def points(difference: float) -> str:
    return f"{signed(difference)} points"


def span(interval: tuple[float, float]) -> str:
    return f"{signed(interval[0])} to {signed(interval[1])}"


def duration(ms: float) -> str:
    if ms < 999.5:
        return f"{ms:.0f} ms" if ms >= 10 else f"{ms:.2g} ms"
    if ms >= 1e7:
        return f"{ms / 3.6e6:,.1f} h"
    return f"{ms / 1000:,.{2 if ms < 9995 else 1 if ms < 59_950 else 0}f} s"


def times(ratio: float) -> str:
    return f"{ratio:,.2f}×" if 0.1 <= ratio < 100 else f"{ratio:,.0f}×" if ratio > 1 else f"{ratio:.2g}×"


def count(number: float) -> str:
    return f"{number:,.0f}"


def decimal(number: float) -> str:
    return f"{number:,.1f}"


def score(number: float) -> str:
    return f"{number:.3f}"


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 1 else f"${amount:.4f}"


def moment(when: datetime) -> str:
    return f"{when:%Y-%m-%d %H:%M}"


def plural(number: float, noun: str) -> str:
    many = f"{noun[:-1]}ies" if noun.endswith("ry") else noun + ("es" if noun.endswith("s") else "s")
    return f"{count(number)} {noun if number == 1 else many}"


def plain(value: Any) -> str:
    """Text as it is; any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}… ({len(text) - most:,} more characters)"
