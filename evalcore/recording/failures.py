"""Decide whether an exception is the fault of the network, the harness or the model."""

import errno
import re
import sys
from collections.abc import Iterator
from traceback import format_exception_only
from typing import Literal

Kind = Literal["transport", "refused", "invalid", "model", "other"]
"""Only `transport` is worth another try. A request is `refused` for its key or address, `invalid` for its
content. The `model` is to blame for a full context and for a tool call that the server cannot parse."""

# By name, so that no client library is imported. Each also covers its subclasses.
# An `APIError` with no HTTP status is a lost connection, or an error event in the middle of a stream.
_TRANSPORT_CLASSES = {
    *("ConnectionError", "TimeoutError", "gaierror", "SSLError", "IncompleteRead", "BadStatusLine"),
    *("APIError", "TransportError", "Timeout", "ChunkedEncodingError"),
    *("ProtocolError", "MaxRetryError", "ClientConnectionError", "ClientPayloadError"),
}
_NO_ROUTE = {errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTDOWN, errno.EHOSTUNREACH, errno.EADDRNOTAVAIL}
# Servers report these as errors of their own, some with status 500.
_MODELS_DOING = re.compile(
    r"context[ _](length|size|window)|prompt is too long|pars(e|ing) tool call|tool_use_failed", re.IGNORECASE
)
_MAX_WAIT_S = 60


class TransportError(Exception):
    """Raise it from an agent when the model could not be reached, or its answer broke off."""


def kind_of(error: BaseException) -> Kind:
    for cause in _chain(error):
        status, names = _status(cause), {kind.__name__ for kind in type(cause).__mro__}
        if isinstance(cause, TransportError) or status in (408, 429):
            return "transport"
        if (status or "APIError" in names) and _MODELS_DOING.search(str(cause)):
            return "model"
        if status:
            return "transport" if status >= 500 else "invalid" if status in (400, 413, 422) else "refused"
        if names & _TRANSPORT_CLASSES or (isinstance(cause, OSError) and cause.errno in _NO_ROUTE):
            return "transport"
    return "other"


def retry_after_s(error: BaseException) -> float:
    """How long the server asked us to wait, up to a minute; 0 if it did not."""
    for cause in _chain(error):
        headers = getattr(getattr(cause, "response", cause), "headers", None)
        asked = str(headers.get("Retry-After")) if headers and hasattr(headers, "get") else ""
        if re.fullmatch(r"\d+(\.\d+)?", asked):
            return min(float(asked), _MAX_WAIT_S)
    return 0


def describe(error: BaseException) -> str:
    """The exception and, since clients wrap the telling one, the first in its chain."""
    *_, root = _chain(error)
    outer, inner = ("".join(format_exception_only(e)).strip() for e in (error, root))
    return outer if inner.partition(": ")[2] in outer else f"{outer} ({inner})"


def _chain(error: BaseException) -> Iterator[BaseException]:
    """The error and what led to it. Python also links the one that our own caller is handling, if any."""
    found, callers = [error], sys.exception()
    for cause in found:
        yield cause
        earlier = cause.__cause__ if cause.__suppress_context__ else cause.__context__
        members = cause.exceptions if isinstance(cause, BaseExceptionGroup) else ()
        found += [e for e in (earlier, *members) if e is not None and e not in (callers, *found)]


def _status(error: BaseException) -> int | None:
    holders = (error, getattr(error, "response", None))
    stated = (getattr(holder, name, None) for holder in holders for name in ("status_code", "status"))
    return next((status for status in stated if isinstance(status, int) and 400 <= status < 600), None)
