"""Read a batch of files into a catalog. Whatever goes wrong with a file stays with that file."""

import json
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic import ValidationError

from evalcore import formats
from evalcore.formats.source import TOO_DEEP, NotAResult, Source, Unreadable, adapter
from evalcore.redact import brief, scrub
from evalcore.schema import Run, Trial
from evalcore.store import collector
from evalcore.store.catalog import PARTS, Catalog, File, combine
from evalcore.store.columns import ROW, content_hashes, trial_table
from evalcore.store.parts import digest, parts_of
from evalcore.store.scan import Found

_LOOSE_ROWS = 1000
"""How many trials may wait as dicts, which take many times the memory of columns."""


@collector.paused()
def read_batch(batch: Sequence[Found]) -> Catalog:
    try:
        return _read_together(batch)
    # Making columns is much cheaper for many small files at once, but then a failure does not say whose it is.
    except Exception as error:
        cause = explain(error)
    if len(batch) > 1:
        return combine([read_batch([found]) for found in batch], {found.file for found in batch})
    # Without a stamp it is tried again, since the fault can lie in a file beside it.
    return _read_together([batch[0]._replace(stamp="", error=cause)])


def _read_together(batch: Sequence[Found]) -> Catalog:
    files: dict[str, File] = {}
    parts: list[dict[str, Any]] = []
    rows: list[Trial] = []
    arrays = []
    for found in sorted(batch, key=lambda found: (found.modified, found.file)):
        files[found.file], its_parts, its_trials = _read_file(found)
        parts += its_parts
        rows += its_trials
        if len(rows) > _LOOSE_ROWS:
            arrays.append(pa.array(rows, ROW))
            rows.clear()
    trials = pa.concat_arrays([*arrays, pa.array(rows, ROW)])
    part_sizes = np.array([part["trials"] for part in parts], dtype=np.int64)
    file_sizes = np.array([file.trials for file in files.values()], dtype=np.int64)
    table = trial_table(trials, part_sizes, file_sizes)
    for part, content in zip(parts, content_hashes(table, part_sizes), strict=True):
        part["fingerprint"] ^= content
        part["identity"] = part["identity"] or digest(part["fingerprint"], size=8)
    return Catalog(files, pa.Table.from_pylist(parts, PARTS), table)


def _read_file(found: Found) -> tuple[File, list[dict[str, Any]], list[Trial]]:
    source = Source(Path(found.file), found.data, hurry=found.hurry)
    # A second write within one tick of the file system's clock would leave the stamp as it is.
    tick = 2 if found.modified.is_integer() else 0.02
    stamp = "" if abs(time.time() - found.modified) < tick else found.stamp
    file = File(found.path, stamp, found.modified, "read", "", source.needs, 0, 0)
    try:
        if found.error:
            raise Unreadable(found.error)
        name, runs = formats.read(source)
        if not runs:
            empty = f"{name} results without any trials"
            return file._replace(status="not a result", message=empty, format=name), [], []
        trials = [trial for run in runs for trial in _checked(run)]
        parts = parts_of(runs, name, found)
    except NotAResult as verdict:
        return file._replace(status="not a result", message=scrub(str(verdict))), [], []
    except Exception as error:  # One bad file must never hide another, whatever it does to a reader.
        # A lock, a network fault or a lack of memory can pass while the file stays as it is.
        stamp = "" if isinstance(error, OSError | MemoryError) else stamp
        return file._replace(stamp=stamp, status="problem", message=explain(error)), [], []
    file = file._replace(parts=len(parts), trials=len(trials), format=name, hurried=source.hurried)
    return file, parts, trials


def _checked(run: Run) -> Sequence[Trial]:
    return run.trials if run.validated else adapter(list[Trial]).validate_python(run.trials)


def explain(error: Exception) -> str:
    """The field and the cause, without the offending value, which could be a secret."""
    match error:
        case ValidationError():
            first = error.errors(include_input=False)[0]
            where = ".".join(str(step) for step in first["loc"] if "[" not in str(step))
            others = f" (and {error.error_count() - 1} more)" if error.error_count() > 1 else ""
            text = f"{where or 'a value'}: {first['msg']}{others}"
        case json.JSONDecodeError():
            # What is left of a word, a number or an escape that was cut.
            stump = re.compile(r"[^\]}]{0,6}\s*").fullmatch(error.doc, error.pos)
            cut = error.msg.startswith("Unterminated") or stump
            what = "the JSON is cut short" if cut else f"invalid JSON ({error.msg})"
            text = f"{what} at line {error.lineno}, column {error.colno}"
        case UnicodeDecodeError(reason="unexpected end of data"):
            text = f"the file is cut short at byte {error.start}"
        case UnicodeEncodeError():
            text = "it holds half a character: save the file as UTF-8"
        case UnicodeDecodeError():
            text = f"not valid {error.encoding.upper()} at byte {error.start}: save the file as UTF-8"
        case RecursionError():
            text = TOO_DEEP
        case MemoryError():
            text = "there is not enough memory to read it"
        case OSError() if error.strerror:
            text = f"cannot read it: {error.strerror}"
        case Unreadable():
            text = str(error)
        case _:
            text = f"unexpected content ({type(error).__name__}: {brief(str(error), 200)})"
    return scrub(text).encode(errors="replace").decode()
