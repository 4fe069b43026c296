"""List the candidate files under some paths. The scan is the truth about what exists."""

import os
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from stat import S_ISDIR
from typing import NamedTuple

from evalcore.formats.candidates import is_candidate, is_hidden
from evalcore.formats.source import stamp

_TOOL_FOLDERS = {"node_modules", "__pycache__", "site-packages"}
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


class Found(NamedTuple):
    file: str
    path: str
    """The name to show: relative, so that it says nothing about this machine."""
    stamp: str
    modified: float = 0.0
    size: int = 0
    error: str = ""
    data: bytes | None = None
    """The content of a document that is not on disk."""
    hurry: bool = False


_NONE: Mapping[str, Found] = {}


def scan(roots: Sequence[Path], trusted: Mapping[str, Found] = _NONE) -> dict[str, Found]:
    """Every candidate file by its full path. A root that does not exist holds nothing.

    A `trusted` file that is still listed is taken to be as it was, which saves most of the time.
    """
    found: dict[str, Found] = {}
    visited: set[str] = set()
    for root, name in zip(roots, _names(roots), strict=True):
        if os.path.isdir(root):
            entries = list(_walk(str(root), f"{name}/" if len(roots) > 1 else "", visited, trusted))
        else:
            entries = [_look(str(root), name)] if os.path.lexists(root) else []
        found |= {entry.file: entry for entry in entries if entry and entry.file not in found}
    return found


def _names(roots: Sequence[Path]) -> list[str]:
    """For each root, as few of its last parts as tell all roots apart."""
    depth = 1
    while len({root.parts[-depth:] for root in roots}) < len(set(roots)):
        depth += 1
    # Of an anchor, only a drive's letter stays.
    return ["/".join(part.strip("\\/:") for part in root.parts[-depth:]).lstrip("/") for root in roots]


def _walk(root: str, prefix: str, visited: set[str], trusted: Mapping[str, Found]) -> Iterator[Found | None]:
    # Each folder with its real path and its name to show.
    folders, links = deque([(root, os.path.realpath(root), prefix)]), deque[tuple[str, str, str]]()
    # A link to a folder above the root is a loop, and would bring in all that lies beside the root.
    above = {str(folder) for folder in Path(os.path.realpath(root)).parents}
    # Breadth first, in order and links last, so that a folder with two names always goes by its own.
    while folders or links:
        folder, real, shown = (folders or links).popleft()
        if real in visited or real in above:
            continue
        visited.add(real)
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            yield Found(
                folder, _shown(shown or "."), repr(error), error=f"cannot list the folder: {error.strerror}"
            )
            continue
        if folder != root and any(mark in entries for mark in _ENVIRONMENT_MARKS):
            continue
        for name in sorted(entries):
            if is_hidden(name) or name in _TOOL_FOLDERS:
                continue
            entry = entries[name]
            if known := trusted.get(entry.path):
                yield known
            elif entry.is_symlink() and os.path.isdir(entry):
                links.append((entry.path, os.path.realpath(entry), f"{shown}{name}/"))
            elif entry.is_dir(follow_symlinks=False):
                # A junction on Windows passes for a plain folder.
                inner = os.path.realpath(entry) if os.name == "nt" else os.path.join(real, name)
                folders.append((entry.path, inner, f"{shown}{name}/"))
            elif is_candidate(name):
                yield _look(entry.path, shown + name)


def _shown(path: str) -> str:
    """Bytes that are not UTF-8 are spelled out, which keeps two such names apart."""
    return path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")


def _look(file: str, path: str) -> Found | None:
    path = _shown(path)
    try:
        status = os.stat(file)
    except OSError as error:
        if not os.path.islink(file) and isinstance(error, FileNotFoundError):
            return None
        return Found(file, path, repr(error), error=f"cannot open it: {error.strerror}")
    return (
        None if S_ISDIR(status.st_mode) else Found(file, path, stamp(status), status.st_mtime, status.st_size)
    )
