# cython: infer_types=True
"""Holds the games in progress: lists pending decisions, applies answers, and collects results.

No other part of the referee holds a game engine. Each game has an id, and each of its seats belongs
to a `Queue`. The game waits in that queue whenever it is that seat's turn.
"""

from collections.abc import Container, Sequence
from itertools import count
from typing import Final

from arena.game import native
from arena.game.cards import ORDER
from arena.game.cardsets import NONE
from arena.game.deal import Deal
from arena.game.events import history_of
from arena.game.replay import replay
from arena.game.rules import MAX_PLAYERS, Rules
from arena.game.state import State
from arena.protocol import compact
from arena.records.games import Fault, Output, PlayedGame, digits, pack_hands
from arena.records.limits import OUTPUT_PER_GAME
from arena.records.matches import Played
from arena.records.seating import Seating, seating
from arena.records.seeds import deal_key
from arena.records.tally import Tally
from arena.referee.built_in import BuiltIn
from arena.referee.rulings import Forfeit, Response, carry_out, output_of

_STATE_SIZE: Final = 384  # bytes, or a little more
_WINNERS: Final = tuple(  # as they are stored, by a bit for each seat
    digits(tuple(seat for seat in range(MAX_PLAYERS) if seats >> seat & 1))
    for seats in range(1 << MAX_PLAYERS)
)
_CUT: Final = "\n[further output was dropped]\n"


class Queue:
    """The games that are waiting for one player's move, oldest first."""

    def __init__(self, games: "Games", sample: int = NONE) -> None:
        """Create an empty queue in which some of `games` will wait for one player's move.

        If `sample` is the number of a built-in sample bot, that bot makes each move at once.
        """
        self._sample = sample
        self.seated = 0  # games in play that have a seat here
        self._games = games
        self._waiting: list[_Game] = []
        # Written while a game is in the CPU's cache, so that sending them need not touch it.
        self._ids: list[int] = []
        self._lines = bytearray()
        self._ended: list[int] = []

    def __len__(self) -> int:
        return len(self._waiting)

    def pending(self, most: int) -> tuple[list[int], bytes]:
        """Return the ids and the encoded decisions (one per line) of the first `most` games.

        The games stay in the queue.
        """
        return self._ids[:most], bytes(self._lines[: self._end_of(most)])

    def apply(self, responses: Sequence[Response]) -> None:
        """Apply a bot's `responses` (moves or faults) to the oldest waiting games, one each.

        Those games then continue to their next decision.
        """
        count = len(responses)
        games = self._waiting[:count]
        del self._lines[: self._end_of(count)]
        del self._waiting[:count], self._ids[:count]
        for at in range(count):
            if native.COMPILED and at + 9 < count:
                _prefetch(games[at + 9], games[at + 6], games[at + 3])
            game: _Game = games[at]
            game.respond(responses[at])
            self._games._move_on(game)

    def earlier(self, game: int) -> list[bytes]:
        """Return the encoded requests for all earlier moves of the current player in `game`."""
        return self._games._find(game).earlier()

    def ended(self) -> list[int]:
        """Return the ids of this player's games that have ended since the last call."""
        ended, self._ended = self._ended, []
        return ended

    def _end_of(self, count: int) -> int:
        """Return the byte offset at which the queue's first `count` requests for moves end."""
        if count >= len(self._waiting):
            return len(self._lines)
        end = 0
        for _ in range(count):
            end = self._lines.index(b"\n", end) + 1
        return end

    def _drop_unseated(self) -> None:
        waiting = zip(self._waiting, self._lines.splitlines(keepends=True), strict=True)
        self._waiting, self._ids, self._lines = [], [], bytearray()
        for game, line in waiting:
            if game.queues:
                self._waiting.append(game)
                self._ids.append(game.id)
                self._lines += line


def _prefetch(far: "_Game", nearer: "_Game", nearest: "_Game") -> None:
    """Load the data of upcoming games into the CPU's cache, which cannot hold all games.

    Of the three games, `nearest` is played first and `far` last. A game is loaded in three steps as
    it comes closer, because each step needs an address that the step before has loaded.
    """
    native.prefetch(far, 192)
    native.prefetch(far.state, _STATE_SIZE)
    native.prefetch(nearer.state.events, 64)
    native.prefetch_end(nearest.state.events)


class Games:
    """All the card games that one worker process has in progress, and their uncollected results."""

    def __init__(self, rules: Rules, players: int) -> None:
        self.deals_done = 0
        self.has_faults = False  # among the deals that `finished` would give
        self._rules = rules
        self._players = players
        self._ids = count(1)
        self._in_play: dict[int, _Game] = {}
        self._deals: dict[tuple[int, int], _Rotations] = {}  # by table and number
        self._finished: dict[int, tuple[list[PlayedGame], list[int]]] = {}  # see `_pack`

    def queue(self, sample: int = NONE) -> Queue:
        return Queue(self, sample)

    @property
    def deals_in_play(self) -> int:
        return len(self._deals)

    def unfinished(self) -> list[tuple[int, int]]:
        """Return the table id and the deal number of each deal that is still being played."""
        return list(self._deals)

    def begin_deals(
        self, table: int, stream: bytes, numbers: range, queues: Sequence[Sequence[Queue]]
    ) -> None:
        """Start the deals `numbers` at the table with id `table`: one game for each seat rotation.

        `stream` is the secret from which the cards are shuffled. `queues` has one row for each
        rotation, indexed by place in the lineup, so no queue sees the same deal twice. The rows
        take turns at the rotations, so each queue plays in every seat.
        """
        seats: dict[tuple[int, Seating], tuple[Queue, ...]] = {}  # shared, to stay in the cache
        for number in numbers:
            deal = Deal(self._rules, self._players, deal_key(stream, number))
            rotations = self._deals[table, number] = _Rotations(table, number, self._players)
            for rotation, places in enumerate(rotations.seatings):
                row = (rotation + number) % self._players
                if (row, places) not in seats:
                    seats[row, places] = tuple([queues[row][place] for place in places])
                rotations.games.append(self._game(deal, seats[row, places], rotations))
            for game in rotations.games:
                self._move_on(game)

    def begin_game(self, key: bytes, queues: Sequence[Queue]) -> int:
        """Start a single game that is part of no table, and return its id. `drop` removes it.

        `key` is the seed of the deal, and `queues` has the queue of each seat's player.
        """
        game = self._game(Deal(self._rules, self._players, key), tuple(queues), None)
        self._move_on(game)
        return game.id

    def begin_recorded(self, start: State, seeds: Sequence[int], queues: Sequence[Queue]) -> int:
        """Start a stored game again from its first position `start`, and return the new game's id.

        `seeds` has each seat's random seed, and `queues` has the queue of each seat's player.
        """
        game = self._game(Deal(self._rules, self._players, b""), tuple(queues), None)
        game.state = start.copy()
        for seat in range(self._players):
            game.seeds[seat] = seeds[seat]
        self._move_on(game)
        return game.id

    def position(self, game: int) -> State:
        """Return a copy of the present state of the game with id `game`."""
        return self._find(game).state.copy()

    def drop(self, game: int) -> None:
        """Remove the game with id `game`, which is part of no table.

        Call this only while no bot is working on a request for moves.
        """
        self._remove([self._find(game)])

    def abandon(self, tables: Container[int]) -> None:
        """Discard the unfinished deals of the tables (groups of bots) whose ids are in `tables`.

        Call this only while no bot is working on a request for moves.
        """
        deals = [deal for deal in self._deals if deal[0] in tables]
        self._remove([game for deal in deals for game in self._deals.pop(deal).take_games()])

    def finished(self) -> list[Played]:
        """Return the results of the deals that have been completed since the last call."""
        finished, self._finished, self.has_faults = self._finished, {}, False
        played = []
        for table, (games, missed_calls) in finished.items():
            played.append(Played(table, games, Tally.of(games, self._players)))
            played[-1].tally.missed_calls = missed_calls
        return played

    def _find(self, game: int) -> "_Game":
        return self._in_play[game]

    def _game(self, deal: Deal, queues: tuple[Queue, ...], of: "_Rotations | None") -> "_Game":
        game = _Game(next(self._ids), deal, queues, of)
        self._in_play[game.id] = game
        for queue in queues:
            queue.seated += 1
        return game

    def _move_on(self, game: "_Game") -> None:
        state = game.state
        while state.end is None:
            seat = state.turn
            queue = game.queues[seat]
            if queue._sample != NONE:
                state.advance(game.built_in(seat, queue._sample).choose(state), True)
                continue
            compact.add_decision(
                queue._lines, state, game.id, game.seeds[seat], game.events_sent[seat]
            )
            game.events_sent[seat] = state.events.size
            queue._waiting.append(game)
            queue._ids.append(game.id)
            return
        game.unseat()
        if game.of is not None:
            del self._in_play[game.id]
            game.of.in_play -= 1
            if not game.of.in_play:
                self._pack(game.of)

    def _remove(self, games: list["_Game"]) -> None:
        queues: set[Queue] = set()
        for game in games:
            queues.update(game.queues)
            game.unseat()
            self._in_play.pop(game.id, None)
        for queue in queues:
            queue._drop_unseated()

    def _pack(self, rotations: "_Rotations") -> None:
        """Add the games of one completed deal, `rotations`, to the results for `finished`.

        The counts of missed "Page One" calls are added too.
        """
        del self._deals[rotations.table, rotations.number]
        self.deals_done += 1
        if rotations.table not in self._finished:
            self._finished[rotations.table] = [], [0] * self._players
        packed, missed_calls = self._finished[rotations.table]
        for rotation, game in enumerate(rotations.take_games()):
            state, places = game.state, rotations.seatings[rotation]
            assert state.end is not None
            if not rotation:
                hands, upcard = pack_hands(game.deal.hands), game.deal.upcard
            packed.append(
                PlayedGame(
                    rotations.number,
                    rotation,
                    digits(places),
                    hands,
                    upcard,
                    state.events.packed(),
                    state.end,
                    _WINNERS[state.sharers()],
                    state.tricks,
                    game.faults,
                    game.output,
                )
            )
            if game.faults:
                self.has_faults = True
            for seat in state.missed_calls:
                missed_calls[places[seat]] += 1


class _Rotations:
    """The games of one deal: one game for each rotation of the seats."""

    __slots__ = ("games", "in_play", "number", "seatings", "table")

    def __init__(self, table: int, number: int, players: int) -> None:
        self.table, self.number, self.in_play = table, number, players
        self.seatings = [seating(players, number, rotation) for rotation in range(players)]
        self.games: list[_Game] = []

    def take_games(self) -> list["_Game"]:
        """Remove and return the games, which breaks a reference cycle so that they can be freed."""
        games, self.games = self.games, []
        return games


class _Game:
    __slots__ = (
        "deal",
        "events_sent",
        "faults",
        "id",
        "of",
        "output",
        "queues",
        "samples",
        "seeds",
        "state",
    )

    def __init__(
        self, id: int, deal: Deal, queues: tuple[Queue, ...], of: _Rotations | None
    ) -> None:
        self.id = id
        self.deal = deal
        self.of = of
        self.state = deal.start()
        self.queues = queues  # by seat; none once it is over
        if not native.COMPILED:
            self.events_sent = native.row(
                MAX_PLAYERS, 0
            )  # by seat, how much of the log it has been sent
            self.seeds = deal.seeds
        else:
            for seat in range(self.state.players):
                self.seeds[seat] = deal.seeds[seat]
        self.samples: list[BuiltIn | None] | None = None  # by seat
        self.faults: tuple[Fault, ...] = ()
        self.output: tuple[Output, ...] = ()

    def built_in(self, seat: int, sample: int) -> BuiltIn:
        if self.samples is None:
            self.samples = [None] * MAX_PLAYERS
        player = self.samples[seat]
        if player is None:
            player = self.samples[seat] = BuiltIn(sample)
        return player

    def unseat(self) -> None:
        for queue in self.queues:
            queue.seated -= 1
            if queue._sample == NONE:
                queue._ended.append(self.id)
        self.queues = ()

    def earlier(self) -> list[bytes]:
        deal, now, events_sent, lines = self.deal, self.state, 0, bytearray()
        for state in replay(deal.rules, deal.hands, deal.upcard, now.log):
            if state.turn == now.turn and state.log_size < now.log_size:
                compact.add_decision(lines, state, self.id, self.seeds[now.turn], events_sent)
                events_sent = state.log_size
        return bytes(lines).splitlines(keepends=True)

    def respond(self, response: Response) -> None:
        state = self.state
        card = ORDER.get(response, NONE) if isinstance(response, str) else NONE
        if state.allows(card):
            state.advance(card, True)
            return
        seat = state.turn
        if text := output_of(response):
            self._keep_output(seat, text)
        ruling = carry_out(state, response)
        if isinstance(ruling, Forfeit):
            self.faults += (Fault(seat, ruling.kind, ruling.cause, ruling.strike),)

    def _keep_output(self, seat: int, text: str) -> None:
        room = OUTPUT_PER_GAME - sum(len(out.text) for out in self.output if out.seat == seat)
        if room >= 0:
            kept = text if len(text) <= room else text[:room] + _CUT
            self.output += (Output(seat, len(history_of(self.state.log)), kept),)
