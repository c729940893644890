"""Lists, names and brings back the versions of bots."""

import re
from pathlib import Path

from msgspec import Struct, structs
from sqlite_utils import Database

from arena.errors import ArenaError
from arena.records.bots import Entrant
from arena.records.options import check_text
from arena.records.params import spelled_out, split_name
from arena.results.store.database import has_results, open_database, open_if_any, writing
from arena.results.store.runs import entries_of, find_run
from arena.results.store.usage import games_by_version
from arena.results.store.versions import (
    Version,
    keep_occupants,
    list_versions,
    load_bundle,
    save_version,
    set_tag,
)
from arena.roster.bundle import Bundle, UnusableBot, freeze
from arena.roster.install import install
from arena.runs.field import Field
from arena.runs.finder import PREVIOUS
from arena.text import suggestion


class Listed(Struct, frozen=True, kw_only=True):
    """One bot version as `arena bots` lists it. The fields are its JSON keys and CSV columns."""

    bot: str
    version: str | None  # None if its files cannot be a bot
    present: bool  # the name alone stands for this version
    previous: bool = False  # NAME@prev stands for this version
    tags: tuple[str, ...] = ()
    stored: str | None = None  # when, in UTC
    games: int = 0
    problem: str | None = None
    params: str = ""  # the values given in its name, as in void=3,out=0.5


class Restored(Struct, frozen=True):
    bot: Entrant
    path: Path
    replaced: list[Entrant]


def list_bots(
    folder: Path, db_path: Path, name: str | None = None, run: str | None = None
) -> list[Listed]:
    """Return the bots in `folder` and all versions stored in the database, sorted by name.

    For each bot, the row for its current files comes first, followed by its stored versions, newest
    first. `name` keeps only that bot, and `run` only the versions in that run.
    """
    with open_if_any(db_path) if run is None else open_database(db_path) as db:
        field = Field(folder, db)
        found = field.found if folder.exists() or field.uses_samples or not db else {}
        stored: dict[str, list[Version]] = {bot: [] for bot in found}
        for version in list_versions(db) if db else []:
            stored.setdefault(version.entrant.name, []).append(version)
        if name is not None and name not in stored:
            raise ArenaError(
                f"There is no bot called {name!r}.{suggestion(name, stored)} "
                "`arena bots` lists them all."
            )
        games = games_by_version(db) if db else {}
        rows = [
            row
            for bot in (sorted(stored) if name is None else [name])
            for row in _rows(bot, field.path_of(bot) if found else None, stored[bot], games)
        ]
        if db and run is not None:
            entered = {entry.entrant for entry in entries_of(db, find_run(db, run))}
            rows = [row for row in rows if Entrant(row.bot, row.version or "") in entered]
    return rows


def tag(folder: Path, db_path: Path, name: str, label: str) -> tuple[Entrant, Entrant | None]:
    """Store the version of a bot that `name` refers to, and give that version the `label`.

    Return the version, and the version that had the label before, or None. `folder` is the bots
    folder.
    """
    check_text("A label", label)
    if label == PREVIOUS or re.search("[@/]|:.*=", label) or label != label.strip():
        raise ArenaError(
            f"{label!r} cannot be a label. A label must not be `{PREVIOUS}`, contain @, / or "
            ":NAME=VALUE, or start or end with a space. Try a label such as v1."
        )
    with open_if_any(db_path) as db:  # a mistyped name should not leave a database behind
        Field(folder, db).add(name)
    with open_database(db_path, "edit") as db, writing(db):
        field = Field(folder, db)
        bot = field.add(name)
        field.save()
        others = [version for version in list_versions(db, bot.name) if version.entrant != bot]
        for other in others:
            if len(label) >= 4 and other.digest.startswith(label) and label not in other.tags:
                raise ArenaError(f"{label} already stands for {other.entrant}. Choose another.")
        set_tag(db, bot, label)
    return bot, next((other.entrant for other in others if label in other.tags), None)


def restore(folder: Path, db_path: Path, wanted: str, new_name: str | None = None) -> Restored:
    """Write a stored bot version into the bots `folder`, after storing the files that it replaces.

    `wanted` is NAME@VERSION, or NAME:PARAM=VALUE to write parameter values into a bot. With
    `new_name`, the version is saved as a bot of that name.
    """
    name, _, version = wanted.rpartition("@")
    has_values = bool(split_name(wanted)[1])
    if not (has_values or (name and version)):
        name = wanted.strip("@") or "BOT"
        raise ArenaError(f"Say which version, as in {name}@prev. `arena bots {name}` lists them.")
    if has_values:
        with open_if_any(db_path) as db:  # a mistyped name should not leave a database behind
            Field(folder, db).add(wanted)
    elif not has_results(db_path):
        raise ArenaError(f"No version is stored in {db_path} yet. Check --db.")
    with open_database(db_path, "edit") as db:
        field = Field(folder, db)
        if not folder.exists():
            field.found = {}  # `install` makes it: left empty, it would hide the sample bots
        if has_values:
            bundle, _ = field.find(wanted)
        else:
            bundle = load_bundle(db, field.stored_version(name, version))
        renamed = bundle if new_name is None else structs.replace(bundle, name=new_name)
        return structs.replace(put_in_place(db, folder, renamed), bot=bundle.entrant)


def put_in_place(db: Database, folder: Path, bundle: Bundle) -> Restored:
    """Write the bot `bundle` into the bots `folder`, after saving the files it replaces in `db`."""
    replaced = keep_occupants(db, folder, bundle)
    path = install(folder, bundle)
    save_version(db, bundle, present=True)
    return Restored(bundle.entrant, path, replaced)


def _rows(
    name: str, path: Path | None, versions: list[Version], games: dict[int, int]
) -> list[Listed]:
    rows, now = [], None
    try:
        now = freeze(name, path).entrant if path else None
    except UnusableBot as error:
        rows.append(Listed(bot=name, version=None, present=True, problem=str(error)))
    if now and all(version.entrant != now for version in versions):
        rows.append(Listed(bot=name, version=now.version, present=True))
    previous = next((one for one in versions if one.entrant != now and not one.values), None)
    rows += [
        Listed(
            bot=name,
            version=version.entrant.version,
            present=version.entrant == now,
            previous=version is previous,
            tags=version.tags,
            stored=version.added,
            games=games.get(version.id, 0),
            params=spelled_out(version.values),
        )
        for version in versions
    ]
    return sorted(rows, key=lambda row: not row.present)
