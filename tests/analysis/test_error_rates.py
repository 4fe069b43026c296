"""Seeded simulations. Task logits are N(0.3, 2²), a gain is +1 logit, wobble is N(0, 0.5²) on a whole repeat."""

import numpy as np
import pytest
from scipy.special import expit

from evalcore.analysis import paired
from evalcore.analysis.shifts import _cuts

DRAWS = 2000


def draw(rng, logits, seeds, wobble):
    chances = expit(logits + rng.normal(0, wobble, (seeds, 1)))
    return (rng.random(chances.shape) < chances).astype(float)


def sample(values):
    repeat, task = np.indices(values.shape)
    return paired.Sample(task.ravel(), repeat.ravel(), values.ravel())


def calls(tasks, seeds, wobble, gain):
    """The shares of comparisons called worse, and better."""
    rng, worse, better = np.random.default_rng(1), 0, 0
    for _ in range(DRAWS):
        logits = rng.normal(0.3, 2, tasks)
        found = paired.difference(
            *(sample(draw(rng, logits + g, n, wobble)) for g, n in zip((0, gain), seeds, strict=True))
        )
        low, high = (found.suite or found.new_tasks).around(found.value)
        worse, better = worse + (high < 0), better + (low > 0)
    return worse / DRAWS, better / DRAWS


def noise(rate):
    """Three standard errors of the gap between two simulations of this size."""
    return 3 * (2 * rate * (1 - rate) / DRAWS) ** 0.5


@pytest.mark.parametrize(
    ("tasks", "seeds", "wobble", "false_calls", "power"),
    [
        (21, (1, 1), 0, 0.029, 0.19),
        (21, (3, 3), 0, 0.035, 0.47),
        (60, (3, 3), 0, 0.049, 0.87),
        (60, (10, 1), 0, 0.039, 0.71),
        (60, (3, 3), 0.5, 0.090, 0.41),
        (60, (5, 5), 0.5, 0.059, 0.64),
    ],
)
def test_the_verdict_keeps_its_error_rates(tasks, seeds, wobble, false_calls, power):
    assert sum(calls(tasks, seeds, wobble, gain=0)) <= false_calls + noise(false_calls)
    assert calls(tasks, seeds, wobble, gain=1)[1] >= power - noise(power)


@pytest.mark.parametrize(("run_noise", "least"), [(0, 0.93), (0.1, 0.88)])
def test_the_speed_interval_covers_the_true_ratio(run_noise, least):
    rng, covered = np.random.default_rng(2), 0
    for _ in range(500):
        tasks = rng.lognormal(7, 0.6, 21)
        a, b = (
            tasks * k * rng.lognormal(0, 0.3, (3, 21)) * rng.lognormal(0, run_noise, (3, 1)) for k in (1.5, 1)
        )
        _, (low, high) = paired.ratio(sample(a), sample(b))
        covered += low < 1.5 < high
    assert covered / 500 >= least


def histories(runs, wobble, drop):
    rng = np.random.default_rng(3)
    for _ in range(500):
        logits = rng.normal(0.3, 2, 60)
        passes = np.r_[draw(rng, logits, runs // 2, wobble), draw(rng, logits - drop, runs // 2, wobble)]
        yield _cuts(np.ones_like(passes), passes, 0)


@pytest.mark.parametrize(
    ("runs", "wobble", "most"), [(4, 0, 0.02), (30, 0, 0.02), (10, 0.5, 0.06), (30, 0.5, 0.04)]
)
def test_a_steady_history_seldom_shows_a_shift(runs, wobble, most):
    assert np.mean([bool(cuts) for cuts in histories(runs, wobble, drop=0)]) <= most


def test_a_lasting_drop_of_fourteen_points_is_found_near_its_place():
    assert np.mean([any(abs(cut - 10) <= 2 for cut in cuts) for cuts in histories(20, 0, drop=1)]) >= 0.9
