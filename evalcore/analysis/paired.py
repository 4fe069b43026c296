"""The statistics of a difference between two arms on shared tasks. See docs/statistics.md."""

from dataclasses import dataclass
from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtri, stdtr, stdtrit

from evalcore.analysis.intervals import UPPER

Interval = tuple[float, float]
_POWER = 0.8
_MOST_SEEDS = 1000


class Sample(NamedTuple):
    """One arm's values, one per task and repeat. Both arms number their tasks alike."""

    task: np.ndarray
    repeat: np.ndarray
    value: np.ndarray


class Spread(NamedTuple):
    """The sampling variance of an estimate."""

    variance: float
    freedom: int

    def around(self, estimate: float) -> Interval:
        half = float(stdtrit(self.freedom, UPPER)) * sqrt(self.variance)
        return estimate - half, estimate + half

    def p_value(self, estimate: float) -> float:
        return float(2 * stdtr(self.freedom, -abs(estimate) / sqrt(self.variance)))


@dataclass(frozen=True)
class Difference:
    tasks: np.ndarray
    """The numbers of the tasks that both arms have a value for."""
    baseline: np.ndarray
    candidate: np.ndarray
    """Each arm's mean on those tasks."""
    suite: Spread | None
    """Over other seeds. `None` if neither arm has repeats."""
    new_tasks: Spread | None
    """Over other tasks. `None` with a single task."""
    runs_disagree: bool
    repeats: float
    """The smaller arm's repeats per task."""

    @property
    def value(self) -> float:
        return float(np.mean(self.candidate - self.baseline))


class _Arm:
    """A sample's moments on the shared tasks."""

    def __init__(self, sample: Sample, tasks: np.ndarray) -> None:
        place = np.full(sample.task.max() + 1, -1)
        place[tasks] = np.arange(len(tasks))
        task, repeat, value = place[sample.task], sample.repeat, sample.value
        if not (shared := task >= 0).all():
            task, repeat, value = task[shared], repeat[shared], value[shared]
        self.n = np.bincount(task)
        self.mean = np.bincount(task, value) / self.n
        self.freedom = int((self.n - 1).sum())
        residual = value - self.mean[task]
        self.variance = np.bincount(task, residual**2) / np.maximum(self.n - 1, 1)
        self.repeats = int(np.count_nonzero(np.bincount(repeat)))
        self.between_runs = 0.0
        if self.freedom:
            self.variance[self.n == 1] = self.variance[self.n > 1].mean()
            sums = np.bincount(repeat, residual * (1 / (self.n * len(tasks)))[task])
            self.between_runs = float((sums**2).sum()) * self.repeats / (self.repeats - 1)


def _shared(baseline: Sample, candidate: Sample) -> np.ndarray:
    ours, theirs = (np.flatnonzero(np.bincount(sample.task)) for sample in (baseline, candidate))
    return np.intersect1d(ours, theirs, assume_unique=True)


def _task_means(sample: Sample) -> np.ndarray:
    return np.asarray(np.bincount(sample.task, sample.value) / np.maximum(np.bincount(sample.task), 1))


def mean_difference(baseline: Sample, candidate: Sample) -> float:
    """The value of `difference` alone, for arms that share a task."""
    tasks = _shared(baseline, candidate)
    return float((_task_means(candidate)[tasks] - _task_means(baseline)[tasks]).mean())


def difference(baseline: Sample, candidate: Sample, *, bounded: bool = True) -> Difference | None:
    """Candidate minus baseline, or `None` if they share no task.

    For a `bounded` metric, in 0–1, small added terms keep an interval open when every trial agrees.
    """
    tasks = _shared(baseline, candidate)
    if not (count := len(tasks)):
        return None
    a, b = arms = _Arm(baseline, tasks), _Arm(candidate, tasks)
    trials = int(min(a.n.sum(), b.n.sum()))
    repeated = [arm for arm in arms if arm.freedom]
    suite, extra, most_freedom = None, 0.0, 2**31
    if repeated:
        share = {arm: float(((arm if arm.freedom else repeated[0]).variance / arm.n).sum()) for arm in arms}
        within = sum(share.values()) / count**2
        explained = sum(share[arm] for arm in repeated) / count**2
        wobble = sum(arm.between_runs for arm in repeated) / explained if explained > 1e-18 else 0
        runs = sum(arm.repeats - 1 for arm in repeated)
        if chdtrc(runs, runs * wobble) < 0.1:
            extra, most_freedom = (wobble - 1) * within, runs
        freedom = min(most_freedom, *(arm.freedom for arm in repeated))
        suite = Spread(within + extra + bounded / trials**2, freedom)
    new_tasks = None
    if count > 1:
        variance = float(np.var(b.mean - a.mean, ddof=1)) / count + extra + bounded / (count * trials)
        new_tasks = Spread(variance, min(count - 1, most_freedom))
    return Difference(tasks, a.mean, b.mean, suite, new_tasks, extra > 0, trials / count)


def ratio(baseline: Sample, candidate: Sample) -> tuple[float, Interval | None] | None:
    """Baseline ÷ candidate of the summed task means, with a delta-method interval on the log scale."""
    tasks = _shared(baseline, candidate)
    a, b = (float(_task_means(sample)[tasks].sum()) for sample in (baseline, candidate))
    if not a or not b:
        return None
    scaled = (
        sample._replace(value=sample.value * (len(tasks) / total))
        for sample, total in ((baseline, a), (candidate, b))
    )
    relative = difference(*scaled, bounded=False)
    spread = (relative.new_tasks or relative.suite) if relative else None
    if spread is None:
        return a / b, None
    low, high = np.exp(spread.around(0))
    return a / b, (float(a / b * low), float(a / b * high))


def more_seeds(found: Difference) -> int | None:
    """Further seeds per arm that would show a true difference of the size seen four times in five."""
    spread = found.suite or found.new_tasks
    if spread is None or abs(found.value) < 1e-9:
        return None
    needed = found.repeats * spread.variance * float(ndtri(UPPER) + ndtri(_POWER)) ** 2 / found.value**2
    more = max(1, int(np.ceil(needed - found.repeats)))
    return more if more <= _MOST_SEEDS else None


def holm(p_values: list[float]) -> list[float]:
    """Holm's step-down adjustment, in the order given."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(p_values), 0, -1))
    return [min(1.0, float(p)) for p in adjusted]
