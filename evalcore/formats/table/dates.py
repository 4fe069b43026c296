"""Read a column of dates, however they are spelled."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from typing import Any

from dateutil import parser  # type: ignore[import-untyped]

from evalcore.formats.table.cells import Cells
from evalcore.formats.table.options import Ambiguous
from evalcore.formats.table.spelling import stated

_NUMERIC_DAY = re.compile(r"(?<![\d:./-])(\d{1,2})([./-]) ?(\d{1,2})\2 ?(?:\d{4}|\d{2})(?![\d:])")
_TIME = re.compile(r"(?<![\d:+-])(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?(?!\d)\s*(?:([ap])\.?m\b\.?)?", re.I)
_RESPELLINGS = (
    # As in the names of files.
    (re.compile(r"^(\d{8})[-_](\d{6})$"), r"\1T\2"),
    (re.compile(r"^(\d{4}-\d\d-\d\d)[T_ -]+(\d\d)-(\d\d)-(\d\d)"), r"\1 \2:\3:\4"),
    # dateutil takes "GMT+1" for an hour behind, as POSIX does. People and JavaScript mean an hour ahead.
    (re.compile(r"(?:GMT|UTC) ?([+-][\d:]+)(?: \(.*)?"), r"\1"),
)
_SPREADSHEET_DAY_0 = datetime(1899, 12, 30)


def is_date(cell: Any) -> bool:
    """Whether a cell in a column called "time" is a moment, and not a length of time."""
    return bool(re.search(r"\d[/-]\d|\d\.\d+\.\d|\b\d{4}\b.*:|^\d{10}", stated(cell) or ""))


def moments(cells: Cells, name: str) -> list[datetime | None]:
    """Each row's moment. It is local time unless the cell has a zone, and `None` if the cell names no day."""
    day_first = cache(lambda: _day_first(cells, name))

    def read(cell: Any) -> datetime | None:
        if isinstance(cell, str) and cell[4:5] == "-":
            with suppress(ValueError):
                return datetime.fromisoformat(cell)
        if (written := stated(cell)) is None:
            return None
        if re.fullmatch(r"\d+([.,]\d*)?([eE]\+?\d+)?", written):
            return _from_number(float(written.replace(",", ".")), spreadsheet=bool(cells.grid.delimiter))
        day = _NUMERIC_DAY.search(written)
        if day and day_first() is None and int(day[1]) != int(day[3]):
            raise Ambiguous("may have the day or the month first", "or false", day_first=True)
        try:
            return _from_text(written[:100], day_first=bool(day and day_first()))
        except (ValueError, OverflowError):
            raise Ambiguous("is not a date", "or write dates as 2026-03-21 18:23", ignore=[name]) from None

    return cells.each(name, lambda cell: _in_range(read(cell)))


def _in_range(moment: datetime | None) -> datetime | None:
    if moment and not 1970 < moment.year < 2200:
        raise ValueError("is outside the years 1971 to 2199")
    return moment


def _day_first(cells: Cells, name: str) -> bool | None:
    if cells.options.day_first is not None:
        return cells.options.day_first
    dotted = False
    for cell in cells.distinct(name):
        if day := _NUMERIC_DAY.search(str(cell)):
            if max(int(day[1]), int(day[3])) > 12:
                return int(day[1]) > 12
            dotted = day[2] == "."
    # No country writes month.day.year.
    return dotted or None


def _from_number(number: float, *, spreadsheet: bool) -> datetime | None:
    """Ways of counting time do not overlap between 2001 and 2100. Other numbers are a stopwatch's."""
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e9 <= number / per_second < 4.1e9:
            return datetime.fromtimestamp(number / per_second, UTC)
    if spreadsheet and 40_000 <= number < 55_000:
        return _SPREADSHEET_DAY_0 + timedelta(milliseconds=round(number * 86_400_000))
    for pattern, digits in (("%Y%m%d", 8), ("%Y%m%d%H%M%S", 14)):
        with suppress(ValueError):
            if number.is_integer() and len(f"{number:.0f}") == digits and f"{number:.0f}".startswith("20"):
                return datetime.strptime(f"{number:.0f}", pattern)
    return None


def _from_text(written: str, *, day_first: bool) -> datetime | None:
    """Rows mostly share their day, so the slow parser sees the text with the clock put back to midnight."""
    for spelling, usual in _RESPELLINGS:
        written = spelling.sub(usual, written)
    if (clock := _TIME.search(written)) is None:
        return _parsed(written, day_first)
    hours = int(clock[1]) % 12 + 12 * (clock[4] in "pP") if clock[4] else int(clock[1])
    since = timedelta(hours=hours, minutes=int(clock[2]), seconds=float((clock[3] or "0").replace(",", ".")))
    midnight = _parsed(f"{written[: clock.start()]}00:00:00 {written[clock.end() :]}", day_first)
    return midnight and midnight + since


@lru_cache(maxsize=4096)
def _parsed(written: str, day_first: bool) -> datetime | None:
    # A zone's abbreviation can stand for several offsets, so only a stated offset counts.
    moment = parser.parse(written, default=datetime.min, dayfirst=day_first, tzinfos=lambda _, offset: offset)
    return moment if moment.year > 1 else None
