"""The parts of Harbor's trial, job and trajectory files that are read on loading."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict
from typing_extensions import TypedDict

from evalcore.formats.common import Dollars, Figure, Id, Skipped
from evalcore.schema import Count


class Model(BaseModel):
    model_config = ConfigDict(defer_build=True, protected_namespaces=())


class Span(Model):
    started_at: datetime | None = None
    finished_at: datetime | None = None


class Usage(Model):
    n_input_tokens: Count | None = None
    n_output_tokens: Count | None = None
    cost_usd: Dollars | None = None


class Failure(Model):
    exception_type: str
    exception_message: str | None = None
    exception_traceback: str | None = None


class Stage(Model):
    agent_execution: Span | None = None
    agent_result: Usage | None = None
    exception_info: Failure | None = None


class Step(Stage):
    step_name: str = ""


class ModelInfo(Model):
    name: str
    provider: str | None = None


class AgentInfo(Model):
    name: str
    version: Id | None = None
    model_info: ModelInfo | None = None


class AgentConfig(Model):
    kwargs: dict[str, Any] | None = None
    override_timeout_sec: Figure | None = None


class Config(Model):
    agent: AgentConfig | None = None
    timeout_multiplier: Figure | None = None
    agent_timeout_multiplier: Figure | None = None


class Verdict(Model):
    rewards: dict[str, Figure | None] | None = None


class Result(Stage):
    id: str | None = None
    task_name: Id
    trial_name: str
    source: str | None = None
    config: Config | None = None
    agent_info: AgentInfo
    verifier_result: Verdict | None = None
    reward_valid: bool | None = None
    started_at: datetime | None = None
    step_results: list[Step] | None = None


class Scores(Model):
    n_trials: Count | None = None
    n_errors: Count | None = None
    metrics: tuple[dict[str, Any], ...] = ()
    pass_at_k: dict[str, Figure] | None = None


class Stats(Model):
    evals: dict[str, Scores]


class Job(Model):
    n_total_trials: Count
    finished_at: datetime | None = None
    stats: Stats


class TrajectoryStep(TypedDict, total=False):
    source: str | None
    timestamp: datetime | None
    tool_calls: list[Skipped] | None


class Trajectory(TypedDict):
    steps: list[TrajectoryStep]
