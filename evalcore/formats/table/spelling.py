"""How one cell spells nothing, a name, true or false, or a number."""

import re
import unicodedata
from typing import Any

_BLANK = {"-", "--", "–", "—", "na", "n/a", "#n/a", "nan", "<na>", "nat", "null", "none", "nil", "\\n"}
_TRUE = """true t yes y 1 100% on x ✓ ✔ ✅ ☑ pass passed correct success succeeded
    successful ok resolved solved wahr vrai verdadero verdadeiro vero waar sant prawda истина
    ja oui sí si sim да 是"""
_FALSE = """false f no n 0 0% off ✗ ✘ ❌ ☐ fail failed failure incorrect wrong unresolved
    unsolved falsch faux falso onwaar falskt fałsz ложь nein non não nee нет 否"""
FLAGS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
NUMBER = re.compile(r"(?:us)?\$?([-+]?[\d.,]*\d[.,]?(?:e[-+]?\d+)?)(%|\$|usd|[a-zµμ]*)")
_PLAIN = re.compile(r"[-+]?\d*\.?\d+(?:e[-+]?\d+)?|\d+\.")
EITHER = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_SPELLINGS = {
    ".": re.compile(r"[-+]?(?:\d{1,3}(?:,\d{2,3})*,\d{3}|\d*)(?:\.\d*)?(?:e[-+]?\d+)?"),
    ",": re.compile(r"[-+]?(?:\d{1,3}(?:\.\d{3})+|\d*)(?:,\d*)?(?:e[-+]?\d+)?"),
}


def text(cell: Any) -> str | None:
    """The cell as a name, the same whether the file has it as a number or as text. `None` if it is empty."""
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip().strip("\u200b\ufeff") or None
    if cell is None or cell != cell:
        return None
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def stated(cell: Any) -> str | None:
    """The cell's text, unless that is one of the ways to write "nothing"."""
    found = text(cell)
    return None if found is None or found.lower() in _BLANK else found


def squeezed(cell: Any) -> str:
    written = unicodedata.normalize("NFKC", (text(cell) or "")[:400])
    return re.sub(r"[\s'’_]", "", written.lower()).replace("−", "-")


def mark_in(digits: str) -> str | None:
    if _PLAIN.fullmatch(digits):
        return "."
    if digits.count(",") == 1 and "." not in digits:
        return ","
    return next((mark for mark, spelling in _SPELLINGS.items() if spelling.fullmatch(digits)), None)


def only_mark(cells: list[Any]) -> str | None:
    matches = (NUMBER.fullmatch(squeezed(cell)) for cell in cells if isinstance(cell, str))
    telling = (m[1] for m in matches if m and re.search("[.,]", m[1]) and not EITHER.fullmatch(m[1]))
    marks = set(map(mark_in, telling)) - {None}
    return marks.pop() if len(marks) == 1 else None
