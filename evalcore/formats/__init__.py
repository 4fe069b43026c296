"""One module or package per format. Each recognises its files by content and yields the same runs and trials."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Protocol, cast

from evalcore.formats.candidates import RESULT_SUFFIXES, side_file
from evalcore.formats.source import NotAResult, Source, Unreadable
from evalcore.schema import Detail, Run

# In the order they are asked. The first three claim their large files without building the whole JSON
# value, which the others then share. A table is any list of rows, so it comes last.
_MODULES = (
    "eval_core",
    "inspect",
    "tau2",
    "gglib",
    "promptfoo",
    "harbor",
    "terminal_bench",
    "tau_bench",
    "vllm",
    "llmperf",
    "table",
)
_UNKNOWN = "not in a known result format"


class Format(Protocol):
    NAME: str

    def read(self, source: Source) -> list[Run] | None:
        """The file's runs, or `None` if it is not of this format."""

    def detail(self, source: Source, item: int) -> Detail:
        """What the file holds about the trial with this `item`."""


def _formats() -> Iterator[Format]:
    """Each is imported only once those before it have turned a file down."""
    return map(_format, _MODULES)


@cache
def _format(module: str) -> Format:
    return cast(Format, import_module(f"{__name__}.{module}"))


def read(source: Source) -> tuple[str, list[Run]]:
    """The name of the file's format, and its runs. Raises `NotAResult` if no format claims it."""
    if what := side_file(source):
        raise NotAResult(what)
    if source.suffix not in RESULT_SUFFIXES:
        _check_start(source)
    if not source.data or source.data.isspace():
        raise Unreadable("the file is empty")
    if source.data.startswith(b"version https://git-lfs"):
        raise Unreadable("a Git LFS pointer, not the file itself: run `git lfs pull`")
    for reader in _formats():
        if reader.NAME == "table":
            _check_may_be_table(source)
        if (runs := reader.read(source)) is not None:
            return reader.NAME, runs
    raise NotAResult(_UNKNOWN)


def _check_start(source: Source) -> None:
    """Turn down notes, logs and programs by their first bytes, before a reader can find fault with them."""
    from evalcore.formats.table import starts_as_table

    try:
        head = source.head
    except Unreadable as error:
        raise NotAResult(str(error)) from None
    if not (source.opens_as_json or head.startswith(("PK", "PAR1")) or starts_as_table(source)):
        raise NotAResult(_UNKNOWN if head.strip() else "the file is empty")


def _check_may_be_table(source: Source) -> None:
    """JSON below a comment would pass for CSV, and result files that were joined into one for rows."""
    if source.json is None and source.suffix in (".json", ".jsonl", ".ndjson"):
        raise Unreadable("not JSON: it starts with neither { nor [")
    first = source.json[0] if source.rows_have() else {}
    if not any(isinstance(value, dict | list) for value in first.values()):
        return
    alone = Source(source.path.with_name("first.json"), json.dumps(first).encode())
    for reader in _formats():
        runs: object = None
        with suppress(Exception):  # Whatever the item is then, it is not a file of this format.
            runs = reader.NAME != "table" and reader.read(alone)
        if runs:
            raise Unreadable(
                f"{reader.NAME} results joined into a JSON list or JSON lines: save each as a .json file of its own"
            )


def detail(source: Source, name: str, item: int) -> Detail:
    return next(reader for reader in _formats() if name == reader.NAME).detail(source, item)


def names() -> list[str]:
    return [reader.NAME for reader in _formats()]
