"""Turn a catalog into `Results`: count each trial once, name the arms, and set unmeasured figures aside."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evalcore.results import Results
from evalcore.schema import GENERATED, TASK_SEPARATOR, Problem
from evalcore.store.catalog import Catalog
from evalcore.store.naming import with_names
from evalcore.store.once import count_once

_NULLABLE = {pa.bool_(): pd.BooleanDtype(), pa.int32(): pd.Int32Dtype(), pa.int64(): pd.Int64Dtype()}
_SAYS_NOTHING = [
    *("passed", "score", "tool_match_score", "loop_detected", "stagnation_detected", "iterations"),
    *("wall_ms", "time_to_first_token_ms", "time_to_first_tool_call_ms"),
    *("prompt_tokens", "completion_tokens", "failed_expectations", *GENERATED),
]


def assemble(catalog: Catalog, *, pending: int = 0, origin: Any = None) -> Results:
    files = catalog.files
    parts = catalog.parts.to_pandas()
    of_file = np.repeat(np.arange(len(files)), [file.parts for file in files.values()])
    parts["path"] = pd.Series([file.path for file in files.values()], dtype="str").array.take(of_file)
    parts["file"] = pd.Series(np.array(list(files), dtype=object)[of_file], dtype=object)
    of_part = np.repeat(np.arange(len(parts), dtype=np.int32), parts["trials"])
    keep, original = count_once(parts, catalog.trials, of_part)
    table = catalog.trials.drop_columns(["uid", "cache_key"])
    if not keep.all():
        table, of_part = table.filter(keep), of_part[keep]
    parts["repeated"] = parts["trials"] - np.bincount(of_part, minlength=len(parts))
    parts["trials"] -= parts["repeated"]
    counted, copied = parts[original < 0], parts[original >= 0]
    runs = with_names(_runs(counted))
    originals = parts.take(original[original >= 0])
    copies = pd.DataFrame({"file": copied["file"].to_numpy(), "run": originals["run"].to_numpy()})
    trials, set_aside = _trials(table, of_part, parts, runs)
    lost = trials["run"].cat.codes[set_aside.index]
    runs["unmeasured"] = np.bincount(lost, minlength=len(runs))
    listed: dict[str, list[Problem]] = {"problem": [], "not a result": []}
    for file in files.values():
        if file.status != "read":
            listed[file.status].append(Problem(file.path, file.message))
    whole = ~np.isin(of_file[original >= 0], of_file[original < 0])
    twins = dict(zip(copied["path"][whole], originals["path"][whole], strict=True))
    listed["not a result"] += [
        Problem(path, f"repeats trials of {twin}, which count once") for path, twin in twins.items()
    ]
    return Results(
        runs=runs,
        all_trials=trials,
        spans=_spans(trials["run"].cat.codes.to_numpy()),
        absent=frozenset(name for name in table.column_names if table[name].null_count == len(table)),
        set_aside=set_aside,
        copies=copies,
        problems=sorted(listed["problem"], key=lambda problem: problem.path),
        not_results=sorted(listed["not a result"], key=lambda problem: problem.path),
        pending=pending,
        refining=sum(file.hurried for file in files.values()),
        files=len(files) + pending,
        origin=origin,
    )


def _runs(parts: pd.DataFrame) -> pd.DataFrame:
    """One row per run, oldest first: parts that share a run's id are joined."""
    runs = parts.drop(columns=["columns", "exported"]).sort_values(["started", "path"], kind="stable")
    if runs["grouped"].any():
        groups = runs[runs["grouped"]].astype({"task_set": object}).groupby("run")
        joined = groups.agg(
            trials=("trials", "sum"), repeated=("repeated", "sum"), unfinished=("unfinished", "all")
        ).assign(task_set=groups["task_set"].agg(_union))
        runs = runs.drop_duplicates("run").astype({"task_set": object}).set_index("run")
        runs.loc[joined.index, list(joined)] = joined
        runs = runs.reset_index().astype({"task_set": "category"})
    return runs.drop(columns="grouped").reset_index(drop=True)


def _spans(run: np.ndarray) -> np.ndarray:
    start = np.flatnonzero(np.r_[True, run[1:] != run[:-1]][: len(run)])
    return np.array([run[start], start, np.diff(np.r_[start, len(run)])], dtype=np.int64)


def _union(task_sets: "pd.Series[str]") -> str:
    return TASK_SEPARATOR.join(sorted({task for text in task_sets for task in text.split(TASK_SEPARATOR)}))


def _trials(
    table: pa.Table, of_part: np.ndarray, parts: pd.DataFrame, runs: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    run_ids = pd.Index(runs["run"])
    of_run = run_ids.get_indexer(pd.Index(parts["run"])).astype(np.int32)[of_part]
    columns = {name: runs[name].array.take(of_run) for name in ("arm", "suite")}
    columns["run"] = pd.Categorical.from_codes(of_run, run_ids, validate=False)
    columns |= {name: _column(table[name]) for name in table.column_names}
    columns["path"] = pd.Categorical(parts["path"], pd.unique(parts["path"])).take(of_part)
    lost = np.flatnonzero(columns["unmeasured"].codes >= 0)
    set_aside = pd.DataFrame({name: columns[name].take(lost) for name in _SAYS_NOTHING}, index=lost)
    columns["total_wall_ms"] = columns["wall_ms"].copy()
    for name in set_aside.columns[set_aside.notna().any()]:
        columns[name] = columns[name].copy()
        columns[name][lost] = np.nan if name.endswith(("_ms", "score")) else None
    trials = pd.DataFrame(columns, copy=False)
    return trials.assign(repeat=_repeats(trials, parts, of_part)), set_aside


def _column(values: pa.ChunkedArray) -> Any:
    if pa.types.is_dictionary(values.type):
        return values.to_pandas().array
    if values.null_count < len(values):
        return values.to_pandas(types_mapper=_NULLABLE.get).array
    # A column that no trial has takes no memory.
    if values.type == pa.float64():
        return np.broadcast_to(np.nan, len(values))
    kind = pd.arrays.BooleanArray if values.type == pa.bool_() else pd.arrays.IntegerArray
    return kind(np.zeros(len(values), values.type.to_pandas_dtype()), np.broadcast_to(True, len(values)))


def _repeats(trials: pd.DataFrame, parts: pd.DataFrame, of_part: np.ndarray) -> np.ndarray:
    """Number each arm's repeats from 1, oldest first. Trials that state the same seed share a number."""
    within = trials["repeat"].to_numpy(np.int64, na_value=1).copy()
    if (grouped := parts["grouped"].to_numpy()[of_part]).any():
        spread = trials.loc[grouped, ["run", "task"]].assign(at=parts["started"].to_numpy()[of_part[grouped]])
        nth = spread.sort_values("at", kind="stable").groupby(["run", "task"], dropna=False).cumcount()
        within[nth.index] = nth + 1
    seeded, run = trials["seed"].notna().to_numpy(), trials["run"].cat.codes.to_numpy()
    value = np.where(seeded, trials["seed"].to_numpy(np.int64, na_value=0), within)
    # Neighbouring trials mostly share a repeat, so only the first of each stretch is looked up.
    changes = (run[1:] != run[:-1]) | (value[1:] != value[:-1]) | (seeded[1:] != seeded[:-1])
    first = np.flatnonzero(np.r_[True, changes][: len(trials)])
    heads = pd.DataFrame(
        {
            "arm": trials["arm"].cat.codes.to_numpy()[first],
            "scope": np.where(seeded[first], -1, run[first]),
            "value": value[first],
            "run": run[first],
        }
    )
    heads = heads.take(np.lexsort((np.where(seeded[first], 0, value[first]), run[first])))
    heads["key"] = heads.groupby(["arm", "scope", "value"], sort=False).ngroup()
    number = heads.drop_duplicates("key").groupby("arm").cumcount().to_numpy(np.int32) + 1
    return np.repeat(number[heads["key"].sort_index()], np.diff(np.r_[first, len(trials)]))
