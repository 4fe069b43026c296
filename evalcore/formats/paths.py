"""What a file's place says: the name of an arm that its content leaves unnamed."""

import re
from pathlib import Path

from evalcore.formats.source import fingerprint

_GENERIC = re.compile(r"(?i)(results?|outputs?|out|logs?|individual|summary|(raw_)?data)?")


def is_generic(name: str) -> bool:
    """Whether a file or folder of this name says nothing about what it holds."""
    return bool(_GENERIC.fullmatch(name))


def stem(path: Path) -> str:
    """The file's name without a result extension. In `gpt-5.4` the dot starts none."""
    return _printable(re.sub(r"(?i)\.(jsonl?|ndjson|eval|txt|out)$", "", path.name))


def folder_name(folder: Path) -> str:
    """The name of the folder, or of the one above it where only that says something."""
    telling = (name for name in (folder.name, folder.parent.name) if not is_generic(name))
    return _printable(next(telling, folder.name))


def arm_name(path: Path, name: str | None = None) -> str:
    """`name`, by default the file's; its folder's where that is merely `results` or the like."""
    name = stem(path) if name is None else _printable(name)
    return (folder_name(path.parent) or name) if is_generic(name) else name


def place(folder: Path) -> dict[str, str]:
    """Settings that keep the arms of two folders apart, even namesakes, without showing a full path."""
    name = folder_name(folder)
    return {"folder": name, "folder id": f"{name}#{fingerprint(str(folder)) & 0xFFFFFF:06x}"}


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()
