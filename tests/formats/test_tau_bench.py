import json

from format_samples import arms, column, detail, encode, load, only_arm, tau_row


def test_crashes_are_unmeasured_and_limits_are_failures(tmp_path):
    rows = [
        tau_row(0, 1 - 1e-9),
        tau_row(1, 0.5),
        tau_row(2, 0, info={"reward_info": None}),
        tau_row(3, 0, info={"error": "ContextWindowExceededError: too long"}, traj=[]),
        tau_row(4, 0, info={"error": "RateLimitError"}, traj=[]),
    ]

    results = load(tmp_path, {"small.json": rows})

    assert column(results, "passed") == [True, False, False, False, None]
    assert column(results, "score")[1] == 0.5
    assert column(results, "error")[2] == "Reached the step limit."
    assert only_arm(results, rule="producer")["task_completion"] == 1 / 5


def test_the_default_file_name_gives_the_model_and_its_settings(tmp_path):
    name = "tool-calling-acme-4.1-mini-0.7_range_0--1_user-gpt-4o-llm_030112000{}.json"

    results = load(tmp_path, {name.format(0): [tau_row()], name.format(1): [tau_row(0, 0)]})
    config = json.loads(results.runs.at[0, "config"])

    assert (only_arm(results)["arm"], only_arm(results)["seeds"]) == ("acme-4.1-mini", 2)
    assert (config["strategy"], config["temperature"], config["user"]) == ("tool-calling", 0.7, "gpt-4o-llm")


def test_domains_with_the_same_task_ids_are_different_suites(tmp_path):
    found = arms(load(tmp_path, {"a.json": [tau_row()], "b.json": [tau_row(domain="Retail")]}))

    assert (found["a"]["suite"], found["b"]["suite"]) == ("tau-bench airline", "tau-bench retail")


def test_two_models_with_the_same_outcomes_are_not_copies(tmp_path):
    other = tau_row()
    other["traj"][1]["content"] = "All set."

    assert set(arms(load(tmp_path, {"a.json": [tau_row()], "b.json": [other]}))) == {"a", "b"}


def test_a_copy_counts_once(tmp_path):
    assert only_arm(load(tmp_path, {"a.json": [tau_row()], "old/b.json": [tau_row()]}))["runs"] == 1


def test_detail_has_the_scenario_and_the_checks(tmp_path):
    found = detail(load(tmp_path, {"a.json": [tau_row(0, 0)]}))

    assert (found.input, found.output, len(found.messages)) == ("Move a flight.", "Done.", 2)
    assert found.expectations == [("the database ends as expected", False)]


def test_a_file_cut_short_or_a_reward_out_of_range_is_a_problem(tmp_path):
    cut, high = load(tmp_path, {"cut.json": encode([tau_row()])[:-9], "high.json": [tau_row(0, 2)]}).problems

    assert "cut short" in cut.message
    assert high.message.startswith("0.reward: ")
