"""A tau2 simulation's conversation, written or spoken, and the checks that it was graded by."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from evalcore.formats import chat
from evalcore.formats.common import as_text


def checks(verdict: dict[str, Any]) -> Iterator[tuple[str, bool | None]]:
    def listed(key: str) -> Iterator[dict[str, Any]]:
        return (check for check in chat.items(verdict.get(key)) if isinstance(check, dict))

    def called(call: Any, name: str) -> str:
        return f"{call.get(name)}({as_text(call.get('arguments'))})" if isinstance(call, dict) else str(call)

    yield from (
        (f"calls {called(c.get('action'), 'name')}", c.get("action_match")) for c in listed("action_checks")
    )
    yield from ((called(c.get("env_assertion"), "func_name"), c.get("met")) for c in listed("env_assertions"))
    yield from ((f"says {c.get('info')}", c.get("met")) for c in listed("communicate_checks"))
    yield from ((str(c.get("nl_assertion")), c.get("met")) for c in listed("nl_assertions"))


def messages(simulation: dict[str, Any]) -> list[Any]:
    turns = simulation.get("messages") or _spoken(chat.items(simulation.get("ticks")))
    return [_message(part) for turn in turns for part in chat.items(turn.get("tool_messages") or [turn])]


def _message(turn: Any) -> Any:
    if not isinstance(turn, dict) or "role" not in turn:
        return turn
    answers = turn.get("id") if turn["role"] == "tool" else None
    calls = chat.calls_of(turn, "id", "name", "arguments")
    return chat.message(turn["role"], turn.get("content"), calls, answers)


def _spoken(ticks: list[Any]) -> Iterator[dict[str, Any]]:
    """A voice run's turns: each speaker's fragments are joined until something else happens."""
    pieces: list[dict[str, Any]] = []
    for tick in map(chat.fields, ticks):
        for side, role in (("user", "user"), ("agent", "assistant")):
            if words := chat.fields(tick.get(f"{side}_chunk")).get("content"):
                pieces.append({"role": role, "words": as_text(words)})
            if calls := tick.get(f"{side}_tool_calls"):
                pieces.append({"role": role, "tool_calls": calls})
            for result in chat.items(tick.get(f"{side}_tool_results")):
                pieces.append((chat.fields(result) or {"content": result}) | {"role": "tool"})
    for speaker, stretch in groupby(pieces, lambda piece: "words" in piece and piece["role"]):
        turns = list(stretch)
        yield from [{"role": speaker, "content": "".join(t["words"] for t in turns)}] if speaker else turns
