"""Figures against their targets, as Markdown."""

import platform
import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import median

import psutil

from benchmarks.workloads import Bench

HEAD = "| Work | evalcore | Baseline | Ratio | Target | Result |\n|---|--:|--:|--:|---|---|"
_PACKAGES = ("evalcore-dashboard", "streamlit", "pandas", "pyarrow", "pydantic", "plotly")


@dataclass(frozen=True)
class Row:
    """The medians of `ours` and `theirs` are shown. Lower is better for every figure."""

    work: str
    unit: str
    ours: Sequence[float]
    theirs: Sequence[float] = ()
    baseline: str = ""
    most: float | None = None
    """The target, in `unit`."""
    most_ratio: float | None = None
    """The target, as ours over theirs."""
    faster: float | None = None
    """The target, as theirs over ours."""

    def __str__(self) -> str:
        ours, baseline, shown = median(self.ours), "", ""
        targets = {} if self.most is None else {f"≤ {self.most:,g} {self.unit}": ours <= self.most}
        if self.theirs:
            ratio = ours / median(self.theirs)
            baseline = f"{self._text(median(self.theirs))} ({self.baseline})"
            shown = f"{1 / ratio:.2f}× as fast" if self.faster else f"{ratio:.2f}×"
            if self.most_ratio:
                targets[f"≤ {self.most_ratio:g}×"] = ratio <= self.most_ratio
            if self.faster:
                targets[f"≥ {self.faster:g}× as fast"] = 1 / ratio >= self.faster
        result = "" if not targets else "met" if all(targets.values()) else "MISSED"
        return f"| {' | '.join([self.work, self._text(ours), baseline, shown, ', '.join(targets), result])} |"

    def _text(self, figure: float) -> str:
        return f"{figure:,.0f} {self.unit}" if figure >= 100 else f"{figure:.3g} {self.unit}"


def conditions(bench: Bench, chromium: str | None) -> Iterable[str]:
    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):  # Linux names its processor only here.
        processor = Path("/proc/cpuinfo").read_text().split("model name\t: ")[1].splitlines()[0]
    memory = psutil.virtual_memory().total / 2**30
    yield f"Machine: {processor}, {psutil.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}."
    versions = [f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in _PACKAGES)]
    ask = "from importlib.metadata import version; print('inspect-ai', version('inspect-ai'))"
    for command in ([bench.inspect_python, "-c", ask], *([[chromium, "--version"]] if chromium else [])):
        versions += [" ".join(subprocess.run(command, capture_output=True, text=True).stdout.split()[:2])]
    yield f"Versions: {', '.join(filter(None, versions))}."
    yield f"Simulated workloads, read from the page cache. Repeats: {bench.repeats}; figures are medians."
    if bench.quick:
        yield "Quick run: the targets are meant for the full sizes."
