"""Real result files against the figures that their producers recorded."""

import json
from functools import cache
from math import comb

import pytest
from pytest import approx

import evalcore
from evalcore.analysis.latency import distribution
from evalcore.analysis.tasks import reliability
from format_samples import arms, column, detail, only_arm

TTFT = "time_to_first_token_ms"
load = cache(evalcore.load)


@pytest.fixture(scope="module")
def each(corpus):
    """The files under a prefix, with what was recorded in each and counted from it."""
    files = json.loads((corpus / "expected.json").read_bytes())["files"]

    def under(prefix):
        found = [(corpus / n, f["recorded"], f["counted"]) for n, f in files.items() if n.startswith(prefix)]
        assert found
        return found

    return under


def by_task(results):
    """Per task, the trials and passes that the producer counts."""
    scores = evalcore.score_arms(results, rule="producer", by=["task"])
    return [(n, c) for n, c in zip(scores["graded_runs"], scores["passed_runs"], strict=True) if n]


def pass_at(results, k):
    tasks = by_task(results)
    return sum(1 - comb(n - c, k) / comb(n, k) for n, c in tasks) / len(tasks)


def test_inspect_counts(each):
    for path, recorded, counted in each("inspect/"):
        results = load(path)
        trials, arm = results.trials, only_arm(results)
        grades = counted["score_values_without_error"]

        assert (arm["arm"], arm["suite"]) == (recorded["model"], recorded["task"])
        assert (len(trials), trials["passed"].sum()) == (counted["samples"], grades.get("C", 0))
        assert trials["unmeasured"].count() == counted["with_error"]
        assert (trials["unmeasured"] == "never reached").sum() == counted["with_error_before_any_model_reply"]
        assert recorded["completed_samples"] in (None, arm["measured_runs"])


def test_inspect_headlines(each):
    for path, recorded, counted in each("inspect/"):
        results = load(path)
        metrics = {name.rpartition("/")[2]: value for name, value in recorded["metrics"].items()}
        # A dead or killed run has no headline, and vitals wrote "NaN" for its one.
        if metrics.get("accuracy", "NaN") == "NaN":
            assert "mean_score" not in json.loads(results.runs.at[0, "reported"])
        elif not counted["samples"]:
            # Without samples there is nothing to compute from: the stored figure is shown.
            assert only_arm(results)["task_completion"] == metrics["accuracy"]
        else:
            means = evalcore.score_arms(results, rule="producer", by=["task"])["mean_score"].dropna()
            assert means.mean() == approx(metrics["accuracy"]), path
            assert (means.sem() if len(means) > 1 else 0) == approx(metrics["stderr"]), path


def test_inspect_times_every_measured_first_call_except_those_of_vitals(each):
    for path, _, counted in each("inspect/"):
        results, name = load(path), "time_to_first_tool_call_ms"
        timed = results.trials[name].count() + results.set_aside[name].count()

        assert timed == (0 if "vitals" in path.parent.name else counted["with_tool_calls"]), path


def test_inspect_success_can_be_an_empty_column(corpus):
    down = arms(load(corpus / "inspect/generated/three-arms"))["openai-api/local/down"]

    assert (down["state"], down["runs"], down["task_completion"]) == ("empty_column", 6, None)


def test_inspect_scores_of_errored_samples_do_not_count(corpus):
    arm = only_arm(load(corpus / "inspect/generated/score-on-error"))

    assert (arm["passed_runs"], arm["measured_runs"], arm["task_completion"]) == (5, 7, approx(5 / 7))


def test_promptfoo_headlines(each):
    for path, recorded, counted in each("promptfoo/"):
        results = load(path)
        found = [arms(results)[name] for name in results.runs["arm"]]
        outcomes = [
            [passes := arm["passed_runs"] or 0, arm["measured_runs"] - passes, arm["unmeasured_runs"]]
            for arm in found
        ]
        passes, failures, errors = map(sum, zip(*outcomes, strict=True))

        assert (passes + failures + errors, passes) == (counted["rows"], counted["passed"])
        assert errors == counted["failure_reason_2"]
        if recorded:
            assert (passes, failures) == (recorded["successes"], recorded["failures"])
        if columns := recorded.get("columns_pass_fail_error"):
            assert outcomes == [[count or 0 for count in counts] for _, *counts in columns]
        # The count goes by a flag that version 1 does not have, although all its tokens are cached ones.
        assert results.trials["replay"].sum() == (8 if recorded.get("version") == 1 else counted["cached"])


def test_promptfoo_repeats(corpus):
    results = load(corpus / "promptfoo/generated/repeat-3")
    found = {
        name: (a["passed_runs"], a["measured_runs"], a["unmeasured_runs"])
        for name, a in arms(results).items()
    }

    assert found == {"steady": (9, 12, 0), "flaky": (5, 9, 3), "down": (None, 0, 12)}
    assert {(arm["tasks"], arm["seeds"]) for arm in arms(results).values()} == {(4, 3)}
    assert arms(results, rule="producer")["flaky"]["task_completion"] == approx(5 / 12)


def test_promptfoo_twin_and_cached_rerun_add_only_the_fresh_rows(corpus):
    results = load(corpus / "promptfoo/generated")

    # Errors are not cached, so the rerun made 3 new calls to flaky and 12 to down.
    assert {name: arm["runs"] for name, arm in arms(results).items()} == {
        "steady": 12,
        "flaky": 15,
        "down": 24,
    }
    assert not results.trials["replay"].any()


def test_vllm_headlines(each):
    for path, recorded, counted in each("vllm/"):
        results = load(path)
        ours, theirs = only_arm(results), only_arm(results, rule="producer")
        counted_by_vllm = ~results.trials["uncounted"].fillna(False)
        times = results.trials[TTFT].fillna(results.set_aside[TTFT])[counted_by_vllm]

        assert (theirs["runs"], theirs[f"n_{TTFT}"]) == (recorded["num_prompts"], recorded["completed"])
        assert theirs[f"mean_{TTFT}"] == approx(recorded["mean_ttft_ms"])
        assert theirs[f"median_{TTFT}"] == approx(recorded["median_ttft_ms"])
        assert times.quantile(0.99) == approx(recorded["p99_ttft_ms"])
        # Requests overlap, so the duration cannot be computed from them.
        assert json.loads(results.runs.at[0, "reported"])["duration (s)"] == recorded["duration"]
        assert ours["measured_runs"] == counted["clean"]
        assert ours[f"median_{TTFT}"] == approx(counted["clean_median_ttft_ms"])
        assert column(results, "unmeasured").count("interrupted") == counted["errors_with_first_token"]


def test_vllm_zeros_are_not_measurements(corpus):
    found = arms(load(corpus / "vllm"))
    nvidia = found["nvidia-vllm-16.0qps-Llama-3.1-405B-FP8"]

    assert (nvidia["measured_runs"], nvidia["unmeasured_runs"], round(nvidia[f"median_{TTFT}"])) == (
        621,
        379,
        956,
    )
    assert found["amd-meta-vllm-no-rpc-1000.0qps-Llama-3.1-405B-FP8"]["state"] == "empty_column"
    assert {(arm["suite"], arm["task_completion"]) for arm in found.values()} == {("vLLM", None)}


def test_llmperf_headlines(corpus, each):
    results = load(corpus / "llmperf")
    for path, recorded, _ in each("llmperf/llama2-70b/summary"):
        its = results.select(arms=path.stem)
        theirs = only_arm(its, rule="producer")
        times = its.trials[TTFT][~its.trials["uncounted"].fillna(False)]

        assert theirs["runs"] == recorded["num_requests_started"]
        assert theirs["runs"] - theirs[f"n_{TTFT}"] == recorded["number_errors"]
        assert theirs[f"mean_{TTFT}"] == approx(1000 * recorded["ttft_s_mean"])
        assert theirs[f"median_{TTFT}"] == approx(1000 * recorded["ttft_s_quantiles_p50"])
        assert times.quantile(0.95) == approx(1000 * recorded["ttft_s_quantiles_p95"])


def test_llmperf_providers_share_a_chart_without_their_rate_limits(corpus):
    results = load(corpus / "llmperf")
    lepton = arms(results)["lepton_70b"]

    assert (lepton["measured_runs"], lepton["unmeasured_runs"], round(lepton[f"median_{TTFT}"])) == (
        20,
        130,
        925,
    )
    assert set(results.runs["suite"]) == {"llmperf"}
    assert len(distribution(results, TTFT).curves) == 8


def test_harbor_headlines(corpus, each):
    ((_, recorded, _),) = each("harbor/generated/two-models/result.json")
    results = load(corpus / "harbor")

    assert (len(results.runs), len(results.trials)) == (2, recorded["n_total_trials"])
    for key, stated in recorded["evals"].items():
        its = results.select(arms=" / ".join(key.split("__")[:2]))
        assert only_arm(its)["measured_runs"] == stated["n_trials"]
        assert only_arm(its, rule="producer")["mean_score"] == approx(stated["metrics"][0]["mean"])
        assert its.trials["error"].count() == stated["n_errors"]
        assert {k: pass_at(its, int(k)) for k in stated["pass_at_k"]} == approx(stated["pass_at_k"])


def test_terminal_bench_headlines(each):
    for path, recorded, counted in each("terminal-bench/"):
        results = load(path)
        theirs = only_arm(results, rule="producer")

        assert theirs["task_completion"] == approx(recorded["accuracy"])
        assert (theirs["passed_runs"], theirs["runs"] - theirs["passed_runs"]) == (
            recorded["n_resolved"],
            recorded["n_unresolved"],
        )
        assert pass_at(results, 2) == approx(recorded["pass_at_k"]["2"])
        assert column(results, "unmeasured").count("never reached") == counted["agent_never_started"]
        timeouts = results.trials[results.trials["error"] == "agent_timeout"]
        assert timeouts["passed"].sum() == counted["resolved_despite_agent_timeout"]


def test_tau_bench_gives_the_published_pass_hat_k(corpus):
    results = load(corpus / "tau-bench/v1-airline")

    assert list(reliability(results)["pass_hat_k"].round(3)) == [0.420, 0.273, 0.220, 0.200]
    assert only_arm(results)["unmeasured_runs"] == 0


def test_a_tau_bench_crash_is_an_empty_column(corpus):
    assert only_arm(load(corpus / "tau-bench/v1-error"))["state"] == "empty_column"


def test_tau2_counts(each):
    for path, recorded, counted in each("tau-bench/tau2"):
        results = load(path)
        if not counted["rows"]:
            assert (results.problems, len(results.runs)) == ([], 0)
            assert "none of its 20 simulations" in results.not_results[0].message
            continue
        arm = only_arm(results)

        assert (arm["arm"], arm["seeds"]) == (recorded["agent_llm"], recorded["num_trials"])
        assert arm["measured_runs"] == counted["rows"]
        assert list(reliability(results)["pass_hat_k"]) == approx(list(counted["pass_hat_k"].values()))


def test_the_whole_corpus_opens_at_once_with_its_details(corpus):
    results = load(corpus)
    firsts = results.trials.drop_duplicates("run").index

    assert [p.path for p in results.problems if not p.path.startswith("tables/")] == []
    assert len(arms(results)) == len(results.arms)
    assert results.trials["path"].str.startswith("vllm/").sum() == 3000
    assert all(detail(results, row).raw for row in firsts)
