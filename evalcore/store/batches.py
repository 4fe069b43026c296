"""Read many files a batch at a time, sharing a long job with other processes where that is allowed."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import replace
from queue import SimpleQueue

from evalcore.store.catalog import Catalog, compact
from evalcore.store.read import read_batch
from evalcore.store.scan import Found

BATCH_BYTES = 16 * 2**20
BATCH_FILES = 250
WORKER_BYTES = 200 * 2**20
"""A worker takes about as long to start as half of this takes to read."""


def read_all(files: Sequence[Found], workers: int = 0) -> Iterator[Catalog]:
    """A catalog for each batch: in the order of `files`, unless workers take some from the far end."""
    waiting = deque(_batches(files))
    count = len(waiting)
    workers = min(workers, count - 1, sum(found.size for found in files) // WORKER_BYTES)
    returned: SimpleQueue[Catalog | list[Found]] = SimpleQueue()
    for _ in range(workers):
        threading.Thread(target=_feed_a_worker, args=(waiting, returned), daemon=True).start()
    try:
        for _ in range(count):
            try:
                item: Catalog | list[Found] = waiting.popleft()
            except IndexError:
                item = returned.get()
            yield item if isinstance(item, Catalog) else read_batch(item)
    finally:
        waiting.clear()


def _feed_a_worker(waiting: deque[list[Found]], returned: SimpleQueue[Catalog | list[Found]]) -> None:
    """A worker only saves time: if it cannot start, or dies, its batch goes back unread."""
    spawn = multiprocessing.get_context("spawn")
    with suppress(Exception), ProcessPoolExecutor(1, spawn, _become_worker) as worker:
        while True:
            batch = waiting.pop()  # Raises when none is left.
            result: Catalog | list[Found] = batch
            try:
                read = worker.submit(read_batch, batch).result()
                result = replace(read, trials=compact(read.trials))
            finally:
                returned.put(result)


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
