"""Decides which bots may run on a computer that has no sandbox.

Only the sample bots may, and bots that the user has confirmed to be their own.
"""

import ast
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Final

from arena.errors import ArenaError
from arena.records.files import write_whole
from arena.records.tomlfile import edited_toml, read_toml
from arena.roster.bundle import Bundle
from arena.roster.discover import is_unchanged_sample
from arena.roster.imported import imported_names
from arena.runs.field import Field
from arena.runs.listener import Listener
from arena.runs.settings import FILE, TRUST
from arena.text import clipped

STRANGERS: Final = ".strangers"
"""The name of a marker file. Bots in its folder, or in a database there, are treated as uploads."""

_ELSEWHERE: Final = "use WSL 2, a Linux virtual machine, or a Linux worker through --cluster"


def check_trust(
    bundles: Iterable[Bundle], field: Field, db: Path, listener: Listener, lack: str
) -> None:
    """Raise `ArenaError` unless every bot in `bundles` is a sample or the user's own.

    A bot that `field` or the database path `db` shows to be someone else's is always refused. For
    the rest, the user is asked once through `listener` whether the bots are their own, and the
    answer is saved in arena.toml. `lack` is a sentence that says why there is no sandbox.
    """
    bundles = [bundle for bundle in bundles if not is_unchanged_sample(bundle)]
    if not bundles:
        return
    settings = read_toml(FILE) if FILE.exists() else {}
    folders = [Path.cwd().resolve(), Path(str(settings.get("bots", "bots"))).resolve()]
    for bundle in bundles:
        if doubt := _doubt(bundle, field, db, folders):
            raise ArenaError(
                f"{lack} {clipped(bundle.name, 100)} {doubt}, so it may be someone else's code, "
                f"and is not run without a sandbox. To get a sandbox, {_ELSEWHERE}. --sandbox off "
                "runs the bot anyway, but then it can do anything that you can."
            )
    trusted = _recorded(settings)
    if trusted is None:
        trusted = listener.confirm(
            f"{lack} A bot can do anything here that you can.\n"
            f"Are the bots in {field.folder.resolve()} your own?"
        )
        if trusted is not None:
            _record(trusted)
            listener.notice(f"Saved in {FILE}: {TRUST} = {str(trusted).lower()}")
    if not trusted:
        raise ArenaError(
            f"{lack} If the bots of this folder are your own, put this line at the top of {FILE}:\n"
            f"{TRUST} = true\n"
            f"For other people's bots, {_ELSEWHERE}. With --sandbox off, any bot can do anything "
            "that you can."
        )


def _doubt(bundle: Bundle, field: Field, db: Path, folders: list[Path]) -> str | None:
    """Return a reason why the bot may be someone else's code, or None if there is no such reason.

    `folders` are the folders that hold the user's own code. Files beside the bot or beside the
    database `db` show whether it was imported or uploaded. A version from the database is judged by
    the bot in `field`'s folder that now has its name.
    """
    listed = field.found.get(bundle.name) if field.folder.is_dir() else None
    source = Path(ast.literal_eval(bundle.origin)) if bundle.origin else listed
    places = [field.folder / bundle.name, *([source.resolve()] if source else [])]
    for place in (part for path in places for part in (path, *path.parents[:-1])):
        imported = {name.casefold() for name in imported_names(place.parent)}
        if place.name.casefold().removesuffix(".py") in imported:
            return "was added by `arena import`"
    if any(os.path.lexists(path.parent / STRANGERS) for path in (*places, db.resolve())):
        return f"may have been uploaded (see the file {STRANGERS})"
    if source is None:
        return f"is in the database but no longer in {field.folder}"
    linked = listed is not None and listed.resolve() == source.resolve()
    if not any(map((field.folder if linked else source).resolve().is_relative_to, folders)):
        return "is outside this folder"
    return None


def _recorded(settings: dict[str, Any]) -> bool | None:
    value = settings.get(TRUST, settings.get(TRUST.replace("-", "_")))
    if value is None or isinstance(value, bool):
        return value
    raise ArenaError(f"{FILE}: {TRUST} must be true or false, without quotes, not {value!r}.")


def _record(trusted: bool) -> None:
    text = FILE.read_bytes() if FILE.exists() else b""
    write_whole(FILE.resolve(), edited_toml(text, lambda options: options.add(TRUST, trusted)))
