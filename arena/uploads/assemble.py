"""Makes a bot from one person's files, however they were named and wrapped."""

from collections.abc import Callable, Iterable, Mapping
from typing import Final

from msgspec import Struct, structs

from arena.roster import contents
from arena.roster.bundle import Bundle, UnusableBot
from arena.roster.contents import MAIN_FILE, MANIFEST, MAX_BYTES
from arena.roster.handouts import handouts, samples
from arena.roster.likeness import fingerprint
from arena.roster.limited import limited
from arena.uploads import sources
from arena.uploads.archive import Item, Reader, TooLarge, Unreadable, Unused
from arena.uploads.filenames import why_not_for_a_bot, with_fixed_name, without_copy_marks

_MOST_ARCHIVES: Final = 20
_CODE: Final = (".py", ".toml", ".txt", ".ipynb", ".js", ".c", ".h", ".cpp", ".rs", ".go", ".java")


class Assembled(Struct, frozen=True):
    bundle: Bundle  # has no name yet
    notes: list[str]  # what was chosen or fixed, to show to the author and the teacher
    main_file: str  # the author's name for the file that is the bot
    defines_bot: bool  # False if that file was taken only because there was no other


def bot_of_upload(name: str, content: bytes, unused: list[Unused] | None = None) -> Assembled:
    """Make a bot from one Python file, notebook or archive, or raise `UnusableBot`.

    `name` and `content` are those of the uploaded file. Files that are left out of the bot are
    added to `unused`, if it is given.
    """
    return assemble([Item.of(name, content)], Reader(None), [] if unused is None else unused)


def assemble(items: list[Item], reader: Reader, unused: list[Unused]) -> Assembled:
    """Make a bot from `items`, the files that one person submitted, which `reader` reads.

    Raise `UnusableBot` if that is not possible. Every file that is left out is added to `unused`.
    The files are unpacked and parsed under limits of CPU time and memory.
    """
    first = _Assembly(reader, unused)
    before = len(unused)
    files = [reader.loaded(item) for item in first.select(items)]
    outcome, unused[before:] = limited(
        "the submitted files", _assemble, files, reader.encoding, unused[before:]
    )
    if isinstance(outcome, UnusableBot):
        raise outcome
    return structs.replace(outcome, notes=first.notes + outcome.notes)


def _assemble(
    items: list[Item], encoding: str | None, unused: list[Unused]
) -> tuple[Assembled | UnusableBot, list[Unused]]:
    try:
        return _Assembly(Reader(encoding), unused).make_bot(items), unused
    except UnusableBot as error:
        return error, unused
    except TooLarge:
        return UnusableBot("the archive unpacks to far more than a bot may hold."), unused


class _Assembly:
    def __init__(self, reader: Reader, unused: list[Unused]) -> None:
        self._reader = reader
        self._unused = unused
        self.notes: list[str] = []
        self._contents: dict[Callable[[], bytes], bytes] = {}  # whatever a file is renamed to
        self._archives = 0
        self._archived_bytes = 0

    def select(self, items: list[Item]) -> list[Item]:
        """Return the submitted files in `items` that a bot could use, judging by name and size."""
        if any(item.upload for item in items):
            code = [item for item in items if item.suffix in _CODE]
            small = sum(item.size for item in code) <= MAX_BYTES
            items = without_copy_marks(items, b"\n".join(map(self._peek, code)) if small else b"")
        return self._usable(items)

    def make_bot(self, items: list[Item]) -> Assembled:
        """Make a bot from the submitted files in `items`, opening archives and notebooks."""
        while not self._has_bot(items) and any(item.is_archive for item in items):
            items = self._usable(inner for item in items for inner in self._opened(item))
        if not self._own_bots(items):
            items = self._usable(found for item in items for found in self._as_python(item))
        try:
            main = self._main(items)
            bundle = self._bundle(items, main)
            return Assembled(bundle, self.notes, main.name, bool(self._bots([main])))
        except UnusableBot:
            for item in items:
                self._leave(item, "no bot could be made with it")
            raise

    def _leave(self, item: Item, reason: str) -> None:
        self._unused.append(Unused(item.origin, reason))

    def _usable(self, items: Iterable[Item]) -> list[Item]:
        """Return the submitted `items` that can be part of a bot, and record why others cannot."""
        items = list(map(with_fixed_name, items))
        held = set(contents.held(map(_path, items)))
        environments = {item.path[:-1] for item in items if item.name == "pyvenv.cfg"} - {()}
        kept: dict[tuple[str, ...], Item] = {}
        skipped: dict[str, str] = {}  # by folder, so that .git is one line and not a thousand
        for item in items:
            if item.problem and not item.name.startswith("."):
                self._leave(item, item.problem)
            elif found := _skipped_part(item.path, _path(item) in held, environments):
                below, reason = found
                skipped[item.origin.rsplit("/", below)[0] + "/" * bool(below)] = reason
            elif why := why_not_for_a_bot(item):
                self._leave(item, why)
            else:
                if twin := kept.get(item.path):
                    self._leave(twin, "a later file has the same name")
                    self.notes.append(f"Two files are called {item.name}: the later one is used.")
                kept[item.path] = item
        self._unused += (Unused(*pair) for pair in skipped.items())
        folders = {path[:depth] for path in kept for depth in range(1, len(path))}
        for path in folders.intersection(kept):
            self._leave(kept.pop(path), "a folder has the same name")
        if problem := contents.problem_with_size(len(kept), sum(i.size for i in kept.values())):
            raise UnusableBot(problem)
        return list(kept.values())

    def _opened(self, item: Item) -> list[Item]:
        if not item.is_archive:
            return [item]
        self._archives += 1
        self._archived_bytes += item.size
        if self._archived_bytes > MAX_BYTES or self._archives > _MOST_ARCHIVES:
            raise UnusableBot(
                f"the submission holds more than {_MOST_ARCHIVES} archives, or more than "
                f"{MAX_BYTES >> 20} MB of archives. Put the bot's files into one zip."
            )
        try:
            inner = self._reader.unpack(item)
        except Unreadable as error:
            self._leave(item, str(error))
            return []
        if item.suffix != ".zip":  # a tar is held unpacked
            self._archived_bytes += sum(file.size for file in inner)
        return inner

    def _as_python(self, item: Item) -> list[Item]:
        """Extract the Python files from a notebook, a notebook saved as .py, or a .txt file.

        Return `[item]` if there is nothing to extract, and [] if the notebook cannot be read.
        """
        name = f"{item.name.rpartition('.')[0]}.py"
        files: Mapping[str, bytes] = {}
        if item.suffix == ".ipynb":
            try:
                files = sources.files_of_notebook(name, self._read(item))
            except Unreadable as error:
                self._leave(item, str(error))
                return []
        elif item.suffix == ".py":
            files = sources.files_of_export(self._peek(item))
        elif item.suffix == ".txt" and sources.defines_bot(self._peek(item)):
            files = {name: self._peek(item)}
        if files:
            cells = "the %%writefile cells of " * (item.suffix == ".py")
            self.notes.append(f"The code was taken from {cells}{item.name}.")
        return [
            structs.replace(Item.of(name, code), origin=item.origin, path=(*item.path[:-1], name))
            for name, code in files.items()
        ] or [item]

    def _read(self, item: Item) -> bytes:
        if item.load not in self._contents:
            self._contents[item.load] = self._reader.read(item)
        return self._contents[item.load]

    def _peek(self, item: Item) -> bytes:
        try:
            return self._read(item)
        except Unreadable:
            return b""

    def _bots(self, items: list[Item]) -> list[Item]:
        """Return each of the submitted files in `items` that could be a bot's main file."""
        return [
            item
            for item in items
            if item.name == MANIFEST
            or (item.suffix == ".py" and sources.defines_bot(self._peek(item)))
        ]

    def _own_bots(self, items: list[Item]) -> list[Item]:
        """Return the submitted `items` that could be a bot that the author wrote or changed.

        Unchanged copies of the arena's sample and starter bots are left out.
        """
        return [item for item in self._bots(items) if not self._is_handout(item)]

    def _has_bot(self, items: list[Item]) -> bool:
        return bool(self._own_bots(items)) or any(item.name == MAIN_FILE for item in items)

    def _is_handout(self, item: Item) -> bool:
        return fingerprint(Bundle("", {MAIN_FILE: self._peek(item)})) in handouts()

    def _main(self, items: list[Item]) -> Item:
        """Return the bot's main file among the submitted files in `items`.

        Raise `UnusableBot` if there is none, or no clear choice.
        """
        python = [item for item in items if item.suffix == ".py"]
        given = {f"{sample.name}.py" for sample in samples()}
        # A sample under its own name is never the bot, even beside an unchanged starter.
        own = [item for item in python if not (item.name in given and self._is_handout(item))]
        # A single file is accepted unchecked, because running it gives a clearer error.
        candidates = self._own_bots(items) or self._bots(own) or own or python
        named = [item for item in items if item.name in (MANIFEST, MAIN_FILE)]
        candidates += [
            item for item in named if item not in candidates and not self._is_handout(item)
        ]
        imported = self._imported(candidates)
        likeliest = _outermost([item for item in candidates if item in named] or candidates)
        for likely in (
            lambda item: item.name == MANIFEST or not _has_manifest(item, named),
            lambda item: not item.name.lower().startswith("test"),
            lambda item: item.name[:-3] not in imported,
            lambda item: item.name not in given,
        ):
            likeliest = list(filter(likely, likeliest)) or likeliest
        if len(likeliest) != 1:
            raise UnusableBot(self._why_none(likeliest))
        (main,) = likeliest
        others = [
            i for i in self._bots(python) if i is not main and (i in candidates or i in named)
        ]
        if others := [i for i in others if i.name[:-3] not in imported and main.name != MANIFEST]:
            self.notes.append(f"{_path(main)} is used as the bot, and not {_listed(others)}.")
        return main

    def _imported(self, items: list[Item]) -> set[str]:
        python = (item for item in items if item.suffix == ".py")
        return {name for item in python for name in sources.imports_of(self._peek(item))}

    def _why_none(self, likeliest: list[Item]) -> str:
        if self._bots(likeliest):
            return (
                f"several files could be the bot: {_listed(likeliest)}. "
                f"Name the right one {MAIN_FILE}, and submit it again."
            )
        if likeliest:
            return f"no file defines play or Bot. These files were checked: {_listed(likeliest)}."
        reasons = [
            f"{left.file.rstrip('/').rpartition('/')[2]}: {left.reason}"
            for left in self._unused[:3]
        ]
        why = f" ({'; '.join(reasons)})" if reasons else ""
        return f"it has no .py file and no {MANIFEST} that can be used{why}."

    def _bundle(self, items: list[Item], main: Item) -> Bundle:
        """Make a bot from its `main` file and the submitted `items` in or below the same folder."""
        root = main.path[:-1]
        inside = [item for item in items if item.path[: len(root)] == root]
        imported = self._imported(inside)
        left = {i: "it is outside the bot's folder" for i in items if i.path[: len(root)] != root}
        for item in inside:
            if item.suffix == ".ipynb":
                left[item] = "it is a notebook, and the bot is in another file"
                if b"def play" in self._peek(item):
                    self.notes.append(f"{main.name} is used as the bot, and not {item.name}.")
            elif item.suffix == ".py" and item is not main and main.name != MANIFEST:
                unwanted = item.name[:-3] not in imported or item.name == MAIN_FILE
                if unwanted and self._is_handout(item):
                    left[item] = "it is a sample or the starter"
        used = {"/".join(item.path[len(root) :]): item for item in inside if item not in left}
        files = {path: self._content(item) for path, item in used.items()}
        if main.name not in (MANIFEST, MAIN_FILE):
            source, module = files[main.name], main.name[:-3]
            helpers = [item for item in used.values() if item is not main]
            if module in self._imported(helpers):  # so it has to keep its name
                names = ", ".join(sources.entry_points(source)) or "*"
                files[MAIN_FILE] = f"from {module} import {names}\n".encode()
            else:
                files[MAIN_FILE] = files.pop(main.name)
        if problem := contents.problem_with(files):
            raise UnusableBot(problem)
        for item, reason in left.items():
            self._leave(item, reason)
        # Zips made on Windows mark every file executable or none, and only a manifest can care.
        executable = [path for path, item in used.items() if item.executable and MANIFEST in files]
        return Bundle("", files, list(files) == [MAIN_FILE], frozenset(executable))

    def _content(self, item: Item) -> bytes:
        try:
            content = self._read(item)
        except Unreadable as error:
            raise UnusableBot(f"{item.name}: {error}.") from None
        if item.suffix == ".py":
            content, change = sources.runnable(content)
            self.notes += [f"{item.name} {change}."] * bool(change)
        return content


def _outermost(items: list[Item]) -> list[Item]:
    depth = min((len(item.path) for item in items), default=0)
    return [item for item in items if len(item.path) == depth]


def _has_manifest(item: Item, items: list[Item]) -> bool:
    """Return whether the submitted files in `items` have a bot.toml in the folder of `item`.

    If so, `item` is part of the bot that the bot.toml describes.
    """
    return any(other.path == (*item.path[:-1], MANIFEST) for other in items)


def _skipped_part(
    path: tuple[str, ...], held: bool, environments: set[tuple[str, ...]]
) -> tuple[int, str] | None:
    """Find a hidden file or folder, or a virtual environment, among the parts of a file's `path`.

    Return how many parts come after that part and why it is skipped, or None if there is none.
    `environments` are the paths of the virtual environments. `held` says that the file belongs to
    the bot even if it is hidden, as in a vendored Rust crate.
    """
    for depth, part in enumerate(path, 1):
        if not held and contents.is_hidden(part):
            return len(path) - depth, "it is hidden"
        if path[:depth] in environments:
            return len(path) - depth, "it is a virtual environment"
    return None


def _path(item: Item) -> str:
    return "/".join(item.path)


def _listed(items: list[Item]) -> str:
    return ", ".join(map(_path, items[:5]))
