"""The settings with which one worker runs all bots of a run."""

from collections.abc import Mapping

from msgspec import Struct

from arena.game.rules import Rules
from arena.records.bots import Entrant
from arena.records.limits import Limits
from arena.roster.bundle import Bundle
from arena.sandbox.layers import SandboxPolicy


class Share(Struct, frozen=True):
    """The number of processes and the memory that one worker's bots may use."""

    processes: int
    memory: int  # bytes


class Setup(Struct, frozen=True):
    rules: Rules
    players: int
    limits: Limits
    policy: SandboxPolicy
    bundles: Mapping[Entrant, Bundle]
    workers: int = 1  # how many pools share this host
    share: Share | None = None  # None: work it out from what is free when the pool opens
    terminal: bool = False  # for a debugger: bots get our standard streams
    timed: bool = True
