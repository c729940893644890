"""Names for the site that say nothing of whose a bot is."""

import base64
import hmac
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Final

from arena.errors import ArenaError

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


def pseudonyms(folder: Path) -> Callable[[str], str]:
    """From a bot's name to one like amber-heron-k7x2, by a secret key in the bots folder."""
    key = _key(folder)

    def pseudonym(bot: str) -> str:
        digest = hmac.digest(key, bot.encode(errors="backslashreplace"), "sha256")
        colour, animal = _COLOURS.split()[digest[0] % 32], _ANIMALS.split()[digest[1] % 32]
        return f"{colour}-{animal}-{base64.b32encode(digest[2:])[:4].decode().lower()}"

    return pseudonym


def _key(folder: Path) -> bytes:
    if not folder.is_dir():
        raise ArenaError(
            f"Pseudonyms rest on a key in the bots folder, and there is no {folder}. Check --bots."
        )
    path = folder / KEY_FILE
    with suppress(FileExistsError), path.open("x", encoding="ascii") as file:
        path.chmod(0o600)
        file.write(f"{secrets.token_hex(16)}\n")
    key = path.read_bytes().strip()
    if len(key) < 32:
        raise ArenaError(f"{path} is damaged. Restore it, or remove it for new pseudonyms.")
    return key
