"""Remove keys and tokens from what a file holds, before anything shows, exports or caches it."""

import re
from collections.abc import Mapping
from typing import Any

HIDDEN = "[hidden]"

_NAME = r"api[-_ ]?key|token|secret|passw(?:or)?d|passphrase|credentials?|authorization|cookie|signature"
_SECRET_KEY = re.compile(
    rf"(?:{_NAME}|(?:^|[-_. ])(?:key|auth|pwd|pat)|(?-i:[a-z]Key)|(?:access|private|secret)_?key(?:_?id)?)$",
    re.IGNORECASE,
)
_SECRET_TEXT = re.compile(
    rf"""(?P<before>://)[^/\s@:]*:[^/\s@]+(?=@)
    | (?P<query>[?&](?:key|sig|auth|[\w-]{{0,20}}(?:{_NAME}))=)[^&\s"']+
    | (?P<scheme>\bBearer\ )[\w.~+/=-]{{8,}}
    | (?P<named>(?:api[-_]?key|[-_]token|secret|password)\\?["']?\ ?[=:]\ ?\\?["']?|--api-key\ )[\w.~+/=-]{{8,}}
    | \b(?:sk-|gsk_|hf_|xai-|gh[pous]_|github_pat_|AKIA|AIza)[\w-]{{16,}}""",
    re.IGNORECASE | re.VERBOSE,
)


def scrub(text: str) -> str:
    """Hide what is a credential by its shape: a password in a URL, a bearer token, a provider's key."""
    return _SECRET_TEXT.sub(lambda match: "".join(filter(None, match.groups())) + HIDDEN, text)


def is_secret(key: str) -> bool:
    """Whether a setting of this name holds a credential. `max_tokens` and `eos_token` do not."""
    return bool(_SECRET_KEY.search(key)) and not re.search(r"(?i)(eos|bos|pad|stop|first|per)_?token$", key)


def redact(value: Any) -> Any:
    """A copy of any JSON value with its credentials hidden, by name and by shape."""
    if isinstance(value, str):
        return scrub(value)
    if isinstance(value, Mapping):
        return {k: HIDDEN if v and is_secret(str(k)) else redact(v) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(redact, value))
    return value


def settings(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Flatten settings to dotted names, without the unset and the secret: a new key is not a new arm."""
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        if value in (None, "", [], {}) or is_secret(str(key)):
            continue
        if isinstance(value, Mapping):
            flat |= settings(value, f"{prefix}{key}.")
        else:
            # A program that drops the ".0" of a whole number has not changed the setting.
            whole = isinstance(value, float) and value.is_integer()
            flat[f"{prefix}{key}"] = int(value) if whole else redact(value)
    return flat
