"""bot.toml: how to build and run a bot in any language."""

import shlex
from typing import Any, Final, Literal

from msgspec import Struct

from arena.errors import ArenaError
from arena.records.tomlfile import parse_toml
from arena.roster.bundle import MAIN_FILE, MANIFEST, Bundle, UnusableBot
from arena.text import suggestion

Transport = Literal["zmq", "stdio"]

_KEYS: Final = ("command", "transport", "build")
_SHELL_OPERATORS: Final = ("&&", "||", "|", ";", "<", ">", ">>", "2>&1")


class Manifest(Struct, frozen=True):
    command: tuple[str, ...]  # empty for a Python bot that only has a build
    transport: Transport
    build: tuple[str, ...] | None


def manifest_of(bundle: Bundle) -> Manifest | None:
    """None for a plain Python bot. Raises `UnusableBot`."""
    if MANIFEST not in bundle.files:
        return None
    try:
        options = parse_toml(bundle.files[MANIFEST], MANIFEST)
    except ArenaError as error:
        raise UnusableBot(str(error), "manifest") from None
    for key in options:
        if key not in _KEYS:
            raise UnusableBot(
                f"{MANIFEST} has an unknown key {key!r}.{suggestion(key, _KEYS)} "
                f"The keys: {', '.join(_KEYS)}.",
                "manifest",
            )
    transport = str(options.get("transport", "zmq")).strip().lower()
    if transport not in ("zmq", "stdio"):
        raise UnusableBot(
            f'{MANIFEST}: transport must be "zmq" or "stdio", not {transport!r}.', "manifest"
        )
    is_python = options.keys() == {"build"} and MAIN_FILE in bundle.files
    return Manifest(
        () if is_python else _command(options, "command"),
        "zmq" if transport == "zmq" else "stdio",
        _command(options, "build") if "build" in options else None,
    )


def _command(options: dict[str, Any], key: str) -> tuple[str, ...]:
    words = options.get(key)
    if isinstance(words, str):
        try:
            words = shlex.split(words)
        except ValueError as error:
            raise UnusableBot(
                f"{MANIFEST}: {key} cannot be split into words: {error}.", "manifest"
            ) from None
        if operators := [word for word in words if word in _SHELL_OPERATORS]:
            raise UnusableBot(
                f"{MANIFEST}: {key} is not run by a shell, so {operators[0]} means nothing there. "
                f'Write {key} = ["sh", "-c", "..."].',
                "manifest",
            )
    if not (
        isinstance(words, list)
        and words
        and all(isinstance(word, str) and "\0" not in word for word in words)
        and words[0]
    ):
        raise UnusableBot(
            f'{MANIFEST} needs {key} as a list of words, such as {key} = ["node", "bot.js"].',
            "manifest",
        )
    return tuple(words)
