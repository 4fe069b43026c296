"""Sort rows into arms, tasks, runs and repeats."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from evalcore.formats.source import Unreadable
from evalcore.formats.table.cells import Cells
from evalcore.formats.table.names import (
    IDENTITY,
    OUTCOMES,
    Roles,
    is_bookkeeping,
    is_by_product,
    is_private,
    leaf,
    meaning,
    words,
)
from evalcore.formats.table.options import Ambiguous, listed
from evalcore.formats.table.pooling import Pools, codes, groups, kinds
from evalcore.formats.table.spelling import stated, text
from evalcore.redact import scrub

_LONGEST_NAME = 80
_NUMBERING = re.compile(r"(?i)\b(?:[\da-f]*\d[\da-f]*|[a-f]{4,})\b|\d+")


class Arm(NamedTuple):
    label: str | None
    """`None` if no column names it."""
    suite: str
    config: dict[str, Any]
    rows: np.ndarray


class Layout:
    """Where each row belongs. `arm`, `pool`, `run` and `repeat` number the rows' groups from 0.

    A pool is one arm's trials of one task. Raises `Ambiguous` if some other column divides the pools.
    """

    def __init__(self, cells: Cells, roles: Roles) -> None:
        self.cells, self.roles, self.chosen = cells, roles, cells.options.roles()
        self.labels = self._label_columns()
        self.settings = [n for role in IDENTITY for n in roles.get(role, []) if n not in self.labels]
        names = [self._coded(name) for name in self.labels + roles.get("suite", [])]
        self.arm = codes(np.zeros(cells.size), *names, *map(self._setting_values, self.settings))
        self.arm_count = int(self.arm.max()) + 1
        self.task_columns = self._task_columns()
        self.tasks = self._joined(self.task_columns, "task") if self.task_columns else None
        self.pool = codes(self.arm, self.tasks) if self.tasks else self.arm
        self.run, self.repeat = self._passes("run"), self._passes("repeat")
        self._refuse_to_pool()

    def arms(self) -> Iterator[Arm]:
        cells = self.cells
        labels = self._joined(self.labels, "arm") if self.labels else None
        suites = cells.each(self.roles["suite"][0], text) if "suite" in self.roles else None
        settings = self.settings + list(filter(self._is_fixed, self._unused()))
        leaves = ["_".join(words(leaf(name))) or name for name in settings]
        keys = [name if leaves.count(key) > 1 else key for name, key in zip(settings, leaves, strict=True)]
        for rows in groups(self.arm):
            at = int(rows[0])
            config = {
                key: value
                for key, name in zip(keys, settings, strict=True)
                # A tally that happens to be 0 throughout is no setting.
                if (value := cells.setting(name, cells.grid.columns[name][at])) or name in self.settings
            }
            yield Arm(labels[at] if labels else None, (suites[at] if suites else "") or "", config, rows)

    def _coded(self, name: str) -> np.ndarray:
        return codes(self.cells.each(name, text))

    def _setting_values(self, name: str) -> list[Any]:
        return self.cells.each(name, lambda cell: self.cells.setting(name, cell))

    def _label_columns(self) -> list[str]:
        if "arm" in self.chosen:
            return self.chosen["arm"]

        def is_name(name: str) -> bool:
            values = map(text, self.cells.distinct(name))
            return all(value and len(value) <= _LONGEST_NAME and not value.isdigit() for value in values)

        arms, models, approaches, settings = (self.roles.get(role, []) for role in IDENTITY)
        providers = [name for name in settings if words(name) == ["provider"]]
        named = list(filter(is_name, arms)) or models[:1] + list(filter(is_name, approaches))
        return named or arms or list(filter(is_name, providers))

    def _task_columns(self) -> list[str]:
        names = self.roles.get("task", [])
        if "task" in self.chosen:
            return names
        if not names or meaning(names[0]).rank == 2:
            return self._stand_in(names) if self.roles.keys() & OUTCOMES else []
        if len(names) == 1:
            return names
        columns = {name: self._coded(name) for name in names}
        finest = next((name for name in names if kinds(columns[name]) == kinds(*columns.values())), None)
        # A "sample" is a task in one harness and a repeat in the next, and an id may just number the rows.
        numbers_rows = finest and self.arm_count > 1 and kinds(columns[finest]) == self.cells.size
        if finest and (finest == names[0] or not (numbers_rows or "sample" in words(finest))):
            return [finest]
        doubt = f"Columns {listed(names)} differ, and each could name the task"
        raise Ambiguous(doubt, "or only one of them, with the other as repeat or under ignore", task=names)

    def _stand_in(self, ids: list[str]) -> list[str]:
        """An id or an input that names tasks. One that no other arm has again only numbers the rows."""
        names = [n for n in ids + self.roles.get("input", []) if all(map(text, self.cells.distinct(n)))]
        by_count = sorted(names, key=lambda name: -len(self.cells.distinct(name)))
        recurring = [name for name in by_count if 1 < len(self.cells.distinct(name)) < self.cells.size]
        # Two rows of a data set can share a question; repeats make every question come back.
        if self.arm_count == 1 and not any(
            2 * len(self.cells.distinct(n)) <= self.cells.size for n in recurring
        ):
            return by_count[:1]
        return recurring[:1]

    def _joined(self, columns: list[str], what: str) -> list[str]:
        parts = [self._names(name) for name in columns]
        names = [" / ".join(filter(None, row)) for row in zip(*parts, strict=True)] if parts[1:] else parts[0]
        if "" in names:
            row = self.cells.grid.rows[names.index("")]
            raise Unreadable(f"Row {row}, column {listed(columns)}: empty, but every row needs its {what}")
        return names

    def _names(self, name: str) -> list[str]:
        if name in self.roles.get("input", ()):
            return self.cells.each(name, lambda cell: scrub(text(cell) or ""))
        # pandas writes whole numbers as 1.0 once a column has had a gap.
        whole = all(re.fullmatch(r"\d+\.0|", str(cell)) for cell in self.cells.distinct(name))
        return self.cells.each(name, lambda cell: text(str(cell).removesuffix(".0") if whole else cell) or "")

    def _passes(self, role: str) -> np.ndarray | None:
        """A number for each pass over the tasks that the role names. Ids of single rows name none."""
        most = np.bincount(self.pool).max() * self.arm_count
        numbers = None
        for name in self.roles.get(role, []):
            values = list(filter(None, map(stated, self.cells.distinct(name))))
            if role not in self.chosen:
                if len(values) > 2 * most or (not self.tasks and len(values) == self.cells.size):
                    continue
                worded = len({_NUMBERING.sub("", value[:100]) for value in values}) > 1
                if worded and kinds(self.arm, self._coded(name)) > self.arm_count:
                    raise self._doubt(name)
            ranks = self._ranks(name, values)
            keys = ranks if numbers is None else numbers * (len(values) + 1) + ranks
            numbers = np.unique(keys, return_inverse=True)[1]
        return numbers

    def _ranks(self, name: str, values: list[str]) -> np.ndarray:
        """In the order of their numbers, whatever the order of the rows."""
        rank = {value: i for i, value in enumerate(sorted(values, key=lambda v: (len(v), v)), 1)}
        return np.array(self.cells.each(name, lambda cell: rank.get(stated(cell) or "", 0)))

    def _unused(self) -> list[str]:
        """Columns that play no role, and may record a choice."""
        taken = {name for names in (*self.roles.values(), *self.chosen.values()) for name in names}
        # A "state" or a "timeout" whose cells do not bear the name out is as good as unknown.
        free = [
            n
            for n in self.cells.grid.columns
            if n not in taken and meaning(n).role in (None, "status", "error")
        ]
        return [name for name in free if not is_bookkeeping(name) and not is_private(name)]

    def _is_fixed(self, name: str) -> bool:
        """Whether the column has one value for each arm, so that another file's rows could differ in it."""
        if is_by_product(name) or self.cells.size < 2 * self.arm_count:
            return False
        if len(self.cells.distinct(name)) > self.arm_count:
            return False
        return kinds(self.arm, self._coded(name)) == self.arm_count

    def _refuse_to_pool(self) -> None:
        if kinds(self.pool) == self.cells.size:
            return
        seeds = map(self._coded, self.roles.get("seed", []))
        passes = [numbers for numbers in (self.run, self.repeat, *seeds) if numbers is not None]
        pools = Pools(self.arm, self.pool, passes, has_tasks=bool(self.tasks))
        roles = [role for role in ("category", "input") if role not in self.chosen and self.tasks]
        about_tasks = [name for role in roles for name in self.roles.get(role, [])]
        for name in self._unused() + about_tasks:
            values = self.cells.distinct(name)
            if is_by_product(name) and name not in about_tasks:
                divides = 1 < len(values) <= pools.sizes.max() and pools.crossed_by(self._coded(name))
            else:
                numeric = all(self.cells.is_number(cell) for cell in values[:50] if stated(cell))
                given = name in about_tasks
                divides = len(values) > 1 and pools.divided_by(
                    self._coded(name), numeric=numeric, given=given
                )
            if divides:
                raise self._doubt(name)

    def _doubt(self, name: str) -> Ambiguous:
        values = listed(filter(None, map(text, self.cells.distinct(name)[:6])))
        doubt = f"Column {listed([name])} ({values}) tells apart rows that would count as repeats of one arm"
        otherwise = "each value is another arm; or list the column under task, repeat or ignore"
        return Ambiguous(doubt, otherwise, settings=[name])
