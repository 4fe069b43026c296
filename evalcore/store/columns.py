"""The trials of a batch of files as the catalog's columns: numbered, without secrets, and hashed."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.redact import scrub
from evalcore.store.catalog import TEXTS, TRIALS, compact
from evalcore.store.parts import SAME_TRIAL

ROW = pa.struct({field.name: pa.string() if field.name in TEXTS else field.type for field in TRIALS})
_ERROR_CHARS = 300
_TIMES = ("wall_ms", "time_to_first_token_ms", "time_to_first_tool_call_ms")


def trial_table(trials: pa.StructArray, part_sizes: np.ndarray, file_sizes: np.ndarray) -> pa.Table:
    """`trials` are of type `ROW`, part after part and file after file."""
    columns = {name: trials.field(name) for name in TRIALS.names}
    position = np.arange(len(trials)) - np.repeat(np.cumsum(file_sizes) - file_sizes, file_sizes)
    columns["item"] = pc.coalesce(columns["item"], pa.array(position, pa.int32()))
    task = pc.fill_null(columns["task"].dictionary_encode().indices, -1).to_numpy()
    keys = pd.DataFrame({"part": np.repeat(np.arange(len(part_sizes)), part_sizes), "task": task})
    # Requests without a task are all one pass.
    nth = np.where(task < 0, 1, keys.groupby(["part", "task"]).cumcount() + 1)
    columns["repeat"] = pc.coalesce(columns["repeat"], pa.array(nth, pa.int32()))
    columns["error"] = _scrubbed(columns["error"], _ERROR_CHARS)
    columns |= {name: _scrubbed(columns[name]) for name in ("task", "category", "failed_expectations")}
    # Dividing by a time far below a nanosecond would give infinity.
    columns["wall_ms"] = pc.if_else(pc.less(columns["wall_ms"], 1e-9), 0.0, columns["wall_ms"])
    for name in _TIMES if columns["replay"].null_count < len(trials) else ():
        columns[name] = pc.if_else(pc.fill_null(columns["replay"], False), None, columns[name])
    texts = {name: columns[name].dictionary_encode() for name in TEXTS}
    return compact(pa.table(columns | texts, schema=TRIALS))


def _scrubbed(column: pa.Array, most: int | None = None) -> pa.Array:
    """Credentials are hidden before a cut can disguise them."""
    coded = column.dictionary_encode()
    texts = [scrub(text[: most and 4 * most])[:most] for text in coded.dictionary.to_pylist()]
    return pa.array(texts, pa.string()).take(coded.indices)


def content_hashes(table: pa.Table, sizes: np.ndarray) -> list[int]:
    """A number for each part that its trials decide, in whatever order and format they were written."""
    lost = table["unmeasured"].is_valid()
    columns = {}
    for name in SAME_TRIAL:
        column = table[name] if name in ("task", "seed", "wall_ms") else pc.if_else(lost, None, table[name])
        columns[name] = column if name == "task" else pc.cast(column, pa.float64(), safe=False)
    rows = pd.util.hash_pandas_object(pa.table(columns).to_pandas(), index=False).to_numpy()
    running = np.r_[np.uint64(0), np.cumsum(pd.util.hash_array(rows))]
    ends = np.cumsum(sizes)
    return list(map(int, running[ends] - running[ends - sizes]))
