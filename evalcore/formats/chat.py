"""Put a harness's transcript into the OpenAI chat shape.

Transcripts are not validated on loading, so any part can be any JSON. What has no known shape is shown as it is.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from evalcore.formats.common import as_text


def fields(value: Any) -> dict[str, Any]:
    """The value if it is an object; else an empty one."""
    return value if isinstance(value, dict) else {}


def items(value: Any) -> list[Any]:
    """The value as a list: a lone item is a list of one, and null an empty one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def calls_of(turn: dict[str, Any], id_: str, name: str, arguments: str) -> list[tuple[Any, Any, Any]]:
    """A turn's tool calls for `message`, given the format's names for their three parts."""
    return [
        (call.get(id_), call.get(name), call.get(arguments)) if isinstance(call, dict) else (None, None, call)
        for call in items(turn.get("tool_calls"))
    ]


def message(
    role: str, content: Any, calls: Iterable[tuple[Any, Any, Any]] = (), answers: Any = None
) -> dict[str, Any]:
    """An OpenAI chat message. `calls` are (id, name, arguments); `answers` is the id of a tool's call."""
    made = [
        {"id": id_, "type": "function", "function": {"name": name, "arguments": as_text(arguments)}}
        for id_, name, arguments in calls
    ]
    extras = {"tool_calls": made, "tool_call_id": answers}
    return {"role": role, "content": as_text(content)} | {k: v for k, v in extras.items() if v}


def parts_text(content: Any) -> Any:
    """The text of content that comes in parts. Images and other media are only named."""
    if not isinstance(content, list):
        return content
    return "\n".join(map(_part_text, content))


def _part_text(part: Any) -> str:
    if not isinstance(part, dict):
        return str(part)
    if part.get("type") == "reasoning":
        thought = part.get("summary") if part.get("redacted") else part.get("reasoning")
        return f"[reasoning] {thought or ''}".rstrip()
    return str(part["text"]) if "text" in part else f"[{part.get('type')}]"


def last_reply(messages: Sequence[Any]) -> str | None:
    return as_text(next(said_by("assistant", reversed(messages)), None))


def said_by(role: str, messages: Iterable[Any]) -> Iterator[Any]:
    """The content of each message of this role that has any."""
    return filter(None, (m.get("content") for m in map(fields, messages) if m.get("role") == role))
