"""Where matches are played: processes on this host, or a Dask cluster."""

from collections.abc import Iterable
from typing import Protocol

from arena.records.bots import Entrant
from arena.records.matches import MatchResult, MatchSpec, Piece
from arena.roster.bundle import Bundle


class Workers(Protocol):
    """A match that is lost with its worker is played again. The caller never hears of it."""

    @property
    def slots(self) -> int:
        """How many matches to keep in flight."""

    @property
    def layers(self) -> tuple[str, ...]:
        """The layers of the sandbox that every worker has."""

    @property
    def in_flight(self) -> int: ...

    @property
    def held(self) -> list[Piece]:
        """The deals still in play on the worker that gets the next match."""

    def admit(self, bundles: Iterable[Bundle]) -> None:
        """These versions may be in later matches. Raises `ArenaError` if they may not run here."""

    def dismiss(self, bot: Entrant) -> None:
        """Drop its processes, its files, and the deals that workers hold of it."""

    def submit(self, spec: MatchSpec) -> None: ...

    def play_out(self) -> None:
        """No further match is at hand: have idle workers go on with the deals that they hold."""

    def collect(self, timeout: float) -> list[MatchResult]:
        """The matches that have ended, waiting up to `timeout` seconds for one."""

    def cancel(self) -> None:
        """Ask the matches in flight to end at once with the deals that they have finished."""

    def close(self) -> None: ...
