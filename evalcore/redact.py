"""Remove keys and tokens from what a file holds, before anything shows, exports or caches it."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import isfinite
from typing import Any

HIDDEN = "[hidden]"

_NAME = (
    r"(?:api|access|private|secret|account|subscription|master)[-_ ]?key(?:s|_?id)?"
    r"|token|secrets?|passw(?:or)?d|passphrase|credentials?|authorization|cookie|signature"
)
_SECRET_KEY = re.compile(
    rf"(?:{_NAME}|(?:^|[-_. ])(?:key|auth|pwd|pat|jwt|bearer)|(?-i:[a-z]Key)|connection_?string)(?:[-_]?\d\d?)?$",
    re.IGNORECASE,
)
# Tokens of a model's text, and keys of a lookup.
_TEXT_TOKENS = "eos|bos|pad|unk|mask|sep|cls|stop|start|end|first|last|next|per|max|min|new"
_LOOKUP_KEYS = "answer|input|output|target|label|metric|score|reward|sort|group|cache|text|prompt|primary"
_HARMLESS_KEY = re.compile(
    rf"(?:^|[-_. ]|(?-i:(?=[A-Z])))(?:(?:{_TEXT_TOKENS})[-_ ]?token|(?:{_LOOKUP_KEYS})[-_ ]?key)$",
    re.IGNORECASE,
)

_VALUE = r"""[^\s"'\\,;&<>(){}\[\]]"""
_QUOTE = r"""\\?["']"""
_NO_VALUE = r"(?![$*]|os\.(?:environ|getenv)|process\.env|(?:undefined|required|missing)\b)"
_PLAIN_WORD = r"(?-i:[A-Za-z][a-z]{0,14})(?![\w~+/=-]|\.\w)"
_SHAPES = (
    # Each has at most one group: the part of the match that stays. None looks far ahead twice at one text.
    r"(://)[^/\s@:]*:[^/\s\"']+(?=@)",
    r"(://)\w{20,}(?=@)",
    rf"([?&](?:key|sig|auth|[\w-]{{0,20}}(?:{_NAME}))=)[^&\s\"']+",
    rf"(\bBearer |authorization(?:{_QUOTE})?: ?(?:{_QUOTE})?(?:\w{{3,8}} )?)(?!{_PLAIN_WORD})[\w.~+/=-]{{8,}}",
    rf"(passw(?:or)?d(?:{_QUOTE})? ?[=:] ?(?:{_QUOTE})?){_NO_VALUE}{_VALUE}{{6,}}",
    rf"((?:(?:api|access|secret|account|subscription|master)[-_ ]?key|token|secret)(?: provided)?"
    rf"(?:{_QUOTE})? ?(?:=|:(?! {_PLAIN_WORD})) ?(?:{_QUOTE})?){_NO_VALUE}(?![\d.]{{1,12}}\b(?!-)){_VALUE}{{8,}}",
    rf"(--(?:api-key|(?:hf-|auth-|access-)?token|password) ){_NO_VALUE}(?!-){_VALUE}{{8,}}",
    r"(?-i:\b(?:sk-(?!learn)|sk_live_|github_pat_|glpat-|nvapi-|xox[abp]-|tgp_v1_|lsv2_|AIza)[\w-]{16,})",
    # Models and tools have names with these prefixes too, but no such run of letters and digits.
    r"(?-i:\b(?:gsk_|hf_|xai-|gh[pousr]_|pplx-|csk-|r8_|fw_|AKIA|ASIA)[A-Za-z0-9]{16}[\w-]*)",
    r"(?-i:(?<![\w-])eyJ[\w-]{8,}+\.eyJ[\w-]++\.[\w-]*)",
    r"(PRIVATE KEY-----)(?:[\s\w+/=]|\\n){20,}+",
)
_SECRET_TEXT = re.compile("|".join(_SHAPES), re.IGNORECASE)
# Nearly all text has none of these, and looking for them is many times faster than the search above.
_HINTS = (
    *(
        "://",
        "key",
        "token",
        "secret",
        "passw",
        "bearer",
        "auth",
        "sig",
        "cookie",
        "credential",
        "passphrase",
    ),
    *("sk-", "sk_", "_pat_", "glpat-", "nvapi-", "xox", "tgp_", "lsv2_", "aiza", "hf_", "xai-", "pplx-"),
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "r8_", "fw_", "akia", "asia", "eyj"),
)


def scrub(text: str) -> str:
    """Hide what is a credential by its shape: a password in a URL, a bearer token, a provider's key."""
    if len(text) < 8 or not any(map(text.lower().__contains__, _HINTS)):
        return text
    return _SECRET_TEXT.sub(lambda match: "".join(filter(None, match.groups())) + HIDDEN, text)


@lru_cache(maxsize=4096)
def is_secret(key: str) -> bool:
    """Whether a setting of this name holds a credential. `max_tokens` and `eos_token` do not."""
    return bool(_SECRET_KEY.search(key)) and not _HARMLESS_KEY.search(key)


def redact(value: Any) -> Any:
    """A copy of any JSON value with its credentials hidden, by name and by shape."""
    if isinstance(value, str):
        return scrub(value)
    if isinstance(value, Mapping):
        named = _is_pair(value)
        return {
            scrub(k) if isinstance(k, str) else k: HIDDEN
            if _holds_secret(k, v) or (named and k == "value")
            else redact(v)
            for k, v in value.items()
        }
    if isinstance(value, list | tuple):
        items = [HIDDEN if _follows_name(value, i) else redact(item) for i, item in enumerate(value)]
        return items if isinstance(value, list) else tuple(items)
    return value


def _holds_secret(key: Any, value: Any) -> bool:
    return bool(value) and value is not True and is_secret(str(key))


def _is_pair(entry: Mapping[Any, Any]) -> bool:
    """Whether this is a credential as lists of headers and variables write one: a name and a value."""
    return "value" in entry and _holds_secret(entry.get("name") or "", entry["value"])


def _follows_name(items: Sequence[Any], i: int) -> bool:
    """Whether the item is the value of a secret option on a command line, or of a header in a pair."""
    if not i or not isinstance(name := items[i - 1], str) or not isinstance(items[i], str):
        return False
    names_it = name.startswith("--") or (len(items) == 2 and ("-" in name or name == "Authorization"))
    return names_it and len(name) < 60 and is_secret(name)


def settings(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Flatten settings to dotted names, without the unset and the secret: a new key is not a new arm."""
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        if value in (None, "", [], {}) or (is_secret(str(key)) and not isinstance(value, bool)):
            continue
        name = prefix + scrub(str(key))
        if not isinstance(value, Mapping):
            flat[name] = _whole(redact(value))
        elif not _is_pair(value):
            flat |= settings(value, f"{name}.")
    return flat


def _whole(value: Any) -> Any:
    """A program that drops the ".0" of a whole number has not changed the setting."""
    if isinstance(value, list):
        return list(map(_whole, value))
    if isinstance(value, dict):
        return dict(zip(value, map(_whole, value.values()), strict=True))
    if isinstance(value, float) and not isfinite(value):
        return str(value)  # JSON has no such number.
    return int(value) if isinstance(value, float) and value.is_integer() else value
