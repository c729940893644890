"""The rule for benching a bot that keeps hanging or dying.

It counts through the deals in their numbered order, not in the order that they were played,
so it gives the same answer with any number of workers and across an interruption.
"""

from collections.abc import Iterable, Iterator
from typing import Final

from arena.records.causes import Cause
from arena.records.games import Fault, PlayedGame
from arena.records.matches import Strikes

FREE_STRIKES: Final = 10
TOLERATED_SHARE: Final = 0.01


def strikes_allowed(games: int) -> int:
    return FREE_STRIKES + int(TOLERATED_SHARE * games)


def is_out(strikes: Strikes) -> bool:
    """Whether at some point it had 10 strikes, plus one for each hundred games until then."""
    return any(
        count >= strikes_allowed(strikes.games_per_deal * (deal + 1))
        for count, deal in enumerate(sorted(strikes.deals), 1)
    )


def reason(last_kind: str, last_detail: str) -> Cause:
    return Cause(
        "kept_failing",
        f"it kept hanging or dying (in {FREE_STRIKES} games plus {TOLERATED_SHARE:.0%} of those "
        f"it played). The last fault, {last_kind}: {last_detail}",
    )


def strikes_in(games: Iterable[PlayedGame]) -> Iterator[tuple[int, int, Fault]]:
    """Each strike's place in the lineup, deal number and fault."""
    for game in games:
        for fault in game.faults:
            if fault.strike:
                yield int(game.seating[fault.seat]), game.deal, fault
