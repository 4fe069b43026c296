"""Remove keys and tokens from what a file holds, before anything shows, exports or caches it."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import isfinite
from typing import Any

HIDDEN = "[hidden]"

_KINDS = "api|access|private|secret|account|subscription|master"
_NAME = (
    rf"(?:{_KINDS})[-_ ]?key(?:s|_?id| \([\w ]{{1,30}}\))?"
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
_QUOTE = r"""(?:\\?["'])?"""
_NO_VALUE = r"(?![$*]|os\.(?:environ|getenv)|process\.env|(?:undefined|required|missing)\b)"
_PLAIN_WORD = r"(?-i:[A-Za-z][a-z]{0,14})(?![\w~+/=-]|\.\w)"
_TOKEN_PREFIXES = "sk- sk_live_ github_pat_ glpat- nvapi- xoxb- xoxp- tgp_v1_ lsv2_ AIza"
# Models and tools have names with these prefixes too, but no long run of letters and digits after them.
_NAME_PREFIXES = "gsk_ hf_ xai- ghp_ gho_ ghu_ ghs_ ghr_ pplx- csk- r8_ fw_ AKIA ASIA"


def _shape(hints: str, pattern: str) -> tuple[list[str], re.Pattern[str]]:
    """A pattern whose group is the part that stays, and words of which every match holds one."""
    return hints.lower().split(), re.compile(pattern, re.IGNORECASE)


_SHAPES = (
    _shape("://", r"(://)(?:[^/\s@:]*:[^/\s\"']+|\w{20,})(?=@)"),
    _shape("=", rf"([?&](?:key|sig|auth|[\w-]{{0,20}}(?:{_NAME}))=)[^&\s\"']+"),
    _shape(
        "bearer authorization",
        rf"(\bBearer |authorization{_QUOTE}: ?{_QUOTE}(?:\w{{3,8}} )?)(?!{_PLAIN_WORD})[\w.~+/=-]{{8,}}",
    ),
    _shape(
        "passw passphrase", rf"(pass(?:w(?:or)?d|phrase){_QUOTE} ?[=:] ?{_QUOTE}){_NO_VALUE}{_VALUE}{{6,}}"
    ),
    _shape(
        "key token secret",
        rf"((?:(?:{_KINDS})[-_ ]?key|token|secret)(?: provided)?{_QUOTE} ?(?:=|:(?! {_PLAIN_WORD})) ?{_QUOTE})"
        rf"{_NO_VALUE}(?![\d.]{{1,12}}\b(?!-)){_VALUE}{{8,}}",
    ),
    _shape(
        "cookie credential", r"""((?:cookie|credentials?)\\?["']: ?\\?["'])(?=[^\s"']*[\d=])[^"'\\]{8,}"""
    ),
    _shape("--", rf"(--(?:api-key|(?:hf-|auth-|access-)?token|password) ){_NO_VALUE}(?!-){_VALUE}{{8,}}"),
    _shape(_TOKEN_PREFIXES, rf"(\b)(?-i:{_TOKEN_PREFIXES.replace(' ', '|')})(?!learn)[\w-]{{16,}}"),
    _shape(_NAME_PREFIXES, rf"(\b)(?-i:{_NAME_PREFIXES.replace(' ', '|')})[a-z0-9]{{16}}[\w-]*"),
    _shape("eyJ", r"((?<![\w-]))eyJ[\w-]{8,}+\.eyJ[\w-]++\.[\w-]*"),
    _shape("key-----", r"(PRIVATE KEY-----)(?:[\s\w+/=]|\\n){20,}+"),
)


def scrub(text: str) -> str:
    """Hide what is a credential by its shape: a password in a URL, a bearer token, a provider's key."""
    # Looking for a word is many times faster than searching for a pattern, and most text has none of them.
    has = text.lower().__contains__
    for hints, pattern in _SHAPES if len(text) > 7 else ():
        if any(map(has, hints)):
            text = pattern.sub(rf"\1{HIDDEN}", text)
    return text


def brief(text: str, width: int) -> str:
    """One short line without credentials, which are hidden before a cut can disguise them."""
    line = " ".join(scrub(text[: 20 * width]).split())
    return line if len(line) <= width else f"{line[: width - 1]}…"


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
            flat[name] = plain_numbers(redact(value))
        elif not _is_pair(value):
            flat |= settings(value, f"{name}.")
    return flat


def plain_numbers(value: Any) -> Any:
    """A JSON value with one spelling for each number: a program that saves 1.0 as 1 has changed nothing."""
    if isinstance(value, list):
        return list(map(plain_numbers, value))
    if isinstance(value, dict):
        return {key: plain_numbers(item) for key, item in value.items()}
    if isinstance(value, float) and not isfinite(value):
        return str(value)  # JSON has no such number.
    return int(value) if isinstance(value, float) and value.is_integer() else value
