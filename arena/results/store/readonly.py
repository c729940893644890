"""Opens a database that is in a read-only file or folder."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from arena import system
from arena.errors import ArenaError
from arena.results.store import schema

_Stamp = tuple[tuple[int, int, int], ...]
_Migrate = Callable[[sqlite3.Connection, Path], object]


def is_read_only(path: Path) -> bool:
    """Return whether the database at `path`, or the folder where SQLite logs, is read-only."""
    places = (path, path.resolve().parent)
    return not all(map(system.may_write, places))


@contextmanager
def connect_read_only(path: Path, migrate: _Migrate) -> Iterator[sqlite3.Connection]:
    """Open the database without writing to it or its folder.

    A database in an older format is first copied to the temporary folder, and `migrate` is called
    to upgrade the copy.
    """
    with _in_place(path.resolve()) as connection:
        if connection.execute("PRAGMA user_version").fetchone()[0] >= schema.VERSION:
            yield connection
            return
    folder = _migrated_copy(path.resolve(), _stamp(path.resolve()), migrate)
    with _in_place(Path(folder.name, path.resolve().name)) as connection:
        yield connection


@contextmanager
def _in_place(path: Path) -> Iterator[sqlite3.Connection]:
    """Open the database at `path` read-only, without copying it.

    Raise `ArenaError` if the file changed while it was read without a lock. SQLite can use locks
    only if its log and index files exist, and it cannot create them here.
    """
    logged, indexed = Path(f"{path}-wal").exists(), Path(f"{path}-shm").exists()
    locked = logged and indexed
    way = "" if locked else f"&vfs={system.SQLITE_WITHOUT_LOCKS}" if logged else "&immutable=1"
    before = _stamp(path)
    uri = f"{path.as_uri()}?mode=ro{way}"
    with closing(sqlite3.connect(uri, uri=True, isolation_level=None)) as connection:
        if not locked:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # the index is kept in memory
        yield connection
    if not locked and _stamp(path) != before:
        raise ArenaError(f"{path} changed while it was being read. Try again.")


@lru_cache(maxsize=1)  # cached for the site's pages; the folder is deleted when it leaves the cache
def _migrated_copy(path: Path, stamp: _Stamp, migrate: _Migrate) -> TemporaryDirectory[str]:
    folder = TemporaryDirectory(prefix="arena-")
    with closing(sqlite3.connect(Path(folder.name, path.name), isolation_level=None)) as copy:
        with _in_place(path) as original:
            original.backup(copy)
        migrate(copy, path)
    return folder


def _stamp(path: Path) -> _Stamp:
    """Return a value that changes whenever the database file or its log changes."""
    files = (file.stat() for file in (path, Path(f"{path}-wal")) if file.exists())
    return tuple((file.st_ino, file.st_size, file.st_mtime_ns) for file in files)
