"""Plays a match: many deals side by side, in passes that give each bot its decisions together."""

import logging
from collections import deque
from collections.abc import Callable, Hashable
from functools import partial
from itertools import chain
from operator import itemgetter
from time import monotonic
from typing import Final

from arena.game.deal import Deal
from arena.records.bots import Entrant
from arena.records.causes import Cause
from arena.records.games import PlayedGame, digits, pack_hands, pack_log
from arena.records.limits import TimeUsed
from arena.records.matches import MatchResult, MatchSpec, Piece, Played, Strikes, Table
from arena.records.seating import seating
from arena.records.seeds import deal_key
from arena.records.tally import Tally
from arena.referee import bench
from arena.referee.lane import Lane
from arena.referee.live import LiveGame
from arena.referee.pool.pool import Cancelled, Pool
from arena.referee.pool.process import BotProcess
from arena.roster.bundle import UnusableBot

log = logging.getLogger(__name__)

# Enough in play that a message's fixed cost is spread thin, over few lanes or many.
_DEALS_AT_ONCE: Final = 2048
_GAMES_PER_LANE: Final = 128
_DEALS_AT_FIRST: Final = 512
_DEALS_PER_SECOND_LEFT: Final = 100  # fewer than instant bots can finish
_SHORT_QUEUE: Final = 0.9  # of the longest
_LEAST_SECONDS: Final = 0.1  # before a match may leave its deals to the next


class _TableInPlay:
    def __init__(self, table: Table, lanes: list[list[Lane]]) -> None:
        self.table = table
        self.lanes = lanes  # [rotation][place in the lineup]
        self.games: list[PlayedGame] = []
        self.missed_calls = [0] * len(table.lineup)


class _DealInPlay:
    __slots__ = ("games", "number", "seatings", "table", "unfinished")

    def __init__(self, table: _TableInPlay, number: int) -> None:
        self.table = table
        self.number = number
        self.games: list[LiveGame] = []
        self.seatings: list[tuple[int, ...]] = []
        self.unfinished = len(table.lanes)


class Referee:
    """Plays one pool's matches, one after the other.

    A match that is played out ends on its few longest games, in hundreds of tiny and costly
    messages. So a spec may allow it to hold those deals, and to finish them among the next's.
    """

    def __init__(self, pool: Pool, cancelled: Callable[[], bool] = lambda: False) -> None:
        self._pool = pool
        self._told_to_stop = cancelled
        self._strikes: dict[Entrant, Strikes] = {}
        self._lanes: dict[Hashable, Lane] = {}
        self._tables: dict[int, _TableInPlay] = {}
        self._deals: set[_DealInPlay] = set()
        self._finished = 0  # deals
        self._leashed: set[Entrant] = set()

    def play(self, spec: MatchSpec) -> MatchResult:
        self._take_up(spec)
        may_hold = spec.may_hold and not any(piece.table.private for piece in spec.pieces)
        try:
            self._try_out()
            while self._begin_deals():
                self._pass()
                if may_hold and self._elapsed() > _LEAST_SECONDS and not self._may_begin():
                    self._clear_benched()
                    break
        except Cancelled:
            self._pool.clear()  # its processes have seen deals that will be dealt again
            self._pieces += self._unfinished()
            self._deals.clear()
            self._lanes.clear()
        result = self._result()
        games = sum(len(played.games) for played in result.played)
        log.info("match %d: %d games in %.2f s", spec.id, games, result.seconds)
        return result

    def _take_up(self, spec: MatchSpec) -> None:
        self._spec = spec
        self._began = monotonic()
        self._pieces = deque(spec.pieces)
        self._strikes.update(spec.strikes)
        self._benched: dict[Entrant, Cause] = {}
        self._cleared: set[Entrant] = set()
        self._tables = {deal.table.table.id: deal.table for deal in self._deals}
        self._lanes = {
            lane.key: lane for table in self._tables.values() for lane in chain(*table.lanes)
        }
        for table in self._tables.values():
            table.games, table.missed_calls = [], [0] * len(table.lanes)
        for conduct in self._pool.conduct.values():
            conduct.time_in_match = TimeUsed()
        # A private table's processes serve no other, so they need not wait around.
        owners = {None, *self._tables, *(piece.table.id for piece in self._pieces)}
        self._pool.keep_only(lambda key: key[-1] in owners)

    def _may_begin(self) -> bool:
        return bool(self._pieces) and (not self._tables or self._elapsed() < self._spec.budget)

    def _unfinished(self) -> list[Piece]:
        return [Piece(deal.table.table, deal.number, deal.number + 1) for deal in self._deals]

    def _cancelled(self) -> bool:
        deadline = self._spec.deadline
        return self._told_to_stop() or (deadline is not None and self._elapsed() > deadline)

    def _elapsed(self) -> float:
        return monotonic() - self._began

    def _try_out(self) -> None:
        starting = []
        for bot in self._spec.try_out:
            key = _lane_key(bot, rotation=0, copy=0, table=None)
            self._pool.make_room([key], lambda key: key in self._lanes)
            self._lanes[key] = Lane(key, bot, self._pool)
            try:
                starting.append(self._pool.process(key, bot))
            except UnusableBot as error:
                self._benched[bot] = error.cause
        for process in self._pool.wait(starting, self._cancelled):
            if process.failure and not process.failure.maybe_ours:
                self._benched[process.bot] = Cause("load_failed", process.failure.detail)

    def _begin_deals(self) -> bool:
        """Top up the games in play. False when the match is over."""
        self._clear_benched()
        while self._may_begin():
            piece = self._pieces[0]
            table = self._table(piece.table)
            lanes = [*chain(*table.lanes)]
            room = min(self._most_deals() - len(self._deals), *(lane.room for lane in lanes))
            if self._deals and room <= 0:
                break
            wanted = {lane.key for lane in lanes}
            if not self._pool.make_room(wanted, self._in_use) and self._deals:
                break
            stop = min(piece.stop, piece.start + max(room, 1))
            for number in range(piece.start, stop):
                self._begin_deal(table, number)
            for lane in lanes:
                lane.conduct.games += stop - piece.start
            if stop < piece.stop:
                self._pieces[0] = Piece(piece.table, stop, piece.stop)
                break
            self._pieces.popleft()
        return bool(self._deals)

    def _most_deals(self) -> int:
        """An early stop drops the deals in play, mostly long ones, so they stay a small share."""
        for_the_lanes = _GAMES_PER_LANE * len(self._lanes) // self._pool.setup.players
        most = min(max(_DEALS_AT_ONCE, for_the_lanes), _DEALS_AT_FIRST + self._finished // 10)
        if self._spec.deadline is None:
            return most
        return min(most, int((self._spec.deadline - self._elapsed()) * _DEALS_PER_SECOND_LEFT))

    def _in_use(self, key: Hashable) -> bool:
        return key in self._lanes and bool(self._lanes[key].games)

    def _table(self, table: Table) -> _TableInPlay:
        if table.id not in self._tables:
            lineup, owner = table.lineup, table.id if table.private else None
            lanes = [
                [
                    self._lane(_lane_key(bot, rotation, lineup[:place].count(bot), owner), bot)
                    for place, bot in enumerate(lineup)
                ]
                for rotation in range(len(lineup))
            ]
            self._tables[table.id] = _TableInPlay(table, lanes)
        return self._tables[table.id]

    def _lane(self, key: Hashable, bot: Entrant) -> Lane:
        if key not in self._lanes:
            self._lanes[key] = Lane(key, bot, self._pool)
        return self._lanes[key]

    def _begin_deal(self, table: _TableInPlay, number: int) -> None:
        players = len(table.lanes)
        cards = Deal(self._pool.setup.rules, players, deal_key(table.table.stream, number))
        deal = _DealInPlay(table, number)
        self._deals.add(deal)
        when_over = partial(self._game_over, deal)
        for rotation, lanes in enumerate(table.lanes):
            places = seating(players, number, rotation)
            game = LiveGame(cards, itemgetter(*places)(lanes), when_over)
            deal.games.append(game)
            deal.seatings.append(places)
            game.move_on()

    def _pass(self) -> None:
        """Quick bots think together. Slow ones take turns, so that each has a whole core.

        A message costs as much as dozens of decisions, so short queues are left to grow.
        """
        lanes = [lane for lane in self._lanes.values() if lane.queue]
        slow = [lane for lane in lanes if lane.is_slow]
        quick = [lane for lane in lanes if lane not in slow] if slow else lanes
        enough = max((len(lane.queue) for lane in quick), default=0) * _SHORT_QUEUE
        self._serve([lane for lane in quick if len(lane.queue) >= enough])
        for lane in slow:
            self._serve([lane])

    def _serve(self, lanes: list[Lane]) -> None:
        lane_of: dict[BotProcess, Lane] = {}
        busy: list[BotProcess] = []

        def advance(lane: Lane, done: BotProcess | None) -> None:
            try:
                if done:
                    lane.settle(done)
                if lane.bot not in self._benched and (process := lane.proceed()):
                    lane_of[process] = lane
                    busy.append(process)
            except UnusableBot as error:
                self._benched.setdefault(lane.bot, error.cause)

        for lane in lanes:
            lane.begin_pass()
            advance(lane, None)
        for process in self._pool.wait(busy, self._cancelled):
            advance(lane_of[process], process)

    def _game_over(self, deal: _DealInPlay) -> None:
        deal.unfinished -= 1
        if deal.unfinished:
            return
        self._deals.remove(deal)
        self._finished += 1
        table, cards = deal.table, deal.games[0].deal
        hands = pack_hands(cards.hands)
        for rotation, (game, places) in enumerate(zip(deal.games, deal.seatings, strict=True)):
            state = game.state
            assert state.end is not None
            played = PlayedGame(
                deal.number,
                rotation,
                digits(places),
                hands,
                cards.upcard,
                pack_log(state.log),
                state.end,
                digits(state.winners),
                state.tricks,
                game.faults,
                game.output,
            )
            table.games.append(played)
            for seat in state.missed_calls:
                table.missed_calls[places[seat]] += 1
            if game.faults:
                self._count_strikes(table.table, played)
        deal.games.clear()

    def _count_strikes(self, table: Table, game: PlayedGame) -> None:
        for place, number, fault in bench.strikes_in([game]):
            bot = table.lineup[place]
            if bot in self._strikes:
                self._strikes[bot].deals.append(number)
                if bench.is_out(self._strikes[bot]):
                    self._benched.setdefault(bot, bench.reason(fault.kind, fault.detail))

    def _clear_benched(self) -> None:
        """Between passes, give up the deals of bots that were benched during the last."""
        if len(self._cleared) == len(self._benched):
            return
        out = self._benched.keys() - self._cleared
        self._cleared |= out
        self._pieces = deque(p for p in self._pieces if out.isdisjoint(p.table.lineup))
        for deal in [deal for deal in self._deals if not out.isdisjoint(deal.table.table.lineup)]:
            self._deals.remove(deal)
            for game in deal.games:
                game.leave()
        for lane in self._lanes.values():
            lane.drop_abandoned()
        for bot in out:
            self._pool.clear(bot)

    def _result(self) -> MatchResult:
        played = []
        for table in self._tables.values():
            if table.games:
                tally = Tally.of(table.games, len(table.lanes))
                tally.missed_calls = table.missed_calls
                played.append(Played(table.table.id, table.games, tally))
        conducts = self._pool.conduct.items()
        leashed = {bot for bot, conduct in conducts if conduct.leashed} - self._leashed
        self._leashed |= leashed
        return MatchResult(
            played=played,
            unplayed=list(self._pieces),
            held=self._unfinished(),
            benched=list(self._benched.items()),
            time_used=[(bot, c.time_in_match) for bot, c in conducts if c.time_in_match.decisions],
            warnings=[
                f"{bot.name} used the CPU off its turn, so it is now stopped between its turns."
                for bot in leashed
            ],
            seconds=self._elapsed(),
        )


def _lane_key(bot: Entrant, rotation: int, copy: int, table: int | None) -> Hashable:
    return (bot, rotation, copy, table)
