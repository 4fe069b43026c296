"""CSV that is safe to open in a spreadsheet."""

import io
import json
import re
from numbers import Number
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv

# Where lists are separated by semicolons or tabs, a spreadsheet starts a cell after those too, quoted or not.
# An apostrophe in such a place gets another, so that a reader can always take one away.
_FORMULA = re.compile(r"""^(?=[\t\r\n])|(?:^|(?<=[;\t\r\n]))(?='|(?:[^\S\t\r\n]|["\0])*+[-=+@－＝＋＠])""")


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """The frame's columns as UTF-8 CSV. Text that a spreadsheet would run gets an apostrophe before it."""
    columns = [_column(frame.iloc[:, i]) for i in range(frame.shape[1])]
    buffer = io.BytesIO()
    pyarrow.csv.write_csv(pa.table(columns, names=[inert(str(name)) for name in frame.columns]), buffer)
    return buffer.getvalue()


def _column(values: "pd.Series[Any]") -> pa.Array:
    if values.dtype.kind in "biufM":
        return pa.array(values, from_pandas=True)
    cells = zip(values.astype(object), values.isna(), strict=True)
    return pa.array([None if absent else _cell(value) for value, absent in cells], pa.string())


def _cell(value: object) -> str:
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return str(value) if isinstance(value, Number) else inert(str(value))


def inert(text: str) -> str:
    return _FORMULA.sub("'", text).encode(errors="replace").decode()
