"""Read a column's cells as text, truth values, numbers or times, however they are spelled."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from typing import Any, TypeVar

from evalcore.formats.source import Unreadable
from evalcore.formats.table.grid import Grid
from evalcore.formats.table.names import UNITS, meaning, unit_of
from evalcore.formats.table.options import Ambiguous, Options, listed
from evalcore.formats.table.spelling import EITHER, FLAGS, NUMBER, mark_in, only_mark, squeezed, stated, text
from evalcore.schema import YEAR_MS

T = TypeVar("T")

_CLOCK = re.compile(r"(?:(\d+) days?,? )?(\d+):(\d\d):(\d\d(?:[.,]\d+)?)")


class Cells:
    """The columns of one table. A cell that is not what it should be is refused by row and column."""

    def __init__(self, grid: Grid, options: Options) -> None:
        self.grid, self.options, self.size = grid, options, len(grid.rows)
        self._flags = FLAGS | {word.lower(): True for word in options.true_values}
        self._flags |= {word.lower(): False for word in options.false_values}
        self._distinct: dict[str, list[Any]] = {}
        self._own_marks: dict[str, str | None] = {}

    def without(self, drop: list[bool], what: str) -> "Cells":
        return Cells(self.grid.without(drop, what), self.options) if any(drop) else self

    def merge(self, names: list[str]) -> bool:
        """Fill the first column's gaps from the others, unless two of them differ in some row."""
        merged = []
        for row in zip(*(self.grid.columns[name] for name in names), strict=True):
            said = {text(c) if (flag := self.flag(c)) is None else flag: c for c in row if stated(c)}
            if len(said) > 1:
                return False
            merged.append(next(iter(said.values()), row[0]))
        self.grid = replace(self.grid, columns=self.grid.columns | {names[0]: merged})
        self._distinct.pop(names[0], None)
        return True

    def distinct(self, name: str) -> list[Any]:
        if name not in self._distinct:
            self._distinct[name] = list(dict.fromkeys(self.grid.columns[name]))
        return self._distinct[name]

    def each(self, name: str, read: Callable[[Any], T]) -> list[T]:
        """Read every different cell once."""
        values = {}
        for cell in self.distinct(name):
            try:
                values[cell] = read(cell)
            except Ambiguous as doubt:
                raise Ambiguous(f"{self.place(name, cell)} {doubt}", doubt.otherwise, **doubt.lines) from None
            except (ValueError, OverflowError) as error:
                raise Unreadable(f"{self.place(name, cell)} {error}") from None
        return list(map(values.__getitem__, self.grid.columns[name]))

    def place(self, name: str, cell: Any) -> str:
        row = self.grid.rows[self.grid.columns[name].index(cell)]
        return f"Row {row}, column {listed([name])}: {listed([cell])}"

    def is_empty(self, name: str) -> bool:
        return not any(map(stated, self.distinct(name)))

    def flag(self, cell: Any) -> bool | None:
        """The cell as true or false; `None` if it is neither."""
        word = unicodedata.normalize("NFKC", (text(cell) or "")[:100]).lower().rstrip("\ufe0f")
        return self._flags.get(re.sub(r"^([01])([.,]0*)?(e[-+]?0+)?$", r"\1", word))

    def flags(self, name: str) -> list[bool | None]:
        def read(cell: Any) -> bool | None:
            if (flag := self.flag(cell)) is None and stated(cell):
                raise ValueError("is neither true nor false")
            return flag

        return self.each(name, read)

    def is_number(self, cell: Any) -> bool:
        return bool(NUMBER.fullmatch(squeezed(cell)))

    def numbers(self, name: str, highest: float = 1e300) -> list[float | None]:
        """Numbers from 0 up. A percentage is a share, and true and false are 1 and 0."""

        def read(cell: Any) -> float | None:
            if not self.is_number(cell) and (flag := self.flag(cell)) is not None:
                return float(flag)
            value, suffix = self._number(name, cell)
            if suffix not in ("", "%", "$", "usd"):
                raise ValueError("is not a number")
            return _within(value / 100 if value and suffix == "%" else value, highest)

        return self._bare(name, 1, highest) or self.each(name, read)

    def integers(self, name: str, low: int = 0, high: int = 2**31 - 1) -> list[int | None]:
        # "1.200" can only be twelve hundred here, unless the column gives every number three decimals.
        padded = all(str(cell).endswith((".000", ",000")) for cell in self.distinct(name) if stated(cell))

        def read(cell: Any) -> int | None:
            digits = str(cell) if str(cell).isdecimal() else squeezed(cell)
            value: float | None
            if digits.removeprefix("-").isdecimal() and len(digits) < 30:
                value = int(digits)
            elif isinstance(cell, str) and EITHER.fullmatch(digits) and not padded:
                value = int(re.sub("[.,]", "", digits))
            elif (value := self._number(name, cell, bare=True)[0]) is None:
                return None
            if not low <= value <= high or value != int(value):
                raise ValueError(f"is not a whole number from {low:,} to {high:,}")
            return int(value)

        return self.each(name, read)

    def milliseconds(self, name: str) -> list[float | None]:
        """Times, by the unit in each cell, else in the options, else in the column's name."""
        scale = UNITS.get(self.options.units.get(name) or meaning(name).unit or "")

        def read(cell: Any) -> float | None:
            if isinstance(cell, timedelta):
                return _within(cell / timedelta(milliseconds=1), YEAR_MS)
            if isinstance(cell, str) and (clock := _CLOCK.fullmatch(cell.strip())):
                days, hours, minutes, seconds = (float(n.replace(",", ".")) for n in clock.groups("0"))
                return _within((((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1e3, YEAR_MS)
            value, suffix = self._number(name, cell)
            factor = UNITS.get(unit_of(suffix) or "") if suffix else scale
            if value is not None and factor is None:
                if suffix:
                    raise ValueError("is not a time")
                doubt = "has no unit, in the cell or in the column's name"
                likely = "ms" if value >= 100 else "s"
                raise Ambiguous(doubt, "one of ns, us, ms, s, min, h", units={name: likely})
            return None if value is None or factor is None else _within(value * factor, YEAR_MS)

        return (self._bare(name, scale, YEAR_MS) if scale else None) or self.each(name, read)

    def setting(self, name: str, cell: Any) -> Any:
        """The cell as JSON would have it, so that a table's CSV and JSON forms give one arm."""
        if not isinstance(cell, str):
            return cell if isinstance(cell, bool | int | float) and cell == cell else text(cell)
        if cell.strip().lower() in ("true", "false"):
            return self.flag(cell)
        with suppress(ValueError):
            # As a version, "1.10" is not 1.1.
            if not re.search("(?i)version|release", name) and not re.match(r"0\d|\d{16}|.*\de\d", cell):
                return self._number(name, cell, bare=True)[0] if self.is_number(cell) else text(cell)
        return text(cell)

    def _bare(self, name: str, scale: float, highest: float) -> list[float | None] | None:
        """The usual column, of plain numbers in range, read at a tenth of the cost; else `None`."""
        if self.grid.delimiter and (self.grid.delimiter == ";" or self._mark == ","):
            return None
        with suppress(ValueError, TypeError, OverflowError):
            values = [None if c is None or c == "" else float(c) * scale for c in self.grid.columns[name]]
            if all(value is None or 0 <= value <= highest for value in values):
                return values
        return None

    def _number(self, name: str, cell: Any, *, bare: bool = False) -> tuple[float | None, str]:
        """The cell's number, and whatever is written after it."""
        if stated(cell) is None:
            return None, ""
        match = NUMBER.fullmatch(squeezed(cell))
        if match is None or (bare and match[2]):
            raise ValueError("is not a number")
        digits = match[1]
        if not isinstance(cell, str):
            return float(cell), ""
        if either := EITHER.fullmatch(digits):
            usual = "." if either[1] == "." and self.grid.delimiter != ";" else None
            if (mark := self.options.decimal or self._own_mark(name) or self._mark or usual) is None:
                doubt = "may have three decimals or a separator of thousands"
                raise Ambiguous(doubt, f'or "{",."[either[1] == ","]}"', decimal=either[1])
        elif (mark := mark_in(digits)) is None:
            raise ValueError("is not a number")
        return float(digits.replace(",."[mark == ","], "").replace(",", ".")), match[2]

    def _own_mark(self, name: str) -> str | None:
        if name not in self._own_marks:
            self._own_marks[name] = only_mark(self.distinct(name))
        return self._own_marks[name]

    @cached_property
    def _mark(self) -> str | None:
        """The decimal mark that the file's measurements agree on."""
        roles = ("score", "cost_usd", "setting")
        names = [name for name in self.grid.columns if meaning(name).unit or meaning(name).role in roles]
        return self.options.decimal or only_mark([c for n in names for c in self.grid.columns[n][:500]])


def _within(value: float | None, highest: float) -> float | None:
    if value is not None and not 0 <= value <= highest:
        raise ValueError("is negative" if value < 0 else "is too large")
    return value
