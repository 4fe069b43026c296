"""Write a file so that no reader, and no crash, ever meets half of it."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from stat import S_ISREG, S_IWUSR
from typing import BinaryIO


def is_stream(path: Path) -> bool:
    """Whether it is a pipe, a device, or the file that standard output goes to."""
    with suppress(OSError):
        return not S_ISREG((status := path.stat()).st_mode) or os.path.samestat(status, os.fstat(1))
    return False


@contextmanager
def replacing(path: Path, *, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Yield a hidden file that becomes `path` when the block ends without an error.

    A link stays a link, a private file stays private, and a pipe or a device is simply written to.
    """
    if is_stream(path):
        with path.open("ab") as stream:
            yield stream
        return
    if path.is_file():
        mode &= path.stat().st_mode | S_IWUSR
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
