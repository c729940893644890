"""Decides when to bench a bot: to remove it from a run because it keeps hanging or dying.

A bot gets a "strike" when it loses a game by exceeding the move time or the memory limit, or
because its process died or had to be stopped. An exception or an illegal move is not a strike.

Strikes are counted in the order of deal numbers, not in the order of play, so the decision is the
same with any number of workers and after a resume.
"""

from collections.abc import Iterable, Iterator
from typing import Final

from arena.records.causes import Cause
from arena.records.games import Fault, PlayedGame
from arena.records.matches import Strikes

FREE_STRIKES: Final = 10
TOLERATED_SHARE: Final = 0.01


def strike_limit(games: int) -> int:
    """Return how many strikes in this many games get a bot removed from the run."""
    return FREE_STRIKES + int(TOLERATED_SHARE * games)


def is_out(strikes: Strikes) -> bool:
    """Return whether a bot has hung or died so often that it must be removed from the run.

    That is so if it ever reached 10 strikes plus one for every hundred games played until then.
    """
    return any(
        count >= strike_limit(strikes.games_per_deal * (deal + 1))
        for count, deal in enumerate(sorted(strikes.deals), 1)
    )


def reason(last_kind: str, last_detail: str) -> Cause:
    return Cause(
        "kept_failing",
        f"The bot hung, ran out of time or memory, or died too often (in {FREE_STRIKES} games plus "
        f"{TOLERATED_SHARE:.0%} of the games that it played). Its last error ({last_kind}): "
        f"{last_detail}",
    )


def strikes_in(games: Iterable[PlayedGame]) -> Iterator[tuple[int, int, Fault]]:
    """Yield each fault in `games` that counts as a strike.

    Each item is (the bot's index among its table's bots, the deal's number, the fault).
    """
    for game in games:
        for fault in game.faults:
            if fault.strike:
                yield int(game.seating[fault.seat]), game.deal, fault
