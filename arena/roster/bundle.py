"""Holds a snapshot of a bot's files. The bot's version is a hash of them."""

import hashlib
import os
import stat
from functools import cached_property
from pathlib import Path
from typing import Final

from msgspec import Struct

from arena import system
from arena.errors import ArenaError
from arena.records.bots import Entrant
from arena.records.causes import Cause, CauseKind
from arena.records.params import Values
from arena.roster import contents
from arena.roster.contents import MAIN_FILE as MAIN_FILE
from arena.roster.contents import MANIFEST as MANIFEST
from arena.roster.contents import MAX_BYTES as MAX_BYTES
from arena.roster.contents import MAX_FILES as MAX_FILES

# Reading a file updates an access time that is in the past. Another copy of the bot could see that.
_YEAR_2100: Final = 4_102_444_800


class UnusableBot(ArenaError):
    """One bot cannot play, because of its own files. The run goes on with the other bots."""

    def __init__(self, cause: str | Cause, kind: CauseKind = "unreadable") -> None:
        super().__init__(cause)
        self.cause = cause if isinstance(cause, Cause) else Cause(kind, cause)


class Bundle(Struct, dict=True):
    """A snapshot of a bot's files.

    A single-file bot is held as bot.py, so that its version does not depend on its name.
    """

    name: str
    files: dict[str, bytes]  # by relative path, with forward slashes
    single_file: bool = False
    executable: frozenset[str] = frozenset()
    origin: str = ""  # the path that the bot was read from; empty for a stored version
    values: Values = {}  # the values given in its name, as in mybot:rank=1

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for path, content in sorted(self.files.items()):
            digest.update(b"%s\0%d\0" % (path.encode(), len(content)))
            digest.update(content)
        return digest.hexdigest()

    @property
    def entrant(self) -> Entrant:
        return Entrant(self.name, self.digest[:8])

    @property
    def main_file(self) -> str:
        return f"{self.name}.py" if self.single_file else MAIN_FILE

    def unpack(self, folder: Path) -> None:
        """Write the bot's files into `folder`. A single-file bot's file gets the bot's name."""
        for path, content in self.files.items():
            name = self.main_file if self.single_file else path
            if problem := system.name_problem(name):
                raise UnusableBot(f"{problem}. Rename it.")
            target = folder / name
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
            if path in self.executable:
                target.chmod(0o755)


def seal(folder: Path) -> None:
    """Set the access time of `folder` and everything in it to the year 2100.

    Reading a file then leaves that time unchanged, so copies of a bot that share the folder cannot
    use it to signal to each other.
    """
    for path in (*folder.rglob("*"), folder):
        os.utime(path, (_YEAR_2100, path.lstat().st_mtime))


def freeze(name: str, path: Path) -> Bundle:
    """Read the file or folder `path` into memory as the bot `name`.

    Raise `UnusableBot` if its files cannot be a bot.
    """
    try:
        single_file = not path.is_dir()
        found = {MAIN_FILE: path} if single_file else files_in(path, follow_links=True)
        for relative in () if single_file else found:
            _refuse(_link_out(path, relative))
        statuses = {relative: file.stat() for relative, file in found.items()}
        _refuse(contents.problem_with_listing(found, sum(s.st_size for s in statuses.values())))
        for relative, status in statuses.items():
            if not stat.S_ISREG(status.st_mode):
                raise UnusableBot(f"{relative} is not an ordinary file. Remove it.")
        return Bundle(
            name,
            {relative: file.read_bytes() for relative, file in found.items()},
            single_file,
            frozenset(relative for relative, s in statuses.items() if s.st_mode & stat.S_IXUSR),
            ascii(os.path.realpath(path)),
        )
    except OSError as error:
        raise UnusableBot(f"cannot read {error.filename}: {error.strerror}.") from None


def files_in(root: Path, *, follow_links: bool) -> dict[str, Path]:
    """Return the files in the bot folder `root` that belong to the bot, by relative path.

    With `follow_links`, a link to a folder inside `root` is searched too. Any other link is listed
    like a file. Raise `UnusableBot` if there are too many files, or a path is not allowed.
    """
    found: dict[str, Path] = {}
    folders, seen = [(root, False)], 0
    while folders:
        folder, in_crate = folders.pop()
        in_crate |= folder != root and os.path.lexists(folder / contents.CRATE_CHECKSUMS)
        for path in folder.iterdir():
            relative = path.relative_to(root).as_posix()
            if path.name == contents.CARGO_FOLDER and not in_crate:  # it may hold much else
                settings = () if path.is_symlink() else path.glob("config*")
                found |= {f"{relative}/{file.name}": file for file in settings}
            elif in_crate or not contents.is_hidden(path.name):
                seen += 1
                _refuse(contents.problem_with_size(seen, 0) or contents.problem_with_path(relative))
                stays = not path.is_symlink() or (follow_links and not _link_out(root, relative))
                if stays and path.is_dir():
                    folders.append((path, in_crate))
                else:
                    found[relative] = path
    return {relative: found[relative] for relative in contents.held(found)}


def _link_out(root: Path, relative: str) -> str | None:
    """Return an error message if `root / relative` is a link that leads out of `root`, or None.

    Following such a link would give the bot a rival's code, or the user's files.
    """
    if Path(os.path.realpath(root / relative)).is_relative_to(os.path.realpath(root)):
        return None
    return f"{relative} links out of the bot's folder. Replace the link with a copy of the file."


def _refuse(problem: str | None) -> None:
    if problem:
        raise UnusableBot(problem)
