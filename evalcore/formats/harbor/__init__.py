"""Harbor jobs: a folder of trial folders, each with its own `result.json`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from statistics import fmean
from typing import Any, TypeVar

from evalcore.formats import chat, client, common, paths
from evalcore.formats.harbor.models import AgentConfig, Config, Failure, Job, Result, Trajectory
from evalcore.formats.source import BROKEN, NotAResult, Source, Unreadable, adapter, fingerprint
from evalcore.schema import Cause, Detail, Note, Run, Trial

NAME = "Harbor"
T = TypeVar("T")

_LIMITS = {
    *("AgentTimeoutError", "NonZeroAgentExitCodeError", "AgentSafetyRefusalError"),
    *("ContextWindowExceededError", "ContextLengthExceededError", "ContentPolicyViolationError"),
    *("OutputTokenExceededError", "OutputLengthExceededError"),
}
_PROVIDER_FAULT = re.compile(
    r"(Api|API).*|.*(Authentication|ModelNotFound).*|Timeout"
    r"|(NetworkConnection|RateLimit|InternalServer|ServiceUnavailable|BadRequest|NotFound)Error"
)
_NEVER_STARTED = {"EnvironmentStartTimeoutError", "AgentSetupTimeoutError", "SandboxBuildFailedError"}
_NOT_GRADED = re.compile(r"Verifier|RewardFile")


def read(source: Source) -> list[Run] | None:
    if source.has("n_total_trials", "stats"):
        raise NotAResult("a Harbor job's summary: its trials are read from the folders beside it")
    if not source.has("trial_name", "task_name") and not source.has("agent_info", "verifier_result"):
        return None
    result = adapter(Result).validate_python(source.json)
    agent, model = result.agent_info, result.agent_info.model_info
    # A trial's file that was given a name of its own has been taken out of its folder.
    folder = source.path.parent.parent if paths.is_generic(paths.stem(source.path)) else source.path.parent
    job = _job(source, folder)
    running = job is not None and job.finished_at is None
    notes = [Note("Unfinished", "The job is still running or was killed.", True)] * running
    if job and result.reward_valid is None and any(scores.n_errors for scores in job.stats.evals.values()):
        notes.append(Note("Harbor's figure", "This version of Harbor averages unmeasured trials in as 0."))
    run = Run(
        label=f"{agent.name} / {model.name}" if model else agent.name,
        trials=[_trial(source, result)],
        suite=result.source or NAME,
        config=_config(result) | paths.place(folder),
        facts={"model": model and model.name, "agent": agent.name, "agent version": agent.version},
        started=result.started_at,
        reported=_reported(job, result),
        notes=notes,
        unfinished=running,
        group=str(folder),
    )
    return [run]


def _job(source: Source, folder: Path) -> Job | None:
    file = source.beside(folder / "result.json")
    return _read_job(file.path, file.stamp) if file else None


@lru_cache(maxsize=64)
def _read_job(path: Path, stamp: str) -> Job | None:
    """Read once for all of a job's trials. It is rewritten in place, and the trials can do without it."""
    with suppress(*BROKEN):
        return Source(path).parse(Job, keys=["n_total_trials", "stats"])
    return None


def _config(result: Result) -> dict[str, Any]:
    config, model = result.config or Config(), result.agent_info.model_info
    agent = config.agent or AgentConfig()
    return client.client_settings(agent.kwargs) | {
        "provider": model and model.provider,
        "timeout multiplier": config.agent_timeout_multiplier or config.timeout_multiplier,
        "timeout (s)": agent.override_timeout_sec,
    }


def _reported(job: Job | None, result: Result) -> dict[str, float | None]:
    agent, model = result.agent_info, result.agent_info.model_info
    key = "__".join([agent.name, *([model.name] if model else []), result.source or "adhoc"])
    if job is None or (scores := job.stats.evals.get(key)) is None:
        return {}
    metrics = {k: v for metric in scores.metrics for k, v in metric.items() if isinstance(v, int | float)}
    return {
        **{"mean_score" if name == "mean" else f"metric {name}": value for name, value in metrics.items()},
        **{f"pass@{k}": share for k, share in (scores.pass_at_k or {}).items()},
        "trials with a reward": scores.n_trials,
        "trials with an exception": scores.n_errors,
    }


def _trial(source: Source, result: Result) -> Trial:
    steps = result.step_results or []
    spans = _by_step([step.agent_execution for step in steps], result.agent_execution)
    usages = _by_step([step.agent_result for step in steps], result.agent_result)
    failure = _failure(result)
    reward, expectations = _reward(result), _expectations(result)
    answered = common.total(usage.n_output_tokens for usage in usages)
    trial = Trial(
        task=result.task_name,
        uid=fingerprint(NAME, result.id, result.trial_name, result.started_at),
        wall_ms=common.total(
            common.elapsed_ms(s.started_at, s.finished_at, field="agent_execution") for s in spans
        ),
        time_to_first_tool_call_ms=_first_call_ms(source, result, spans[0].started_at) if spans else None,
        prompt_tokens=common.total(usage.n_input_tokens for usage in usages),
        completion_tokens=answered,
        cost_usd=common.total(usage.cost_usd for usage in usages),
        unmeasured=_cause(result, failure, reward, started=bool(spans), replied=bool(answered)),
        # The versions that write a verdict leave invalid trials out. Earlier ones count them as 0.
        uncounted=result.reward_valid is False,
        error=f"{failure.exception_type}: {failure.exception_message or 'no message'}" if failure else None,
        failed_expectations=common.failed(expectations) if len(expectations) > 1 else None,
    )
    trial.update(common.graded(reward or 0))
    return trial


def _by_step(of_steps: list[T | None], of_trial: T | None) -> list[T]:
    """A trial of several steps keeps its times and tokens with each step."""
    return [each for each in of_steps if each] or ([of_trial] if of_trial else [])


def _failure(result: Result) -> Failure | None:
    """The trial's exception, or a step's. One that spoils the measurement goes before a limit."""
    failures = [s.exception_info for s in [result, *(result.step_results or ())] if s.exception_info]
    return min(failures, key=lambda failure: failure.exception_type in _LIMITS, default=None)


def _rewards(result: Result) -> dict[str, float]:
    rewards = result.verifier_result.rewards if result.verifier_result else None
    return {name: value for name, value in (rewards or {}).items() if value is not None}


def _reward(result: Result) -> float | None:
    """The reward named `reward`; else the mean of those that run from 0 to 1."""
    rewards = _rewards(result)
    names = ["reward"] if "reward" in rewards else list(rewards)
    shares = [rewards[name] for name in names if common.is_share(rewards[name])]
    if names and not shares:
        raise Unreadable(f"verifier_result.rewards.{names[0]}: a score must be from 0 to 1")
    return fmean(shares) if shares else None


def _expectations(result: Result) -> list[tuple[str, bool | None]]:
    return [(name, common.held(reward)) for name, reward in _rewards(result).items()]


def _cause(
    result: Result, failure: Failure | None, reward: float | None, *, started: bool, replied: bool
) -> Cause | None:
    kind = failure.exception_type if failure else ""
    if result.reward_valid and reward is not None:
        return None
    if kind == "CancelledError":
        return "interrupted"
    if _PROVIDER_FAULT.fullmatch(kind):
        return "interrupted" if replied else "never reached"
    if kind in _NEVER_STARTED or (kind and kind not in _LIMITS and not started and reward is None):
        return "never reached"
    if _NOT_GRADED.match(kind):
        return "ungraded"
    if result.reward_valid is not False and (reward is not None or kind in _LIMITS):
        return None
    return "harness crashed" if kind and kind not in _LIMITS else "ungraded"


def _trajectories(source: Source, result: Result) -> Iterator[Source]:
    folder = source.path.parent
    steps = [folder / "steps" / Path(step.step_name).name for step in result.step_results or ()]
    return filter(None, (source.beside(home / "agent/trajectory.json") for home in [folder, *steps]))


def _first_call_ms(source: Source, result: Result, start: datetime | None) -> float | None:
    # An agent that is stopped leaves half a trajectory, which takes nothing from the result.
    with suppress(*BROKEN):
        for file in _trajectories(source, result):
            for step in (file.parse(Trajectory, keys=["steps"]) or {"steps": []})["steps"]:
                if step.get("tool_calls") and step.get("source") == "agent":
                    return common.elapsed_ms(start, step.get("timestamp"))
    return None


def detail(source: Source, item: int) -> Detail:
    result = adapter(Result).validate_python(source.json)
    messages: list[Any] = []
    for file in _trajectories(source, result):
        with suppress(*BROKEN):
            messages += [
                m for step in chat.items(chat.fields(file.json).get("steps")) for m in _messages(step)
            ]
    failure = _failure(result)
    return Detail(
        input=next(chat.said_by("user", messages), None),
        output=chat.last_reply(messages),
        error=failure.exception_traceback or failure.exception_message if failure else None,
        expectations=_expectations(result),
        messages=messages,
        raw=client.without_carriers({key: value for key, value in source.json.items() if key != "config"}),
    )


def _messages(step: Any) -> Iterator[Any]:
    if not isinstance(step, dict):
        yield step
        return
    role = "assistant" if step.get("source") == "agent" else step.get("source") or "user"
    calls = chat.calls_of(step, "tool_call_id", "function_name", "arguments")
    yield chat.message(role, chat.parts_text(step.get("message")), calls)
    observation = step.get("observation")
    for seen in chat.items(observation.get("results") if isinstance(observation, dict) else observation):
        result = seen if isinstance(seen, dict) else {"content": seen}
        yield chat.message(
            "tool", chat.parts_text(result.get("content")), answers=result.get("source_call_id")
        )
