"""Scan some paths, read what changed, and return `Results`."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from evalcore.formats.source import stamp_of
from evalcore.results import Results
from evalcore.store import index
from evalcore.store.assemble import assemble
from evalcore.store.batches import read_all
from evalcore.store.catalog import Catalog, combine
from evalcore.store.read import read_batch
from evalcore.store.scan import Found, scan

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
_HURRY_FILES = 100


@dataclass(frozen=True)
class Origin:
    """Where a snapshot came from."""

    roots: tuple[Path, ...]
    catalog: Catalog
    unsaved: int = 0
    """Files read or removed since the index was written."""
    unsettled: bool = False
    """A file is broken, but so new that it may still be being written."""
    documents: Mapping[str, bytes] = field(default_factory=dict)
    """The contents of files that are not on disk."""


def load(
    paths: Paths,
    previous: Results | None = None,
    *,
    progress: Callable[[int, int], None] | None = None,
    workers: int = 0,
) -> Results:
    """Read every result file in `paths`, each a file or a directory.

    Only what changed since `previous`, or since the index was written, is parsed. If nothing did, `previous`
    itself comes back. `progress` is called with the files done and to do. Up to `workers` more processes
    share a long read; they import the calling script, which then needs its `if __name__ == "__main__"`.
    """
    roots = roots_of(paths)
    for root in roots:
        if not os.path.lexists(root):
            raise FileNotFoundError(f"no such file or directory: {root}")
    *_, results = snapshots(roots, previous, progress=progress, workers=workers)
    return results


def load_documents(documents: Mapping[str, bytes]) -> Results:
    """Results from the contents of files by name, without touching the disk."""
    now = time.time()
    catalog = read_batch([Found(name, name, "", now, data=data) for name, data in documents.items()])
    return assemble(catalog, origin=Origin((), catalog, documents=dict(documents)))


def roots_of(paths: Paths) -> tuple[Path, ...]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    return tuple(dict.fromkeys(Path(os.path.abspath(os.path.expanduser(path))) for path in listed))


def snapshots(
    roots: tuple[Path, ...],
    previous: Results | None,
    *,
    progress: Callable[[int, int], None] | None = None,
    workers: int = 0,
    partial: bool = False,
    settle_s: float = 0,
    found: dict[str, Found] | None = None,
) -> Iterator[Results]:
    """Yield the up-to-date results last; with `partial`, the newest files' results on the way there.

    With `partial` and many files, costly extras are left for the next call: see `Results.refining`.
    A broken file younger than `settle_s` keeps its earlier reading, if any, and is tried again next time.
    `found` is a scan of the roots, if the caller has made one.
    """
    known: Origin | None = previous.origin if previous and previous.origin.roots == roots else None
    origin = known or Origin(roots, index.restore(roots))
    found = scan(roots) if found is None else found
    stale, hurried = _stale(found, origin.catalog)
    if partial and len(stale) > _HURRY_FILES:
        stale, hurried = [entry._replace(hurry=True) for entry in stale], []
    removed = len(origin.catalog.files.keys() - found.keys())
    catalogs, done, changed, unsettled, due = [origin.catalog], 0, removed, False, 0.0
    for fresh in read_all(stale + hurried, workers):
        broken = {name: file for name, file in fresh.files.items() if file.status == "problem"}
        vanished = {name for name in broken if not os.path.lexists(name)}
        young = {name for name, file in broken.items() if _age(file.modified) < settle_s} - vanished
        as_before = {name for name, file in broken.items() if file == origin.catalog.files.get(name)}
        for name in vanished:
            del found[name]
        news = fresh.files.keys() - young - (as_before - vanished)
        catalogs.append(fresh if len(news) == len(fresh.files) else combine([fresh], news))
        done, changed, unsettled = done + len(fresh.files), changed + len(news), unsettled or bool(young)
        if progress:
            progress(done, len(stale) + len(hurried))
        if partial and done < len(stale) and (now := time.monotonic()) >= due:
            catalogs = [combine(catalogs, found)]
            yield assemble(
                catalogs[0], pending=len(stale) - done, origin=replace(origin, catalog=catalogs[0])
            )
            # Showing progress may take a fifth of the time at most.
            due = time.monotonic() + max(1, 5 * (time.monotonic() - now))
    if previous and known and not changed and not previous.pending and unsettled == known.unsettled:
        yield previous
        return
    catalog = combine(catalogs, found) if changed else origin.catalog
    # Rewriting a large index for every new file would cost more than reading a few files again.
    unsaved = origin.unsaved + changed
    save = unsaved > len(catalog.files) / 100
    yield assemble(catalog, origin=Origin(roots, catalog, 0 if save else unsaved, unsettled))
    if save:
        index.save(roots, catalog)


def _age(modified: float) -> float:
    return abs(time.time() - modified)


def _stale(found: dict[str, Found], catalog: Catalog) -> tuple[list[Found], list[Found]]:
    """The files that are new or changed, newest first; and the others that were read in a hurry."""
    current, stale, hurried = cache(stamp_of), [], []
    for name, entry in found.items():
        file = catalog.files.get(name)
        if (
            file is None
            or file.stamp != entry.stamp
            or file.path != entry.path
            or (file.needs and any(current(path) != was for path, was in file.needs.items()))
        ):
            stale.append(entry)
        elif file.hurried:
            hurried.append(entry)
    return _newest_first(stale), _newest_first(hurried)


def _newest_first(entries: list[Found]) -> list[Found]:
    return sorted(entries, key=lambda entry: (entry.modified, entry.file), reverse=True)
