"""An Inspect `.eval` file: a zip of JSON members, read within limits on how far they expand."""

import io
import json
import struct
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic import ValidationError

from evalcore.formats.source import Source, Unreadable, adapter

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

T = TypeVar("T")

MAX_MEMBER_BYTES = 256 * 2**20
MAX_EXPANSION = 1000
"""How many times its own size an archive may expand to, once that is more than one member may hold."""
_ZIP_ZSTANDARD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")


class Archive:
    """`zipfile` only lists the members, since it does not bound what Zstandard ones expand to."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        try:
            with ZipFile(io.BytesIO(data)) as listing:
                # A sample that ran again is appended under the same name, and the last one counts.
                self.members = {info.filename: info for info in listing.infolist()}
        except (BadZipFile, NotImplementedError, ValueError) as error:
            raise Unreadable("the zip archive is cut short or damaged") from error

    def check_size(self) -> None:
        for name, info in self.members.items():
            if info.file_size > MAX_MEMBER_BYTES:
                size, limit = info.file_size >> 20, MAX_MEMBER_BYTES >> 20
                raise Unreadable(f"{name}: expands to {size} MiB, over the limit of {limit} MiB for a member")
        expanded = sum(info.file_size for info in self.members.values())
        if expanded > max(MAX_MEMBER_BYTES, MAX_EXPANSION * len(self._data)):
            raise Unreadable(f"the zip archive expands to over the limit of {MAX_EXPANSION} times its size")

    def read(self, name: str) -> bytes:
        info = self.members[name]
        with suppress(struct.error, zlib.error, zstd.ZstdError, EOFError, OverflowError):
            skipped = _LOCAL_HEADER.unpack_from(self._data, info.header_offset)
            start = info.header_offset + _LOCAL_HEADER.size + sum(skipped)
            packed = self._data[start : start + info.compress_size]
            data = _unpack(packed, info.compress_type, info.file_size)
            if len(data) == info.file_size and zlib.crc32(data) == info.CRC:
                return data
        raise Unreadable(f"{name}: the zip member is damaged")

    def json(self, name: str) -> Any:
        try:
            return Source(Path(name), self.read(name)).json
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            raise Unreadable(f"{name}: invalid JSON ({error})") from error

    def parse(self, name: str, model: type[T]) -> T:
        """Validate a member. An error's location starts with the member's name."""
        with suppress(ValidationError):
            return adapter(model).validate_json(self.read(name))
        named = adapter(dict[str, model])  # type: ignore[valid-type]
        return named.validate_python({name: self.json(name)})[name]


def _unpack(packed: bytes, method: int, size: int) -> bytes:
    """At most one byte more than `size`, whatever the stream holds."""
    if method == ZIP_STORED:
        return packed
    if method == ZIP_DEFLATED:
        return zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, size + 1)
    if method != _ZIP_ZSTANDARD:
        raise Unreadable(f"zip compression method {method} is not one that Inspect writes")
    first_frame = zstd.ZstdDecompressor().decompress(packed, size + 1)
    # Reading across frames costs more, and few members have several.
    return first_frame if len(first_frame) >= size else zstd.ZstdFile(io.BytesIO(packed)).read(size + 1)
