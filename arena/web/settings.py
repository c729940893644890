"""What a site shows: which results, and which of the things that are private unless asked for."""

from pathlib import Path
from typing import Final, Literal, get_args

from msgspec import Struct

from arena.game.rules import Rules
from arena.runs.conditions import DEFAULT_BOTS

Private = Literal["tracebacks", "output", "source", "seed"]
PRIVATE: Final[tuple[Private, ...]] = get_args(Private)


class Settings(Struct, frozen=True, kw_only=True):
    """All but `title` and `include` choose the games, as they do for `arena ratings`."""

    title: str | None = None
    include: frozenset[Private] = frozenset()
    run: str | None = None
    rules: Rules | None = None
    players: int | None = None
    all_versions: bool = False
    without: tuple[str, ...] = ()
    bots: Path = DEFAULT_BOTS
