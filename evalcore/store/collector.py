"""Keep Python's cycle collector out of a parse."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def paused() -> Iterator[None]:
    """JSON has no cycles, and searching a growing document for them takes longer than parsing it."""
    # Only the thread that turns it off turns it on, so it ends as it was however threads interleave.
    if was_on := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
