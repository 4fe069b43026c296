"""Sort rows into arms, tasks and repeats, and refuse to pool rows that some column tells apart."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evalcore.formats.source import Unreadable
from evalcore.formats.table.cells import Cells, stated, text
from evalcore.formats.table.mapping import Roles
from evalcore.formats.table.names import IDENTITY, is_incidental, leaf, meaning, words
from evalcore.formats.table.options import Ambiguous, listed
from evalcore.redact import is_secret, scrub

_LONGEST_NAME = 80
_NUMBERING = re.compile(r"(?i)\b(?:[\da-f]*\d[\da-f]*|[a-f]{4,})\b|\d+")


class Arm(NamedTuple):
    label: str | None
    """`None` if no column names it."""
    suite: str
    config: dict[str, Any]
    rows: np.ndarray


def codes(*columns: Sequence[Any] | np.ndarray, size: int) -> np.ndarray:
    """A number for each different combination of the columns' values, from 0 in order of appearance."""
    found = np.zeros(size, dtype=np.int64)
    for column in columns:
        values = column if isinstance(column, np.ndarray) else np.array(column, dtype=object)
        own, kinds = pd.factorize(values, use_na_sentinel=False)
        found = pd.factorize(found * len(kinds) + own)[0]
    return found


def groups(numbers: np.ndarray) -> list[np.ndarray]:
    """The positions of each number of `codes`."""
    return np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])


def _kinds(*columns: np.ndarray) -> int:
    return int(codes(*columns, size=len(columns[0])).max()) + 1


class Layout:
    """Which arm, task, run and repeat each row belongs to."""

    def __init__(self, cells: Cells, roles: Roles) -> None:
        self.cells, self.roles = cells, roles
        self.chosen = cells.options.roles()
        self.labels = self._label_columns()
        self.settings = [n for role in IDENTITY for n in roles.get(role, []) if n not in self.labels]
        named = [cells.each(name, text) for name in self.labels + roles.get("suite", [])]
        self.arm = self._codes(*named, *map(self._setting_values, self.settings))
        self.task_columns = self._task_columns()
        self.tasks = self._joined(self.task_columns, "task") if self.task_columns else None
        self.cell = self._codes(self.arm, *filter(None, [self.tasks]))
        self.run = self._passes(roles.get("run", []))
        self.repeat = self._passes(roles.get("repeat", []))
        self._refuse_to_pool()

    def arms(self) -> Iterator[Arm]:
        cells = self.cells
        labels = self._joined(self.labels, "arm") if self.labels else None
        suites = cells.each(self.roles["suite"][0], text) if "suite" in self.roles else None
        settings = self.settings + [name for name in self._unused() if self._is_fixed(name)]
        leaves = [leaf(name) for name in settings]
        keys = [
            " ".join(words(n)) if leaves.count(leaf(n)) > 1 else "_".join(words(leaf(n))) for n in settings
        ]
        for rows in groups(self.arm):
            first = int(rows[0])
            config = {
                key: value
                for key, name in zip(keys, settings, strict=True)
                # A tally that happens to be 0 throughout is no setting.
                if (value := cells.setting(name, cells.grid.columns[name][first])) or name in self.settings
            }
            yield Arm(
                labels[first] if labels else None, (suites[first] if suites else "") or "", config, rows
            )

    def _codes(self, *columns: Sequence[Any] | np.ndarray) -> np.ndarray:
        return codes(*columns, size=self.cells.size)

    def _column(self, name: str) -> np.ndarray:
        return self._codes(self.cells.each(name, text))

    def _setting_values(self, name: str) -> list[Any]:
        return self.cells.each(name, lambda cell: self.cells.setting(name, cell))

    def _label_columns(self) -> list[str]:
        if "arm" in self.chosen:
            return self.chosen["arm"]

        def is_name(name: str) -> bool:
            values = [text(cell) for cell in self.cells.distinct(name)]
            return name in self.roles.get("model", ()) or all(v and len(v) <= _LONGEST_NAME for v in values)

        models = self.roles.get("model", [])[:1]
        for names in (self.roles.get("arm", []), models + self.roles.get("approach", [])):
            if fitting := list(filter(is_name, names)):
                return fitting
        return [n for n in self.roles.get("setting", []) if words(n) == ["provider"] and is_name(n)]

    def _task_columns(self) -> list[str]:
        names = self.roles.get("task", [])
        if "task" in self.chosen:
            return names
        if not names or meaning(names[0]).rank == 2:
            # An id that never comes back in another arm or repeat numbers the rows, not the tasks.
            options = names + self.roles.get("input", [])
            whole = [n for n in options if all(map(text, self.cells.distinct(n)))]
            recurring = [n for n in whole if len(self.cells.distinct(n)) < self.cells.size]
            graded = self.roles.keys() & {"passed", "failed", "score", "status"}
            return (recurring or (whole if self.arm.max() == 0 else []))[:1] if graded else []
        columns = {name: self._column(name) for name in names}
        finest = _kinds(*columns.values())
        enough = [name for name in names if _kinds(columns[name]) == finest]
        if enough and (enough[0] == names[0] or finest < self.cells.size or self.arm.max() == 0):
            if (
                enough[0] == names[0]
                or not re.search("(?i)sample", enough[0])
                or _kinds(columns[names[0]]) == 1
            ):
                return enough[:1]
        doubt = f"Columns {listed(names)} differ, and each could name the task"
        raise Ambiguous(
            doubt, f"or task = {listed(names[:1])}, with the rest as repeat or under ignore", task=names
        )

    def _joined(self, names: list[str], what: str) -> list[str]:
        parts = [self._names(name) for name in names]
        joined = (
            parts[0]
            if len(parts) == 1
            else [" / ".join(filter(None, row)) for row in zip(*parts, strict=True)]
        )
        if not all(joined):
            row = self.cells.grid.rows[next(i for i, name in enumerate(joined) if not name)]
            raise Unreadable(f"Row {row}, column {listed(names)}: empty, but every row needs its {what}")
        return [name or "" for name in joined]

    def _names(self, name: str) -> list[str | None]:
        if name in self.roles.get("input", ()):
            return self.cells.each(name, lambda cell: scrub(text(cell) or ""))
        # pandas writes whole numbers as 1.0 once a column has had a gap.
        whole = all(re.fullmatch(r"\d+\.0|", str(cell)) for cell in self.cells.distinct(name))
        return self.cells.each(name, lambda cell: text(str(cell).removesuffix(".0") if whole else cell))

    def _passes(self, names: list[str]) -> np.ndarray | None:
        """A number for each pass over the tasks that the columns name. Ids of single rows name none."""
        most = np.bincount(self.cell).max() * (self.arm.max() + 1)
        columns = []
        for name in names:
            values = list(filter(None, map(stated, self.cells.distinct(name))))
            told = name in (*self.chosen.get("repeat", ()), *self.chosen.get("run", ()))
            if not told and (
                len(values) > 2 * most or (len(values) == self.cells.size > 2 and not self.tasks)
            ):
                continue
            if not told and len({_NUMBERING.sub("", value) for value in values}) > 1:
                column = self._column(name)
                if _kinds(self.arm, column) > _kinds(self.arm):
                    raise self._doubt(name)
            # In the order of their numbers, whatever the order of the rows.
            order = {
                value: i for i, value in enumerate(sorted(values, key=lambda value: (len(value), value)))
            }
            columns.append(self.cells.each(name, lambda cell, order=order: order.get(stated(cell), -1)))  # type: ignore[misc]
        return np.unique(np.array(columns), axis=1, return_inverse=True)[1].ravel() if columns else None

    def _unused(self) -> list[str]:
        """Columns that play no role, and may record a choice."""
        taken = {name for names in (*self.roles.values(), *self.chosen.values()) for name in names}
        free = [n for n in self.cells.grid.columns if n not in taken and meaning(n).role is None]
        return [name for name in free if not is_incidental(name) and not is_secret(name)]

    def _is_fixed(self, name: str) -> bool:
        """Whether the column has one value for each arm, so that another file's rows could differ in it."""
        values = self.cells.distinct(name)
        if len(values) > self.arm.max() + 1 or self.cells.size < 2 * (self.arm.max() + 1):
            return False
        return _kinds(self.arm, self._column(name)) == _kinds(self.arm)

    def _refuse_to_pool(self) -> None:
        sizes = np.bincount(self.cell)
        if sizes.max() < 2:
            return
        seeds = [self._column(name) for name in self.roles.get("seed", [])]
        stated_passes = [passes for passes in (self.run, self.repeat) if passes is not None] + seeds
        passes = self._codes(self.arm, *stated_passes)
        numbered = bool(stated_passes) and _kinds(self.cell, passes) == self.cells.size
        about_tasks = [n for role in ("category", "input", "task") for n in self.roles.get(role, [])]
        about_tasks = [n for n in about_tasks if n not in self.task_columns and "task" not in self.chosen]
        for name in self._unused() + (about_tasks if self.tasks else []):
            if len(self.cells.distinct(name)) < 2 or name in self.chosen.get("category", ()):
                continue
            column = self._column(name)
            if self._tells_apart(name, column, sizes, passes if numbered else None):
                raise self._doubt(name)

    def _tells_apart(
        self, name: str, column: np.ndarray, sizes: np.ndarray, passes: np.ndarray | None
    ) -> bool:
        """Whether the column varies among one arm's trials of one task as a choice does, not as a result."""
        pairs = self._codes(self.cell, column)
        cell_of_pair = self.cell[np.unique(pairs, return_index=True)[1]]
        kinds = np.bincount(cell_of_pair)
        if kinds.max() < 2:
            return False
        if passes is not None:
            return _kinds(passes) < self.cells.size and _kinds(passes, column) == _kinds(passes)
        sample = [cell for cell in self.cells.distinct(name)[:50] if stated(cell)]
        numeric = all(map(self.cells.is_number, sample))
        most = int(column.max()) + 1
        if numeric and most == self.cells.size:
            return False
        if name in self.roles.get("input", ()):
            return bool((kinds[sizes > 1] > 1).mean() >= 0.5)
        if most > (sizes.max() * (self.arm.max() + 1) if self.tasks else min(20, self.cells.size / 2)):
            return False
        if not numeric:
            return bool(
                (kinds[sizes > 1] > 1).mean() >= 0.5 or ((kinds == sizes)[sizes > 1].any() and most <= 4)
            )
        # A number that was chosen is tried about equally often on every task.
        share = np.bincount(pairs) * kinds[cell_of_pair] / sizes[cell_of_pair]
        uneven = np.bincount(cell_of_pair, np.abs(share - 1) > 0.25) > 0
        of_arm = self.arm[np.unique(self.cell, return_index=True)[1]]
        levels = np.bincount(self.arm[np.unique(self._codes(self.arm, column), return_index=True)[1]])
        crossed = (kinds > 1) & (~uneven | (not self.tasks)) & (2 * kinds > levels[of_arm])
        return bool(crossed[(sizes > 1) & (levels[of_arm] > 1)].mean() >= 0.75)

    def _doubt(self, name: str) -> Ambiguous:
        values = listed(filter(None, map(text, self.cells.distinct(name)[:6])))
        doubt = f"Column {listed([name])} ({values}) tells apart rows that would count as repeats of one arm"
        return Ambiguous(
            doubt, "each value is another arm; or list it under task, repeat or ignore", settings=[name]
        )
