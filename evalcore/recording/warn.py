"""Tell the user about something that went wrong without stopping a run."""

import traceback
import warnings
from pathlib import Path

from evalcore.redact import scrub


class RecordingWarning(UserWarning):
    """A record was not saved or sent, or a builder had no effect."""


def warn(message: str) -> None:
    """Show a warning whatever the filters say: one would hide a lost record, another end the run."""
    stack, here = traceback.extract_stack(), Path(__file__).parent
    caller = next((frame for frame in reversed(stack) if Path(frame.filename).parent != here), stack[0])
    warning = RecordingWarning(scrub(message))
    # The caller's source line is left out because it can spell out an API key.
    warnings.showwarning(warning, RecordingWarning, caller.filename, caller.lineno or 0, line="")
