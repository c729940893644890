"""Defines the database tables as a list of migrations.

Never edit a migration that has been released. Add a new one instead.
"""

import json
from typing import Final

from sqlite_utils import Database, Migrations

from arena.game.rules import Rules
from arena.results.store import class_schema, contest_schema, format1

APPLICATION_ID: Final = int.from_bytes(b"Pg1A")
VERSION: Final = 3

migrations: Final = Migrations("arena")

_FIRST: Final = """
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,           -- tournament, compare or grade
    label TEXT,
    started TEXT NOT NULL,        -- UTC
    finished TEXT,                -- NULL until its whole schedule is stored
    seed TEXT NOT NULL,
    rules TEXT NOT NULL,          -- JSON
    players INTEGER NOT NULL,
    deals INTEGER NOT NULL,       -- at each table
    move_time REAL NOT NULL,
    start_time REAL NOT NULL,
    memory INTEGER NOT NULL,
    sandbox TEXT NOT NULL,        -- JSON: the layers that held for all its games
    options TEXT NOT NULL,        -- JSON: what else --resume and --update need
    release TEXT NOT NULL
);
CREATE TABLE versions (
    id INTEGER PRIMARY KEY,
    bot TEXT NOT NULL,
    version TEXT NOT NULL,        -- the start of the digest
    digest TEXT NOT NULL,
    single_file INTEGER NOT NULL,
    added TEXT NOT NULL,
    recency INTEGER NOT NULL,     -- highest for the one last found in the bots folder
    UNIQUE (bot, version)
);
CREATE TABLE contents (
    sha256 TEXT PRIMARY KEY,
    content BLOB NOT NULL
);
CREATE TABLE files (
    version_id INTEGER NOT NULL REFERENCES versions(id),
    path TEXT NOT NULL,
    executable INTEGER NOT NULL,
    sha256 TEXT NOT NULL REFERENCES contents(sha256),
    PRIMARY KEY (version_id, path)
);
CREATE TABLE tags (
    bot TEXT NOT NULL,
    label TEXT NOT NULL,
    version_id INTEGER NOT NULL REFERENCES versions(id),
    PRIMARY KEY (bot, label)
);
CREATE TABLE entries (
    run_id INTEGER NOT NULL REFERENCES runs(id),
    bot TEXT NOT NULL,
    version_id INTEGER REFERENCES versions(id),  -- NULL if its files could not be read
    benched TEXT,                 -- why
    decisions INTEGER NOT NULL DEFAULT 0,
    seconds REAL NOT NULL DEFAULT 0,
    slowest REAL NOT NULL DEFAULT 0,
    output_kept INTEGER NOT NULL DEFAULT 0,      -- characters
    UNIQUE (run_id, version_id)
);
CREATE TABLE tables (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,     -- a hash of the seed, the rules and the bots
    stream BLOB NOT NULL          -- as secret as the seed: the deals come from it
);
CREATE TABLE places (
    table_id INTEGER NOT NULL REFERENCES tables(id),
    place INTEGER NOT NULL,
    version_id INTEGER NOT NULL REFERENCES versions(id),
    PRIMARY KEY (table_id, place)
) WITHOUT ROWID;
CREATE INDEX places_by_version ON places (version_id);
CREATE TABLE run_tables (
    table_id INTEGER NOT NULL REFERENCES tables(id),
    run_id INTEGER NOT NULL REFERENCES runs(id),
    PRIMARY KEY (table_id, run_id)
) WITHOUT ROWID;
CREATE INDEX run_tables_by_run ON run_tables (run_id);
CREATE TABLE games (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id INTEGER NOT NULL REFERENCES runs(id),
    table_id INTEGER NOT NULL REFERENCES tables(id),
    deal INTEGER NOT NULL,
    rotation INTEGER NOT NULL,
    seating TEXT NOT NULL,        -- a digit for each seat: the place of the bot that sat there
    hands TEXT NOT NULL,
    upcard TEXT,
    ending TEXT NOT NULL,
    winners TEXT NOT NULL,        -- a digit for each seat that shares the point
    tricks INTEGER NOT NULL,
    log BLOB NOT NULL,            -- two bytes an event; `arena export` spells them out
    UNIQUE (table_id, deal, rotation)
);
CREATE TABLE faults (
    game_id INTEGER NOT NULL REFERENCES games(id),
    seat INTEGER NOT NULL,
    version_id INTEGER NOT NULL REFERENCES versions(id),
    kind TEXT NOT NULL,
    strike INTEGER NOT NULL,      -- whether it counts towards the bench
    detail TEXT NOT NULL,
    PRIMARY KEY (game_id, seat)
);
CREATE INDEX faults_by_version ON faults (version_id, game_id);
CREATE TABLE output (
    game_id INTEGER NOT NULL REFERENCES games(id),
    event INTEGER NOT NULL,       -- the event that followed it, from 0
    seat INTEGER NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX output_by_game ON output (game_id);
CREATE TABLE tallies (
    table_id INTEGER NOT NULL REFERENCES tables(id),
    run_id INTEGER NOT NULL REFERENCES runs(id),
    games INTEGER NOT NULL,
    deals TEXT NOT NULL,          -- JSON: the [start, stop) ranges of stored deal numbers
    sums TEXT NOT NULL,           -- JSON: written with the games, and always equal to their sums
    PRIMARY KEY (table_id, run_id)
);
CREATE TABLE ratings (
    rules TEXT NOT NULL,
    players INTEGER NOT NULL,
    rank INTEGER NOT NULL,
    rank_best INTEGER NOT NULL,
    rank_worst INTEGER NOT NULL,
    bot TEXT NOT NULL,
    version TEXT NOT NULL,
    rating REAL NOT NULL,
    mu REAL NOT NULL,
    sigma REAL NOT NULL,
    score REAL NOT NULL,
    score_low REAL NOT NULL,
    score_high REAL NOT NULL,
    games INTEGER NOT NULL,
    wins INTEGER NOT NULL,
    ties INTEGER NOT NULL,
    faults INTEGER NOT NULL,
    "group" INTEGER NOT NULL,
    PRIMARY KEY (rules, players, bot, version)
);
CREATE VIEW seats AS
SELECT games.id AS game_id, games.run_id, games.table_id, games.deal,
    instr(seating, place) - 1 AS seat, bot, version,
    CASE WHEN instr(winners, instr(seating, place) - 1) THEN 1.0 / length(winners) ELSE 0 END
        AS points
FROM games JOIN places USING (table_id) JOIN versions ON versions.id = places.version_id;
CREATE VIEW game_results AS
SELECT id, run_id,
    (SELECT group_concat(bot, ', ') FROM (SELECT bot FROM seats WHERE game_id = games.id
        ORDER BY seat)) AS bots,
    (SELECT group_concat(bot, ', ') FROM seats WHERE game_id = games.id AND points > 0) AS won_by,
    ending, tricks, hands, upcard
FROM games;
"""


def _execute_all(db: Database, script: str) -> None:
    for statement in script.split(";\n"):  # executescript would commit halfway
        if statement.strip():
            db.execute(statement)


@migrations()
def create_tables(db: Database) -> None:
    _execute_all(db, _FIRST)


@migrations()
def store_causes_as_kinds(db: Database) -> None:
    """Migrate `db`: add and fill columns for the kind, exception and origin of each bot fault.

    The values are parsed from the error messages in `faults.detail` and `entries.benched`. Those
    two columns are kept.
    """
    for table in ("faults", "entries"):
        for column in ("cause", "exception", "origin"):
            db.execute(f"ALTER TABLE {table} ADD COLUMN {column} TEXT")
    update = "UPDATE {} SET cause = ?, exception = ?, origin = ? WHERE rowid = ?"
    for id, kind, detail in db.execute("SELECT rowid, kind, detail FROM faults"):
        cause = format1.fault_cause(kind, detail)
        db.execute(update.format("faults"), [cause.kind, cause.exception, cause.origin, id])
    benched = "SELECT rowid, version_id, benched FROM entries WHERE benched IS NOT NULL"
    for id, version_id, detail in db.execute(benched):
        cause = format1.bench_cause(detail, readable=version_id is not None)
        db.execute(update.format("entries"), [cause.kind, cause.exception, cause.origin, id])


@migrations()
def store_game_time_and_build_time(db: Database) -> None:
    db.execute("ALTER TABLE runs ADD COLUMN game_time REAL")
    db.execute("ALTER TABLE runs ADD COLUMN build_time REAL NOT NULL DEFAULT 120")


@migrations()
def open_the_field(db: Database) -> None:
    """Migrate `db` so that each group of bots has its own deal count, and a bot can leave a run."""
    db.execute("ALTER TABLE run_tables ADD COLUMN deals INTEGER")
    db.execute("ALTER TABLE entries ADD COLUMN dismissed INTEGER NOT NULL DEFAULT 0")


@migrations()
def correct_derived_figures(db: Database) -> None:
    """Correct two errors in databases of format 1.

    The stored ratings counted games that came after a missing deal. The column `slowest`, a bot's
    longest time for a move, left out moves that timed out.
    """
    with_gaps = db.execute(
        "SELECT rules, players FROM tallies JOIN runs ON runs.id = run_id "
        "WHERE kind = 'tournament' GROUP BY table_id "
        "HAVING sum(games) < players * max(json_extract(tallies.deals, '$[#-1][1]'))"
    )
    for rules, players in set(with_gaps):  # the next tournament writes them anew
        pool = [Rules.from_key(rules).name, players]
        db.execute("DELETE FROM ratings WHERE rules = ? AND players = ?", pool)
    db.execute(
        "UPDATE entries SET slowest = max(slowest, (SELECT move_time FROM runs WHERE id = run_id)) "
        "WHERE (run_id, version_id) IN (SELECT run_id, version_id FROM faults "
        "CROSS JOIN games ON id = game_id WHERE cause = 'move_time')"
    )


@migrations()
def store_parameters(db: Database) -> None:
    """Migrate `db` so that it can hold bots' parameter values, and the scores from `arena tune`."""
    db.execute("ALTER TABLE versions ADD COLUMN params TEXT NOT NULL DEFAULT '{}'")
    db.execute(
        """CREATE TABLE candidates (
    run_id INTEGER NOT NULL REFERENCES runs(id) ON DELETE CASCADE,
    round INTEGER NOT NULL,       -- from 1
    params TEXT NOT NULL,         -- JSON
    point TEXT NOT NULL,          -- JSON: the same, as the optimiser has them
    score REAL NOT NULL,
    games INTEGER NOT NULL
)"""
    )


@migrations()
def store_more_limits(db: Database) -> None:
    """Migrate `db`: give runs a JSON column for the limits on bots that have no column yet.

    An example is the increment, the thinking time that a bot gains with each move.
    """
    db.execute("ALTER TABLE runs ADD COLUMN more_limits TEXT NOT NULL DEFAULT '{}'")


@migrations()
def store_kinds_as_tagged_values(db: Database) -> None:
    """Migrate `db`: rewrite each run's options as JSON whose key `type` names the kind of run."""
    for id, family, text in db.execute("SELECT id, kind, options FROM runs").fetchall():
        options = json.loads(text)
        options["type"] = options.pop("contest", family)
        for side in ("new", "old") if family == "compare" else ():
            name, _, version = options[side].rpartition("@")
            options[side] = {"name": name, "version": version}
        db.execute("UPDATE runs SET options = ? WHERE id = ?", [json.dumps(options), id])


@migrations()
def mark_provisional_and_house_bots(db: Database) -> None:
    for column in ("provisional", "house"):
        db.execute(f"ALTER TABLE ratings ADD COLUMN {column} INTEGER NOT NULL DEFAULT 0")


@migrations()
def forgive_overdrawn_banks(db: Database) -> None:
    """Migrate stored faults so that running out of a game's total time never removes a bot.

    The bot still loses the game in which its time ran out.
    """
    db.execute("UPDATE faults SET strike = 0 WHERE cause = 'game_time'")


@migrations()
def store_shared_notes(db: Database) -> None:
    """Add a column that marks bots that share data between games, and must play one at a time."""
    db.execute("ALTER TABLE versions ADD COLUMN shared_notes TEXT")


@migrations()
def create_contest_tables(db: Database) -> None:
    _execute_all(db, contest_schema.FIRST)


@migrations()
def store_practice_and_history(db: Database) -> None:
    """Migrate `db`: add a contest's practice games, draft bots, announcements and rank history.

    Also make an upload's comparison refer to the earlier upload by its id.
    """
    _execute_all(db, contest_schema.PRACTICE_AND_HISTORY)


@migrations()
def name_house_bots_in_runs(db: Database) -> None:
    db.execute(
        "UPDATE runs SET options = json_set(options, '$.house', "
        "(SELECT json_group_array(name) FROM accounts WHERE house)) "
        "WHERE json_extract(options, '$.type') IN ('ladder', 'final')"
    )


@migrations()
def store_fetched_seeds(db: Database) -> None:
    """Migrate `db` to hold the random seed that a contestant's bot had in each downloaded game.

    Fetched games do not come with the secret from which that seed could be computed.
    """
    db.execute(
        """CREATE TABLE fetched_seeds (
    game_id INTEGER PRIMARY KEY REFERENCES games(id) ON DELETE CASCADE,
    seat INTEGER NOT NULL,
    seed INTEGER NOT NULL
)"""
    )


@migrations()
def create_class_tables(db: Database) -> None:
    _execute_all(db, class_schema.TABLES)
    class_schema.move_gradebooks_into_assignments(db)
