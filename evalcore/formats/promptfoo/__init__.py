"""promptfoo output: summaries of versions 1 to 3, bare or wrapped, and rows as JSON lines."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from evalcore.formats import client, common, paths
from evalcore.formats.promptfoo import grading
from evalcore.formats.promptfoo.models import Column, Output, Prompt, Row, Summary
from evalcore.formats.promptfoo.transcript import detail as detail
from evalcore.formats.source import BROKEN, Source, adapter, fingerprint
from evalcore.redact import brief, plain_numbers
from evalcore.schema import Note, Run, Trial

NAME = "promptfoo"

_NOT_THE_ARM = ("maxRetries", "apiKeyEnvar", "apiKeyRequired")


class Arm(NamedTuple):
    """A column of promptfoo's table. Versions 1 and 2 do not number them."""

    column: int
    provider: str
    provider_id: str
    prompt: str


def read(source: Source) -> list[Run] | None:
    if (output := _output(source)) is None:
        return None
    summary, config = output["results"], output.get("config") or {}
    rows = summary["results"]
    trials = _trials(source, rows)
    off_scale = not all(common.is_share(trial["score"] or 0) for trial in trials)
    for trial in trials:
        trial["score"] = None if off_scale or trial["score"] is None else min(trial["score"], 1)
    items: dict[Arm, list[int]] = {}
    for item in sorted(range(len(rows)), key=lambda item: rows[item].get("testIdx") or 0):
        items.setdefault(_arm(rows[item]), []).append(item)
    several_prompts = len({arm.prompt for arm in items}) > 1
    columns, providers = _columns(summary), _providers(config)
    runs, namesakes = [], Counter[tuple[str, str]]()
    for arm in sorted(items):
        # Providers that differ only in their settings come in the order of the configuration.
        nth = namesakes[arm.provider, arm.prompt]
        namesakes[arm.provider, arm.prompt] += 1
        keys = (arm.column, (arm.provider, arm.prompt), arm.prompt)
        matches = next((columns[key] for key in keys if key in columns), [])
        column = matches[0] if len(matches) == 1 else {}
        provider = arm.provider or column.get("provider")
        own, its_rows = [trials[item] for item in items[arm]], [rows[item] for item in items[arm]]
        _mark_replays(own, its_rows, arm, nth)
        name = provider or paths.arm_name(source.path)
        run = Run(
            label=f"{name} / {brief(arm.prompt, 40)}" if several_prompts else name,
            trials=own,
            suite=brief(common.as_text(config.get("description")) or "", 60),
            config=_config(arm, column, providers.get(arm.provider, []), nth)
            | ({} if provider else paths.place(source.path.parent)),
            facts={
                "model": arm.provider_id,
                "promptfoo version": (output.get("metadata") or {}).get("promptfooVersion"),
            },
            started=summary.get("timestamp"),
            reported=_reported(column),
            notes=list(_notes(own, its_rows, off_scale=off_scale, merged=len(matches))),
            named_by_path=not provider,
        )
        runs.append(run)
    return runs


def _is_summary(value: Any) -> bool:
    stats = value.get("stats") if isinstance(value, dict) else None
    return isinstance(stats, dict) and "successes" in stats and "results" in value


def _output(source: Source) -> Output | None:
    """The file in the shape that the command line writes."""
    if source.rows_have("promptIdx", "testIdx", "success"):
        return {"results": {"results": adapter(list[Row]).validate_python(source.json)}}
    if _is_summary(source.json):
        return {"results": adapter(Summary).validate_python(source.json)}
    if source.has("results") and (_is_summary(source.json["results"]) or "evalId" in source.json):
        return adapter(Output).validate_python(source.json)
    return None


def _trials(source: Source, rows: Sequence[Row]) -> list[Trial]:
    borrowed = _twin_ids(source) if isinstance(source.json, list) and not rows[0].get("id") else {}
    trials = [grading.trial(row) for row in rows]
    for item, (trial, row) in enumerate(zip(trials, rows, strict=True)):
        id_ = row.get("id") or borrowed.get(_outcome(row))
        trial["item"], trial["uid"] = item, fingerprint(NAME, id_) if id_ else None
    if not any(trial["uid"] for trial in trials):
        common.mark_copies(trials, source.json)
    return trials


def _outcome(row: Row) -> tuple[Any, ...]:
    return row.get("promptIdx"), row.get("testIdx"), row["success"], row.get("latencyMs")


def _twin_ids(source: Source) -> dict[tuple[Any, ...], str | None]:
    """Lines written before their rows had ids take those of the `.json` output of the same name."""
    twin = source.beside(source.path.with_suffix(".json"))
    with suppress(*BROKEN):
        if twin and (output := _output(twin)):
            return {_outcome(row): row.get("id") for row in output["results"]["results"]}
    return {}


def _label(prompt: Prompt) -> str:
    return prompt.get("label") or prompt.get("display") or ""


def _arm(row: Row) -> Arm:
    provider, column = row.get("provider") or {}, row.get("promptIdx")
    id_ = provider.get("id") or ""
    return Arm(
        -1 if column is None else column, provider.get("label") or id_, id_, _label(row.get("prompt") or {})
    )


def _columns(summary: Summary) -> dict[Any, list[Column]]:
    """The table's columns by number, by provider and prompt, and by prompt: rows state one of these."""
    listed = summary.get("prompts") or (summary.get("table") or {}).get("head", {}).get("prompts") or []
    found: dict[Any, list[Column]] = {}
    for number, entry in enumerate(listed):
        column = Column(label=entry) if isinstance(entry, str) else entry
        for key in (number, (column.get("provider"), _label(column)), _label(column)):
            found.setdefault(key, []).append(column)
    return found


def _providers(config: dict[str, Any]) -> dict[str, list[Any]]:
    """The settings of the configured providers, by the name that their rows go by."""
    found: dict[str, list[Any]] = {}
    listed = config.get("providers")
    for entry in listed if isinstance(listed, list) else [listed]:
        entry = entry if isinstance(entry, dict) else {"id": entry}
        # `{"openai:gpt-5": {"config": …}}` is another way to write one.
        if len(entry) == 1 and "id" not in entry and isinstance(inner := next(iter(entry.values())), dict):
            entry = {"id": next(iter(entry))} | inner
        found.setdefault(str(entry.get("label") or entry.get("id")), []).append(entry.get("config"))
    return found


def _config(arm: Arm, column: Column, candidates: Sequence[Any], nth: int) -> dict[str, Any]:
    options = candidates[nth] if nth < len(candidates) else None
    options = options if isinstance(options, dict) else {}
    return client.client_settings({k: v for k, v in options.items() if k not in _NOT_THE_ARM}) | {
        "provider": arm.provider_id,
        "prompt": arm.prompt,
        "prompt text": column.get("raw") if column.get("raw") != arm.prompt else None,
        "column": arm.column + 1 if nth and (not options or options in candidates[:nth]) else None,
    }


def _mark_replays(trials: Sequence[Trial], rows: Sequence[Row], arm: Arm, nth: int) -> None:
    """Each repeat has a cache entry of its own, so its number is part of what a replay shares."""
    repeats: Counter[str | None] = Counter()
    for trial, row in zip(trials, rows, strict=True):
        repeats[trial["task"]] += 1
        asked, answer = (row.get("prompt") or {}).get("raw"), (row.get("response") or {}).get("output")
        if answer is not None:
            # An answer that could be graded only when it was replayed is still to be counted.
            test = trial["task"], repeats[trial["task"]], trial["unmeasured"]
            trial["cache_key"] = fingerprint(arm[1:], nth, test, asked, plain_numbers(answer))


def _reported(column: Column) -> dict[str, float | None]:
    metrics = column.get("metrics") or {}
    passes, errors = metrics.get("testPassCount"), metrics.get("testErrorCount")
    rows = common.total([passes, metrics.get("testFailCount"), errors])
    rate = passes / rows if rows and passes is not None else None
    return {"runs": rows, "passed_runs": passes, "unmeasured_runs": errors, "task_completion": rate}


def _notes(trials: Sequence[Trial], rows: Sequence[Row], *, off_scale: bool, merged: int) -> Iterator[Note]:
    if lost := sum(bool(trial["unmeasured"]) for trial in trials):
        yield Note("promptfoo's figure", f"Its pass rate counts {lost} unmeasured trials as not passed.")
    if replays := sum(bool(trial["replay"]) for trial in trials):
        yield Note("Cached answers", f"{replays} answers came from promptfoo's cache, and have no timing.")
    if slow := sum(map(_only_slow, rows)):
        yield Note("Latency assertions", f"{slow} trials failed on a latency assertion and on nothing else.")
    if off_scale:
        yield Note("Scores outside 0 to 1", "Some scores are outside 0 to 1, so only passes are shown.", True)
    if merged > 1:
        text = f"{merged} columns share this provider and prompt, and this version's rows do not say which."
        yield Note("Columns pooled", text, warning=True)


def _only_slow(row: Row) -> bool:
    missed = (check for check in grading.checks(row) if check.get("pass") is False)
    return not row["success"] and {str((c.get("assertion") or {}).get("type")) for c in missed} == {"latency"}
