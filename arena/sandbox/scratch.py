"""Manages the arena's own folders: unpacked bots, sockets, bots' TMPDIRs and the build cache."""

import glob
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final

from arena import system
from arena.errors import HarnessError

_PREFIX: Final = "pageone-arena-"
_SWEPT_AFTER: Final = 60  # seconds; a newer folder may be about to be marked as in use


def own_folders() -> tuple[str, ...]:
    """Return the arena's temporary and cache folders.

    They hold other bots' files, so no bot may read them.
    """
    return _root(), str(cache_folder())


def cache_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME", "")
    root = base if os.path.isabs(base) else system.user_cache()
    return Path(os.path.realpath(root), "pageone-arena", "builds")


def create() -> tuple[str, int]:
    """Create a scratch folder. Return it with a descriptor that marks it as in use while open."""
    root = _root()
    _sweep(root)
    with writing():
        folder = tempfile.mkdtemp(prefix=_PREFIX, dir=root)
    return folder, system.hold_folder(folder)


def remove(folder: str) -> None:
    try:
        shutil.rmtree(folder)
    except FileNotFoundError:
        pass
    except (OSError, RecursionError):
        system.remove_by_force(folder)


def entries_under(root: str) -> Iterator[tuple[str, os.stat_result]]:
    """Yield every path under a folder, even while a process changes it. No link is followed."""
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
    """Inside the `with` block, turn a failure to write temporary files into a `HarnessError`.

    That error marks a problem of the arena or the computer, for which no bot is to blame.
    """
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
    return system.short_temporary_folder(root)


def _sweep(root: str) -> None:
    """Delete the old temporary folders in `root` that killed arena processes left behind."""
    for folder in glob.glob(os.path.join(glob.escape(root), _PREFIX + "*")):
        with suppress(OSError):
            old = time.time() - os.lstat(folder).st_mtime > _SWEPT_AFTER
            if old and system.is_abandoned(folder):
                remove(folder)
