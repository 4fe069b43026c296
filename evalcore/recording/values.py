"""Turn whatever an agent hands over into JSON that every reader of the record accepts."""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from math import isfinite
from typing import Any

from pydantic import BaseModel

# The crate's parser stops at 128 levels, and the record itself takes a few.
MAX_DEPTH = 100


def plain(value: Any, _inside: tuple[int, ...] = ()) -> Any:
    """A copy of `value` in JSON's types. What has no such form becomes its text."""
    if id(value) in _inside or len(_inside) >= MAX_DEPTH:
        return "[nested too deeply]"
    inside = (*_inside, id(value))
    match value:
        case None | bool():
            return value
        case Enum():
            return plain(value.value, inside)
        case str():
            # Joins the halves of an emoji that came in two chunks, and replaces a half that stayed alone.
            return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        case int():
            return value if value.bit_length() < 1024 else hex(value)
        case float():
            return float(value) if isfinite(value) else None
        case Mapping():
            return {plain(str(key)): plain(item, inside) for key, item in value.items()}
        case list() | tuple() | set() | frozenset():
            return [plain(item, inside) for item in value]
        case BaseModel():
            return plain(value.model_dump(exclude_none=True), inside)
        case type():
            return str(value)
        case _ if is_dataclass(value):
            return {field.name: plain(getattr(value, field.name), inside) for field in fields(value)}
        case _:
            return plain(value.tolist() if hasattr(value, "tolist") else str(value), inside)


def compact(value: Any) -> str:
    """JSON as the crate prints a call's arguments. Equal text means equal values, types included."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
