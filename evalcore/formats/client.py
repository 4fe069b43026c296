"""Keep the credentials of a model's client out of an arm's settings and a trial's detail."""

import re
from collections.abc import Mapping
from typing import Any

from evalcore.formats.source import fingerprint
from evalcore.redact import is_secret

_CARRIER = re.compile(r"(?i)(?P<env>(^|[-_])env(_?vars)?$)|headers?$|^(auth|session|tls)$|signature_?auth$")
_SHORT_NAME = re.compile(r"[\w./-]{1,30}")
_HARMLESS_TEXT = re.compile(
    r"(?i)model|provider|effort|verbosity|reasoning|thinking|format|parser|tool_?choice|version|region|device"
    r"|dtype|quantization|system|instructions|^(type|name|mode|stop(_seqs)?)$|base_?url$|api_?(base|host)$"
)


def without_carriers(value: Any, *also: str) -> Any:
    """Any JSON value without its environments and HTTP headers, which hold keys under any name.

    What is under a name in `also` goes too, at any depth.
    """
    if isinstance(value, Mapping):
        return {
            k: without_carriers(v, *also) for k, v in value.items() if k not in also and not carries(k, v)
        }
    return [without_carriers(item, *also) for item in value] if isinstance(value, list) else value


def carries(name: str, value: Any) -> bool:
    """`with_header=true` and `env="webshop"` are settings like any other. `login_env="MY_LOGIN"` is not."""
    if isinstance(value, bool) or not (carrier := _CARRIER.search(name)):
        return False
    is_name = isinstance(value, str) and _SHORT_NAME.fullmatch(value) and not value.isupper()
    return not (carrier["env"] and is_name) or is_secret(name[: carrier.start()])


def client_settings(options: Mapping[str, Any] | None) -> dict[str, Any]:
    """The options of a model's client, fit to show.

    Text is kept only under names known to be harmless. Other text becomes a short hash, which still tells
    two arms apart.
    """
    return {k: _masked(k, v) for k, v in without_carriers(options or {}).items() if not is_secret(k)}


def _masked(name: str, value: Any) -> Any:
    if isinstance(value, Mapping):
        return client_settings(value)
    if isinstance(value, list):
        return [_masked(name, item) for item in value]
    hide = isinstance(value, str) and value and not _HARMLESS_TEXT.search(name)
    return f"#{fingerprint(value) & 0xFFFF:04x}" if hide else value
