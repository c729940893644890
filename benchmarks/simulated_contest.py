"""A contest whose games are invented, played on a fake clock. The tests use it too.

Everything but the workers is real: the driver, the scheduler, the database and the statistics.
"""

import heapq
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from itertools import count
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from sqlite_utils import Database

from arena.contest import store
from arena.contest.settings import Settings
from arena.contest.store import accounts, submissions
from arena.records.bots import Entrant
from arena.records.games import PlayedGame, digits
from arena.records.limits import TimeUsed
from arena.records.matches import MatchResult, MatchSpec, Piece, Played
from arena.records.options import with_values
from arena.records.seating import seating
from arena.records.tally import Tally
from arena.results.store.tuning import scratch_database
from arena.roster.bundle import Bundle
from arena.runs.hosts import Host

DECISIONS = 35  # of one bot in a game
WHOLE_CLOCK = 1.0 + DECISIONS * 0.01  # seconds a game, under a contest's default limits
INSTANT = 1e-4
PATH = Path("simulated.db")  # never opened
# In this share of the deals, the cards alone decide. That gives a deal's score a standard deviation
# of 0.27 between equal bots, as real games between good bots have.
_DECIDED_BY_CARDS = 1 - 0.27**2 * 8


class Bot(NamedTuple):
    strength: float  # its score against a bot of strength 0 is 0.5 more than this
    seconds: float = WHOLE_CLOCK  # that it thinks in a game


class FakeWorkers:
    """Workers that invent results, and move a clock on by the time that the games would take."""

    layers = ()
    held = ()

    def __init__(self, bots: Mapping[str, Bot], seed: object, slots: int = 2) -> None:
        self.bots, self.slots, self.now = bots, slots, 0.0
        self._rng = Random(str(seed))
        self._ends: list[tuple[float, int, MatchResult]] = []
        self._numbers = count()

    @property
    def host(self) -> Host:
        return Host(self._open, lambda: self.now, self._sleep)  # type: ignore[arg-type]

    @property
    def in_flight(self) -> int:
        return len(self._ends)

    def submit(self, spec: MatchSpec) -> None:
        result, seconds = MatchResult(played=[]), 0.0
        for piece in spec.pieces:
            lineup, players = piece.table.lineup, len(piece.table.lineup)
            each = players * sum(self.bots[bot.name].seconds for bot in lineup)
            fitting = math.ceil(max(0.0, spec.budget - seconds) / each)
            stop = min(piece.stop, piece.start + fitting)
            result.unplayed += [Piece(piece.table, stop, piece.stop)] * (stop < piece.stop)
            if games := [g for n in range(piece.start, stop) for g in self._deal(lineup, n)]:
                result.played.append(Played(piece.table.id, games, Tally.of(games, players)))
                seconds += each * (stop - piece.start)
                result.time_used += [
                    (
                        bot,
                        TimeUsed(DECISIONS * len(games), self.bots[bot.name].seconds * len(games)),
                    )
                    for bot in lineup
                ]
        heapq.heappush(self._ends, (self.now + seconds, next(self._numbers), result))

    def collect(self, timeout: float) -> list[MatchResult]:
        self.now, _, result = heapq.heappop(self._ends)
        return [result]

    def admit(self, bundles: Iterable[Bundle]) -> None:
        """Every bot loads."""

    def dismiss(self, bot: Entrant) -> None:
        """No process has to be stopped."""

    def play_out(self) -> None:
        """No deal is held."""

    def _open(self, *_: object) -> Any:
        self._ends.clear()
        return nullcontext(self)

    def _sleep(self, seconds: float) -> None:
        self.now += seconds

    def _deal(self, lineup: tuple[Entrant, ...], number: int) -> Iterator[PlayedGame]:
        players, rng = len(lineup), self._rng
        lucky_seat = rng.randrange(players) if rng.random() < _DECIDED_BY_CARDS else None
        for rotation in range(players):
            places = seating(players, number, rotation)
            strengths = [self.bots[lineup[place].name].strength for place in places]
            mean = sum(strengths) / players
            chances = [
                max(0, 1 / players + 2 * (s - mean) / (1 - _DECIDED_BY_CARDS)) for s in strengths
            ]
            winner = rng.choices(range(players), chances)[0] if lucky_seat is None else lucky_seat
            yield PlayedGame(
                number, rotation, digits(places), "2C, 3C", None, b"", "out", str(winner), 1
            )


@contextmanager
def contest_of(
    names: Iterable[str], house: Iterable[str] = (), **settings: Any
) -> Iterator[Database]:
    """Yield a contest in memory, in which these entrants and house bots each have an active bot."""
    with scratch_database() as db:
        store.set_up(db)
        store.change(db, settings=with_values(Settings(), settings), seed="simulated")
        for name in names:
            enter(db, name)
        for name in house:
            submissions.enter_house_bot(db, accounts.house_account(db, name), _bundle(name, 0))
        yield db


def enter(db: Database, name: str, version: int = 0) -> None:
    account = accounts.with_token(db, accounts.invite(db, [name])[0].token)
    assert account is not None
    submissions.accept(db, submissions.receive(db, account, "bot.py", b"#"), _bundle(name, version))


def _bundle(name: str, version: int) -> Bundle:
    return Bundle(name, {"bot.py": f"# {name} {version}".encode()}, True)
