"""Follow some paths in a background thread. Events only hurry the next scan, so a missed one heals."""

import logging
import os
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

import pyarrow as pa
from watchdog import events
from watchdog.observers import Observer

from evalcore.results import Results
from evalcore.store.assemble import assemble
from evalcore.store.catalog import Catalog
from evalcore.store.load import Origin, Paths, roots_of, snapshots
from evalcore.store.scan import Found, scan

SETTLE_S = 3.0
"""How long a file may stay broken and unchanged before it is a problem."""
_TICK_S = 0.5
_ANYTHING = ""
"""The name that every file ends in."""
# Opening and reading raise events too, and would have the watcher wake itself.
_CHANGES: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileMovedEvent, events.FileDeletedEvent),
    *(events.DirCreatedEvent, events.DirMovedEvent, events.DirDeletedEvent),
]


class Watcher(events.FileSystemEventHandler):
    """Keeps `results` current until `stop`. The paths need not exist yet. Also a context manager.

    `on_change` is called in the watcher's thread with each new snapshot that is complete.
    """

    def __init__(self, paths: Paths, on_change: Callable[[Results], object] | None = None) -> None:
        self._on_change = on_change
        self.roots = roots_of(paths)
        self.results: Results = assemble(Catalog(), pending=1, origin=Origin((), Catalog()))
        """The latest snapshot. It is replaced, never changed."""
        self._changed = threading.Event()
        self.stopped = threading.Event()
        self._observer = Observer()
        self._touched: deque[str] = deque()
        self._found: dict[str, Found] = {}
        self._watched: list[tuple[str, int]] = []
        self._thread = threading.Thread(target=self._follow, name="evalcore-watcher", daemon=True)
        self._observer.start()
        self._thread.start()

    def stop(self) -> None:
        self.stopped.set()
        self._changed.set()
        self._observer.stop()
        self._thread.join(timeout=1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = [] if event.is_directory else [event.src_path, event.dest_path]
        self._touched.extend([os.path.basename(os.fsdecode(path)) for path in paths if path] or [_ANYTHING])
        self._changed.set()

    def _follow(self) -> None:
        scan_at = 0.0
        while not self.stopped.is_set():
            due = self._rewatch() or time.monotonic() >= scan_at
            if due or self._changed.is_set():
                self._changed.clear()
                began = time.monotonic()
                is_new = self._reload(everything=due)
                # A full scan soon follows any change. Those that find nothing get half a percent of the time.
                idle = due and not is_new and not self.results.origin.unsettled
                wait = max(_TICK_S, idle * 200 * (time.monotonic() - began))
                scan_at = time.monotonic() + wait if due else min(scan_at, time.monotonic() + SETTLE_S / 3)
            if self._changed.wait(_TICK_S):
                self.stopped.wait(0.03)  # Let the rest of a write, or of a burst, arrive.

    def _reload(self, *, everything: bool) -> bool:
        """Whether there is a new snapshot."""
        before = weakref.ref(self.results)
        try:
            self._scan(everything=everything)
            self._read()
            if self._on_change and self.results is not before() and not self.stopped.is_set():
                self._on_change(self.results)
        except Exception:
            logging.getLogger(__name__).exception("Could not reload the results; trying again")
            self.stopped.wait(SETTLE_S)
        return self.results is not before()

    def _scan(self, *, everything: bool) -> None:
        """After events, look only at the files that they name, and at those that have come or gone."""
        names = tuple({self._touched.popleft() for _ in range(len(self._touched))})
        known = {} if everything or len(names) > 100 else self._found
        self._found = scan(
            self.roots, {file: seen for file, seen in known.items() if not file.endswith(names)}
        )

    def _read(self) -> None:
        """For a while there are two snapshots, so free memory goes back to the system before and after."""
        pool = pa.default_memory_pool()
        pool.release_unused()
        steps = snapshots(self.roots, self.results, partial=True, settle_s=SETTLE_S, found=self._found)
        for results in steps:
            self.results = results
            if self.stopped.is_set():
                return
            if results.pending:
                pool.release_unused()
        pool.release_unused()

    def _rewatch(self) -> bool:
        """Point the observer at what the roots are now, if that changed: it follows no link or new folder."""
        folders = [found for root in self.roots if (found := _folder(root))]
        if folders == self._watched:
            return False
        self._watched = folders
        self._observer.unschedule_all()
        for folder, _ in folders:
            with suppress(OSError):  # Out of watches, or gone again: the periodic scan still covers it.
                self._observer.schedule(self, folder, recursive=True, event_filter=_CHANGES)
        return True


def _folder(root: Path) -> tuple[str, int] | None:
    with suppress(OSError):
        if root.is_dir():
            return os.path.realpath(root), root.stat().st_ino
    return None
