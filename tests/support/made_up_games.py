"""Tallies of games whose odds a test chooses."""

from itertools import combinations
from random import Random

from arena.records.bots import Entrant
from arena.records.games import PlayedGame
from arena.records.seating import seating
from arena.records.tally import Tally


def bot(name):
    return Entrant(name, "v1")


def lineup(names):
    return tuple(map(bot, names))


def tally_of(deals):
    """Each deal lists, for every rotation, the winners' places in the lineup as digits."""
    players, games = len(deals[0]), []
    for number, deal in enumerate(deals):
        for rotation, winners in enumerate(deal):
            places = "".join(map(str, seating(players, number, rotation)))
            seats = "".join(sorted(str(places.index(place)) for place in winners))
            games.append(PlayedGame(number, rotation, places, "", None, b"", "out", seats, 1))
    return Tally.of(games, players)


def record(both=0, split=0, neither=0):
    """Two seats: the deals in which place 0 won both games, one of them, and neither."""
    return tally_of([("0", "0")] * both + [("0", "1")] * split + [("1", "1")] * neither)


def random_tally(odds, deals, rng, tie_rate=0.0):
    places = "012345"[: len(odds)]

    def winners():
        return places if rng.random() < tie_rate else rng.choices(places, odds)[0]

    return tally_of([[winners() for _ in odds] for _ in range(deals)])


def round_robin(odds, players, deals, seed=0, tie_rate=0.0):
    """`odds` maps names to each bot's odds of winning a game."""
    rng = Random(seed)
    return {
        lineup(names): random_tally([odds[name] for name in names], deals, rng, tie_rate)
        for names in combinations(sorted(odds), players)
    }
