"""Reads a database in a place where nothing can be written."""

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
    """SQLite keeps its log beside the file, so it needs the folder too."""
    places = (path, path.resolve().parent)
    return not all(map(system.may_write, places))


@contextmanager
def connect_read_only(path: Path, migrate: _Migrate) -> Iterator[sqlite3.Connection]:
    """An older format is read from a migrated copy in the temporary folder."""
    with _in_place(path.resolve()) as connection:
        if connection.execute("PRAGMA user_version").fetchone()[0] >= schema.VERSION:
            yield connection
            return
    folder = _migrated_copy(path.resolve(), _stamp(path.resolve()), migrate)
    with _in_place(Path(folder.name, path.resolve().name)) as connection:
        yield connection


@contextmanager
def _in_place(path: Path) -> Iterator[sqlite3.Connection]:
    """Without the log and its index, which it cannot make, SQLite reads only without locks."""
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
        raise ArenaError(f"{path} was written to while it was being read. Read it again.")


@lru_cache(maxsize=1)  # a site opens it for every page; the folder goes when this forgets it
def _migrated_copy(path: Path, stamp: _Stamp, migrate: _Migrate) -> TemporaryDirectory[str]:
    folder = TemporaryDirectory(prefix="arena-")
    with closing(sqlite3.connect(Path(folder.name, path.name), isolation_level=None)) as copy:
        with _in_place(path) as original:
            original.backup(copy)
        migrate(copy, path)
    return folder


def _stamp(path: Path) -> _Stamp:
    files = (file.stat() for file in (path, Path(f"{path}-wal")) if file.exists())
    return tuple((file.st_ino, file.st_size, file.st_mtime_ns) for file in files)
