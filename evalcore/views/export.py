"""Write trials for other tools, with enough about their runs to read them back."""

import json
from collections.abc import Callable
from datetime import UTC
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from evalcore.files import replacing
from evalcore.redact import scrub
from evalcore.results import Results
from evalcore.schema import GENERATED, TASK_SEPARATOR
from evalcore.views.paths import shareable
from evalcore.views.spreadsheet import inert

_TRIAL_COLUMNS = (
    *("task", "category", "repeat", "seed", "passed", "score", "tool_match_score"),
    *("unmeasured", "inferred", "error", "failed_expectations"),
    *("wall_ms", "total_wall_ms", "time_to_first_token_ms", "time_to_first_tool_call_ms"),
    *("prompt_tokens", "completion_tokens", "cost_usd", "transport_retries"),
    *("iterations", "loop_detected", "stagnation_detected", *GENERATED, "uncounted", "replay"),
)


def export_trials(results: Results, path: Path) -> None:
    """Write one row per trial, in the form that the suffix names. `load` reads the file back."""
    writers = {".csv": _write_csv, ".jsonl": _write_jsonl, ".parquet": pyarrow.parquet.write_table}
    if (write := writers.get(path.suffix.lower())) is None:
        raise ValueError(f"cannot export to {path.name}: the name must end in .csv, .jsonl or .parquet")
    table = _trial_table(results)
    with replacing(path) as file:
        write(table, file)


def _write_csv(table: pa.Table, file: BinaryIO) -> None:
    # To write a time with its zone, even UTC, Arrow wants a database of zones that Windows lacks.
    started = table["started"].cast(pa.timestamp("us")).cast(pa.string()).combine_chunks()
    table = table.set_column(
        table.column_names.index("started"), "started", _each_text(started, "{}Z".format)
    )
    # An apostrophe by itself is how a spreadsheet tells an empty text from an empty cell.
    columns = [
        _each_text(column.combine_chunks(), lambda text: inert(text) or "'")
        if column.type == pa.string()
        else column
        for column in table.columns
    ]
    pyarrow.csv.write_csv(pa.table(columns, names=table.column_names), file)


def _write_jsonl(table: pa.Table, file: BinaryIO) -> None:
    encode = json.JSONEncoder(separators=(",", ":"), default=lambda moment: moment.isoformat()).encode
    for batch in table.to_batches(10_000):
        file.write("".join(f"{encode(row)}\n" for row in batch.to_pylist()).encode())


def _trial_table(results: Results) -> pa.Table:
    runs, trials = results.runs, results.columns("run", "path", *_TRIAL_COLUMNS)
    trials = trials.sort_values("run", kind="stable")
    of_run = runs.index.get_indexer(pd.Index(trials["run"].cat.codes))
    started = [r.started.to_pydatetime().astimezone(UTC) if r.dated else None for r in _rows(runs)]
    columns = {name: _each_text(_texts(runs[name]), shareable).take(of_run) for name in ("arm", "suite")}
    columns["run"] = _texts(runs["run"]).take(of_run)
    columns["started"] = pa.array(started, pa.timestamp("us", "UTC")).take(of_run)
    for name in _TRIAL_COLUMNS:
        values = trials[name]
        columns[name] = _texts(values) if values.dtype == "category" else pa.array(values, from_pandas=True)
    for name in ("error", "failed_expectations"):
        columns[name] = _each_text(columns[name], lambda text: shareable(scrub(text)))
    columns["source"] = _texts(trials["path"])
    # A system prompt on every row would make the file many times its size.
    first = np.diff(of_run, prepend=-1) != 0
    columns["evalcore_run"] = _descriptions(runs, trials).take(pa.array(of_run, mask=~first))
    return pa.table(columns)


def _rows(frame: pd.DataFrame) -> list[Any]:
    return list(frame.itertuples())


def _descriptions(runs: pd.DataFrame, trials: pd.DataFrame) -> pa.Array:
    """For each run, as JSON, what its rows do not say. Runs that have no rows go with the first that has."""
    ran = trials[["run", "task"]].dropna().drop_duplicates().astype(object).groupby("run")["task"].agg(set)
    described = []
    for run in _rows(runs):
        stated = {name: json.loads(getattr(run, name)) for name in ("config", "facts", "reported", "notes")}
        stated |= {name: getattr(run, name) for name in ("arm", "label", "unfinished", "local_ids", "batch")}
        tasks = set(run.task_set.split(TASK_SEPARATOR) if run.task_set else ())
        described.append(
            _shareable_json(stated | {"suite": run.suite_name})
            | {"identity": run.identity, "tasks_not_run": sorted(tasks - ran.get(run.run, set()))}
        )
        if not run.trials and run.dated:
            described[-1]["started"] = run.started.to_pydatetime().astimezone(UTC).isoformat()
    has_rows = runs["trials"].to_numpy() > 0
    if has_rows.any() and not has_rows.all():
        described[has_rows.argmax()]["runs_without_trials"] = [
            described[i] for i in np.flatnonzero(~has_rows)
        ]
    return pa.array([json.dumps(description) for description in described], pa.string())


def _texts(values: "pd.Series[Any]") -> pa.Array:
    coded = values.astype("category").cat
    codes = coded.codes.to_numpy()
    return pa.array(list(coded.categories), pa.string()).take(pa.array(codes, mask=codes < 0))


def _each_text(texts: pa.Array, change: Callable[[str], str]) -> pa.Array:
    coded = texts.dictionary_encode()
    return pa.array(map(change, coded.dictionary.to_pylist()), pa.string()).take(coded.indices)


def _shareable_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {shareable(key): _shareable_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_shareable_json, value))
    return shareable(value) if isinstance(value, str) else value
