"""The options that every kind of run has, and the largest sizes that a run may have."""

from pathlib import Path
from typing import Annotated, Final, Protocol

from msgspec import Struct, structs

from arena.errors import ArenaError
from arena.game.rules import CLASSIC, MAX_PLAYERS, MIN_PLAYERS, Rules
from arena.records.limits import Limits
from arena.records.options import DURATION, Option, check_options, check_text, merged
from arena.sandbox.layers import Mode

DEFAULT_BOTS: Final = Path("bots")
DEFAULT_DB: Final = Path("results/arena.db")

MAX_DEALS: Final = 100_000_000
MAX_GAMES: Final = 1_000_000_000
MAX_BOTS: Final = 1000
MAX_WORKERS: Final = 256

BROKEN_SHARE: Final = 0.5
"""A bot with faults in this share of its games is broken: it gets no verdict, and a mark of 0.

If two bots always fail, each has a fault in only half of the games, since the first fault ends a
game.
"""


# The fewest faults for which a command stops and calls a bot broken.
FEWEST_TO_CALL_BROKEN: Final = 10


def check_label(label: str | None) -> None:
    """Raise `ArenaError` unless `label` is allowed as the name that a user gives to a run."""
    check_text("--label", label)
    if label is not None and label.isdigit():
        raise ArenaError(
            f"The label {label} would be mistaken for a run's number. Add a word: week{label}."
        )


# Options that several structs declare, each with the default that suits it.
SEED: Final = Option(
    "Text that decides how the cards are shuffled. The same seed gives the same deals.",
    "TEXT",
    default_text="random",
    check=check_text,
)
LABEL: Final = Option(
    "A name for the run, such as week2.", "TEXT", check=lambda _, label: check_label(label)
)
MARGIN: Final = Option(
    "Two bots count as equal if their scores differ by less than this.",
    "NUMBER",
    (0, 0.5),
    above_lowest=True,
)
PLAYERS: Final = Option("The number of players in each game.", "N", (MIN_PLAYERS, MAX_PLAYERS))
RULES: Final = Option(
    "The rules to play by: classic, family, or the path of a file of house rules.", "NAME-or-FILE"
)
WORKERS: Final = Option(
    "How many processes play games at the same time.",
    "N",
    (1, MAX_WORKERS),
    default_text="one for each core",
)
CLUSTER: Final = Option("Play the games on the workers of this Dask scheduler.", "ADDRESS")
BOTS_FOLDER: Final = Option("The folder that holds the bots.", "DIR")
DATABASE: Final = Option("The results database.", "FILE")


KEPT_CONDITIONS: Final = ("players", "rules", "trick_limit", *Limits.__struct_fields__)
"""The options that are stored with a run of any kind, and that a resumed run cannot change."""


class StoredConditions(Protocol):
    """The card game's rules, number of players and limits on bots that a stored run used."""

    @property
    def rules(self) -> Rules: ...
    @property
    def players(self) -> int: ...
    @property
    def limits(self) -> Limits: ...


class Conditions(Struct, frozen=True, kw_only=True):
    """The options of all commands that play games, such as rules, time limits and sandbox."""

    players: Annotated[int, PLAYERS] = 2
    rules: Annotated[Rules, RULES] = CLASSIC
    workers: Annotated[int | None, WORKERS] = None
    limits: Limits = Limits()
    max_time: Annotated[
        float | None,
        Option("Stop after this long, such as 90 (seconds), 10m or 2h.", DURATION),
    ] = None
    sandbox: Annotated[
        Mode,
        Option(
            "How bots are isolated. auto uses every protection that this computer has, and "
            "strict refuses to play unless it has them all."
        ),
    ] = "auto"
    cluster: Annotated[str | None, CLUSTER] = None
    bots: Annotated[Path, BOTS_FOLDER] = DEFAULT_BOTS
    db: Annotated[Path, DATABASE] = DEFAULT_DB
    given: frozenset[str] = frozenset()
    """The names of all the command's options that the user gave, even at their default values."""

    def check(self) -> None:
        """Raise `ArenaError` if an option for playing games, such as `players`, is invalid."""
        self.rules.check_table(self.players)
        check_options(self)

    def continuing(self, run: StoredConditions) -> "Conditions":
        """Return a copy of these game-playing options, adjusted for resuming the stored `run`.

        The run's stored rules, players and limits are used, except where the user gave other
        values.
        """
        stored = structs.replace(self, rules=run.rules, players=run.players, limits=run.limits)
        return merged(stored, self, self.given)
