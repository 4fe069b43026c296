"""Write a record into a results directory: whole or not at all, and never over another."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from evalcore.recording.record import Record, as_file

_LONGEST_SLUG = 180


def slug(model: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]+", "-", model).strip("-") or "model"


def file_name(record: Record) -> str:
    # A leading dot, as from "./model.gguf", would hide the file from its owner and from the dashboard.
    stem = slug(record["model"]).lstrip(".-")[:_LONGEST_SLUG] or "model"
    return f"{stem}_{record['timestamp_file']}.json"


def persist(versions: Iterable[Record], directory: Path) -> tuple[Record, Path]:
    """Save the first of a record's versions whose name is free, and return it with its path."""
    directory.mkdir(parents=True, exist_ok=True)
    candidates = ((record, directory / file_name(record)) for record in versions)
    return next((record, path) for record, path in candidates if _create(path, record))


def _create(path: Path, record: Record) -> bool:
    """The hidden draft is also the claim on the name: only one process can make it.

    Unlike a hard link or a lock, that works on every file system, and a killed writer blocks nobody.
    """
    draft = path.with_name(f".{path.name}.tmp")
    if os.path.lexists(path):
        return False
    try:
        file = draft.open("xb")
    except FileExistsError:
        return False
    saved = False
    try:
        with file:
            # The draft's last holder may have finished since the first look.
            if free := not os.path.lexists(path):
                file.write(as_file(record))
                file.flush()
                os.fsync(file.fileno())
        if free:
            draft.rename(path)
            saved = True
    finally:
        # After the rename, a draft of this name is another process's.
        if not saved:
            draft.unlink(missing_ok=True)
    return saved
