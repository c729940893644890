"""A game in play, seen from each of its seats."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Final

from arena.game.cards import DRAW, ORDER
from arena.game.deal import Deal
from arena.game.events import SEEN_BY, FaultKind, history_of
from arena.game.replay import replay
from arena.game.state import IllegalMove, State
from arena.records import DETAIL_LIMIT, OUTPUT_PER_GAME, Fault, Output
from arena.text import clipped
from arena.wire import Answer, CompactDecision, Decision, encode

if TYPE_CHECKING:
    from arena.match.lane import Lane

# The engine's lists of plain text encode to the same JSON as tuples of cards, and sooner.
_FORMS: Final[tuple[Callable[..., Decision], ...]] = (Decision, CompactDecision)
_CUT: Final = "\n[further output was dropped]\n"


class LiveGame:
    __slots__ = ("chairs", "deal", "faults", "output", "state", "when_over")

    def __init__(self, deal: Deal, when_over: Callable[[], None]) -> None:
        self.deal = deal
        self.state = deal.start()
        self.when_over = when_over
        self.chairs: list[Chair] = []
        self.faults: tuple[Fault, ...] = ()
        self.output: tuple[Output, ...] = ()

    def move_on(self) -> None:
        """Queue the next decision, or let go of the seats."""
        if self.state.end is None:
            self.chairs[self.state.turn].take_turn()
        else:
            self.leave()
            self.when_over()

    def leave(self) -> None:
        for chair in self.chairs:
            chair.lane.release(chair)
        self.chairs.clear()  # no cycle is left for the collector


class Chair:
    """One seat of one game, as its bot's process knows it."""

    __slots__ = ("game", "id", "lane", "question", "seat", "seed", "state", "table", "told")

    def __init__(self, game: LiveGame, seat: int, lane: "Lane", id: int) -> None:
        self.game = game
        self.state = game.state
        self.seat = seat
        self.lane = lane
        self.id = id
        self.seed = game.deal.seeds[seat]
        self.table = game.chairs
        self.question = b""  # its latest decision, encoded; empty until it has had one
        self.told = 0  # how much of the log the process has been sent

    def take_turn(self) -> None:
        """Encoded now, while the game is in the CPU's cache: later it costs twice as much."""
        lane = self.lane
        self.question = encode(self.decision(self.state, lane.conduct.compact))
        lane.queue.append(self)

    def decision(self, state: State, compact: bool = False) -> Decision:
        """Built from what the seat may see. It shares the state's lists: encode it at once."""
        seat, log, hands, legal = self.seat, state.log, state.hands, state.legal
        tokens, hand = SEEN_BY[seat], hands[seat]
        events = " ".join([tokens[code] for code in log[self.told :]])
        self.told = len(log)
        return _FORMS[compact](
            self.id,
            seat,
            None if compact and len(hand) == len(legal) else hand,
            legal,
            state.can_draw,
            state.suit,
            state.trick,
            state.upcard,
            [*map(len, hands)],
            len(state.stock),
            self.seed,
            events,
        )

    def past_decisions(self) -> list[Decision]:
        """All that this seat was asked before now, for a new process to rebuild its notes from."""
        deal, now = self.game.deal, len(self.state.log)
        self.told = 0
        return [
            self.decision(state.copy())
            for state in replay(deal.rules, deal.hands, deal.upcard, self.state.log)
            if state.turn == self.seat and len(state.log) < now
        ]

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
        self.game.faults += (Fault(self.seat, kind, clipped(detail, DETAIL_LIMIT), strike),)
        self.state.fault(kind)

    def keep_output(self, text: str) -> None:
        if not text:
            return
        game = self.game
        room = OUTPUT_PER_GAME - sum(len(out.text) for out in game.output if out.seat == self.seat)
        if room >= 0:
            kept = text if len(text) <= room else text[:room] + _CUT
            game.output += (Output(self.seat, len(history_of(self.state.log)), kept),)
