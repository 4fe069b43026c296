"""Load, score, compare and record LLM-agent eval results."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evalcore.analysis.compare import Comparison as Comparison
    from evalcore.analysis.compare import compare as compare
    from evalcore.analysis.scores import Weights as Weights
    from evalcore.analysis.scores import arm_scores as arm_scores
    from evalcore.analysis.scores import score_arms as score_arms
    from evalcore.results import Results as Results
    from evalcore.schema import ArmScores as ArmScores
    from evalcore.schema import Problem as Problem
    from evalcore.store.load import load as load
    from evalcore.store.watch import Watcher as Watcher

# Imported on first use, so that `evalcore --help` does not wait for pandas.
_HOMES = {
    "ArmScores": "schema",
    "Comparison": "analysis.compare",
    "Problem": "schema",
    "Results": "results",
    "Watcher": "store.watch",
    "Weights": "analysis.scores",
    "arm_scores": "analysis.scores",
    "compare": "analysis.compare",
    "load": "store.load",
    "score_arms": "analysis.scores",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evalcore' has no attribute {name!r}")
    return getattr(import_module(f"evalcore.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
