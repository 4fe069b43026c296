"""Small result files for tests."""

import json
from pathlib import Path

from evalcore.store.load import load_documents


def outcome(name, passed=True, ms=100, **extra):
    return {
        "name": name,
        "passed": passed,
        "predicates": [["Right", passed]],
        "latency": {"secs": int(ms // 1000), "nanos": round(ms % 1000 * 1e6)},
        "tokens": 10,
        "tool_calls": [],
        "final_text": "done",
        "error": None,
        "transcript": [],
    } | extra


def lost(name, ms=100, **extra):
    """An outcome that never reached the model, as the eval-core crate writes it."""
    blank = {"tokens": None, "final_text": None, "error": "connection refused"}
    return outcome(name, False, ms, **blank | extra)


def outcomes(pattern, ms=100, **extra):
    """One outcome a character, on tasks t0, t1…: P passed, F failed, U unmeasured, space not run."""
    return [
        lost(f"t{i}", ms, **extra) if mark == "U" else outcome(f"t{i}", mark == "P", ms, **extra)
        for i, mark in enumerate(pattern)
        if mark != " "
    ]


def record(
    model, results, when="2026-03-01 12:00:00", temperature=0.7, cases_dir="cases", prompt="", **extra
):
    return {
        "model": model,
        "timestamp_display": when,
        "timestamp_file": when.replace("-", "").replace(":", "").replace(" ", "-"),
        "backend": "local",
        "cases_dir": cases_dir,
        "system_prompt": prompt,
        "report": {
            "outcomes": outcomes(results) if isinstance(results, str) else results,
            "temperature": temperature,
            "backend": "local",
            "system_prompt": prompt,
        },
    } | extra


def repeats(model, *patterns, ms=100, day=1, **extra):
    """One record a pattern, a minute apart."""
    return [
        record(model, outcomes(pattern, ms), f"2026-03-{day:02} {12 + i // 60}:{i % 60:02}:00", **extra)
        for i, pattern in enumerate(patterns)
    ]


def write(path: Path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document), encoding="utf-8")
    return path


def write_all(folder: Path, documents):
    for i, document in enumerate(documents):
        write(folder / f"{i:03}.json", document)
    return folder


def results_of(*documents):
    return load_documents({f"{i:03}.json": json.dumps(d).encode() for i, d in enumerate(documents)})
