"""Load, score, compare and record LLM-agent eval results."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evalcore.analysis.axes import Weights as Weights
    from evalcore.analysis.compare import Comparison as Comparison
    from evalcore.analysis.compare import compare as compare
    from evalcore.analysis.scores import arm_scores as arm_scores
    from evalcore.analysis.scores import score_arms as score_arms
    from evalcore.recording.cases import Case as Case
    from evalcore.recording.cases import load_cases as load_cases
    from evalcore.recording.expectations import CalledTool as CalledTool
    from evalcore.recording.expectations import CalledToolsInOrder as CalledToolsInOrder
    from evalcore.recording.expectations import CalledToolWith as CalledToolWith
    from evalcore.recording.expectations import DidNotCallTool as DidNotCallTool
    from evalcore.recording.expectations import FinalNumberEquals as FinalNumberEquals
    from evalcore.recording.expectations import FinalTextContains as FinalTextContains
    from evalcore.recording.expectations import FinalTextEquals as FinalTextEquals
    from evalcore.recording.expectations import FinalTextMatches as FinalTextMatches
    from evalcore.recording.expectations import NoError as NoError
    from evalcore.recording.expectations import NoToolCalls as NoToolCalls
    from evalcore.recording.expectations import ToolCallCount as ToolCallCount
    from evalcore.recording.failures import TransportError as TransportError
    from evalcore.recording.meta import RunMeta as RunMeta
    from evalcore.recording.outcomes import outcome as outcome
    from evalcore.recording.recorder import RunResults as RunResults
    from evalcore.recording.recorder import save_run as save_run
    from evalcore.recording.reply import Reply as Reply
    from evalcore.recording.runner import run_suite as run_suite
    from evalcore.recording.trial import TrialHandle as TrialHandle
    from evalcore.recording.warn import RecordingWarning as RecordingWarning
    from evalcore.results import Results as Results
    from evalcore.schema import ArmScores as ArmScores
    from evalcore.schema import Problem as Problem
    from evalcore.store.load import load as load
    from evalcore.store.watch import Watcher as Watcher

# Imported on first use, so that `evalcore --help` does not wait for pandas.
_HOMES = {
    "ArmScores": "schema",
    "CalledTool": "recording.expectations",
    "CalledToolWith": "recording.expectations",
    "CalledToolsInOrder": "recording.expectations",
    "Case": "recording.cases",
    "Comparison": "analysis.compare",
    "DidNotCallTool": "recording.expectations",
    "FinalNumberEquals": "recording.expectations",
    "FinalTextContains": "recording.expectations",
    "FinalTextEquals": "recording.expectations",
    "FinalTextMatches": "recording.expectations",
    "NoError": "recording.expectations",
    "NoToolCalls": "recording.expectations",
    "Problem": "schema",
    "RecordingWarning": "recording.warn",
    "Reply": "recording.reply",
    "Results": "results",
    "RunMeta": "recording.meta",
    "RunResults": "recording.recorder",
    "ToolCallCount": "recording.expectations",
    "TransportError": "recording.failures",
    "TrialHandle": "recording.trial",
    "Watcher": "store.watch",
    "Weights": "analysis.axes",
    "arm_scores": "analysis.scores",
    "compare": "analysis.compare",
    "load": "store.load",
    "load_cases": "recording.cases",
    "outcome": "recording.outcomes",
    "run_suite": "recording.runner",
    "save_run": "recording.recorder",
    "score_arms": "analysis.scores",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evalcore' has no attribute {name!r}")
    return getattr(import_module(f"evalcore.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
