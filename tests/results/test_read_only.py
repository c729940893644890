"""Results where their reader may not write: a colleague's folder, or a read-only disk."""

import contextlib
import os
import sqlite3
import tempfile
from pathlib import Path

import pytest
from support.hosts import AS_ORDINARY_USER
from support.project import ARENA, ROOT, Project

from arena.errors import ArenaError
from arena.results.store import database

FORMAT_1 = ROOT / "tests/support/released/format-1/arena.db"
RENAME = "UPDATE runs SET label = 'logged' WHERE id = 1"


@pytest.fixture
def owner():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # where any user can look
        os.chmod(folder, 0o755)
        project = Project(folder)
        project.write("results/arena.db", FORMAT_1.read_bytes())
        yield project


@contextlib.contextmanager
def reader_of(owner, folder_mode=0o555):
    """Root may write anywhere, so then it is another user. The reader has to change nothing."""
    folder = owner.db.parent

    def contents():  # by their status: to open one would drop this process's locks on it
        return {f.name: (f.stat().st_size, f.stat().st_mtime_ns) for f in folder.iterdir()}

    for file in folder.iterdir():
        file.chmod(0o444)
    folder.chmod(folder_mode)
    before = contents()
    yield Project(owner.folder, (*AS_ORDINARY_USER, *ARENA) if os.geteuid() == 0 else ARENA)
    assert contents() == before


def test_an_earlier_format_is_read_without_being_migrated(owner):
    with reader_of(owner) as reader:
        assert "ValueError: six cards" in reader.run("games", "--faults").stdout
        reader.run("check", "shaky@first", status=1)
        assert "Cannot write in the folder" in reader.run("tournament", status=1).stderr


def test_todays_format_is_read_and_check_works(owner):
    ratings = owner.run_here("ratings").stdout
    with reader_of(owner) as reader:
        assert reader.run("ratings").stdout == ratings
        reader.run("check", "lowest")


def test_a_read_only_file_gets_no_read_only_log_beside_it(owner):
    owner.run_here("runs")
    with reader_of(owner, folder_mode=0o777) as reader:
        assert "week1" in reader.run("runs").stdout


@pytest.mark.parametrize("copied", [False, True], ids=["in use", "copied without its index"])
def test_what_is_still_in_the_log_is_read_too(owner, copied):
    owner.run_here("runs")
    with contextlib.closing(sqlite3.connect(owner.db, isolation_level=None)) as db:
        db.execute(RENAME)
        if copied:
            original, owner = owner, Project(owner.folder / "copy")
            for name in ("results/arena.db", "results/arena.db-wal"):
                owner.write(name, Path(original.folder, name).read_bytes())
        with reader_of(owner) as reader:
            assert "logged" in reader.run("runs").stdout


def test_a_read_without_locks_fails_if_the_file_changes(owner, monkeypatch):
    owner.run_here("runs")
    os.utime(owner.db, (0, 0))
    monkeypatch.setattr(database, "is_read_only", lambda path: True)
    with (
        pytest.raises(ArenaError, match="changed while it was being read"),
        database.open_database(owner.db),
        contextlib.closing(sqlite3.connect(owner.db, isolation_level=None)) as db,
    ):
        db.execute(RENAME)
