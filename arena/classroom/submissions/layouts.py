"""Works out whose each file is, from the names that course sites give to files."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Final

from msgspec import Struct, structs

from arena.classroom.people import GROUP_WORD, is_participant_word
from arena.classroom.register import CourseSite
from arena.classroom.submissions.foreign import refuse_foreign, refuse_unless_canvas
from arena.errors import ArenaError
from arena.roster.contents import MAIN_FILE, MANIFEST
from arena.uploads.archive import Item, Reader, Unreadable, Unused
from arena.uploads.filenames import split_suffixes, with_fixed_name
from arena.uploads.sources import defines_bot, imports_of

_CANVAS_FILE: Final = r"(?:(?P<upload>[0-9]{1,20})_(?P<file>.+)|(?:text|link)\.html)"
# The first number is the student's for good, and the second grows with each upload.
_CANVAS: Final = re.compile(
    rf"(?P<name>{GROUP_WORD}_[0-9]{{1,3}}|.*?)_(?:(?P<late>(?i:late))_)?(?P<id>[0-9]{{1,20}})_"
    + _CANVAS_FILE,
    re.DOTALL,
)
_CANVAS_ANONYMOUS: Final = re.compile(
    rf"(?:(?P<late>LATE)_)?(?P<name>anon_[0-9A-Za-z]{{5}})_{_CANVAS_FILE}", re.DOTALL
)
# The number is the student's for this assignment only, or a group's. One group has none.
_MOODLE: Final = re.compile(
    r"(?P<name>.*?)(?:_(?P<id>[0-9]{1,20}))?_assignsubmission_[a-z]+(?:_(?P<file>.*))?", re.DOTALL
)
_LONGEST_MATCHED: Final = 1000  # characters
_NOBODYS: Final = re.compile(
    r"(?i)readme.*|notes?|index|licen[cs]e|requirements|manifest|grades?|marks|roster|todo|[\W_]*"
)
_DATA: Final = (".csv", ".tsv", ".json", ".yml", ".yaml", ".xml", ".md", ".toml", ".log", ".db")


class Sender(Struct, frozen=True, order=True):
    site: CourseSite
    name: str
    id: str = ""
    anonymous: bool = False
    group: bool = False


class Submission(Struct):
    sender: Sender
    late: bool = False
    items: list[Item] = []


_Claim = tuple[Sender, Item, bool]
"""A file's sender, the file with its path inside their work, and whether it is late."""


def compile_pattern(pattern: str) -> re.Pattern[str]:
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise ArenaError(f"--pattern is not a regular expression: {error}.") from None
    if "student" not in compiled.groupindex:
        raise ArenaError("--pattern needs a group for the student, as in (?P<student>[^_]+)_.")
    return compiled


def submissions_in(
    items: list[Item],
    source: str,
    reader: Reader,
    unused: list[Unused],
    pattern: re.Pattern[str] | None = None,
) -> list[Submission]:
    """Group `items`, the files of a course site's download, by the student who sent them.

    Files that belong to nobody are added to `unused`. If the download is one bot, `source` is its
    name. `pattern` finds the student in a file's path.
    """
    if pattern:
        claims = list(_by_pattern(items, pattern, unused))
    else:
        items, source = _unwrapped(items, source, reader, unused)
        marks = [_site_prefix(item) for item in items]
        if 2 * sum(mark is not None for mark in marks) > len(marks) or any(
            mark and (mark[0] == 0 or mark[1].re is _MOODLE) for mark in marks
        ):
            claims = _by_site(items, unused)
        elif is_one_bot(items) or _is_one_program(items, reader):
            claims = [(Sender("plain", source), item, False) for item in items]
        else:
            refuse_foreign(items, reader)
            claims = list(_by_own_name(items, unused))
    found: dict[Sender, Submission] = {}
    for sender, item, late in claims:
        submission = found.setdefault(sender, Submission(sender))
        submission.items.append(item)
        submission.late |= late
    return [found[sender] for sender in sorted(found)]


def is_one_bot(items: list[Item]) -> bool:
    return any(item.path in ((MAIN_FILE,), (MANIFEST,)) for item in items)


def _is_one_program(items: list[Item], reader: Reader) -> bool:
    """Return whether the files are one bot with its modules, and not several students' bots."""
    if any(item.is_archive for item in items):
        return False
    code = {item: reader.peek(item) for item in items if item.suffix == ".py"}
    bots = [item for item, source in code.items() if defines_bot(source)]
    modules = {item.name[:-3] for item in code if len(item.path) == 1 and item not in bots}
    return len(bots) == 1 == len(bots[0].path) and bool(modules & imports_of(code[bots[0]]))


def _by_site(items: list[Item], unused: list[Unused]) -> list[_Claim]:
    claims, strays = [], []
    for item in items:
        if not (mark := _site_prefix(item)):
            strays.append(item)
            continue
        depth, match = mark
        parts = match.groupdict("")
        site: CourseSite = "moodle" if match.re is _MOODLE else "canvas"
        sender = Sender(site, parts["name"], parts.get("id", ""), match.re is _CANVAS_ANONYMOUS)
        path = (*filter(None, [parts["file"]]), *item.path[depth + 1 :]) or (item.name,)
        own = structs.replace(item, path=path, upload=int(parts.get("upload") or 0))
        claims.append((sender, own, bool(parts.get("late"))))
    if all(sender.site == "canvas" for sender, _, _ in claims):
        refuse_unless_canvas([item for _, item, _ in claims], strays)
    unused += (Unused(s.origin, s.problem or "its name does not say whose it is") for s in strays)
    names = Counter(sender.name for sender in {sender for sender, _, _ in claims})

    def unmasked(sender: Sender) -> Sender:
        # Under blind marking, Moodle gives everyone the word for Participant as their name.
        alike = len(names) == 1 and names.total() > 2
        if sender.site == "moodle" and (alike or is_participant_word(sender.name)):
            return Sender("moodle", f"{sender.name} {sender.id}", sender.id, anonymous=True)
        return sender

    return [(unmasked(sender), item, late) for sender, item, late in claims]


def _by_own_name(items: list[Item], unused: list[Unused]) -> Iterator[_Claim]:
    """Yield each file with its sender, for a download with one file or folder per student.

    The top-level name is taken as the student's name. Files that are nobody's go into `unused`."""
    for item in items:
        stem, suffixes = split_suffixes(item.name)
        if item.path[0].startswith(".") or item.origin.startswith(("/", "..")):
            unused.append(Unused(item.origin, item.problem or "it is hidden"))
        elif len(item.path) > 1:
            inside = structs.replace(item, path=item.path[1:])
            yield Sender("plain", item.path[0].removesuffix(".zip")), inside, False
        elif _is_somebodys(item):
            yield Sender("plain", stem if suffixes else item.name), item, False
        else:
            unused.append(Unused(item.origin, item.problem or "it is not a student's work"))


def _is_somebodys(item: Item) -> bool:
    stem, suffixes = split_suffixes(item.name)
    if item.suffix in (".py", ".zip"):
        return True
    return bool(suffixes) and item.suffix not in _DATA and not _NOBODYS.fullmatch(stem)


def _by_pattern(
    items: list[Item], pattern: re.Pattern[str], unused: list[Unused]
) -> Iterator[_Claim]:
    attempts: defaultdict[Sender, list[tuple[list[int], Item, bool]]] = defaultdict(list)
    for item in items:
        path = "/".join(item.path)
        match = pattern.search(path[:_LONGEST_MATCHED])
        if not (match and match["student"]):
            unused.append(Unused(item.origin, item.problem or "--pattern does not match it"))
            continue
        parts = match.groupdict("")
        rest = path[match.start("file") if parts.get("file") else match.end() :]
        if not parts.get("file") and "/" in rest and not match[0].endswith("/"):
            rest = rest.partition("/")[2]  # the end of the folder's name
        inside = tuple(filter(None, rest.split("/"))) if rest[:1] not in ("", ".") else (item.name,)
        attempt = [int(number) for number in re.findall(r"[0-9]+", parts.get("attempt", ""))]
        attempts[Sender("plain", parts["student"], parts.get("id", ""))].append(
            (attempt, structs.replace(item, path=inside or (item.name,)), bool(parts.get("late")))
        )
    for sender, files in attempts.items():
        last = max(attempt for attempt, _, _ in files)
        for attempt, item, late in files:
            if attempt == last:
                yield sender, item, late
            else:
                unused.append(Unused(item.origin, "a later attempt replaces it"))


def _site_prefix(item: Item) -> tuple[int, re.Match[str]] | None:
    """Find the outermost part of a file's path in which a course site has put a student's name.

    Return that part's index in the path and its regular expression match, or None.
    """
    for pattern in (_MOODLE, _CANVAS_ANONYMOUS, _CANVAS):
        for depth, part in enumerate(item.path):
            if len(part) <= _LONGEST_MATCHED and (match := pattern.fullmatch(part)):
                is_file = depth == len(item.path) - 1
                # Canvas has no folders, and week_1_2_bots is a likely name for a wrapping one.
                if pattern is _MOODLE or is_file or "." in part:
                    return depth, match
    return None


def _unwrapped(
    items: list[Item], source: str, reader: Reader, unused: list[Unused]
) -> tuple[list[Item], str]:
    """Remove any folder or archive that wraps the whole download, whose name is `source`.

    Return the files inside, and the innermost wrapper's name. Skipped files are added to
    `unused`."""
    while not is_one_bot(items):
        tops: defaultdict[str, list[Item]] = defaultdict(list)
        strays = []
        for item in items:
            is_code = item.is_archive or with_fixed_name(item).suffix in (".py", ".ipynb")
            loose = len(item.path) == 1 and not (is_code or _site_prefix(item))
            if loose or item.path[0].startswith(".") or item.origin.startswith("/"):
                strays.append(item)
            else:
                tops[item.path[0]].append(item)
        if len(tops) != 1:
            break
        ((top, inside),) = tops.items()
        if (mark := _site_prefix(inside[0])) and mark[0] == 0:
            break
        if len(inside[0].path) == 1 and inside[0].is_archive:
            try:
                inside = reader.unpack(inside[0])
            except Unreadable:
                break  # it is listed as a student's, with the reason
        if not inside or any(len(item.path) == 1 for item in inside):
            break
        inside = [structs.replace(item, path=item.path[1:]) for item in inside]
        if is_one_bot(inside) and any(len(s.path) == 1 and _is_somebodys(s) for s in strays):
            break  # one student sent a bot, and the others something else
        unused += (Unused(s.origin, s.problem or "it is not a student's work") for s in strays)
        items, source = inside, top.removesuffix(".zip")
    return items, source
