"""The handle through which an agent reports what happens in one attempt."""

from typing import Any, NoReturn

from pydantic import BaseModel, NonNegativeInt, PositiveFloat, PositiveInt

from evalcore.formats.source import adapter
from evalcore.recording.cases import Case
from evalcore.recording.guards import Guards
from evalcore.recording.log import Log
from evalcore.recording.meta import RunMeta
from evalcore.recording.reply import ToolCall, text_of, tool_call
from evalcore.recording.values import plain
from evalcore.schema import Count


class TrialOver(BaseException):
    """Unwinds an agent whose trial has ended. An agent's `except Exception` does not catch it."""


class Limits(BaseModel, frozen=True):
    time_budget_s: PositiveFloat | None
    max_turns: NonNegativeInt | None
    max_repeats: PositiveInt | None


class TrialHandle:
    """An agent's second argument. Every report is optional; what is not reported stays absent.

    A report that trips a guard, or that comes after the trial has ended, does not return.
    """

    def __init__(self, case: Case, seed: int | None, meta: RunMeta, limits: Limits, log: Log) -> None:
        self.name, self.setup, self.seed = case.name, case.setup, seed
        self.temperature, self.system_prompt = meta.temperature, meta.system_prompt
        self._limits, self._log, self._guards = limits, log, Guards(limits.max_repeats)
        self._turn: list[ToolCall] | None = None

    def first_token(self) -> None:
        """Output has begun to arrive. Only the first report counts, so it can be made on every chunk."""
        log = self._open_log()
        if log.first_token_ms is None:
            log.first_token_ms = log.elapsed_ms()

    def tool_call(self, name: str, args: Any = None) -> None:
        """The model asked for a tool. Report it before running the tool.

        Calls that follow one assistant message or usage report are one turn; without those, each is a turn.
        """
        log, call = self._open_log(), tool_call(name, args)
        if log.first_call_ms is None:
            log.first_call_ms = log.elapsed_ms()
        turn = [] if self._turn is None else self._turn
        if not turn:
            if len(log.turns) == self._limits.max_turns:
                self.fail(f"step budget spent: more than {len(log.turns)} turns of tool calls")
            log.turns.append(turn)
            log.steps.append(turn)
        log.looped = self._guards.loops(str(call), new_turn=not turn)
        turn.append(call)
        if log.looped:
            self.fail(f"loop detected: {call.name} keeps being called with the same arguments")

    def usage(self, completion_tokens: int | None, prompt_tokens: int | None = None) -> None:
        """The tokens of one request to the model. Reports add up."""
        log = self._open_log()
        log.tokens = _add(log.tokens, completion_tokens)
        log.prompt_tokens = _add(log.prompt_tokens, prompt_tokens)
        log.usage_reports += 1
        self._turn = []

    def message(self, message: Any, content: Any = None) -> None:
        """Add to the transcript: a chat message as a dict or a client's object, or a role and its content."""
        log = self._open_log()
        message = plain({"role": message, "content": content} if isinstance(message, str) else message)
        if not isinstance(message, dict) or "role" not in message:
            raise TypeError('a message needs a role, as in trial.message("assistant", text)')
        if message["role"] != "system":
            log.steps.append(message)
        if message["role"] == "assistant":
            self._turn = []
            log.stagnated = self._guards.stagnates(text_of(message.get("content")).strip())
            if log.stagnated:
                self.fail("stagnation detected: the model keeps repeating itself")

    def warning(self, text: str) -> None:
        """The harness had to step in, say to repair a call. It is counted, and noted in the transcript."""
        log = self._open_log()
        log.warnings += 1
        log.steps.append({"role": "system", "content": plain(text)})

    def fail(self, reason: str) -> NoReturn:
        """End the trial as a measured failure, for instance at a limit of the agent's own."""
        self._open_log().stopped = str(reason)
        raise TrialOver(reason)

    def _open_log(self) -> Log:
        log, budget_s = self._log, self._limits.time_budget_s
        if log.closed or log.stopped is not None or (budget_s and log.elapsed_ms() > budget_s * 1000):
            raise TrialOver("the trial has ended")
        return log


def _add(total: int | None, tokens: int | None) -> int | None:
    count = adapter(Count).validate_python
    return total if tokens is None else count((total or 0) + count(tokens))
