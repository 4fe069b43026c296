import dataclasses
import socket

import pytest

import evalcore as ec
from recording.support import CASES, four


def record_of(meta):
    return ec.save_run([ec.outcome("t", wall_ms=1, passed=True)], meta).records[0]


def test_by_default_nothing_is_written_or_sent(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EVALCORE_CACHE", str(tmp_path / "cache"))
    sockets = []
    monkeypatch.setattr(socket, "socket", lambda *args: sockets.append(args))

    results = ec.run_suite(four, CASES, ec.RunMeta())

    assert (list(tmp_path.iterdir()), sockets, results.paths) == ([], [], [])
    report = results.records[0]["report"]
    assert (report["temperature"], report["backend"], report["system_prompt"]) == (0.0, "", "")


def test_builders_leave_the_original_alone(tmp_path):
    meta = ec.RunMeta(0.7, "vllm", "Be brief.")
    meta.persist_to(tmp_path, "m").upload_to("p", "key")
    assert meta == ec.RunMeta(0.7, "vllm", "Be brief.")
    with pytest.raises(dataclasses.FrozenInstanceError):
        meta.temperature = 1


def test_the_labels_reach_the_record(tmp_path):
    meta = (
        ec.RunMeta(1 / 3, "vllm", "Be brief.").persist_to(tmp_path, "m").backend_kind("remote").cases_dir("c")
    )
    record = record_of(meta)
    assert [record[key] for key in ("model", "backend", "cases_dir")] == ["m", "remote", "c"]
    assert record["system_prompt"] == record["report"]["system_prompt"] == "Be brief."
    assert (record["report"]["temperature"], record["report"]["backend"]) == (0.33333334, "vllm")

    again = record_of(meta.persist_to(tmp_path, "n"))
    assert [again[key] for key in ("model", "backend", "cases_dir")] == ["n", "vllm", ""]


@pytest.mark.parametrize("builder", ["backend_kind", "cases_dir", "upload_model", "upload_cases_dir"])
def test_a_builder_that_comes_too_early_warns_and_changes_nothing(builder):
    with pytest.warns(ec.RecordingWarning, match=f"{builder} has no effect before") as caught:
        assert getattr(ec.RunMeta(), builder)("x") == ec.RunMeta()
    assert caught[0].filename == __file__


def test_upload_to_again_clears_the_uploads_labels():
    meta = ec.RunMeta().upload_to("p", "one").upload_model("m").upload_cases_dir("c")
    assert meta.upload_to("q", "two") == ec.RunMeta().upload_to("q", "two") != meta


def test_the_key_is_read_from_the_environment_when_the_builder_is_called(monkeypatch):
    monkeypatch.setenv("EVALFORGE_API_KEY", " padded ")
    meta = ec.RunMeta().upload_from_env("p")
    assert meta == ec.RunMeta().upload_to("p", " padded ") != ec.RunMeta().upload_to("p", "padded")
    for blank in (lambda name: monkeypatch.setenv(name, " "), monkeypatch.delenv):
        blank("EVALFORGE_API_KEY")
        with pytest.warns(ec.RecordingWarning, match="EVALFORGE_API_KEY"):
            assert meta.upload_from_env("other") == meta


@pytest.mark.parametrize("temperature", [float("nan"), float("inf"), 1e39, None, "0.7"])
def test_a_temperature_that_the_record_cannot_hold_is_refused(temperature):
    with pytest.raises(ValueError, match="temperature"):
        ec.RunMeta(temperature)
