"""Run one case once, trying again while the network is to blame."""

import time
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field, InstanceOf, NonNegativeInt
from pydantic.dataclasses import dataclass

from evalcore.recording.calling import call
from evalcore.recording.cases import Case
from evalcore.recording.failures import Kind, describe, kind_of, retry_after_s
from evalcore.recording.log import Log
from evalcore.recording.meta import RunMeta
from evalcore.recording.outcomes import Extras, outcome
from evalcore.recording.trial import Limits, TrialHandle
from evalcore.recording.values import plain
from evalcore.schema import Cause

Agent = Callable[[str, TrialHandle], Any]
_MAX_BACKOFF_S = 30


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What is the same for every trial of a run."""

    agent: Agent
    meta: InstanceOf[RunMeta]
    limits: Limits
    retries: NonNegativeInt
    retry_wait_s: Annotated[float, Field(ge=0, le=3600)]


class Attempts:
    """One trial. It keeps its latest attempt, so that an interrupted trial still tells what it saw."""

    def __init__(self, plan: Plan, case: Case, seed: int | None) -> None:
        self._plan, self.case, self._seed = plan, case, seed
        self._log = Log(case.instruction)
        self._retries = 0
        self._wall_ms = 0.0
        self._text: str | None = None

    def run(self) -> dict[str, Any]:
        try:
            return self._until_settled()
        except Exception as error:  # An agent's odd exception or object must not cost the finished trials.
            return self._outcome(describe(error), "harness crashed")

    def interrupted(self) -> dict[str, Any]:
        return self._outcome("interrupted by Ctrl-C", "interrupted")

    def _until_settled(self) -> dict[str, Any]:
        plan, wait_s = self._plan, self._plan.retry_wait_s
        while True:
            error = self._attempt()
            if (stopped := self._stopped()) is not None:
                return self._outcome(stopped, False)
            if error is None:
                return self._outcome(None, False)
            kind = kind_of(error)
            if kind == "transport" and self._retries < plan.retries:
                time.sleep(max(wait_s, retry_after_s(error)))
                self._retries, wait_s = self._retries + 1, min(2 * wait_s, max(wait_s, _MAX_BACKOFF_S))
            else:
                return self._outcome(describe(error), _cause(kind, replied=self._replied()))

    def _attempt(self) -> BaseException | None:
        plan, case = self._plan, self.case
        self._log = Log(case.instruction)
        trial = TrialHandle(case, self._seed, plan.meta, plan.limits, self._log)
        try:
            text = call(partial(plan.agent, case.instruction, trial), limit_s=plan.limits.time_budget_s)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # Code that the model wrote may well call `exit()`.
            return error
        finally:
            self._wall_ms, self._log.closed = self._log.elapsed_ms(), True
        if not isinstance(text, str | None):
            return TypeError(f"the agent must return text or None, not {type(text).__name__}")
        self._text = plain(text)
        return None

    def _stopped(self) -> str | None:
        budget_s = self._plan.limits.time_budget_s
        if budget_s is None or self._wall_ms < budget_s * 1000:
            return self._log.stopped
        # The time that it took to stop the agent is not the agent's.
        self._wall_ms = budget_s * 1000
        return self._log.stopped or f"time budget of {budget_s:g} s spent"

    def _replied(self) -> bool:
        return self._log.first_token_ms is not None or self._log.reply(self._text).reached_model

    def _outcome(self, error: str | None, unmeasured: Cause | Literal[False]) -> dict[str, Any]:
        case, log = self.case, self._log
        reply = log.reply(self._text)
        extras: Extras = {
            "instruction": case.instruction,
            "seed": self._seed,
            "category": case.category,
            "time_to_first_token_ms": log.first_token_ms,
            "time_to_first_tool_call_ms": log.first_call_ms,
            "prompt_tokens": log.prompt_tokens,
            "transport_retries": self._retries,
            "iterations": len(log.tool_turns()),
            "generated": log.generated(reply) if self._replied() else None,
        }
        # A guard that was off, or was shown no calls as they happened, cannot vouch for the trial.
        if self._plan.limits.max_repeats is not None and (log.stagnated or log.turns or not reply.tool_calls):
            extras |= {"loop_detected": log.looped, "stagnation_detected": log.stagnated}
        return outcome(
            case.name,
            wall_ms=self._wall_ms,
            expect=case.expect,
            final_text=reply.final_text,
            tool_calls=reply.tool_calls,
            transcript=reply.transcript,
            tokens=reply.tokens,
            error=plain(error),
            unmeasured=unmeasured,
            **extras,
        )


def _cause(kind: Kind, *, replied: bool) -> Cause | Literal[False]:
    """Why an attempt that raised is unmeasured; `False` if it counts as a failure."""
    if kind in ("transport", "refused"):
        return "interrupted" if replied else "never reached"
    # After a reply, the model's own output is the likely cause. Dropping those trials would flatter it.
    if kind == "model" or replied:
        return False
    return "never reached" if kind == "invalid" else "harness crashed"
