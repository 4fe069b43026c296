"""CSV and its kin as people save them: find the separator and the header, and square up the rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from math import inf

from charset_normalizer import from_bytes

from evalcore.formats.source import MAX_BYTES, Source, Unreadable
from evalcore.formats.table.grid import Columns, Grid, check_size
from evalcore.formats.table.names import OUTCOMES, TIMES, meaning, unit_of, words
from evalcore.formats.table.options import FILE, Options
from evalcore.formats.table.spelling import FLAGS, NUMBER

# A few short names are too little to tell one code page from another, so only the commonest is listed.
_CODE_PAGE = "cp1252"
# Half a surrogate pair, or the first bytes of four, must not make all the rest pass for that code page.
_CUT_EMOJI = re.compile(rb"\xed[\xa0-\xbf][\x80-\xbf]|\xf0\x9f[\x80-\xbf]?+(?![\x80-\xbf])")
_HEAD_CHARS, _HEAD_ROWS, _HEAD_COLUMNS = 2**16, 40, 300

csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))


def read_delimited(source: Source, options: Options) -> Grid | None:
    """The rows below the first line that names columns of trials; `None` if no line near the top does."""
    if (decoded := _text(source, options.encoding)) is None:
        if source.suffix not in (".csv", ".tsv"):
            return None
        raise Unreadable(f"not text in a known encoding: save it as UTF-8, or name its encoding in {FILE}")
    text = decoded.lstrip("\ufeff").rstrip("\x1a")
    if (found := _find_header(text[:_HEAD_CHARS], options)) is None:
        return None
    delimiter, skip = found
    names, rows, numbers = _rows(text, delimiter, skip)
    columns: Columns = dict(zip(names, zip(*rows, strict=True), strict=False))
    return Grid(
        columns, numbers, lambda i: dict(zip(names, rows[i], strict=True)), range(len(rows)), delimiter
    )


def _text(source: Source, named: str | None) -> str | None:
    if source.encoding != "utf-8" and not named:
        return source.data.decode(source.encoding, "replace")
    # Given text to judge, the library finds "âœ“" likelier than "✓". With one byte, it goes by what is valid.
    best = from_bytes(
        source.data if named else _CUT_EMOJI.sub(b"?", source.data),
        cp_isolation=[named] if named else ["utf_8", _CODE_PAGE],
        steps=1,
        chunk_size=1,
        threshold=inf,
        preemptive_behaviour=False,
    ).best()
    return None if best is None else str(best)


def names_trials(head: str, options: Options) -> bool:
    """Whether the header names an outcome or a time, and no sentence stands in it, as one does in prose."""
    head = head[:_HEAD_CHARS]
    if "\0" in head or (found := _find_header(head, options)) is None:
        return False
    header = next(islice(_records(head, found[0]), found[1], None))[:_HEAD_COLUMNS]
    measures = any(meaning(cell.strip()).role in (*OUTCOMES, *TIMES) for cell in header if len(cell) < 200)
    return bool(options.trials or options.roles()) or (measures and all(len(c.split()) < 6 for c in header))


def _records(text: str, delimiter: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict
    )


def _find_header(head: str, options: Options) -> tuple[str, int] | None:
    """The separator, and the number of rows above the header, that give the most known names."""
    named = {name for names in options.roles().values() for name in names}
    best, found = 0, None
    for delimiter in ",;\t|":
        for index, row in enumerate(islice(_records(head, delimiter), _HEAD_ROWS)):
            cells = {cell.strip() for cell in row[:_HEAD_COLUMNS] if 0 < len(cell) < 200} - {""}
            known = sum(cell in named or meaning(cell).role is not None for cell in cells)
            # Values such as "pass" and "error" read like names too, so a later row has to be clearly better.
            if known > best + (best > 1) and len(row) > 1:
                best, found = known, (delimiter, index)
    return found


def _rows(text: str, delimiter: str, skip: int) -> tuple[list[str], list[list[str]], list[int]]:
    records = list(_records(text, delimiter))
    header, width = records[skip], len(records[skip])
    check_size(len(records), width)
    _check_quotes(text, delimiter, records)
    rows: list[list[str]] = []
    numbers: list[int] = []
    names = set(header)
    for number, row in enumerate(records[skip + 1 :], skip + 2):
        if not (row and row[0].strip()) and not "".join(row).strip():
            continue
        # Files that were joined end to end repeat their header.
        if row[-1] in names and names == set(again := [row[0].lstrip("\ufeff"), *row[1:]]):
            if again != header:
                raise Unreadable(f"row {number} repeats the header in another order: split the file there")
            continue
        if len(row) != width:
            if _is_comment(row):
                continue
            if "".join(row[width:]).strip():
                raise Unreadable(
                    f"row {number} has {len(row)} cells and the header {width}: "
                    f"put quotes around a cell that holds {delimiter!r}"
                )
            cut = number == len(records) and text[-1] not in "\r\n" and (len(row) > 1 or " " not in row[0])
            if len(row) < width and cut and (not rows or len(records[numbers[-1] - 1]) >= width):
                raise Unreadable(f"the file is cut short: row {number} has {len(row)} of {width} cells")
            row = (row + [""] * width)[:width]
        rows.append(row)
        numbers.append(number)
    if rows and _are_units(rows[0]):
        header = [_with_unit(name, unit) for name, unit in zip(header, rows.pop(0), strict=True)]
        numbers.pop(0)
    return _distinct(header), rows, numbers


def _is_comment(row: list[str]) -> bool:
    """A comment can hold separators. A trial can start with "#" too, but has a verdict or a number."""
    rest = (cell.strip().lower() for cell in row[1:])
    marked = row[0].startswith("# " if len(row) > 1 else "#")
    return marked and not any(cell in FLAGS or NUMBER.fullmatch(cell) for cell in rest)


def _are_units(row: list[str]) -> bool:
    """Whether the row below the header only gives units, as "ms" or "[s]"."""
    said = [" ".join(words(cell)) for cell in row]
    return (
        any(map(unit_of, said))
        and all(not s or unit_of(s) or s in ("usd", "tokens") for s in said)
        and not said[0]
    )


def _with_unit(name: str, unit: str) -> str:
    return f"{name} {unit}" if unit_of(" ".join(words(unit))) and not meaning(name).unit else name


def _check_quotes(text: str, delimiter: str, records: list[list[str]]) -> None:
    """A quote that is never closed would swallow every row after it."""
    if '"' not in text or (len(records) >= text.count("\n") + (text[-1] != "\n") and text[-1] == "\n"):
        return
    sound = 0
    with suppress(csv.Error):
        for _ in _records(text, delimiter, strict=True):
            sound += 1
        return
    if sound == len(records) - 1 or any("\n" in cell for cell in records[sound]):
        raise Unreadable(f"row {sound + 1} has a quote that is not closed, or the file is cut short there")


def _distinct(header: list[str]) -> list[str]:
    """The names, with a trailing apostrophe for each earlier use, which leaves their meaning as it is."""
    seen: Counter[str] = Counter()
    names: list[str] = []
    for cell in header:
        name = " ".join(cell.split())
        names.append(name + "'" * seen[name] if name and seen[name] < 9 else f"unnamed {len(names) + 1}")
        seen[name] += 1
    return names
