"""Prints one step of `arena check` in the terminal."""

import textwrap
from collections.abc import Mapping
from typing import Any, Final

from arena.cli.output import print_text
from arena.records.narration import quoted

_INDENT: Final = 18


def print_step(row: Mapping[str, Any]) -> None:
    status = "FAILED" if row["status"] == "failed" else row["status"]
    print_text(f"{status:8}{row['step']:14}{row['summary']}".rstrip())
    _part("position", row["position"].splitlines())
    _part("printed", quoted(row["printed"], 0))
    cause, _, more = row["cause"].partition("\n")
    _part("cause", [*_wrapped(cause), *quoted(more, 0)])
    _part("fix", _wrapped(row["fix"]))
    _part("warning", [line for part in row["warning"].split("\n") for line in _wrapped(part)])
    print(end="", flush=True)


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, 100 - _INDENT, break_long_words=False, break_on_hyphens=False)


def _part(heading: str, lines: list[str]) -> None:
    for number, line in enumerate(lines):
        print_text(f"{'' if number else heading:>{_INDENT - 2}}  {line}")
