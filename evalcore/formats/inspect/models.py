"""The parts of an Inspect log that are read on loading. Transcripts are skipped."""

from datetime import datetime
from typing import Annotated, Any, Required

from pydantic import Field
from typing_extensions import TypedDict

from evalcore.formats.common import Dollars, Id, Seconds, Skipped
from evalcore.schema import Count


class Score(TypedDict, total=False):
    value: Any


class Usage(TypedDict, total=False):
    input_tokens: Count | None
    output_tokens: Count | None
    total_cost: Dollars | None


class Error(TypedDict, total=False):
    message: str | None
    traceback: str | None


class Limit(TypedDict):
    type: str


class Event(TypedDict, total=False):
    event: str
    timestamp: datetime | None
    error: Any


class Sample(TypedDict, total=False):
    """A sample, or its row in the summaries, which has no `events` and plain text for errors and limits."""

    id: Required[Id]
    epoch: Required[Count]
    scores: dict[str, Score] | None
    model_usage: dict[str, Usage] | None
    started_at: datetime | None
    total_time: Seconds | None
    error: Annotated[str | Error | None, Field(union_mode="left_to_right")]
    limit: Annotated[str | Limit | None, Field(union_mode="left_to_right")]
    retries: Count | None
    error_retries: list[Skipped] | None
    invalidation: Skipped | None
    message_count: Count | None
    events: list[Event] | None


class Dataset(TypedDict, total=False):
    name: str | None
    sample_ids: list[Id] | None


class Headline(TypedDict, total=False):
    scorer: str | None
    score: str | None


class Scorer(TypedDict):
    name: str


class Spec(TypedDict, total=False):
    task: Required[str]
    model: Required[str]
    created: Required[datetime]
    task_id: str | None
    task_version: Id | None
    task_file: str | None
    task_args: dict[str, Any] | None
    dataset: Dataset | None
    model_base_url: str | None
    model_args: dict[str, Any] | None
    model_generate_config: dict[str, Any] | None
    model_roles: dict[str, Any] | None
    config: dict[str, Any] | None
    packages: dict[str, Any] | None
    scorers: list[Scorer] | None
    headline_metric: Headline | None


class Step(TypedDict, total=False):
    solver: Required[str]
    params: dict[str, Any] | None


class Plan(TypedDict, total=False):
    steps: list[Step] | None
    config: dict[str, Any] | None


class Scored(TypedDict, total=False):
    name: Required[str]
    scorer: str | None
    reducer: str | None
    metrics: dict[str, Score] | None


class Results(TypedDict, total=False):
    total_samples: Count | None
    completed_samples: Count | None
    scores: list[Scored] | None
    headline: Headline | None


class Log(TypedDict, total=False):
    eval: Required[Spec]
    plan: Required[Plan]
    status: str | None
    results: Results | None
    error: Error | None
    invalidated: bool | None
    samples: list[Sample] | None
