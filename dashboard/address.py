"""Widgets whose state is the page's address, so that every view can be reopened from its URL."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import Any

import streamlit as st

SCOPE = ("suite", "arm", "since", "until", "weights")
"""The sidebar's parameters, which travel from screen to screen."""


def get(name: str) -> str:
    return st.query_params.get(name) or ""


def put(**values: str | Sequence[str]) -> None:
    """Set parameters, dropping the empty ones, and go back to each table's first page."""
    params: dict[str, Any] = {
        k: st.query_params.get_all(k) for k in st.query_params if not k.startswith("page_")
    }
    st.query_params.from_dict({name: value for name, value in (params | values).items() if value})


def scope(*more: str) -> dict[str, list[str]]:
    return {name: st.query_params.get_all(name) for name in (*SCOPE, *more) if name in st.query_params}


def _bound(name: str, value: Any, write: Callable[[Any], None], shown: Any = None) -> dict[str, Any]:
    """The browser knows a choice by its text, so it is told again whenever what is `shown` changes."""
    key, state = f"widget:{name}", st.session_state
    if key not in state or state[key] != value or state.get(f"shown:{name}") != shown:
        state[key], state[f"shown:{name}"] = value, shown
    return {"key": key, "on_change": lambda: write(state[key])}


def _fitted(options: Mapping[str, str], width: int) -> Mapping[str, str]:
    """Long names without their middles, as a box cuts off the ends in which they differ."""
    short = {
        key: text if len(text) <= width else f"{text[:12]}…{text[13 - width :]}"
        for key, text in options.items()
    }
    taken = Counter(short.values())
    return {key: text if taken[text] == 1 else options[key] for key, text in short.items()}


def choice(
    label: str,
    name: str,
    options: Mapping[str, str],
    default: str | None = None,
    *,
    clears: Sequence[str] = (),
    room: int = 38,
    **extra: Any,
) -> str:
    """A selectbox over ids, with `room` for so many characters. Its options' text is inert."""
    value = get(name) if get(name) in options else default if default in options else next(iter(options))
    texts = _fitted(options, room)

    def write(chosen: str) -> None:
        if chosen in options:
            put(**{name: chosen} | dict.fromkeys(clears, ""))

    bound = _bound(name, value, write, texts[str(value)])
    st.selectbox(label, list(options), format_func=texts.__getitem__, **bound, **extra)
    return str(value)


def choices(
    label: str,
    name: str,
    options: Mapping[str, str],
    default: Sequence[str] = (),
    *,
    clears: Sequence[str] = (),
    room: int = 38,
    **extra: Any,
) -> list[str]:
    asked = st.query_params.get_all(name)
    value = [item for item in dict.fromkeys(asked) if item in options] if asked else list(default)
    texts = _fitted(options, room)

    def write(chosen: list[str]) -> None:
        if set(chosen) <= options.keys():
            # Without a mark for "none", clearing the box would bring the default back.
            put(**{name: chosen or ["none"] * bool(default)} | dict.fromkeys(clears, ""))

    bound = _bound(name, value, write, [texts[item] for item in value])
    st.multiselect(
        label, list(options), format_func=texts.__getitem__, select_all=False, wrap=True, **bound, **extra
    )
    return value


def buttons(label: str, name: str, options: Mapping[str, str], **extra: Any) -> str:
    """A row of buttons. Their text is Markdown, so it must be ours and not a file's."""
    value = get(name) if get(name) in options else next(iter(options))
    bound = _bound(name, value, lambda chosen: put(**{name: chosen}))
    st.segmented_control(
        label, list(options), format_func=options.__getitem__, required=True, **bound, **extra
    )
    return value


def text(label: str, name: str, **extra: Any) -> str:
    st.text_input(label, **_bound(name, get(name), lambda typed: put(**{name: typed})), **extra)
    return get(name).strip()


def switch(label: str, name: str, default: bool = False) -> bool:
    value = {"1": True, "0": False}.get(get(name), default)
    st.toggle(label, **_bound(name, value, lambda on: put(**{name: str(int(on))})))
    return value


def number(label: str, name: str, default: float, most: float, **extra: Any) -> float:
    value = default
    with suppress(ValueError):
        value = float(get(name)) if 0 <= float(get(name)) <= most else default
    st.number_input(
        label, 0.0, most, **_bound(name, value, lambda typed: put(**{name: f"{typed:g}"})), **extra
    )
    return value


def day(label: str, key: str, value: date | None, write: Callable[[str], None]) -> None:
    limits = date(1970, 1, 1), date(2199, 12, 31)
    bound = _bound(
        key, value and min(max(value, limits[0]), limits[1]), lambda d: write(d.isoformat() if d else "")
    )
    st.date_input(label, None, *limits, format="YYYY-MM-DD", **bound)


def parsed_day(name: str) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(get(name))
    return None


def page(name: str, pages: int, default: int = 1) -> int:
    asked = get(f"page_{name}")
    return max(1, min(pages, int(asked) if asked.isdecimal() and len(asked) < 10 else default))


def pager(name: str, pages: int, current: int) -> None:
    if pages > 1:
        st.pagination(
            pages,
            width=96 + 40 * min(pages, 7),
            **_bound(f"page_{name}", current, lambda to: st.query_params.update({f"page_{name}": str(to)})),
        )
