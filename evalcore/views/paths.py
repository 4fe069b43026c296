"""Take absolute paths out of what leaves the machine: their folders can name people and hosts."""

import re
from hashlib import blake2b

_STEP = r"[\w.@+~-]++"
_SPACED = rf"{_STEP}(?: {_STEP})?"
# Each pattern starts with a fixed character, so that megabytes are searched quickly. They also see HTML and
# JSON, where a line break is "\n" and a backslash is doubled. "/v1/chat/completions" is no folder.
_POSIX = re.compile(
    r"/(?:(?<![\w/.~<…)\]*-]/)|(?<=\\n/)|(?<=[ >]-[A-Z]/)|(?<=^-[A-Z]/)|(?<=file:/)//)(?!v\d+/|api/)"
    rf"(?:(?:Users|home)/(?:{_SPACED}/|{_STEP})|{_STEP}/)(?:{_STEP}/)*+"
)
_DRIVE = re.compile(rf":(?<=\b[A-Za-z]:)(?:\\{{1,2}}|/)(?:{_SPACED}(?:\\{{1,2}}+(?!u00)|/))++")
_SHARE = re.compile(rf"\\\\(?<![\w\\:]\\\\)\\{{0,2}}(?:{_SPACED}\\{{1,2}}+(?!u00)){{2,}}+")


def shareable(text: str) -> str:
    """The text with a short code for the folders of each absolute path, so that two paths stay two."""
    text = _DRIVE.sub(lambda match: f":{_code(match)}", text)
    return _POSIX.sub(_code, _SHARE.sub(_code, text))


def _code(match: re.Match[str]) -> str:
    return f"…{blake2b(ascii(match[0]).encode(), digest_size=3).hexdigest()}/"
