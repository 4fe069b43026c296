"""Inspect AI logs, `.eval` and `.json`: finished, running, killed and retried."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from evalcore.formats import client, common, paths
from evalcore.formats.inspect import scoring
from evalcore.formats.inspect.models import Log, Sample, Spec, Usage
from evalcore.formats.inspect.samples import read_log
from evalcore.formats.inspect.scoring import Choice, Measure
from evalcore.formats.inspect.transcript import detail as detail
from evalcore.formats.source import NotAResult, Source, Unreadable, fingerprint
from evalcore.redact import brief
from evalcore.schema import Cause, Note, Run, Trial

NAME = "Inspect"

_NO_MODEL = "none/none"
_LIMITS = [f"{kind}_limit" for kind in ("message", "token", "turn", "time", "working", "cost")]
# A retry often changes these, and none of them changes what the model is asked.
_NOT_THE_ARM = {
    *("max_retries", "max_transient_retries", "max_connections", "adaptive_connections"),
    *("timeout", "attempt_timeout", "stream_idle_timeout", "seed"),
}
_in_log = lru_cache(maxsize=2**14)(fingerprint)


def read(source: Source) -> list[Run] | None:
    if (log := read_log(source)) is None:
        return _turn_down(source)
    spec, samples = log["eval"], log.get("samples") or []
    given = [scoring.values(sample) for sample in samples]
    choice = scoring.choose(log, given)
    trials = _trials(log, samples, given, choice.measure)
    reported = _reported(log, choice.measure, trials)
    if not trials and not reported.get("runs"):
        state = ": ".join(filter(None, [_status(log), _error(log)]))
        raise NotAResult(f"an Inspect log without samples or results ({state})")
    unnamed = spec["model"] == _NO_MODEL
    stand_in = choice.measure if choice.passed_over else None
    run = Run(
        label=paths.folder_name(source.path.parent) or paths.stem(source.path) if unnamed else spec["model"],
        trials=trials,
        # Logs that are judged by different scorers must not share a ranking.
        suite=f"{spec['task']} ({stand_in})" if stand_in else spec["task"],
        config=_config(log) | (paths.place(source.path.parent) if unnamed else {}),
        facts={
            "model": spec["model"],
            "status": _status(log),
            "scorer": str(choice.measure or ""),
            "dataset": (spec.get("dataset") or {}).get("name"),
            "Inspect version": (spec.get("packages") or {}).get("inspect_ai"),
        },
        started=spec["created"],
        reported=reported,
        notes=list(_notes(log, choice, trials)),
        tasks=(spec.get("dataset") or {}).get("sample_ids"),
        unfinished=_status(log) != "success" or not trials,
        local_ids=True,
        named_by_path=unnamed,
    )
    return [run]


def _turn_down(source: Source) -> list[Run] | None:
    if source.suffix == ".eval" and source.json is None:
        raise Unreadable("not an Inspect log: expected a zip archive with header.json or _journal/start.json")
    listing = source.path.name in ("listing.json", "logs.json", "eval-set.json") and isinstance(
        source.json, dict
    )
    if listing and (source.has("eval_set_id") or all(k.endswith((".eval", ".json")) for k in source.json)):
        raise NotAResult("Inspect's list of the logs in a folder")
    return None


def _status(log: Log) -> str:
    return log.get("status") or "started"


def _error(log: Log) -> str:
    return brief((log.get("error") or {}).get("message") or "", 300)


def _by_vitals(spec: Spec) -> bool:
    """The R package claims to be Inspect, which leaves `task_file` out rather than empty."""
    return "vitals" in (spec.get("packages") or {}) or spec.get("task_file") == ""


def _generation(log: Log) -> dict[str, Any]:
    return (log["eval"].get("model_generate_config") or {}) | (log["plan"].get("config") or {})


def _config(log: Log) -> dict[str, Any]:
    spec, steps = log["eval"], log["plan"].get("steps") or []
    options = (spec.get("model_args") or {}) | _generation(log)
    roles = spec.get("model_roles") or {}
    own = {
        "task": spec.get("task_args"),
        "solver": ", ".join(step["solver"] for step in steps),
        "step": {f"{n}.{step['solver']}": step.get("params") for n, step in enumerate(steps, 1)},
    }
    return {
        **client.client_settings({key: value for key, value in options.items() if key not in _NOT_THE_ARM}),
        **{name: (spec.get("config") or {}).get(name) for name in _LIMITS},
        **client.without_carriers(own),
        "task version": None if spec.get("task_version") == "0" else spec.get("task_version"),
        "base URL": spec.get("model_base_url"),
        "role": {role: m.get("model") for role, m in roles.items() if isinstance(m, dict)},
    }


def _trials(
    log: Log, samples: Sequence[Sample], given: Sequence[dict[Measure, Any]], measure: Measure | None
) -> list[Trial]:
    spec = log["eval"]
    vitals, task_id = _by_vitals(spec), spec.get("task_id")
    # A retry keeps the task id. vitals can give separate runs the same one.
    run = fingerprint(
        task_id, spec["task"], spec["model"], spec["created"] if vitals or not task_id else None
    )
    seed = _generation(log).get("seed") if all(sample["epoch"] == 1 for sample in samples) else None
    trials = []
    for sample, values in zip(samples, given, strict=True):
        usage, retries = _usage(sample, spec["model"]), sample.get("error_retries")
        trial = Trial(
            task=sample["id"],
            repeat=sample["epoch"],
            seed=seed,
            uid=run ^ _in_log(sample["id"], sample["epoch"]),
            wall_ms=common.millis(sample.get("total_time")),
            time_to_first_tool_call_ms=None if vitals else _first_call_ms(sample),
            prompt_tokens=usage.get("input_tokens"),
            completion_tokens=usage.get("output_tokens"),
            cost_usd=usage.get("total_cost"),
            transport_retries=sample.get("retries") if retries is None else len(retries),
        )
        score = scoring.number(values.get(measure)) if measure else None
        if score is not None:
            trial.update(common.graded(score))
            if not trial["passed"]:
                trial["failed_expectations"] = str(measure)
        if sample.get("error"):
            trial["unmeasured"], trial["error"] = _failure(sample)
            trial["uncounted"] = score is None
        elif sample.get("invalidation") is not None:
            trial["unmeasured"], trial["error"] = "ungraded", "The sample was marked invalid."
        elif measure and score is None:
            trial["unmeasured"], trial["error"] = "ungraded", f"{measure} gave no score."
            trial["uncounted"] = True
        elif limit := sample.get("limit"):
            trial["error"] = f"Reached the {limit if isinstance(limit, str) else limit['type']} limit."
        trials.append(trial)
    return trials


def _usage(sample: Sample, model: str) -> Usage:
    """The arm's own usage, without a grader's. vitals names the arm `solver (model)`."""
    used = sample.get("model_usage") or {}
    own = used.get(model) or next((usage for name, usage in used.items() if f"({name})" in model), None)
    return own or Usage()


def _first_call_ms(sample: Sample) -> float | None:
    events = sample.get("events") or []
    for event in events:
        if event.get("event") == "tool":
            start = sample.get("started_at") or events[0].get("timestamp")
            return common.elapsed_ms(start, event.get("timestamp"))
    return None


def _failure(sample: Sample) -> tuple[Cause, str]:
    """An errored sample's cause and message. Behind a `RetryError` is the last model call's own error."""
    error = sample.get("error") or ""
    text, trace = (error, "") if isinstance(error, str) else (error.get("message"), error.get("traceback"))
    calls = [event for event in sample.get("events") or () if event.get("event") == "model"]
    refusal = common.as_text(calls[-1].get("error")) if calls else None
    text = text or "The sample failed without a message."
    if "RetryError" in text:
        # The address of an object would make every such message a different one.
        text = refusal or re.sub(r" at 0x[0-9a-fA-F]+", "", text)
    if re.search(r"(?i)cancel|interrupt", text):
        return "interrupted", text
    if not sample.get("model_usage"):
        return "never reached", text
    if "scorer(" in (trace or ""):
        return "ungraded", text
    return "interrupted" if refusal else "harness crashed", text


def _reported(log: Log, measure: Measure | None, trials: Sequence[Trial]) -> dict[str, float | None]:
    results = log.get("results") or {}
    planned, completed = results.get("total_samples"), results.get("completed_samples")
    figures = {"runs": planned} | scoring.metrics(log)
    if planned is not None and completed is not None:
        figures["unmeasured_runs"] = max(planned - completed, 0)
    if (measure or not trials) and (stored := scoring.stored_mean(log, measure)):
        name, mean = stored
        mean /= 100 if name == "accuracy" and _by_vitals(log["eval"]) else 1
        if common.is_share(mean):
            mean = min(mean, 1)
            all_or_nothing = all(t.get("score") in (0, 1, None) for t in trials) if trials else name != "mean"
            figures |= {"mean_score": mean, "task_completion": mean if all_or_nothing else None}
    return figures


def _notes(log: Log, choice: Choice, trials: Sequence[Trial]) -> Iterator[Note]:
    spec, status = log["eval"], _status(log)
    if status != "success":
        ids, epochs = (spec.get("dataset") or {}).get("sample_ids"), (spec.get("config") or {}).get("epochs")
        planned = f" of {len(ids) * (epochs if isinstance(epochs, int) else 1)}" if ids else ""
        state = {"started": "is still running or was killed", "cancelled": "was cancelled"}.get(status)
        text = f"The run {state or 'ended in an error'}. Its log holds {len(trials)}{planned} samples."
        yield Note("Unfinished", f"{text} {_error(log)}".strip(), warning=True)
    if choice.passed_over:
        used = f"{choice.measure} is used instead" if choice.measure else "the trials have no score"
        names = ", ".join(map(str, choice.passed_over))
        yield Note("Scores outside 0 to 1", f"The values of {names} are not from 0 to 1, so {used}.", True)
    if choice.others:
        names = ", ".join(map(str, choice.others))
        yield Note("Several scores", f"Passes go by {choice.measure}. Each trial's detail also has {names}.")
    lost = [trial for trial in trials if trial.get("unmeasured")]
    if scored := sum(trial.get("score") is not None for trial in lost):
        text = f"Inspect scored {scored} samples that measured nothing, and its own figure can include them."
        yield Note("Inspect's figure", text)
    elif lost and log.get("results") and any(trial["repeat"] != 1 for trial in trials):
        text = "Inspect averages each sample's epochs first, so with epochs missing its figure can differ."
        yield Note("Inspect's figure", text)
