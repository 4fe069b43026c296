"""The server: `streamlit run dashboard/app.py [-- PATH…]`. The pages start in ui.py."""

import sys
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware
from starlette.routing import Route

HERE = Path(__file__).resolve().parent
# In a checkout, use its library whether or not that is installed.
sys.path[:0] = [str(HERE), *([str(HERE.parent)] if (HERE.parent / "pyproject.toml").exists() else [])]

import guard  # noqa: E402
import live  # noqa: E402
from evalcore import process  # noqa: E402
from nodelay import NoDelay  # noqa: E402

process.tune()
guard.check_address()
app = st.App(
    HERE / "ui.py",
    routes=[Route("/{base:path}results-version", live.latest_version)],
    middleware=[Middleware(guard.Guard), Middleware(NoDelay)],
    lifespan=live.lifespan,
)
