"""A game in play: what its seats have been told, and what comes of their answers."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import TYPE_CHECKING, Final

from arena.game.cards import DRAW, ORDER
from arena.game.deal import Deal
from arena.game.events import SEEN_BY, FaultKind, history_of
from arena.game.replay import replay
from arena.game.state import IllegalMove, State
from arena.protocol.messages import Answer, encode
from arena.records.causes import Cause, CauseKind
from arena.records.games import Fault, Output
from arena.records.limits import OUTPUT_PER_GAME

if TYPE_CHECKING:
    from arena.referee.lane import Lane

_CUT: Final = "\n[further output was dropped]\n"
_CAUSES: Final[dict[FaultKind, CauseKind]] = {
    "crash": "exception",
    "timeout": "move_time",
    "memory": "memory",
    "illegal": "illegal_move",
    "protocol": "protocol",
}
_ids: Final = count(1)


class LiveGame:
    """Questions, answers and faults are those of the seat on turn."""

    __slots__ = (
        "deal",
        "faults",
        "id",
        "lanes",
        "output",
        "seeds",
        "state",
        "told",
        "when_over",
    )

    def __init__(
        self, deal: Deal, lanes: Sequence["Lane"] = (), when_over: Callable[[], None] = lambda: None
    ) -> None:
        """`lanes` has one for each seat. Without them, the caller asks the bots itself."""
        self.id = next(_ids)
        self.deal = deal
        self.state = deal.start()
        self.seeds = deal.seeds
        self.lanes = lanes
        self.when_over = when_over
        self.told = [0] * len(deal.held)  # by seat, how much of the log its process has been sent
        self.faults: tuple[Fault, ...] = ()
        self.output: tuple[Output, ...] = ()
        for lane in lanes:
            lane.games.add(self)

    def move_on(self) -> None:
        """Queue the next decision, or let go of the seats."""
        state = self.state
        if state.end is None:
            # Encoded now, while the game is in the CPU's cache: later it costs twice as much.
            queue = self.lanes[state.turn].queue
            queue.add(self, self.decision(state))
        else:
            self.leave()
            self.when_over()

    def leave(self) -> None:
        for lane in self.lanes:
            lane.release(self)
        self.lanes = ()  # a finished game is told to leave again if its deal is given up

    def decision(self, state: State) -> bytes:
        """A `wire.CompactDecision` as a line of JSON, built from what the seat may see."""
        seat, log = state.turn, state.log
        tokens = SEEN_BY[seat]
        heard = [tokens[code] for code in log[self.told[seat] :]]
        self.told[seat] = len(log)
        decision = encode(
            (
                self.id,
                seat,
                state.held[seat],
                state.choices,
                state.can_draw,
                state.suit,
                state.laid,
                state.upcard,
                state.sizes,
                len(state.undrawn),
                self.seeds[seat],
                " ".join(heard),
            )
        )
        return decision + b"\n"

    def ask_afresh(self) -> list[bytes]:
        """For a new process to rebuild its notes from: all the seat's decisions, up to this one."""
        deal, now = self.deal, self.state
        self.told[now.turn] = 0
        earlier = [
            self.decision(state)
            for state in replay(deal.rules, deal.hands, deal.upcard, now.log)
            if state.turn == now.turn and len(state.log) < len(now.log)
        ]
        return [*earlier, self.decision(now)]

    def answer(self, answer: str | Answer) -> None:
        """Carry out any answer, however wrong."""
        if isinstance(answer, str):
            answer = Answer(answer)
        self.keep_output(answer.output)
        if answer.fault:
            self.fault(answer.fault, answer.detail, strike=answer.fault in ("timeout", "memory"))
            return
        state, move = self.state, answer.move or ""
        try:
            if move.lower() == DRAW:
                state.draw()
            elif move.upper() in ORDER and move.isascii():
                state.play(move.upper(), answer.announce)
            else:
                raise IllegalMove("that is not a card")
        except IllegalMove as error:
            allowed = " ".join(state.legal) + (", or DRAW" if state.can_draw else "")
            detail = f"It answered {move[:40]!r}, but {error}. It could have played {allowed}."
            self.fault("illegal", detail, strike=False)

    def fault(self, kind: FaultKind, detail: str, *, strike: bool) -> None:
        self.faults += (Fault(self.state.turn, kind, Cause.of(_CAUSES[kind], detail), strike),)
        self.state.fault(kind)

    def keep_output(self, text: str) -> None:
        if not text:
            return
        seat = self.state.turn
        room = OUTPUT_PER_GAME - sum(len(out.text) for out in self.output if out.seat == seat)
        if room >= 0:
            kept = text if len(text) <= room else text[:room] + _CUT
            self.output += (Output(seat, len(history_of(self.state.log)), kept),)
