"""Where matches are played: processes on this host, or a Dask cluster."""

from typing import Protocol

from arena.records.matches import MatchResult, MatchSpec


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

    def submit(self, spec: MatchSpec) -> None: ...

    def play_out(self) -> None:
        """No further match is at hand: have idle workers finish the deals that they hold."""

    def collect(self, timeout: float) -> list[MatchResult]:
        """The matches that have ended, waiting up to `timeout` seconds for one."""

    def cancel(self) -> None:
        """Ask the matches in flight to end at once with the deals that they have finished."""

    def close(self) -> None: ...
