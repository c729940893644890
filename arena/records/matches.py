"""The messages that give a worker a batch of games (a match), and that report the results."""

from collections.abc import Container
from typing import Any

from msgspec import Struct, structs

from arena.records.bots import Entrant, Lineup
from arena.records.causes import Cause
from arena.records.games import PlayedGame
from arena.records.limits import TimeUsed
from arena.records.tally import Tally


class Table(Struct, frozen=True):
    """A group of bots that play each other, with the secret seed for dealing their cards."""

    id: int
    lineup: Lineup
    stream: bytes  # the secret random seed from which the table's deals are made
    private: bool = False  # another table gets the same deals, so they must not share a process


class Piece(Struct, frozen=True):
    """A range of deals to play at one table, from number `start` up to but not including `stop`."""

    table: Table
    start: int
    stop: int

    @property
    def games(self) -> int:
        return (self.stop - self.start) * len(self.table.lineup)


class Strikes(Struct):
    """One bot's strikes in a run: games lost to the move time, the memory limit or a dead process.

    A bot with too many strikes is removed from the run: see `arena.referee.bench`.
    """

    games_per_deal: int  # the games that it plays for each deal number, over all its tables
    deals: list[int]  # the deal number of each strike


class Trial(Struct, frozen=True):
    """What was learned by starting a bot once without playing.

    That is its memory use, and whether one of its processes may play many games at once.
    """

    memory: int  # the bytes that it used after loading
    side_by_side: bool  # the bot declared that one process may play many games at once


class MatchSpec(Struct, kw_only=True):
    """A match: a batch of deals for one worker process to play, with facts about their bots."""

    id: int
    pieces: list[Piece]
    strikes: list[tuple[Entrant, Strikes]]
    try_out: list[Entrant]  # bots to start without playing, to get their `Trial`
    check: Entrant | None = None  # a bot to put through the steps of `arena check`
    shared_notes: list[tuple[Entrant, str]] = []  # bots that must get one game at a time
    built_in_samples: bool = False  # the referee may make the moves of unchanged samples itself
    budget: float  # seconds after which no new deal is started
    deadline: float | None = None  # seconds after which unfinished deals are given up
    may_hold: bool = False  # the worker may leave started deals for its next match to finish
    trials: list[tuple[Entrant, Trial]] = []  # already known, so not measured again
    # Bots that left the run, numbered because a bot can come back and leave again.
    dismissed: list[tuple[int, Entrant]] = []

    @property
    def bots(self) -> set[Entrant]:
        playing = (bot for piece in self.pieces for bot in piece.table.lineup)
        return {*self.try_out, *playing, *filter(None, [self.check])}

    def among(self, bots: Container[Entrant]) -> "MatchSpec":
        """Return a copy of this batch, without the deals and test starts of bots not in `bots`."""
        pieces = [piece for piece in self.pieces if all(b in bots for b in piece.table.lineup)]
        return structs.replace(self, pieces=pieces, try_out=[b for b in self.try_out if b in bots])


class Played(Struct):
    """The finished games of some deals among one group of bots.

    Each deal was played once for each rotation of the bots around the seats.
    """

    table: int
    games: list[PlayedGame]
    tally: Tally


class MatchResult(Struct, kw_only=True):
    """The report that a worker process sends back after playing a match (a batch of deals)."""

    played: list[Played]
    unplayed: list[Piece] = []
    held: list[Piece] = []  # still in play on this worker
    benched: list[tuple[Entrant, Cause]] = []
    trials: list[tuple[Entrant, Trial]] = []
    # Bots that keep data between games, and where they keep it.
    shared_notes: list[tuple[Entrant, str]] = []
    check_steps: list[dict[str, Any]] = []
    time_used: list[tuple[Entrant, TimeUsed]] = []
    warnings: list[str] = []
    seconds: float = 0.0
