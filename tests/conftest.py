import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

SHARED = Path(os.environ.get("EVALCORE_SHARED") or Path(__file__).parents[2] / "shared")


def unavailable(reason):
    """Skip, unless this is the full check, which may not."""
    (pytest.fail if os.environ.get("EVALCORE_NO_SKIPS") else pytest.skip)(reason)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EVALCORE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("EVALCORE_RESULTS", raising=False)
        patch.delenv("EVALFORGE_API_KEY", raising=False)
        yield


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "conformance").is_dir():
        unavailable("the reference files are not in ../shared (or $EVALCORE_SHARED)")
    return SHARED


@pytest.fixture(scope="session")
def corpus(shared):
    return shared / "corpus"


@pytest.fixture(scope="session")
def conformance(shared):
    return shared / "conformance"
