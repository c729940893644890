"""What a coordinator and a Dask worker tell each other about a run, before any match."""

from typing import Final

from msgspec import Struct

from arena.game.rules import Rules
from arena.records.bots import Entrant
from arena.records.limits import Limits
from arena.roster.bundle import Bundle
from arena.sandbox.layers import Mode

PROTOCOL: Final = 2
"""Raise this when a change to these types, to matches or to the game makes releases incompatible.
"""


class Listing(Struct, frozen=True):
    """Describes a bot to a cluster's worker. The bot's files are sent apart, and found by hash."""

    entrant: Entrant
    digest: str
    single_file: bool
    executable: frozenset[str]

    @classmethod
    def of(cls, bundle: Bundle) -> "Listing":
        return cls(bundle.entrant, bundle.digest, bundle.single_file, bundle.executable)


class Orders(Struct, frozen=True, kw_only=True):
    """The settings for playing games, such as the sandbox mode, sent to each cluster worker."""

    rules: Rules
    players: int
    limits: Limits
    sandbox: Mode
    trusted: bool  # only unchanged samples play
    hidden: tuple[str, ...]  # the coordinator's private paths, in case a worker can see them too


class Admission(Struct, frozen=True, tag=True):
    run: str
    layers: tuple[str, ...]
    warnings: list[str]


class Refusal(Struct, frozen=True, tag=True):
    reason: str


class Ticket(Struct, frozen=True):
    """Identifies one attempt to play one match (a batch of deals) on a cluster's worker."""

    run: str
    number: int  # rises with every try
    oldest: int  # the lowest number that the coordinator still waits for at this remote run
    pools_on_host: int
