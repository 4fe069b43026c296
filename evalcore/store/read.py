"""Read a batch of files into a catalog. Whatever goes wrong with a file stays with that file."""

import json
import re
import time
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from hashlib import blake2b
from math import inf
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import ValidationError

from evalcore import formats
from evalcore.formats.source import TOO_DEEP, NotAResult, Source, Unreadable, adapter
from evalcore.redact import scrub, settings
from evalcore.schema import GENERATED, Run, Trial
from evalcore.store.catalog import PARTS, TEXTS, TRIALS, Catalog, File, compact
from evalcore.store.scan import Found

TASK_SEPARATOR = "\x1f"
_ROW = pa.struct({field.name: pa.string() if field.name in TEXTS else field.type for field in TRIALS})
_NO_TRIALS = pa.array([], _ROW)
_TELLING_OUTCOMES = 10
_COPY_MARK = re.compile(r"^copy of |[-_. ]*(copy|backup|bak)([-_ ]?\d+)?| ?\(\d+\)")
_ERROR_CHARS = 300
_DAY_S = 86_400
_LATEST_S = 229 * 365 * _DAY_S
_TIMES = ("wall_ms", "time_to_first_token_ms", "time_to_first_tool_call_ms")
_COUNTS = (
    *("runs", "unmeasured_runs", "passed_runs", "seeds", "loop_eligible"),
    *("total_completion_tokens", "transport_retries", *GENERATED),
)
_SAME_TRIAL = ("task", "seed", "passed", "score", "tool_match_score", "wall_ms", "completion_tokens")
_SAME_SCORES = (
    *("runs", "task_completion", "mean_score", "composite", "total_wall_ms"),
    *("mean_wall_ms", "mean_time_to_first_token_ms"),
)


def read_batch(batch: Sequence[Found]) -> Catalog:
    files: dict[str, File] = {}
    parts: list[dict[str, Any]] = []
    trials = [_NO_TRIALS]
    for found in sorted(batch, key=lambda found: (found.modified, found.file)):
        files[found.file], its_parts, its_trials = _read_file(found)
        parts += its_parts
        trials.append(its_trials)
    sizes = np.array([part["trials"] for part in parts], dtype=np.int64)
    table = _trial_table(
        pa.concat_arrays(trials), sizes, np.array([file.trials for file in files.values()], dtype=np.int64)
    )
    for part, content in zip(parts, _content_hashes(table, sizes), strict=True):
        part["fingerprint"] ^= content
        part["identity"] = part["identity"] or digest(part["fingerprint"], size=8)
    return Catalog(files, pa.Table.from_pylist(parts, PARTS), table)


def _read_file(found: Found) -> tuple[File, list[dict[str, Any]], pa.StructArray]:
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
            raise NotAResult(f"{name} results without any trials")
        checked = [
            run.trials if run.validated else adapter(list[Trial]).validate_python(run.trials) for run in runs
        ]
        trials = pa.array([trial for rows in checked for trial in rows], _ROW)
        tasks = _task_sets(runs)
        parts = [_part(run, name, found, number, tasks[number]) for number, run in enumerate(runs)]
        for part in parts:  # Text that Arrow cannot hold must fail here, with its own file.
            (part["label"] + part["suite_name"] + part["task_set"]).encode()
    except NotAResult as verdict:
        return file._replace(status="not a result", message=scrub(str(verdict))), [], _NO_TRIALS
    except Exception as error:  # One bad file must never hide another, whatever it does to a reader.
        # A lock, a network fault or a lack of memory can pass while the file stays as it is.
        stamp = "" if isinstance(error, OSError | MemoryError) else stamp
        return file._replace(stamp=stamp, status="problem", message=explain(error)), [], _NO_TRIALS
    return (
        file._replace(parts=len(parts), trials=len(trials), format=name, hurried=source.hurried),
        parts,
        trials,
    )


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
            text = f"unexpected content ({type(error).__name__}: {str(error)[:200]})"
    return scrub(text).encode(errors="replace").decode()


def _task_sets(runs: Sequence[Run]) -> list[set[str]]:
    """Each run's tasks. An arm that lacks a few of the tasks beside it in the file still shares their suite."""
    own = [
        {t for trial in run.trials if (t := trial.get("task")) is not None}.union(run.tasks or ())
        for run in runs
    ]
    together: dict[tuple[int, str], set[str]] = {}
    for run, tasks in zip(runs, own, strict=True):
        together.setdefault((run.part, run.suite), set()).update(tasks)
    whole = [together[run.part, run.suite] for run in runs]
    return [all_ if len(its) >= 0.9 * len(all_) else its for its, all_ in zip(own, whole, strict=True)]


def _part(run: Run, name: str, found: Found, number: int, tasks: set[str]) -> dict[str, Any]:
    label, suite = _name(run.label) or "(unnamed)", _name(run.suite)
    config = _settings(json.dumps(run.config, default=str))
    reported = json.dumps(_figures(run))
    # Evaluations in one undated file keep their order.
    modified = min(max(found.modified, _DAY_S), _LATEST_S)
    started = run.started or datetime.fromtimestamp(modified) + timedelta(microseconds=run.part)
    if not 1970 <= started.year < 2200:
        raise Unreadable(f"the run's date is in the year {started.year}, outside 1970 to 2199")
    started = started.astimezone().replace(tzinfo=None) if started.tzinfo else started
    names = None if run.named_by_path else (label, suite)
    # Later versions of a producer store more figures about the same run.
    telling = None if run.trials else [run.reported.get(name) for name in _SAME_SCORES]
    same = digest(
        _place_if_in_doubt(run, found),
        names,
        config,
        run.started and started,
        telling and [n and float(n) for n in telling],
        size=8,
    )
    measured = any(trial.get("unmeasured") is None for trial in run.trials)
    return {
        "run": digest(run.group, label, config, suite) if run.group else digest(found.path, number),
        "identity": run.export_of or _identity(run, (label, config, suite), same),
        "batch": run.batch and digest(run.batch),
        "exported": bool(run.export_of),
        "label": label,
        "suite_name": suite,
        "task_set": _task_set(frozenset(tasks)),
        "format": name,
        "config": config,
        "facts": _settings(json.dumps(run.facts, default=str)),
        "reported": reported,
        "notes": json.dumps([(note.title, scrub(note.text), note.warning) for note in run.notes]),
        "started": started,
        "dated": run.started is not None,
        "unfinished": run.unfinished or not measured,
        "local_ids": run.local_ids,
        "grouped": bool(run.group),
        "scores_only": not run.trials and bool(run.reported.get("runs")),
        "part": run.part,
        "trials": len(run.trials),
        "columns": sum(
            value is not None for value in (run.trials[0] if run.trials else run.reported).values()
        ),
        "fingerprint": int(same, 16),
    }


def _place_if_in_doubt(run: Run, found: Found) -> tuple[str, str] | None:
    """With nothing but a few outcomes, two runs are often alike by chance. Then only its name marks a copy."""
    telling = ("wall_ms", "time_to_first_token_ms", "completion_tokens", "uid")
    if run.started or not run.trials or any(trial.get(key) for trial in run.trials for key in telling):
        return None
    outcomes = Counter((trial.get("passed"), trial.get("score")) for trial in run.trials)
    if len(run.trials) - max(outcomes.values()) >= _TELLING_OUTCOMES:
        return None
    file = Path(found.file)
    return str(file.parent), _COPY_MARK.sub("", file.stem.lower())


def _name(text: str) -> str:
    """macOS spells the accents of a file's name apart, which makes no other arm or suite."""
    return normalize("NFC", scrub(text).strip())


def _figures(run: Run) -> dict[str, float]:
    """The stored figures. Those of a run without trials become its scores, so its counts have to be counts."""
    figures = {name: n for name, n in run.reported.items() if n is not None and abs(n) < inf}
    for name in () if run.trials else _COUNTS:
        if (count := figures.get(name, 0)) % 1 or not 0 <= count <= 1e15:
            raise Unreadable(f"{name}: the stored figure is not a count")
    return figures


def _identity(run: Run, arm: tuple[str, ...], same: str) -> str:
    """What an export knows its run by, even once the run has grown. Empty if that takes all its trials."""
    first: Trial = run.trials[0] if run.trials else {}
    if run.group:
        return digest(run.group, arm, size=8)
    if first.get("uid") is not None:
        return digest(first["uid"], size=8)
    return digest(same, *map(first.get, _SAME_TRIAL), size=8) if first.get("wall_ms") else ""


@lru_cache(maxsize=16)
def _task_set(tasks: frozenset[str]) -> str:
    return TASK_SEPARATOR.join(sorted(set(map(scrub, tasks))))


@lru_cache(maxsize=256)
def _settings(text: str) -> str:
    return json.dumps(settings(json.loads(text)), sort_keys=True)


def digest(*parts: object, size: int = 6) -> str:
    """A short id that is the same in every process."""
    return blake2b(ascii(parts).encode(), digest_size=size).hexdigest()


def _trial_table(trials: pa.StructArray, part_sizes: np.ndarray, file_sizes: np.ndarray) -> pa.Table:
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


def _content_hashes(table: pa.Table, sizes: np.ndarray) -> list[int]:
    """A number for each part that its trials decide, in whatever order and format they were written."""
    lost = table["unmeasured"].is_valid()
    columns = {}
    for name in _SAME_TRIAL:
        column = table[name] if name in ("task", "seed", "wall_ms") else pc.if_else(lost, None, table[name])
        columns[name] = column if name == "task" else pc.cast(column, pa.float64(), safe=False)
    rows = pd.util.hash_pandas_object(pa.table(columns).to_pandas(), index=False).to_numpy()
    running = np.r_[np.uint64(0), np.cumsum(pd.util.hash_array(rows))]
    ends = np.cumsum(sizes)
    return list(map(int, running[ends] - running[ends - sizes]))
