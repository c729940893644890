"""The arena's own folders: each launcher's frozen bots, sockets and TMPDIRs, and the cache."""

import fcntl
import glob
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final

from arena.errors import HarnessError

_PREFIX: Final = "pageone-arena-"
_LONGEST_ROOT: Final = 50  # bytes; a socket's whole path has to fit in about a hundred


def own_folders() -> tuple[str, ...]:
    """They hold other bots' files, so no bot may read them."""
    return _root(), str(cache_folder())


def cache_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME", "")
    root = base if os.path.isabs(base) else os.path.expanduser("~/.cache")
    return Path(os.path.realpath(root), "pageone-arena", "builds")


def create() -> tuple[str, int]:
    """A new folder, and a descriptor that marks it as in use for as long as it is open."""
    root = _root()
    _sweep(root)
    with writing():
        folder = tempfile.mkdtemp(prefix=_PREFIX, dir=root)
    in_use = os.open(folder, os.O_RDONLY)
    fcntl.flock(in_use, fcntl.LOCK_SH)
    return folder, in_use


def remove(folder: str) -> None:
    try:
        shutil.rmtree(folder)
    except FileNotFoundError:
        pass
    except (OSError, RecursionError):
        # A bot can make folders that are unreadable, or deeper than Python can walk.
        for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
            subprocess.run([*command, folder], capture_output=True, check=False)


def entries_under(root: str) -> Iterator[tuple[str, os.stat_result]]:
    """Every path in a folder that a process is busy changing. No link is followed."""
    folders = [root]
    while folders:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    yield entry.path, entry.stat(follow_symlinks=False)
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)


@contextmanager
def writing() -> Iterator[None]:
    """For writing in these folders, where a failure is the host's."""
    try:
        yield
    except OSError as error:
        raise HarnessError(
            f"Cannot write temporary files: {error}. Free some space, or set TMPDIR to another "
            "folder."
        ) from None


def _root() -> str:
    with writing():
        root = os.path.realpath(tempfile.gettempdir())
    return root if len(os.fsencode(root)) <= _LONGEST_ROOT else os.path.realpath("/tmp")


def _sweep(root: str) -> None:
    """Remove what runs left behind when all their processes were killed at once."""
    for folder in glob.glob(os.path.join(glob.escape(root), _PREFIX + "*")):
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                status = os.fstat(descriptor)
                if status.st_uid == os.getuid() and time.time() - status.st_mtime > 60:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    remove(folder)
            finally:
                os.close(descriptor)
