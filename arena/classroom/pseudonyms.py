"""Pseudonyms for the site, which do not reveal whose a bot is."""

import base64
import hmac
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Final

from arena.classroom import store
from arena.errors import ArenaError
from arena.results.store.database import has_results, open_database, open_if_any
from arena.results.store.readonly import is_read_only

KEY_FILE: Final = ".pseudonym-key"

# Pseudonyms are promised to stay, so neither list may ever change.
_COLOURS: Final = (
    "amber aqua azure beige bronze cedar cherry cobalt copper coral cream crimson emerald golden "
    "green hazel indigo ivory jade lemon lilac lime maple mint ochre olive pearl plum ruby sage "
    "silver teal"
)
_ANIMALS: Final = (
    "badger beaver bison crane dolphin eagle egret elk falcon finch fox gecko hare heron ibis "
    "kestrel koala lark lynx marten moose newt orca otter owl panda puffin raven robin seal tiger "
    "wren"
)


def use_pseudonyms(folder: Path, db: Path, wanted: bool | None, *, new_key: bool = False) -> bool:
    """Return whether the results site uses pseudonyms, and store the answer in `db`.

    `wanted` is the teacher's choice, or None if none was given. Once a class has had pseudonyms,
    they stay on until the teacher turns them off. Their key is kept in the bots `folder`, and
    `new_key` allows a lost key to be replaced."""
    with open_if_any(db) as results:
        stored = store.uses_pseudonyms(results) if results else None
    has_key = (folder / KEY_FILE).exists()
    on = next(choice for choice in (wanted, new_key or None, stored, has_key) if choice is not None)
    if on:
        ensure_key(folder, had_key=stored is not None and not new_key)
    if on != stored and (on or has_key or stored) and has_results(db) and not is_read_only(db):
        with open_database(db, "edit") as results:
            store.set_pseudonyms(results, on)
    return on


def ensure_key(folder: Path, *, had_key: bool) -> None:
    """Create the secret key for pseudonyms in the bots `folder`, unless it is there already.

    `had_key` says that the class had a key before. A missing key then raises `ArenaError`."""
    path = folder / KEY_FILE
    if had_key and not path.exists():
        raise ArenaError(
            f"The key of this class's pseudonyms is missing: {path}. Restore it from a backup, or "
            "check --bots. To give everyone a new pseudonym, run `arena report --new-pseudonyms`."
        )
    _key(folder)


def pseudonyms(folder: Path) -> Callable[[str], str]:
    """Return a function that turns a bot's name into a pseudonym such as amber-heron-k7x2."""
    key = _key(folder)

    def pseudonym(bot: str) -> str:
        digest = hmac.digest(key, bot.encode(errors="backslashreplace"), "sha256")
        colour, animal = _COLOURS.split()[digest[0] % 32], _ANIMALS.split()[digest[1] % 32]
        return f"{colour}-{animal}-{base64.b32encode(digest[2:])[:4].decode().lower()}"

    return pseudonym


def _key(folder: Path) -> bytes:
    if not folder.is_dir():
        raise ArenaError(
            f"Pseudonyms need a key in the bots folder, but there is no {folder}. Check --bots."
        )
    path = folder / KEY_FILE
    with suppress(FileExistsError), path.open("x", encoding="ascii") as file:
        path.chmod(0o600)
        file.write(f"{secrets.token_hex(16)}\n")
    key = path.read_bytes().strip()
    if len(key) < 32:
        raise ArenaError(
            f"{path} is damaged. Restore it from a backup. For new pseudonyms, remove it and run "
            "`arena report --new-pseudonyms`."
        )
    return key
