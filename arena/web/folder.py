"""Writes a report into a folder. It replaces an earlier report, but never the user's own files.

A list in the folder holds the hash of every file that a report wrote. Only a file that still has
its listed hash is ever replaced or removed.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Final

import msgspec

from arena.errors import ArenaError
from arena.records.files import DRAFT_PREFIX, write_whole

LIST: Final = ".arena-report.json"
_OWN_PATH: Final = re.compile(r"((assets|bot|game|run)/)?[\w-]+\.(html|css|js|svg)")

Hashes = dict[str, list[str]]


def publish(folder: Path, files: Mapping[str, bytes]) -> list[str]:
    """Write `files`, a report's contents by path, into `folder`, replacing any earlier report.

    Return the names of the unrelated files and folders at the top of `folder`, which are left
    unchanged.
    """
    try:
        if folder.exists() and not folder.is_dir():
            raise ArenaError(f"{folder} is a file. Give a folder with --out.")
        earlier = _read_list(folder)
        present = {path: _check(folder, path, earlier) for path in sorted({*files, *earlier})}
        hashes = {path: [_hash(content)] for path, content in files.items()}
        for holder in {(folder / path).parent for path in present}:
            for draft in holder.glob(f"{DRAFT_PREFIX}*"):  # left by a report that was killed
                draft.unlink()
        # List the files of both reports, so that the next report can clean up after a crash.
        both = {path: found + hashes.get(path, []) for path, found in present.items()}
        write_whole(folder / LIST, msgspec.json.encode(both))
        for path, found in present.items():
            if path not in files:
                (folder / path).unlink(missing_ok=True)
            elif found != hashes[path]:
                write_whole(folder / path, files[path])
        for emptied in {Path(path).parent for path in earlier} - {Path()}:
            with suppress(OSError):  # it is still in use
                (folder / emptied).rmdir()
        write_whole(folder / LIST, msgspec.json.encode(hashes))
        own = {LIST, *(Path(path).parts[0] for path in files)}
        return sorted(entry.name for entry in folder.iterdir() if entry.name not in own)
    except OSError as error:
        raise ArenaError(
            f"Cannot write the report to {folder}: {error.strerror}. Check --out, its permissions "
            "and the free space on its disk."
        ) from None


def _read_list(folder: Path) -> Hashes:
    if not (folder / LIST).exists():
        return {}
    with suppress(msgspec.DecodeError):
        listed = msgspec.json.decode((folder / LIST).read_bytes(), type=Hashes)
        if all(map(_OWN_PATH.fullmatch, listed)):
            return listed
    raise ArenaError(
        f"{folder / LIST} is damaged, so it is not known which files belong to the earlier report. "
        "Nothing was changed. Delete the earlier report, or give another --out."
    )


def _check(folder: Path, path: str, earlier: Hashes) -> list[str]:
    """Return a list with the hash of the file `path` in `folder`, or [] if there is no file.

    `earlier` has the hashes of the earlier report's files, by path. Raise `ArenaError` if the file
    is not among them, or was edited."""
    target = folder / path
    parent = target.parent
    if parent != folder and (parent.is_symlink() or (parent.exists() and not parent.is_dir())):
        raise _in_the_way(parent, "is not a plain folder")
    if not (target.is_symlink() or target.exists()):
        return []
    if target.is_symlink() or not target.is_file() or path not in earlier:
        raise _in_the_way(target, "is not from an earlier report")
    if (found := _hash(target.read_bytes())) not in earlier[path]:
        raise _in_the_way(target, "was edited after the last report")
    return [found]


def _in_the_way(path: Path, why: str) -> ArenaError:
    return ArenaError(
        f"{path} {why}, and this report would replace it. Nothing was changed. "
        "Move it away, or give another --out."
    )


def _hash(content: bytes) -> str:
    return sha256(content).hexdigest()[:32]
