"""Who sits where. Stored seeds depend on this order, so it can never change."""

from collections import Counter
from functools import cache
from itertools import permutations

Seating = tuple[int, ...]


def seating(players: int, deal_number: int, rotation: int) -> Seating:
    """For each seat, the place in the lineup that sits there.

    The rotations of a deal are the cyclic shifts of one order around the table. Every order
    comes up once in any `(players - 1)!` deals in a row.
    """
    orders = _rotated_orders(players)
    return orders[deal_number % len(orders)][rotation]


@cache
def _rotated_orders(players: int) -> list[list[Seating]]:
    return [[order[i:] + order[:i] for i in range(players)] for order in _orders(players)]


def _orders(players: int) -> list[Seating]:
    """Every order around the table, each chosen to repeat the fewest neighbours so far."""
    waiting = {
        (0, *rest): [*zip((0, *rest), (*rest, 0), strict=True)]
        for rest in permutations(range(1, players))
    }
    followed: Counter[tuple[int, int]] = Counter()
    orders = []
    while waiting:
        order = min(waiting, key=lambda o: sorted(map(followed.__getitem__, waiting[o]))[::-1])
        followed.update(waiting.pop(order))
        orders.append(order)
    return orders
