"""Tables with one row per trial: CSV, TSV, JSON lines, a JSON list, Parquet, and evalcore's own export."""

import json
from functools import lru_cache
from typing import Any

from evalcore.formats.client import without_carriers
from evalcore.formats.source import NotAResult, Source, Unreadable
from evalcore.formats.table.cells import Cells
from evalcore.formats.table.delimited import names_trials, read_delimited
from evalcore.formats.table.exported import MARKS, read_export
from evalcore.formats.table.grid import Grid
from evalcore.formats.table.mapping import candidates
from evalcore.formats.table.names import is_private
from evalcore.formats.table.options import FILE, Ambiguous, Options, advice, options_for
from evalcore.formats.table.records import read_json, read_parquet
from evalcore.formats.table.rows import trial_rows
from evalcore.formats.table.runs import runs_of
from evalcore.formats.table.spelling import stated
from evalcore.redact import HIDDEN
from evalcore.schema import Detail, Run

NAME = "table"
_MOST_DOUBTS = 6
_CONVERSATIONS = ("messages", "transcript", "conversation", "trajectory")


def read(source: Source) -> list[Run] | None:
    options = options_for(source)
    if options.trials is False:
        raise NotAResult(f"{FILE} says that it holds no trials")
    if (grid := _grid(source, options)) is None:
        return None
    if not grid.rows:
        return []
    # Reading on under each suggested answer finds the other doubts, so that one message settles them all.
    doubts: list[Ambiguous] = []
    while len(doubts) < _MOST_DOUBTS:
        try:
            if grid.columns.keys() >= MARKS:
                runs = read_export(Cells(grid, options))
            else:
                runs = runs_of(trial_rows(grid, options), source)
        except Ambiguous as doubt:
            doubts.append(doubt)
            options = options.plus(doubt.lines)
            continue
        if not doubts:
            return runs
        break
    raise Unreadable(advice(source.path.name, doubts, options))


def starts_as_table(source: Source) -> bool:
    """Whether a file whose name says nothing has a header of trials near its top."""
    try:
        options = options_for(source)
    except Unreadable:
        options = Options()  # Reading reports it for the files that are tables.
    return names_trials(source.head, options)


def _grid(source: Source, options: Options) -> Grid | None:
    if source.data.startswith(b"PAR1") or source.suffix == ".parquet":
        return read_parquet(source, options)
    if source.json is not None:
        return read_json(source.json)
    return read_delimited(source, options)


@lru_cache(maxsize=1)
def _opened(source: Source) -> tuple[Grid | None, Options]:
    options = options_for(source)
    return _grid(source, options), options


def detail(source: Source, item: int) -> Detail:
    grid, options = _opened(source)
    if grid is None:
        raise Unreadable("no longer a table")
    roles = candidates(grid, options)

    def first(role: str) -> str | None:
        return next(filter(None, (stated(grid.columns[name][item]) for name in roles.get(role, []))), None)

    # Parquet has dates, decimals and bytes, which JSON lacks.
    raw: dict[str, Any] = json.loads(json.dumps(grid.raw(item), default=str))
    nested = {n: cell for n, cell in raw.items() if isinstance(cell, dict | list) and n not in _CONVERSATIONS}
    raw |= dict.fromkeys(nested, HIDDEN) | without_carriers(nested)
    raw |= {name: HIDDEN for name, cell in raw.items() if cell and cell is not True and is_private(name)}
    messages: list[Any] = next((raw[key] for key in _CONVERSATIONS if isinstance(raw.get(key), list)), [])
    return Detail(
        input=first("input"), output=first("output"), error=first("error"), messages=messages, raw=raw
    )
