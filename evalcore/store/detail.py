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
from evalcore.store.read import explain


def read_detail(results: Results, trial: Mapping[str, Any], *, raw: bool = False) -> Detail:
    """The input, expectations and transcript of a row of `results.trials`, with secrets hidden.

    `raw` adds the trial as its file has it. If the file cannot be read as it was, the `error` says so.
    """
    name, kind = _files(results)[trial["path"]]
    stamp = stamp_of(name)
    if results.origin.catalog.files[name].stamp not in ("", stamp):
        return Detail(error="The file has changed since it was read, so its transcript is not shown.")
    try:
        return _detail(name, stamp, results.origin.documents.get(name), kind, int(trial["item"]), raw)
    except Exception as error:  # Transcripts are any JSON, and were not validated on loading.
        return Detail(error=f"The transcript could not be read: {explain(error)}")


@remembered
def _files(results: Results) -> dict[str, tuple[str, str]]:
    return {file.path: (name, file.format) for name, file in results.origin.catalog.files.items()}


@lru_cache(maxsize=4)
def _detail(name: str, stamp: str, data: bytes | None, kind: str, item: int, raw: bool) -> Detail:
    found = vars(formats.detail(_source(name, stamp, data), kind, item))
    shown = {field: redact(value) for field, value in found.items() if raw or field != "raw"}
    shown |= {field: as_text(shown[field]) for field in ("input", "output", "error")}
    return Detail(**shown)


@lru_cache(maxsize=2)
def _source(name: str, stamp: str, data: bytes | None) -> Source:
    return Source(Path(name), data)
