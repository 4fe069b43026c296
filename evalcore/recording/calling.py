"""Call a plain or async function to its end, or until its time is spent."""

import asyncio
import contextvars
import ctypes
import inspect
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from math import inf
from threading import Event, Lock, Thread
from typing import Any, ClassVar

_GRACE_S = 0.5


class OutOfTime(Exception):
    """The function had not returned by its limit."""


def call(function: Callable[[], Any], *, limit_s: float | None = None) -> Any:
    """What `function` returns, awaited if need be. With a limit, a plain one runs in another thread."""
    deadline = inf if limit_s is None else time.perf_counter() + limit_s
    value = function() if limit_s is None else _in_thread(function, deadline)
    return _on_loop(value, deadline) if inspect.isawaitable(value) else value


def _in_thread(function: Callable[[], Any], deadline: float) -> Any:
    answer: Future[Any] = Future()

    def work() -> None:
        try:
            answer.set_result(function())
        except BaseException as error:
            answer.set_exception(error)

    # A daemon, unlike an executor's thread, cannot keep the program from exiting.
    thread = Thread(target=contextvars.copy_context().run, args=[work], name="evalcore-call", daemon=True)
    thread.start()
    try:
        return _result(answer, deadline)
    finally:
        if not answer.done():
            _stop(thread)


class _Loop(Thread):
    """One event loop for the whole process, since an async client stays bound to the first that used it.

    It has its own thread because the caller's may be running a loop already, as a notebook's is.
    """

    _current: ClassVar["_Loop | None"] = None
    _lock = Lock()

    def __init__(self) -> None:
        super().__init__(name="evalcore-loop", daemon=True)
        self.loop = asyncio.new_event_loop()
        self.retired = False

    @classmethod
    def shared(cls) -> "_Loop":
        with cls._lock:
            if cls._current is None or cls._current.retired or not cls._current.is_alive():
                cls._current = cls()
                cls._current.start()
            return cls._current

    def retire_if_blocked(self) -> None:
        responded = Event()
        self.loop.call_soon_threadsafe(responded.set)
        if not responded.wait(_GRACE_S):
            self.retired = True
            self.loop.call_soon_threadsafe(self.loop.stop)
            _stop(self)

    def run(self) -> None:
        while not self.retired:
            # asyncio lets these two out of any task, and they would take the loop with them.
            with suppress(SystemExit, KeyboardInterrupt):
                self.loop.run_forever()


def _on_loop(awaitable: Awaitable[Any], deadline: float) -> Any:
    answer: Future[Any] = Future()

    async def work() -> None:
        try:
            answer.set_result(await awaitable)
        except BaseException as error:
            answer.set_exception(error)

    thread = _Loop.shared()
    task = asyncio.run_coroutine_threadsafe(work(), thread.loop)
    try:
        return _result(answer, deadline)
    finally:
        if not answer.done():
            task.cancel()
            # Slow cleaning up is harmless. A blocked loop would spend the next trial's time.
            wait([answer], _GRACE_S)
            thread.retire_if_blocked()


def _result(answer: Future[Any], deadline: float) -> Any:
    # In short waits, because Windows delivers Ctrl-C only between them.
    while not wait([answer], min(0.1, max(0, deadline - time.perf_counter()))).done:
        if time.perf_counter() >= deadline:
            raise OutOfTime
    return answer.result()


def _stop(thread: Thread) -> None:
    """Raise `SystemExit` in a thread when it next runs Python, so that it does not slow later trials."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(
        ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit)
    )
