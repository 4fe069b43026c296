import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

from builders import record, write
from evalcore import locations
from server import free_port, get, serving
from store_support import until

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Started in a directory whose own Streamlit settings would open it to the world."""
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    write(elsewhere / "results" / "a.json", record("private-model", "PF"))
    (elsewhere / ".streamlit").mkdir()
    (elsewhere / ".streamlit" / "config.toml").write_text('[server]\naddress = "0.0.0.0"\n')
    with serving(cwd=elsewhere) as process:
        yield process


def test_it_listens_on_loopback_only(server):
    listening = [c.laddr.ip for c in psutil.Process(server.pid).net_connections() if c.status == "LISTEN"]

    assert listening == ["127.0.0.1"]


@pytest.mark.parametrize(
    ("headers", "page", "socket"),
    [
        ({}, 200, 101),
        ({"Host": "localhost:1234", "Origin": "http://localhost:1234"}, 200, 101),
        ({"Host": "rebound.example"}, 403, 403),
        ({"Host": "localhost.example"}, 403, 403),
        ({"Origin": "http://other.example"}, 403, 403),
        ({"Origin": "http://localhost:1"}, 403, 403),
    ],
)
def test_it_answers_only_under_its_own_name(server, headers, page, socket):
    assert get(server.port, **headers).status == page
    assert get(server.port, "/_stcore/stream", **UPGRADE | headers).status == socket


@pytest.mark.parametrize(
    "path", ["/results/a.json", "/app/static/../../results/a.json", "/static/../results/a.json"]
)
def test_no_address_serves_a_file(server, path):
    assert b"private-model" not in get(server.port, path).body


def test_another_address_needs_the_flag_that_says_what_it_exposes(tmp_path):
    command = [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        locations.DASHBOARD / "app.py",
        "--server.headless=true",
    ]
    environment = os.environ | {"STREAMLIT_SERVER_ADDRESS": "127.0.0.2"}

    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=60)

    assert (done.returncode, "--expose-results-to-network" in done.stderr) == (1, True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a second loopback address to stand in")
def test_the_flag_listens_on_the_address_that_it_names(tmp_path):
    port = free_port()
    command = ["serve", "--no-browser", f"--port={port}", "--expose-results-to-network=127.0.0.2"]
    with subprocess.Popen(
        [sys.executable, "-m", "evalcore", *command], cwd=tmp_path, stderr=subprocess.PIPE
    ) as process:
        try:
            until(lambda: get(port, address="127.0.0.2"))
            assert get(port, "/_stcore/stream", "127.0.0.2", **UPGRADE).status == 101
            assert get(port, address="127.0.0.2", Host="rebound.example").status == 403
        finally:
            process.kill()
        assert b"can read every result" in process.stderr.read()


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_stops_a_server_that_is_still_reading(tmp_path, capfd):
    for i in range(2000):
        (tmp_path / f"{i}.json").write_text(json.dumps(record(f"m{i % 9}", "PF" * 30, temperature=i)))

    with serving(tmp_path, cwd=tmp_path, evalcore=[sys.executable, "-m", "evalcore"]) as process:
        process.send_signal(signal.SIGINT)

        process.wait(timeout=30)
        assert get(process.port) is None
    assert "Traceback" not in capfd.readouterr().err
