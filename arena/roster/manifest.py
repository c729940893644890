"""Reads bot.toml, which says how to build and run a bot in any language."""

import re
import shlex
from functools import lru_cache
from typing import Any, Final, Literal

from msgspec import Struct, structs

from arena.errors import ArenaError
from arena.records.params import BadParam, Param
from arena.records.tomlfile import MAX_BYTES, edited_toml, parse_toml
from arena.roster.bundle import MAIN_FILE, MANIFEST, Bundle, UnusableBot
from arena.roster.limited import limited
from arena.text import clipped, suggestion

Transport = Literal["zmq", "stdio"]

_KEYS: Final = ("command", "transport", "build", "params")
_PARAM_KEYS: Final = {"default", "low", "high", "choices"}
# Outside quotes, a backslash before a letter escapes nothing: it is part of a path.
_PATH_BACKSLASH: Final = re.compile(r"""('[^']*'|"(?:\\.|[^"\\])*"|\\\W)|\\""")
_SHELL_OPERATORS: Final = ("&&", "||", "|", ";", "<", ">", ">>", "2>&1")


class Manifest(Struct, frozen=True):
    command: tuple[str, ...]  # empty for a Python bot that only has a build
    transport: Transport
    build: tuple[str, ...] | None
    params: tuple[Param, ...] = ()


def manifest_of(bundle: Bundle) -> Manifest | None:
    """Return the settings in the bot's bot.toml, or None if it has no such file.

    Raise `UnusableBot` if the file is invalid.
    """
    if MANIFEST not in bundle.files:
        return None
    return _read_once(bundle.files[MANIFEST][: MAX_BYTES + 1], frozenset(bundle.files))


@lru_cache(maxsize=64)
def _read_once(content: bytes, paths: frozenset[str]) -> Manifest:
    return limited(MANIFEST, _read, content, paths)


def _read(content: bytes, paths: frozenset[str]) -> Manifest:
    try:
        options = parse_toml(content, MANIFEST)
    except ArenaError as error:
        raise UnusableBot(str(error), "manifest") from None
    for key in options:
        if key not in _KEYS:
            raise UnusableBot(
                f"{MANIFEST} has an unknown key {clipped(key, 60)!r}.{suggestion(key, _KEYS)} "
                f"The keys are: {', '.join(_KEYS)}.",
                "manifest",
            )
    transport = str(options.get("transport", "zmq")).strip().lower()
    if transport not in ("zmq", "stdio"):
        raise UnusableBot(
            f'{MANIFEST}: transport must be "zmq" or "stdio", not {clipped(transport, 60)!r}.',
            "manifest",
        )
    params = _params(options.get("params", {}))
    if "params" in options and "command" not in options and MAIN_FILE in paths:
        raise UnusableBot(
            f"{MANIFEST}: [params] is for a bot with a command. Declare this bot's parameters "
            f"in {MAIN_FILE} instead, with arena.param.",
            "manifest",
        )
    is_python = options.keys() == {"build"} and MAIN_FILE in paths
    return Manifest(
        () if is_python else _command(options, "command", paths),
        "zmq" if transport == "zmq" else "stdio",
        _command(options, "build", paths) if "build" in options else None,
        params,
    )


def without_params(bundle: Bundle) -> Bundle:
    """Return the bot with the [params] table removed from its bot.toml.

    Versions that differ only in their parameter values can then share one build.
    """
    text = limited(MANIFEST, _without_params, bundle.files[MANIFEST])
    return structs.replace(bundle, files=bundle.files | {MANIFEST: text})


def _without_params(content: bytes) -> bytes:
    return edited_toml(content, lambda options: options.pop("params"))


def _params(table: Any) -> tuple[Param, ...]:
    usual = "under [params], as in void = { default = 10.0, low = 0, high = 30 }"
    try:
        if not isinstance(table, dict):
            raise BadParam(f"give each parameter a line {usual}.")
        terms = {k: v if isinstance(v, dict) else {"default": v} for k, v in table.items()}
        for name, given in terms.items():
            if name in _KEYS:
                raise BadParam(f"move {name} above the line [params].")
            if "default" not in given or not given.keys() <= _PARAM_KEYS:
                raise BadParam(
                    f"{name} needs a default, and may also have either low and high, or choices. "
                    f"Write it {usual}."
                )
        return tuple(Param.checked(name, **given) for name, given in terms.items())
    except BadParam as error:
        raise UnusableBot(f"{MANIFEST}: {error}", "manifest") from None


def _command(options: dict[str, Any], key: str, paths: frozenset[str]) -> tuple[str, ...]:
    words = options.get(key)
    if isinstance(words, str):
        try:
            words = shlex.split(_PATH_BACKSLASH.sub(lambda match: match[1] or r"\\", words))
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
    return tuple(_with_slashes(word, paths) for word in words)


def _with_slashes(word: str, paths: frozenset[str]) -> str:
    """Return `word` of a command with forward slashes, if it is a Windows path to a bot's file.

    `paths` are the relative paths of the bot's files. Any other word is returned unchanged.
    """
    slashed = word.replace("\\", "/")
    return slashed if word.startswith(".\\") or slashed in paths else word
