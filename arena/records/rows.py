"""Formats rows of data as a terminal table or as CSV, escaping users' text in both."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Final

from arena.text import printable

_FORMULA_STARTS: Final = ("=", "+", "-", "@", "＝", "＋", "－", "＠")  # noqa: RUF001
_NUMBER: Final = re.compile(r"[-+]?[\d,.]+%?|-?")


def aligned(headings: Sequence[str], rows: Iterable[Sequence[str]], gap: int = 2) -> str:
    """Return the rows as a plain text table. Columns of numbers are aligned to the right."""
    from prettytable import PrettyTable  # imported here because it is slow to load

    lines = [[printable(cell) for cell in line] for line in (headings, *rows)]
    table = PrettyTable(header=False, border=False, padding_width=0, right_padding_width=gap)
    table.add_rows(lines)  # the headings are a row too, because field names would have to be unique
    for field, (_, *cells) in zip(table.field_names, zip(*lines, strict=True), strict=True):
        table.align[field] = "r" if all(map(_NUMBER.fullmatch, cells)) else "l"
    return "\n".join(map(str.rstrip, table.get_string().split("\n")))


def csv_text(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> str:
    """Return the rows as CSV text.

    Text that is not plain ASCII starts with a byte order mark, so that spreadsheets read it as
    UTF-8.
    """
    file = io.StringIO()
    lines = (columns, *([row[name] for name in columns] for row in rows))
    csv.writer(file, lineterminator="\n").writerows(map(csv_cell, line) for line in lines)
    text = file.getvalue()
    return text if text.isascii() else f"\ufeff{text}"


def cell_text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)


def csv_cell(value: object) -> str:
    """Format one value for CSV. Text that a spreadsheet would run as a formula gets a leading '."""
    if isinstance(value, int | float):
        return str(value).lower()
    text = printable(cell_text(value), keep="\n")
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
