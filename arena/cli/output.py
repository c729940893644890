"""Prints results to standard output as a table, JSON or CSV, with users' text made safe."""

import json
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec

from arena.records.rows import aligned, cell_text, csv_text
from arena.text import printable


def print_text(text: str) -> None:
    print(printable(text, keep="\n\t"))


def print_paragraph(text: str) -> None:
    print(textwrap.fill(printable(text), 100, break_long_words=False, break_on_hyphens=False))


def print_json(value: Any) -> None:
    print(json.dumps(msgspec.to_builtins(value), indent=2, allow_nan=False))


def print_csv(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8")  # CSV is always UTF-8, whatever the terminal uses
    sys.stdout.write(csv_text(columns, rows))


def print_rows(output_format: str, columns: Sequence[str], rows: list[dict[str, Any]]) -> None:
    """Print `rows` as a text table, JSON or CSV, as `output_format` says.

    A table and CSV show only the `columns`. JSON shows every key of each row.
    """
    if output_format == "json":
        print_json(rows)
    elif output_format == "csv":
        print_csv(columns, rows)
    else:
        print_table(columns, ([cell_text(row[name]) for name in columns] for row in rows))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], gap: int = 2) -> None:
    print(aligned(headings, rows, gap))
