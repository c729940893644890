# cython: infer_types=True
"""Answers the referee's requests by calling the bot's `play`, and times each decision."""

from collections.abc import Callable, Iterable
from math import inf
from time import perf_counter
from typing import Any, Final

from msgspec import structs

from arena.game.cards import DRAW, Card, Move
from arena.game.view import Memory, View
from arena.protocol import compact
from arena.protocol.client import explain
from arena.protocol.client.capture import Capture
from arena.protocol.client.chance import Chance
from arena.protocol.client.loader import LoadedBot
from arena.protocol.client.notes import NotesWatch
from arena.protocol.client.stopwatch import Stopwatch
from arena.protocol.messages import (
    MAX_BATCH,
    Answer,
    Decide,
    Moves,
    Start,
    hold_time,
)

_NOTABLE: Final = 0.005  # a decision longer than this is timed without its waits for a CPU
_NOTABLE_IN_BANK: Final = 0.0002
_TEXT_PER_MESSAGE: Final = 100_000  # characters; even escaped, they fit the message limit
_VIEWS_PER_BATCH: Final = 256


class Player:
    """Calls a loaded Python bot for each decision in a request, and sends its moves back."""

    def __init__(
        self,
        bot: LoadedBot,
        start: Start,
        folder: str,
        send: Callable[[Moves], None],
        chance: Chance,
        capture: Capture,
        stopwatch: Stopwatch,
        watch: NotesWatch | None,
    ) -> None:
        """Prepare to play `bot`, whose files are in `folder`, with the settings in `start`.

        `send` passes moves to the referee. `chance` gives each game its own random numbers,
        `capture` collects what the bot prints, and `stopwatch` times its moves. `watch` detects
        data that the bot shares between games. If `watch` is None, that is not checked.
        """
        self._watch = watch
        self._shared_notes = ""  # what the watch has found, until the referee has been told
        self._bot = bot
        self._start = start
        self._folder = folder
        self._send = send
        self._chance = chance
        self._capture = capture
        self._stopwatch = stopwatch
        self._memories: dict[int, Memory] = {}
        self._in_batches = bot.play_batch is not None
        self._unsent_text = 0
        self._times: list[float] = []  # of the unsent moves, if there is a time bank

    @property
    def batch(self) -> int:
        return _VIEWS_PER_BATCH if self._bot.play_batch else MAX_BATCH

    def answer(self, request: Decide) -> None:
        for game in request.finished:
            if (memory := self._memories.pop(game, None)) is not None:
                memory.play = None  # or a view that the bot has kept would keep the bot
        views: Iterable[View] = compact.views(self._start, self._memories, request.decisions)
        if self._in_batches and len(request.decisions) > 1:
            views = list(views)
            if self._play_together(request, views):
                return
        self._play_each(request, views)

    def _play_each(self, request: Decide, views: Iterable[View]) -> None:
        new_game, chance, printed = self._bot.new_game, self._chance, self._capture.held
        notable = _NOTABLE_IN_BANK if self._start.game_time else _NOTABLE
        hold = hold_time(self._start.move_time)
        moves: list[str | Answer] = []
        unwatched, interval = 0.0, self._watch.interval if self._watch else inf
        sent, slowest, banked = 0, 0.0, self._start.game_time is not None
        self._stopwatch.mark()
        opened = began = perf_counter()
        for view in views:
            memory = chance.memory = view._memory
            try:
                play = memory.play
                if play is None:
                    play = memory.play = new_game()
                move = play(view)
                if type(move) is not Card:
                    move = _as_move(move)
            except BaseException as error:
                move = self._failure(error)
            ended = perf_counter()
            took = ended - began
            if took > notable:
                took = self._stopwatch.own_time(began, ended)
                move = self._if_in_time(move, took)
            unwatched += took
            if unwatched > interval:
                unwatched = 0.0
                self._look_for_notes(with_files=False)
            if took > slowest:
                slowest = took
            if banked:
                self._times.append(took)
            if printed or type(move) is Answer:
                move = self._with_output(move)
                if move.fault == "memory":  # the referee replaces this process and asks again
                    self._flush(Moves(request.id, [*moves, move], sent), opened, slowest)
                    return
            moves.append(move)
            began = ended
            if ended - opened > hold or self._unsent_text > _TEXT_PER_MESSAGE:
                self._flush(Moves(request.id, moves, sent), opened, slowest)
                moves, sent, slowest = [], sent + len(moves), 0.0
                self._stopwatch.mark()
                opened = began = perf_counter()
        if moves:
            self._flush(Moves(request.id, moves, sent), opened, slowest)

    def _play_together(self, request: Decide, views: list[View]) -> bool:
        """Ask the bot's `play_batch` for all the moves at once, and return whether that worked.

        If it fails or is too slow, the caller asks for each move separately, to find the game at
        fault. The same is done from then on if it uses Python's `random`, because those numbers
        repeat only if they belong to one game.
        """
        assert self._bot.play_batch is not None
        no_game = self._chance.memory = Memory(0)
        marks = [view._memory.mark_chance() for view in views]
        self._stopwatch.mark()
        began = perf_counter()
        try:
            moves = [_as_move(move) for move in self._bot.play_batch(list(views))]
        except BaseException:
            moves = []
        took = self._stopwatch.own_time(began, perf_counter())
        self._in_batches = no_game._rng is None and not no_game.spawned
        if not self._in_batches or len(moves) != len(views) or took > self._start.move_time:
            self._capture.take()
            for take_back in marks:
                take_back()
            return False
        if self._capture.held:
            moves[0] = self._with_output(moves[0])
        if self._start.game_time:
            self._times = [took / len(views)] * len(views)
        self._flush(Moves(request.id, moves), began, took / len(views))
        return True

    def _flush(self, reply: Moves, opened: float, slowest: float) -> None:
        self._look_for_notes(with_files=True)
        reply.shared_notes, self._shared_notes = self._shared_notes, ""
        reply.seconds = self._stopwatch.own_time(opened, perf_counter())
        reply.slowest = min(slowest, reply.seconds)
        reply.times, self._times = self._times or None, []
        self._unsent_text = 0
        self._capture.allow_more()
        self._send(reply)

    def _look_for_notes(self, *, with_files: bool) -> None:
        if self._watch and (found := self._watch.change(with_files=with_files)):
            self._watch, self._shared_notes = None, explain.encodable(found[:200])

    def _failure(self, error: BaseException) -> Answer:
        if isinstance(error, MemoryError):
            for memory in self._memories.values():
                memory.play = None  # make room to explain it
            _release_locals(error)
        detail, exception, origin = explain.exception(error, self._folder)
        if isinstance(error, MemoryError):
            return Answer(fault="memory", detail=detail, origin=origin)
        return Answer(fault="crash", detail=detail, exception=exception, origin=origin)

    def _if_in_time(self, move: str | Answer, took: float) -> str | Answer:
        limit = self._start.move_time
        if took <= limit or not self._start.timed or (isinstance(move, Answer) and move.fault):
            return move
        detail = (
            f"The bot took {took:.3f} s for one move, but the limit is {limit:g} s. Make it think "
            "less."
        )
        return Answer(fault="timeout", detail=detail)

    def _with_output(self, move: str | Answer) -> Answer:
        answer = move if isinstance(move, Answer) else Answer(move)
        answer = structs.replace(answer, output=self._capture.take())
        self._unsent_text += len(answer.output) + len(answer.detail)
        return answer


def _as_move(returned: Any) -> str | Answer:
    """Convert what `play` returned to a protocol move, or to a fault if it has the wrong type.

    The referee checks whether the move is legal.
    """
    if isinstance(returned, Move):
        card = _as_move(returned.card)
        if isinstance(card, str) and card != DRAW:
            return card if returned.announce else Answer(card, announce=False)
    elif isinstance(returned, str) and len(returned) <= len(DRAW) and returned.isascii():
        return str.__str__(returned)  # a subclass, such as NumPy's, cannot be encoded
    return Answer(fault="illegal", detail=explain.not_a_move(returned))


def _release_locals(error: BaseException) -> None:
    frames = error.__traceback__
    while frames := frames and frames.tb_next:
        frames.tb_frame.clear()
