import pytest

from evalcore.recording import recorder, upload
from recording.support import Server, unused_address


@pytest.fixture(autouse=True)
def never_the_real_service(monkeypatch):
    monkeypatch.setattr(upload, "_ORIGIN", unused_address())
    monkeypatch.setattr(upload, "_RETRY", upload._RETRY.new(backoff_factor=0))
    monkeypatch.setattr(recorder, "_sent", {})
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)


@pytest.fixture
def server():
    with Server() as running:
        yield running
