"""What holds for every harness's format."""

import json

import pytest

from evalcore.store.load import load_documents
from format_samples import arms, detail, load, samples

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
