"""What an agent did in one trial, as expectations see it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from evalcore.recording.values import compact, plain


class ToolCall(NamedTuple):
    name: str
    args: Any

    def __str__(self) -> str:
        return f"{self.name}({compact(self.args)})"


def tool_call(name: str, args: Any) -> ToolCall:
    """A call with its own copy of the arguments.

    Chat APIs send them as the text of a JSON object, and as no text at all for a tool that takes none.
    """
    if args is None or (isinstance(args, str) and not args.strip()):
        args = {}
    if isinstance(args, str) and args.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            args = json.loads(args)
    return ToolCall(plain(str(name)), plain(args))


@dataclass(frozen=True, kw_only=True)
class Reply:
    """The argument of every expectation."""

    final_text: str | None = None
    tool_calls: Sequence[ToolCall] = ()
    transcript: Sequence[Any] = ()
    tokens: int | None = None
    error: str | None = None

    @property
    def reached_model(self) -> bool:
        return bool(self.final_text or self.tool_calls or self.tokens or said_by_model(self.transcript))


def said_by_model(transcript: Sequence[Any]) -> list[dict[str, Any]]:
    return [item for item in transcript if isinstance(item, dict) and item.get("role") == "assistant"]


def text_of(content: Any) -> str:
    """A message's text, whether its content is a string or a list of parts."""
    if isinstance(content, list):
        return "".join(text_of(part.get("text") if isinstance(part, dict) else part) for part in content)
    return content if isinstance(content, str) else ""


def calls_in(message: dict[str, Any]) -> list[ToolCall]:
    """The calls that a message in the OpenAI chat shape asks for."""
    listed = message.get("tool_calls")
    functions = [c.get("function") for c in listed if isinstance(c, dict)] if isinstance(listed, list) else []
    return [tool_call(f.get("name", ""), f.get("arguments")) for f in functions if isinstance(f, dict)]
