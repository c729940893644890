"""One game as the replay viewer's data. What is private is left out here, not hidden there."""

from collections.abc import Collection
from typing import Any

import msgspec

from arena.records.bots import Entrant
from arena.records.games import StoredGame
from arena.text import printable
from arena.web.settings import Private


def ending(game: StoredGame) -> str:
    winner = game.names[game.winners[0]]
    return {
        "out": f"{winner} went out",
        "forfeit": f"{winner} won by forfeit",
        "exhausted": "Tie: no card was left to draw",
        "trick_limit": "Tie: the trick limit was reached",
    }[game.end]


def fault_move(game: StoredGame, bot: Entrant) -> int:
    """The number of the move, from 1, at which a bot left the table."""
    return next(
        move
        for move, event in enumerate(game.events(), 1)
        if event.type == "fault" and event.seat is not None and game.seats[event.seat] == bot
    )


def viewer_data(game: StoredGame, include: Collection[Private]) -> dict[str, Any]:
    events: list[dict[str, Any]] = []
    for event in game.events():
        shown = msgspec.to_builtins(event)
        detail = shown.pop("detail", "")
        if event.kind:
            shown["title"] = next(f.cause.title for f in game.faults if f.seat == event.seat)
            if "tracebacks" in include:
                shown["detail"] = printable(detail, keep="\n\t")
        events.append(shown)
    for output in game.output if "output" in include else ():
        shown = events[min(output.event, len(events) - 1)]
        shown.setdefault("printed", []).append([output.seat, printable(output.text, keep="\n\t")])
    return {
        "names": [*map(printable, game.names)],
        "hands": game.hands,
        "upcard": game.upcard,
        "stock": game.rules.deck_size - sum(map(len, game.hands)) - bool(game.upcard),
        "penalty": game.rules.penalty,
        "saysStop": game.rules.base == "family" and game.end == "out",
        "events": events,
        "winners": game.winners,
        "ending": printable(ending(game)),
    }
