"""On a host with no sandbox, which bots may run all the same: the user's own, if they say so."""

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
from arena.roster.register import read_register
from arena.runs.field import Field
from arena.runs.listener import Listener
from arena.runs.settings import FILE, TRUST
from arena.text import clipped

STRANGERS: Final = ".strangers"
"""A file of this name says that the bots in its folder, or in a database there, were uploaded."""

_ELSEWHERE: Final = "use WSL 2, a Linux virtual machine, or a Linux worker through --cluster"


def check_trust(
    bundles: Iterable[Bundle], field: Field, db: Path, listener: Listener, lack: str
) -> None:
    """Raises `ArenaError` unless each is a sample or the user's own. May ask, and record that.

    `lack` is a sentence that says why there is no sandbox.
    """
    bundles = [bundle for bundle in bundles if not is_unchanged_sample(bundle)]
    if not bundles:
        return
    settings = read_toml(FILE) if FILE.exists() else {}
    folders = [Path.cwd().resolve(), Path(str(settings.get("bots", "bots"))).resolve()]
    for bundle in bundles:
        if doubt := _doubt(bundle, field, db, folders):
            raise ArenaError(
                f"{lack} {clipped(bundle.name, 100)} {doubt}, so it does not run on trust. For a "
                f"sandbox, {_ELSEWHERE}. With --sandbox off, it can do anything that you can."
            )
    trusted = _recorded(settings)
    if trusted is None:
        trusted = listener.confirm(
            f"{lack} A bot can do anything here that you can.\n"
            f"Are the bots in {field.folder.resolve()} your own?"
        )
        if trusted is not None:
            _record(trusted)
            listener.notice(f"Noted in {FILE}: {TRUST} = {str(trusted).lower()}")
    if not trusted:
        raise ArenaError(
            f"{lack} If the bots of this folder are your own, put this line at the top of {FILE}:\n"
            f"{TRUST} = true\n"
            f"For other people's bots, {_ELSEWHERE}. With --sandbox off, any bot can do anything "
            "that you can."
        )


def _doubt(bundle: Bundle, field: Field, db: Path, folders: list[Path]) -> str | None:
    """Why it may be a stranger's. A stored version is judged by the bot that now has its name."""
    listed = field.found.get(bundle.name) if field.folder.is_dir() else None
    source = Path(ast.literal_eval(bundle.origin)) if bundle.origin else listed
    places = [field.folder / bundle.name, *([source.resolve()] if source else [])]
    for place in (part for path in places for part in (path, *path.parents[:-1])):
        imported = {name.casefold() for name in read_register(place.parent)}
        if place.name.casefold().removesuffix(".py") in imported:
            return "came by `arena import`"
    if any(os.path.lexists(path.parent / STRANGERS) for path in (*places, db.resolve())):
        return f"may have been uploaded (see the file {STRANGERS})"
    if source is None:
        return f"is stored, but is no bot in {field.folder} now"
    linked = listed is not None and listed.resolve() == source.resolve()
    if not any(map((field.folder if linked else source).resolve().is_relative_to, folders)):
        return "lies outside this folder"
    return None


def _recorded(settings: dict[str, Any]) -> bool | None:
    value = settings.get(TRUST, settings.get(TRUST.replace("-", "_")))
    if value is None or isinstance(value, bool):
        return value
    raise ArenaError(f"{FILE}: {TRUST} is true or false, without quotes, and not {value!r}.")


def _record(trusted: bool) -> None:
    text = FILE.read_bytes() if FILE.exists() else b""
    write_whole(FILE.resolve(), edited_toml(text, lambda options: options.add(TRUST, trusted)))
