"""The server's one watcher, which all tabs share."""

import gc
import sys
import threading
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4
from weakref import WeakKeyDictionary

from starlette.responses import PlainTextResponse

from evalcore import locations

if TYPE_CHECKING:
    from evalcore.results import Results
    from evalcore.store.watch import Watcher

_lock = threading.Lock()
_watcher: "Watcher | None" = None
_versions: "WeakKeyDictionary[Results, str]" = WeakKeyDictionary()


def watcher(switch_to: Sequence[str | Path] = ()) -> "Watcher":
    """The watcher of the paths on the command line, or of those last switched to."""
    from evalcore.store.watch import Watcher

    global _watcher
    with _lock:
        if switch_to or _watcher is None:
            if _watcher:
                _watcher.stop()
            paths = switch_to or sys.argv[1:] or [locations.default_results() or locations.SAMPLE]
            _watcher = Watcher(paths, on_change=_score)
        return _watcher


def version(results: "Results") -> str:
    """A name that no other snapshot has, not even one of an earlier server."""
    return _versions.setdefault(results, uuid4().hex)


async def latest_version(_: object) -> PlainTextResponse:
    """What every open tab keeps asking: see follow.js."""
    return PlainTextResponse(version(watcher().results))


def _score(results: "Results") -> None:
    """Start on what most screens need while the tabs have yet to notice the change."""
    from evalcore.analysis.runs import leading_arms
    from evalcore.analysis.scores import score_arms
    from evalcore.views.flags import unsteady

    score_arms(results)
    unsteady(results)
    leading_arms(results)


def _start() -> None:
    """Begin reading before the first tab opens, and show how far that is in the terminal."""
    started = watcher()
    from rich.progress import Progress

    # Have the screens ready for the first tab, and spare every later collection a walk through their imports.
    import_module("draw").warm_up()
    import_module("screens.compare")
    gc.freeze()

    with Progress(transient=True, disable=not sys.stdout.isatty()) as bar:
        task = bar.add_task("Reading results", total=None)
        while started.results.pending and not started.stopped.wait(0.2):
            results = started.results
            bar.update(task, completed=results.files - results.pending, total=results.files)


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    # A page gives up the interpreter lock often, and would wait 5 ms each time while files are being read.
    sys.setswitchinterval(0.0005)
    threading.Thread(target=_start, daemon=True).start()
    yield
    watcher().stop()
