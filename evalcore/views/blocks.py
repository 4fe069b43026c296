"""What views are made of. All strings are plain text; the page, report or terminal makes them inert."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple
from urllib.parse import urlencode

import pandas as pd

from evalcore.analysis.frames import records
from evalcore.views import units
from evalcore.views.metrics import METRICS

Row = dict[str, Any]
Tone = Literal["good", "bad", "warning", "neutral"]

_LONGEST_CELL = 3000
# Okabe and Ito's colours, less the two that vanish on a light or a dark page, plus a violet and a grey.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8E6BD6", "#8C8C8C")


def colour(number: int) -> str:
    return PALETTE[number % len(PALETTE)]


def url(screen: str, **params: str | Sequence[str]) -> str:
    """A dashboard address relative to its root. Without a screen, it changes only these parameters."""
    return f"{screen}?{urlencode({k: v for k, v in params.items() if v or not screen}, doseq=True)}"


class Link(NamedTuple):
    text: str
    url: str


class Heading(NamedTuple):
    text: str
    note: str = ""
    major: bool = False


class Notice(NamedTuple):
    tone: Tone
    title: str
    lines: Sequence[str] = ()
    links: Sequence[Link] = ()


class Facts(NamedTuple):
    items: Sequence[tuple[str, str]]


class Chart(NamedTuple):
    name: str
    description: str
    figure: dict[str, Any]
    """A Plotly figure as JSON. A point's `customdata` is the address that a click on it opens."""


class Part(NamedTuple):
    """Content that only HTML can show: a macro of templates/parts.html and its arguments."""

    macro: str
    values: dict[str, Any]


class Cell(NamedTuple):
    text: str
    note: str = ""
    link: str | None = None
    tags: Sequence[str] = ()
    colour: str | None = None
    order: Any = None


@dataclass(frozen=True)
class Column:
    key: str
    """The frame's column that is shown, sorted by and exported."""
    label: str
    text: Callable[[Any], str] = units.plain
    help: str = ""
    kind: Literal["text", "long", "number", "arm", "cost"] = "text"
    """A cost is never sorted by: it says nothing of how fast an arm is."""
    note: Callable[[Row], str] | None = None
    link: Callable[[Row], str | None] | None = None
    tags: Callable[[Row], Sequence[str]] | None = None
    also: Sequence[str] = ()
    """Further columns of the frame to export: the ones that the note shows."""
    order: str = ""
    """The column to sort by, if not `key`."""

    def cell(self, row: Row) -> Cell:
        value = row[self.key]
        return Cell(
            units.ABSENT if value is None else units.clipped(self.text(value), _LONGEST_CELL),
            self.note(row) if self.note and value is not None else "",
            self.link(row) if self.link and value is not None else None,
            self.tags(row) if self.tags else (),
            colour(row["colour"]) if self.kind == "arm" and row.get("colour") is not None else None,
            row[self.order or self.key],
        )


def metric_column(key: str, **options: Any) -> Column:
    metric = METRICS[key]
    column = Column(key, *metric, "cost" if metric.label.startswith("Cost") else "number")
    return replace(column, **options)


def number_column(key: str, label: str, about: str = "", text: Callable[[Any], str] = units.count) -> Column:
    return Column(key, label, text, about, "number")


@dataclass(frozen=True)
class Table:
    """Values stay numbers until a page of them is shown, so cost follows what is on screen."""

    name: str
    frame: pd.DataFrame
    all_columns: Sequence[Column]
    page_size: int = 25

    @cached_property
    def columns(self) -> list[Column]:
        """Those that any row has a value for."""
        return [c for c in self.all_columns if c.key in self.frame and self.frame[c.key].notna().any()]

    def rows(self, start: int = 0, count: int | None = None, sort: str = "") -> list[list[Cell]]:
        """`sort` is a column's key, with a leading minus for descending."""
        columns, order = self.columns, slice(start, start + (self.page_size if count is None else count))
        sortable = {column.key: column.order or column.key for column in columns if column.kind != "cost"}
        if (key := sort.removeprefix("-")) in sortable:
            values = self.frame[sortable[key]].reset_index(drop=True)
            values = values.astype("str") if isinstance(values.dtype, pd.CategoricalDtype) else values
            page = self.frame.take(
                values.sort_values(ascending=key == sort, kind="stable").index.to_numpy()[order]
            )
        else:
            page = self.frame[order]
        return [[column.cell(row) for column in columns] for row in records(page)]

    def export(self) -> pd.DataFrame:
        return self.frame[list(dict.fromkeys(key for c in self.columns for key in (c.key, *c.also)))]


Block = Heading | Notice | Facts | Chart | Table | Part | str
"""A bare string is a caption."""
