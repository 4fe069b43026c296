"""Rows that are objects, from JSON or Parquet, flattened to columns."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from types import NoneType
from typing import Any

import pyarrow as pa

from evalcore.formats.client import carries
from evalcore.formats.source import MAX_BYTES, Source, Unreadable
from evalcore.formats.table.grid import Columns, Grid, check_size
from evalcore.formats.table.names import CONTEXT, IDENTITY, OUTCOMES, REPEATS, TIMES, leaf, meaning
from evalcore.formats.table.options import Options
from evalcore.redact import redact

_LISTS = (*REPEATS, "results", "samples", "rows", "records", "cases", "data")
_DEPTH = 4
_RARE_COLUMNS = 200


def read_json(document: Any) -> Grid | None:
    """A list of objects, or one object around such a list; `None` for any other JSON."""
    if isinstance(document, dict):
        return _unnested([document], alone=True)
    if not document or not isinstance(document[0], dict):
        return None
    rows = [row if isinstance(row, dict) else {} for row in document]
    return _unnested(rows) or Grid(_flat(rows), range(1, len(rows) + 1), rows.__getitem__, range(len(rows)))


def read_parquet(source: Source, options: Options) -> Grid | None:
    import pyarrow.parquet as pq

    try:
        about = pq.read_metadata(pa.BufferReader(source.data))
        paths = [about.schema.column(i).path for i in range(about.num_columns)]
        if not options.roles() and not any(meaning(path).role in (*OUTCOMES, *TIMES) for path in paths):
            return None
        check_size(about.num_rows, about.num_columns)
        if sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)) > MAX_BYTES:
            raise Unreadable("unpacked, it is over the limit of 1 GiB for one file")
        # As a dictionary, a long text that many rows share is held once.
        table = pq.ParquetFile(
            pa.BufferReader(source.data), read_dictionary=[p for p in paths if "." not in p]
        ).read()
        cells: Columns = dict(zip(table.column_names, map(_cells, table.columns), strict=True))
    except (pa.ArrowException, OSError, OverflowError) as error:
        raise Unreadable(f"damaged or incomplete Parquet ({str(error)[:120]})") from error

    def row(item: int) -> dict[str, Any]:
        return {name: values[item] for name, values in cells.items()}

    if any(pa.types.is_nested(kind) for kind in table.schema.types):
        return read_json([row(item) for item in range(len(table))])
    return Grid(cells, range(1, len(table) + 1), row, range(len(table)))


def _cells(column: pa.ChunkedArray) -> list[Any]:
    if pa.types.is_dictionary(column.type):
        coded = column.combine_chunks()
        # Some writers do not mark their text as such.
        values = [
            v.decode(errors="replace") if isinstance(v, bytes) else v for v in coded.dictionary.to_pylist()
        ]
        values.append(None)
        return [values[code] for code in coded.indices.cast(pa.int64()).fill_null(-1).to_pylist()]
    if pa.types.is_timestamp(column.type):
        # Without its zone's name, which takes a time zone database that Windows lacks.
        moments = column.cast(pa.timestamp("us"), safe=False).cast(pa.string()).to_pylist()
        return [moment and moment + "Z" * bool(column.type.tz) for moment in moments]
    if column.type == pa.float32():
        column = column.cast(pa.string()).cast(pa.float64())
    return list(column.to_pylist())


def _unnested(rows: list[dict[str, Any]], *, alone: bool = False) -> Grid | None:
    """One row for each trial in the rows' lists of trials, with what the row around it says of them all."""
    key = next((k for k in _LISTS if any(_holds_trials(row.get(k)) for row in rows[:50])), None)
    if key is None:
        return None
    outer = _flat([{k: v for k, v in row.items() if k != key} for row in rows])
    # A row with a verdict of its own is the trial, and its list holds its checks or its retries.
    if not alone and any(meaning(n)[:2] == ("passed", 0) and _all_flags(c) for n, c in outer.items()):
        return None
    lists = [row[key] if isinstance(row.get(key), list) and row[key] else [None] for row in rows]
    parents = [i for i, trials in enumerate(lists) for _ in trials]
    trials = [trial if isinstance(trial, dict) else {} for trial in chain.from_iterable(lists)]
    columns = _flat(trials)
    for name, cells in outer.items():
        role = meaning(name).role
        # The id of the whole file is not that of a task.
        if role in (None, *CONTEXT) and not (alone and role == "task"):
            around = [cells[i] for i in parents]
        elif role == "error" and [None] in lists:
            # It says why the row has no trials.
            around = [cells[i] if lists[i] == [None] else None for i in parents]
        else:
            continue
        # Small numbers inside named rows are a task's repeats as often as an experiment's tasks.
        numbered = name == "id" and set(map(type, columns.get(name, [""]))) <= {int, NoneType}
        if numbered and key in REPEATS and len(set(cells)) > 1:
            columns[f"{key}.id"] = columns[name]
        elif name in columns:
            around = [a if own is None else own for own, a in zip(columns[name], around, strict=True)]
        columns[name] = around

    def raw(item: int) -> dict[str, Any]:
        return {k: v for k, v in rows[parents[item]].items() if k != key} | trials[item]

    numbers = range(1, len(trials) + 1) if alone else [parent + 1 for parent in parents]
    return Grid(columns, numbers, raw, range(len(trials)))


def _holds_trials(value: Any) -> bool:
    if not isinstance(value, list):
        return False
    first = _flat([row for row in value[:5] if isinstance(row, dict)])
    return any(meaning(name).role in (*OUTCOMES, *TIMES) for name in first)


def _all_flags(cells: Sequence[Any]) -> bool:
    return all(isinstance(cell, bool | None) for cell in cells)


def _flat(rows: list[dict[str, Any]]) -> Columns:
    columns: Columns = {}
    objects, rare = [("", rows)], 0
    for prefix, level in objects:
        for key, count in Counter(chain.from_iterable(level)).most_common():
            name = f"{prefix}{key}"
            # Objects keyed by ids would make a column of nearly every cell.
            rare += count * 20 < len(rows)
            if count * 20 < len(rows) and rare > _RARE_COLUMNS and not _is_plain(prefix, key):
                continue
            check_size(len(rows), len(columns) + len(objects))
            cells = [row.get(key) for row in level]
            kinds = set(map(type, cells))
            if dict in kinds and meaning(f"{name}.value").role in IDENTITY:
                cells = [
                    redact(cell) if isinstance(cell, dict) and "value" in cell else cell for cell in cells
                ]
            if dict in kinds and name.count(".") < _DEPTH:
                objects.append((f"{name}.", [cell if isinstance(cell, dict) else {} for cell in cells]))
            if kinds - {dict, NoneType} or dict not in kinds:
                columns[name] = list(_scalars(name, cells)) if kinds & {dict, list} else cells
    return columns


def _is_plain(prefix: str, key: str) -> bool:
    """Whether the key is one that a trial needs, however few rows have it."""
    return prefix in ("", "error.") and key.isalpha() and meaning(prefix + key).role is not None


def _scalars(name: str, cells: list[Any]) -> Iterator[Any]:
    """Lists as text where they say what was run or what went wrong. Other lists are only shown."""
    role = meaning(name).role
    wanted = role in (*CONTEXT, "error") and not carries(leaf(name), [])
    for cell in cells:
        if isinstance(cell, list) and cell and wanted:
            # Once it is text, nothing shows that an item is the value of "--api-key".
            items = redact(cell) if role in IDENTITY else cell
            yield "; ".join(c if isinstance(c, str) else json.dumps(c, default=str) for c in items)
        else:
            yield None if isinstance(cell, dict | list) else cell
