"""From frames to plain values."""

from typing import Any

import pandas as pd


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows as plain values, with `None` for what is absent."""
    values = frame.to_numpy(object, copy=True)
    values[pd.isna(values)] = None
    names = frame.columns.tolist()
    return [dict(zip(names, row, strict=True)) for row in values.tolist()]
