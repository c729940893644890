"""What stays the same for every bot of one run, on one worker."""

from collections.abc import Mapping

from msgspec import Struct

from arena.game.rules import Rules
from arena.records.bots import Entrant
from arena.records.limits import Limits
from arena.roster.bundle import Bundle
from arena.sandbox.layers import SandboxPolicy


class Share(Struct, frozen=True):
    """Of the host, what one worker's bots may take."""

    processes: int
    memory: int  # bytes


class Setup(Struct, frozen=True):
    rules: Rules
    players: int
    limits: Limits
    policy: SandboxPolicy
    bundles: Mapping[Entrant, Bundle]
    workers: int = 1  # how many pools share this host
    share: Share | None = None  # None: from what is free when the pool opens
    terminal: bool = False  # for a debugger: bots get our standard streams
    timed: bool = True
