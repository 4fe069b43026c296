import dataclasses
import json
import logging
import warnings

import pytest

import evalcore as ec
from evalcore.recording import upload
from evalcore.recording.upload import _ORIGIN as REAL_ORIGIN
from recording.support import CASES, Server, answer, four, hang_up, saved_records, stall, stream

KEY = "a-key-of-no-known-shape"
CREATED = answer(201, {"runId": "r1"})
META = ec.RunMeta(0.7, "vllm", "Sé breve.").upload_to("p-1", KEY)


@pytest.fixture
def service(server, monkeypatch):
    monkeypatch.setattr(upload, "_ORIGIN", server.url)
    server.script = [CREATED]
    return server


def test_the_host_is_fixed():
    assert REAL_ORIGIN == "https://evalforge.ai"


def test_the_saved_record_is_the_one_sent(service, tmp_path):
    meta = META.upload_model("unused").upload_cases_dir("unused").persist_to(tmp_path, "m")
    results = ec.run_suite(four, CASES, meta, seeds=[1, 2])

    records = saved_records(tmp_path)
    compact = [json.dumps(record, separators=(",", ":"), ensure_ascii=False).encode() for record in records]
    assert [request.body for request in service.requests] == compact
    assert (records[0]["model"], records[0]["cases_dir"], results.upload_ids) == ("m", "", ["r1", "r1"])
    request = service.requests[0]
    assert request.path == "/api/projects/p-1/runs"
    assert request.headers["Authorization"] == f"Bearer {KEY}"
    assert request.headers["Content-Type"] == "application/json"


def test_uploads_that_are_not_saved_each_have_their_own_identity(service):
    for _ in range(2):
        ec.run_suite(four, CASES, META.upload_model("m").upload_cases_dir("c"), seeds=[1, 2])
    sent = [json.loads(request.body) for request in service.requests]
    assert {(record["model"], record["cases_dir"], record["backend"]) for record in sent} == {
        ("m", "c", "vllm")
    }
    assert len({record["timestamp_file"] for record in sent}) == 4


def test_a_project_id_cannot_leave_its_place_in_the_path(service):
    ec.run_suite(four, CASES, META.upload_to("../x?y", KEY))
    assert service.requests[0].path == "/api/projects/..%2Fx%3Fy/runs"


@pytest.mark.parametrize("first", [answer(503), answer(429), hang_up])
def test_a_passing_failure_is_retried_with_the_same_record(service, first):
    service.script = [first, answer(200, {"runId": "r2", "deduped": True})]
    with warnings.catch_warnings(record=True) as caught:
        assert ec.run_suite(four, CASES, META).upload_ids == ["r2"]
    assert caught == []
    assert service.requests[0].body == service.requests[1].body


def test_replacing_an_earlier_run_is_said(service):
    service.script = [answer(200, {"runId": "r", "deduped": True})]
    with pytest.warns(ec.RecordingWarning, match="replaced its earlier run"):
        ec.run_suite(four, CASES, META)


@pytest.mark.parametrize(
    ("step", "tries", "said"),
    [
        (answer(500, "oops"), 3, "HTTP 500: oops"),
        (answer(401, f"no such key: {KEY}\x1b[2J"), 1, "HTTP 401: no such key"),
        (answer(200, "<html>"), 1, "no runId"),
        (hang_up, 3, "closed connection"),
    ],
)
def test_a_failure_only_warns_and_the_key_is_nowhere(service, tmp_path, caplog, step, tries, said):
    service.script = [step]
    caplog.set_level(logging.DEBUG)
    meta = META.persist_to(tmp_path, "m")
    with pytest.warns(ec.RecordingWarning, match=said) as caught:
        results = ec.run_suite(lambda *_: f"I found {KEY}", CASES, meta)

    assert (len(service.requests), results.upload_ids, len(saved_records(tmp_path))) == (tries, [], 1)
    assert "\x1b" not in str(caught[0].message)
    files = [path.read_text(encoding="utf-8") for path in tmp_path.iterdir()]
    places = [meta, dataclasses.asdict(meta), results, results.records, caught[0].message, caplog.text, files]
    assert KEY not in repr(places) + service.requests[0].body.decode()


@pytest.mark.parametrize("step", [stall, stream("a start", then=stall)])
def test_the_whole_upload_has_one_time_limit(service, monkeypatch, step):
    service.script = [step]
    monkeypatch.setattr(upload, "_LIMIT_S", 0.1)
    with pytest.warns(ec.RecordingWarning, match="upload to EvalForge failed"):
        assert len(ec.run_suite(four, CASES, META).trials) == 2


def test_a_service_that_is_down_only_warns():
    with pytest.warns(ec.RecordingWarning, match="refused"):
        assert len(ec.run_suite(four, CASES, META).trials) == 2


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_not_followed(service, status):
    with Server() as elsewhere:
        elsewhere.script = [CREATED]
        service.script = [answer(status, headers={"Location": elsewhere.url})]
        with pytest.warns(ec.RecordingWarning, match=f"HTTP {status}"):
            ec.run_suite(four, CASES, META)
    assert elsewhere.requests == []


def test_a_key_with_a_line_break_is_named_as_the_cause_but_not_shown(service):
    with pytest.warns(ec.RecordingWarning, match="line break") as caught:
        ec.run_suite(four, CASES, META.upload_to("p", KEY + "\n"))
    assert KEY not in str(caught[0].message)
    assert service.requests == []


def test_a_warning_does_not_quote_the_line_that_holds_the_key():
    with pytest.warns(ec.RecordingWarning) as caught:
        ec.RunMeta().upload_model("m").upload_to("p", "typed-right-here")
    [w] = caught
    assert "typed-right-here" not in warnings.formatwarning(
        w.message, w.category, w.filename, w.lineno, w.line
    )


def test_a_record_that_cannot_be_saved_is_still_sent(service, tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(ec.RecordingWarning, match="NOT SAVED"):
        assert ec.run_suite(four, CASES, META.persist_to(tmp_path / "file", "m")).upload_ids == ["r1"]


def test_ctrl_c_sends_nothing_more(service):
    def agent(instruction, trial):
        if trial.seed == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ec.run_suite(agent, CASES, META, seeds=[1, 2])
    assert len(service.requests) == 1
