"""A bot's files at one moment. A version is a hash of them."""

import hashlib
import os
import stat
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Final

from msgspec import Struct

from arena.errors import ArenaError
from arena.records.bots import Entrant
from arena.records.causes import Cause, CauseKind

MAX_BYTES: Final = 64 << 20
MAX_FILES: Final = 2000
MAX_PATH: Final = 500  # bytes, from the bot's folder on
MAIN_FILE: Final = "bot.py"
MANIFEST: Final = "bot.toml"

# Reading a file refreshes an access time that is in the past, and a twin could look at that.
_YEAR_2100: Final = 4_102_444_800


class UnusableBot(ArenaError):
    """This bot cannot play, and the others can."""

    def __init__(self, cause: str | Cause, kind: CauseKind = "unreadable") -> None:
        super().__init__(cause)
        self.cause = cause if isinstance(cause, Cause) else Cause(kind, cause)


class Bundle(Struct, dict=True):
    """A single-file bot is held as bot.py, so that its version does not depend on its name."""

    name: str
    files: dict[str, bytes]  # by relative path, with forward slashes
    single_file: bool = False
    executable: frozenset[str] = frozenset()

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
        """Write the files into `folder`. A single-file bot gets its own name back."""
        for path, content in self.files.items():
            target = folder / (self.main_file if self.single_file else path)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
            if path in self.executable:
                target.chmod(0o755)


def seal(folder: Path) -> None:
    """Ready an unpacked folder to be shared by several processes."""
    for path in (*folder.rglob("*"), folder):
        os.utime(path, (_YEAR_2100, path.lstat().st_mtime), follow_symlinks=False)


def freeze(name: str, path: Path) -> Bundle:
    """Read a bot's file or folder. Raises `UnusableBot`."""
    try:
        single_file = not path.is_dir()
        found = {MAIN_FILE: path} if single_file else dict(_walk(path, path.resolve()))
        if MAIN_FILE not in found and MANIFEST not in found:
            raise UnusableBot(
                f"not a bot: the folder has neither {MAIN_FILE} nor {MANIFEST}. "
                "Add one, or start the folder's name with _ to have it skipped."
            )
        statuses = {relative: file.stat() for relative, file in found.items()}
        for relative, status in statuses.items():
            if not stat.S_ISREG(status.st_mode):
                raise UnusableBot(f"{relative} is not an ordinary file. Remove it.")
        if sum(status.st_size for status in statuses.values()) > MAX_BYTES:
            raise UnusableBot(f"it is larger than {MAX_BYTES >> 20} MB, the limit for a bot.")
        return Bundle(
            name,
            {relative: file.read_bytes() for relative, file in found.items()},
            single_file,
            frozenset(relative for relative, s in statuses.items() if s.st_mode & stat.S_IXUSR),
        )
    except OSError as error:
        raise UnusableBot(f"cannot read {error.filename}: {error.strerror}.") from None


def _walk(root: Path, real_root: Path) -> Iterator[tuple[str, Path]]:
    folders, seen = [root], 0
    while folders:
        for path in folders.pop().iterdir():
            if path.name.startswith(".") or path.name == "__pycache__":
                continue
            seen += 1
            relative = path.relative_to(root).as_posix()
            if seen > MAX_FILES:
                raise UnusableBot(f"it has more than {MAX_FILES:,} files, the limit for a bot.")
            if len(os.fsencode(relative)) > MAX_PATH:
                raise UnusableBot(f"it has a path of more than {MAX_PATH} bytes, the limit.")
            if relative.encode(errors="replace").decode() != relative:
                raise UnusableBot(f"the file name {relative!a} is not UTF-8. Rename it.")
            # Following such a link would hand the bot a rival's code, or the user's files.
            if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(real_root):
                raise UnusableBot(f"{relative} links out of the bot's folder. Copy the file in.")
            if path.is_dir():
                folders.append(path)
            else:
                yield relative, path
