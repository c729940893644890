"""Writes files atomically: a file is either written completely or left unchanged."""

import os
from pathlib import Path
from typing import Final

from arena import system

DRAFT_PREFIX: Final = ".draft-"
"""The start of the name of a temporary file that is still being written.

Such a file is left behind only if the process is killed.
"""


def write_whole(path: Path, content: bytes, *, executable: bool = False) -> None:
    """Write a file atomically, by writing a temporary file and renaming it to `path`.

    No reader sees a half-written file, and a symbolic link at `path` is replaced, not followed. A
    replaced file gains no read or write permission, so a private file stays private.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(DRAFT_PREFIX + os.urandom(8).hex())
    mode = 0o777 if executable else 0o666
    if path.is_file():
        access = path.stat().st_mode & 0o666
        mode &= access | (access & 0o444) >> 2  # whoever may read it may run it
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(content)
        system.replace(draft, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
