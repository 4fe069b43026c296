"""Take each finished pass of a suite to where `RunMeta` says, and hand the passes back as results."""

import json
import os
import secrets
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from evalcore.formats.eval_core import Outcome
from evalcore.formats.source import adapter
from evalcore.recording.failures import describe
from evalcore.recording.meta import RunMeta
from evalcore.recording.persist import file_name, persist
from evalcore.recording.record import Record, as_file, build_record, restamped
from evalcore.recording.upload import upload
from evalcore.recording.values import plain
from evalcore.recording.warn import warn
from evalcore.report import write_report
from evalcore.results import Results
from evalcore.store.load import load, load_documents
from evalcore.store.read import explain
from evalcore.views.summary import summary_text
from evalcore.views.terminal import inert

_REPORT_TRIES = 5
# The upload identities used by this process. A directory's file names keep them apart between processes.
_sent: dict[tuple[str, str, str], object] = {}


class _Written(Outcome, total=False):
    transcript: list[Any]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RunResults(Results):
    """What a run measured. It prints as a summary."""

    records: Sequence[Record]
    """One for each seed, as saved and sent, with the transcripts."""
    paths: Sequence[Path]
    """The files that were written."""
    upload_ids: Sequence[str]
    save_errors: Sequence[str]
    """One message for each record that should have been saved and was not."""

    def save(self, directory: str | os.PathLike[str]) -> list[Path]:
        """Write the records to a directory now, say after saving failed. Raises if it cannot."""
        folder = Path(directory).expanduser()
        paths = [persist(restamped(record), folder)[1] for record in self.records]
        _rebuild_report(folder, None)
        return paths

    def __repr__(self) -> str:
        return "\n".join([summary_text(self).rstrip(), *map(inert, self.save_errors)])

    def __str__(self) -> str:
        """Fit for `print` even where Windows gives a pipe or a log file a code page."""
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        text = repr(self) if encoding.lower().startswith("utf") else repr(self).replace("─", "-")
        return text.encode(encoding, "replace").decode(encoding)


def save_run(outcomes: Iterable[Mapping[str, Any]], meta: RunMeta) -> RunResults:
    """Make one record of your own harness's outcomes, then save and upload it as `meta` says."""
    listed = plain(list(outcomes))
    try:
        adapter(list[_Written]).validate_json(json.dumps(listed), strict=True)
    except ValidationError as error:
        raise ValueError(f"outcomes.{explain(error)}; evalcore.outcome() builds valid ones") from None
    recorder = Recorder(meta)
    recorder.keep(listed)
    recorder.publish()
    return recorder.results()


class Recorder:
    def __init__(self, meta: RunMeta, *, model: str = "", cases_dir: str = "") -> None:
        self._meta, self._labels = meta, {"model": model, "cases_dir": cases_dir}
        self._batch = secrets.token_hex(8)
        self._records: list[Record] = []
        self._paths: list[Path] = []
        self._upload_ids: list[str] = []
        self._save_errors: list[str] = []
        self._directory: Results | None = None

    def keep(self, outcomes: Sequence[Mapping[str, Any]]) -> None:
        """Make a record and save it. Ctrl-C waits until that is done."""
        with _uninterrupted():
            built = build_record(outcomes, self._meta, **self._labels) | {"batch": self._batch}
            versions = filter(self._claim_identity, restamped(built))
            record = self._save(versions) or next(versions)
            self._records.append(record)

    def publish(self, *, send: bool = True) -> None:
        """Bring the report up to date and upload the latest record."""
        if self._meta.persist and self._paths:
            self._directory = _rebuild_report(self._meta.persist.directory, self._directory)
        if send and self._meta.upload and (run_id := upload(self._records[-1], self._meta.upload)):
            self._upload_ids.append(run_id)

    def results(self) -> RunResults:
        documents: dict[str, bytes] = {}
        for record in self._records:
            name = next(name for name in map(file_name, restamped(record)) if name not in documents)
            documents[name] = as_file(record)
        loaded = load_documents(documents)
        return RunResults(
            **{field.name: getattr(loaded, field.name) for field in fields(loaded) if field.init},
            records=self._records,
            paths=self._paths,
            upload_ids=self._upload_ids,
            save_errors=self._save_errors,
        )

    def _claim_identity(self, record: Record) -> bool:
        if not self._meta.upload:
            return True
        claim = object()
        identity = (self._meta.upload.project_id, record["model"], record["timestamp_file"])
        return _sent.setdefault(identity, claim) is claim

    def _save(self, versions: Iterable[Record]) -> Record | None:
        if not self._meta.persist:
            return None
        try:
            record, path = persist(versions, self._meta.persist.directory)
        except (OSError, ValueError) as error:
            self._save_errors.append(
                f"NOT SAVED: cannot write a record in {self._meta.persist.directory}: "
                f"{getattr(error, 'strerror', None) or error}. "
                "The returned results still hold it: call their save(directory)."
            )
            warn(self._save_errors[-1])
            return None
        self._paths.append(path)
        return record


def _rebuild_report(directory: Path, previous: Results | None) -> Results | None:
    try:
        results = load(directory, previous)
        # Another recorder's newer report may have been replaced by this one, so look again after writing.
        for _ in range(_REPORT_TRIES):
            write_report(results, directory / "report.html")
            shown, results = results, load(directory, results)
            if results.files == shown.files:
                break
        return results
    except Exception as error:  # The report can be made again from the records; the run cannot.
        warn(f"report.html was not rebuilt, which does not affect the records: {describe(error)}")
        return None


@contextmanager
def _uninterrupted() -> Iterator[None]:
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield
        return
    pressed: list[int] = []
    signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if pressed:
        usual(signal.SIGINT, None)
