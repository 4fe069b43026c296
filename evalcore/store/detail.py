"""Read a trial's transcript from its file, when it is asked for."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from evalcore import formats
from evalcore.formats.common import as_text
from evalcore.formats.source import Source, stamp_of
from evalcore.redact import redact
from evalcore.results import Results, remembered
from evalcore.schema import Detail
from evalcore.store import collector
from evalcore.store.read import explain


def read_detail(results: Results, trial: Mapping[str, Any], *, raw: bool = False) -> Detail:
    """The input, expectations and transcript of a row of `results.trials`, with secrets hidden.

    `raw` adds the trial as its file has it. If the file cannot be read as it was, the `error` says so.
    """
    name = _full_paths(results)[trial["path"]]
    file, stamp = results.origin.catalog.files[name], stamp_of(name)
    if file.stamp not in ("", stamp):
        return Detail(error="The file has changed since it was read, so its transcript is not shown.")
    # A transcript can lie in a file of its own, and arrive later.
    stamps = (stamp, *file.needs.values())
    try:
        return _detail(name, stamps, results.origin.documents.get(name), file.format, int(trial["item"]), raw)
    except Exception as error:  # Transcripts are any JSON, and were not validated on loading.
        return Detail(error=f"The transcript could not be read: {explain(error)}")


@remembered
def _full_paths(results: Results) -> dict[str, str]:
    return {file.path: name for name, file in results.origin.catalog.files.items()}


@lru_cache(maxsize=4)
@collector.paused()
def _detail(
    name: str, stamps: tuple[str, ...], data: bytes | None, kind: str, item: int, raw: bool
) -> Detail:
    found = vars(formats.detail(_source(name, stamps, data), kind, item))
    shown = {field: redact(value) for field, value in found.items() if raw or field != "raw"}
    shown |= {field: as_text(shown[field]) for field in ("input", "output", "error")}
    return Detail(**shown)


@lru_cache(maxsize=2)
def _source(name: str, stamps: tuple[str, ...], data: bytes | None) -> Source:
    return Source(Path(name), data)
