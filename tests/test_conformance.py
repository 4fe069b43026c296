"""The figures that eval-core's and gglib's own code computed, reproduced from the same files."""

import json
from statistics import fmean

import pytest

import evalcore
from builders import record, results_of
from evalcore.analysis.axes import DEFAULT_WEIGHTS, Weights
from evalcore.analysis.frames import records
from evalcore.analysis.producer import other_weights, producer_delta
from evalcore.analysis.scores import arm_scores
from evalcore.formats.gglib import checks
from evalcore.formats.gglib.models import Report, Result, Tune
from format_samples import gglib_result, only_arm

REPORTS = [
    *("healthy", "timeouts", "timeouts_gen4", "bimodal_first_call", "loop_one_side", "empty_column", "proxy"),
    *("retries_desktop_download", "legacy_gen1", "legacy_gen2", "legacy_gen3", "custom_weights_unseeded"),
]


def read(path):
    return json.loads(path.read_bytes())


def close(expected):
    return pytest.approx(expected, abs=1e-7)


@pytest.fixture(scope="module")
def crate(conformance):
    return read(conformance / "eval-core/expected.json")


@pytest.fixture(scope="module")
def gglib(conformance):
    return read(conformance / "gglib/expected.json")


@pytest.fixture(scope="module", params=REPORTS)
def case(request, conformance, gglib):
    """A report's expected figures, its results, and the report as stored."""
    path = conformance / f"gglib/{request.param}.json"
    expected, document = gglib["files"][path.name], read(path)
    unwrap = {"bare": lambda d: d, "envelope": lambda d: d["report"], "history": lambda d: d["reports"][0]}
    return expected, evalcore.load(path), Report.model_validate(unwrap[expected["container"]](document))


def side(results, role):
    return results.narrow(results.runs["label"].str.endswith(f" / {role}"))


def scores(results, **options):
    (found,) = arm_scores(results, **options).values()
    return found


def check_roll_up(found, expected, generation=5):
    expected = dict(expected)
    if "generated" in expected and generation < 5:
        # gglib writes 0 for what the file never recorded.
        assert not any([*expected.pop("generated").values(), expected.pop("transport_retries")])
        assert (found.generated, found.transport_retries) == (None, None)
    if found.is_empty_column and "generated" in expected:
        assert not any([*expected.pop("generated").values(), expected.pop("measured_wall_ms")])
        assert (found.generated, found.measured_wall_ms) == (None, None)
    for name, value in expected.items():
        assert getattr(found, name) == close(value), name


def check_pair(results, roles, expected, weights, generation):
    sides = [side(results, role) for role in roles]
    for name, arm in zip(("baseline", "treatment"), sides, strict=True):
        check_roll_up(scores(arm, weights=weights, rule="producer"), expected[name], generation)
        nothing = {"runs": 0} | dict.fromkeys(["composite", "tool_accuracy", "task_completion", "tg_tps"])
        ours, measured = scores(arm, weights=weights), dict(expected[f"{name}_measured_only"] or nothing)
        assert ours.measured_runs == measured.pop("runs")
        check_roll_up(ours, measured)
    delta = dict(expected["delta"])
    withheld = delta.pop("withheld") or {"raw": 0, "gglib": 0}
    assert producer_delta(*sides, weights) == close(delta)
    assert [scores(arm).unmeasured_runs for arm in sides] == [withheld["raw"], withheld["gglib"]]


def check_paired(found, expected):
    assert (found is None) == (expected is None)
    if found:
        assert found.p_value == pytest.approx(expected["p_value"], abs=1e-6)
        assert found._asdict() | {"p_value": 0} == close(expected | {"p_value": 0})


def test_every_file_is_checked_and_loads(conformance, crate, gglib):
    results = evalcore.load(conformance)

    assert set(gglib["files"]) == {f"{name}.json" for name in [*REPORTS, "tune_history"]}
    assert set(crate["files"]) == {path.name for path in conformance.glob("eval-core/*_*.json")}
    assert results.problems == []
    assert {"eval-core/expected.json", "gglib/expected.json"} <= {p.path for p in results.not_results}


def test_eval_core_summaries(conformance, crate):
    for name, expected in crate["files"].items():
        results = evalcore.load(conformance / "eval-core" / name)
        assert results.runs["label"].tolist() == [expected["model"]]
        assert results.trials["error"].count() == expected["cases_with_error"]
        if not expected["total"]:
            # The crate gives zeros for a run without cases.
            assert (len(results.trials), len(evalcore.score_arms(results))) == (0, 0)
            continue
        arm = only_arm(results, rule="producer")
        names = {"runs": "total", "passed_runs": "passed", "task_completion": "accuracy"}
        names |= {"total_completion_tokens": "total_tokens", "mean_completion_tokens": "mean_tokens"}
        assert {theirs: arm[ours] for ours, theirs in names.items()} == close(
            {theirs: expected[theirs] for theirs in names.values()}
        )
        for figure in ("mean", "p50", "p95"):
            nanos = int(arm[f"{figure}_wall_ms"] * 1e6 + 1e-3)
            assert nanos == expected[f"{figure}_latency_ns"], (name, figure)


def test_eval_core_field_rules(crate):
    found = {}
    for field in crate["field_rules"]:
        for rule in ("may_be_absent", "may_be_null"):
            *steps, key = field.split(".")
            holder = document = record("m", "P")
            for step in steps:
                holder = holder[step][0] if step == "outcomes" else holder[step]
            holder.pop(key)
            holder.update({key: None} if rule == "may_be_null" else {})
            results = results_of(document)
            found.setdefault(field, {})[rule] = len(results.trials) == 1
            assert len(results.trials) == 1 or key in results.problems[0].message

    # The crate writes a NaN temperature as null, and then cannot read its own file.
    lenient = {"report.temperature": {"may_be_absent": False, "may_be_null": True}}
    assert found == crate["field_rules"] | lenient


def test_gglib_roll_ups_and_deltas(case):
    expected, results, _ = case
    weights = Weights(**expected["weights"])

    check_pair(results, ("raw", "gglib"), expected["recomputed"], weights, expected["generation"])
    if expected["generation"] > 1:
        assert other_weights(results, DEFAULT_WEIGHTS).empty == (weights == DEFAULT_WEIGHTS)


def test_gglib_arm_states_and_pass_counts(case):
    expected, results, _ = case

    for i, role in enumerate(("raw", "gglib")):
        arm, state = side(results, role), dict(expected["arm_state"][role])
        if expected["generation"] < 3:
            # These files store no count of runs, which gglib takes for 0.
            assert state["measured_runs"] == 0
            state["measured_runs"] = len(expected["pass_counts"])
        assert {name: getattr(scores(arm), name) for name in state} == state
        by_task = records(evalcore.score_arms(arm, rule="producer", by=["task"]))
        passes = {task: counts[i] for task, counts in expected["pass_counts"].items()}
        assert {row["task"]: row["passed_runs"] for row in by_task} == passes


def test_gglib_verdicts(case):
    expected, _, report = case
    control, effect, gaps = expected["control_verdict"], expected["effect_verdict"], checks.noise_gaps(report)

    assert checks.control(report) == (control and (control["verdict"], close(control["gap"])))
    assert (len(gaps), fmean(gaps) if gaps else None) == (
        expected["noise_pairs"],
        close(expected["noise_floor"]),
    )
    assert checks.effect(report) == (effect and (effect["verdict"], close(expected["effect_ratio"])))
    if effect:
        assert (report.delta.composite, fmean(gaps), len(gaps)) == close(
            (effect["effect"], effect["noise"], effect["pairs"])
        )
    assert checks.unstable_tasks(report) == expected["unstable_tasks"]
    check_paired(checks.paired((task.raw, task.gglib) for task in report.tasks), expected["paired"])


def test_gglib_proxy(case):
    expected, results, report = case

    assert (report.proxy is None) == (expected["proxy"] is None)
    if proxy := expected["proxy"]:
        check_pair(results, ("raw_auto", "proxy"), proxy["recomputed"], DEFAULT_WEIGHTS, 5)
        check_paired(checks.paired((t.raw_auto, t.proxy) for t in report.proxy.tasks), proxy["paired"])


def test_gglib_tune(conformance, gglib):
    path = conformance / "gglib/tune_history.json"
    expected, results = gglib["files"][path.name], evalcore.load(path)

    for run, candidate in zip(results.runs["run"], expected["candidates"], strict=True):
        check_roll_up(scores(results.select(runs=[run]), rule="producer"), candidate)
    found, verdict = checks.apply_verdict(Tune(**read(path)).results), dict(expected["apply_verdict"])
    check_paired(found.pop("paired"), verdict.pop("paired"))
    assert found | {"winner_composite": found["incumbent_mean"] + found["margin"]} == close(verdict)


def test_gglib_paired_vectors(gglib):
    assert gglib["paired_vectors"]
    for vector in gglib["paired_vectors"]:
        sides = tuple([Result(**gglib_result("a", s)) for s in vector[n]] for n in ("baseline", "treatment"))
        check_paired(checks.paired([sides]), vector["paired"])


def test_two_generations_of_one_report_count_once_in_every_arm(conformance):
    twins = [conformance / "gglib" / name for name in ("timeouts.json", "timeouts_gen4.json")]

    assert evalcore.score_arms(evalcore.load(twins))["runs"].tolist() == [63, 63, 63, 21]
