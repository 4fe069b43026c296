"""The settings of one benchmark run, and its workloads on disk."""

import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from benchmarks import records

PEERS = Path(__file__).parent / "peers"
_ADDED = "added-"


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def write(folder: Path, files: records.Files) -> None:
    for name, content in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@contextmanager
def added(folder: Path, name: str, content: bytes) -> Iterator[Path]:
    """One more file in a workload, for a while."""
    path = folder / f"{_ADDED}{name}"
    try:
        path.write_bytes(content)
        yield path
    finally:
        path.unlink(missing_ok=True)


@dataclass(frozen=True)
class Bench:
    work: Path
    """Holds the workloads, which a later run may use again."""
    scratch: Path
    repeats: int
    quick: bool
    inspect_python: str

    def size(self, full: int) -> int:
        return min(full, max(24, full // 50)) if self.quick else full

    def fresh(self) -> Path:
        return Path(mkdtemp(dir=self.scratch))

    def workload(self, name: str, files: records.Files) -> Path:
        return self._kept(name, lambda folder: write(folder, files))

    def year(self, runs: int) -> Path:
        return self.workload(f"records-{runs}", records.year(runs))

    def inspect_logs(self, count: int, name: str = "") -> Path:
        command = [self.inspect_python, str(PEERS / "inspect_logs.py")]
        return self._kept(
            f"inspect-{name}{count}",
            lambda folder: subprocess.run([*command, str(folder), str(count), name], check=True),
        )

    def later_logs(self) -> list[tuple[str, bytes]]:
        """Six logs to add, of the models new-000 to new-005."""
        return [(path.name, path.read_bytes()) for path in sorted(self.inspect_logs(6, "new").iterdir())]

    def _kept(self, name: str, make: Callable[[Path], object]) -> Path:
        folder, draft = self.work / name, self.work / f"{name}.draft"
        if not folder.exists():
            note(f"Generating {name}")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            make(draft)
            draft.rename(folder)
        for left_behind in folder.glob(f"{_ADDED}*"):
            left_behind.unlink()
        # Whichever side goes first must not be the one that waits for the disk.
        for path in filter(Path.is_file, folder.rglob("*")):
            path.read_bytes()
        return folder
