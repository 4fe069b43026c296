"""The score axes and kinds of time, and the composite that weighs the axes."""

from dataclasses import astuple, dataclass, fields
from math import isfinite

import numpy as np
import pandas as pd

TIMES = ("time_to_first_tool_call_ms", "time_to_first_token_ms", "wall_ms")


@dataclass(frozen=True)
class Weights:
    """What each axis weighs in the composite. Only the proportions matter."""

    tool_accuracy: float = 0.4
    loop_avoidance: float = 0.3
    task_completion: float = 0.2

    def __post_init__(self) -> None:
        weights = astuple(self)
        if not all(isfinite(weight) and weight >= 0 for weight in weights) or not any(weights):
            raise ValueError("weights must be 0 or more, and at least one above 0")

    @classmethod
    def parse(cls, text: str) -> "Weights":
        """From three numbers with commas between them, in the order of the fields."""
        tool, loop, passing = map(float, text.split(","))
        return cls(tool, loop, passing)


DEFAULT_WEIGHTS = Weights()
COMPOSITE_AXES = [field.name for field in fields(Weights)]
# Each score axis is the mean of one column of the trials.
AXES = {
    "task_completion": "passed",
    "mean_score": "score",
    "tool_accuracy": "tool_match_score",
    "loop_avoidance": "loop_free",
}
GUARDS = ("loop_detected", "stagnation_detected", "iterations")


def loop_free(trials: pd.DataFrame) -> np.ndarray:
    """1 or 0 for a trial that could loop, having tripped a guard or taken two turns of tools; else NaN."""
    loop, stalled = (trials[name].to_numpy(bool, na_value=False) for name in GUARDS[:2])
    guarded = (trials["loop_detected"].notna() | trials["stagnation_detected"].notna()).to_numpy()
    long_enough = trials["iterations"].to_numpy(np.int32, na_value=0) >= 2
    tripped = loop | stalled
    return np.where(tripped | (guarded & long_enough), ~tripped, np.nan)


def composite(scores: pd.DataFrame, weights: Weights) -> "pd.Series[float]":
    """The weighted mean of the axes that each row has. An absent axis claims no weight."""
    axes, weight = scores.reindex(columns=COMPOSITE_AXES).to_numpy(float), np.array(astuple(weights))
    in_use = ~np.isnan(axes) @ weight
    return pd.Series(np.nan_to_num(axes) @ weight / np.where(in_use > 0, in_use, np.nan), index=scores.index)


def continuity(passed: np.ndarray, score: np.ndarray) -> np.ndarray:
    """Each trial's vote on whether scores are continuous. They are if the votes add up to more than 0.

    That is, most are fractions and passing only means a perfect score. The pass rate is then blind to a fall
    from 0.9 to 0.3, so arms are ranked and compared by score.
    """
    fraction = (score > 0) & (score < 1 - 1e-6)
    return np.select([fraction & (passed == 1), fraction, ~np.isnan(score)], [-np.inf, 1, -1], 0)
