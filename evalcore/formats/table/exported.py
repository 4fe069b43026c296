"""Read a file that `evalcore export` wrote back into the runs that it came from."""

import re
from collections import defaultdict
from datetime import datetime
from typing import Any

from pydantic import BaseModel, ValidationError

from evalcore.formats.causes import cause_of
from evalcore.formats.table.cells import Cells
from evalcore.formats.table.dates import moments
from evalcore.formats.table.runs import measurements, trials_of
from evalcore.formats.table.spelling import stated
from evalcore.schema import Note, Run, Trial

_TEXTS = ("task", "category", "error", "failed_expectations")
_ESCAPE = re.compile(r"(?:^|(?<=[;\t\r\n]))'")
MARKS = {"arm", "suite", "run", "evalcore_run"}


class Description(BaseModel):
    """What a run's first row says about the run."""

    arm: str
    label: str
    suite: str
    identity: str = ""
    batch: str = ""
    config: dict[str, Any] = {}
    facts: dict[str, Any] = {}
    reported: dict[str, int | float | None] = {}
    notes: list[Note] = []
    unfinished: bool = False
    local_ids: bool = False
    tasks_not_run: list[str] = []
    started: datetime | None = None
    runs_without_trials: list["Description"] = []


def read_export(cells: Cells) -> list[Run]:
    cells = cells.without(cells.each("run", lambda cell: not stated(cell)), "without a run")
    trials, notes = _trials(cells), cells.grid.notes()
    dates = moments(cells, "started") if "started" in cells.grid.columns else [None] * cells.size
    descriptions = cells.each("evalcore_run", lambda cell: _description(_text(cells, cell)))
    members = defaultdict(list)
    keys = zip(*(_texts(cells, name) for name in ("arm", "suite", "run")), dates, strict=True)
    for i, key in enumerate(keys):
        members[key].append(i)
    of_arm = {description.arm: description for description in descriptions if description}
    found: list[tuple[Description, datetime | None, list[Trial]]] = []
    for (arm, suite, _, started), rows in members.items():
        own = next(filter(None, (descriptions[i] for i in rows)), None)
        if own and own.arm == arm:
            found += [(other, other.started, []) for other in own.runs_without_trials]
        else:
            # Rows were filtered or renamed since. The arm's full name still keeps them apart from all others.
            own = Description(arm=arm or "", label=arm or "", suite=suite or "")
            if (like := of_arm.get(own.arm)) is not None:
                own = own.model_copy(
                    update=like.model_dump(include={"label", "suite", "config", "local_ids"})
                )
        found.append((own, started, [trials[i] for i in rows]))
    return [_run(*run, part, notes) for part, run in enumerate(found)]


def _run(
    about: Description, started: datetime | None, trials: list[Trial], part: int, notes: list[Note]
) -> Run:
    return Run(
        label=about.label,
        trials=trials,
        suite=about.suite,
        config=about.config,
        facts=about.facts,
        started=started,
        reported=about.reported,
        notes=about.notes + notes,
        tasks=about.tasks_not_run,
        unfinished=about.unfinished,
        local_ids=about.local_ids,
        part=part,
        batch=about.batch,
        export_of=about.identity,
    )


def _description(written: str | None) -> Description | None:
    try:
        return Description.model_validate_json(written) if written else None
    except ValidationError:
        raise ValueError("is not the description of a run that evalcore wrote: empty the cell") from None


def _trials(cells: Cells) -> list[Trial]:
    names = [name for name in cells.grid.columns if cells.distinct(name) not in ([None], [""])]
    # An unmeasured trial has its time only in the total.
    roles = {"wall_time" if n == "total_wall_ms" else n.removesuffix("_ms"): [n] for n in names}
    if "wall_ms" in names:
        roles.setdefault("wall_time", ["wall_ms"])
    columns = measurements(cells, roles) | {"item": cells.grid.items}
    for name in names:
        if name in _TEXTS:
            columns[name] = _texts(cells, name)
        elif name in ("passed", "inferred", "uncounted", "replay"):
            columns[name] = cells.flags(name)
        elif name == "repeat":
            columns[name] = cells.integers(name)
        elif name == "score":
            columns[name] = cells.numbers(name, 1)
        elif name == "unmeasured":
            columns[name] = cells.each(
                name, lambda cell: cause_of(cause) if (cause := stated(cell)) else None
            )
    return trials_of(columns)


def _texts(cells: Cells, name: str) -> list[str | None]:
    return cells.each(name, lambda cell: _text(cells, cell))


def _text(cells: Cells, cell: Any) -> str | None:
    """The text as it was before the CSV was made safe for spreadsheets."""
    if cells.grid.delimiter:
        return _ESCAPE.sub("", cell) if cell else None
    return None if cell is None else str(cell)
