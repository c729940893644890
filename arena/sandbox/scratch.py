"""The folder that holds one launcher's frozen bots, sockets and temporary folders."""

import fcntl
import glob
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from typing import Final

_PREFIX: Final = "pageone-arena-"
_LONGEST_ROOT: Final = 50  # bytes; a socket's whole path has to fit in about a hundred


def create() -> tuple[str, int]:
    """A new folder, and a descriptor that marks it as in use for as long as it is open."""
    root = os.path.realpath(tempfile.gettempdir())
    if len(os.fsencode(root)) > _LONGEST_ROOT:
        root = os.path.realpath("/tmp")
    _sweep(root)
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
