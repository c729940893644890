"""Decides which bot sits in which seat.

The order must never change, because stored seeds would then give different games.
"""

from functools import cache
from typing import Final

Seating = tuple[int, ...]

# Each possible order around the table appears once. The sequence was found by a search so that it
# stays balanced: after any number of orders, the counts of how often each bot sat after each other
# bot differ by at most one, and after each line they are all equal. Halfway along a line for 4 or 6
# players they differ by two, because no (players - 1) orders can be balanced there.
_ORDERS: Final = {
    2: "01",
    3: "012 021",
    4: "0123 0321 0132 0231 0213 0312",
    5: """
        01234 02413 03142 04321
        01243 02314 04132 03421
        01324 03412 02143 04231
        01342 03214 04123 02431
        01423 04312 02134 03241
        01432 04213 03124 02341
    """,
    6: """
        012345 021354 042531 051432 024153 034152 012435 032514 045231 054213
        012453 021435 052341 031542 025134 045132 012543 042315 053241 035214
        012534 021543 032451 041352 023145 053142 012354 052413 034251 043215
        013254 031245 053421 041523 035142 025143 013524 023415 054321 045312
        013425 031452 023541 051243 032154 042153 013245 043512 025341 052314
        013542 031524 043251 021453 034125 054123 013452 053214 042351 024315
        014235 041253 034521 051324 043152 023154 014325 024513 035421 053412
        014352 041325 054231 021534 045123 035124 014532 034215 052431 025413
        014523 041532 024351 031254 042135 052134 014253 054312 023451 032415
        015243 051234 045321 031425 054132 024135 015423 025314 043521 034512
        015324 051342 025431 041235 052143 032145 015234 035412 024531 042513
        015432 051423 035241 021345 053124 043125 015342 045213 032541 023514
    """,
}


def seating(players: int, deal_number: int, rotation: int) -> Seating:
    """Return, for each seat, the index of the bot that sits there, among a game's `players` bots.

    `deal_number` selects an order around the table, and `rotation` shifts that order by so many
    seats. Every order appears once in any `(players - 1)!` consecutive deals.
    """
    orders = _rotated_orders(players)
    return orders[deal_number % len(orders)][rotation]


@cache
def _rotated_orders(players: int) -> list[list[Seating]]:
    orders = [tuple(map(int, order)) for order in _ORDERS[players].split()]
    return [[order[i:] + order[:i] for i in range(players)] for order in orders]
