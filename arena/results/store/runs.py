"""Runs: their settings, their bots and their tables."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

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
from arena.records.seeds import RunKind, table_key
from arena.results.store.database import NoResults, now, writing
from arena.results.store.limits import limit_columns, limits_in
from arena.results.store.pruning import drop_games
from arena.results.store.versions import entrants_by_id, version_ids
from arena.text import suggestion


class Run(Struct, kw_only=True):
    id: int = 0  # given when it is stored
    kind: RunKind
    label: str | None = None
    started: str = ""
    finished: str | None = None
    seed: str
    rules: Rules
    players: int
    deals: int
    limits: Limits
    sandbox: tuple[str, ...]
    options: dict[str, Any] = {}
    release: str = __version__

    @property
    def alone(self) -> bool:
        """Whether it is rated by itself. Only tournaments are ever pooled."""
        return self.kind != "tournament" or bool(self.options.get("alone"))

    @property
    def is_ladder(self) -> bool:
        """A contest's: bots come and go, and tables are played as deep as their doubt asks."""
        return self.options.get("contest") == "ladder"

    def fits(self, rules: Rules | None, players: int | None) -> bool:
        """None stands for any."""
        return rules in (None, self.rules) and players in (None, self.players)


class Entry(Struct, frozen=True):
    """One bot in one run. It has no `entrant` if its files could not be read."""

    name: str
    entrant: Entrant | None
    benched: Cause | None = None
    time: TimeUsed = msgspec.field(default_factory=TimeUsed)
    dismissed: bool = False  # it left while the run went on

    @property
    def plays(self) -> bool:
        return self.benched is None and not self.dismissed


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def add_run(db: Database, run: Run) -> Run:
    row = msgspec.structs.asdict(run) | limit_columns(run.limits) | {"started": now()}
    row |= {"rules": run.rules.key} | {key: as_json(row[key]) for key in ("sandbox", "options")}
    del row["id"], row["limits"]
    with writing(db):
        run_id = db.table("runs").insert(row).last_rowid
    return find_run(db, str(run_id))


def add_entries(db: Database, run: Run, entries: Iterable[Entry]) -> None:
    """Their versions are stored first. One that was dismissed is taken back."""
    ids = version_ids(db)
    with writing(db):
        db.conn.executemany(
            "INSERT INTO entries (run_id, bot, version_id, cause, benched, exception, origin) "
            "VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (run_id, version_id) "
            "DO UPDATE SET dismissed = 0",
            [(run.id, e.name, e.entrant and ids[e.entrant], *_columns(e.benched)) for e in entries],
        )


def dismiss_entry(db: Database, run: Run, bot: Entrant) -> None:
    with writing(db):
        db.execute(
            "UPDATE entries SET dismissed = 1 WHERE run_id = ? AND version_id = "
            "(SELECT id FROM versions WHERE bot = ? AND version = ?)",
            [run.id, bot.name, bot.version],
        )


def add_tables(db: Database, run: Run, tables: Iterable[tuple[Lineup, bytes]]) -> list[Table]:
    """Add to a run's schedule each lineup, with its stream of deals."""
    ids, added = version_ids(db), {}
    with writing(db):
        for lineup, stream in tables:
            key = table_key(stream, run.rules, lineup)
            db.conn.execute("INSERT OR IGNORE INTO tables VALUES (NULL, ?, ?)", (key, stream))
            (table_id,) = db.conn.execute("SELECT id FROM tables WHERE key = ?", (key,)).fetchone()
            db.conn.executemany(
                "INSERT OR IGNORE INTO places VALUES (?, ?, ?)",
                [(table_id, place, ids[bot]) for place, bot in enumerate(lineup)],
            )
            db.conn.execute(
                "INSERT OR IGNORE INTO run_tables (table_id, run_id) VALUES (?, ?)",
                (table_id, run.id),
            )
            added[table_id] = lineup, stream
    return _tables(db, run, added)


def depths_of(db: Database, run: Run) -> dict[int, int]:
    """By table id, the deals that the run has asked for."""
    query = "SELECT table_id, coalesce(deals, ?) FROM run_tables WHERE run_id = ?"
    return dict(db.execute(query, [run.deals, run.id]).fetchall())


def set_depths(db: Database, run: Run, depths: Mapping[int, int]) -> None:
    """Give tables, by id, a number of deals of their own in place of the run's."""
    with writing(db):
        db.conn.executemany(
            "UPDATE run_tables SET deals = ? WHERE table_id = ? AND run_id = ?",
            [(deals, table_id, run.id) for table_id, deals in depths.items()],
        )


def update_run(db: Database, run: Run) -> None:
    """Store the parts of a run that change while it plays."""
    changes = {"deals": run.deals, "finished": run.finished}
    changes |= {"sandbox": as_json(run.sandbox), "options": as_json(run.options)}
    with writing(db):
        db.table("runs").update(run.id, changes)


def check_seed(db: Database, kind: RunKind, seed: str, limits: Limits) -> None:
    """A seed's games are stored once, so they cannot be played again under other limits."""
    for run in list_runs(db):
        if (run.kind, run.seed) == (kind, seed) and not run.limits.same_games(limits):
            bank = " and no --game-time" if run.limits.game_time is None else ""
            raise ArenaError(
                f"Run {run.id} used this seed with other limits: {' '.join(run.limits.as_flags())}"
                f"{bank}. Use those limits or another seed, or drop that run with "
                f"`arena forget {run.id}`."
            )


def list_runs(db: Database) -> list[Run]:
    """Oldest first."""
    return [_run(row) for row in db.table("runs").rows_where(order_by="id")]


def find_run(db: Database, id_or_label: str) -> Run:
    """Of several runs with one label, the latest."""
    runs = list_runs(db)
    for run in reversed(runs):
        if id_or_label in (str(run.id), run.label):
            return run
    hint = suggestion(id_or_label, {run.label for run in runs if run.label})
    raise NoResults(f"There is no run {id_or_label!r}.{hint} `arena runs` lists them.")


def latest_tournament(db: Database, rules: Rules | None = None, players: int | None = None) -> Run:
    for run in reversed(list_runs(db)):
        if run.kind == "tournament" and run.fits(rules, players):
            return run
    under = f" under the {rules.name} rules" if rules else ""
    seats = f" at {players} seats" if players else ""
    raise NoResults(
        f"No tournament{under}{seats} is stored. Run `arena tournament`; "
        "`arena runs` lists what there is."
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
    benched: dict[int, set[Entrant]] = {}
    for run_id, name, version in db.execute(
        "SELECT run_id, entries.bot, version FROM entries JOIN versions ON id = version_id "
        "WHERE benched IS NOT NULL"
    ):
        benched.setdefault(run_id, set()).add(Entrant(name, version))
    return benched


def lineups(db: Database, *runs: Run) -> dict[int, Lineup]:
    """By table id: the tables of these runs, or with none given, all tables."""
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
    """How many games each run played itself."""
    return dict(db.execute("SELECT run_id, sum(games) FROM tallies GROUP BY run_id").fetchall())


def deals_by_table(db: Database, run: Run) -> dict[int, int]:
    """By table id, the deals that this run has played."""
    query = "SELECT table_id, games / ? FROM tallies WHERE run_id = ?"
    return dict(db.execute(query, [run.players, run.id]).fetchall())


def runs_relying_on(db: Database, run: Run) -> list[int]:
    """Other runs that count games of this one as their own: the same seed, or an --update."""
    rows = db.execute(
        "SELECT DISTINCT run_tables.run_id FROM tallies JOIN run_tables USING (table_id) "
        "WHERE tallies.run_id = :run AND run_tables.run_id != :run ORDER BY 1",
        {"run": run.id},
    )
    return [run_id for (run_id,) in rows]


def forget_run(db: Database, run: Run) -> None:
    """Drop a run and the games that it played. Versions of bots stay."""
    with writing(db):
        for other in runs_relying_on(db, run):
            db.table("runs").update(other, {"finished": None})
        drop_games(db, "run_id", run.id)
        for table in ("run_tables", "entries"):
            db.execute(f"DELETE FROM {table} WHERE run_id = ?", [run.id])
        db.execute("DELETE FROM places WHERE table_id NOT IN (SELECT table_id FROM run_tables)")
        db.execute("DELETE FROM tables WHERE id NOT IN (SELECT table_id FROM run_tables)")
        db.table("runs").delete(run.id)


def _streams(db: Database, run: Run) -> dict[int, bytes]:
    query = "SELECT id, stream FROM tables JOIN run_tables ON table_id = id WHERE run_id = ?"
    return dict(db.execute(query, [run.id]).fetchall())


def _tables(db: Database, run: Run, by_id: Mapping[int, tuple[Lineup, bytes]]) -> list[Table]:
    uses = Counter(_streams(db, run).values())
    return [Table(id, bots, stream, uses[stream] > 1) for id, (bots, stream) in by_id.items()]


def _columns(cause: Cause | None) -> tuple[str | None, ...]:
    return msgspec.structs.astuple(cause) if cause else (None,) * 4


def _run(row: dict[str, Any]) -> Run:
    row |= {key: msgspec.json.decode(row[key]) for key in ("sandbox", "options")}
    return msgspec.convert(
        row | {"rules": Rules.from_key(row["rules"]), "limits": limits_in(row)}, Run
    )
