"""Build an eval-core `RunRecord` that is safe to keep and to send."""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import count
from typing import Any

from evalcore.formats.eval_core import FORMAT_VERSION, as_float32
from evalcore.recording.meta import RunMeta
from evalcore.recording.values import plain
from evalcore.redact import HIDDEN, redact

Record = dict[str, Any]
# Replacing a shorter "key" wherever it occurs would garble ordinary words.
_SHORTEST_KEY = 8


def build_record(
    outcomes: Sequence[Mapping[str, Any]], meta: RunMeta, *, model: str = "", cases_dir: str = ""
) -> Record:
    """The record of a run that ends now. `model` and `cases_dir` stand in for what `meta` does not say."""
    now, target = datetime.now().astimezone(), meta.persist or meta.upload
    record = {
        "model": target.model if target else model,
        **_clock(now),
        "backend": (meta.persist and meta.persist.backend_kind) or meta.backend,
        "cases_dir": (target and target.cases_dir) or cases_dir,
        "system_prompt": meta.system_prompt,
        "report": {
            "outcomes": list(outcomes),
            "temperature": as_float32(meta.temperature),
            "backend": meta.backend,
            "system_prompt": meta.system_prompt,
        },
        "format_version": FORMAT_VERSION,
        "timestamp": now.isoformat(),
    }
    safe: Record = redact(plain(record))
    # Names that only look like keys must not all become one task.
    for kept, given in zip(safe["report"]["outcomes"], outcomes, strict=True):
        kept["name"] = plain(given["name"])
    key = meta.upload.api_key.get_secret_value().strip() if meta.upload else ""
    return _without(key, safe) if len(key) >= _SHORTEST_KEY else safe


def restamped(record: Record) -> Iterator[Record]:
    """The record, then the same a second later, and so on, for finding a name that is free.

    `timestamp` keeps the true time.
    """
    first = datetime.fromisoformat(record["timestamp_display"])
    return (record | _clock(first + timedelta(seconds=late)) for late in count())


def as_file(record: Record) -> bytes:
    return json.dumps(record, ensure_ascii=False, indent=2).encode()


def _without(key: str, value: Any) -> Any:
    """Hide the upload's key, which need not have a shape that gives it away."""
    if isinstance(value, dict):
        return {_without(key, name): _without(key, item) for name, item in value.items()}
    if isinstance(value, list):
        return [_without(key, item) for item in value]
    return value.replace(key, HIDDEN) if isinstance(value, str) else value


def _clock(moment: datetime) -> dict[str, str]:
    return {"timestamp_display": f"{moment:%Y-%m-%d %H:%M:%S}", "timestamp_file": f"{moment:%Y%m%d-%H%M%S}"}
