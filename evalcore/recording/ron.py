"""Parse Rusty Object Notation into the values that the same data has in JSON.

`Some(x)` is `x`, a bare variant is its name, and `Name(...)` is `{"Name": ...}`.
"""

import re
from typing import Any, NoReturn

_SPACE = re.compile(r"(?:\s+|//[^\n]*|#!\[[^\]]*\])*+")
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_TEXT = re.compile(r"""r(\#*)"(?P<raw>.*?)"\1|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)++'""", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:u\{([\da-fA-F]{1,6})\}|u([\da-fA-F]{4})|x([\da-fA-F]{2})|(\n\s*|.))", re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "0": "\0"} | {c: c for c in "\\\"'/"}
_NUMBER = re.compile(
    r"([+-]?(?:0x[\da-fA-F_]+|0o[0-7_]+|0b[01_]+))|([+-]?(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][+-]?\d+)?)"
    r"(?:(f)(?:32|64)|[iu](?:8|16|32|64|128))?"
)
_NAME = re.compile(r"(?:r#)?([^\W\d]\w*)")
_WORDS = {"true": True, "false": False, "None": None}


def loads(text: str) -> Any:
    """The one value in `text`. Raises `ValueError` with the line and column of a mistake."""
    parser = _Parser(text)
    value = parser.value()
    if parser.peek():
        parser.fail("expected the end of the file (several cases go in a list)")
    return value


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0

    def fail(self, what: str) -> NoReturn:
        line, column = self.text.count("\n", 0, self.at) + 1, self.at - self.text.rfind("\n", 0, self.at)
        raise ValueError(f"{what} at line {line}, column {column}")

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def peek(self) -> str:
        """The next character that is not space or comment; empty at the end."""
        while self.match(_SPACE) and self.text.startswith("/*", self.at):
            depth = 0
            for edge in _COMMENT_EDGE.finditer(self.text, self.at):
                if not (depth := depth + (1 if edge[0] == "/*" else -1)):
                    self.at = edge.end()
                    break
            else:
                self.fail("a comment is never closed")
        return self.text[self.at : self.at + 1]

    def take(self, mark: str) -> bool:
        if found := self.peek() == mark:
            self.at += 1
        return found

    def value(self) -> Any:
        if self.take("["):
            return self.items("]")
        if self.take("{"):
            return self.items("}")
        if self.take("("):
            return self.items(")")
        if text := self.match(_TEXT):
            return _ESCAPE.sub(self.unescape, text[0][1:-1]) if text["raw"] is None else text["raw"]
        if number := self.match(_NUMBER):
            digits = (number[1] or number[2]).replace("_", "")
            whole = not number[3] and digits.lstrip("+-").isdigit()
            return int(digits, 0) if number[1] else int(digits) if whole else float(digits)
        if not (name := self.match(_NAME)):
            self.fail("a string is never closed" if self.peek() == '"' else "expected a value")
        if not self.take("("):
            return _WORDS.get(name[1], name[1])
        inner = self.items(")")
        inner = inner[0] if isinstance(inner, list) and len(inner) == 1 else inner
        return inner if name[1] == "Some" else {name[1]: inner}

    def items(self, end: str) -> list[Any] | dict[str, Any] | None:
        """The rest of a list, a map, or a round bracket, which holds a tuple, a struct or nothing."""
        values: list[Any] = []
        fields: dict[str, Any] = {}
        while not self.take(end):
            value = self.value()
            if end != "]" and not values and self.take(":"):
                if str(value) in fields:
                    self.fail(f"{value!r:.60} is given twice")
                fields[str(value)] = self.value()
            elif fields or end == "}":
                self.fail("expected ':'")
            else:
                values.append(value)
            if not self.take(",") and self.peek() != end:
                self.fail(f"expected ',' or '{end}'")
        return values if end == "]" else fields if end == "}" else fields or values or None

    def unescape(self, escape: re.Match[str]) -> str:
        if (code := escape[1] or escape[2] or escape[3]) and int(code, 16) <= 0x10FFFF:
            return chr(int(code, 16))
        if escape[4] in _ESCAPED:
            return _ESCAPED[escape[4]]
        if not escape[0].startswith("\\\n"):
            self.fail(
                f'unknown escape {escape[0]} (double the backslash, or write r"…") in the string ending'
            )
        return ""
