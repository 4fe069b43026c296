"""Damage valid result files at random, and check that the product takes whatever comes of it."""

import json
import random
from contextlib import suppress

import evalcore
from evalcore.analysis.frames import records
from evalcore.store.detail import read_detail
from format_samples import all_samples, encode, inspect_log, inspect_members, inspect_sample, lines, zipped

ODD = [
    *(
        None,
        True,
        False,
        0,
        -1,
        1.5,
        2,
        2**31 - 1,
        2**63,
        10**400,
        1e308,
        -1e308,
        5e-324,
        float("nan"),
        float("inf"),
    ),
    *("", " ", "x", "1", "nan", "\ud83d", "\0", "\x1f", "a/../b", "x" * 5000, "²"),
    *("0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", "1970-01-01T00:00:00"),
    *(
        [],
        {},
        [None],
        [[]],
        [{}],
        ["x"],
        [1, 2],
        {"x": None},
        {"": {"": 1}},
        json.loads("[" * 190 + "]" * 190),
    ),
]
SAMPLES = all_samples()


def _places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from _places(value[key])


def _changed(document, rng):
    for holder, key in rng.choices(list(_places(document)), k=rng.choice([1, 1, 2, 3])):
        with suppress(LookupError):
            match rng.randrange(8):
                case 0:
                    del holder[key]
                case 1 if isinstance(holder, list):
                    holder.append(holder[key])
                case _:
                    holder[key] = rng.choice(ODD)
    return document


def mutated(name, rng):
    data = SAMPLES[name]
    if name.endswith(".csv") or rng.random() < 0.1:
        at = rng.randrange(len(data))
        put = rng.choice([b"", rng.randbytes(1), b'"', b"\n", b",", encode(rng.choice(ODD))])
        return data[:at] + put + data[at + rng.choice([0, 1, 5, len(data)]) :]
    if name.endswith(".eval"):
        return zipped(
            _changed(inspect_members(inspect_log([inspect_sample(1), inspect_sample(2, "I")])), rng)
        )
    if name.endswith(".jsonl"):
        return lines(_changed([json.loads(line) for line in data.splitlines()], rng))
    return encode(_changed(json.loads(data), rng))


def check(folder, seed, copies=4):
    """Load folders of mutated samples at once, and use what loads. Returns the results."""
    rng = random.Random(seed)
    for copy in range(copies):
        for name, data in SAMPLES.items():
            file = folder / str(copy) / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(mutated(name, rng) if rng.random() < 0.9 else data)
    results = evalcore.load(folder)

    listed = [problem.path for problem in (*results.problems, *results.not_results)]
    assert len(set(listed)) == len(listed)
    read = {file.path for file in results.origin.catalog.files.values() if file.status == "read"}
    assert len(read.union(listed)) == copies * len(SAMPLES)
    assert [p for p in results.problems if p.message.startswith(("unexpected", ":"))] == []
    for rule in ("measured", "producer"):
        scores = evalcore.score_arms(results, rule=rule)
        json.dumps(records(scores), allow_nan=False, ensure_ascii=False).encode()
        assert scores["task_completion"].dropna().between(0, 1).all()
        assert (scores["total_completion_tokens"].dropna() >= 0).all()
    for stored in results.runs[["config", "facts", "reported", "notes"]].to_numpy().flat:
        json.dumps(json.loads(stored), allow_nan=False, ensure_ascii=False).encode()
    for trial in records(results.trials[["path", "item"]]):
        shown = read_detail(results, trial, raw=True)
        json.dumps(vars(shown), ensure_ascii=False).encode()
        assert all(isinstance(text, str | None) for text in (shown.input, shown.output, shown.error)), trial
        assert all(isinstance(label, str) for label, _ in shown.expectations), trial
    return results
