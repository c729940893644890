"""Data on standard output, as a table, JSON or CSV. Users' text stays text in each."""

import json
import re
import sys
import textwrap
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Final, TextIO

import msgspec

from arena.records.rows import cell_text, csv_text
from arena.text import printable

_NUMBER: Final = re.compile(r"[-+]?[\d,.]+%?|-?")


def print_text(text: str) -> None:
    print(printable(text, keep="\n\t"))


def print_paragraph(text: str) -> None:
    print(textwrap.fill(printable(text), 100, break_long_words=False, break_on_hyphens=False))


def print_json(value: Any) -> None:
    print(json.dumps(msgspec.to_builtins(value), indent=2, allow_nan=False))


def print_csv(
    columns: Sequence[str], rows: Iterable[Mapping[str, Any]], file: TextIO | None = None
) -> None:
    text, file = csv_text(columns, rows), file or sys.stdout
    if not text.isascii() and hasattr(file, "reconfigure"):
        file.reconfigure(encoding="utf-8")
    file.write(text)


def print_rows(output_format: str, columns: Sequence[str], rows: list[dict[str, Any]]) -> None:
    """The same columns in every format."""
    if output_format == "json":
        print_json(rows)
    elif output_format == "csv":
        print_csv(columns, rows)
    else:
        print_table(columns, ([cell_text(row[name]) for name in columns] for row in rows))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], gap: int = 2) -> None:
    """Columns of numbers stand to the right."""
    lines = [[printable(cell) for cell in line] for line in (headings, *rows)]
    columns = list(zip(*lines, strict=True))
    widths = [max(map(_width, column)) for column in columns]
    numeric = [all(map(_NUMBER.fullmatch, column[1:])) for column in columns]
    for line in lines:
        cells = []
        for cell, width, right in zip(line, widths, numeric, strict=True):
            padding = " " * (width - _width(cell))
            cells.append(padding + cell if right else cell + padding)
        print((" " * gap).join(cells).rstrip())


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(bool(unicodedata.combining(character)) for character in text)
