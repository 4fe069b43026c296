"""A run's settings, and where its records go."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from pydantic import SecretStr

from evalcore.recording.warn import warn

KEY_VARIABLE = "EVALFORGE_API_KEY"


@dataclass(frozen=True)
class Persist:
    directory: Path
    model: str
    backend_kind: str = ""
    cases_dir: str = ""


@dataclass(frozen=True)
class Upload:
    project_id: str
    api_key: SecretStr
    model: str = ""
    cases_dir: str = ""


@dataclass(frozen=True)
class RunMeta:
    """Labels for a run. Each builder returns a new `RunMeta`; without one, nothing is saved or sent."""

    temperature: float = 0.0
    backend: str = ""
    system_prompt: str = ""
    persist: Persist | None = field(default=None, kw_only=True)
    upload: Upload | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        # Found now, a mistake costs nothing; found when the record is built, it would cost the run.
        if isinstance(self.temperature, str | None) or not abs(self.temperature) <= 1e38:
            raise ValueError(f"temperature must be a finite number, not {self.temperature!r:.40}")
        _text("backend", self.backend)
        _text("system_prompt", self.system_prompt)

    def persist_to(self, directory: str | os.PathLike[str], model: str) -> Self:
        """Save the records in `directory` under the label `model`. Clears the kind and cases directory."""
        # Absolute, because an agent may change the working directory.
        return replace(self, persist=Persist(Path(directory).expanduser().absolute(), _text("model", model)))

    def backend_kind(self, kind: str) -> Self:
        """Say what sort of backend it is, such as `local` or `remote`. Call it after `persist_to`."""
        if not self.persist:
            return self._ignored("backend_kind", "persist_to")
        return replace(self, persist=replace(self.persist, backend_kind=_text("kind", kind)))

    def cases_dir(self, directory: str | os.PathLike[str]) -> Self:
        """Say where the cases came from, which names the suite. Call it after `persist_to`."""
        if not self.persist:
            return self._ignored("cases_dir", "persist_to")
        return replace(self, persist=replace(self.persist, cases_dir=os.fspath(directory)))

    def upload_to(self, project_id: str, api_key: str) -> Self:
        """Send the records, transcripts included, to EvalForge. Clears the upload's model and directory."""
        return self._uploading(project_id, SecretStr(api_key or ""), "the API key is blank")

    def upload_from_env(self, project_id: str) -> Self:
        """As `upload_to`, with the key that `EVALFORGE_API_KEY` holds now."""
        key = SecretStr(os.environ.get(KEY_VARIABLE, ""))
        return self._uploading(project_id, key, f"{KEY_VARIABLE} is unset or blank")

    def upload_model(self, model: str) -> Self:
        """Label an upload that is not saved too. Call it after turning upload on."""
        if not self.upload:
            return self._ignored("upload_model", "upload_to or upload_from_env")
        return replace(self, upload=replace(self.upload, model=_text("model", model)))

    def upload_cases_dir(self, directory: str | os.PathLike[str]) -> Self:
        """Give the cases directory of an upload that is not saved too. Call it after turning upload on."""
        if not self.upload:
            return self._ignored("upload_cases_dir", "upload_to or upload_from_env")
        return replace(self, upload=replace(self.upload, cases_dir=os.fspath(directory)))

    def _uploading(self, project_id: str, key: SecretStr, if_blank: str) -> Self:
        if not key.get_secret_value().strip():
            warn(f"Upload was not turned on: {if_blank}.")
            return self
        return replace(self, upload=Upload(str(project_id), key))

    def _ignored(self, builder: str, needed: str) -> Self:
        warn(f"{builder} has no effect before {needed}.")
        return self


def _text(name: str, value: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a string, not {type(value).__name__}")
    return value
