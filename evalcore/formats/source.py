"""A candidate file as readers see it, and the two ways for a reader to turn it down."""

import json
import os
import re
import sys
from collections.abc import Collection, Hashable
from contextlib import suppress
from functools import cache, cached_property
from hashlib import blake2b
from itertools import chain
from pathlib import Path
from stat import S_ISREG
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

T = TypeVar("T")

MAX_BYTES = 2**30
MAX_DEPTH = 200
"""How many lists and objects a value may be inside. pydantic's parser has the same limit."""
TOO_DEEP = f"nested too deeply: the limit is {MAX_DEPTH} levels"
_HEAD_BYTES = 2**18
_MISSING = "missing"
_LINES = (".jsonl", ".ndjson")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ESCAPE = re.compile(r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)


class Unreadable(ValueError):
    """The file is, or may be, a result that cannot be read. The message says what and where."""


class NotAResult(Exception):
    """The file holds no trials and is not meant to. The message says what it is."""


BROKEN = (ValueError, OSError, RecursionError)
"""What reading a bad file raises."""


class Source:
    """One file. Its bytes and its JSON are read at most once, however many readers look at it."""

    def __init__(self, path: Path, data: bytes | None = None, *, hurry: bool = False) -> None:
        self.path = path
        self.on_disk = data is None
        if data is not None:
            self.data = data
        self.suffix = path.suffix.lower()
        self.hurry = hurry
        """Someone is waiting for scores. A reader may leave out first-call times, and then sets `hurried`."""
        self.hurried = False
        self.stamp = ""
        """For a file from `beside`, what changes whenever its content does."""
        self.needs: dict[str, str] = {}
        """The other files that were consulted, with their stamps. A change to one means reading again."""

    @cached_property
    def data(self) -> bytes:
        return self._read()

    @cached_property
    def head(self) -> str:
        """The start of the file as text: enough to turn down a large log or program without reading it."""
        start = self.data[:_HEAD_BYTES] if "data" in self.__dict__ else self._read(_HEAD_BYTES)
        return start.decode(json.detect_encoding(start), "replace")

    def _read(self, most: int = -1) -> bytes:
        status = self.path.stat()
        if not S_ISREG(status.st_mode):
            raise Unreadable("not a regular file")
        if status.st_size > MAX_BYTES:
            raise Unreadable(f"{status.st_size / 2**30:.1f} GiB is over the limit of 1 GiB for one file")
        with self.path.open("rb") as file:
            return file.read(most)

    @cached_property
    def encoding(self) -> str:
        """Which form of Unicode the file is in, if it is in any."""
        return json.detect_encoding(self.data)

    @cached_property
    def _opener(self) -> bytes:
        """The first character that is not blank, in any Unicode encoding."""
        return self.data[:4096].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1]

    @cached_property
    def text(self) -> str:
        """The file as JSON text: UTF-8, UTF-16 or UTF-32."""
        # Bad UTF-8 is text in another encoding. Bad UTF-16 is half an emoji.
        return self.data.decode(self.encoding, "strict" if self.encoding.startswith("utf-8") else "replace")

    @cached_property
    def json(self) -> Any:
        """The file's JSON value; a list of the values if it has one a line. `None` if it is not JSON.

        Raises if the file sets out as JSON and breaks off.
        """
        if self._opener not in (b"{", b"["):
            return None
        try:
            values = [from_json(self.data, allow_inf_nan=False)]
        except ValueError:
            # A sheet's first cell can start with a bracket too.
            if self.suffix in (".csv", ".tsv") and not self.opens_as_json:
                return None
            values = parse_json(self.text)
        one_line = self.suffix in _LINES and isinstance(values[0], dict)
        return values if len(values) > 1 or one_line else values[0]

    @property
    def opens_as_json(self) -> bool:
        """Whether the file starts as a JSON object or a list of them does, and not as "[INFO]" does."""
        return bool(re.match(r'[\s\ufeff]*(\[\s*)?\{\s*"', self.head))

    def has(self, *keys: str) -> bool:
        """Whether the file is a JSON object with all these keys."""
        return isinstance(self.json, dict) and self.json.keys() >= set(keys)

    def rows_have(self, *keys: str) -> bool:
        """Whether the file is a JSON list, or JSON lines, whose first item has all these keys."""
        first = self.json[0] if isinstance(self.json, list) and self.json else None
        return isinstance(first, dict) and first.keys() >= set(keys)

    def parse(self, model: type[T], *, keys: Collection[str]) -> T | None:
        """Validate the file if it is a JSON object with these keys; else `None`.

        For large files of which the model wants little: a valid one never becomes Python objects whole.
        """
        if self._opener != b"{" or self.suffix in _LINES:
            return None
        if "json" not in self.__dict__ and self.encoding.startswith("utf-8"):
            if not all(f'"{key}"'.encode() in self.data for key in keys):
                return None
            with suppress(ValidationError):
                return adapter(model).validate_json(self.data)
        return adapter(model).validate_python(self.json) if self.has(*keys) else None

    def beside(self, path: Path) -> "Source | None":
        """Another file that this one's reading depends on, or `None` while there is no such file."""
        if not self.on_disk:
            return None
        try:
            status = path.stat()
        except (OSError, ValueError):
            self.needs[str(path)] = _MISSING
            return None
        other = Source(path)
        other.stamp = self.needs[str(path)] = stamp(status)
        return other if S_ISREG(status.st_mode) else None


def parse_json(text: str) -> list[Any]:
    """Every JSON value in a text. `NaN` becomes `None`, and half an emoji the replacement character."""
    if _SURROGATE.search(text):
        text = _ESCAPE.sub(lambda match: match[1] or "\ufffd", text)
    decoder = json.JSONDecoder(parse_constant=lambda name: None if name == "NaN" else float(name))
    values, at, visible = [], 0, re.compile(r"[^\s\ufeff]")
    while start := visible.search(text, at):
        try:
            value, at = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError:
            raise
        except RecursionError:
            raise Unreadable(TOO_DEEP) from None
        except ValueError:
            raise Unreadable(
                f"a number is over the limit of {sys.get_int_max_str_digits():,} digits"
            ) from None
        if text.count("[", start.start(), at) + text.count("{", start.start(), at) > MAX_DEPTH:
            _check_depth([value])
        values.append(value)
    return values


def _check_depth(level: list[Any]) -> None:
    """How deep Python's own parser goes depends on its version and on the stack."""
    for _ in range(MAX_DEPTH + 1):
        containers = (v.values() if type(v) is dict else v for v in level if type(v) in (dict, list))
        if not (level := list(chain.from_iterable(containers))):
            return
    raise Unreadable(TOO_DEEP)


def adapter(kind: type[T]) -> TypeAdapter[T]:
    """A validator for `kind`, built once. Call it where it is used, so that only formats met are built."""
    return cast(TypeAdapter[T], _adapter(cast(Hashable, kind)))


_adapter = cache(TypeAdapter)


def fingerprint(*parts: Any) -> int:
    """A 64-bit number that is the same for equal JSON values: for a trial's `uid` or `cache_key`."""
    text = json.dumps(parts, sort_keys=True, default=str)
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


def stamp(status: os.stat_result) -> str:
    """What changes whenever a file's content does."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def stamp_of(path: str) -> str:
    try:
        return stamp(os.stat(path))
    except (OSError, ValueError):
        return _MISSING
