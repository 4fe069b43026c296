"""The `evalcore.toml` beside a table: reading it, and writing the lines that would settle a doubt."""

import json
import tomllib
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal
from unicodedata import normalize

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from evalcore.formats.source import Source, Unreadable

FILE = "evalcore.toml"
_NOT_COLUMNS = ("true_values", "false_values", "unmeasured_errors", "measured_errors", "decimal", "encoding")
Names = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class Options(BaseModel, extra="forbid", frozen=True):
    """One table's section. A role that is `None` goes by the columns' names; an empty one has no column."""

    arm: Names | None = None
    settings: Names = []
    task: Names | None = None
    repeat: Names | None = None
    ignore: Names = []
    suite: str | None = None
    category: str | None = None
    run: str | None = None
    seed: str | None = None
    started: str | None = None
    passed: str | None = None
    score: str | None = None
    error: str | None = None
    unmeasured: str | None = None
    wall_time: str | None = None
    time_to_first_token: str | None = None
    time_to_first_tool_call: str | None = None
    prompt_tokens: str | None = None
    completion_tokens: str | None = None
    cost_usd: str | None = None
    input: str | None = None
    output: str | None = None
    units: dict[str, Literal["ns", "us", "ms", "s", "min", "h"]] = {}
    score_max: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    pass_at: Annotated[float, Field(allow_inf_nan=False)] | None = None
    true_values: Names = []
    false_values: Names = []
    unmeasured_errors: Names = []
    measured_errors: Names = []
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    encoding: str | None = None
    trials: bool | None = None

    def roles(self) -> dict[str, list[str]]:
        """The columns that the section names, by role."""
        return {
            role: [name for name in ([value] if isinstance(value, str) else value) if name]
            for role, value in self
            if role in self.model_fields_set and role not in _NOT_COLUMNS and isinstance(value, str | list)
        }

    def plus(self, lines: dict[str, Any]) -> "Options":
        """These options and further ones. Lists and units grow."""
        merged = self.model_dump(exclude_unset=True)
        for key, value in lines.items():
            if key in merged and isinstance(value, list):
                value = list(dict.fromkeys(merged[key] + value))
            merged[key] = merged.get(key, {}) | value if isinstance(value, dict) else value
        return Options(**merged)


class Ambiguous(Unreadable):
    """The table can be read in more ways than one. `lines` choose one, and `otherwise` names the rest."""

    def __init__(self, doubt: str, otherwise: str, **lines: Any) -> None:
        super().__init__(doubt)
        self.otherwise, self.lines = otherwise, lines


def options_for(source: Source) -> Options:
    """The sections whose name or pattern fits the file. A later one wins, and the file's own over all."""
    if (file := source.beside(source.path.with_name(FILE))) is None:
        return Options()
    try:
        sections = tomllib.loads(file.text)
    except (ValueError, OSError) as error:
        raise Unreadable(f"{FILE} beside it cannot be read: {getattr(error, 'strerror', error)}") from error
    # macOS spells the accents of a file's name apart.
    name = normalize("NFC", source.path.name)
    sections = {normalize("NFC", pattern): section for pattern, section in sections.items()}
    lines: dict[str, Any] = {}
    for pattern, section in sorted(sections.items(), key=lambda item: item[0] == name):
        if not isinstance(section, dict) or pattern == "units":
            raise Unreadable(f"{FILE}: put {_toml(pattern)} below a line such as [{_toml(name)}]")
        if name.lower().startswith(tuple(f"{pattern}.{key}".lower() for key in section)):
            raise Unreadable(f"{FILE}: the file's name needs quotes, as in [{_toml(name)}]")
        if pattern == name or fnmatchcase(name.lower(), pattern.lower()):
            lines |= section
    try:
        return Options(**lines)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        known = f"not one of {', '.join(Options.model_fields)}"
        cause = known if first["type"] == "extra_forbidden" else first["msg"]
        raise Unreadable(f"{FILE}: {'.'.join(map(str, first['loc']))}: {cause}") from error


def advice(name: str, doubts: list[Ambiguous], settled: Options) -> str:
    """The doubts, and a whole section that answers them, ready to check and paste."""
    remarks = {key: f"  # {' '.join(doubt.otherwise.split())}" for doubt in doubts for key in doubt.lines}
    lines = [
        f"{key} = {_toml(value)}{remarks.get(key, '')}"
        for key, value in settled.model_dump(exclude_unset=True).items()
    ]
    ask = f"Check these lines, and put them in {FILE} beside the file:"
    return "\n".join([*(f"{doubt}." for doubt in doubts), ask, "", f"[{_toml(name)}]", *lines])


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_toml(key)} = {_toml(item)}' for key, item in value.items())} }}"
    whole = isinstance(value, float) and value.is_integer()
    return json.dumps(int(value) if whole else value, ensure_ascii=False)


def listed(names: Iterable[object]) -> str:
    """Names or values as a message shows them: quoted, and only the first few."""
    shown = [_toml(str(name)[:60]) for name in names]
    return ", ".join(shown[:5]) + ", …" * (len(shown) > 5)
