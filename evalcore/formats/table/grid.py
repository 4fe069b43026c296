"""A table's cells by column, whatever kind of file they came from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from evalcore.formats.source import Unreadable
from evalcore.schema import Note

MAX_CELLS = 100_000_000

Columns = dict[str, Sequence[Any]]


@dataclass(frozen=True)
class Grid:
    columns: Columns
    """Cells as the file has them, all hashable. Nested names are joined by dots."""
    rows: Sequence[int]
    """Each row's number in the file, from 1, for messages."""
    raw: Callable[[int], Mapping[str, Any]]
    """The whole row with an item."""
    items: Sequence[int]
    delimiter: str = ""
    """Empty where cells have types of their own."""
    left_out: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """The numbers of the rows that are no trials, by what they are."""

    def without(self, drop: Sequence[bool], what: str) -> "Grid":
        keep = [i for i, dropped in enumerate(drop) if not dropped]
        return replace(
            self,
            columns={name: [cells[i] for i in keep] for name, cells in self.columns.items()},
            rows=[self.rows[i] for i in keep],
            items=[self.items[i] for i in keep],
            left_out={**self.left_out, what: [row for row, d in zip(self.rows, drop, strict=True) if d]},
        )

    def notes(self) -> list[Note]:
        notes = []
        for what, rows in self.left_out.items():
            numbers = list(dict.fromkeys(rows))
            shown = ", ".join(map(str, numbers[:10])) + ", …" * (len(numbers) > 10)
            notes.append(
                Note("Rows left out", f"These rows of the file are {what}, and not trials: {shown}.")
            )
        return notes


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise Unreadable(f"{rows:,} rows of {columns:,} columns are over the limit of {MAX_CELLS:,} cells")
