"""Tells whose each file is, from the names that course sites give them."""

import re
from collections import defaultdict
from typing import Final

from msgspec import Struct, structs

from arena.classroom.submissions.archive import Item, Reader, Unreadable
from arena.roster.bundle import MAIN_FILE, MANIFEST
from arena.roster.register import Site

# The first number is the student's for good, and the second grows with each upload.
_CANVAS: Final = re.compile(
    r"(?P<name>.*?)_(?:(?P<late>(?i:late))_)?(?P<id>[0-9]{1,20})_"
    r"(?:(?P<upload>[0-9]{1,20})_(?P<file>.+)|(?:text|link)\.html)",
    re.DOTALL,
)
# The number is the student's for this assignment only.
_MOODLE: Final = re.compile(
    r"(?P<name>.*)_(?P<id>[0-9]{1,20})_assignsubmission_[a-z]+(?:_(?P<file>.*))?", re.DOTALL
)
_LONGEST_MATCHED: Final = 1000  # characters


class Unused(Struct, frozen=True, order=True):
    file: str
    reason: str


class Sender(Struct, frozen=True, order=True):
    site: Site
    name: str
    id: str = ""


class Submission(Struct):
    sender: Sender
    late: bool = False
    uploads: list[tuple[int, Item]] = []  # with Canvas's number for the upload, or 0


def submissions_in(
    items: list[Item], source: str, reader: Reader, unused: list[Unused]
) -> list[Submission]:
    """`source` names the student if the whole download is one bot."""
    items, source = _unwrapped(items, source, reader, unused)
    marks = [_mark(item) for item in items]
    from_a_site = 2 * sum(mark is not None for mark in marks) > len(marks) or any(
        mark and (mark[0] == 0 or mark[1].re is _MOODLE) for mark in marks
    )
    found: dict[Sender, Submission] = {}

    def add(sender: Sender, item: Item, path: tuple[str, ...], upload: int = 0) -> Submission:
        submission = found.setdefault(sender, Submission(sender))
        submission.uploads.append((upload, structs.replace(item, path=path)))
        return submission

    one_bot = _is_one_bot(items)
    for item, mark in zip(items, marks, strict=True):
        if from_a_site and mark:
            depth, match = mark
            parts = match.groupdict()
            sender = Sender(
                "canvas" if match.re is _CANVAS else "moodle", *match.group("name", "id")
            )
            path = (*filter(None, [parts["file"]]), *item.path[depth + 1 :]) or (item.name,)
            submission = add(sender, item, path, int(parts.get("upload") or 0))
            submission.late |= bool(parts.get("late"))
        elif from_a_site:
            unused.append(Unused(item.origin, item.problem or "its name does not say whose it is"))
        elif one_bot:
            add(Sender("plain", source), item, item.path)
        elif item.path[0].startswith(".") or item.origin.startswith(("/", "..")):
            unused.append(Unused(item.origin, item.problem or "it is hidden"))
        elif len(item.path) > 1:
            add(Sender("plain", item.path[0].removesuffix(".zip")), item, item.path[1:])
        elif item.suffix in (".py", ".zip"):
            add(Sender("plain", item.name[: -len(item.suffix)]), item, item.path)
        else:
            unused.append(Unused(item.origin, item.problem or "it is no .py, .zip or folder"))
    return [found[sender] for sender in sorted(found)]


def _mark(item: Item) -> tuple[int, re.Match[str]] | None:
    """The outermost part of the path that names a student, and how deep it lies."""
    for pattern in (_MOODLE, _CANVAS):
        for depth, part in enumerate(item.path):
            if len(part) <= _LONGEST_MATCHED and (match := pattern.fullmatch(part)):
                is_file = depth == len(item.path) - 1
                # Canvas has no folders, and week_1_2_bots is a likely name for a wrapping one.
                if pattern is _MOODLE or is_file or "." in part:
                    return depth, match
    return None


def _is_one_bot(items: list[Item]) -> bool:
    return any(item.path in ((MAIN_FILE,), (MANIFEST,)) for item in items)


def _unwrapped(
    items: list[Item], source: str, reader: Reader, unused: list[Unused]
) -> tuple[list[Item], str]:
    """Take off each folder or zip that holds the whole class."""
    while not _is_one_bot(items):
        tops: defaultdict[str, list[Item]] = defaultdict(list)
        strays = []
        for item in items:
            loose = len(item.path) == 1 and item.suffix not in (".py", ".zip") and not _mark(item)
            if loose or item.path[0].startswith(".") or item.origin.startswith("/"):
                strays.append(item)
            else:
                tops[item.path[0]].append(item)
        if len(tops) != 1:
            break
        ((top, inside),) = tops.items()
        if (mark := _mark(inside[0])) and mark[0] == 0:
            break
        if len(inside[0].path) == 1 and inside[0].suffix == ".zip":
            try:
                inside = reader.unzip(inside[0])
            except Unreadable:
                break  # it is listed as a student's, with the reason
        if any(len(item.path) == 1 for item in inside):
            break
        unused += (Unused(s.origin, s.problem or "it is no student's work") for s in strays)
        items = [structs.replace(item, path=item.path[1:]) for item in inside]
        source = top.removesuffix(".zip")
    return items, source
