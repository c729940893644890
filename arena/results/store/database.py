"""Opens the results database, and leaves alone any file that is not one."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Final, Literal

from sqlite_utils import Database

from arena.errors import ArenaError
from arena.results.store import schema

Access = Literal["read", "edit", "play"]
"""`edit` makes small changes at any time. `play` is for the one process that adds or drops runs."""

_BUSY_SECONDS: Final = 30
# Closing any descriptor of a file drops this process's SQLite locks on it,
# so the header of a database that we may have open is never read again.
_opened: set[Path] = set()


class NoResults(ArenaError):
    """Nothing is stored that the request could be about."""


@contextmanager
def open_database(path: Path, access: Access = "read") -> Iterator[Database]:
    """Any SQLite failure inside the block becomes an `ArenaError`."""
    if access == "read" and not has_results(path):
        raise NoResults(
            f"There are no results in {path} yet. Run `arena tournament`, or give --db."
        )
    try:
        with ExitStack() as stack:
            _check_header(path)
            if access != "read":
                _make_folder(path)
            if access == "play":
                stack.enter_context(_only_writer(path))
            connection = sqlite3.connect(
                path.absolute(), timeout=_BUSY_SECONDS, isolation_level=None
            )
            stack.enter_context(closing(connection))
            _opened.add(path.resolve())
            db = Database(connection, execute_plugins=False)
            _bring_up_to_date(db, path)
            db.execute("PRAGMA foreign_keys = ON")
            if access == "read":
                db.execute("PRAGMA query_only = ON")
            else:
                db.enable_wal()
                # NORMAL never corrupts in WAL mode, but an edit may hold a bot's only copy.
                db.execute(f"PRAGMA synchronous = {'FULL' if access == 'edit' else 'NORMAL'}")
            yield db
    except sqlite3.DatabaseError as error:
        raise ArenaError(_explained(error, path)) from None


@contextmanager
def open_if_any(path: Path) -> Iterator[Database | None]:
    """For reading. None where nothing has been stored yet."""
    with open_database(path) if has_results(path) else nullcontext() as db:
        yield db


def has_results(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


@contextmanager
def writing(db: Database) -> Iterator[None]:
    """All or nothing. It takes the write lock first, which a deferred transaction may not get."""
    outermost = not db.conn.in_transaction
    if outermost:
        db.execute("BEGIN IMMEDIATE")
    try:
        yield
        if outermost:
            db.commit()
    except BaseException:
        db.rollback()
        raise


@contextmanager
def snapshot(db: Database) -> Iterator[None]:
    """Reads inside the block see one moment, even during a run."""
    with db.atomic():
        yield


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S")


def _check_header(path: Path) -> None:
    """Judge a file before SQLite opens it, which could recover or checkpoint a stranger's."""
    if path.resolve() in _opened or not has_results(path):
        return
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
            f"{path} is not a Page One Arena database, and was left as it is. "
            "Give another file with --db."
        )
    if version > schema.VERSION:
        raise ArenaError(
            f"{path} is from a newer release (format {version}; this one reads up to "
            f"{schema.VERSION}), and was left as it is. Upgrade the arena, or give another --db."
        )


def _bring_up_to_date(db: Database, path: Path) -> None:
    with snapshot(db):
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if db.table_names():
            _check_marks(path, db.execute("PRAGMA application_id").fetchone()[0], version)
    if version < schema.VERSION:
        with writing(db):
            schema.migrations.apply(db)
            db.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {schema.VERSION}")


def _make_folder(path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ArenaError(f"Cannot make {path.parent}: {error.strerror}. Check --db.") from None


@contextmanager
def _only_writer(path: Path) -> Iterator[None]:
    """A POSIX lock, which forked workers do not inherit and a killed referee does not keep."""
    try:
        descriptor = os.open(f"{path.resolve()}.lock", os.O_RDWR | os.O_CREAT, 0o666)
    except OSError as error:
        raise ArenaError(f"Cannot write beside {path}: {error.strerror}. Check --db.") from None
    try:
        try:
            fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise ArenaError(
                f"Another run is already playing into {path}. Wait for it to end, or give "
                "another --db. Its results can be read meanwhile."
            ) from None
        yield
    finally:
        os.close(descriptor)


def _explained(error: sqlite3.DatabaseError, path: Path) -> str:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        remedy = (
            "Is the disk full? The games stored so far are safe: make room, then run the "
            "command again, or `arena tournament --resume`."
        )
    elif code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        remedy = "The file is damaged. Restore a copy of it, or give another --db."
    elif code == sqlite3.SQLITE_BUSY:
        remedy = "Close the other program that is writing to it."
    else:
        remedy = "Check that you may write to it and to its folder."
    return f"Cannot use {path}: {error}. {remedy}"
