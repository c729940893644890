"""A contest's own tables in the results database, and its one row of state."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any, Final

import msgspec
from msgspec import Struct
from sqlite_utils import Database, Migrations

from arena.contest.settings import Settings
from arena.errors import ArenaError
from arena.records import seeds
from arena.results.store import runs
from arena.results.store.database import Access, has_results, open_database, writing
from arena.results.store.runs import Run, as_json

_migrations: Final = Migrations("contest")

_FIRST: Final = """
CREATE TABLE contest (state TEXT NOT NULL);
CREATE TABLE accounts (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,    -- also that of its bot
    house INTEGER NOT NULL,       -- the organiser's, with no person behind it
    revoked INTEGER NOT NULL,
    token_hash TEXT UNIQUE,
    listed_as TEXT UNIQUE         -- its row of the class list
);
CREATE TABLE submissions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    account INTEGER NOT NULL REFERENCES accounts(id),
    number INTEGER NOT NULL,      -- among the account's own, from 1
    received TEXT NOT NULL,       -- UTC
    filename TEXT NOT NULL,
    status TEXT NOT NULL,
    version TEXT,                 -- once it has passed the check, and while its files are kept
    activated INTEGER,            -- highest for the account's last to become active
    cause TEXT,                   -- why it was rejected
    rival TEXT,                   -- the version that it is still to be compared with
    report TEXT NOT NULL          -- JSON: the steps of the check, the comparison, the last score
);
CREATE INDEX submissions_by_account ON submissions (account);
CREATE INDEX submissions_by_status ON submissions (status);
CREATE UNIQUE INDEX one_active_submission ON submissions (account) WHERE status = 'active';
CREATE TABLE uploads (
    submission INTEGER PRIMARY KEY REFERENCES submissions(id),
    content BLOB NOT NULL         -- until it has been checked
);
"""


@_migrations()
def create_tables(db: Database) -> None:
    for statement in _FIRST.split(";\n"):  # executescript would commit halfway
        if statement.strip():
            db.execute(statement)


class Contest(Struct, frozen=True, kw_only=True):
    settings: Settings = Settings()
    seed: str  # the final's
    cookie_key: str
    address: str = "http://127.0.0.1:8000/"  # where it last listened
    closed_for_good: bool = False  # since the final shows its deals, and then its seed
    final_seconds: float = 0.0  # that the final has played

    @property
    def seed_hash(self) -> str:
        return sha256(self.seed.encode()).hexdigest()

    @property
    def url(self) -> str:
        return (self.settings.public_url or self.address).rstrip("/") + "/"


def is_contest(db: Database) -> bool:
    return "contest" in db.table_names()


def set_up(db: Database) -> Contest:
    """The stored contest, or a new one. Its site shows every run, so there may be no others."""
    with writing(db):
        if others := [run.id for run in runs.list_runs(db) if "contest" not in run.options]:
            remedy = (
                f"Drop it with `arena forget {others[0]}`."
                if is_contest(db)
                else "Give the contest a file of its own, as in --db results/contest.db."
            )
            raise ArenaError(
                f"Run {others[0]} in this database is not the contest's, and its site would "
                f"show that run to everyone. {remedy}"
            )
        _migrations.apply(db)
        if not db.table("contest").count:
            new = Contest(seed=seeds.new_seed(), cookie_key=secrets.token_hex(32))
            db.execute("INSERT INTO contest VALUES (?)", [as_json(new)])
        return load(db)


@contextmanager
def open_contest(path: Path, access: Access = "read") -> Iterator[Database]:
    """Of a contest that has been set up."""
    with open_database(path, access) if has_results(path) else nullcontext() as db:
        if db is None or not is_contest(db):
            raise ArenaError(
                f"{path} holds no contest. `arena contest serve` starts one; or check --db."
            )
        yield db


def close_entries(db: Database) -> None:
    with writing(db):
        settings = load(db).settings
        if not settings.closed:
            settings = msgspec.structs.replace(settings, closes=datetime.now(UTC))
        change(db, settings=settings, closed_for_good=True)


def load(db: Database) -> Contest:
    (state,) = db.execute("SELECT state FROM contest").fetchone()
    return msgspec.json.decode(state, type=Contest)


def change(db: Database, **values: Any) -> Contest:
    with writing(db):
        contest = msgspec.structs.replace(load(db), **values)
        db.execute("UPDATE contest SET state = ?", [as_json(contest)])
    return contest


def ladder_run(db: Database) -> Run | None:
    return next((run for run in reversed(runs.list_runs(db)) if run.is_ladder), None)


def final_run(db: Database) -> Run | None:
    return next((run for run in runs.list_runs(db) if run.options.get("contest") == "final"), None)
