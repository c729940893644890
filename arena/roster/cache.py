"""Caches finished builds and compilers' own caches, for all runs of one user on one host.

No build can write here. The arena writes an entry after the build's processes have ended. It names
the entry after the bot's files, or after the bot's folder.
"""

import hashlib
import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Final

import msgspec

from arena import system
from arena.records.files import write_whole
from arena.sandbox.scratch import cache_folder

Files = dict[str, bytes]

MAX_BYTES: Final = 1 << 30
_CHECKSUM: Final = hashlib.sha256().digest_size


def cached(identity: object, make: Callable[[], Files]) -> Files:
    """Return the build files cached under the key `identity`, or else call `make` and cache them.

    If several processes ask at once, only one calls `make`, unless the cache cannot be used.
    """
    with ExitStack() as stack:
        _lock(_entry(identity), stack)
        files = load(identity)
        if files is None:
            files = make()
            save(identity, files)
        return files


def load(identity: object) -> Files | None:
    """Return the build files cached under the key `identity`, or None if missing or damaged."""
    entry = _entry(identity)
    try:
        _prepare_folder()
        data = memoryview(entry.read_bytes())
        os.utime(entry)
    except OSError:
        return None
    if _checksum(entry, data[_CHECKSUM:]) != data[:_CHECKSUM]:
        return None  # as after a crash of the host
    return msgspec.msgpack.decode(data[_CHECKSUM:], type=Files)


def save(identity: object, files: Files) -> None:
    """Put a build's `files` in the disk cache under the key `identity`. A failure is ignored.

    The least recently used cache entries are deleted to make room.
    """
    entry, packed = _entry(identity), msgspec.msgpack.encode(files)
    with suppress(OSError):
        _prepare_folder()
        write_whole(entry, _checksum(entry, packed) + packed)
        _drop_least_used(entry.parent)


def _entry(identity: object) -> Path:
    return cache_folder() / f"{hashlib.sha256(msgspec.json.encode(identity)).hexdigest()}.build"


def _prepare_folder() -> None:
    folder = cache_folder()
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if not system.is_private(folder):
        raise PermissionError(f"someone else could have put a program in {folder}")


def _lock(entry: Path, stack: ExitStack) -> None:
    with suppress(OSError):
        _prepare_folder()
        # Entries share a few locks, so that no lock ever has to be removed.
        stack.enter_context(system.locked(entry.with_name(f"{entry.name[:2]}.lock"), wait=True))


def _checksum(entry: Path, packed: bytes | memoryview) -> bytes:
    checksum = hashlib.sha256(entry.name.encode())
    checksum.update(packed)
    return checksum.digest()


def _drop_least_used(folder: Path) -> None:
    entries = {entry: entry.stat() for entry in folder.glob("*.build")}
    room = MAX_BYTES
    for entry in sorted(entries, key=lambda entry: -entries[entry].st_mtime):
        room -= entries[entry].st_size
        if room < 0:
            entry.unlink(missing_ok=True)
