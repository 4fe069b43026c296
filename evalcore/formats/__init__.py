"""One module or package per format. Each recognises its files by content and yields the same runs and trials."""

from collections.abc import Iterator
from importlib import import_module
from typing import Protocol, cast

from evalcore.formats.paths import side_file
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


class Format(Protocol):
    NAME: str

    def read(self, source: Source) -> list[Run] | None:
        """The file's runs, or `None` if it is not of this format."""

    def detail(self, source: Source, item: int) -> Detail:
        """What the file holds about the trial with this `item`."""


def _formats() -> Iterator[Format]:
    return (cast(Format, import_module(f"{__name__}.{name}")) for name in _MODULES)


def read(source: Source) -> tuple[str, list[Run]]:
    """The name of the file's format, and its runs. Raises `NotAResult` if no format claims it."""
    if what := side_file(source):
        raise NotAResult(what)
    if not source.data or source.data.isspace():
        raise Unreadable("the file is empty")
    if source.data.startswith(b"version https://git-lfs"):
        raise Unreadable("a Git LFS pointer, not the file itself: run `git lfs pull`")
    for reader in _formats():
        if (runs := reader.read(source)) is not None:
            return reader.NAME, runs
    if source.json is None and source.suffix in (".json", ".jsonl", ".ndjson"):
        raise Unreadable("not JSON: it starts with neither { nor [")
    raise NotAResult("not in a known result format")


def detail(source: Source, name: str, item: int) -> Detail:
    return next(reader for reader in _formats() if name == reader.NAME).detail(source, item)
