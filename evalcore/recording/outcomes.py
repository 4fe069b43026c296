"""Grade one trial and put it in the shape that a record holds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any, Literal, Unpack

from pydantic import ConfigDict, validate_call

from evalcore.formats.causes import cause_of
from evalcore.formats.eval_core import Measurements
from evalcore.recording.calling import call
from evalcore.recording.expectations import Check, ToolExpectation, as_check, label_of
from evalcore.recording.failures import describe
from evalcore.recording.reply import Reply, tool_call
from evalcore.recording.values import plain
from evalcore.schema import Cause, Count, Millis


class Extras(Measurements, total=False):
    """Keys beyond the crate's. One that is `None` is left out."""

    instruction: str | None


@validate_call(config=ConfigDict(extra="forbid", hide_input_in_errors=True))
def outcome(
    name: str,
    *,
    wall_ms: Millis,
    passed: bool | None = None,
    expect: Sequence[Any] | None = None,
    final_text: str | None = None,
    tool_calls: Sequence[tuple[str, Any]] = (),
    transcript: Sequence[Any] = (),
    tokens: Count | None = None,
    error: str | None = None,
    unmeasured: Cause | Literal[False] | None = None,
    **extras: Unpack[Extras],
) -> dict[str, Any]:
    """One trial for `save_run`. Give your own verdict as `passed`, or expectations to grade as `expect`.

    An `error` fails the trial. With no sign of a reply it makes the trial unmeasured instead, unless
    `unmeasured=False` says that it counts, as a spent budget does. A cause there leaves it out in any case.
    """
    if passed is None and expect is None and error is None and not unmeasured:
        raise TypeError(f"the outcome of {name!r} needs a verdict: give passed, expect, error or unmeasured")
    reply = Reply(
        final_text=plain(final_text),
        tool_calls=[tool_call(*given) for given in tool_calls],
        transcript=plain(list(transcript)),
        tokens=tokens,
    )
    firsts = extras.get("time_to_first_token_ms"), extras.get("time_to_first_tool_call_ms")
    replied = reply.reached_model or any(ms is not None for ms in firsts)
    if unmeasured is None and error is not None and not replied:
        unmeasured = cause_of(error)
    checks = [as_check(given) for given in expect or ()]
    held = [False] * len(checks)
    if not unmeasured:
        held, fault = _grade(checks, replace(reply, error=error))
        # A trial that has failed already needs no grader, and its blanks are what most often breaks one.
        if fault and error is None:
            unmeasured, error = "ungraded", fault
        elif about_tools := [check for check in checks if isinstance(check, ToolExpectation)]:
            # Calling no tool is no merit in a trial that failed without a word.
            silent = error is not None and not replied
            credit = 0.0 if silent else fmean(check.credit(reply) for check in about_tools)
            extras.setdefault("tool_match_score", credit)
    predicates = [[label_of(check, i), held[i]] for i, check in enumerate(checks)]
    predicates += [] if passed is None else [["passed", passed]]
    if unmeasured:
        error = error or unmeasured
    secs, nanos = divmod(round(wall_ms * 1e6), 10**9)
    return {
        "name": name,
        "passed": error is None and all(holds for _, holds in predicates),
        "predicates": predicates,
        "latency": {"secs": secs, "nanos": nanos},
        "tokens": tokens,
        "tool_calls": [str(made) for made in reply.tool_calls],
        "final_text": reply.final_text,
        "error": error,
        "transcript": reply.transcript,
        "unmeasured": error if unmeasured else None,
        **({"unmeasured_cause": unmeasured} if unmeasured else {}),
        **{key: value for key, value in extras.items() if value is not None},
    }


def _grade(checks: Sequence[Check], reply: Reply) -> tuple[list[bool], str | None]:
    """Each verdict, and what went wrong in the first expectation that could not give one."""
    held, fault = [False] * len(checks), None
    for i, check in enumerate(checks):
        try:
            held[i] = bool(call(partial(check, reply)))
        except KeyboardInterrupt:
            raise
        except AssertionError:
            pass
        except BaseException as error:
            fault = fault or f"{label_of(check, i)} raised {describe(error)}"
    return held, fault
