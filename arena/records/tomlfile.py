"""Reads the TOML files that people write, as their editors save them."""

import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, Final

import webencodings

from arena.errors import ArenaError
from arena.game.rules import RULE_SETS, Rules, RulesError, house_rules
from arena.records.options import with_trick_limit
from arena.text import clipped, suggestion

MAX_BYTES: Final = 64 * 1024
_DEEPEST: Final = 30  # tables and lists inside each other
_LARGEST: Final = 10**100
# The memory that tomllib needs for a dotted key grows with the square of its length.
_LONG_KEY: Final = re.compile(
    r"""(?:\.[ \t]*+(?:[\w-]++|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+')[ \t]*+){100}"""
)


def parse_toml(data: bytes, source: str) -> dict[str, Any]:
    """Parse a TOML file's bytes into a dict. `source` names the file in any `ArenaError`."""
    if len(data) > MAX_BYTES:
        raise ArenaError(f"{source} is larger than {MAX_BYTES // 1024} KB. Is it the right file?")
    try:
        text = _text(data)
    except UnicodeError:
        raise ArenaError(f"{source} is not UTF-8 text. Save it as UTF-8.") from None
    text = text.replace("\r\n", "\n")
    if _LONG_KEY.search(text):
        raise ArenaError(f"{source} has a key with more than 100 dots in it. Shorten the key.")
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = 'Each line is key = value, with text in straight quotes: "like this".'
        if invisible := re.search("[\xa0\u2000-\u200f\u202f\u3000\ufeff]", text):
            line = text.count("\n", 0, invisible.start()) + 1
            hint = (
                f"Line {line} holds an invisible character, U+{ord(invisible[0]):04X}: retype it."
            )
        elif text.lstrip().startswith("```"):
            hint = "Remove the lines that start with backticks (```). They are not part of TOML."
        raise ArenaError(f"{source} is not TOML: {clipped(str(error), 200)}. {hint}") from None
    _check_sizes(table, source, 0)
    return table


def _check_sizes(value: object, source: str, depth: int) -> None:
    """Raise `ArenaError` if a TOML value is too deep or too large to be shown in a message.

    `source` names the file, and `depth` is how deeply `value` is nested in it.
    """
    if depth > _DEEPEST:
        raise ArenaError(f"{source} is nested more than {_DEEPEST} levels deep. Simplify it.")
    if isinstance(value, int) and abs(value) >= _LARGEST:
        raise ArenaError(f"{source} has a number with more than 100 digits. Use a smaller one.")
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            _check_sizes(part, source, depth + 1)


def edited_toml(data: bytes, edit: Callable[[Any], object]) -> bytes:
    """Return the TOML file `data` after `edit` has changed its parsed contents in place.

    Comments and layout are kept.
    """
    import tomlkit

    document = tomlkit.parse(_text(data))
    edit(document)
    return tomlkit.dumps(document).encode()


def _text(data: bytes) -> str:
    text, _ = webencodings.decode(data, "utf-8", "strict")
    return re.sub("\r(?!\n)", "\n", text)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            return parse_toml(file.read(MAX_BYTES + 1), str(path))
    except OSError as error:
        raise ArenaError(f"Cannot read {path}: {error.strerror}.") from None


def load_rules(name_or_file: str) -> Rules:
    """Return the card game's rules, given the name of a built-in rule set or a TOML file's path."""
    if name_or_file.lower() in RULE_SETS:
        return RULE_SETS[name_or_file.lower()]
    path = Path(name_or_file)
    if not path.exists() or path.is_dir():
        raise RulesError(
            f"There are no rules called {name_or_file!r}.{suggestion(name_or_file, RULE_SETS)} "
            "Give classic, family, or the path of a house-rules file."
        )
    try:
        return house_rules(read_toml(path))
    except RulesError as error:
        raise RulesError(f"{path}: {error}") from None


def chosen_rules(rules: Rules | None, trick_limit: int | None) -> Rules | None:
    """Return the card game's rules that the options --rules and --trick-limit choose together."""
    return rules if trick_limit is None else with_trick_limit(rules, trick_limit)
