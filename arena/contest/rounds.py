"""The rules of a final: its rounds, when a round ends, and who goes on. These are pure functions.

Every finalist plays the first round. Each later round keeps about half of the bots and uses fresh
deals, so the winner is the best among strong bots. docs/statistics.md has the error rates.
"""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Final

from msgspec import Struct

from arena.records.bots import Entrant
from arena.results.ratings import Standings

PODIUM: Final = 3
MOST_DEALS_EACH: Final = 200_000
"""The most deals that one bot plays in one round. This bounds the database."""

_LAST_ROUND_SIZE: Final = PODIUM + 1
_FIRST_DEALS_EACH: Final = 24  # every finalist gets these, however slow it is
_FIRST_DEALS_A_TABLE: Final = 2
_DEALS_BEFORE_A_CUT: Final = 100  # with fewer, luck would decide who is dropped for lack of time
_GROWTH: Final = 1.25  # from one look at the results to the next
# A round's share of the time is its number of bots plus 4. The last round needs by far the most,
# because it has to prove a winner, while the others only have to keep the leader in.
_EXTRA_WEIGHT: Final = 4
_LAST_ROUND_WEIGHT: Final = 50
_OWN_SECONDS: Final = 1e-5  # the time that the arena itself needs for a decision


class RoundState(Struct, frozen=True, kw_only=True):
    """The ranking and the time used in one round of a contest's final.

    It describes a moment when all tables of the round have played the same number of deals.
    """

    standings: Standings
    entrants: frozenset[Entrant]  # the bots that can win a place, so no house bots
    bots: int  # with the house bots
    players: int
    tables: int
    deals: int  # at each table
    seconds: float  # that this round has taken
    seconds_left: float  # for the whole final
    pace: Mapping[Entrant, float] = {}  # seconds a decision

    @property
    def tables_each(self) -> float:
        return self.tables * self.players / self.bots


class PlayOn(Struct, frozen=True):
    """A decision to continue a round of a contest's final until each table has `deals` deals.

    That should take at most `seconds`.
    """

    deals: int
    seconds: float


class RoundResult(Struct, frozen=True):
    """A decision to end a round of a contest's final.

    `advancing` are the bots that play the next round. If there are none, the final is over.
    """

    advancing: Sequence[Entrant] = ()
    out_of_time: Sequence[Entrant] = ()  # dropped although the games had not ruled them out


def round_sizes(bots: int, entrants: int, players: int) -> list[int]:
    """Return the planned number of bots in the current and each later round of a contest's final.

    `bots` counts the `entrants` and the house bots, which are the organiser's own. House bots leave
    after one round, unless they are needed to fill a table of `players` seats.
    """
    last, sizes, left = max(_LAST_ROUND_SIZE, players), [bots], entrants
    while left > last:
        half = math.ceil(left / 2)
        left = last if half <= last + 1 else half
        sizes.append(left)
    if len(sizes) == 1 and entrants > 1 and bots > max(entrants, players):
        sizes.append(entrants)
    return sizes


def time_shares(sizes: Sequence[int]) -> list[float]:
    """Return the share of a contest final's remaining time that each remaining round gets.

    `sizes` has the number of bots in each remaining round.
    """
    weights = [*(size + _EXTRA_WEIGHT for size in sizes[:-1]), _LAST_ROUND_WEIGHT]
    return [weight / sum(weights) for weight in weights]


def first_deals(tables_each: float) -> int:
    """Return the least number of deals that each table plays in a round of a contest's final.

    Each bot plays at `tables_each` tables. These deals are played even if they exceed the time
    limit.
    """
    return max(_FIRST_DEALS_A_TABLE, math.ceil(_FIRST_DEALS_EACH / tables_each))


def next_step(state: RoundState) -> PlayOn | RoundResult:
    """Decide whether a round of a contest's final plays more deals, or else which bots advance."""
    if len(state.entrants) < 2 or not state.tables:
        return RoundResult()
    sizes = round_sizes(state.bots, len(state.entrants), state.players)
    ranked = [row.entrant for row in state.standings.rows if row.entrant in state.entrants]
    beaten_by = state.standings.beaten_by
    contenders = [b for b in ranked if len(state.entrants & beaten_by.get(b, frozenset())) < PODIUM]

    def advance(kept: Sequence[Entrant]) -> RoundResult | None:
        """Return a result in which the `kept` bots advance, with runners-up to fill a table.

        Return None if no bot would drop out, or if there is no time for another round."""
        others = [bot for bot in ranked if bot not in kept]
        kept = [*kept, *others[: max(0, state.players - len(kept))]]
        if len(kept) == state.bots or not _can_afford(state, kept):
            return None
        return RoundResult(kept, [bot for bot in contenders if bot not in kept])

    is_decided = len(sizes) > 1 and (len(contenders) <= sizes[1] or state.standings.settled)
    if is_decided and (result := advance(contenders)):
        return result
    if state.standings.settled:
        return RoundResult()
    budget = time_shares(sizes)[0] * (state.seconds + state.seconds_left)
    if step := _deeper(state, min(budget - state.seconds, state.seconds_left)):
        return step
    if len(sizes) > 1:
        if state.deals * state.tables_each < _DEALS_BEFORE_A_CUT:
            return _deeper(state, state.seconds_left) or RoundResult()
        if result := advance(contenders[: sizes[1]]):
            return result
    return _deeper(state, state.seconds_left) or RoundResult()


def _deeper(state: RoundState, seconds: float) -> PlayOn | None:
    """Return a decision to play more deals in a round of the final, within `seconds` of time.

    Return None if there is not enough time for one more deal at each table, or if the round has
    reached `MOST_DEALS_EACH`.
    """
    affordable = int(seconds * state.deals / max(state.seconds, 1e-9))
    most = min(state.deals + affordable, int(MOST_DEALS_EACH / state.tables_each))
    deals = min(math.ceil(state.deals * _GROWTH), most)
    return PlayOn(deals, seconds) if deals > state.deals else None


def _can_afford(state: RoundState, kept: Sequence[Entrant]) -> bool:
    """Return whether the final has enough time left for another round among the bots `kept`."""

    def cost(bots: Sequence[Entrant]) -> float:
        return _OWN_SECONDS + fmean(state.pace.get(bot, 0.0) for bot in bots)

    seconds_a_deal = state.seconds / (state.deals * state.tables)
    seconds_a_deal *= cost(kept) / cost([row.entrant for row in state.standings.rows])
    deals_each = max(
        _DEALS_BEFORE_A_CUT, min(state.deals * state.tables_each, MOST_DEALS_EACH / 100)
    )
    return deals_each * len(kept) / state.players * seconds_a_deal <= state.seconds_left
