"""Applies a bot's answer to a game, as either a legal move or a fault."""

from typing import Final

from msgspec import Struct

from arena.game.cards import DRAW, ORDER, Move
from arena.game.events import FaultKind
from arena.game.state import IllegalMove, State
from arena.protocol.messages import Answer
from arena.records.causes import Cause, CauseKind

_REPORTED: Final[dict[FaultKind, CauseKind]] = {
    "crash": "exception",
    "timeout": "move_time",
    "memory": "memory",
    "illegal": "not_a_move",
    "protocol": "protocol",
}


class Forfeit(Struct, frozen=True):
    """A fault that removes the player whose turn it is from the game."""

    kind: FaultKind
    cause: Cause
    strike: bool = False  # counts towards removing the bot from the run: see `bench`
    output: str = ""


Response = str | Answer | Forfeit
"""The outcome of asking for one move: the bot's answer, or a forfeit that the referee imposes."""


def reported(answer: Answer) -> Forfeit:
    """Convert an error that the bot reported itself, such as an exception, to a `Forfeit`."""
    assert answer.fault is not None
    cause = Cause.of(_REPORTED[answer.fault], answer.detail, answer.exception, answer.origin)
    return Forfeit(answer.fault, cause, answer.fault in ("timeout", "memory"), answer.output)


def output_of(response: Response) -> str:
    return "" if isinstance(response, str) else response.output


def carry_out(state: State, response: Response) -> Move | Forfeit:
    """Apply a bot's response to the game, and return the move made or the resulting forfeit."""
    answer = Answer(response) if isinstance(response, str) else response
    if isinstance(answer, Answer):
        ruling = reported(answer) if answer.fault else _move(state, answer)
    else:
        ruling = answer
    if isinstance(ruling, Forfeit):
        state.fault(ruling.kind)
    return ruling


def _move(state: State, answer: Answer) -> Move | Forfeit:
    move = answer.move or ""
    try:
        if move.lower() == DRAW:
            state.draw()
            return Move(DRAW, announce=False)
        if move.upper() not in ORDER or not move.isascii():
            raise IllegalMove("that is not a card")
        state.play(move.upper(), answer.announce)
        return Move(move.upper(), answer.announce)
    except IllegalMove as error:
        allowed = " ".join(state.legal) + (", or DRAW" if state.can_draw else "")
        detail = f"The bot answered {move[:40]!r}, but {error}. It could have played {allowed}."
        return Forfeit("illegal", Cause("illegal_move", detail))
