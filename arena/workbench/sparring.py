"""Practice games, against opponents that sooner or later do everything that a rival can do."""

from collections.abc import Iterator
from random import Random
from typing import Final

from arena.game.deal import Deal
from arena.game.rules import Rules
from arena.referee.live import LiveGame
from arena.workbench.guest import Guest, Turn

_MISSED_CALLS: Final = 0.1
_FAULTS: Final = 0.01  # of decisions, and only where the game can go on


class Bout:
    """The same number gives the same cards and the same opponents, whoever asks."""

    def __init__(self, rules: Rules, players: int, number: int) -> None:
        key = f"check {rules.name} {players} {number}".encode()
        self.turns: list[Turn] = []
        self.game = LiveGame(Deal(rules, players, key))
        self.seat = number % players
        self._rng = Random(key)

    def comes_to_the_bot(self) -> bool:
        """Let the others play. False if the game is over for the bot."""
        state, seat, rng = self.game.state, self.seat, self._rng
        while state.end is None and seat in state.seated:
            if state.turn == seat:
                return True
            if len(state.seated) > 2 and rng.random() < _FAULTS:
                state.fault("crash")
            elif state.can_draw and rng.random() < 0.5:
                state.draw()
            else:
                state.play(rng.choice(state.legal), announce=rng.random() >= _MISSED_CALLS)
        return False


def play_bouts(guest: Guest, bouts: list[Bout]) -> Iterator[Turn]:
    """Play the bouts side by side, as a tournament would, until they end or one has a fault."""
    while bouts:
        waiting = [bout for bout in bouts if bout.comes_to_the_bot()]
        for bout in bouts:
            if bout not in waiting:
                guest.leave(bout.game)
        bouts = waiting.copy()
        while waiting:
            asked, waiting = waiting[: guest.batch], waiting[guest.batch :]
            turns = guest.take_turns([bout.game for bout in asked])
            for bout, turn in zip(asked, turns, strict=False):
                bout.turns.append(turn)
                yield turn
                if turn.action.type == "fault":
                    return
