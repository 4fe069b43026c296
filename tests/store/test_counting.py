"""Like is pooled with like, each trial counts once, and ids outlast new files."""

import pytest

import evalcore
from builders import outcome, record, repeats, results_of, write
from format_samples import arms, column
from store_support import aged


def sizes(*documents):
    return {name: arm["runs"] for name, arm in arms(results_of(*documents)).items()}


def test_a_copy_counts_once_and_is_listed(tmp_path, links):
    aged(write(tmp_path / "run.json", record("m", "PF")))
    write(tmp_path / "backup/another name.json", record("m", "PF"))
    (tmp_path / "latest.json").symlink_to("backup/another name.json")
    results = evalcore.load(tmp_path)

    assert column(results, "path") == ["run.json"] * 2
    assert {(p.path, p.message) for p in results.not_results} == {
        (path, "repeats trials of run.json, which count once")
        for path in ("backup/another name.json", "latest.json")
    }


def test_a_copy_takes_over_when_its_original_goes(tmp_path):
    original = aged(write(tmp_path / "a.json", record("m", "PF")))
    write(tmp_path / "b.json", record("m", "PF"))
    before = evalcore.load(tmp_path)
    original.unlink()

    assert column(evalcore.load(tmp_path, before), "path") == ["b.json"] * 2


def test_the_same_outcomes_at_another_time_or_from_another_model_are_no_copy():
    assert sizes(*repeats("a", "PF", "PF"), record("b", "PF")) == {"a": 4, "b": 2}


def test_paths_that_overlap_give_each_file_once(tmp_path, links):
    file = write(tmp_path / "in/deep/run.json", record("m", "PF"))
    (tmp_path / "link").symlink_to(tmp_path / "in")
    results = evalcore.load([tmp_path / "in", file.parent, file, tmp_path / "link", tmp_path / "in"])

    assert (len(results.trials), results.files) == (2, 1)


def test_namesakes_under_two_paths_stay_apart(tmp_path):
    for model in "ab":
        write(tmp_path / model / "results/run.json", record(model, "P"))
    results = evalcore.load([tmp_path / "a/results", tmp_path / "b/results"])

    assert sorted(results.runs["path"]) == ["a/results/run.json", "b/results/run.json"]


def test_runs_pool_as_repeats_in_order_of_date_and_a_seed_is_one_repeat():
    unseeded = results_of(*repeats("m", "P", "F", "P")[::-1])
    seeded = results_of(
        *(record("m", [outcome("a", seed=s)], f"2026-03-0{d} 12:00:00") for d, s in enumerate((7, 8, 7), 1))
    )

    assert dict(zip(column(unseeded, "path"), column(unseeded, "repeat"), strict=True)) == {
        "002.json": 1,
        "001.json": 2,
        "000.json": 3,
    }
    assert (arms(seeded)["m"]["seeds"], arms(seeded)["m"]["runs"]) == (2, 3)


@pytest.mark.parametrize(
    ("one", "other", "names"),
    [
        ({}, {"temperature": 0}, {"m · temperature=0.7", "m · temperature=0"}),
        ({}, {"prompt": "Be brief."}, {"m · no system prompt", "m · system prompt=“Be brief.”"}),
        ({}, {"backend": "remote"}, {"m · no backend kind", "m · backend kind=remote"}),
        ({}, {"cases_dir": "hard"}, {"m · cases", "m · hard"}),
        (
            {"prompt": "You are a careful assistant. Be brief."},
            {"prompt": "You are a careful assistant. Be kind."},
            {"m · system prompt=…brief.", "m · system prompt=…kind."},
        ),
    ],
)
def test_what_differs_makes_another_arm_and_names_it(one, other, names):
    assert sizes(record("m", "PF", **one), record("m", "PF", **other)) == dict.fromkeys(names, 2)


def test_arms_that_would_read_alike_still_get_names_of_their_own():
    prompts = [record("m", "P", prompt=prompt) for prompt in ("a b", "a  b", "a\nb")]
    lookalike = [record("n", "P"), record("n", "P", temperature=1), record("n · temperature=1", "P")]

    assert list(sizes(*prompts, *lookalike).values()) == [1] * 6


def test_other_tasks_are_another_suite_under_the_same_name():
    results = results_of(record("a", "PP"), record("b", "PPF"), record("c", " PP"))

    suites = {name: arm["suite"] for name, arm in arms(results).items()}
    assert (suites["b"], len(set(suites.values()))) == ("cases (3 tasks)", 3)
    assert [arm["rank"] for arm in arms(results).values()] == [1, 1, 1]


def test_a_run_without_a_suite_name_or_that_died_early_joins_the_suite_that_fits():
    results = results_of(record("a", "PPF"), record("b", "PFF", cases_dir=""), record("c", "U"))

    assert set(results.runs["suite"]) == {"cases"}


def test_ids_and_colours_stay_as_files_arrive(tmp_path, links):
    def ids():
        runs = evalcore.load(tmp_path).runs
        return (
            runs.loc[runs["path"] == "runs/m.json", ["run", "arm_id", "suite_id", "colour"]]
            .to_numpy()
            .tolist()
        )

    aged(write(tmp_path / "runs/m.json", record("m", "PF")))
    (first,) = ids()
    write(tmp_path / "a.json", record("a", "PP", "2026-03-02 12:00:00"))
    write(tmp_path / "hot.json", record("m", "FF", "2026-03-03 12:00:00", temperature=2))
    write(tmp_path / "longer.json", record("m", "PPP", "2026-02-01 12:00:00"))
    write(tmp_path / "copy.json", record("m", "PF"))
    (tmp_path / "latest").symlink_to("runs")

    assert ids() == [first]


def test_short_untimed_runs_that_agree_by_chance_are_not_copies(tmp_path):
    for name in ("run1.csv", "run2.csv", "run2 - Copy.csv", "run2 (1).csv"):
        (tmp_path / name).write_text("model,task,passed\nm,a,true\nm,b,true\n")

    assert len(evalcore.load(tmp_path).runs) == 2


def test_a_key_in_a_tasks_name_is_hidden():
    results = results_of(record("a", [outcome("call with sk-0123456789abcdefghijklmnopqrstuv")]))

    assert [*results.trials["task"], *results.runs["task_set"]] == ["call with [hidden]"] * 2
