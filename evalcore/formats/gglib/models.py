"""The shapes of gglib's files. A key that a generation lacks is `None` here, never gglib's 0."""

from typing import Annotated, Any

from annotated_types import Interval
from pydantic import BaseModel, BeforeValidator, StrictBool

from evalcore.formats.eval_core import Generated
from evalcore.schema import Count, Int64, Millis, Share

Total = Annotated[float, Interval(ge=0, le=1e15)]


class Result(BaseModel):
    task_id: str
    category: str
    passed: StrictBool
    tool_match_score: Share
    loop_detected: bool
    stagnation_detected: bool
    iterations: Count
    latency_ms: Millis
    completion_tokens: Count | None = None
    detail: str | None = None
    time_to_first_tool_call_ms: Millis | None = None
    unmeasured: str | None = None
    transport_retries: Count | None = None
    generated: Generated | None = None


# Generations 1 and 2 hold one result where later ones hold a list.
PerSeed = Annotated[
    list[Result], BeforeValidator(lambda value: [value] if isinstance(value, dict) else value)
]


class Scores(BaseModel):
    tool_accuracy: Share
    task_completion: Share
    composite: Share
    loop_avoidance: Share | None = None
    loop_eligible: Count | None = None
    tg_tps: Total | None = None
    total_completion_tokens: Total | None = None
    total_wall_ms: Total | None = None
    measured_wall_ms: Total | None = None
    mean_time_to_first_tool_call_ms: Millis | None = None
    median_time_to_first_tool_call_ms: Millis | None = None
    seeds: Count | None = None
    runs: Count | None = None
    unmeasured_runs: Count | None = None
    transport_retries: Count | None = None
    generated: Generated | None = None

    @property
    def is_empty_column(self) -> bool:
        return 0 < (self.runs or 0) <= (self.unmeasured_runs or 0)

    def figures(self) -> dict[str, float | None]:
        stored = self.model_dump(exclude_none=True)
        generated = stored.pop("generated", {})
        # gglib fills these with 0 when it saves an older report again.
        for name in ("runs", "total_wall_ms", "measured_wall_ms"):
            if stored.get(name) == 0:
                del stored[name]
        return stored | (generated if any(generated.values()) else {})


class Task(BaseModel):
    task_id: str
    raw: PerSeed
    gglib: PerSeed


class ProxyTask(BaseModel):
    raw_auto: PerSeed
    proxy: PerSeed


class Proxy(BaseModel):
    raw_auto: Scores
    proxy: Scores
    tasks: list[ProxyTask]
    settings: dict[str, Any] = {}
    defects: dict[str, Any] = {}


class Delta(BaseModel):
    composite: float | None = None


class Report(BaseModel, protected_namespaces=()):
    model_name: str
    quantization: str | None = None
    param_count_b: float
    ctx_size: Count
    raw: Scores
    gglib: Scores
    delta: Delta
    tasks: list[Task]
    seeds: list[Int64] = []
    control: Scores | None = None
    raw_replicate: Scores | None = None
    raw_replicates: list[Scores] = []
    proxy: Proxy | None = None

    @property
    def replicates(self) -> list[Scores]:
        """The A/A arms. `raw_replicates` repeats `raw_replicate` as its first item."""
        return self.raw_replicates or ([self.raw_replicate] if self.raw_replicate else [])


class Envelope(BaseModel):
    report: Report


class History(BaseModel):
    reports: list[Report]


class Origin(BaseModel):
    kind: str
    family: str | None = None


class Candidate(BaseModel):
    config: dict[str, Any]
    source: Origin
    task_results: list[Result]
    composite_score: Share
    pruned: bool
    tg_tps: Total | None = None


class Tune(BaseModel):
    results: list[Candidate]
