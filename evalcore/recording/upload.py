"""Send a record to EvalForge."""

import json
from functools import partial
from urllib.parse import quote

import urllib3
from pydantic import BaseModel, ValidationError

from evalcore.recording.calling import OutOfTime, call
from evalcore.recording.failures import describe
from evalcore.recording.meta import Upload
from evalcore.recording.record import Record
from evalcore.recording.warn import warn
from evalcore.redact import HIDDEN
from evalcore.views.terminal import inert

_ORIGIN = "https://evalforge.ai"
_LIMIT_S = 30.0
# Sending twice is safe: the service keeps one run for a model and timestamp.
_RETRY = urllib3.Retry(
    total=2,
    allowed_methods=["POST"],
    status_forcelist=[429, *range(500, 600)],
    backoff_factor=0.5,
    raise_on_status=False,
)
_MAX_ANSWER_BYTES = 2**16


class _Receipt(BaseModel, strict=True):
    runId: str
    deduped: bool = False


class _Rejected(Exception):
    pass


def upload(record: Record, target: Upload) -> str | None:
    """The service's id for the run, or `None` after a warning."""
    try:
        receipt: _Receipt = call(partial(_post, record, target), limit_s=_LIMIT_S)
    except OutOfTime:
        cause = f"no answer within {_LIMIT_S:g} s"
    except _Rejected as error:
        cause = str(error)
    except Exception as error:  # Whatever it is, it must not end the run, nor show a frame with the key.
        cause = describe(error)
    else:
        if receipt.deduped:
            warn(f"EvalForge replaced its earlier run of {record['model']!r} at {record['timestamp_file']}.")
        return receipt.runId
    cause = cause.replace(target.api_key.get_secret_value().strip(), HIDDEN)
    warn(f"The upload to EvalForge failed: {inert(cause[:500])}")
    return None


def _post(record: Record, target: Upload) -> _Receipt:
    key = target.api_key.get_secret_value()
    if not (key.isascii() and key.isprintable()):
        raise _Rejected("the API key has a line break or another character that a header cannot hold")
    with urllib3.PoolManager() as pool:
        response = pool.request(
            "POST",
            f"{_ORIGIN}/api/projects/{quote(target.project_id, safe='')}/runs",
            body=json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode(),
            headers={"Authorization": f"Bearer {key}", "Content-Type": "application/json"},
            timeout=_LIMIT_S,
            retries=_RETRY,
            redirect=False,
            preload_content=False,
        )
        with response:
            answer = response.read(_MAX_ANSWER_BYTES)
    if not 200 <= response.status < 300:
        raise _Rejected(f"HTTP {response.status}: {answer.decode(errors='replace')}")
    try:
        receipt = _Receipt.model_validate_json(answer)
    except ValidationError:
        raise _Rejected(f"HTTP {response.status}, but the answer has no runId") from None
    # After a retry, the run that was replaced is this one's own first try.
    return _Receipt(runId=receipt.runId) if response.retries and response.retries.history else receipt
