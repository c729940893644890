"""All of a contest's SQL. This module holds the contest's one row of state, and finds its runs."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from sqlite_utils import Database

from arena.contest.settings import Settings
from arena.errors import ArenaError
from arena.records import seeds
from arena.results.kinds import FinalKind, LadderKind
from arena.results.store import runs
from arena.results.store.database import Access, has_results, open_database, writing
from arena.results.store.runs import Run, as_json


class Contest(Struct, frozen=True, kw_only=True):
    """A contest's own record in its database: its settings, secrets and its final's progress."""

    settings: Settings = Settings()
    seed: str  # of the final
    cookie_key: str
    address: str = "http://127.0.0.1:8000/"  # where the server last listened
    closed_for_good: bool = False  # entries cannot reopen, because the final shows its deals
    final_seconds: float = 0.0  # how long the final has played

    @property
    def seed_hash(self) -> str:
        return sha256(self.seed.encode()).hexdigest()

    @property
    def url(self) -> str:
        return (self.settings.public_url or self.address).rstrip("/") + "/"


def is_contest(db: Database) -> bool:
    return db.execute("SELECT 1 FROM contest").fetchone() is not None


def set_up(db: Database) -> Contest:
    """Return the contest that is stored in `db`, or create one.

    Raise `ArenaError` if the database already holds games from outside a contest, because the
    contest's web site would show them.
    """
    with writing(db):
        if others := [run.id for run in runs.list_runs(db) if not run.kind.is_contest]:
            remedy = (
                f"Delete it with `arena forget {others[0]}`."
                if is_contest(db)
                else "Give the contest a file of its own, as in --db results/contest.db."
            )
            raise ArenaError(
                f"Run {others[0]} in this database does not belong to the contest, and the "
                f"contest's site would show that run to everyone. {remedy}"
            )
        if not is_contest(db):
            new = Contest(seed=seeds.new_seed(), cookie_key=secrets.token_hex(32))
            db.execute("INSERT INTO contest VALUES (?)", [as_json(new)])
        return load(db)


@contextmanager
def open_contest(path: Path, access: Access = "read") -> Iterator[Database]:
    """Open a contest's database. Raise `ArenaError` if the file holds no contest."""
    with open_database(path, access) if has_results(path) else nullcontext() as db:
        if db is None or not is_contest(db):
            raise ArenaError(
                f"{path} holds no contest. Check --db, or start one with `arena contest serve`."
            )
        yield db


def close_entries(db: Database) -> None:
    """Stop the contest from accepting uploads, unless it has stopped already. This is permanent."""
    with writing(db):
        settings = load(db).settings
        if not settings.closed:
            settings = msgspec.structs.replace(settings, closes=datetime.now(UTC))
        change(db, settings=settings, closed_for_good=True)


def load(db: Database) -> Contest:
    (state,) = db.execute("SELECT state FROM contest").fetchone()
    return msgspec.json.decode(state, type=Contest)


def change(db: Database, **values: Any) -> Contest:
    """Set the stored contest's fields that are named in `values`, and return the new `Contest`."""
    with writing(db):
        contest = msgspec.structs.replace(load(db), **values)
        db.execute("UPDATE contest SET state = ?", [as_json(contest)])
    return contest


def ladder_run(db: Database) -> Run | None:
    return next((r for r in reversed(runs.list_runs(db)) if isinstance(r.kind, LadderKind)), None)


def final_rounds(db: Database) -> list[Run]:
    """Return the stored run of each round of the contest's final that has begun, in order."""
    return [run for run in runs.list_runs(db) if isinstance(run.kind, FinalKind)]


def final_is_over(db: Database) -> bool:
    rounds = final_rounds(db)
    return bool(rounds and rounds[-1].finished and not rounds[-1].kind_as(FinalKind).advancing)
