"""The parts of promptfoo's output that are read on loading, in all three versions."""

from datetime import datetime
from typing import Annotated, Any, Required

from pydantic import Field, StrictBool
from typing_extensions import TypedDict

from evalcore.formats.common import Dollars, Figure, Id
from evalcore.schema import Count, Millis


class Prompt(TypedDict, total=False):
    raw: Any
    label: str | None
    display: str | None


class Provider(TypedDict, total=False):
    id: str | None
    label: str | None


class Usage(TypedDict, total=False):
    prompt: Count | None
    completion: Count | None
    cached: Count | None


class Response(TypedDict, total=False):
    output: Any
    error: Any
    cached: bool | None
    cost: Dollars | None
    tokenUsage: Usage | None


Grading = TypedDict(
    "Grading",
    {
        "pass": bool | None,
        "assertion": dict[str, Any] | None,
        "metadata": dict[str, Any] | None,
        "componentResults": "list[Grading | None] | None",
    },
    total=False,
)


class Row(TypedDict, total=False):
    id: Id | None
    promptIdx: Count | None
    testIdx: Count | None
    success: Required[StrictBool]
    score: Figure | None
    failureReason: int | None
    error: Any
    latencyMs: Millis | None
    cost: Dollars | None
    prompt: Prompt | None
    provider: Provider | None
    response: Response | None
    vars: dict[str, Any] | None
    testCase: dict[str, Any] | None
    gradingResult: Grading | None


class Metrics(TypedDict, total=False):
    testPassCount: Count | None
    testFailCount: Count | None
    testErrorCount: Count | None


class Column(Prompt, total=False):
    provider: str | None
    metrics: Metrics | None


class Head(TypedDict, total=False):
    prompts: list[Annotated[Column | str, Field(union_mode="left_to_right")]]


class Table(TypedDict, total=False):
    head: Head


class Summary(TypedDict, total=False):
    timestamp: datetime | None
    results: Required[list[Row]]
    prompts: list[Column] | None
    table: Table | None


class Output(TypedDict, total=False):
    results: Required[Summary]
    config: dict[str, Any] | None
    metadata: dict[str, Any] | None
