"""Stores the search of `arena tune`: one row for each set of values tried, but not the games."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import groupby

import msgspec
from msgspec import Struct
from sqlite_utils import Database

from arena.records.params import Values
from arena.results.store import schema
from arena.results.store.database import writing
from arena.results.store.runs import Run, as_json


class Candidate(Struct, frozen=True):
    """One set of values for a bot's parameters that `arena tune` tried, with the score it got."""

    values: Values
    point: list[float]  # the same values, in the optimiser's coordinates
    score: float
    games: int


Round = list[Candidate]


@contextmanager
def scratch_database() -> Iterator[Database]:
    """Open an empty in-memory database, for games that are scored but not kept."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        db = Database(connection)
        schema.migrations.apply(db)
        yield db


def add_round(db: Database, run: Run, number: int, candidates: Sequence[Candidate]) -> None:
    rows = [(as_json(one.values), as_json(one.point), one.score, one.games) for one in candidates]
    with writing(db):
        db.conn.executemany(
            "INSERT INTO candidates VALUES (?, ?, ?, ?, ?, ?)",
            [(run.id, number, *row) for row in rows],
        )


def rounds_of(db: Database, run: Run) -> list[Round]:
    decode = msgspec.json.decode
    rows = db.execute(
        "SELECT round, params, point, score, games FROM candidates WHERE run_id = ? ORDER BY rowid",
        [run.id],
    )
    return [
        [Candidate(decode(values), decode(point), *rest) for _, values, point, *rest in group]
        for _, group in groupby(rows, key=lambda row: row[0])
    ]
