"""Which files may be results at all, going by their names and where they lie."""

import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from evalcore.formats.source import BROKEN, Source

RESULT_SUFFIXES = {".json", ".jsonl", ".ndjson", ".eval", ".csv", ".tsv", ".parquet"}
"""A file with one of these has to be readable. Any other is a result only if it starts like one."""
_SUFFIXES = RESULT_SUFFIXES | {".txt", ".out"}
# eval-core names a file after its model, and "./model.gguf" gives ".-model.gguf_…". "._" is macOS's.
_DOTTED_RECORD = re.compile(r"\.(?!_).*_\d{8}-\d{6}\.json")
_HARBOR_SIDE = re.compile(
    r"__[^/]+/(?=(?:agent|verifier|artifacts|steps)/|(?:config\.json|lock\.json|exception\.txt)$)"
)
_TERMINAL_BENCH_TRIAL = re.compile(r"/([^/]+)/\1\.\d+-of-\d+[^/]*/")


def is_hidden(name: str) -> bool:
    # "~$" marks the lock file of an open spreadsheet.
    return name.startswith((".", "~$")) and not _DOTTED_RECORD.fullmatch(name)


def is_candidate(name: str) -> bool:
    _, dot, suffix = name.rpartition(".")
    # In "gpt-5.4-nano" the dot starts no extension.
    return not dot or f".{suffix.lower()}" in _SUFFIXES or not (suffix.isalnum() and suffix[0].isalpha())


def side_file(source: Source) -> str | None:
    """What the file is, if it lies among the logs and artifacts of a trial: those can hold anything."""
    path = source.path.as_posix()
    if "-of-" in path and _TERMINAL_BENCH_TRIAL.search(path):
        return "a file of one Terminal-Bench trial, which counts in its run's results.json"
    for match in _HARBOR_SIDE.finditer(path):
        for name in ("config.json", "result.json"):
            mark = source.beside(Path(path[: match.end()] + name))
            if mark and _is_harbors(mark.path, mark.stamp):
                return "a side file of a Harbor trial"
    return None


@lru_cache(maxsize=64)
def _is_harbors(path: Path, stamp: str) -> bool:
    """Other projects have a `config.json` and `artifacts` too. One that says nothing yet may be Harbor's."""
    with suppress(*BROKEN):
        head = Source(path).head
        return '"trial_name"' in head or '"n_total_trials"' in head or not head.strip()
    return True
