"""What has been read, file by file, as Arrow tables that are cheap to extend, cut and save."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from evalcore.schema import GENERATED


def _fields(kind: pa.DataType, *names: str) -> list[pa.Field]:
    return [pa.field(name, kind) for name in names]


_REPEATED_TEXT = pa.dictionary(pa.int32(), pa.string())
TRIALS = pa.schema(
    _fields(_REPEATED_TEXT, "task", "category")
    + _fields(pa.int64(), "seed")
    + _fields(pa.int32(), "repeat")
    + _fields(pa.bool_(), "passed")
    + _fields(pa.float64(), "score", "tool_match_score")
    + _fields(_REPEATED_TEXT, "unmeasured", "error", "failed_expectations")
    + _fields(pa.float64(), "wall_ms", "time_to_first_token_ms", "time_to_first_tool_call_ms", "cost_usd")
    + _fields(pa.int32(), "prompt_tokens", "completion_tokens", "transport_retries", "iterations", *GENERATED)
    + _fields(pa.bool_(), "loop_detected", "stagnation_detected", "inferred", "uncounted", "replay")
    + _fields(pa.int32(), "item")
    + _fields(pa.int64(), "uid", "cache_key")
)
TEXTS = [field.name for field in TRIALS if field.type == _REPEATED_TEXT]
PARTS = pa.schema(
    _fields(pa.string(), "run", "identity", "batch")
    + _fields(_REPEATED_TEXT, "label", "suite_name", "task_set", "format")
    + _fields(_REPEATED_TEXT, "config", "facts", "reported", "notes")
    + _fields(pa.timestamp("us"), "started")
    + _fields(pa.bool_(), "dated", "unfinished", "local_ids", "grouped", "scores_only", "exported")
    + _fields(pa.int64(), "part", "trials", "columns")
    + _fields(pa.uint64(), "fingerprint")
)


class File(NamedTuple):
    path: str
    stamp: str
    modified: float
    status: Literal["read", "problem", "not a result"]
    message: str
    needs: dict[str, str]
    parts: int
    trials: int
    format: str = ""
    hurried: bool = False
    """Read without its first-call times, and so to be read again."""


@dataclass(frozen=True, eq=False)
class Catalog:
    """Files in a fixed order, oldest first, and their rows in that order. A part is a `Run` as read."""

    files: dict[str, File] = field(default_factory=dict)
    parts: pa.Table = field(default_factory=PARTS.empty_table)
    trials: pa.Table = field(default_factory=TRIALS.empty_table)


def _blank(kind: pa.DataType, size: int) -> pa.Array:
    """Nulls in memory that is never written, and so never taken from the system."""
    zeros = pa.py_buffer(np.zeros(size + 1, np.int64))
    return pa.Array.from_buffers(kind, size, [zeros] * kind.num_buffers, null_count=size)


def compact(table: pa.Table) -> pa.Table:
    """The same table in less memory: most formats leave many columns empty."""
    empty = [column.null_count == len(table) and column.type != _REPEATED_TEXT for column in table.columns]
    columns = [
        _blank(c.type, len(c)) if is_empty else c for c, is_empty in zip(table.columns, empty, strict=True)
    ]
    return pa.table(columns, schema=table.schema)


def combine(catalogs: Sequence[Catalog], keep: Container[str]) -> Catalog:
    """One catalog of the files in `keep`. Where several have a file, the last one's reading counts."""
    names = [name for catalog in catalogs for name in catalog.files]
    files = [file for catalog in catalogs for file in catalog.files.values()]
    latest = {name: i for i, name in enumerate(names) if name in keep}
    order = sorted(latest.values(), key=lambda i: (files[i].modified, names[i]))
    return Catalog(
        {names[i]: files[i] for i in order},
        _gather([c.parts for c in catalogs], [file.parts for file in files], order),
        _gather([c.trials for c in catalogs], [file.trials for file in files], order),
    )


def _gather(tables: Sequence[pa.Table], sizes: Sequence[int], order: Sequence[int]) -> pa.Table:
    """The rows of the files in `order`. A file added or removed costs a slice, not a copy."""
    table = pa.concat_tables(tables)
    ends = np.cumsum(sizes, dtype=np.int64)[order]
    starts = ends - np.array(sizes, dtype=np.int64)[order]
    starts, ends = starts[ends > starts], ends[ends > starts]
    if not len(starts):
        return table.schema.empty_table()
    breaks = np.flatnonzero(starts[1:] != ends[:-1])
    spans = zip(starts[np.r_[0, breaks + 1]], ends[np.r_[breaks, -1]], strict=True)
    if len(breaks) > 500:
        return compact(table.take(np.concatenate([np.arange(start, end) for start, end in spans])))
    table = pa.concat_tables([table.slice(start, end - start) for start, end in spans])
    return compact(table.combine_chunks()) if table.column(0).num_chunks > 300 else table


def is_export(catalog: Catalog, name: str) -> bool:
    """Whether a file is of a known format, and has no run that evalcore did not export into it."""
    start = sum(catalog.files[other].parts for other in takewhile(name.__ne__, catalog.files))
    file = catalog.files[name]
    return bool(file.format) and all(catalog.parts["exported"].slice(start, file.parts).to_pylist())
