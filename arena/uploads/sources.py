"""Gets Python that runs out of what beginners send: notebooks, their exports and Notepad files."""

import re
from collections.abc import Iterable
from typing import Final

import msgspec
from msgspec import Struct

from arena.roster.likeness import syntax_tree
from arena.uploads import ipython
from arena.uploads.archive import Unreadable
from arena.uploads.encodings import decode_text

# The possessive quantifiers (++ and *+) never backtrack, which keeps these quick on any line.
_ENTRY_POINT: Final = re.compile(
    r"^(?:def ++|class ++|from ++\S++ ++import ++(?:.*[ ,])?)(play|play_batch|Bot)\b"
    r"|^(play|play_batch|Bot) *+=",
    re.MULTILINE,
)
_IMPORT: Final = re.compile(r"^[ \t]*+(?:from ++\.?(\w+)|import ++([\w, ]+))", re.MULTILINE)
_WRITEFILE: Final = re.compile(r"\s*+%%(?:write)?file ++(-a ++|--append ++)?(\S.*+)\n")
_FUTURE_IMPORT: Final = re.compile(r"^from __future__ import [\w, ]++(?:#.*+)?$", re.MULTILINE)
_CALLS_DISPLAY: Final = re.compile(r"^[ \t]*+display\(", re.MULTILINE)
_LONGEST_READ: Final = 1 << 20  # bytes: longer files are data, whatever their names


class _Cell(Struct):
    cell_type: str
    source: str | list[str] = ""


class _Notebook(Struct):
    cells: list[_Cell]


def source_text(source: bytes) -> str:
    """Decode a source file. This never fails: a wrong encoding spoils only comments and strings."""
    return decode_text(source, "latin-1").text.replace("\r\n", "\n")


def entry_points(source: bytes) -> list[str]:
    """Return which of the names play, play_batch and Bot the Python `source` defines.

    A Python bot needs one of them. Syntax errors in `source` are tolerated.
    """
    found = _ENTRY_POINT.finditer(source_text(source[:_LONGEST_READ]))
    return sorted({match[1] or match[2] for match in found})


def defines_bot(source: bytes) -> bool:
    return bool(entry_points(source))


def imports_of(source: bytes) -> set[str]:
    """Return the names of the modules that a file seems to import."""
    found = _IMPORT.findall(source_text(source[:_LONGEST_READ]))
    return {name for one, several in found for name in re.findall(r"\w+", one or several)}


def runnable(source: bytes) -> tuple[bytes, str | None]:
    """Return a submitted Python file's `source`, repaired to run, and a note on any change.

    A file that is already plain Python, or that cannot be fixed, is returned as it is.
    """
    if len(source) > _LONGEST_READ:
        return source, None
    text = source_text(source)
    python = ipython.python_of_export(text)
    if python == text and _parses(source):
        return source, None
    if python == text and _parses(text.encode()):
        return text.encode(), "was saved again as UTF-8"
    if _parses(plain := ipython.without_commands(python).encode()):
        return plain, "had its notebook commands, such as !pip, turned into comments or Python"
    # Python's message about the mistake helps the student more than one about the encoding.
    return (text.encode(), "was saved again as UTF-8") if b"\0" in source else (source, None)


def files_of_notebook(name: str, content: bytes) -> dict[str, bytes]:
    """Return the files that a notebook's %%writefile cells write, by name.

    If none of them is a bot, the notebook's other code is returned too, as the file `name`.
    """
    try:
        cells = msgspec.json.decode(source_text(content), type=_Notebook).cells
    except (msgspec.DecodeError, RecursionError):
        raise Unreadable("it is not a notebook, or it is damaged") from None
    code = ["".join(c.source).replace("\r\n", "\n") for c in cells if c.cell_type == "code"]
    files = _written(code)
    if not any(map(defines_bot, files.values())):
        files[name] = _joined(cell for cell in code if not _WRITEFILE.match(cell)).encode()
    return files


def files_of_export(source: bytes) -> dict[str, bytes]:
    """Return the files that the %%writefile cells write, in a notebook that was saved as .py."""
    return _written(ipython.cells_of_export(source_text(source[:_LONGEST_READ])))


def _joined(cells: Iterable[str]) -> str:
    """Return a notebook's cells as one Python file."""
    code = "".join(f"{ipython.python_of_cell(cell).rstrip()}\n\n" for cell in cells)
    # Any cell may start with a __future__ import, but a file may have one only at its top.
    first = _FUTURE_IMPORT.findall(code)
    if _CALLS_DISPLAY.search(code):
        first.append("display = print  # built into IPython")
    return "".join(f"{line}\n" for line in first) + _FUTURE_IMPORT.sub("", code)


def _written(cells: Iterable[str]) -> dict[str, bytes]:
    parts: dict[str, list[str]] = {}
    for cell in cells:
        if found := _WRITEFILE.match(cell):
            name = re.split(r"[/\\]", found[2].strip(" \r\"'"))[-1]
            if not found[1] or name not in parts:
                parts[name] = []
            parts[name].append(f"{cell[found.end() :].rstrip()}\n")
    return {name: "".join(texts).encode() for name, texts in parts.items()}


def _parses(source: bytes) -> bool:
    return syntax_tree(source) is not None
