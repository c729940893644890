"""The small site of `arena play --web`."""

from collections.abc import Sequence
from itertools import count

from flask import Flask

from arena.errors import ArenaError
from arena.game.deal import Deal
from arena.records.bots import Entrant
from arena.referee.pool.pool import Pool
from arena.web.app import new_app
from arena.web.hands import OpenHands
from arena.web.pages import Pages
from arena.web.settings import SiteSettings, Visitor
from arena.workbench.hand import Hand, SandboxedOpponents


def play_app(pool: Pool, bots: Sequence[Entrant], seed: str) -> Flask:
    """Return a site on which one person plays against these bots, one game at a time."""
    rules, names, numbers = pool.setup.rules, [bot.name for bot in bots], count(1)
    title = ", ".join(dict.fromkeys(names))

    def seat(deal: Deal, seating: Sequence[int]) -> SandboxedOpponents:
        return SandboxedOpponents(pool, [(None, *bots)[player] for player in seating], deal)

    def new_hand(_: str) -> Hand:
        return Hand(rules, names, seat, f"play {next(numbers)} {seed}".encode())

    app, visitor = new_app(), Visitor(menu=(("", "Play"), ("rules", "Rules")))
    pages = Pages(SiteSettings(), None, live=True, visitor=visitor)
    app.register_blueprint(OpenHands(new_hand, most=1).routes(lambda: [title]))
    seats = len(bots) + 1
    app.add_url_rule("/", "play", lambda: pages.hand({title: ""}, seats, section=""))
    app.add_url_rule("/rules", "rules", lambda: pages.rules(rules, seats))
    app.add_url_rule("/fingerprint", "fingerprint", lambda: pages.fingerprint)
    app.register_error_handler(ArenaError, lambda error: ({"error": str(error)}, 400))
    return app
