"""Read many files a batch at a time, sharing a long job with other processes where that is allowed."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace

from evalcore.store.catalog import Catalog, compact
from evalcore.store.read import read_batch
from evalcore.store.scan import Found

BATCH_BYTES = 16 * 2**20
BATCH_FILES = 250
WORKER_BYTES = 200 * 2**20
"""A worker takes about as long to start as half of this takes to read."""


def read_all(files: Sequence[Found], workers: int = 0) -> Iterator[Catalog]:
    """A catalog for each batch, in the order of `files`. Workers start from the far end."""
    batches = list(_batches(files))
    workers = min(workers, len(batches) - 1, sum(found.size for found in files) // WORKER_BYTES)
    shared: dict[int, Future[Catalog]] = {}
    with ExitStack() as stack:
        # Workers only save time: whatever they cannot do is done here.
        with suppress(OSError, NotImplementedError, BrokenExecutor):
            if workers > 0:
                pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _become_worker)
                stack.callback(pool.shutdown, wait=False, cancel_futures=True)
                shared = {i: pool.submit(read_batch, batches[i]) for i in reversed(range(len(batches)))}
        for i, batch in enumerate(batches):
            future = shared.pop(i, None)
            if future is None or future.cancel() or future.exception():
                yield read_batch(batch)
            else:
                yield replace(future.result(), trials=compact(future.result().trials))


def _batches(files: Sequence[Found]) -> Iterator[list[Found]]:
    batch: list[Found] = []
    size = 0
    for found in files:
        batch.append(found)
        size += found.size
        if size >= BATCH_BYTES or len(batch) >= BATCH_FILES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _become_worker() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it even if it is killed."""

    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    gc.freeze()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()
