"""A scripted HTTP server on loopback, and short ways to run and check a suite."""

import json
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import evalcore

CASES = [
    evalcore.Case("add", "2+2?", [evalcore.FinalNumberEquals(4)]),
    evalcore.Case("greet", "Say hello.", [evalcore.FinalTextContains("hello")]),
]


def four(instruction, trial):
    return "4"


def run_one(agent, expect=(), **options):
    """The outcome of one case, as it is in the record."""
    results = evalcore.run_suite(agent, [evalcore.Case("t", "Go.", expect)], **{"retry_wait_s": 0} | options)
    assert results.problems == []
    assert_crate_reads(results.records[0])
    return outcomes_of(results)[0]


def outcomes_of(results):
    return [outcome for record in results.records for outcome in record["report"]["outcomes"]]


def saved_records(folder):
    records = [json.loads(path.read_bytes()) for path in sorted(folder.glob("*.json"))]
    for record in records:
        assert_crate_reads(record)
    return records


def assert_crate_reads(record):
    """The types that the eval-core crate's reader insists on."""
    json.dumps(record, allow_nan=False, ensure_ascii=False).encode()
    report = record["report"]
    names = ("model", "timestamp_display", "timestamp_file", "backend", "cases_dir", "system_prompt")
    assert {type(record[name]) for name in names} == {str}
    assert [type(report[name]) for name in ("temperature", "backend", "system_prompt")] == [float, str, str]
    for outcome in report["outcomes"]:
        assert [type(outcome[name]) for name in ("name", "passed", "transcript")] == [str, bool, list]
        assert all([type(part) for part in pair] == [str, bool] for pair in outcome["predicates"])
        assert {name: type(part) for name, part in outcome["latency"].items()} == {"secs": int, "nanos": int}
        assert outcome["latency"]["secs"] >= 0 and 0 <= outcome["latency"]["nanos"] < 10**9
        assert outcome["tokens"] is None or (type(outcome["tokens"]) is int and outcome["tokens"] >= 0)
        assert all(type(call) is str for call in outcome["tool_calls"])
        assert {type(outcome["final_text"]), type(outcome["error"])} <= {str, type(None)}
        held = all(holds for _, holds in outcome["predicates"])
        assert outcome["passed"] == (outcome["error"] is None and held)


def unused_address():
    with socket.create_server(("127.0.0.1", 0)) as closed:
        return f"http://127.0.0.1:{closed.getsockname()[1]}"


class Server(ThreadingHTTPServer):
    """Answers each request with the next step of `script`. The last step repeats."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.closing = [], [], threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        script, requests = self.server.script, self.server.requests
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
        self.close_connection = True
        with suppress(ConnectionError):
            script[min(len(requests), len(script)) - 1](self)

    do_GET = do_POST

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in (headers | {"Connection": "close"}).items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


def answer(status, body="", headers=None):
    def step(handler):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        handler.begin(status, {"Content-Length": len(data)} | (headers or {}))
        handler.wfile.write(data)

    return step


def stall(handler):
    handler.server.closing.wait()


def hang_up(handler):
    pass


def stream(*events, then=None):
    """Server-sent events. `then` is a step that takes the place of the stream's proper end."""

    def step(handler):
        handler.begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for event in events:
            data = f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
            handler.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        then(handler) if then else handler.wfile.write(b"0\r\n\r\n")

    return step
