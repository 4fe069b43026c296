"""Read one trial's transcript from its file, when it is asked for."""

from functools import lru_cache
from pathlib import Path

import pandas as pd

from evalcore import formats
from evalcore.formats.source import Source, stamp_of
from evalcore.redact import redact
from evalcore.results import Results
from evalcore.schema import Detail
from evalcore.store.read import explain


def read_detail(results: Results, trial: "pd.Series") -> Detail:
    """The input, expectations and transcript of a row of `results.trials`, with secrets hidden.

    If the file can no longer be read as it was, the detail's `error` says so.
    """
    files = results.origin.catalog.files
    run = results.runs[results.runs["run"] == trial["run"]].iloc[0]
    name = run["file"]
    if run["path"] != trial["path"]:
        name = next(name for name, file in files.items() if file.path == trial["path"])
    stamp = stamp_of(name)
    if files[name].stamp not in ("", stamp):
        return Detail(error="The file has changed since it was read, so its transcript is not shown.")
    try:
        return _detail(name, stamp, run["format"], int(trial["item"]))
    except Exception as error:  # Transcripts are any JSON, and were not validated on loading.
        return Detail(error=f"The transcript could not be read: {explain(error)}")


@lru_cache(maxsize=4)
def _detail(name: str, stamp: str, kind: str, item: int) -> Detail:
    found = formats.detail(_source(name, stamp), kind, item)
    return Detail(**{field: redact(value) for field, value in vars(found).items()})


@lru_cache(maxsize=2)
def _source(name: str, stamp: str) -> Source:
    return Source(Path(name))
