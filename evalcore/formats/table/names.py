"""What a column's name says about it: its role in a trial, and its unit."""

import re
from functools import lru_cache
from typing import NamedTuple

from evalcore.redact import is_secret

Roles = dict[str, list[str]]
"""Column names by role. A role that no column plays is missing."""

UNITS = {"ns": 1e-6, "us": 1e-3, "ms": 1.0, "s": 1e3, "min": 6e4, "h": 3.6e6}
"""Milliseconds in each unit of time."""
_UNIT_WORDS = {
    "ns": "ns|nanos|nanoseconds?",
    "us": "us|[µμ]s|micros|microseconds?",
    "ms": "ms|msecs?|millis|milliseconds?",
    "s": "s|secs?|seconds?",
    "min": "mins?|minutes?",
    "h": "h|hours?",
    "%": "pct|percent|percentage",
}
_ID = "(id|name|idx|index|key|no|num|number)"
# Each role's patterns, best first. They match a name in lower case, without its separators and unit.
_ROLES = {
    "arm": [f"(arm|condition|variant|treatment){_ID}?"],
    "model": [f"(model|llm){_ID}?"],
    "approach": [
        "(agent|system|harness|solver|scaffold|framework|runtime|method|strategy|approach|format"
        f"|config|configuration|setup|experiment)({_ID})?"
    ],
    "setting": [
        "provider|backend|engine|temperature|temp|top[pk]|minp|quant|quantization|precision|gpu|device|hardware"
        "|(reasoning)?effort|thinking|systemprompt|prompt(version|variant|template|style)|modelversion"
        "|checkpoint|max(new|output|completion)?tokens|max(steps|turns)|batchsize|concurrency|parallel|qps"
        "|(checkpoint|adapter|lora|weights|model)(id|path|file)|(thinking|token|step|time)(budget|limit)"
        "|requestrate|(n|num|few)?shots?|context(length|size|window)"
    ],
    "suite": [f"(suite|dataset|benchmark|eval){_ID}?"],
    "task": [
        f"(task|case|test|testcase|scenario|problem){_ID}?|(question|instance|example|doc|query)(id|idx|index)|qid",
        f"(sample|item|prompt){_ID}|item|example|instance",
        "id|name",
    ],
    "category": ["(task)?category", "subject|topic|domain|(task|question)type", "difficulty"],
    "run": ["(run|job)id"],
    "repeat": [f"(repeat|repetition|rep|replicate|run|trial|attempt|epoch|rollout){_ID}?"],
    "seed": ["(random)?seed"],
    "started": ["timestamp|started|startedat|starttime|datetime|createdat", "date|rundate|ts"],
    "passed": [
        "(is|task|test)?(pass|passed|correct|success|successful|succeeded|resolved|solved)|passfail",
        "exactmatch|em|match|ok|.+(passed|correct|success)",
    ],
    "failed": ["(is)?(fail|failed|incorrect)"],
    "status": ["(exit|run|task|test|http)?(status|statuscode|state)|result|outcome|verdict|grade"],
    "score": ["score|reward", "accuracy|acc|f1|(?!max|min|toolmatch).+score"],
    "score_max": ["maxscore|outof"],
    "tool_match_score": ["toolmatchscore"],
    "unmeasured": ["(is)?(unmeasured|outage|infra(structure)?(error|failure))"],
    "error": [
        "(is|has)?(error|err|errors|errored|exception)(message|msg|text|type|code|reason)?|failurereason",
        "(is)?timed?out",
    ],
    "wall_time": [
        "wall(clock)?(time)?|(e2e|endtoend|total|request)?(latency|duration)|elapsed(time)?"
        "|(total|response|execution|exec|run)time|time(taken|elapsed|spent)",
        "totalwall|time|",
    ],
    "time_to_first_token": ["ttft|timetofirsttoken|firsttoken(latency|time)?"],
    "time_to_first_tool_call": ["ttftc|timetofirsttool(call)?|firsttoolcall(latency|time)?"],
    "prompt_tokens": ["(n|num|total)?(prompt|input)tokens|tokensin|(prompt|input)tokencount"],
    "completion_tokens": [
        "(n|num|total)?(completion|output|generated)tokens|tokensout|(completion|output)tokencount"
    ],
    "cost_usd": ["(total)?costusd|usd"],
    "transport_retries": ["transportretries"],
    "iterations": ["iterations|(n|num)?(turns|steps)|(turn|step)count"],
    "loop_detected": ["loopdetected"],
    "stagnation_detected": ["stagnationdetected"],
    "input": ["input|prompt|question|instruction|query"],
    "output": [
        "(agent|model|final)?(output|response|completion)(text)?|finaltext|generatedtext|prediction|predicted|actual",
        "(model|final)answer",
    ],
}
TIMES = ("wall_time", "time_to_first_token", "time_to_first_tool_call")
OUTCOMES = ("passed", "failed", "status", "score")
IDENTITY = ("arm", "model", "approach", "setting")
CONTEXT = (*IDENTITY, "suite", "task", "category", "run", "repeat", "seed", "started", "input")
"""Roles that a row can share with the trials nested in it."""

_SETTINGS_OBJECT = re.compile("spec|config|params|parameters|settings|options|args|hyperparameters")
_OTHERS_OBJECT = re.compile("(judge|grader|scorer|evaluator|user|simulator).*")
_STATISTIC = r"mean|avg|average|median|p\d{2,3}|std|stdev|stddev|stderr|sem|ci|rate"
_MEASURE = "ttft|latency|duration|wall|time|score|reward|accuracy|acc|pass|success|correct|completion|resolve"
_SUMMARY = re.compile(
    rf"(?=.*\b({_STATISTIC})\b).*\b({_MEASURE})\b.*|{_STATISTIC}|pass (at )?(\d+|k)|n|count|total"
    r"|(n|num|total) (samples|trials|runs|tasks|prompts|requests|questions|examples|correct|passed)"
)
_BOOKKEEPING = re.compile(
    r".*\b(uuid|index|idx|unnamed|row|at|timestamp|date|log|notes?|comments?|remarks?|description|simulated"
    r"|reason|details|explanation|rationale|feedback|answer|result|expected|target|gold|reference|stdout|stderr"
    r"|inferred|expectations|detected|replay|uncounted|errors?|exit)\b.*|(session|batch|trace) id|"
)
_BY_PRODUCT = re.compile(
    r".*\b(tokens?|count|num|n|calls|chars|words|len|length|retries|tps|throughput|cost|usd|cached|logprobs?"
    r"|id|time|path|file|filename|url|source|duration|latency|elapsed|chunks|bytes|loss|memory|rss|warnings"
    r"|confidence|truncated)\b.*"
)
REPEATS = ("runs", "trials", "repeats", "attempts")
"""Names of a list that may hold the trials of one task."""
# Headers and environment variables hold keys under any name. "env.difficulty" is an ordinary setting.
_CARRIED = re.compile(r"(?i:headers|env_?vars)(\.|$)|(?i:(^|[-_.])env(iron(ment)?)?)\.[A-Z][A-Z\d_]+$")
_LIMIT = re.compile(r"\w+ (limit|budget)|timeout|\w+ timeout")


class Meaning(NamedTuple):
    role: str | None
    rank: int = 0
    """0 for the plainest name of a role. A name of higher rank gives way to it."""
    unit: str | None = None


def words(name: str) -> list[str]:
    """`latencyMs`, `Latency (ms)` and `latency_ms` have the same words."""
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name[:200])
    return re.findall(r"[^\W_]+", spaced.replace("%", " pct").replace("$", " usd").lower())


def leaf(name: str) -> str:
    """The name without the objects that it is nested in, as a flat copy of the table would have it."""
    return name.rpartition(".")[2] or name


@lru_cache(maxsize=256)
def unit_of(word: str) -> str | None:
    return next((unit for unit, spellings in _UNIT_WORDS.items() if re.fullmatch(spellings, word)), None)


@lru_cache(maxsize=4096)
def meaning(name: str) -> Meaning:
    whole = _flat_meaning(words(name))
    *outer, last = (" ".join(words(step)) for step in name[:200].split("."))
    if whole.role or not outer:
        return whole
    if outer[-1] in ("error", "exception"):
        return Meaning("error" if last in ("name", "status", "kind", "detail") else None)
    inner = _flat_meaning(last.split())
    if any(map(_OTHERS_OBJECT.fullmatch, outer)) and inner.role not in OUTCOMES:
        return Meaning(None, unit=inner.unit)
    if any(map(_SETTINGS_OBJECT.fullmatch, outer)) and inner.role not in CONTEXT:
        return Meaning("setting")
    if last in ("id", "name") or (inner.role == "wall_time" and unit_of(last)):
        return Meaning(None, unit=inner.unit)
    if inner.role is None and outer[-1] == "scores":
        return Meaning("score", 1)
    return inner


def _flat_meaning(parts: list[str]) -> Meaning:
    unit = unit_of(parts[-1]) if parts else None
    if unit:
        parts = parts[: -2 if parts[-2:-1] == ["in"] else -1]
    if not parts and unit not in ("s", "ms"):
        return Meaning(None)
    if _SUMMARY.fullmatch(" ".join(parts)):
        return Meaning("summary", unit=unit)
    if unit and _LIMIT.fullmatch(" ".join(parts)):
        return Meaning("setting", unit=unit)
    roles = ["score"] if unit == "%" else TIMES if unit else _ROLES
    joined = "".join(parts)
    fits = ((rank, role) for role in roles for rank, p in enumerate(_ROLES[role]) if re.fullmatch(p, joined))
    rank, role = min(fits, key=lambda fit: fit[0], default=(0, None))
    return Meaning(role, rank, unit)


def is_private(name: str) -> bool:
    """Whether the column, or an object that it is nested in, is named like a credential or may hold one."""
    return any(map(is_secret, name.rstrip("'").split("."))) or bool(_CARRIED.search(name))


def is_bookkeeping(name: str) -> bool:
    """Whether a column without a role only numbers, dates or remarks on its rows."""
    return bool(_BOOKKEEPING.fullmatch(" ".join(words(leaf(name)))))


def is_by_product(name: str) -> bool:
    """Whether a column without a role is named like what a trial leaves behind."""
    return bool(meaning(name).unit or _BY_PRODUCT.fullmatch(" ".join(words(leaf(name)))))
