"""What stays the same for every process of one run."""

from collections.abc import Mapping

from msgspec import Struct

from arena.game.rules import Rules
from arena.records.bots import Entrant
from arena.records.limits import Limits, TimeUsed
from arena.roster.bundle import Bundle
from arena.sandbox.layers import SandboxPolicy


class Setup(Struct, frozen=True):
    rules: Rules
    players: int
    limits: Limits
    policy: SandboxPolicy
    bundles: Mapping[Entrant, Bundle]
    workers: int = 1  # how many pools share this host's memory
    terminal: bool = False  # for a debugger: bots get our standard streams
    timed: bool = True


class Conduct:
    """What a pool has learnt about one bot, over all its processes."""

    __slots__ = (
        "few_games",
        "games",
        "leashed",
        "one_at_a_time",
        "peak_memory",
        "time",
        "time_in_match",
        "uncharged",
    )

    def __init__(self) -> None:
        self.time = TimeUsed()
        self.time_in_match = TimeUsed()
        self.uncharged = 0  # processes lost with no one game to blame
        self.games = 0  # begun so far
        self.few_games = False  # more side by side would save no message, or might not fit
        self.peak_memory = 0  # bytes
        self.one_at_a_time = False  # so that a failure or raw output points to one game
        self.leashed = False  # frozen between its turns, because it computed off turn
