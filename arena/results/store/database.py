"""Opens the results database. A file that is not an arena database is refused and never changed."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Final, Literal

from sqlite_utils import Database

from arena import system
from arena.errors import ArenaError
from arena.results.store import schema
from arena.results.store.readonly import connect_read_only, is_read_only

Access = Literal["read", "edit", "request", "play"]
"""The purpose for which the database is opened.

`edit` makes small changes, and is allowed at any time. `play` adds or deletes runs, and only one
process may have it at a time. `request` is `edit` for a web server: it waits only briefly for other
writers, and never for readers.
"""

_BUSY_SECONDS: Final = 30
_BUSY_MILLISECONDS_IN_REQUEST: Final = 4000
_READERS_MILLISECONDS: Final = 500  # how long a writer waits for readers when it closes
# Closing any descriptor of a file drops this process's SQLite locks on it,
# so the header of a database that we may have open is never read again.
_opened: set[Path] = set()
_among_threads: Final = threading.Lock()


class NoResults(ArenaError):
    """The database has no results that match what was asked for."""


class AlreadyPlaying(ArenaError):
    """Another run is already writing its games to this database."""


class _Connection(sqlite3.Connection):
    """An SQLite connection that can check that its file still exists.

    SQLite itself reports no error when it writes to a file that has been deleted.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path.absolute(), timeout=_BUSY_SECONDS, isolation_level=None)
        self._shown, self._path = path, path.absolute()
        self._file = path.stat()

    def check_in_place(self) -> None:
        """Raise `ArenaError` if the database file was deleted, moved or replaced."""
        with suppress(FileNotFoundError, NotADirectoryError):
            if os.path.samestat(self._file, self._path.stat()):
                return
        raise ArenaError(
            f"{self._shown} was removed or moved while it was being written, so the results are "
            "not there. Run the command again, and leave the file in place until it ends."
        )

    def checkpoint(self) -> None:
        """Copy SQLite's write-ahead log into the main file, so that this file holds all the data.

        Closing a connection does the same, but only if no other connection is open.
        """
        with suppress(sqlite3.Error):  # as on a full disk: the log then keeps the games
            self.execute(f"PRAGMA busy_timeout = {_READERS_MILLISECONDS}")
            self.execute("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def open_database(path: Path, access: Access = "read") -> Iterator[Database]:
    """Open the results database for a `with` block, and turn SQLite errors into `ArenaError`."""
    if access == "read" and not has_results(path):
        raise NoResults(
            f"There are no results in {path} yet. Run `arena tournament` first, or choose another "
            "database with --db."
        )
    try:
        _check_header(path)
        with _for_reading(path) if access == "read" else _for_writing(path, access) as db:
            yield db
    except sqlite3.DatabaseError as error:
        raise ArenaError(_explained(error, path)) from None


@contextmanager
def open_if_any(path: Path) -> Iterator[Database | None]:
    """Open the database for reading, or yield None if no results have been stored yet."""
    with open_database(path) if has_results(path) else nullcontext() as db:
        yield db


def has_results(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


@contextmanager
def writing(db: Database) -> Iterator[None]:
    """Make the `with` block's changes to `db` one transaction, which is undone if it raises.

    A block inside another block undoes only its own changes. The outermost block takes the write
    lock at once, because a transaction that asks for it later may not get it.
    """
    if db.conn.in_transaction:
        with db.atomic():
            yield
        return
    if isinstance(db.conn, _Connection):
        db.conn.check_in_place()
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.commit()
    except BaseException:
        db.rollback()
        raise


@contextmanager
def snapshot(db: Database) -> Iterator[None]:
    """Make all reads in the block see the same state of the database, even while a run writes."""
    with db.atomic():
        yield


def now() -> str:
    """Return the current time in UTC, in the format that the database stores."""
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S")


@contextmanager
def _for_reading(path: Path) -> Iterator[Database]:
    read_only = is_read_only(path)
    with connect_read_only(path, _up_to_date) if read_only else closing(_Connection(path)) as link:
        db = _up_to_date(link, path)
        db.execute("PRAGMA query_only = ON")
        yield db


@contextmanager
def _for_writing(path: Path, access: Access) -> Iterator[Database]:
    _make_folder(path)
    with ExitStack() as stack:
        if access == "play":
            stack.enter_context(_only_writer(path))
        connection = stack.enter_context(closing(_Connection(path)))
        db = _up_to_date(connection, path)
        db.enable_wal()
        # NORMAL never corrupts in WAL mode, but an edit may hold a bot's only copy.
        db.execute(f"PRAGMA synchronous = {'NORMAL' if access == 'play' else 'FULL'}")
        if access == "request":
            db.execute(f"PRAGMA busy_timeout = {_BUSY_MILLISECONDS_IN_REQUEST}")
        else:
            stack.callback(connection.checkpoint)
        yield db
        connection.check_in_place()


def _check_header(path: Path) -> None:
    """Raise `ArenaError` unless the file's header shows that this release can use the database.

    This runs before SQLite opens the file, because opening could change another program's database.
    """
    with _among_threads:
        if path.resolve() not in _opened and has_results(path):
            _read_header(path)
        _opened.add(path.resolve())


def _read_header(path: Path) -> None:
    try:
        with path.open("rb") as file:
            header = file.read(100)
    except OSError as error:
        raise ArenaError(f"Cannot read {path}: {error.strerror}. Check --db.") from None
    ours = header.startswith(b"SQLite format 3\0")
    _check_marks(path, int.from_bytes(header[68:72]) if ours else 0, int.from_bytes(header[60:64]))


def _check_marks(path: Path, application_id: int, version: int) -> None:
    if application_id != schema.APPLICATION_ID:
        raise ArenaError(
            f"{path} is not a Page One Arena database. The file was not changed. Choose another "
            "file with --db."
        )
    if version > schema.VERSION:
        raise ArenaError(
            f"{path} was written by a newer release of the arena (format {version}; this release "
            f"reads formats up to {schema.VERSION}). The file was not changed. Upgrade the arena, "
            "or choose another file with --db."
        )


def _up_to_date(connection: sqlite3.Connection, path: Path) -> Database:
    """Return a `Database` for the `connection` to the file `path`, upgraded to today's format."""
    db = Database(connection, execute_plugins=False)
    with snapshot(db):
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if db.table_names():
            _check_marks(path, db.execute("PRAGMA application_id").fetchone()[0], version)
    if version < schema.VERSION:
        with writing(db):
            schema.migrations.apply(db)
            db.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {schema.VERSION}")
    db.execute("PRAGMA foreign_keys = ON")
    return db


def _make_folder(path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ArenaError(
            f"Cannot create the folder {path.parent}: {error.strerror}. Check --db."
        ) from None


@contextmanager
def _only_writer(path: Path) -> Iterator[None]:
    """Hold the lock that lets only one run write games to the database at `path`.

    Raise `AlreadyPlaying` if another run holds the lock.
    """
    with ExitStack() as stack:
        try:
            stack.enter_context(system.locked(Path(f"{path.resolve()}.lock"), wait=False))
        except BlockingIOError:
            raise AlreadyPlaying(
                f"Another run is already writing games to {path}. Wait for it to end, or choose "
                "another database with --db. You can read its results while it runs."
            ) from None
        except OSError as error:
            raise ArenaError(
                f"Cannot write in the folder of {path}: {error.strerror}. Check --db."
            ) from None
        yield


def _explained(error: sqlite3.DatabaseError, path: Path) -> str:
    """Return a message that describes an SQLite error and says what to do about it."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        remedy = (
            "The disk may be full. The games stored so far are safe. Free some space, then run "
            "the command again, or run `arena tournament --resume`."
        )
    elif code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        remedy = "The file is damaged. Restore it from a backup, or choose another file with --db."
    elif code == sqlite3.SQLITE_BUSY:
        remedy = "Close the other program that is writing to it."
    else:
        remedy = "Check that you have permission to write to the file and its folder."
    return f"Cannot use {path}: {error}. {remedy}"
