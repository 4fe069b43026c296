"""An Inspect sample's input, scores and conversation."""

from collections.abc import Iterator
from typing import Any

from evalcore.formats import chat, client, common
from evalcore.formats.inspect import scoring
from evalcore.formats.inspect.samples import raw_sample
from evalcore.formats.source import Source
from evalcore.schema import Detail

_ATTACHMENT = "attachment://"


def detail(source: Source, item: int) -> Detail:
    sample = raw_sample(source, item)
    attachments = chat.fields(sample.pop("attachments", None))
    # Events repeat the whole conversation at every model call, with the requests' headers.
    bulk = ("events", "events_data", "timelines", "error_retries")
    sample = _attach({key: value for key, value in sample.items() if key not in bulk}, attachments)
    messages = [_message(message) for message in chat.items(sample.pop("messages", None))]
    asked, error = sample.get("input"), sample.get("error")
    if isinstance(asked, list):
        asked = "\n\n".join(_message(m)["content"] or "" if isinstance(m, dict) else str(m) for m in asked)
    return Detail(
        input=asked,
        output=chat.fields(sample.get("output")).get("completion") or chat.last_reply(messages),
        error=error.get("traceback") or error.get("message") if isinstance(error, dict) else error,
        expectations=list(_expectations(sample)),
        messages=messages,
        raw=client.without_carriers(sample),
    )


def _attach(value: Any, attachments: dict[str, Any]) -> Any:
    if isinstance(value, dict):
        return {key: _attach(item, attachments) for key, item in value.items()}
    if isinstance(value, list):
        return [_attach(item, attachments) for item in value]
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return attachments.get(value.removeprefix(_ATTACHMENT), value)
    return value


def _message(message: Any) -> Any:
    if not isinstance(message, dict):
        return message
    calls = chat.calls_of(message, "id", "function", "arguments")
    content = chat.parts_text(message.get("content"))
    if error := message.get("error") or message.get("tool_error"):
        content = f"{content or ''}\n{error.get('message') if isinstance(error, dict) else error}".strip()
    # vitals gives the result of a tool no role.
    role = message.get("role") or "tool"
    return chat.message(role, content, calls, message.get("tool_call_id") if role == "tool" else None)


def _expectations(sample: Any) -> Iterator[tuple[str, bool | None]]:
    target = f" (target: {common.as_text(sample['target'])})" if sample.get("target") else ""
    scores = {scorer: chat.fields(score) for scorer, score in chat.fields(sample.get("scores")).items()}
    for measure, value in scoring.values(sample | {"scores": scores}).items():
        held = common.held(scoring.number(value))
        yield f"{measure}: {common.as_text(value) or 'no score'}{target}", held
