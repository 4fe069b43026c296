"""What holds for every harness's format."""

import json

import pytest

import format_samples as made
from evalcore.store.load import load_documents
from format_samples import arms, column, detail, load, samples

FORMATS = {"Inspect", "promptfoo", "vLLM", "llmperf", "Harbor", "Terminal-Bench", "tau-bench", "tau2"}


def resaved(data, name):
    if name.endswith(".jsonl"):
        return "\r\n".join(json.dumps(json.loads(line), sort_keys=True) for line in data.splitlines())
    return json.dumps(json.loads(data), sort_keys=True, indent=1).replace("\n", "\r\n")


def test_every_format_loads_from_one_folder_with_its_details(tmp_path):
    results = load(tmp_path, samples())

    assert (set(results.runs["format"]), results.problems, len(results.trials)) == (FORMATS, [], 19)
    assert all(detail(results, row).raw for row in range(19))


def test_documents_load_without_the_disk():
    assert set(load_documents(samples()).runs["format"]) == FORMATS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_saved_again_give_the_same_scores(tmp_path, encoding):
    text = {name: data for name, data in samples().items() if not name.endswith(".eval")}
    again = {name: resaved(data, name).encode(encoding) for name, data in text.items()}

    assert arms(load(tmp_path / "again", again)) == arms(load(tmp_path / "clean", text))


SCORED = {
    "Inspect": lambda score: made.inspect_log([made.inspect_sample(1, score)]),
    "promptfoo": lambda score: made.promptfoo_output([made.promptfoo_row(score=score)]),
    "Harbor": lambda score: made.harbor_trial(reward=score),
    "tau-bench": lambda score: [made.tau_row(0, score)],
    "tau2": lambda score: made.tau2_results([made.tau2_simulation("0", score)]),
}


@pytest.mark.parametrize("name", SCORED)
def test_a_rounding_error_above_1_is_full_marks(tmp_path, name):
    results = load(tmp_path, {"run.json": SCORED[name](1.0000000000000002)})

    assert (column(results, "score"), column(results, "passed")) == ([1], [True])
