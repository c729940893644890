"""Reads and writes the class's tables in the results database."""

from collections.abc import Iterable, Mapping

import msgspec
from sqlite_utils import Database

from arena.classroom.assignment import Assignment
from arena.classroom.code_reading import CodeFacts
from arena.records.bots import Entrant
from arena.records.games import StoredGame
from arena.records.matches import Table
from arena.results.store.database import writing
from arena.results.store.games import GameReader
from arena.results.store.runs import as_json


def load_assignments(db: Database) -> list[Assignment]:
    rows = db.execute("SELECT record FROM assignments ORDER BY id")
    return [msgspec.json.decode(record, type=Assignment) for (record,) in rows]


def save_assignment(db: Database, assignment: Assignment) -> None:
    with writing(db):
        db.execute(
            "INSERT OR REPLACE INTO assignments VALUES (?, ?)", [assignment.id, as_json(assignment)]
        )


def load_code_facts(db: Database, versions: Iterable[str]) -> dict[str, CodeFacts]:
    """Return the stored code fingerprints and copy checks of the bot `versions`, by version.

    A version whose code has not been read yet is left out.
    """
    rows = db.execute(
        "SELECT version, record FROM code_facts WHERE version IN (SELECT value FROM json_each(?))",
        [as_json(list(versions))],
    )
    return {version: msgspec.json.decode(record, type=CodeFacts) for version, record in rows}


def save_code_facts(db: Database, facts: Mapping[str, CodeFacts]) -> None:
    with writing(db):
        db.conn.executemany(
            "INSERT OR REPLACE INTO code_facts VALUES (?, ?)",
            [(version, as_json(found)) for version, found in facts.items()],
        )


def uses_pseudonyms(db: Database) -> bool | None:
    """Return whether the results web site hides students' names behind pseudonyms.

    Return None if the class has never had pseudonyms.
    """
    row = db.execute("SELECT value FROM class_settings WHERE name = 'pseudonyms'").fetchone()
    return row[0] == "on" if row else None


def set_pseudonyms(db: Database, on: bool) -> None:
    with writing(db):
        db.execute(
            "INSERT OR REPLACE INTO class_settings VALUES ('pseudonyms', ?)",
            ["on" if on else "off"],
        )


def first_losses(
    db: Database, table: Table, deals: range, bot: Entrant, count: int
) -> list[StoredGame]:
    """Return the first `count` games in `deals` that `bot` lost at `table`, in order of deal."""
    return GameReader(db).select(
        "table_id = :table AND deal < :deals AND NOT instr(winners, instr(seating, :place) - 1) "
        "ORDER BY deal, rotation LIMIT :count",
        {
            "table": table.id,
            "deals": len(deals),
            "place": str(table.lineup.index(bot)),
            "count": count,
        },
    )
