"""Which of an Inspect log's scores is the trial's, and what its values and stored metrics come to."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import isfinite
from typing import Any, NamedTuple

from evalcore.formats.common import is_share
from evalcore.formats.inspect.models import Log, Sample, Scored

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


class Measure(NamedTuple):
    """A scorer, and for one whose values are objects, a key of those."""

    scorer: str
    key: str | None = None

    def __str__(self) -> str:
        return self.scorer if self.key is None else f"{self.scorer}.{self.key}"


class Choice(NamedTuple):
    measure: Measure | None
    """`None` if nothing is scored from 0 to 1."""
    passed_over: list[Measure]
    """Those that come before it, but hold text or another scale."""
    others: list[Measure]


def number(value: Any) -> float | None:
    """A score's value as Inspect converts it, and a list's as its mean. `None` for `NaN` and other text."""
    if isinstance(value, str) and (known := _GRADES.get(value, _WORDS.get(value.lower()))) is not None:
        return known
    if isinstance(value, list):
        items = [n for item in value if not isinstance(item, list) and (n := number(item)) is not None]
        return sum(items) / len(items) if items else None
    with suppress(TypeError, ValueError, OverflowError):
        return float(value) if isfinite(float(value)) else None
    return None


def values(sample: Sample) -> dict[Measure, Any]:
    """Every value that the sample was given, with objects taken apart."""
    found: dict[Measure, Any] = {}
    for scorer, score in (sample.get("scores") or {}).items():
        if isinstance(value := score.get("value"), dict):
            found |= {Measure(scorer, key): item for key, item in value.items()}
        else:
            found[Measure(scorer)] = value
    return found


def choose(log: Log, given: Sequence[dict[Measure, Any]]) -> Choice:
    """Inspect's headline score if it runs from 0 to 1; else the next that does."""
    columns: dict[Measure, list[Any]] = {}
    for row in given:
        for measure, value in row.items():
            columns.setdefault(measure, []).append(value)
    first = {measure.scorer: measure for measure in reversed(columns) if measure.key is not None}
    # A scorer of objects that failed on a sample leaves a bare NaN there, which is no measure of its own.
    columns = {m: column for m, column in columns.items() if m.key is not None or m.scorer not in first}
    declared = (m if m in columns else first.get(m.scorer, Measure(m.scorer)) for m in _declared(log))
    order = [measure for measure in dict.fromkeys([*declared, *columns]) if measure in columns]
    for at, measure in enumerate(order):
        if _holds_shares(columns[measure]):
            return Choice(measure, order[:at], order[at + 1 :])
    return Choice(None, order, [])


def _holds_shares(column: Sequence[Any]) -> bool:
    numbers = [n for value in column if (n := number(value)) is not None]
    if numbers:
        return is_share(min(numbers)) and is_share(max(numbers))
    return not any(isinstance(value, str) and value != "NaN" for value in column)


def _declared(log: Log) -> Iterator[Measure]:
    """The scorers in Inspect's order of precedence. The key is a guess where values are not objects."""
    results = log.get("results") or {}
    for headline in (results.get("headline"), log["eval"].get("headline_metric")):
        if headline and (scorer := headline.get("scorer")):
            yield Measure(scorer, headline.get("score"))
    yield from map(_measure, results.get("scores") or ())
    yield from (Measure(scorer["name"]) for scorer in log["eval"].get("scorers") or ())


def _measure(scored: Scored) -> Measure:
    return Measure(scored.get("scorer") or scored["name"], scored["name"])


def metrics(log: Log) -> dict[str, float | None]:
    """Every stored metric, as `score/metric`."""
    found: dict[str, float | None] = {}
    for scored in (log.get("results") or {}).get("scores") or ():
        name = scored["name"] + (f" ({scored['reducer']})" if _is_reduced(scored) else "")
        found |= {f"{name}/{k}": number(m.get("value")) for k, m in (scored.get("metrics") or {}).items()}
    return found


def _is_reduced(scored: Scored) -> bool:
    return scored.get("reducer") not in (None, "mean")


def stored_mean(log: Log, measure: Measure | None) -> tuple[str, float] | None:
    """The name and value of the metric that is the plain mean of `measure`, by default the headline's."""
    wanted = measure or next(_declared(log), Measure(""))
    for scored in (log.get("results") or {}).get("scores") or ():
        scorer, key = _measure(scored)
        if scorer == wanted.scorer and key == (wanted.key or scorer) and not _is_reduced(scored):
            for name in ("accuracy", "mean"):
                if (value := number((scored.get("metrics") or {}).get(name, {}).get("value"))) is not None:
                    return name, value
    return None
