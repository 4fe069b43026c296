"""What readers produce and analyses consume: trials, runs, scores and problems."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple

from annotated_types import Interval
from typing_extensions import TypedDict

YEAR_MS = 365 * 86_400_000
TASK_SEPARATOR = "\x1f"
"""Between the names in a run's `task_set`."""

Share = Annotated[float, Interval(ge=0, le=1)]
Millis = Annotated[float, Interval(ge=0, le=YEAR_MS)]
Count = Annotated[int, Interval(ge=0, le=2**31 - 1)]
Int64 = Annotated[int, Interval(ge=-(2**63), le=2**63 - 1)]
Cause = Literal["never reached", "interrupted", "harness crashed", "ungraded"]


class Trial(TypedDict, total=False):
    """One attempt at one task by one arm, as its file states it. A missing key means `None`: not recorded.

    Readers pass on the scores and times of unmeasured trials too. The store sets those aside.
    """

    task: str | None
    """`None` in formats without tasks."""
    category: str | None
    seed: Int64 | None
    """A stated random seed, never an epoch or attempt number."""
    repeat: Count | None
    """Which pass over the suite this is within its run. By default, the order among the task's trials."""
    passed: bool | None
    score: Share | None
    """Partial credit, where it is not a tool match."""
    tool_match_score: Share | None
    loop_detected: bool | None
    stagnation_detected: bool | None
    iterations: Count | None
    wall_ms: Millis | None
    time_to_first_token_ms: Millis | None
    time_to_first_tool_call_ms: Millis | None
    prompt_tokens: Count | None
    completion_tokens: Count | None
    cost_usd: Annotated[float, Interval(ge=0, le=1e9)] | None
    transport_retries: Count | None
    reasoning_chars: Count | None
    answer_chars: Count | None
    llm_calls: Count | None
    max_tool_calls_in_batch: Count | None
    system_warnings: Count | None
    unmeasured: Cause | None
    """Why the trial says nothing about the model. `None` if it is measured."""
    inferred: bool | None
    """The file does not say that the trial is unmeasured; its reader concluded so."""
    error: str | None
    """What went wrong, in the file's words. A measured trial can have one."""
    failed_expectations: str | None
    """The labels of the expectations that did not hold, one a line."""
    uncounted: bool | None
    """The producer's own headline leaves this trial out."""
    uid: Int64 | None
    """Trials with one `uid` are one trial; the newest run's version counts."""
    cache_key: Int64 | None
    """What a replay has in common with its original."""
    replay: bool | None
    """A cached answer. It has no timing, and is dropped beside another trial with its `cache_key`."""
    item: Count | None
    """How the reader finds the trial again in its file. By default, its position among the file's trials."""


GENERATED = ("reasoning_chars", "answer_chars", "llm_calls", "max_tool_calls_in_batch", "system_warnings")


class Note(NamedTuple):
    """Something that a run's producer or its reader has to say about the run."""

    title: str
    text: str
    warning: bool = False


@dataclass(frozen=True, kw_only=True)
class Run:
    """One arm's share of one recorded evaluation."""

    label: str
    trials: Sequence[Trial] = ()
    suite: str = ""
    """The suite's name, if the file gives one. Runs share a suite when their tasks agree too."""
    config: Mapping[str, Any] = field(default_factory=dict)
    """Settings that tell arms with one label apart. Any JSON; the store flattens it and removes secrets."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """Metadata to show that does not make another arm."""
    started: datetime | None = None
    """Local time if it has no zone. Without one, the file's modification time stands in."""
    reported: Mapping[str, float | None] = field(default_factory=dict)
    """Figures stored in the file, under the column names of `score_arms` where one fits.

    A run without trials that reports `runs` above 0 is an arm with scores only.
    """
    notes: Sequence[Note] = ()
    tasks: Sequence[str] | None = None
    """The tasks that the run set out to do, where they are known to be more than its trials name."""
    unfinished: bool = False
    """Still running or cut short, so that its tasks may be only a part of its suite."""
    local_ids: bool = False
    """Task ids (1, 2, 3…) mean something only within a suite of this name."""
    named_by_path: bool = False
    """The label comes from the file's name, so a copy under another name is still a copy."""
    part: int = 0
    """Which evaluation this is, in a file that holds several. Lower is older."""
    group: str = ""
    """Runs with the same non-empty group, label and config are one run spread over several files."""
    batch: str = ""
    """Runs with the same non-empty batch were made by one call, a seed each, and are "the latest" together."""
    validated: bool = False
    """The trials come out of a model with the types of `Trial`, so the store need not check them again."""
    export_of: str = ""
    """The `identity` of the run that this one was exported from, and gives way to."""


@dataclass(frozen=True, kw_only=True)
class Detail:
    """What a file holds about one trial beyond its columns. Read on demand."""

    input: str | None = None
    output: str | None = None
    error: str | None = None
    expectations: Sequence[tuple[str, bool | None]] = ()
    messages: Sequence[Any] = ()
    """In the OpenAI chat shape as far as possible; an item can be any JSON."""
    raw: Any = None


@dataclass(frozen=True)
class Problem:
    """A file that gave no trials, and why."""

    path: str
    """Relative to the path that was loaded."""
    message: str


@dataclass(frozen=True, kw_only=True)
class ArmScores:
    """One arm's roll-up, under gglib's field names. `runs` counts trials; `None` means absent, not zero."""

    tool_accuracy: float | None
    task_completion: float | None
    loop_avoidance: float | None
    loop_eligible: int | None
    composite: float | None
    tg_tps: float | None
    total_completion_tokens: int | None
    total_wall_ms: float | None
    measured_wall_ms: float | None
    mean_time_to_first_tool_call_ms: float | None
    median_time_to_first_tool_call_ms: float | None
    seeds: int
    runs: int
    unmeasured_runs: int
    transport_retries: int | None
    generated: dict[str, int | None] | None

    @property
    def measured_runs(self) -> int:
        return max(0, self.runs - self.unmeasured_runs)

    @property
    def is_empty_column(self) -> bool:
        return self.runs > 0 and self.measured_runs == 0

    @property
    def is_partly_unmeasured(self) -> bool:
        return 0 < self.unmeasured_runs < self.runs
