"""Keep a catalog in the user's cache directory between runs. Losing it costs time and nothing else."""

import json
import os
import time
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path

import pyarrow as pa
from platformdirs import user_cache_path

from evalcore.files import replacing
from evalcore.store.catalog import PARTS, TRIALS, Catalog, File, compact

MAX_CACHE_BYTES = 2**30
MAX_INDEXES = 64
# The folder can be one of the user's, so only names of our own making are ever removed.
_HEX = "[0-9a-f]"


def _location(roots: Sequence[Path]) -> Path:
    folder = Path(os.environ.get("EVALCORE_CACHE") or user_cache_path("evalcore", appauthor=False))
    return folder / f"{blake2b(ascii(list(map(str, roots))).encode(), digest_size=12).hexdigest()}.index"


@cache
def _version() -> str:
    """Changes with the code that reads files, and with the time zone that their dates were put into."""
    package = Path(__file__).parents[1]
    code = [package / "schema.py", package / "redact.py"]
    code += sorted([*package.glob("formats/**/*.py"), *package.glob("store/*.py")])
    return blake2b(
        b"".join(path.read_bytes() for path in code) + ascii((time.tzname, time.timezone)).encode()
    ).hexdigest()


def restore(roots: Sequence[Path]) -> Catalog:
    """The saved catalog for these roots; an empty one if there is none that is whole and current."""
    # The zip's checksums turn any damage into an exception, and which one does not matter.
    with suppress(Exception), zipfile.ZipFile(_location(roots)) as archive:
        if archive.read("version").decode() == _version():
            files = {name: File(*fields) for name, fields in json.loads(archive.read("files")).items()}
            parts, trials = (
                pa.ipc.open_stream(archive.read(name)).read_all() for name in ("parts", "trials")
            )
            if parts.schema == PARTS and trials.schema == TRIALS:
                return Catalog(files, parts, compact(trials))
    return Catalog()


def save(roots: Sequence[Path], catalog: Catalog) -> None:
    location = _location(roots)
    # Reading never writes into a results directory, under whatever name either goes.
    if any(Path(os.path.realpath(location)).is_relative_to(os.path.realpath(root)) for root in roots):
        return
    with suppress(OSError):
        location.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(location, mode=0o600) as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr("version", _version())
            archive.writestr("files", json.dumps(catalog.files))
            for name, table in (("parts", catalog.parts.combine_chunks()), ("trials", catalog.trials)):
                options = pa.ipc.IpcWriteOptions(compression="lz4")
                with (
                    archive.open(name, "w", force_zip64=True) as member,
                    pa.ipc.new_stream(member, table.schema, options=options) as stream,
                ):
                    stream.write_table(table)
        _trim(location.parent)


def _trim(folder: Path) -> None:
    """Remove the oldest indexes beyond the limits, and drafts that a killed process left behind."""
    for draft in folder.glob(f".{_HEX * 16}.tmp"):
        if time.time() - draft.stat().st_mtime > 600:
            draft.unlink()
    sizes: list[int] = []
    for path in sorted(folder.glob(f"{_HEX * 24}.index"), key=os.path.getmtime, reverse=True):
        if sum(sizes) + (size := path.stat().st_size) > MAX_CACHE_BYTES or len(sizes) == MAX_INDEXES:
            path.unlink()
        else:
            sizes.append(size)
