"""A dashboard tab without a browser: it speaks Streamlit's protocol, so what it times is the server."""

import html
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import ClientConnection, connect

from benchmarks.processes import PATIENCE_S, Watched, dashboard, serving


class Screen(NamedTuple):
    ms: float
    """From sending the request to rerun until the message that the script has finished."""
    markup: str
    loading: bool

    def linked(self, prefix: str) -> list[str]:
        """The values that follow `prefix` in the screen's links, such as the ids after `runs?run=`."""
        links = map(html.unescape, re.findall(r'href="([^"]*)"', self.markup))
        return list(
            dict.fromkeys(to.removeprefix(prefix).split("&")[0] for to in links if to.startswith(prefix))
        )


class Session(NamedTuple):
    server: Watched
    socket: ClientConnection

    def visit(self, address: str) -> Screen:
        """Follow a link such as `compare?metric=composite`. Every widget keeps its state in the address."""
        screen = self._rerun(address)
        if "This link names" in screen.markup:
            raise RuntimeError(f"{address} is a dead link")
        return screen

    def _rerun(self, address: str) -> Screen:
        name, _, query = address.partition("?")
        request = BackMsg()
        request.rerun_script.page_name = "" if name == "overview" else name
        request.rerun_script.query_string = query
        request.rerun_script.is_history_navigation = True
        began, elements = time.perf_counter(), []
        self.socket.send(request.SerializeToString())
        while True:
            message = ForwardMsg.FromString(self.socket.recv(PATIENCE_S, decode=False))
            if message.HasField("script_finished"):
                if message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                    break
            elif message.delta.HasField("new_element"):
                elements.append(message.delta.new_element)
        ms = (time.perf_counter() - began) * 1000
        markup = "".join(element.html.body for element in elements)
        # An error or another screen would come back fast, and pass for a good time.
        errors = [element.exception.message for element in elements if element.HasField("exception")]
        if errors or all(e.heading.body != name.title() for e in elements):
            raise RuntimeError(f"{address} did not show what was asked for: {errors}")
        return Screen(ms, markup, any(element.HasField("progress") for element in elements))

    def wait_for(self, files: int) -> None:
        """Until the sidebar counts this many files, all read. The empty Trial screen computes nothing."""

        def shown() -> bool:
            time.sleep(0.1)
            screen = self._rerun("trial")
            return not screen.loading and f">{files:,} file" in screen.markup

        self.server.wait_until(shown)


def count(folder: Path) -> int:
    return sum(path.is_file() for path in folder.rglob("*"))


@contextmanager
def session(folder: Path, home: Path) -> Iterator[Session]:
    """A new server, at rest after reading `folder`."""
    with (
        serving(dashboard(folder), home) as (server, host),
        connect(f"ws://{host}/_stcore/stream", max_size=None, compression=None, proxy=None) as socket,
    ):
        opened = Session(server, socket)
        opened.wait_for(count(folder))
        server.settle()
        yield opened
