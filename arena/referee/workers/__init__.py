"""The workers that play the games: processes on this computer, or on a Dask cluster."""

from collections.abc import Iterable
from typing import Protocol

from arena.records.bots import Entrant
from arena.records.matches import MatchResult, MatchSpec, Piece
from arena.roster.bundle import Bundle


class Workers(Protocol):
    """A set of workers that play matches (batches of deals).

    If a worker is lost, its match is played again without the caller noticing.
    """

    @property
    def slots(self) -> int:
        """The number of matches that can run at the same time."""

    @property
    def layers(self) -> tuple[str, ...]:
        """The sandbox protections that all workers have."""

    @property
    def in_flight(self) -> int: ...

    @property
    def held(self) -> list[Piece]:
        """The unfinished deals of the worker that will get the next match."""

    def admit(self, bundles: Iterable[Bundle]) -> None:
        """Make these bots available for later matches. Raise `ArenaError` if they may not run."""

    def dismiss(self, bot: Entrant) -> None:
        """Remove a bot from all workers: its processes, its files and its unfinished deals."""

    def submit(self, spec: MatchSpec) -> None: ...

    def play_out(self) -> None:
        """Tell idle workers to continue their unfinished deals, because no new match is ready."""

    def collect(self, timeout: float) -> list[MatchResult]:
        """Return the results of finished matches, waiting up to `timeout` seconds for the first."""

    def cancel(self) -> None:
        """Ask the running matches to stop at once and report the deals that they have finished."""

    def close(self) -> None: ...
