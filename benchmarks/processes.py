"""Run commands and servers as whole processes, and watch their time and memory from outside."""

import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import psutil

EVALCORE = (sys.executable, "-m", "evalcore")
PATIENCE_S = 600
Command = Sequence[str | Path]


class Usage(NamedTuple):
    seconds: float
    peak_mb: float
    output: bytes


def environment(home: Path) -> dict[str, str]:
    """Both sides keep their caches and state in `home`, and may keep compiled modules."""
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return inherited | dict.fromkeys(("EVALCORE_CACHE", "XDG_CACHE_HOME", "XDG_DATA_HOME"), str(home))


class Watched:
    """A process with its children. Their resident memory is read every 10 ms until the block ends."""

    def __init__(self, command: Command, home: Path) -> None:
        self._output, self._errors = TemporaryFile(), TemporaryFile()  # noqa: SIM115
        self.began = time.perf_counter()
        self.process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=self._output, stderr=self._errors, env=environment(home)
        )
        self._family = [psutil.Process(self.process.pid)]
        self.peak_mb = 0.0
        self._ended = threading.Event()
        threading.Thread(target=self._sample, daemon=True).start()

    def __enter__(self) -> "Watched":
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        for member in self._family:
            with suppress(psutil.Error):
                member.kill()
        self.process.wait()
        self._output.close()
        self._errors.close()

    def _sample(self) -> None:
        samples = 0
        while not self._ended.wait(0.01):
            with suppress(psutil.Error):
                # Listing children is dear, and the time comes out of what is being measured.
                if samples % 50 == 0:
                    self._family = [self._family[0], *self._family[0].children(recursive=True)]
                self.peak_mb = max(self.peak_mb, self.memory_mb())
            samples += 1

    def _total(self, figure: Callable[[psutil.Process], float]) -> float:
        total = 0.0
        for member in self._family:
            with suppress(psutil.NoSuchProcess):
                total += figure(member)
        return total

    def memory_mb(self) -> float:
        return self._total(lambda member: member.memory_info().rss) / 1e6

    def core_share(self, seconds: float) -> float:
        """How much of one core it uses over the next while."""
        before = self._total(lambda member: sum(member.cpu_times()[:2]))
        time.sleep(seconds)
        return (self._total(lambda member: sum(member.cpu_times()[:2])) - before) / seconds

    def settle(self) -> None:
        self.wait_until(lambda: self.core_share(0.3) < 0.25)

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise self._failure()
            time.sleep(0.02)

    def finish(self) -> Usage:
        code = self.process.wait()
        seconds = time.perf_counter() - self.began
        if code:
            raise self._failure()
        self._output.seek(0)
        return Usage(seconds, self.peak_mb, self._output.read())

    def _failure(self) -> RuntimeError:
        self._errors.seek(0)
        said = self._errors.read()[-2000:].decode(errors="replace")
        return RuntimeError(f"{self.process.args!r} failed or stalled (exit {self.process.poll()}):\n{said}")


def run(command: Command, home: Path) -> Usage:
    with Watched(command, home) as watched:
        return watched.finish()


@contextmanager
def serving(command: Command, home: Path) -> Iterator[tuple[Watched, str]]:
    """Start a server on a free loopback port. Yields it and its host and port, as soon as it listens."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()

    def listens() -> bool:
        with socket.socket() as client:
            return client.connect_ex(address) == 0

    with Watched([*command, "--port", str(address[1])], home) as server:
        server.wait_until(listens)
        yield server, f"127.0.0.1:{address[1]}"


def dashboard(folder: Path) -> Command:
    return [*EVALCORE, "serve", folder, "--no-browser"]
