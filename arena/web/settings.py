"""What a site shows: which results, and which of the things that are private unless asked for."""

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
    """From `run` on they choose the games, as they do for `arena ratings`."""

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
        if self.pseudonyms and (telling := sorted(self.include - {"seed"})):
            raise ArenaError(
                f"--pseudonyms cannot go with --include {', '.join(telling)}: a bot's own text "
                "may hold its author's name. Leave out --include, here or in arena.toml, or turn "
                "the pseudonyms off with --no-pseudonyms."
            )


class Visitor(Struct, frozen=True, kw_only=True):
    """What one request is shown besides what everyone is."""

    own_bots: frozenset[str] = frozenset()  # names whose tracebacks and output it may read
    menu: tuple[tuple[str, str], ...] = ()  # in place of the site's: paths from the root, and texts
    fingerprint: str = ""  # changes when its pages do, other than through the results
    title: str | None = None  # of the site, unless the settings have one
    values: Mapping[str, object] = {}  # further variables for the templates

    def may_see(self, settings: SiteSettings, bot: str) -> frozenset[Private]:
        return settings.include | _AUTHORS_OWN if bot in self.own_bots else settings.include


ANYONE: Final = Visitor()
