"""Files and programs on Windows."""

import sys

assert sys.platform == "win32"

# ruff: noqa: E402
import errno
import msvcrt
import os
import shutil
import stat
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Final

from arena.system.shared import windows_name_problem

__all__ = [
    *("PROGRAM_SUFFIXES", "SQLITE_WITHOUT_LOCKS", "hold_folder", "is_abandoned", "is_private"),
    *("join_command", "lock", "may_write", "name_problem", "program_folders", "remove_by_force"),
    *("replace", "short_temporary_folder", "user_cache"),
]

PROGRAM_SUFFIXES: Final = (".exe", ".com", ".cmd", ".bat", "")
SQLITE_WITHOUT_LOCKS: Final = "win32-none"
_IN_USE: Final = "in-use"

name_problem = windows_name_problem


def lock(descriptor: int, wait: bool) -> bool:
    while True:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            return True
        except OSError as error:
            if error.errno not in (errno.EACCES, 0):  # Wine gives no reason
                raise
            if not wait:
                return False
            time.sleep(0.05)  # the call that waits gives up after ten seconds


def hold_folder(folder: str) -> int:
    return os.open(os.path.join(folder, _IN_USE), os.O_WRONLY | os.O_CREAT)


def is_abandoned(folder: str) -> bool:
    """Return whether no process is using the temporary `folder` any more.

    The test is to delete the marker file that the folder's user keeps open.
    """
    try:
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(folder, _IN_USE))
    except OSError:
        return False
    return not os.path.islink(folder)


def is_private(folder: os.PathLike[str]) -> bool:
    return True  # a profile is closed to other users, and modes say nothing here


def may_write(path: os.PathLike[str]) -> bool:
    """Return whether a path is writable, by trying. `os.access` ignores permissions on Windows."""
    is_folder = os.path.isdir(path)
    trial = os.path.join(path, f".trial-{os.urandom(8).hex()}") if is_folder else path
    try:
        os.close(os.open(trial, os.O_WRONLY | (os.O_CREAT | os.O_TEMPORARY if is_folder else 0)))
    except OSError:
        return False
    return True


def replace(new: os.PathLike[str], old: os.PathLike[str]) -> None:
    """Move the file `new` over `old`. Retry briefly if one is open, as in a virus scanner."""
    for pause in (0.01, 0.05, 0.2, 0.5, 0):
        with suppress(PermissionError):
            return os.replace(new, old)
        time.sleep(pause)
    raise PermissionError(errno.EACCES, "Close it in the program that has it open, if one does")


def remove_by_force(folder: str) -> None:
    """Delete a folder whose files may be read-only, or still open in a process that just ended."""
    for pause in (0.02, 0.1, 0.5):
        for parent, _, names in os.walk(folder):
            for name in names:
                with suppress(OSError):
                    os.chmod(os.path.join(parent, name), stat.S_IWRITE)
        shutil.rmtree(folder, ignore_errors=True)
        if not os.path.exists(folder):
            return
        time.sleep(pause)


def user_cache() -> str:
    return os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/AppData/Local")


def short_temporary_folder(usual: str) -> str:
    return usual


def program_folders() -> list[str]:
    """Return the folders to put on a bot's PATH: all those on this process's PATH.

    All are needed, because Windows programs find their libraries there too.
    """
    return [*filter(os.path.isabs, os.get_exec_path())]


def join_command(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words)
