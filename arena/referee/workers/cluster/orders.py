"""What a coordinator and a Dask worker tell each other about a run, before any match."""

from typing import Final

from msgspec import Struct

from arena.game.rules import Rules
from arena.records.bots import Entrant
from arena.records.limits import Limits
from arena.roster.bundle import Bundle
from arena.sandbox.layers import Mode

PROTOCOL: Final = 2
"""Raise it when a change here, in a match's spec or result, or in a game parts two releases."""


class Listing(Struct, frozen=True):
    """A bot without its files, which travel apart and are found by their hash."""

    entrant: Entrant
    digest: str
    single_file: bool
    executable: frozenset[str]

    @classmethod
    def of(cls, bundle: Bundle) -> "Listing":
        return cls(bundle.entrant, bundle.digest, bundle.single_file, bundle.executable)


class Orders(Struct, frozen=True, kw_only=True):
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
    """Goes with one try at one match."""

    run: str
    number: int  # rises with every try
    oldest: int  # the lowest number that the coordinator still waits for at this remote run
    pools_on_host: int
