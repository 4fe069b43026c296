"""A promptfoo row's prompt, reply and assertions."""

from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from evalcore.formats import chat, client, common
from evalcore.formats.promptfoo import grading
from evalcore.formats.source import Source
from evalcore.schema import Detail


def detail(source: Source, item: int) -> Detail:
    rows = source.json
    while isinstance(rows, dict):
        rows = rows["results"]
    row = rows[item]
    response = row.get("response") or {}
    asked, answer = common.as_text((row.get("prompt") or {}).get("raw")), response.get("output")
    return Detail(
        input=asked,
        output=common.as_text(answer),
        error=common.as_text(response.get("error") or row.get("error")),
        expectations=grading.expectations(row),
        messages=_turns(asked) + ([] if answer is None else [_reply(answer)]),
        # Rows repeat the settings of providers and graders.
        raw=client.without_carriers(row, "config"),
    )


def _turns(prompt: str | None) -> list[Any]:
    """A prompt is plain text, or a whole conversation as JSON."""
    with suppress(ValueError):
        turns = from_json(prompt or "")
        if turns and isinstance(turns, list) and all(isinstance(t, dict) and "role" in t for t in turns):
            return turns
    return [chat.message("user", prompt)] if prompt else []


def _reply(output: Any) -> dict[str, Any]:
    """For a reply that calls tools, the output is the list of calls, or the whole message."""
    calls = output.get("tool_calls") if isinstance(output, dict) else output
    if calls and isinstance(calls, list) and all(isinstance(c, dict) and "function" in c for c in calls):
        content = output.get("content") if isinstance(output, dict) else None
        return {"role": "assistant", "content": content, "tool_calls": calls}
    return chat.message("assistant", output)
