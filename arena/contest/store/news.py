"""Stores a contest's announcements, and snapshots of the ladder for its charts."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import msgspec
from sqlite_utils import Database

from arena.errors import ArenaError
from arena.results.ratings import Row
from arena.results.store.database import now, writing
from arena.results.store.runs import as_json

LONGEST_ANNOUNCEMENT: Final = 2000
MOST_SNAPSHOTS: Final = 100


class Announcement(NamedTuple):
    id: int
    posted: str  # UTC
    text: str


class Snapshot(NamedTuple):
    """A contest's live ranking as it was at one moment, kept for the history charts."""

    time: int  # seconds since 1970
    rows: list[Row]


def announce(db: Database, text: str) -> None:
    if not 0 < len(text.strip()) <= LONGEST_ANNOUNCEMENT:
        raise ArenaError(f"An announcement must have 1 to {LONGEST_ANNOUNCEMENT:,} characters.")
    with writing(db):
        db.execute("INSERT INTO announcements VALUES (NULL, ?, ?)", [now(), text.strip()])


def announcements(db: Database) -> list[Announcement]:
    """Return all notices that the organiser has posted on the contest's site, the newest first."""
    return [
        Announcement(*row) for row in db.execute("SELECT * FROM announcements ORDER BY id DESC")
    ]


def add_snapshot(db: Database, time: int, rows: Sequence[Row]) -> None:
    """Store `rows`, the contest's live ranking at the Unix time `time`, for the history charts.

    If there are too many snapshots, delete the snapshot whose two neighbours are closest in time.
    """
    with writing(db):
        db.execute("INSERT OR REPLACE INTO ladder_history VALUES (?, ?)", [time, as_json(rows)])
        times = [time for (time,) in db.execute("SELECT time FROM ladder_history ORDER BY time")]
        if len(times) > MOST_SNAPSHOTS:
            crowded = min(range(1, len(times) - 1), key=lambda i: times[i + 1] - times[i - 1])
            db.execute("DELETE FROM ladder_history WHERE time = ?", [times[crowded]])


def snapshots(db: Database) -> list[Snapshot]:
    rows = db.execute("SELECT time, rows FROM ladder_history ORDER BY time")
    return [Snapshot(time, msgspec.json.decode(text, type=list[Row])) for time, text in rows]


def last_snapshot_time(db: Database) -> int:
    """Return the Unix time at which the contest's ranking was last saved for charts, or 0."""
    return int(db.execute("SELECT coalesce(max(time), 0) FROM ladder_history").fetchone()[0])
