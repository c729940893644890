"""The settings that choose which results, and which private data, a site shows."""

from collections.abc import Mapping
from pathlib import Path
from typing import Final, Literal, get_args

from msgspec import Struct

from arena.errors import ArenaError
from arena.game.rules import Rules
from arena.runs.conditions import DEFAULT_BOTS

Private = Literal["tracebacks", "output", "source", "seed"]
PRIVATE: Final[tuple[Private, ...]] = get_args(Private)
_AUTHORS_OWN: Final[frozenset[Private]] = frozenset({"tracebacks", "output"})


class SiteSettings(Struct, frozen=True, kw_only=True):
    """The options of `arena report` and `arena serve`.

    `run` and the fields after it choose the games, as they do for `arena ratings`.
    """

    title: str | None = None
    include: frozenset[Private] = frozenset()  # for every visitor
    pseudonyms: bool = False
    run: str | None = None
    rules: Rules | None = None
    players: int | None = None
    all_versions: bool = False
    without: tuple[str, ...] = ()
    bots: Path = DEFAULT_BOTS

    def __post_init__(self) -> None:
        if self.pseudonyms and self.include:
            raise ArenaError(
                f"--pseudonyms cannot be used with --include {', '.join(sorted(self.include))}. A "
                "bot's own text may contain its author's name, and a seed shows which real names "
                "were dealt which cards. Leave out --include, here or in arena.toml, or turn the "
                "pseudonyms off with --no-pseudonyms."
            )


class Visitor(Struct, frozen=True, kw_only=True):
    """What the site adds for one visitor: private data, a menu, and values for templates."""

    own_bots: frozenset[str] = frozenset()  # bots whose tracebacks and output are shown
    menu: tuple[tuple[str, str], ...] = ()  # paths and texts that replace the usual menu
    fingerprint: str = ""  # changes whenever anything but the results changes on a page
    title: str | None = None  # of the site, unless the settings have one
    values: Mapping[str, object] = {}  # further variables for the templates

    def may_see(self, settings: SiteSettings, bot: str) -> frozenset[Private]:
        """Return the kinds of private data about this bot that the visitor may see."""
        return settings.include | _AUTHORS_OWN if bot in self.own_bots else settings.include


ANYONE: Final = Visitor()
