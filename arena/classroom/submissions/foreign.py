"""Refuses a download from an unknown site, because its files would be mistaken for students."""

import re
from collections import Counter
from typing import Final

from arena.errors import ArenaError
from arena.text import clipped
from arena.uploads.archive import Item, Reader
from arena.uploads.sources import defines_bot, imports_of

_SITES: Final = {
    "Blackboard's": r"_(?P<student>[^_]+)_attempt_(?P<attempt>[0-9-]+)_(?P<file>.+)",
    "Gradescope's, whose folders name no student": r"(?P<student>submission_[0-9]+)/",
}
_STAMPED: Final = re.compile(
    r"(?i)20[0-9]{2}[-_.][01][0-9][-_.][0-3][0-9]|[a-z]{3,9} [0-9]{1,2}, 20[0-9]{2}"
    r"|^(?:submission|attempt|upload)[-_ ]?[0-9]+"
)
_PREFIX: Final = re.compile(r"(.+?)(?:_| - )[^_]+$")


def refuse_foreign(items: list[Item], reader: Reader) -> None:
    """Raise `ArenaError` if a download of submissions seems to be from an unsupported course site.

    `items` are the download's files. Each top-level file or folder must look like one student's
    whole submission.
    """
    tops = {item.path[0]: item for item in items}
    stamped = [item for top, item in tops.items() if _STAMPED.search(top)]
    if stamped and 2 * len(stamped) >= len(tops):
        raise _unknown(stamped, "its names hold dates or serial numbers")
    loose = [(m[1], i) for i in items if len(i.path) == 1 and (m := _PREFIX.match(i.name))]
    files = Counter(prefix for prefix, _ in loose)
    for prefix, item in loose:
        # As in ann_bot.py, ann_helper.py and bob_bot.py. A prefix that all have is the homework's.
        helps = len(files) > 1 and files[prefix] > 1 and item.suffix == ".py"
        if helps and _is_module(reader.peek(item)) and _is_imported(item, prefix, loose, reader):
            raise _unknown([item], f"several files start with {prefix}, and are one bot")


def refuse_unless_canvas(marked: list[Item], strays: list[Item]) -> None:
    """Raise `ArenaError` if a download only seems to be from Canvas.

    `marked` are the files whose names have two numbers, as Canvas's do. `strays` are the others."""
    uploads = Counter(upload for upload, _ in {(i.upload, _top(i)) for i in marked if i.upload})
    if shared := [
        item for item in marked if uploads[item.upload] > 1 and _STAMPED.search(_top(item))
    ]:
        raise _unknown(shared, "its names hold dates where Canvas's have numbers")
    code = [item for item in strays if item.suffix in (".py", ".zip") and not item.problem]
    if len(code) > len(marked):
        raise _unknown(code, "only some of its names look like Canvas's")


def _top(item: Item) -> str:
    """Return the original name of the download's top-level file or folder that holds `item`."""
    return item.origin.rsplit("/", len(item.path) - 1)[0].rpartition("/")[2]


def _is_module(source: bytes) -> bool:
    return bool(source) and not defines_bot(source)


def _is_imported(item: Item, prefix: str, loose: list[tuple[str, Item]], reader: Reader) -> bool:
    module = item.name.removeprefix(prefix).strip("_- ").removesuffix(".py")
    others = (reader.peek(i) for start, i in loose if start == prefix and i.suffix == ".py")
    return any(module in imports_of(source) for source in others)


def _unknown(items: list[Item], why: str) -> ArenaError:
    advice = (
        "Use --pattern to say which part of a file's path names the student, as in "
        "--pattern '(?P<student>[^_]+)_'."
    )
    for site, pattern in _SITES.items():
        if any(re.search(pattern, item.origin) for item in items):
            advice = f"It looks like {site}: import it with --pattern '{pattern}'"
    return ArenaError(
        f"Nothing was imported. This is not a Canvas or Moodle download, and it does not have "
        f"one name for each student: {why}, as in {clipped(items[0].origin, 200)}. {advice}"
    )
