"""Get an Inspect log and its samples out of either container, opening as few full samples as will do."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from evalcore.formats.inspect.archive import Archive
from evalcore.formats.inspect.models import Event, Log, Sample
from evalcore.formats.source import Source, Unreadable, adapter

_HEADERS = ("header.json", "_journal/start.json")
_JOURNAL = re.compile(r"_journal/summaries/(\d{1,9})\.json")
_SAMPLE = re.compile(r"samples/.*_epoch_\d+\.json", re.DOTALL)
_TOOLLESS_SOLVERS = {
    *("generate", "multiple_choice", "chain_of_thought", "self_critique", "prompt_template"),
    *("system_message", "user_message", "assistant_message"),
}
_TOOL_EVENT = b'"event":"tool"'
_ITS_TIME = re.compile(rb'"timestamp":"([^"]+)","working_start":[^,]+,$')


def open_archive(source: Source) -> Archive | None:
    """The file as an archive, if it is a zip with an Inspect header."""
    if not source.data.startswith(b"PK"):
        return None
    try:
        archive = Archive(source.data)
    except Unreadable:
        if source.suffix == ".eval":
            raise
        return None
    if not any(name in archive.members for name in _HEADERS):
        return None
    archive.check_size()
    return archive


def read_log(source: Source) -> Log | None:
    """The log with one entry in `samples` for each id and epoch; `None` if the file is not a log."""
    if (archive := open_archive(source)) is None:
        return source.parse(Log, keys=["eval", "plan"]) or source.parse(
            Log, keys=["eval", "version", "stats"]
        )
    log = archive.parse(next(name for name in _HEADERS if name in archive.members), Log)
    steps = {step["solver"].rpartition("/")[2] for step in log["plan"].get("steps") or ()}
    tools = not steps or not steps <= _TOOLLESS_SOLVERS
    samples = []
    for name, row in _rows(archive, Sample).items():
        if name in archive.members:
            if row is None or log.get("invalidated") or _says_too_little(row):
                row = archive.parse(name, Sample)
            elif tools or (row.get("message_count") or 0) > 3:
                if source.hurry:
                    source.hurried = True
                else:
                    row = _with_first_call(archive, name, row)
        samples.append(row)
    log["samples"] = samples
    return log


def raw_sample(source: Source, item: int) -> dict[str, Any]:
    """All that the file holds about a sample: only its summary if samples were not logged."""
    if (archive := open_archive(source)) is None:
        return dict(source.json["samples"][item])
    name, row = list(_rows(archive, dict).items())[item]
    return dict(archive.json(name) if name in archive.members else row or {})


def _rows(archive: Archive, kind: Any) -> dict[str, Any]:
    """Each sample's last summary by the name of its member; `None` for one that has no summary yet."""
    rows = {f"samples/{r['id']}_epoch_{r['epoch']}.json": r for r in _summaries(archive, kind)}
    return rows | {name: None for name in archive.members if name not in rows and _SAMPLE.fullmatch(name)}


def _summaries(archive: Archive, kind: Any) -> Iterator[Any]:
    names = ["summaries.json"]
    if names[0] not in archive.members:
        batches = filter(None, map(_JOURNAL.fullmatch, archive.members))
        names = [match[0] for match in sorted(batches, key=lambda match: int(match[1]))]
    for name in names:
        yield from archive.parse(name, list[kind])


def _says_too_little(row: Sample) -> bool:
    """Early summaries have no times or tokens, and none tells what lies behind an error."""
    if error := row.get("error"):
        return bool(row.get("model_usage")) or "RetryError" in str(error) or "model_usage" not in row
    return "model_usage" not in row


def _with_first_call(archive: Archive, name: str, row: Sample) -> Sample:
    """Add what dates the first tool call. Finding it in the text is several times faster than parsing."""
    data = archive.read(name)
    if b'"tool"' not in data:
        return row
    # The attempts that a retry threw away keep their events too.
    at = -1 if row.get("retries") or not row.get("started_at") else data.find(_TOOL_EVENT)
    if at < 0 or not (match := _ITS_TIME.search(data, max(at - 120, 0), at)):
        return archive.parse(name, Sample)
    try:
        row["events"] = [Event(event="tool", timestamp=adapter(datetime).validate_python(match[1]))]
    except ValueError:
        return archive.parse(name, Sample)  # Which says where the fault is.
    return row
