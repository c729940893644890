"""Stores and reads the versions of bots, with their files and tags."""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec import Struct
from sqlite_utils import Database

from arena.errors import ArenaError
from arena.records.bots import Entrant
from arena.records.params import Values, spelled_out
from arena.results.store.database import now, writing
from arena.roster.bundle import Bundle
from arena.roster.install import occupants


class Version(Struct, frozen=True):
    id: int
    entrant: Entrant
    digest: str  # empty if only its games are known, and not its files
    added: str
    tags: tuple[str, ...]
    values: Values = {}  # the parameter values given with its name, as in mybot:void=3


def save_version(db: Database, bundle: Bundle, *, present: bool) -> int:
    """Store a bot version unless it is stored already, and return its id.

    `present` says that this version is the one now in the bots folder.
    """
    bot = bundle.entrant
    with writing(db):
        row = db.execute(
            "SELECT id, digest FROM versions WHERE bot = ? AND version = ?", [bot.name, bot.version]
        ).fetchone()
        if row and not row[1]:  # it was known only from fetched games
            found = {"digest": bundle.digest, "single_file": bundle.single_file}
            db.table("versions").update(row[0], found)
        elif row and row[1] != bundle.digest:
            raise ArenaError(
                f"A different version is already stored under the id {bot}. Make any small edit "
                "to the bot, so that it gets a new id."
            )
        version_id: int = row[0] if row else _insert(db, bundle)
        if not db.execute("SELECT 1 FROM files WHERE version_id = ?", [version_id]).fetchone():
            _insert_files(db, version_id, bundle)
        if present:
            db.execute(
                "UPDATE versions SET recency = (SELECT max(recency) + 1 FROM versions), "
                "params = '{}' WHERE id = ?",
                [version_id],
            )
    return version_id


def save_without_files(db: Database, bots: Iterable[Entrant]) -> None:
    """Record `bots` in `db` by name and version hash only, as their source files are unknown."""
    db.conn.executemany(
        "INSERT OR IGNORE INTO versions (bot, version, digest, single_file, added, recency) "
        "VALUES (?, ?, '', 0, ?, 0)",
        [(bot.name, bot.version, now()) for bot in bots],
    )


def _insert(db: Database, bundle: Bundle) -> int:
    row = {
        "bot": bundle.name,
        "version": bundle.entrant.version,
        "digest": bundle.digest,
        "single_file": bundle.single_file,
        "added": now(),
        "recency": 0,
        "params": msgspec.json.encode(bundle.values).decode(),
    }
    version_id = db.table("versions").insert(row).last_rowid
    assert version_id is not None
    return version_id


def _insert_files(db: Database, version_id: int, bundle: Bundle) -> None:
    for path, content in bundle.files.items():
        key = sha256(content).hexdigest()
        db.execute("INSERT OR IGNORE INTO contents VALUES (?, ?)", [key, content])
        db.execute(
            "INSERT INTO files VALUES (?, ?, ?, ?)",
            [version_id, path, path in bundle.executable, key],
        )


def list_versions(db: Database, name: str | None = None) -> list[Version]:
    """Return the stored versions of the bot `name`, or of all bots if it is None.

    They are sorted by name, and then by when they were last found in the bots folder, the most
    recent first.
    """
    tags: dict[int, list[str]] = {}
    for version_id, label in db.execute("SELECT version_id, label FROM tags ORDER BY label"):
        tags.setdefault(version_id, []).append(label)
    rows = db.execute(
        "SELECT id, bot, version, digest, added, params FROM versions "
        "WHERE :name IS NULL OR bot = :name ORDER BY bot, recency DESC, id DESC",
        {"name": name},
    )
    return [
        Version(id, Entrant(bot, version), digest, added, tuple(tags.get(id, ())), _values(params))
        for id, bot, version, digest, added, params in rows
    ]


def names_by_values(db: Database) -> dict[Entrant, str]:
    """Return a name such as `mybot:void=3` for each bot version made by setting parameter values.

    A version is left out if its exact files have ever been in the bots folder.
    """
    rows = db.execute("SELECT bot, version, params FROM versions WHERE params != '{}'")
    return {Entrant(bot, version): f"{bot}:{spelled_out(_values(p))}" for bot, version, p in rows}


def _values(params: str) -> Values:
    return msgspec.json.decode(params, type=Values)


def shared_notes(db: Database) -> dict[Entrant, str]:
    """Return the bot versions that keep data between games, each with where it keeps that data."""
    rows = db.execute("SELECT bot, version, shared_notes FROM versions WHERE shared_notes NOTNULL")
    return {Entrant(bot, version): place for bot, version, place in rows}


def set_shared_notes(db: Database, bot: Entrant, place: str) -> None:
    with writing(db):
        db.execute(
            "UPDATE versions SET shared_notes = ? WHERE bot = ? AND version = ?",
            [place, bot.name, bot.version],
        )


def stored_bytes(db: Database, name: str) -> int:
    """Return the size of all files that are stored for the versions of one bot."""
    (size,) = db.execute(
        "SELECT total(length(content)) FROM contents WHERE sha256 IN "
        "(SELECT sha256 FROM files JOIN versions ON id = version_id WHERE bot = ?)",
        [name],
    ).fetchone()
    return int(size)


def entrants_by_id(db: Database) -> dict[int, Entrant]:
    rows = db.execute("SELECT id, bot, version FROM versions")
    return {id: Entrant(bot, version) for id, bot, version in rows}


def version_ids(db: Database) -> dict[Entrant, int]:
    return {entrant: id for id, entrant in entrants_by_id(db).items()}


def keep_occupants(db: Database, folder: Path, bundle: Bundle) -> list[Entrant]:
    """Back up in `db` the bots in `folder` that the bot `bundle` would overwrite. Return them."""
    replaced = [old for old in occupants(folder, bundle) if old.digest != bundle.digest]
    for old in replaced:
        save_version(db, old, present=True)
    return [old.entrant for old in replaced]


def load_bundle(db: Database, bot: Entrant) -> Bundle:
    """Return the stored files of a bot version.

    Raise `ArenaError` if they are missing or damaged.
    """
    version_id, single_file, digest, params = db.execute(
        "SELECT id, single_file, digest, params FROM versions WHERE bot = ? AND version = ?",
        [bot.name, bot.version],
    ).fetchone()
    rows = db.execute(
        "SELECT path, executable, content FROM files JOIN contents USING (sha256) "
        "WHERE version_id = ?",
        [version_id],
    ).fetchall()
    if not rows:
        raise ArenaError(f"This database has games of {bot}, but not its files.")
    bundle = Bundle(
        bot.name,
        {path: content for path, _, content in rows},
        bool(single_file),
        frozenset(path for path, executable, _ in rows if executable),
        values=_values(params),
    )
    if bundle.digest != digest:
        raise ArenaError(
            f"The stored files of {bot} are damaged. Restore the database from a backup."
        )
    return bundle


def set_tag(db: Database, bot: Entrant, label: str) -> None:
    row = {"bot": bot.name, "label": label, "version_id": version_ids(db)[bot]}
    with writing(db):
        db.table("tags").insert(row, replace=True)
