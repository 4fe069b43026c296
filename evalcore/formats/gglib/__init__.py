"""gglib agentic reports of every generation, in every JSON container, and its tune history."""

from collections.abc import Iterator
from typing import Any, cast

from evalcore.formats import common, paths
from evalcore.formats.causes import cause_of
from evalcore.formats.gglib import checks
from evalcore.formats.gglib.models import Candidate, Envelope, History, Report, Result, Scores, Tune
from evalcore.formats.source import NotAResult, Source, adapter
from evalcore.redact import settings
from evalcore.schema import Detail, Run, Trial

NAME = "gglib"

# Before generation 3 a report cannot mark a run as unmeasured; only its detail tells.
_OUTAGES = ("request to llama-server failed", "SSE byte-stream error", "panicked")


def read(source: Source) -> list[Run] | None:
    if _lists(source, "results", "task_results"):
        return _tune(source, adapter(Tune).validate_python(source.json).results)
    reports = _reports(source)
    if reports is None:
        return None
    facts = {"gglib version": source.json.get("gglib_version"), "simulated": source.json.get("simulated")}
    return [run for part, report in enumerate(reports) for run in _runs(report, part, facts)]


def _lists(source: Source, key: str, mark: str) -> bool:
    items = source.json[key] if source.has(key) else None
    return isinstance(items, list) and any(isinstance(item, dict) and mark in item for item in items)


def _is_report(value: Any) -> bool:
    """Either set of keys will do, so that a report that lacks one is told which."""
    marks = ({"raw", "gglib"}, {"model_name", "ctx_size", "tasks"})
    return isinstance(value, dict) and any(value.keys() >= keys for keys in marks)


def _reports(source: Source) -> list[Report] | None:
    """The file's reports, oldest first."""
    if _is_report(source.json):
        return [adapter(Report).validate_python(source.json)]
    inner = source.json["report"] if source.has("report") else None
    if source.has("gglib_version", "hardware") or _is_report(inner):
        return [adapter(Envelope).validate_python(source.json).report]
    if _lists(source, "reports", "gglib") or _lists(source, "reports", "param_count_b"):
        return adapter(History).validate_python(source.json).reports[::-1]
    if source.json == {"reports": []}:
        raise NotAResult("a gglib history without reports")
    return None


def _arms(report: Report) -> Iterator[tuple[str, Scores, list[list[Result]]]]:
    """Each arm that keeps its runs: its role, its stored scores, and its results by task."""
    yield "raw", report.raw, [task.raw for task in report.tasks]
    yield "gglib", report.gglib, [task.gglib for task in report.tasks]
    if proxy := report.proxy:
        yield "raw_auto", proxy.raw_auto, [task.raw_auto for task in proxy.tasks]
        yield "proxy", proxy.proxy, [task.proxy for task in proxy.tasks]


def _runs(report: Report, part: int, facts: dict[str, Any]) -> Iterator[Run]:
    config = {"quantization": report.quantization, "context size": report.ctx_size}
    facts = facts | {"model": report.model_name, "parameters (billions)": report.param_count_b}
    seeds = dict(enumerate(report.seeds))
    for role, scores, tasks in _arms(report):
        proxy = report.proxy if role in ("raw_auto", "proxy") else None
        yield Run(
            label=f"{report.model_name} / {role}",
            trials=[_trial(result, seeds.get(i)) for task in tasks for i, result in enumerate(task)],
            # The proxy pair is comparable only with itself.
            suite="gglib proxy" if proxy else "gglib",
            local_ids=True,
            config=config | (proxy.settings if proxy and role == "proxy" else {}),
            facts=facts | ({"defects": proxy.defects} if proxy and role == "proxy" else {}),
            reported=scores.figures(),
            notes=checks.proxy_notes(proxy) if proxy else checks.notes(report),
            part=part,
        )
    extras = {f"A/A {k}": scores for k, scores in enumerate(report.replicates, 1)}
    for role, scores in (extras | ({"control": report.control} if report.control else {})).items():
        yield Run(
            label=f"{report.model_name} / {role}",
            suite="gglib",
            local_ids=True,
            tasks=[task.task_id for task in report.tasks],
            config=config,
            facts=facts,
            reported={"runs": len(report.tasks) * (scores.seeds or 1)} | scores.figures(),
            part=part,
        )


def _tune(source: Source, candidates: list[Candidate]) -> list[Run]:
    """A history does not name its model, so the file does."""
    name, notes = paths.arm_name(source.path), checks.tune_notes(candidates)
    runs = [
        Run(
            label=f"{name} / {' '.join(filter(None, [c.source.kind, c.source.family]))}",
            trials=[_trial(result, None) for result in c.task_results],
            # A pruned candidate ran only the screening tasks, and so lands in a suite of its own.
            suite="gglib tune",
            local_ids=True,
            config=c.config | paths.place(source.path.parent),
            facts={"pruned": c.pruned or None},
            reported={"composite": c.composite_score, "tg_tps": c.tg_tps},
            notes=notes,
            named_by_path=True,
        )
        for c in candidates
    ]
    for run, candidate in zip(runs, candidates, strict=True):
        common.mark_copies(run.trials, run.trials, settings(candidate.config), candidate.source.kind)
    return runs


def _trial(result: Result, seed: int | None) -> Trial:
    reason = result.unmeasured
    inferred = "unmeasured" not in result.model_fields_set and any(
        s in (result.detail or "") for s in _OUTAGES
    )
    if inferred:
        reason = result.detail
    trial = Trial(
        task=result.task_id,
        category=result.category,
        seed=seed,
        passed=result.passed,
        tool_match_score=result.tool_match_score,
        loop_detected=result.loop_detected,
        stagnation_detected=result.stagnation_detected,
        iterations=result.iterations,
        wall_ms=result.latency_ms,
        time_to_first_tool_call_ms=result.time_to_first_tool_call_ms,
        completion_tokens=result.completion_tokens,
        transport_retries=result.transport_retries,
        unmeasured=None if reason is None else cause_of(reason),
        inferred=inferred or None,
        error=reason or result.detail,
    )
    trial.update(cast(Trial, result.generated or {}))
    return trial


def detail(source: Source, item: int) -> Detail:
    if (reports := _reports(source)) is None:
        results = [r for c in adapter(Tune).validate_python(source.json).results for r in c.task_results]
    else:
        results = [r for report in reports for *_, tasks in _arms(report) for task in tasks for r in task]
    return Detail(error=results[item].detail, raw=results[item].model_dump(exclude_unset=True))
