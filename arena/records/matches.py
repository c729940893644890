"""What a worker is asked to play, and what it sends back."""

from collections.abc import Container
from typing import Any

from msgspec import Struct, structs

from arena.records.bots import Entrant, Lineup
from arena.records.causes import Cause
from arena.records.games import PlayedGame
from arena.records.limits import TimeUsed
from arena.records.tally import Tally


class Table(Struct, frozen=True):
    id: int
    lineup: Lineup
    stream: bytes  # the secret from which its deals come
    private: bool = False  # another table has the same deals, so the two share no process


class Piece(Struct, frozen=True):
    """The deals `start` up to `stop` at one table."""

    table: Table
    start: int
    stop: int

    @property
    def games(self) -> int:
        return (self.stop - self.start) * len(self.table.lineup)


class Strikes(Struct):
    """One bot's hangs and deaths in a run. See `arena.referee.bench`."""

    games_per_deal: int  # the games that it plays for each deal number, over all its tables
    deals: list[int]  # the deal number of each strike


class Trial(Struct, frozen=True):
    """What was learned when a bot was started for the first time."""

    memory: int  # bytes, once it had loaded
    side_by_side: bool  # it said that one process may play many games at once


class MatchSpec(Struct, kw_only=True):
    id: int
    pieces: list[Piece]
    strikes: list[tuple[Entrant, Strikes]]
    try_out: list[Entrant]  # bots to start, only for their trial
    check: Entrant | None = None  # a bot to put through the steps of `arena check`
    shared_notes: list[tuple[Entrant, str]] = []  # bots that must get one game at a time
    built_in_samples: bool = False  # the referee may make the moves of unchanged samples itself
    budget: float  # seconds after which no further deal is begun
    deadline: float | None = None  # seconds after which unfinished deals are given up
    may_hold: bool = False  # deals in play may be left for this worker's next match to finish
    trials: list[tuple[Entrant, Trial]] = []  # that need not be held again
    dismissed: list[tuple[int, Entrant]] = []  # numbered, since a bot may come back

    @property
    def bots(self) -> set[Entrant]:
        playing = (bot for piece in self.pieces for bot in piece.table.lineup)
        return {*self.try_out, *playing, *filter(None, [self.check])}

    def among(self, bots: Container[Entrant]) -> "MatchSpec":
        """Return this match without the work that involves any other bot."""
        pieces = [piece for piece in self.pieces if all(b in bots for b in piece.table.lineup)]
        return structs.replace(self, pieces=pieces, try_out=[b for b in self.try_out if b in bots])


class Played(Struct):
    """Whole deals at one table, each with all its rotations."""

    table: int
    games: list[PlayedGame]
    tally: Tally


class MatchResult(Struct, kw_only=True):
    played: list[Played]
    unplayed: list[Piece] = []
    held: list[Piece] = []  # still in play on this worker
    benched: list[tuple[Entrant, Cause]] = []
    trials: list[tuple[Entrant, Trial]] = []
    shared_notes: list[tuple[Entrant, str]] = []  # each bot, and where it keeps such notes
    check_steps: list[dict[str, Any]] = []
    time_used: list[tuple[Entrant, TimeUsed]] = []
    warnings: list[str] = []
    seconds: float = 0.0
