"""Periods of an arm's runs: `latest`, a run's id, or `FROM..TO` in ISO dates or times."""

from datetime import datetime, time, timedelta

from evalcore.analysis.runs import latest_runs
from evalcore.results import Results


class SelectionError(ValueError):
    """A name, path or period does not pick out runs of one arm. The message says what would."""


def within(results: Results, period: str) -> tuple[Results, str]:
    """The runs in a period, and the period in words to follow an arm's name."""
    runs = results.runs
    if not period:
        return results, ""
    if ".." not in period:
        chosen = latest_runs(results) if period == "latest" else results.select(runs=[period])
        started = chosen.runs["started"]
        return chosen, f" (run of {started.iloc[-1]:%Y-%m-%d %H:%M})" if len(
            started
        ) else " (a run that is gone)"
    since, until = bounds(period)
    first, last = (f"{end:%Y-%m-%d}" if end else "" for end in (since, until))
    if since and until and first == last:
        words = first if until.time() == time.max else f"{first} {since:%H:%M} to {until:%H:%M}"
    elif since and until:
        words = f"{first} to {last}"
    else:
        words = f"from {first}" if since else f"until {last}" if until else ""
    inside = runs["started"].between(since or datetime.min, until or datetime.max)
    return results.narrow(inside), words and f" ({words})"


def bounds(period: str) -> tuple[datetime | None, datetime | None]:
    """The first and last moment of `FROM..TO`. Either may be left out."""
    start, _, end = period.partition("..")
    try:
        since, until = (_local(datetime.fromisoformat(text)) if text else None for text in (start, end))
    except (ValueError, OverflowError):
        raise SelectionError(f"{period!r} is not a period such as 2026-03-01..2026-03-07") from None
    return since, datetime.combine(until, time.max) if until and len(end) <= len("2026-03-07") else until


def _local(moment: datetime) -> datetime:
    return moment.astimezone().replace(tzinfo=None) if moment.tzinfo else moment


def latest_against_week(results: Results) -> tuple[str, str] | None:
    """Periods for the week before an arm's last day, and that day. Failing that: before its last run, and it."""
    started = results.runs["started"]
    if len(started) < 2:
        return None
    day = started.iloc[-1].date()
    week = f"{day - timedelta(days=7)}..{day - timedelta(days=1)}"
    if len(within(results, week)[0].runs):
        return week, f"{day}..{day}"
    newest = latest_runs(results).runs["started"]
    earlier = started[started < newest.iloc[0]]
    if not len(earlier):
        return None
    return f"..{earlier.iloc[-1].isoformat()}", f"{newest.iloc[0].isoformat()}..{newest.iloc[-1].isoformat()}"
