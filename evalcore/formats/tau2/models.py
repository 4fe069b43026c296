"""The parts of tau2's results that are read on loading."""

from datetime import datetime
from typing import Any, Required

from typing_extensions import TypedDict

from evalcore.formats.common import Dollars, Id, Reward, Seconds, Skipped
from evalcore.schema import Count, Int64


class Usage(TypedDict, total=False):
    prompt_tokens: Count | None
    completion_tokens: Count | None


class Message(TypedDict, total=False):
    role: str
    timestamp: datetime | None
    tool_calls: list[Skipped] | None
    usage: Usage | None


class RewardInfo(TypedDict, total=False):
    reward: Required[Reward]
    reward_breakdown: dict[str, float] | None


class Fault(TypedDict, total=False):
    error: Any
    error_type: str | None


class Simulation(TypedDict, total=False):
    id: Id | None
    task_id: Required[Id]
    trial: Count | None
    seed: Int64 | None
    start_time: datetime | None
    duration: Seconds | None
    termination_reason: Required[str]
    agent_cost: Dollars | None
    reward_info: RewardInfo | None
    messages: list[Message] | None
    info: Fault | None


class Party(TypedDict, total=False):
    implementation: Required[str]
    llm: str | None
    llm_args: dict[str, Any] | None


class Environment(TypedDict):
    domain_name: str


class Info(TypedDict, total=False):
    agent_info: Required[Party]
    user_info: Party | None
    environment_info: Required[Environment]
    num_trials: Count | None
    max_steps: Count | None
    max_errors: Count | None
    retrieval_config: Any
    git_commit: str | None


class Task(TypedDict):
    id: Id


class Results(TypedDict, total=False):
    timestamp: datetime | None
    info: Required[Info]
    tasks: Required[list[Task]]
    simulations: list[Simulation] | None
