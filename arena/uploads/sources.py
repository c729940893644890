"""Gets Python that runs out of what beginners send: notebooks, Colab's exports, Notepad's files."""

import re
from typing import Final

import msgspec
import webencodings
from msgspec import Struct

from arena.roster.likeness import syntax_tree
from arena.uploads.archive import Unreadable

_ENTRY_POINT: Final = re.compile(
    r"^(?:def +|class +|from +\S+ +import +(?:.*[ ,])?)(play|play_batch|Bot)\b"
    r"|^(play|play_batch|Bot) *=",
    re.MULTILINE,
)
_IMPORT: Final = re.compile(r"^[ \t]*(?:from +\.?(\w+)|import +([\w, ]+))", re.MULTILINE)
_MAGIC: Final = re.compile(r"^([ \t]*)((?:![A-Za-z./]|%%?[a-z]).*)", re.MULTILINE)
_WRITEFILE: Final = re.compile(r"\s*%%(?:write)?file +(-a +|--append +)?(\S.*)\n")
_HIDDEN_CELL: Final = re.compile(r"^# (%%(?:write)?file .*\n(?:#.*\n?)*)", re.MULTILINE)
_LONGEST_READ: Final = 1 << 20  # bytes: longer files are data, whatever their names


class _Cell(Struct):
    cell_type: str
    source: str | list[str] = ""


class _Notebook(Struct):
    cells: list[_Cell]


def source_text(source: bytes) -> str:
    """UTF-8, or UTF-16 by its mark. Any other encoding spoils only a comment or a message."""
    text: str = webencodings.decode(source, "utf-8", "replace")[0]
    return text.replace("\r\n", "\n")


def entry_points(source: bytes) -> list[str]:
    """Which of play, play_batch and Bot it defines. It need not be free of syntax errors."""
    return sorted(
        {
            found[1] or found[2]
            for found in _ENTRY_POINT.finditer(source_text(source[:_LONGEST_READ]))
        }
    )


def defines_bot(source: bytes) -> bool:
    return bool(entry_points(source))


def imports_of(source: bytes) -> set[str]:
    found = _IMPORT.findall(source_text(source[:_LONGEST_READ]))
    return {name for one, several in found for name in re.findall(r"\w+", one or several)}


def runnable(source: bytes) -> tuple[bytes, str | None]:
    """The source, and what was mended. What Python reads, or nothing helps, stays as it is."""
    if len(source) > _LONGEST_READ or _parses(source):
        return source, None
    text = source_text(source)
    if _parses(text.encode()):
        return text.encode(), "was saved again as UTF-8"
    if _parses(bare := _without_magic(text).encode()):
        return bare, "had its notebook commands, such as !pip, made comments"
    # Python's own message on the mistake serves the student better than one on the encoding.
    return (text.encode(), "was saved again as UTF-8") if b"\0" in source else (source, None)


def files_of_notebook(name: str, content: bytes) -> dict[str, bytes]:
    """What its %%writefile cells write. If that is no bot, its other code too, as `name`."""
    try:
        cells = msgspec.json.decode(source_text(content), type=_Notebook).cells
    except (msgspec.DecodeError, RecursionError):
        raise Unreadable("it is no notebook, or is damaged") from None
    code = ["".join(cell.source) for cell in cells if cell.cell_type == "code"]
    files = _written(code)
    if not any(map(defines_bot, files.values())):
        rest = (_without_magic(cell) for cell in code if not _WRITEFILE.match(cell))
        files[name] = "".join(f"{cell.rstrip()}\n\n" for cell in rest).encode()
    return files


def files_of_export(source: bytes) -> dict[str, bytes]:
    """Colab's "Download .py" turns each %%writefile cell into comments."""
    cells = _HIDDEN_CELL.findall(source_text(source[:_LONGEST_READ]))
    return _written([re.sub(r"(?m)^# ?", "", cell) for cell in cells])


def _written(cells: list[str]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for cell in cells:
        if found := _WRITEFILE.match(cell):
            name = re.split(r"[/\\]", found[2].strip(" \r\"'"))[-1]
            before = files.get(name, b"") if found[1] else b""
            files[name] = before + f"{cell[found.end() :].rstrip()}\n".encode()
    return files


def _without_magic(code: str) -> str:
    """Each line keeps its number. An indented command may be all that its block holds."""
    if _parses(code.encode()):
        return code
    return _MAGIC.sub(lambda line: f"{line[1]}{'pass  ' * bool(line[1])}# {line[2]}", code)


def _parses(source: bytes) -> bool:
    return syntax_tree(source) is not None
