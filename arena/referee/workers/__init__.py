"""The workers that play the games: processes on this computer, or on a Dask cluster."""

from collections.abc import Iterable
from typing import Protocol

from arena.records.bots import Entrant
from arena.records.matches import MatchResult, MatchSpec, Piece
from arena.roster.bundle import Bundle


class Workers(Protocol):
    """A set of worker processes that play matches (batches of deals).

    If a worker is lost, its match is played again without the caller noticing.
    """

    @property
    def slots(self) -> int:
        """The number of matches (batches of deals) that the workers can play at the same time."""

    @property
    def layers(self) -> tuple[str, ...]:
        """The sandbox protections that all workers have."""

    @property
    def in_flight(self) -> int: ...

    @property
    def held(self) -> list[Piece]:
        """The deals left unfinished by the worker that will get the next batch of deals."""

    def admit(self, bundles: Iterable[Bundle]) -> None:
        """Give the workers the bots' files in `bundles`, so that those bots can play later.

        Raise `ArenaError` if the bots may not run there.
        """

    def dismiss(self, bot: Entrant) -> None:
        """Remove a bot from all workers: its processes, its files and its unfinished deals."""

    def submit(self, spec: MatchSpec) -> None: ...

    def play_out(self) -> None:
        """Tell idle workers to continue their unfinished deals, as no new deals are ready."""

    def collect(self, timeout: float) -> list[MatchResult]:
        """Return the results of the matches (batches of deals) finished since the last call.

        Wait up to `timeout` seconds for the first result.
        """

    def cancel(self) -> None:
        """Ask the workers to stop playing at once, and to report the deals that are finished."""

    def close(self) -> None: ...
