"""Makes a bot of one student's files, however they were named and wrapped."""

import os
import re
from collections.abc import Iterable
from typing import Final

from msgspec import structs

from arena.classroom.submissions.archive import Item, Reader, Unreadable
from arena.classroom.submissions.layouts import Submission, Unused
from arena.classroom.submissions.names import as_text
from arena.roster.bundle import MAIN_FILE, MANIFEST, MAX_BYTES, MAX_FILES, Bundle, UnusableBot

# What Canvas and browsers add to a name that they have seen before: bot-1.py, bot (2).py.
_COPY: Final = r"(?:-[0-9]{1,3}|-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}| ?\([0-9]{1,3}\))"
_COPY_MARKS: Final = re.compile(rf"(?<=.){_COPY}{{1,5}}(?=(?:\.[^.]*)?$)")
_PLAYS: Final = re.compile(
    rb"^(?:\xef\xbb\xbf)?(?:def +play\b|class +Bot\b|(?:play|Bot) *=)", re.MULTILINE
)
_IMPORT: Final = re.compile(rb"^[ \t]*(?:from|import) +(\w+)", re.MULTILINE)
_LONGEST_PART: Final = 255  # bytes, as file systems allow
_LONGEST_PATH: Final = 1000
_MOST_ZIPS: Final = 20
_NOT_FOR_A_BOT: Final = {
    suffix: reason
    for reason, suffixes in {
        "it is a document, not code": ".pdf .doc .docx .odt .rtf .pages .pptx .html .htm",
        "it is a picture or a video": ".png .jpg .jpeg .heic .gif .mp4 .mov",
        "it is a notebook; ask for a .py file": ".ipynb",
        "only zip archives are opened": ".rar .7z .tar .tgz",
    }.items()
    for suffix in suffixes.split()
} | {".tar.gz": "only zip archives are opened"}


def assemble(submission: Submission, reader: Reader, unused: list[Unused]) -> Bundle:
    """A bundle that has no name yet. Raises `UnusableBot`. All that it leaves out is `unused`."""
    return _Assembly(reader, unused).of(submission)


class _Assembly:
    def __init__(self, reader: Reader, unused: list[Unused]) -> None:
        self._reader = reader
        self._unused = unused
        self._first_unused = len(unused)
        self._contents: dict[Item, bytes] = {}
        self._unzipped = 0  # bytes of zips
        self._zips = 0

    def of(self, submission: Submission) -> Bundle:
        if submission.sender.site == "canvas":
            uploads = self._latest(submission.uploads)
        else:
            uploads = [item for _, item in submission.uploads]
        items = self._usable(uploads)
        while not self._mains(items) and any(item.suffix == ".zip" for item in items):
            items = self._usable(inner for item in items for inner in self._opened(item))
        try:
            return self._bundle(items, self._main(items))
        except UnusableBot:
            for item in items:
                self._leave(item, "no bot could be made with it")
            raise

    def _leave(self, item: Item, reason: str) -> None:
        self._unused.append(Unused(item.origin, reason))

    def _latest(self, uploads: list[tuple[int, Item]]) -> list[Item]:
        """Of the uploads of one file the last, under the name that the student gave it."""
        code = [item for _, item in uploads if item.suffix in (".py", ".toml")]
        small = sum(item.size for item in code) <= MAX_BYTES
        sources = b"\n".join(self._peek(item) for item in code) if small else b""
        named = []
        for number, item in uploads:
            top = item.path[0]
            if item.suffix == ".py" or os.fsencode(top) not in sources:  # as "weights-2.json" is
                top = _COPY_MARKS.sub("", top)
            named.append((number, structs.replace(item, path=(top, *item.path[1:]))))
        last = {item.path[0]: number for number, item in sorted(named, key=lambda pair: pair[0])}
        for number, item in named:
            if number < last[item.path[0]]:
                self._leave(item, "a later upload replaces it")
        return [item for number, item in named if number == last[item.path[0]]]

    def _usable(self, items: Iterable[Item]) -> list[Item]:
        items = [structs.replace(item, path=_mended(item.path)) for item in items]
        environments = {item.path[:-1] for item in items if item.name == "pyvenv.cfg"} - {()}
        kept: dict[tuple[str, ...], Item] = {}
        skipped: dict[str, str] = {}  # by folder, so that .git is one line and not a thousand
        for item in items:
            if item.problem and not item.name.startswith("."):
                self._leave(item, item.problem)
            elif found := _skipped_part(item.path, environments):
                below, reason = found
                skipped[item.origin.rsplit("/", below)[0] + "/" * bool(below)] = reason
            elif why := _unfit(item):
                self._leave(item, why)
            else:
                if item.path in kept:
                    self._leave(kept[item.path], "a later file has the same name")
                kept[item.path] = item
        self._unused += (Unused(*pair) for pair in skipped.items())
        folders = {path[:depth] for path in kept for depth in range(1, len(path))}
        for path in folders.intersection(kept):
            self._leave(kept.pop(path), "a folder has the same name")
        items = list(kept.values())
        if len(items) > MAX_FILES or sum(item.size for item in items) > MAX_BYTES:
            raise UnusableBot(
                f"it is past the limit for a bot: {MAX_FILES:,} files and {MAX_BYTES >> 20} MB."
            )
        return items

    def _opened(self, item: Item) -> list[Item]:
        if item.suffix != ".zip":
            return [item]
        self._unzipped += item.size
        self._zips += 1
        if self._unzipped > MAX_BYTES or self._zips > _MOST_ZIPS:
            raise UnusableBot(
                f"it has more than {_MOST_ZIPS} zips, or {MAX_BYTES >> 20} MB of them."
            )
        try:
            return self._reader.unzip(item)
        except Unreadable as error:
            self._leave(item, str(error))
            return []

    def _read(self, item: Item) -> bytes:
        key = structs.replace(item, path=())  # the same file, whatever it has been renamed to
        if key not in self._contents:
            self._contents[key] = self._reader.read(item)
        return self._contents[key]

    def _peek(self, item: Item) -> bytes:
        try:
            return self._read(item)
        except Unreadable:
            return b""

    def _mains(self, items: list[Item]) -> list[Item]:
        """The files that could be the bot itself: the outermost of the likeliest kind."""
        named = [item for item in items if item.name in (MANIFEST, MAIN_FILE)]
        plays = [item for item in items if item.suffix == ".py" and _PLAYS.search(self._peek(item))]
        if named:
            # A manifest and a bot.py side by side are one bot.
            by_folder = {item.path[:-1]: item for item in sorted(named, key=lambda i: i.name)}
            return _outermost(list(by_folder.values()))
        plays = _outermost(plays)
        imported = {name for item in plays for name in _IMPORT.findall(self._peek(item))}
        plays = [i for i in plays if not i.name.lower().startswith("test")] or plays
        return [item for item in plays if item.name[:-3].encode() not in imported] or plays

    def _main(self, items: list[Item]) -> Item:
        # A lone file is taken on trust: playing it gives a better account of what it lacks.
        mains = self._mains(items)
        python = [item for item in items if item.suffix == ".py"]
        if len(mains or python) == 1:
            return (mains or python)[0]
        names = ", ".join("/".join(item.path) for item in (mains or python)[:5])
        if mains:
            raise UnusableBot(f"several files could be the bot: {names}. Ask for one {MAIN_FILE}.")
        if python:
            raise UnusableBot(f"no file defines play or Bot: {names}.")
        reasons = [
            f"{left.file.rstrip('/').rpartition('/')[2]}: {left.reason}"
            for left in self._unused[self._first_unused :][:3]
        ]
        why = f" ({'; '.join(reasons)})" if reasons else ""
        raise UnusableBot(f"it has no .py file and no {MANIFEST} that can be used{why}.")

    def _bundle(self, items: list[Item], main: Item) -> Bundle:
        root = main.path[:-1]
        files: dict[str, Item] = {}
        outside = []
        for item in items:
            if item.path[: len(root)] != root:
                outside.append(item)
            elif item is main and item.name != MANIFEST:
                files[MAIN_FILE] = item
            else:
                files["/".join(item.path[len(root) :])] = item
        if main.name != MANIFEST and any(path.startswith(f"{MAIN_FILE}/") for path in files):
            raise UnusableBot(f"a folder is called {MAIN_FILE}.")
        contents = {}
        for path, item in files.items():
            try:
                contents[path] = self._read(item)
            except Unreadable as error:
                raise UnusableBot(f"{item.name}: {error}.") from None
        for item in outside:
            self._leave(item, "it lies outside the bot's folder")
        # Zips made on Windows mark every file executable or none, and only a manifest can care.
        executable = [path for path, item in files.items() if item.executable and MANIFEST in files]
        return Bundle("", contents, list(contents) == [MAIN_FILE], frozenset(executable))


def _mended(path: tuple[str, ...]) -> tuple[str, ...]:
    """As text, and with the names that Windows and its editors make of bot.py put right."""
    *folders, name = map(as_text, path)
    if name.lower().endswith((".py.txt", ".py.py", ".toml.txt")):
        name = name.rpartition(".")[0]
    if name.lower() in (MAIN_FILE, MANIFEST):
        name = name.lower()
    return (*folders, name)


def _skipped_part(
    path: tuple[str, ...], environments: set[tuple[str, ...]]
) -> tuple[int, str] | None:
    """How many parts of the path lie below one that no bot has a use for, and why it has none."""
    for depth, part in enumerate(path, 1):
        if part.startswith("."):
            return len(path) - depth, "it is hidden"
        if path[:depth] in environments:
            return len(path) - depth, "it is a virtual environment"
    return None


def _unfit(item: Item) -> str | None:
    lengths = [len(part.encode()) for part in item.path]
    if max(lengths) > _LONGEST_PART or sum(lengths) > _LONGEST_PATH:
        return "its name is too long"
    name = item.name.lower()
    return next((why for end, why in _NOT_FOR_A_BOT.items() if name.endswith(end)), None)


def _outermost(items: list[Item]) -> list[Item]:
    depth = min((len(item.path) for item in items), default=0)
    return [item for item in items if len(item.path) == depth]
