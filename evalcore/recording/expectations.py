"""The eleven built-in expectations, with the verdicts and labels of the eval-core crate."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field, FiniteFloat, NonNegativeInt
from pydantic.dataclasses import dataclass
from pydantic_core import SchemaError, SchemaValidator, core_schema

from evalcore.recording.reply import Reply
from evalcore.recording.values import compact, plain

Check = Callable[[Reply], object]
"""A built-in expectation, or any function whose answer is true when it holds."""

_CLOSED = ConfigDict(extra="forbid")
_NUMBER = re.compile(r"[+-]?(?:\d+(?:,\d+)*(?:\.\d+)?|\.\d+)", re.ASCII)
_ESCAPES = {"\t": r"\t", "\r": r"\r", "\n": r"\n", "\0": r"\0", "\\": r"\\", '"': r"\""}


class Expectation(ABC):
    """Call it with a `Reply` for its verdict."""

    @property
    def label(self) -> str:
        return type(self).__name__

    @abstractmethod
    def __call__(self, reply: Reply) -> bool: ...


class ToolExpectation(Expectation):
    """An expectation that counts towards the tool-match score."""

    @abstractmethod
    def credit(self, reply: Reply) -> float:
        """From 0 to 1, and 1 only when the expectation holds."""

    def __call__(self, reply: Reply) -> bool:
        return self.credit(reply) == 1


@dataclass(frozen=True, config=_CLOSED)
class CalledTool(ToolExpectation):
    tool: str

    @property
    def label(self) -> str:
        return f"CalledTool({self.tool})"

    def credit(self, reply: Reply) -> float:
        return any(call.name == self.tool for call in reply.tool_calls)


@dataclass(frozen=True, config=_CLOSED)
class DidNotCallTool(ToolExpectation):
    tool: str

    @property
    def label(self) -> str:
        return f"DidNotCallTool({self.tool})"

    def credit(self, reply: Reply) -> float:
        return all(call.name != self.tool for call in reply.tool_calls)


@dataclass(frozen=True, config=_CLOSED)
class CalledToolWith(ToolExpectation):
    """Some call has these arguments, and maybe more. Credit is the best call's share of right arguments."""

    tool: str
    args: Annotated[Any, AfterValidator(lambda args: plain(args))]

    @property
    def label(self) -> str:
        return f"CalledToolWith({self.tool}, {compact(self.args)})"

    def credit(self, reply: Reply) -> float:
        named = [call.args for call in reply.tool_calls if call.name == self.tool]
        return max((_share_found(self.args, args) for args in named), default=0)


@dataclass(frozen=True, config=_CLOSED)
class ToolCallCount(ToolExpectation):
    """The number of calls to `tool`, or to any tool, is within the bounds, both included."""

    tool: str | None = None
    min: NonNegativeInt | None = None
    max: NonNegativeInt | None = None

    @property
    def label(self) -> str:
        low, high = ("None" if bound is None else f"Some({bound})" for bound in (self.min, self.max))
        return f"ToolCallCount({'any' if self.tool is None else self.tool}, >= {low}, <= {high})"

    def credit(self, reply: Reply) -> float:
        count = sum(self.tool in (None, call.name) for call in reply.tool_calls)
        return count >= (self.min or 0) and (self.max is None or count <= self.max)


@dataclass(frozen=True, config=_CLOSED)
class CalledToolsInOrder(ToolExpectation):
    """Other calls may come between. Credit is the largest share of the tools that came in order."""

    tools: tuple[str, ...]

    @property
    def label(self) -> str:
        return f"CalledToolsInOrder({' -> '.join(self.tools)})"

    def credit(self, reply: Reply) -> float:
        longest = [0] * (len(self.tools) + 1)
        for call in reply.tool_calls:
            before = longest.copy()
            for i, tool in enumerate(self.tools):
                longest[i + 1] = max(longest[i], before[i + 1], before[i] + (tool == call.name))
        return longest[-1] / len(self.tools) if self.tools else 1


@dataclass(frozen=True, config=_CLOSED)
class NoToolCalls(ToolExpectation):
    def credit(self, reply: Reply) -> float:
        return not reply.tool_calls


@dataclass(frozen=True, config=_CLOSED)
class FinalTextContains(Expectation):
    text: str
    case_insensitive: bool = False

    @property
    def label(self) -> str:
        return f"FinalTextContains({_quoted(self.text)}{', case-insensitive' * self.case_insensitive})"

    def __call__(self, reply: Reply) -> bool:
        if (said := reply.final_text) is None:
            return False
        return self.text.lower() in said.lower() if self.case_insensitive else self.text in said


@dataclass(frozen=True, config=_CLOSED)
class FinalTextEquals(Expectation):
    """Equal but for white space at either end."""

    text: str

    @property
    def label(self) -> str:
        return f"FinalTextEquals({_quoted(self.text)})"

    def __call__(self, reply: Reply) -> bool:
        return reply.final_text is not None and reply.final_text.strip() == self.text.strip()


@dataclass(frozen=True, config=_CLOSED)
class FinalTextMatches(Expectation):
    """The pattern, in Rust's syntax, matches somewhere. One that does not compile never holds."""

    regex: str

    @cached_property
    def _compiled(self) -> SchemaValidator | str:
        """pydantic embeds the engine that the crate uses, which also cannot be made to backtrack."""
        try:
            return SchemaValidator(core_schema.str_schema(pattern=self.regex, regex_engine="rust-regex"))
        except SchemaError as error:
            return f"invalid regex `{self.regex}`: {str(error).partition('SchemaError: ')[2] or error}"

    @property
    def label(self) -> str:
        fault = f" [invalid: {self._compiled}]" if isinstance(self._compiled, str) else ""
        return f"FinalTextMatches({_quoted(self.regex)}){fault}"

    def __call__(self, reply: Reply) -> bool:
        return not isinstance(self._compiled, str) and self._compiled.isinstance_python(reply.final_text)


@dataclass(frozen=True, config=_CLOSED)
class FinalNumberEquals(Expectation):
    """The last number in the text is within `tolerance` of `value`."""

    value: FiniteFloat
    tolerance: Annotated[FiniteFloat, Field(ge=0)] = 0.0

    @property
    def label(self) -> str:
        shown = [self.value, self.tolerance] if self.tolerance else [self.value]
        return f"FinalNumberEquals({' ± '.join(f'{Decimal(repr(n)).normalize():f}' for n in shown)})"

    def __call__(self, reply: Reply) -> bool:
        numbers = _NUMBER.findall(reply.final_text or "")
        return bool(numbers) and abs(float(numbers[-1].replace(",", "")) - self.value) <= self.tolerance


@dataclass(frozen=True, config=_CLOSED)
class NoError(Expectation):
    def __call__(self, reply: Reply) -> bool:
        return reply.error is None


BUILT_IN: dict[str, type[Expectation]] = {
    kind.__name__: kind
    for kind in (
        *(CalledTool, DidNotCallTool, CalledToolWith, ToolCallCount, CalledToolsInOrder, NoToolCalls),
        *(FinalTextContains, FinalTextEquals, FinalTextMatches, FinalNumberEquals, NoError),
    )
}


def as_check(given: Any) -> Check:
    """A callable as it is, or the built-in that a case file spells as `"Name"` or `{"Name": fields}`."""
    if isinstance(given, type) and issubclass(given, Expectation):
        return given()
    if callable(given):
        return given  # type: ignore[no-any-return]
    name, fields = next(iter(given.items())) if isinstance(given, dict) and len(given) == 1 else (given, None)
    if not isinstance(name, str) or name not in BUILT_IN:
        raise ValueError(f"{name!r:.60} is neither a function nor one of {', '.join(BUILT_IN)}")
    build: Callable[..., Expectation] = BUILT_IN[name]
    return build(**fields or {}) if isinstance(fields, dict | None) else build(fields)


def label_of(check: Check, position: int) -> str:
    name = getattr(check, "label", None) or getattr(check, "__name__", "<lambda>")
    return f"predicate #{position}" if name == "<lambda>" else str(name)


def _share_found(expected: Any, actual: Any) -> float:
    """Objects match key by key, so that extra keys cost nothing. Anything else must be identical."""
    if not (isinstance(expected, dict) and isinstance(actual, dict)):
        return compact(expected) == compact(actual)
    shares = [_share_found(value, actual[key]) if key in actual else 0 for key, value in expected.items()]
    return sum(shares) / len(shares) if shares else 1


def _quoted(text: str) -> str:
    """As Rust prints a string for debugging."""

    def escaped(char: str) -> str:
        visible = char.isprintable() and unicodedata.category(char) not in ("Mn", "Me")
        return _ESCAPES.get(char) or (char if visible else f"\\u{{{ord(char):x}}}")

    return f'"{"".join(map(escaped, text))}"'
