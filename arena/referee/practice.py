"""Plays test games against random opponents, which also draw, miss calls and crash at times."""

from collections.abc import Iterator, Mapping
from random import Random
from typing import Final

from arena.game.cards import DRAW
from arena.game.state import State
from arena.protocol.messages import Answer
from arena.referee.instance import Instance
from arena.referee.watched import Turn, WatchedReferee

_MISSED_CALLS: Final = 0.1
_FAULTS: Final = 0.01  # the share of their moves that crash, if the game can go on without them

Record = dict[int, list[Turn]]
"""A bot's turns, by the number of the practice game."""


def practise(
    referee: WatchedReferee, instance: Instance, lengths: Mapping[int, float], record: Record
) -> Iterator[Turn]:
    """Let the bot `instance` play several test games at once, and yield each of its turns.

    `lengths` maps each game's number to the most moves that the bot makes in it. The same number
    always gives the same cards and opponents. The turns are also stored in `record`, by game
    number. Raise `CannotPlay` if the bot cannot run.
    """
    games, rules, players = referee.games, referee.setup.rules, referee.setup.players
    opponents = games.queue()
    in_play: dict[int, tuple[int, Random]] = {}
    for number in lengths:
        key = f"check {rules.name} {players} {number}".encode()
        seats = [instance.queue if s == number % players else opponents for s in range(players)]
        in_play[games.begin_game(key, seats)] = number, Random(key)
        record[number] = []
    while in_play:
        while waiting := opponents.pending(len(opponents))[0]:
            opponents.apply([_oppose(games.position(game), in_play[game][1]) for game in waiting])
        for game in opponents.ended():
            if in_play.pop(game, None):
                games.drop(game)
        for turn in referee.turns(instance) if in_play else ():
            number = in_play[turn.game][0]
            record[number].append(turn)
            yield turn
            if turn.action.type == "fault" or len(record[number]) >= lengths[number]:
                del in_play[turn.game]
                games.drop(turn.game)


def first_difference(first: Record, again: Record) -> tuple[Turn, Turn] | None:
    """Compare two recordings, `first` and `again`, of a bot playing the same test games.

    Return the first pair of turns in which it chose differently, or None.
    """
    pairs = (pair for number in again for pair in zip(first[number], again[number], strict=False))
    in_time = (pair for pair in pairs if not any(map(_ran_out_of_time, pair)))
    return next(((old, new) for old, new in in_time if old.choice != new.choice), None)


def _ran_out_of_time(turn: Turn) -> bool:
    return turn.cause is not None and turn.cause.kind == "game_time"


def _oppose(state: State, rng: Random) -> Answer:
    if len(state.seated) > 2 and rng.random() < _FAULTS:
        return Answer(fault="crash")
    if state.can_draw and rng.random() < 0.5:
        return Answer(DRAW)
    return Answer(rng.choice(state.legal), announce=rng.random() >= _MISSED_CALLS)
