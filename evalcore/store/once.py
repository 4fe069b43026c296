"""Find the trials that are already counted: copies of a run, retried samples and cached replays."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def count_once(parts: pd.DataFrame, trials: pa.Table, of_part: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which trials to keep; and for each part that keeps none, the part that has them (else -1)."""
    with_uid = np.bincount(of_part[trials["uid"].is_valid().to_numpy()], minlength=len(parts)) > 0
    original = _copied_parts(parts.assign(with_uid=with_uid))
    keep = original[of_part] < 0
    counted_in = np.full(len(parts), -1)
    started = parts["started"].to_numpy().astype(np.int64)
    for key in ("uid", "cache_key"):
        if trials[key].null_count == len(trials):
            continue
        rows = np.flatnonzero(trials[key].is_valid().to_numpy() & keep)
        part = of_part[rows]
        replay = pc.fill_null(trials["replay"], False).to_numpy()[rows]
        # A retry supersedes what it repeats. Among replays, the original counts, or else the first.
        if key == "uid":
            dated = parts["dated"].to_numpy()[part]
            # A log that was scored afterwards keeps the date of its unscored original.
            ungraded = trials["passed"].is_null().to_numpy()[rows]
            order = np.lexsort((ungraded, -started[part] * dated, ~dated))
        else:
            order = np.lexsort((started[part], replay))
        ranked = pd.DataFrame({"key": trials[key].take(rows).to_numpy(), "part": part}).take(order)
        drop = ranked["key"].duplicated().to_numpy() & (replay[order] | (key == "uid"))
        keep[rows[order[drop]]] = False
        counted_in[part[order[drop]]] = ranked.groupby("key")["part"].transform("first").to_numpy()[drop]
    emptied = np.bincount(of_part[keep], minlength=len(parts)) == 0
    original = np.where(emptied & (original < 0), counted_in, original)
    if parts["exported"].any():
        original = _with_exports(parts, original)
        keep &= original[of_part] < 0
    return keep, original


def _with_exports(parts: pd.DataFrame, original: np.ndarray) -> np.ndarray:
    """An exported run gives way to the run itself, or else to its fullest export."""
    ranked = parts[["identity", "file", "exported", "trials"]].assign(index=parts.index)
    ranked = ranked.sort_values(["exported", "trials"], ascending=[True, False], kind="stable")
    first = ranked.groupby("identity")[["index", "file"]].transform("first").sort_index()
    at = first["index"].to_numpy()
    counted = np.where(original[at] < 0, at, original[at])
    return np.where(parts["exported"] & (parts["file"] != first["file"]), counted, original)


def _copied_parts(parts: pd.DataFrame) -> np.ndarray:
    """Of parts alike in different files, the one with the most columns counts, then the oldest."""
    original = np.full(len(parts), -1)
    twins = parts[parts["fingerprint"].duplicated(keep=False) & ~parts["grouped"] & ~parts["exported"]]
    twins = twins[["fingerprint", "file", "with_uid", "columns"]]
    twins = twins.sort_values(["with_uid", "columns"], ascending=False, kind="stable")
    first = twins.assign(index=twins.index).groupby("fingerprint")[["index", "file"]].transform("first")
    # Where trials say which they are, two runs with the same outcomes are still two runs.
    copy = (twins["file"] != first["file"]) & ~twins["with_uid"]
    original[twins.index[copy]] = first.loc[copy, "index"]
    return original
