"""The rules and the bot reference as Markdown, for any rules and limits.

A contest's site, a teacher's handout and the manual all take their text from here.
"""

from functools import cache
from importlib import metadata
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from arena.game.rules import Rules
from arena.records.limits import Limits
from arena.text import counted


def rules_text(rules: Rules, players: int | None = None) -> str:
    """Return a beginner's explanation of the card game Page One, as played under `rules`.

    `players` is the number of players in a game, or None if that number varies.
    """
    return _templates().get_template("rules.md").render(rules=rules, players=players)


def reference_text(limits: Limits | None = None, packages: list[str] | None = None) -> str:
    """Return the reference manual for people who write a bot in Python.

    If given, a bot's time and memory `limits` and the `packages` that it can import are listed too.
    """
    return _templates().get_template("reference.md").render(limits=limits, packages=packages)


def starter_text() -> str:
    """Return the bot code that the web editor first shows. It plays like the bot `starter`."""
    return _templates().get_template("starter.txt").render()


@cache
def installed_packages() -> list[str]:
    """Return the name and version of each package that a bot on this computer can import."""
    found = {f"{one.name} {one.version}" for one in metadata.distributions() if one.name}
    return sorted(found, key=str.casefold)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["counted"] = counted
    return templates
