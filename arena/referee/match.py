"""Plays a worker's matches (batches of deals): decides which deals to start and bots to ask."""

import logging
from collections import deque
from collections.abc import Callable, Iterable
from time import monotonic
from typing import Any, Final, NamedTuple

from arena.protocol.messages import MAX_BATCH
from arena.records.bots import Entrant
from arena.records.causes import Cause
from arena.records.limits import TimeUsed
from arena.records.matches import MatchResult, MatchSpec, Piece, Played, Strikes, Table, Trial
from arena.referee import bench
from arena.referee.built_in import SAMPLES
from arena.referee.check import check_in_pool
from arena.referee.failure import GamesMixedUp
from arena.referee.games import Queue
from arena.referee.instance import Instance
from arena.referee.pool.pool import Cancelled, Pool
from arena.referee.referee import Referee
from arena.roster.discover import SAMPLE_DIGESTS

log = logging.getLogger(__name__)

# Keep enough games in play that each message carries many decisions, which is cheaper.
_DEALS_AT_ONCE: Final = 2048
_GAMES_PER_INSTANCE: Final = 128
_DEALS_AT_FIRST: Final = 512
_LONG_GAME: Final = 300  # decisions
_LONG_GAME_SECONDS: Final = 6.0  # the thinking time within which a long game should end
_MOST_GAMES: Final = 2048  # of one instance
_FEW_GAMES: Final = 64
_PASS_SECONDS: Final = 0.1  # how long one pass over an instance's games should take
_INSTANT: Final = 4e-6  # seconds a decision
_SLOW: Final = 0.002
_SHORT_QUEUE: Final = 0.9  # of the longest
_WORTH_WAITING: Final = 16  # the longest queue, below which waiting only adds round trips
_LEAST_SECONDS: Final = 0.1  # before a match may leave its deals to the next
_GATHER_EVERY: Final = 0.05  # seconds, while there are faults to count
_MOST_PASSED_OVER: Final = 64  # pieces that wait for a slow bot while later ones begin

_BUILT_IN: Final = {SAMPLE_DIGESTS[name]: number for number, name in enumerate(SAMPLES)}


class _Key(NamedTuple):
    bot: Entrant
    row: int  # one for each rotation, so that no process meets a deal twice
    copy: int  # where the bot stands in the lineup several times
    private_to: int | None  # a table


class _Seated(NamedTuple):
    table: Table
    rows: list[list[Queue]]  # each by place in the lineup
    instances: list[Instance]


class MatchRunner:
    """Plays the matches (batches of deals) of one worker, one after another.

    The end of a match has only a few long games left, which take hundreds of small, costly
    messages. So a `MatchSpec` may allow those deals to be finished during the next match.
    """

    def __init__(self, pool: Pool, cancelled: Callable[[], bool] = lambda: False) -> None:
        self._pool = pool
        self._told_to_stop = cancelled
        self._referee = Referee(pool, cancelled=self._cancelled)
        self._games = self._referee.games
        self._instances: dict[_Key, Instance] = {}
        self._tables: dict[int, _Seated] = {}
        self._trials: dict[Entrant, Trial] = {}
        self._strikes: dict[Entrant, Strikes] = {}
        self._dismissed: dict[Entrant, int] = {}  # the number of its latest dismissal
        self._pieces: deque[Piece] = deque()
        self._check_steps: list[dict[str, Any]] = []
        self._next_slow_turn = 0.0

    def play(self, spec: MatchSpec) -> MatchResult:
        self._take_up(spec)
        may_hold = spec.may_hold and not any(piece.table.private for piece in spec.pieces)
        least = _LEAST_SECONDS if spec.pieces else spec.budget
        try:
            if spec.check:
                setup = self._pool.setup
                steps = check_in_pool(self._pool, spec.check, only=(setup.rules, setup.players))
                self._check_steps = [step.row() for step in steps]
            self._try_out(spec.try_out)
            while self._begin_deals():
                self._pass()
                if may_hold and self._elapsed() > least and not self._may_begin():
                    break
        except (Cancelled, GamesMixedUp):
            self._pool.clear()  # its processes have seen deals that will be dealt again
            self._gather()
            self._give_back(self._tables)
            self._instances.clear()
        return self._result()

    def _take_up(self, spec: MatchSpec) -> None:
        self._spec = spec
        self._began = self._gathered = monotonic()
        self._played: dict[int, Played] = {}
        self._unplayed: list[Piece] = []
        self._benched: dict[Entrant, Cause] = {}
        self._tried: dict[Entrant, Trial] = {}
        self._check_steps = []
        self._dismiss(spec.dismissed)
        for bot, place in spec.shared_notes:
            self._referee.bot_states[bot].shared_notes = place
        self._pieces = deque(spec.pieces)
        self._strikes.update(spec.strikes)
        self._trials.update(spec.trials)
        held = {table for table, _ in self._games.unfinished()}
        self._tables = {id: seated for id, seated in self._tables.items() if id in held}
        self._in_use = {one: None for seated in self._tables.values() for one in seated.instances}
        self._pace = self._quick_pace()
        # A private table's processes serve no other, so they need not wait around.
        owners = {None, *held, *(piece.table.id for piece in self._pieces)}
        self._stop(key for key in self._instances if key.private_to not in owners)

    def _dismiss(self, dismissals: list[tuple[int, Entrant]]) -> None:
        for number, bot in dismissals:
            if number > self._dismissed.get(bot, 0):
                self._dismissed[bot] = number
                self._leave_out([bot])
                self._pool.forget(bot)
                for notes in (self._referee.bot_states, self._trials, self._strikes):
                    notes.pop(bot, None)

    def _may_begin(self) -> bool:
        return bool(self._pieces) and (not self._tables or self._elapsed() < self._spec.budget)

    def _cancelled(self) -> bool:
        deadline = self._spec.deadline
        return self._told_to_stop() or (deadline is not None and self._elapsed() > deadline)

    def _elapsed(self) -> float:
        return monotonic() - self._began

    def _try_out(self, bots: list[Entrant]) -> None:
        """Start each bot once, to see whether it loads and how much memory it takes."""
        referee = Referee(self._pool, cancelled=self._cancelled)
        instances = [referee.instance(bot) for bot in bots if bot not in self._trials]
        if not instances:
            return
        self._pool.make_room(instances)
        referee.serve(instances)
        for instance in instances:
            bot = instance.bot
            self._pool.stop(instance)
            if instance.bot_state.benched:
                self._benched[bot] = instance.bot_state.benched
                self._leave_out([bot])
            else:
                assert instance.ready is not None
                trial = Trial(self._pool.usage[bot].memory, instance.ready.takes_many_games)
                self._trials[bot] = self._tried[bot] = trial

    def _begin_deals(self) -> bool:
        """Start new deals until the bots have as many games in play as they can take.

        Return False when the match (this batch of deals) is over.
        """
        passed_over: list[Piece] = []
        while self._may_begin() and len(passed_over) < _MOST_PASSED_OVER:
            piece, in_play = self._pieces[0], self._games.deals_in_play
            if piece.table.id not in self._tables:
                self._pieces.extendleft(reversed(passed_over))
                passed_over.clear()
                self._seat(piece.table)
                continue
            seated, room = self._tables[piece.table.id], self._most_deals() - in_play
            if in_play and room <= 0:
                break
            tightest = min(seated.instances, key=self._room)
            count = min(piece.stop - piece.start, max(room, 1), self._room(tightest))
            if count > 0:
                # A bot that has only just been measured is reported first, if it does not fit.
                if not self._pool.make_room(seated.instances, needed=not (in_play or self._tried)):
                    break
                self._begin(seated, count)
            elif self._is_slow(tightest):
                passed_over.append(self._pieces.popleft())
            else:
                break
        self._pieces.extendleft(reversed(passed_over))
        return bool(self._games.deals_in_play)

    def _begin(self, seated: _Seated, count: int) -> None:
        """Take the first range of deals from the waiting list, and start `count` of its deals.

        `seated` holds that range's table and its bots' queues. The rest of the range keeps waiting.
        """
        piece, table = self._pieces.popleft(), seated.table
        numbers = range(piece.start, piece.start + count)
        self._games.begin_deals(table.id, table.stream, numbers, seated.rows)
        if numbers.stop < piece.stop:
            self._pieces.appendleft(Piece(table, numbers.stop, piece.stop))

    def _most_deals(self) -> int:
        """Return how many deals may be in play at once.

        With more deals in play, a long game ends later, and no later deal counts until it has
        ended.
        """
        players, instances = self._pool.setup.players, len(self._in_use)
        each_second = 1 / (_LONG_GAME * players * self._pace)
        growing = _DEALS_AT_FIRST + self._games.deals_done // 3
        most = min(_DEALS_AT_ONCE, growing, int(each_second * _LONG_GAME_SECONDS))
        most = max(most, _GAMES_PER_INSTANCE * instances // players)
        if self._spec.deadline is None:
            return most
        return min(most, instances + int(each_second * (self._spec.deadline - self._elapsed())))

    def _quick_pace(self) -> float:
        """Return the bots' average seconds per move, without slow bots and `play_batch` bots."""
        used = TimeUsed()
        for instance in self._instances.values():
            if not (self._is_slow(instance) or _asks_for_batches(instance)):
                used.add(instance.bot_state.time)
        return max(used.mean, _INSTANT)

    def _room(self, instance: Instance) -> int:
        """Return how many more games this copy of a bot can take.

        A bot that is slow, or whose speed is unknown, gets only a few, so that its games finish.
        """
        time = instance.bot_state.time
        if self._plays_alone(instance):
            most = 1
        elif instance.batch == 1 or self._pool.usage[instance.bot].near_limit:
            most = _FEW_GAMES  # more would save no message, or might not fit
        else:
            most = _MOST_GAMES
        at_its_pace = int(_PASS_SECONDS / max(time.mean, 1e-9))
        return min(most, 1 + time.decisions, 1 + at_its_pace) - instance.queue.seated

    def _is_slow(self, instance: Instance) -> bool:
        return instance.bot_state.time.mean > _SLOW or self._plays_alone(instance)

    def _plays_alone(self, instance: Instance) -> bool:
        """Return whether each process of this bot must get one game at a time."""
        return bool(instance.bot_state.shared_notes) or not self._trials[instance.bot].side_by_side

    def _seat(self, table: Table) -> None:
        lineup = table.lineup
        # A bot that has come back is dealt again what its opponents' processes may have seen.
        owner = table.id if table.private or self._dismissed.keys() & lineup else None
        self._try_out(list(dict.fromkeys(lineup)))
        if not self._benched.keys().isdisjoint(lineup):
            return
        samples = [self._built_in(bot) for bot in lineup]
        if None not in samples:
            samples[0] = None  # the loop of play needs one bot to serve
        rows: list[list[Queue]] = [[] for _ in lineup]
        instances = []
        for row, queues in enumerate(rows):
            for place, (bot, sample) in enumerate(zip(lineup, samples, strict=True)):
                if sample is None:
                    instances.append(
                        self._instance(_Key(bot, row, lineup[:place].count(bot), owner))
                    )
                queues.append(instances[-1].queue if sample is None else self._games.queue(sample))
        self._tables[table.id] = _Seated(table, rows, instances)
        self._in_use |= dict.fromkeys(instances)

    def _built_in(self, bot: Entrant) -> int | None:
        """Return the number of the referee's built-in copy of the sample bot `bot`.

        The copy makes the same moves without a process. Return None if none may be used.
        """
        if not self._spec.built_in_samples:
            return None
        return _BUILT_IN.get(self._pool.setup.bundles[bot].digest)

    def _instance(self, key: _Key) -> Instance:
        if key not in self._instances:
            self._instances[key] = self._referee.instance(key.bot)
        return self._instances[key]

    def _pass(self) -> None:
        """Ask the bots for one round of moves.

        Fast bots think at the same time. Slow bots take turns, so that each has a whole core, and
        together they get half of the time. Short queues are left to grow, because one message costs
        as much as dozens of decisions.
        """
        playing = [instance for instance in self._in_use if instance.queue.seated]
        slow = [instance for instance in playing if self._is_slow(instance)]
        quick = [instance for instance in playing if len(instance.queue) and instance not in slow]
        began = monotonic()
        if slow and (began >= self._next_slow_turn or not quick):
            waiting = [instance for instance in slow if len(instance.queue)]
            if waiting:
                self._serve([min(waiting, key=lambda one: one.bot_state.unreported.seconds)])
            self._serve(quick)
            self._next_slow_turn = 2 * monotonic() - began
        else:
            longest = max(len(instance.queue) for instance in quick)
            enough = longest * _SHORT_QUEUE if longest >= _WORTH_WAITING else 0
            self._serve([one for one in quick if len(one.queue) >= enough or _is_new(one)])
        benched = {one.bot: one.bot_state.benched for one in playing if one.bot_state.benched}
        self._benched |= benched
        self._leave_out(list(benched))
        if self._games.has_faults and monotonic() > self._gathered + _GATHER_EVERY:
            self._gather()

    def _serve(self, instances: list[Instance]) -> None:
        self._referee.serve(instances, 2 * _PASS_SECONDS)

    def _gather(self) -> None:
        """Collect the finished deals, and stop playing any bot that has failed too often.

        That bot's deals are handed back, because only the coordinator can remove a bot from the
        run.
        """
        self._gathered = monotonic()
        for played in self._games.finished():
            so_far = self._played.setdefault(played.table, played)
            if so_far is not played:
                so_far.games += played.games
                so_far.tally.add(played.tally)
            lineup = self._tables[played.table].table.lineup
            for place, deal, _ in (
                bench.strikes_in(played.games) if any(played.tally.faults) else ()
            ):
                if strikes := self._strikes.get(lineup[place]):
                    strikes.deals.append(deal)
                    if bench.is_out(strikes):
                        self._leave_out([lineup[place]], give_back=True)

    def _leave_out(self, bots: Iterable[Entrant], *, give_back: bool = False) -> None:
        """Stop these bots' processes, and abandon the deals at their tables.

        With `give_back`, those deals are reported as unplayed, so that they can be scheduled again.
        """
        if not (out := set(bots)):
            return
        tables = {id for id, seated in self._tables.items() if out & {*seated.table.lineup}}
        if give_back:
            self._give_back(tables)
            self._unplayed += (piece for piece in self._pieces if out & {*piece.table.lineup})
        self._games.abandon(tables)
        self._pieces = deque(piece for piece in self._pieces if out.isdisjoint(piece.table.lineup))
        self._stop(key for key in self._instances if key.bot in out)

    def _give_back(self, tables: Iterable[int]) -> None:
        ids = set(tables)
        self._unplayed += (piece for piece in self._unfinished() if piece.table.id in ids)
        self._games.abandon(ids)

    def _stop(self, keys: Iterable[_Key]) -> None:
        for key in list(keys):
            self._pool.stop(self._instances.pop(key))

    def _unfinished(self) -> list[Piece]:
        deals = self._games.unfinished()
        return [Piece(self._tables[table].table, number, number + 1) for table, number in deals]

    def _result(self) -> MatchResult:
        self._gather()
        known = self._referee.bot_states.items()
        times = [(bot, bot_state.take_time()) for bot, bot_state in known]
        games = sum(len(played.games) for played in self._played.values())
        log.info("match %d: %d games in %.2f s", self._spec.id, games, self._elapsed())
        return MatchResult(
            played=list(self._played.values()),
            unplayed=[*self._pieces, *self._unplayed],
            held=self._unfinished(),
            benched=list(self._benched.items()),
            trials=list(self._tried.items()),
            shared_notes=[(bot, one.shared_notes) for bot, one in known if one.shared_notes],
            check_steps=self._check_steps,
            time_used=[(bot, used) for bot, used in times if used.decisions],
            warnings=[
                f"{bot.name} used the CPU when it was not its turn, so it is now paused between "
                "its turns."
                for bot, usage in self._pool.usage.items()
                if usage.frozen
            ],
            seconds=self._elapsed(),
        )


def _is_new(instance: Instance) -> bool:
    """Return whether the bot has made too few moves for its speed to be known.

    Such a bot gets only a few games, so the referee does not wait for its queue to grow.
    """
    return instance.bot_state.time.decisions < _WORTH_WAITING


def _asks_for_batches(instance: Instance) -> bool:
    """Return whether the bot has said how many moves it wants to be asked for at once.

    A Python bot that defines `play_batch` does so.
    """
    return instance.ready is not None and 1 < instance.ready.batch < MAX_BATCH
