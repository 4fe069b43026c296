"""Decide which runs share a suite and an arm, and what to call each."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evalcore.schema import TASK_SEPARATOR
from evalcore.store.parts import digest

_LONGEST_VALUE = 24


class Suite(NamedTuple):
    name: str
    tasks: frozenset[str]


def with_names(runs: pd.DataFrame) -> pd.DataFrame:
    """Add each run's suite and arm. Ids stay the same as more files arrive; names may grow."""
    keys = ["label", "config", "suite_name", "task_set", "unfinished"]
    kinds = runs[keys].drop_duplicates()
    rows = list(kinds.itertuples(index=False))
    tasks = {text: frozenset(text.split(TASK_SEPARATOR) if text else ()) for text in set(kinds["task_set"])}
    stated = [(Suite(name, tasks[text]), unfinished) for _, _, name, text, unfinished in rows]
    suites = _join_suites(stated)
    suite_ids = {suite: digest(suite.name, sorted(suite.tasks), size=4) for suite in set(suites)}
    kind = runs.groupby(keys, sort=False).ngroup().to_numpy()
    folders: dict[Suite, set[str]] = defaultdict(set)
    nameless = np.flatnonzero(np.array([not suite.name for suite in suites], dtype=bool)[kind])
    for number, path in zip(kind[nameless], runs["path"].take(nameless).tolist(), strict=True):
        folders[suites[number]].add(path.rpartition("/")[0].rpartition("/")[2])
    suite_names = _name_suites(suite_ids, folders)
    arms = [(row[0], row[1], suite_names[suite]) for row, suite in zip(rows, suites, strict=True)]
    arm_names = _name_arms(list(dict.fromkeys(arms)))
    colours = _number_colours(list(arm_names))
    named = pd.DataFrame(
        {
            "arm": pd.Categorical([arm_names[arm] for arm in arms]),
            "arm_id": pd.Categorical(
                [digest(*arm[:2], suite_ids[suite], size=5) for arm, suite in zip(arms, suites, strict=True)]
            ),
            "suite": pd.Categorical([suite_names[suite] for suite in suites]),
            "suite_id": pd.Categorical([suite_ids[suite] for suite in suites]),
            "suite_tasks": [len(suite.tasks) for suite in suites],
            "colour": [colours[arm] for arm in arms],
        }
    )
    return pd.concat([named.take(kind).set_axis(runs.index), runs], axis=1)


def _join_suites(stated: Sequence[tuple[Suite, bool]]) -> list[Suite]:
    """A suite is a name and a set of tasks. Runs that lack the name, or were cut short, join one that fits."""
    whole = {suite for suite, unfinished in stated if not unfinished}
    by_tasks = defaultdict(list)
    for suite in whole:
        if suite.name and suite.tasks:
            by_tasks[suite.tasks].append(suite)
    joined = {s: by_tasks[s.tasks][0] if not s.name and len(by_tasks[s.tasks]) == 1 else s for s in whole}
    homes = sorted(set(joined.values()), key=lambda s: (len(s.tasks), s.name, sorted(s.tasks)))
    cut_short = {suite for suite, _ in stated} - whole
    for suite in sorted(cut_short, key=lambda s: (-len(s.tasks), s.name, sorted(s.tasks))):
        fits = (h for h in homes if suite.name in (h.name, "") and suite.tasks <= h.tasks)
        joined[suite] = next(fits, suite) if suite.name or suite.tasks else suite
        if joined[suite] is suite:
            homes.append(suite)
    return [joined[suite] for suite, _ in stated]


def _name_suites(ids: dict[Suite, str], folders: dict[Suite, set[str]]) -> dict[Suite, str]:
    """A suite without a name goes by its size, and by its folder if it is all in one."""
    namesakes = Counter(suite.name for suite in ids)
    names = {}
    for suite in ids:
        size = f"{len(suite.tasks) or 'no'} task{'s' * (len(suite.tasks) != 1)}"
        folder = min(folders[suite]) if len(folders.get(suite, ())) == 1 else ""
        if suite.name:
            names[suite] = suite.name + f" ({size})" * (namesakes[suite.name] > 1)
        else:
            names[suite] = f"{folder} ({size})" if folder else size
    taken = Counter(names.values())
    return {suite: name + f" #{ids[suite][:4]}" * (taken[name] > 1) for suite, name in names.items()}


def _name_arms(arms: Sequence[tuple[str, str, str]]) -> dict[tuple[str, str, str], str]:
    """The label where it is unique; else the label with the settings, or the suite, that differ."""
    namesakes = defaultdict(list)
    for arm in arms:
        namesakes[arm[0], arm[2]].append(arm)
    names: dict[tuple[str, str, str], str] = {}
    for group in namesakes.values():
        configs = [json.loads(config) for _, config, _ in group]
        settings = [_spelled(key, [config.get(key) for config in configs]) for key in _telling_keys(configs)]
        names |= {arm: " · ".join([arm[0], *own]) for arm, *own in zip(group, *settings, strict=True)}
    labels = Counter(label for label, _ in namesakes)
    names = {arm: name + f" · {arm[2]}" * (labels[arm[0]] > 1) for arm, name in names.items()}
    taken = Counter(names.values())
    return {arm: names[arm] + f" #{digest(arm, size=2)}" * (taken[names[arm]] > 1) for arm in arms}


def _telling_keys(configs: Sequence[dict[str, Any]]) -> list[str]:
    """Settings that tell the configurations apart: those with short values first, and no more than needed."""
    values = {key: [json.dumps(c.get(key)) for c in configs] for key in sorted(set().union(*configs))}
    chosen: list[str] = []
    told = 1
    for key in sorted(values, key=lambda key: (-len(set(values[key])), max(map(len, values[key])))):
        if (apart := len(set(zip(*(values[k] for k in [*chosen, key]), strict=True)))) > told:
            chosen, told = [*chosen, key], apart
    return chosen


def _spelled(key: str, values: Sequence[Any]) -> list[str]:
    """One setting of each arm. Of long texts, the words from where they start to differ."""
    words = [(v if isinstance(v, str) else json.dumps(v, ensure_ascii=False)).split() for v in values]
    stated = [own for own, value in zip(words, values, strict=True) if value is not None]
    shared = next((i for i, column in enumerate(zip_longest(*stated)) if len(set(column)) > 1), 0)
    spelled = []
    for value, own in zip(values, words, strict=True):
        text = " ".join(own)
        if len(text) > _LONGEST_VALUE and shared:
            text = "…" + " ".join(own[shared:] or own[-3:])
        if len(text) > _LONGEST_VALUE:
            text = f"{text[: _LONGEST_VALUE - 1]}…" if " " in text else f"…{text[1 - _LONGEST_VALUE :]}"
        text = f"“{text}”" if " " in text and isinstance(value, str) else text
        spelled.append(f"no {key}" if value is None else f"{key}={text}")
    return spelled


def _number_colours(arms: Sequence[tuple[str, str, str]]) -> dict[tuple[str, str, str], int]:
    """Count up within each suite in order of first run, so that a new arm takes no colour away."""
    counts: Counter[str] = Counter()
    colours = {}
    for arm in arms:
        colours[arm] = counts[arm[2]]
        counts[arm[2]] += 1
    return colours
