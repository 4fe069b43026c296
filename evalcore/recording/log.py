"""What one attempt has reported, and the transcript and figures that follow from it."""

import time
from dataclasses import dataclass, field
from typing import Any

from evalcore.formats.eval_core import Generated
from evalcore.recording.reply import Reply, ToolCall, calls_in, said_by_model, text_of
from evalcore.recording.values import compact, plain


@dataclass
class Log:
    instruction: str
    started: float = field(default_factory=lambda: time.perf_counter())
    closed: bool = False
    stopped: str | None = None
    """Why the trial ended as a measured failure."""
    first_token_ms: float | None = None
    first_call_ms: float | None = None
    tokens: int | None = None
    prompt_tokens: int | None = None
    usage_reports: int = 0
    warnings: int = 0
    looped: bool = False
    stagnated: bool = False
    turns: list[list[ToolCall]] = field(default_factory=list)
    steps: list[dict[str, Any] | list[ToolCall]] = field(default_factory=list)
    """The messages and the turns of calls, in the order they came."""

    def elapsed_ms(self) -> float:
        return (time.perf_counter() - self.started) * 1000

    def tool_turns(self) -> list[list[ToolCall]]:
        """The calls by turn. For an agent that reported none, those in its messages."""
        return self.turns or self._calls_in_messages()

    def reply(self, final_text: str | None) -> Reply:
        calls = [call for turn in self.tool_turns() for call in turn]
        transcript = self._transcript(final_text)
        return Reply(final_text=final_text, tool_calls=calls, transcript=transcript, tokens=self.tokens)

    def generated(self, reply: Reply) -> Generated:
        """Sizes are in UTF-8 bytes, as gglib counts them."""
        said = said_by_model(reply.transcript)
        thoughts = [message.get("reasoning_content") or message.get("reasoning") for message in said]
        return {
            "reasoning_chars": sum(len(text_of(thought).encode()) for thought in thoughts),
            "answer_chars": sum(len(text_of(message.get("content")).encode()) for message in said),
            "llm_calls": max(self.usage_reports, len(said), 1),
            "max_tool_calls_in_batch": max(map(len, self.tool_turns()), default=0),
            "system_warnings": self.warnings,
        }

    def _calls_in_messages(self) -> list[list[ToolCall]]:
        return [calls for message in said_by_model(self.steps) if (calls := calls_in(message))]

    def _transcript(self, final_text: str | None) -> list[dict[str, Any]]:
        """The agent's messages, with whatever they leave out of the instruction, calls and answer."""
        told = bool(self._calls_in_messages())
        messages: list[dict[str, Any]] = []
        for step in self.steps:
            if isinstance(step, dict):
                messages.append(step)
            elif not told:
                if not said_by_model(messages[-1:]) or "tool_calls" in messages[-1]:
                    messages.append({"role": "assistant", "content": None})
                functions = [{"name": call.name, "arguments": compact(call.args)} for call in step]
                calls = [{"type": "function", "function": function} for function in functions]
                messages[-1] = messages[-1] | {"tool_calls": calls}
        if not messages or messages[0].get("role") != "user":
            messages.insert(0, {"role": "user", "content": plain(self.instruction)})
        last = said_by_model(messages[-1:])
        if final_text and not (last and text_of(last[0].get("content"))):
            messages.append({"role": "assistant", "content": final_text})
        return messages
