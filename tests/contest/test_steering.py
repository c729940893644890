"""Which deals a contest asks for, with made-up paces."""

from collections import Counter
from itertools import combinations

from arena.contest import final, steering
from arena.contest.steering import FEWEST_DEALS, FairQueue, Progress
from arena.records.bots import Entrant
from arena.records.matches import Table
from arena.results.ratings import Row

A, B, C, D = (Entrant(name, "1") for name in "abcd")


def progress(pace, depths):
    """By lineup, the deals that are asked for and stored."""
    tables = (Table(id=id, lineup=bots, stream=b"") for id, bots in enumerate(depths))
    return [
        Progress(table, depths[table.lineup], depths[table.lineup], steering.cost_of(table, pace))
        for table in tables
    ]


def test_a_bot_of_unknown_pace_gets_one_deal_in_the_quickest_company():
    pace = {A: 0.5, B: 0.001}
    tables = progress(pace, {(A, C): 0, (B, C): 0})
    assert FairQueue().orders(tables, pace, {}, 2, 1) == {1: 1}


def test_only_a_quick_or_untried_newcomer_holds_up_the_others():
    def holds(newcomers_pace, untried_too):
        pace = {A: 0.001, B: 0.001} | newcomers_pace
        tables = progress(pace, {(A, B): 120, (A, C): 1})
        return steering.newcomers_wait(tables, pace, untried_too=untried_too)

    assert holds({C: 0.001}, False) and holds({}, True)
    assert not holds({C: 0.5}, True) and not holds({}, False)


def test_entrants_get_like_shares_of_time_whatever_their_pace():
    pace = {A: 0.0, B: 0.001, C: 0.02, D: 0.2}
    depths = {(A, bot): FEWEST_DEALS for bot in (B, C, D)}
    queue, seconds = FairQueue(), Counter()
    for _ in range(50):
        tables = progress(pace, depths)
        for id, deals in queue.orders(tables, pace, dict.fromkeys(range(3), 10**6), 2, 1).items():
            seconds[id] += (deals - tables[id].asked) * tables[id].cost
            depths[tables[id].table.lineup] = deals
    assert min(seconds[id] for id in range(3)) > 0.9 * max(seconds.values())


def test_very_slow_deals_leave_a_worker_free():
    pace = {A: 0.0, B: 15.0, C: 15.0, D: 15.0}
    tables = progress(pace, dict.fromkeys(combinations(pace, 2), 0))
    assert sum(FairQueue().orders(tables, pace, {}, 3, 2).values()) == 2


def test_one_slow_bot_ties_up_at_most_half_of_the_workers():
    pace = {A: 0.0, B: 0.0, C: 0.0, D: 15.0}
    tables = progress(pace, {(other, D): 0 for other in (A, B, C)})
    assert sum(FairQueue().orders(tables, pace, {}, 5, 4).values()) == 2


def test_places_too_close_to_call_are_shared():
    def places(*best_ranks):
        rows = [
            Row(rank, best, 9, f"b{rank}", *[0] * 11) for rank, best in enumerate(best_ranks, 1)
        ]
        return [(place.number, len(place.rows)) for place in final.podium(rows)]

    assert places(1, 2, 3, 4) == [(1, 1), (2, 1), (3, 1)]
    assert places(1, 1, 3, 3, 5) == [(1, 2), (3, 2)]
    assert places(1, 1, 1, 1) == [(1, 4)]
