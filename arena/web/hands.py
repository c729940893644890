"""The page on which a person plays a hand, and the games that are open on it."""

import secrets
from collections import Counter
from collections.abc import Callable, Collection
from threading import Lock
from typing import Any, Final

from flask import Blueprint, request

from arena.workbench.hand import Hand, NotAllowed

MOST_OPEN: Final = 300


class OpenHands:
    """The card games that visitors have started against bots in their browsers.

    A finished game is kept too. When there are too many games, the IP address with the most games
    loses its least recently used game.
    """

    def __init__(self, new_hand: Callable[[str], Hand], most: int = MOST_OPEN) -> None:
        """Start with no games, and keep at most `most` games at a time, finished or not.

        `new_hand` starts a game against the bot whose name it is given, and may raise to refuse the
        request.
        """
        self._new_hand, self._most = new_hand, most
        self._hands: dict[str, tuple[str | None, Hand]] = {}  # the least recently used first
        self._lock = Lock()

    def routes(self, opponents: Callable[[], Collection[str]]) -> Blueprint:
        """Return the HTTP routes through which a browser starts and plays a game against bots.

        `opponents` returns the names of the bots on offer. Each game's id is known only to the
        browser that started it.
        """
        routes = Blueprint("hands", __name__, url_prefix="/api/hands")

        @routes.post("")
        def begin() -> dict[str, Any] | tuple[dict[str, Any], int]:
            opponent = _field("opponent")
            if opponent not in opponents():
                return {"error": "Choose one of the opponents in the list."}, 400
            with self._lock:
                self._make_room()
                id, hand = secrets.token_hex(16), self._new_hand(opponent)
                self._hands[id] = request.remote_addr, hand
                return {"id": id, **hand.seen()}

        @routes.post("/<id>")
        def move(id: str) -> dict[str, Any] | tuple[dict[str, Any], int]:
            with self._lock:
                if id not in self._hands:
                    return {"error": "This game is no longer open. Start a new one."}, 404
                self._hands[id] = _, hand = self._hands.pop(id)
                try:
                    hand.play(_field("move"), called=_field("called") == "yes")
                except NotAllowed as error:
                    return {"error": str(error)}, 400
                return {"id": id, **hand.seen()}

        return routes

    def _make_room(self) -> None:
        if len(self._hands) >= self._most:
            ((busiest, _),) = Counter(address for address, _ in self._hands.values()).most_common(1)
            oldest = next(id for id, (address, _) in self._hands.items() if address == busiest)
            self._hands.pop(oldest)[1].close()


def _field(name: str) -> str:
    """Return the field `name` of the request's JSON body, or "" if it is missing.

    Requiring JSON stops forged requests: a browser lets no other site send it without
    permission."""
    fields = request.get_json()
    return str(fields.get(name, "")) if isinstance(fields, dict) else ""
