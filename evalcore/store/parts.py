"""A `Run` as a row of the catalog: without secrets, and with the ids that tell a copy from another run."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from hashlib import blake2b
from math import inf
from pathlib import Path
from typing import Any
from unicodedata import normalize

from evalcore.formats.source import Unreadable
from evalcore.redact import scrub, settings
from evalcore.schema import GENERATED, TASK_SEPARATOR, Run, Trial
from evalcore.store.scan import Found

SAME_TRIAL = ("task", "seed", "passed", "score", "tool_match_score", "wall_ms", "completion_tokens")
_SAME_SCORES = (
    *("runs", "task_completion", "mean_score", "composite", "total_wall_ms"),
    *("mean_wall_ms", "mean_time_to_first_token_ms"),
)
_COUNTS = (
    *("runs", "unmeasured_runs", "passed_runs", "seeds", "loop_eligible"),
    *("total_completion_tokens", "transport_retries", *GENERATED),
)
_TELLING_OUTCOMES = 10
_COPY_MARK = re.compile(r"^copy of |[-_. ]*(copy|backup|bak)([-_ ]?\d+)?| ?\(\d+\)")
_DAY_S = 86_400
_LATEST_S = 229 * 365 * _DAY_S


def parts_of(runs: Sequence[Run], format_name: str, found: Found) -> list[dict[str, Any]]:
    """A row of `PARTS` for each of a file's runs. `fingerprint` and `identity` still lack its trials."""
    tasks = _task_sets(runs)
    return [_part(run, format_name, found, number, tasks[number]) for number, run in enumerate(runs)]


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


def _part(run: Run, format_name: str, found: Found, number: int, tasks: set[str]) -> dict[str, Any]:
    label, suite = _name(run.label) or "(unnamed)", _name(run.suite)
    config = _settings(json.dumps(run.config, default=str))
    reported = json.dumps(_figures(run))
    started = _started(run, found)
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
        "format": format_name,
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


def _started(run: Run, found: Found) -> datetime:
    """In local time. Evaluations in one undated file keep their order."""
    modified = min(max(found.modified, _DAY_S), _LATEST_S)
    started = run.started or datetime.fromtimestamp(modified) + timedelta(microseconds=run.part)
    if not 1970 <= started.year < 2200:
        raise Unreadable(f"the run's date is in the year {started.year}, outside 1970 to 2199")
    return started.astimezone().replace(tzinfo=None) if started.tzinfo else started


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
    return digest(same, *map(first.get, SAME_TRIAL), size=8) if first.get("wall_ms") else ""


@lru_cache(maxsize=16)
def _task_set(tasks: frozenset[str]) -> str:
    return TASK_SEPARATOR.join(sorted(set(map(scrub, tasks))))


@lru_cache(maxsize=256)
def _settings(text: str) -> str:
    return json.dumps(settings(json.loads(text)), sort_keys=True)


def digest(*parts: object, size: int = 6) -> str:
    """A short id that is the same in every process."""
    return blake2b(ascii(parts).encode(), digest_size=size).hexdigest()
