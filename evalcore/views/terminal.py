"""Blocks as terminal text."""

import re
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from evalcore.views.blocks import Block, Cell, Column, Heading, Notice, Table

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STYLES = {"good": "bold green", "bad": "bold red", "warning": "bold yellow", "neutral": "bold"}
_PIPED_WIDTH = 160
_WIDEST_TEXT = 44


def inert(text: str) -> str:
    """Spell out whatever a terminal would act on."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def show(blocks: Iterable[Block], console: Console | None = None) -> None:
    if console is None:
        console = Console()
        console = console if console.is_terminal else Console(width=_PIPED_WIDTH)
    for block in blocks:
        if isinstance(block, Heading):
            console.print(Text.assemble("\n", (inert(block.text), "bold"), (f"  {inert(block.note)}", "dim")))
        elif isinstance(block, Notice):
            console.print(Text(inert(block.title), _STYLES[block.tone]), soft_wrap=True)
            for line in "\n".join(block.lines).splitlines():
                console.print(Text(f"  {inert(line)}"), soft_wrap=True)
        elif isinstance(block, Table) and block.columns:
            for number, grid in enumerate(_grids(block, console.width)):
                console.print(*[""] * bool(number), grid)
        elif isinstance(block, str):
            console.print(Text(inert(block), "dim"), soft_wrap=True)


def _grids(table: Table, width: int) -> Iterator[Grid]:
    """The table in as many parts as it takes to fit, each with the column that names the rows."""
    columns, rows = table.columns, table.rows(0, len(table.frame))
    texts = [[_text(cell) for cell in row] for row in rows]
    widths = [_width(column, [row[i] for row in texts]) for i, column in enumerate(columns)]
    name = next((i for i, column in enumerate(columns) if column.kind != "number"), 0)
    parts: list[list[int]] = [[]]
    for i in range(len(columns)):
        if len(parts[-1]) > name + 1 and sum(widths[j] + 3 for j in [*parts[-1], i]) > width:
            parts.append([name])
        parts[-1].append(i)
    for number, part in enumerate(parts):
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for i in part:
            right = columns[i].kind in ("number", "cost")
            grid.add_column(
                Text(inert(columns[i].label)),
                justify="right" if right else "left",
                width=widths[i],
                overflow="fold",
            )
        for row, cells in zip(texts, rows, strict=True):
            grid.add_row(
                *(_text(cells[i]._replace(tags=())) if number and i == name else row[i] for i in part)
            )
        yield grid


def _text(cell: Cell) -> Text:
    below = [
        (f"\n{inert(text)}", style)
        for text, style in ((", ".join(cell.tags), "yellow"), (cell.note, "dim"))
        if text
    ]
    return Text.assemble(inert(cell.text), *below)


def _width(column: Column, texts: Sequence[Text]) -> int:
    lines = [*column.label.split(), *(line for text in texts for line in text.plain.splitlines())]
    return min(max(map(cell_len, lines)), _WIDEST_TEXT)
