"""Rows of data as text: aligned for a terminal, or as CSV. Users' text stays text in both."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Final

from arena.text import printable

_FORMULA_STARTS: Final = ("=", "+", "-", "@", "＝", "＋", "－", "＠")  # noqa: RUF001
_NUMBER: Final = re.compile(r"[-+]?[\d,.]+%?|-?")


def csv_text(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> str:
    """With a byte order mark only where a spreadsheet needs one to read the names rightly."""
    file = io.StringIO()
    lines = (columns, *([row[name] for name in columns] for row in rows))
    csv.writer(file, lineterminator="\n").writerows(map(_csv_cell, line) for line in lines)
    text = file.getvalue()
    return text if text.isascii() else f"\ufeff{text}"


def cell_text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)


def _csv_cell(value: object) -> str:
    if isinstance(value, int | float):
        return str(value).lower()
    text = printable(cell_text(value), keep="\n")
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
