"""Stored versions of bots, with their files and tags."""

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
    digest: str
    added: str
    tags: tuple[str, ...]
    values: Values = {}  # the parameters that it was named by


def save_version(db: Database, bundle: Bundle, *, present: bool) -> int:
    """Store a version once. `present` says that it is the one in the bots folder now."""
    bot = bundle.entrant
    with writing(db):
        row = db.execute(
            "SELECT id, digest FROM versions WHERE bot = ? AND version = ?", [bot.name, bot.version]
        ).fetchone()
        if row and row[1] != bundle.digest:
            raise ArenaError(f"Other files are already stored as {bot}. Edit the bot in any way.")
        version_id: int = row[0] if row else _insert(db, bundle)
        if present:
            db.execute(
                "UPDATE versions SET recency = (SELECT max(recency) + 1 FROM versions), "
                "params = '{}' WHERE id = ?",
                [version_id],
            )
    return version_id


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
    for path, content in bundle.files.items():
        key = sha256(content).hexdigest()
        db.execute("INSERT OR IGNORE INTO contents VALUES (?, ?)", [key, content])
        db.execute(
            "INSERT INTO files VALUES (?, ?, ?, ?)",
            [version_id, path, path in bundle.executable, key],
        )
    return version_id


def list_versions(db: Database, name: str | None = None) -> list[Version]:
    """By name, and for each name the most recently used first."""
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
    """Such as `mybot:void=3`, for each version that was named so and never was in the folder."""
    rows = db.execute("SELECT bot, version, params FROM versions WHERE params != '{}'")
    return {Entrant(bot, version): f"{bot}:{spelled_out(_values(p))}" for bot, version, p in rows}


def _values(params: str) -> Values:
    return msgspec.json.decode(params, type=Values)


def entrants_by_id(db: Database) -> dict[int, Entrant]:
    rows = db.execute("SELECT id, bot, version FROM versions")
    return {id: Entrant(bot, version) for id, bot, version in rows}


def version_ids(db: Database) -> dict[Entrant, int]:
    return {entrant: id for id, entrant in entrants_by_id(db).items()}


def keep_occupants(db: Database, folder: Path, bundle: Bundle) -> list[Entrant]:
    """Store the other versions that installing `bundle` would replace."""
    replaced = [old for old in occupants(folder, bundle) if old.digest != bundle.digest]
    for old in replaced:
        save_version(db, old, present=True)
    return [old.entrant for old in replaced]


def load_bundle(db: Database, bot: Entrant) -> Bundle:
    version_id, single_file, digest, params = db.execute(
        "SELECT id, single_file, digest, params FROM versions WHERE bot = ? AND version = ?",
        [bot.name, bot.version],
    ).fetchone()
    rows = db.execute(
        "SELECT path, executable, content FROM files JOIN contents USING (sha256) "
        "WHERE version_id = ?",
        [version_id],
    ).fetchall()
    bundle = Bundle(
        bot.name,
        {path: content for path, _, content in rows},
        bool(single_file),
        frozenset(path for path, executable, _ in rows if executable),
        values=_values(params),
    )
    if bundle.digest != digest:
        raise ArenaError(f"The stored files of {bot} are damaged. Restore a copy of the database.")
    return bundle


def set_tag(db: Database, bot: Entrant, label: str) -> None:
    row = {"bot": bot.name, "label": label, "version_id": version_ids(db)[bot]}
    with writing(db):
        db.table("tags").insert(row, replace=True)
