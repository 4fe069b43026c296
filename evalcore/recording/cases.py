"""Cases, written in Python or read from RON, JSON and TOML files."""

import json
import os
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, ValidationError
from pydantic.dataclasses import dataclass

from evalcore.formats.source import Source, adapter
from evalcore.recording import ron
from evalcore.recording.expectations import Check, as_check
from evalcore.recording.values import plain
from evalcore.redact import scrub
from evalcore.store.read import explain

_PARSERS: dict[str, Callable[[str], Any]] = {".ron": ron.loads, ".json": json.loads, ".toml": tomllib.loads}


@dataclass(frozen=True, config=ConfigDict(extra="forbid"))
class Case:
    """One task: what the agent is told, and what must hold afterwards."""

    name: Annotated[str, BeforeValidator(lambda name: plain(name))]
    instruction: str
    expect: Sequence[Annotated[Check, BeforeValidator(as_check)]]
    setup: Any = None
    """Anything that the agent needs to prepare. It finds this in `trial.setup`."""
    category: str | None = None


def load_cases(path: str | os.PathLike[str]) -> list[Case]:
    """The cases in a file, or in a directory's case files in order of name.

    One bad file raises `ValueError` for the whole load: a suite that lacks some cases is another suite.
    """
    path = Path(path).expanduser()
    listed = [path] if path.is_file() else sorted(path.iterdir(), key=lambda file: file.name)
    files = [
        file
        for file in listed
        if file.suffix.lower() in _PARSERS and not file.name.startswith(".") and not file.is_dir()
    ]
    if not files:
        raise ValueError(f"{path}: no case files ({', '.join(_PARSERS)})")
    return [case for file in files for case in _read(file)]


def _read(file: Path) -> list[Case]:
    source, where = Source(file), ""
    try:
        content = _unwrapped(_PARSERS[source.suffix](source.text.replace("\r\n", "\n")))
        cases = []
        for number, fields in enumerate(content if isinstance(content, list) else [content], start=1):
            where = f"case {number}: "
            cases.append(adapter(Case).validate_python(_unwrapped(fields)))
        return cases
    except (ValidationError, json.JSONDecodeError, UnicodeDecodeError, OSError, RecursionError) as error:
        cause = explain(error).removeprefix(": ")
    except ValueError as error:
        cause = scrub(str(error))
    raise ValueError(f"{file}: {where}{cause}")


def _unwrapped(value: Any) -> Any:
    """What is inside RON's optional struct name, or under the `cases` key that a list needs in TOML."""
    inner = next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else None
    return inner if isinstance(inner, dict | list) and "expect" not in value else value
