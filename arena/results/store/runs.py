"""Stores and reads runs, with their settings, their bots and their tables."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from sqlite_utils import Database

from arena import __version__
from arena.errors import ArenaError
from arena.game.rules import Rules
from arena.records.bots import Entrant, Lineup
from arena.records.causes import Cause
from arena.records.limits import Limits, TimeUsed
from arena.records.matches import Table
from arena.records.seeds import table_key
from arena.results.kinds import Kind, RunKind
from arena.results.store.database import NoResults, now, writing
from arena.results.store.limits import limit_columns, limits_in
from arena.results.store.pruning import drop_games
from arena.results.store.versions import entrants_by_id, version_ids
from arena.text import suggestion

_K = TypeVar("_K", bound=Kind)


class Run(Struct, kw_only=True):
    """A stored tournament, comparison or other series of games, with its settings."""

    id: int = 0  # given when the run is stored
    kind: RunKind
    label: str | None = None
    started: str = ""
    finished: str | None = None
    seed: str
    rules: Rules
    players: int
    deals: int  # deals per table, except at tables that have their own number
    limits: Limits
    sandbox: tuple[str, ...]
    release: str = __version__

    def kind_as(self, expected: type[_K]) -> _K:
        """Return the settings specific to this kind of run, which must be of type `expected`."""
        assert isinstance(self.kind, expected)
        return self.kind

    def fits(self, rules: Rules | None, players: int | None) -> bool:
        """Return whether the run has these `rules` and number of `players`. None matches any."""
        return rules in (None, self.rules) and players in (None, self.players)


class Entry(Struct, frozen=True):
    """The record of one bot's participation in a run, such as a tournament.

    `entrant`, the bot's name and version, is None if its files could not be read.
    """

    name: str
    entrant: Entrant | None
    benched: Cause | None = None
    time: TimeUsed = msgspec.field(default_factory=TimeUsed)
    dismissed: bool = False  # the bot was withdrawn during the run

    @property
    def plays(self) -> bool:
        return self.benched is None and not self.dismissed


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def add_run(db: Database, run: Run) -> Run:
    row = msgspec.structs.asdict(run) | limit_columns(run.limits) | {"started": now()}
    row |= {"rules": run.rules.key, "kind": run.kind.family} | _changing_columns(run)
    del row["id"], row["limits"]
    with writing(db):
        run_id = db.table("runs").insert(row).last_rowid
    return find_run(db, str(run_id))


def add_entries(db: Database, run: Run, entries: Iterable[Entry]) -> None:
    """Add bots to a run, or put withdrawn bots back. Their versions must be stored already."""
    ids = version_ids(db)
    with writing(db):
        db.conn.executemany(
            "INSERT INTO entries (run_id, bot, version_id, cause, benched, exception, origin) "
            "VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (run_id, version_id) "
            "DO UPDATE SET dismissed = 0",
            [(run.id, e.name, e.entrant and ids[e.entrant], *_columns(e.benched)) for e in entries],
        )


def set_dismissed(db: Database, run: Run, bot: Entrant, *, dismissed: bool) -> None:
    """Take `bot` out of the results of `run` if `dismissed` is true, or else put it back.

    The bot's games stay stored.
    """
    with writing(db):
        db.execute(
            "UPDATE entries SET dismissed = ? WHERE run_id = ? AND version_id = "
            "(SELECT id FROM versions WHERE bot = ? AND version = ?)",
            [dismissed, run.id, bot.name, bot.version],
        )


def add_tables(db: Database, run: Run, tables: Iterable[tuple[Lineup, bytes]]) -> list[Table]:
    """Add tables to a run's schedule. Each is given as its bots and the secret seed of its deals.

    Raise `ArenaError` if another run has one of these tables with other time or memory limits.
    """
    added = {}
    with writing(db):
        for lineup, stream in tables:
            table_id = add_table(db, run, table_key(stream, run.rules, lineup), lineup, stream)
            added[table_id] = lineup, stream
        for other in _runs_sharing_tables(db, run):
            check_same_limits(other, run.limits)
    return _tables(db, run, added)


def add_table(db: Database, run: Run, key: str, lineup: Lineup, stream: bytes) -> int:
    """Put one table on a run's schedule, and return its id. Call this inside `writing`.

    `lineup` is the table's bots, and `stream` is the secret seed of its deals. If a table with the
    same `key` (see `table_key`) is stored already, that table is reused.
    """
    db.conn.execute("INSERT OR IGNORE INTO tables VALUES (NULL, ?, ?)", (key, stream))
    table_id: int = db.conn.execute("SELECT id FROM tables WHERE key = ?", (key,)).fetchone()[0]
    db.conn.executemany(
        "INSERT OR IGNORE INTO places SELECT ?, ?, id FROM versions WHERE bot = ? AND version = ?",
        [(table_id, place, bot.name, bot.version) for place, bot in enumerate(lineup)],
    )
    db.conn.execute(
        "INSERT OR IGNORE INTO run_tables (table_id, run_id) VALUES (?, ?)", (table_id, run.id)
    )
    return table_id


def depths_of(db: Database, run: Run) -> dict[int, int]:
    """Return the number of deals that the run has asked for at each table, by table id."""
    query = "SELECT table_id, coalesce(deals, ?) FROM run_tables WHERE run_id = ?"
    return dict(db.execute(query, [run.deals, run.id]).fetchall())


def set_depths(db: Database, run: Run, depths: Mapping[int, int]) -> None:
    """Set how many deals the run wants at each of these tables. `depths` is keyed by table id."""
    with writing(db):
        db.conn.executemany(
            "UPDATE run_tables SET deals = ? WHERE table_id = ? AND run_id = ?",
            [(deals, table_id, run.id) for table_id, deals in depths.items()],
        )


def update_run(db: Database, run: Run) -> None:
    """Save to `db` the fields of `run` that can change while its games are being played."""
    with writing(db):
        db.table("runs").update(run.id, _changing_columns(run))


def check_same_limits(earlier: Run, limits: Limits) -> None:
    """Raise `ArenaError` if the time and memory `limits` differ from those of the run `earlier`.

    `earlier` is a stored run whose games would be reused.
    """
    if not earlier.limits.same_games(limits):
        bank = " and no --game-time" if earlier.limits.game_time is None else ""
        raise ArenaError(
            f"Run {earlier.id} played these bots on this seed with other limits: "
            f"{' '.join(earlier.limits.as_flags())}{bank}. Use those limits or another seed, or "
            f"delete that run with `arena forget {earlier.id}`."
        )


def list_runs(db: Database) -> list[Run]:
    """Return every tournament, comparison and other run stored in `db`, the oldest first."""
    return [_run(row) for row in db.table("runs").rows_where(order_by="id")]


def find_run(db: Database, id_or_label: str) -> Run:
    """Return the run with this id or label. If several runs have the label, return the latest."""
    runs = list_runs(db)
    for run in reversed(runs):
        if id_or_label in (str(run.id), run.label):
            return run
    hint = suggestion(id_or_label, {run.label for run in runs if run.label})
    raise NoResults(
        f"There is no run {id_or_label!r}.{hint} Run `arena runs` to list the stored runs."
    )


def latest_tournament(db: Database, rules: Rules | None = None, players: int | None = None) -> Run:
    for run in reversed(list_runs(db)):
        if run.kind.is_rated and run.fits(rules, players):
            return run
    under = f" under the {rules.name} rules" if rules else ""
    seats = f" at {players} seats" if players else ""
    raise NoResults(
        f"No tournament{under}{seats} is stored. Run `arena tournament` to play one, or `arena "
        "runs` to list the stored runs."
    )


def entries_of(db: Database, run: Run) -> list[Entry]:
    entrants = entrants_by_id(db)
    rows = db.execute(
        "SELECT bot, version_id, dismissed, decisions, seconds, slowest, "
        "cause, benched, exception, origin FROM entries WHERE run_id = ? ORDER BY bot, version_id",
        [run.id],
    )
    return [
        Entry(
            bot,
            entrants.get(version_id),
            Cause(*cause) if cause[0] else None,
            TimeUsed(decisions, seconds, slowest),
            bool(dismissed),
        )
        for bot, version_id, dismissed, decisions, seconds, slowest, *cause in rows
    ]


def benched_by_run(db: Database) -> dict[int, set[Entrant]]:
    """Return the bots that each run benched (removed because they kept failing), by run id."""
    benched: dict[int, set[Entrant]] = {}
    for run_id, name, version in db.execute(
        "SELECT run_id, entries.bot, version FROM entries JOIN versions ON id = version_id "
        "WHERE benched IS NOT NULL"
    ):
        benched.setdefault(run_id, set()).add(Entrant(name, version))
    return benched


def lineups(db: Database, *runs: Run) -> dict[int, Lineup]:
    """Return the bots at each table of these runs, by table id. With no run, return all tables."""
    entrants = entrants_by_id(db)
    seated: dict[int, list[Entrant]] = {}
    theirs = "SELECT table_id FROM run_tables WHERE run_id IN (SELECT value FROM json_each(:runs))"
    only = f"WHERE table_id IN ({theirs})" if runs else ""
    for table_id, version_id in db.execute(
        f"SELECT table_id, version_id FROM places {only} ORDER BY table_id, place",
        {"runs": as_json([run.id for run in runs])},
    ):
        seated.setdefault(table_id, []).append(entrants[version_id])
    return {table_id: tuple(bots) for table_id, bots in seated.items()}


def tables_of(db: Database, run: Run) -> list[Table]:
    streams = _streams(db, run)
    return _tables(db, run, {id: (bots, streams[id]) for id, bots in lineups(db, run).items()})


def games_by_run(db: Database) -> dict[int, int]:
    """Return how many games each run played, by run id, without games reused from other runs."""
    return dict(db.execute("SELECT run_id, sum(games) FROM tallies GROUP BY run_id").fetchall())


def runs_relying_on(db: Database, run: Run) -> list[int]:
    """Return the ids of other runs that count this run's games, because they have its seed."""
    rows = db.execute(
        "SELECT DISTINCT run_tables.run_id FROM tallies JOIN run_tables USING (table_id) "
        "WHERE tallies.run_id = :run AND run_tables.run_id != :run ORDER BY 1",
        {"run": run.id},
    )
    return [run_id for (run_id,) in rows]


def forget_run(db: Database, run: Run) -> None:
    """Delete a run and the games that it played. The stored versions of its bots are kept."""
    with writing(db):
        for other in runs_relying_on(db, run):
            db.table("runs").update(other, {"finished": None})
        drop_games(db, "run_id", run.id)
        for table in ("run_tables", "entries"):
            db.execute(f"DELETE FROM {table} WHERE run_id = ?", [run.id])
        db.execute("DELETE FROM places WHERE table_id NOT IN (SELECT table_id FROM run_tables)")
        db.execute("DELETE FROM tables WHERE id NOT IN (SELECT table_id FROM run_tables)")
        db.table("runs").delete(run.id)


def _runs_sharing_tables(db: Database, run: Run) -> Iterator[Run]:
    shared = (
        "id != :run AND id IN (SELECT run_id FROM run_tables "
        "WHERE table_id IN (SELECT table_id FROM run_tables WHERE run_id = :run))"
    )
    return map(_run, db.table("runs").rows_where(shared, {"run": run.id}, order_by="id"))


def _streams(db: Database, run: Run) -> dict[int, bytes]:
    query = "SELECT id, stream FROM tables JOIN run_tables ON table_id = id WHERE run_id = ?"
    return dict(db.execute(query, [run.id]).fetchall())


def _tables(db: Database, run: Run, by_id: Mapping[int, tuple[Lineup, bytes]]) -> list[Table]:
    uses = Counter(_streams(db, run).values())
    return [Table(id, bots, stream, uses[stream] > 1) for id, (bots, stream) in by_id.items()]


def _changing_columns(run: Run) -> dict[str, Any]:
    as_text = {"sandbox": as_json(run.sandbox), "options": as_json(run.kind)}
    return as_text | {"deals": run.deals, "finished": run.finished}


def _columns(cause: Cause | None) -> tuple[str | None, ...]:
    return msgspec.structs.astuple(cause) if cause else (None,) * 4


def _run(row: dict[str, Any]) -> Run:
    row["kind"], row["sandbox"] = map(msgspec.json.decode, (row["options"], row["sandbox"]))
    return msgspec.convert(
        row | {"rules": Rules.from_key(row["rules"]), "limits": limits_in(row)}, Run
    )
