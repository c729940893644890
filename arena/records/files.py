"""Writes a file whole or not at all."""

import os
from pathlib import Path
from typing import Final

from arena import system

DRAFT_PREFIX: Final = ".draft-"
"""Of a file that is being written. Only a process that is killed leaves one behind."""


def write_whole(path: Path, content: bytes, *, executable: bool = False) -> None:
    """By renaming, so that no reader sees half a file and no link is written through.

    A file that is replaced hands on who may read and write it, so a private one stays private.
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
