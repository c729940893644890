"""Reads the tallies that ratings rest on. The cost follows the tables, not the games."""

from collections.abc import Iterable, Mapping
from typing import Any, Final

import msgspec
from sqlite_utils import Database

from arena.game.rules import Rules
from arena.records.bots import Lineup
from arena.records.tally import Tally
from arena.results.store.database import snapshot, writing
from arena.results.store.runs import Run, as_json, lineups

_tallies: Final = msgspec.json.Decoder(Tally)

# A table's games are not rated if the last run to schedule it benched one of its bots.
BENCHED_TABLES: Final = """
    SELECT places.table_id FROM entries CROSS JOIN places USING (version_id)
    WHERE benched IS NOT NULL
        AND entries.run_id = (SELECT max(run_id) FROM run_tables WHERE table_id = places.table_id)
"""


def rated_evidence(db: Database, rules: Rules, players: int) -> dict[Lineup, Tally]:
    """All tournament games under these rules at this table size, less those of benched bots."""
    with snapshot(db):
        rows = db.execute(
            "SELECT table_id, sums FROM tallies JOIN runs ON runs.id = run_id "
            "WHERE kind = 'tournament' AND rules = ? AND players = ? "
            f"AND table_id NOT IN ({BENCHED_TABLES})",
            [as_json(rules), players],
        )
        return _by_lineup(rows, lineups(db))


def run_evidence(db: Database, run: Run) -> dict[Lineup, Tally]:
    """The games at a run's tables, with those that it took over from other runs of its seed.

    Tables of benched bots are included.
    """
    with snapshot(db):
        rows = db.execute(
            "SELECT table_id, sums FROM run_tables JOIN tallies USING (table_id) "
            "WHERE run_tables.run_id = ? AND json_extract(deals, '$[0][0]') < ?",
            [run.id, run.deals],
        )
        return _by_lineup(rows, lineups(db, run))


def save_ratings(db: Database, rules: Rules, players: int, rows: Iterable[dict[str, Any]]) -> None:
    """Keep the current table for people who read the database. The arena itself refits it."""
    pool = {"rules": rules.name, "players": players}
    with writing(db):
        db.table("ratings").delete_where("rules = :rules AND players = :players", pool)
        db.table("ratings").insert_all(pool | row for row in rows)


def _by_lineup(rows: Iterable[Any], seated: Mapping[int, Lineup]) -> dict[Lineup, Tally]:
    evidence: dict[Lineup, Tally] = {}
    for table_id, sums in rows:
        tally = _tallies.decode(sums)
        known = evidence.setdefault(seated[table_id], tally)
        if known is not tally:
            known.add(tally)
    return evidence
