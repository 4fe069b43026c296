"""A transcript of any JSON as turns of a conversation, each tool call joined to its result."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from pydantic_core import from_json

from evalcore.views import units


@dataclass
class Call:
    name: str
    arguments: Any
    id: Any
    result: str | None = None

    @property
    def signature(self) -> str:
        """The call, with its arguments written one way however the model spelled them."""
        arguments = self.arguments
        with suppress(ValueError):
            arguments = from_json(arguments) if isinstance(arguments, str) else arguments
        written = json.dumps(arguments, ensure_ascii=False, sort_keys=True, default=str)
        return f"{self.name}({'' if arguments is None else written})"


@dataclass
class Turn:
    role: str
    text: str
    raw: list[Any]
    """The message, and those that answered its calls."""
    calls: list[Call] = field(default_factory=list)
    reasoning: str = ""


def turns(messages: Sequence[Any]) -> list[Turn]:
    found: list[Turn] = []
    waiting: list[tuple[Call, Turn]] = []
    for message in messages:
        if not isinstance(message, dict) or not isinstance(message.get("role"), str):
            found.append(Turn("item", units.plain(message), [message]))
            continue
        text = _text(message.get("content"))
        if message["role"] in ("tool", "function"):
            wanted = message.get("tool_call_id")
            at = next(
                (i for i, (call, _) in enumerate(waiting) if wanted is None or call.id in (wanted, None)),
                None,
            )
            if at is not None:
                call, turn = waiting.pop(at)
                call.result = text
                turn.raw.append(message)
                continue
        listed = message.get("tool_calls")
        calls = [_call(item) for item in listed] if isinstance(listed, list) else []
        reasoning = _text(message.get("reasoning_content") or message.get("reasoning"))
        found.append(Turn(message["role"], text, [message], calls, reasoning))
        if calls:
            # Ids are often reused from turn to turn, so a result belongs to the latest calls.
            waiting = [(call, found[-1]) for call in calls]
    return found


def _text(content: Any) -> str:
    if not isinstance(content, list):
        return "" if content is None else units.plain(content)
    return "\n".join(
        units.plain(part.get("text", part) if isinstance(part, dict) else part) for part in content
    )


def _call(item: Any) -> Call:
    if not isinstance(item, dict):
        return Call("call", item, None)
    function = item["function"] if isinstance(item.get("function"), dict) else item
    name = function.get("name") or item.get("function") or "call"
    return Call(units.plain(name), function.get("arguments"), item.get("id"))


def parting(left: Sequence[Turn], right: Sequence[Turn]) -> tuple[int, int, int] | None:
    """Where two conversations' tool calls first differ: how many agreed, and the turn on each side.

    A side that made no further call parts at its last turn.
    """
    calls = (((i, call) for i, turn in enumerate(side) for call in turn.calls) for side in (left, right))
    for agreed, (a, b) in enumerate(zip_longest(*calls)):
        if a is None or b is None or a[1].signature != b[1].signature:
            return agreed, a[0] if a else len(left) - 1, b[0] if b else len(right) - 1
    return None
