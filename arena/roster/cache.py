"""Keeps finished builds for all runs and workers of one user on one host.

No build can write here. An entry is written by the arena, once the build's processes are gone,
under a name that it derives from all of the bot's files.
"""

import fcntl
import hashlib
import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Final

import msgspec

Files = dict[str, bytes]

MAX_BYTES: Final = 1 << 30
_CHECKSUM: Final = hashlib.sha256().digest_size


def cache_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME", "")
    root = base if os.path.isabs(base) else os.path.expanduser("~/.cache")
    return Path(os.path.realpath(root), "pageone-arena", "builds")


def cached(identity: object, make: Callable[[], Files]) -> Files:
    """Of several callers at once, one makes it. Without a usable cache, each makes its own."""
    key = hashlib.sha256(msgspec.json.encode(identity)).hexdigest()
    entry = cache_folder() / f"{key}.build"
    with ExitStack() as stack:
        if not _lock(entry, stack):
            return make()
        files = _load(entry)
        if files is None:
            files = make()
            with suppress(OSError):
                _save(entry, files)
                _drop_least_used(entry.parent)
        return files


def _lock(entry: Path, stack: ExitStack) -> bool:
    try:
        entry.parent.mkdir(0o700, parents=True, exist_ok=True)
        status = entry.parent.stat()
        if status.st_uid != os.getuid() or status.st_mode & 0o022:
            return False  # someone else could have put a program there
        # Entries share a few locks, so that no lock ever has to be removed.
        lock = stack.enter_context(entry.with_name(f"{entry.name[:2]}.lock").open("ab"))
        fcntl.flock(lock, fcntl.LOCK_EX)
    except OSError:
        return False
    return True


def _load(entry: Path) -> Files | None:
    try:
        data = memoryview(entry.read_bytes())
        os.utime(entry)
    except OSError:
        return None
    if _checksum(entry, data[_CHECKSUM:]) != data[:_CHECKSUM]:
        return None  # as after a crash or a full disk in mid-write
    return msgspec.msgpack.decode(data[_CHECKSUM:], type=Files)


def _save(entry: Path, files: Files) -> None:
    packed = msgspec.msgpack.encode(files)
    with entry.open("wb") as file:
        file.writelines([_checksum(entry, packed), packed])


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
