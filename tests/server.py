"""A real dashboard server on a free loopback port."""

import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from http.client import HTTPConnection

from evalcore import locations
from store_support import until


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def get(port, path="/", address="127.0.0.1", **headers):
    with suppress(OSError):
        connection = HTTPConnection(address, port, timeout=10)
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response
    return None


@contextmanager
def serving(*paths, cwd, evalcore=None, port=None):
    """Through `streamlit run`, or through `serve` of the given `evalcore` command."""
    port = port or free_port()
    if evalcore:
        command = [*evalcore, "serve", "--no-browser", f"--port={port}", *paths]
    else:
        command = [sys.executable, "-m", "streamlit", "run", locations.DASHBOARD / "app.py"]
        command += [f"--server.port={port}", "--server.headless=true", "--", *paths]
    process = subprocess.Popen(command, cwd=cwd)
    process.port, process.url = port, f"http://127.0.0.1:{port}"
    try:
        until(lambda: get(port, "/_stcore/health") or process.poll() is not None)
        yield process
    finally:
        process.kill()
        process.wait()
