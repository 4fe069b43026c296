import pytest

from format_samples import arms, column, detail, lines, load, notes, only_arm, vllm_result

LISTS = ("input_lens", "output_lens", "ttfts", "itls", "generated_texts", "errors")


def summary_only(**fields):
    return {key: value for key, value in vllm_result(**fields).items() if key not in LISTS}


def test_requests_have_times_and_no_pass_rate(tmp_path):
    results = load(tmp_path, {"h100.json": vllm_result()})

    assert column(results, "time_to_first_token_ms") == [250, 750]
    assert column(results, "wall_ms") == [500, 1250]
    assert (only_arm(results)["arm"], only_arm(results)["task_completion"]) == ("h100", None)


def test_an_error_is_unmeasured_even_after_a_first_token(tmp_path):
    errors = ["Bad Gateway", "Traceback (most recent call last):\n  File x\nClientPayloadError: cut\n"]

    results = load(tmp_path, {"a.json": vllm_result(ttfts=[0, 0.5], errors=errors, completed=0)})

    assert column(results, "unmeasured") == ["never reached", "interrupted"]
    assert column(results, "error") == ["Bad Gateway", "ClientPayloadError: cut"]


@pytest.mark.parametrize(("completed", "producers_mean"), [(2, 250), (1, 500)])
def test_a_silent_request_is_unmeasured_whether_or_not_vllm_counts_it(tmp_path, completed, producers_mean):
    results = load(tmp_path, {"a.json": vllm_result(ttfts=[0, 0.5], completed=completed)})

    assert only_arm(results)["mean_time_to_first_token_ms"] == 500
    assert only_arm(results, rule="producer")["mean_time_to_first_token_ms"] == producers_mean
    assert ("vLLM's figure" in notes(results)) == (completed == 2)


def test_appended_benchmarks_are_arms_named_by_what_differs(tmp_path):
    second = vllm_result(gpu="h200", duration=2.0, generated_texts=["g", "h"])

    results = load(tmp_path, {"result.json": lines([vllm_result(gpu="h100"), second])})

    assert set(arms(results)) == {"acme/small · gpu=h100", "acme/small · gpu=h200"}
    assert detail(results, 3).output == "h"


def test_reruns_pool_but_other_folders_and_workloads_do_not(tmp_path):
    def run(folder, day, **fields):
        return {
            f"{folder}/vllm-small-2026030{day}-120000.json": vllm_result(
                date=f"2026030{day}-120000", **fields
            )
        }

    results = load(tmp_path, run("a", 1) | run("a", 2) | run("b", 3) | run("a", 4, input_lens=[900, 900]))

    assert sorted(arm["runs"] for arm in arms(results).values()) == [2, 2, 4]
    assert set(results.runs["suite"]) == {"vLLM"}


def test_a_copy_under_another_name_counts_once(tmp_path):
    assert only_arm(load(tmp_path, {"a/x.json": vllm_result(), "b/y.json": vllm_result()}))["runs"] == 2


def test_a_file_without_requests_is_an_arm_with_its_summary(tmp_path):
    arm = only_arm(load(tmp_path, {"a.json": summary_only(completed=1)}))

    assert (arm["scores_only"], arm["unmeasured_runs"], arm["median_time_to_first_token_ms"]) == (
        True,
        1,
        500,
    )


def test_a_summary_of_nothing_but_zeros_is_an_empty_column(tmp_path):
    arm = only_arm(load(tmp_path, {"a.json": summary_only(mean_ttft_ms=0, median_ttft_ms=0)}))

    assert (arm["state"], arm["median_time_to_first_token_ms"]) == ("empty_column", None)


@pytest.mark.parametrize(
    ("fields", "message"),
    [({"errors": [""]}, "errors: has 1 entries, but ttfts has 2"), ({"ttfts": [1, -1]}, "ttfts.1: ")],
)
def test_a_bad_list_is_a_problem_that_names_it(tmp_path, fields, message):
    (problem,) = load(tmp_path, {"a.json": vllm_result(**fields)}).problems

    assert problem.message.startswith(message)
