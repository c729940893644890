"""Turns a game into the replay viewer's data.

Private text, such as a bot's output, is sent to the browser only if the visitor may see it.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import msgspec

from arena.records.games import Fault, StoredGame
from arena.text import printable
from arena.web.settings import Private


def ending(game: StoredGame, names: Sequence[str]) -> str:
    """Return a sentence, without its full stop, that says how the game ended."""
    winner = names[game.winners[0]]
    return {
        "out": f"{winner} played its last card and won",
        "forfeit": f"{winner} won as the last player left",
        "exhausted": "Tie: no card was left to draw",
        "trick_limit": "Tie: the trick limit was reached",
    }[game.end]


def fault_moves(game: StoredGame) -> Iterator[tuple[int, Fault]]:
    """Yield each fault of the game with the number of its move, counted from 1."""
    of_seat = {fault.seat: fault for fault in game.faults}
    for move, event in enumerate(game.events() if of_seat else (), 1):
        if event.type == "fault" and event.seat is not None:
            yield move, of_seat[event.seat]


def viewer_data(
    game: StoredGame, names: Sequence[str], visible: Sequence[Collection[Private]]
) -> dict[str, Any]:
    """Return the data with which a web page replays `game`.

    For each seat, `names` has the name to show, and `visible` has the kinds of private data, such
    as printed output, that the visitor may see.
    """
    events = list(_public_events(game))
    for move, fault in fault_moves(game):
        events[move - 1]["title"] = fault.cause.title
        if "tracebacks" in visible[fault.seat]:
            events[move - 1]["detail"] = printable(fault.detail, keep="\n\t")
    for output in game.output:
        if "output" in visible[output.seat]:
            printed = events[min(output.event, len(events) - 1)].setdefault("printed", [])
            printed.append([output.seat, printable(output.text, keep="\n\t")])
    return {
        "names": [*map(printable, names)],
        "hands": game.hands,
        "upcard": game.upcard,
        "stock": game.rules.deck_size - sum(map(len, game.hands)) - bool(game.upcard),
        "penalty": game.rules.penalty,
        "keepDrawing": game.rules.keep_drawing,
        "saysStop": game.rules.base == "family" and game.end == "out",
        "events": events,
        "hasRemarks": any("detail" in event or "printed" in event for event in events),
        "winners": game.winners,
        "ending": printable(ending(game, names)) + ".",
    }


def _public_events(game: StoredGame) -> Iterator[dict[str, Any]]:
    sizes = [len(hand) for hand in game.hands]
    for event in game.events():
        shown = msgspec.to_builtins(event)
        shown.pop("detail", None)
        if event.seat is not None:
            sizes[event.seat] += {"draw": 1, "play": -1}.get(event.type, 0)
            missed = event.type == "play" and sizes[event.seat] == 1 and not event.announce
            if missed and not game.rules.penalty:  # a penalty is an event of its own
                shown["missedCall"] = True
        yield shown
