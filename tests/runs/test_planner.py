"""Which deals go out when, without any process."""

from collections import Counter
from itertools import combinations
from random import Random

import pytest
from support.made_up_games import bot, lineup

from arena.records.limits import TimeUsed
from arena.records.matches import Piece, Table
from arena.runs.planner import Planner

SLOTS = 2


def planner_for(seconds, deals, *, known=True, private=False, stored=()):
    """A round robin of bots that think for so many seconds a move."""
    planner = Planner()
    pairs = enumerate(combinations(sorted(seconds), 2))
    tables = [Table(id, lineup(names), b"", private) for id, names in pairs]
    for table in tables:
        planner.add(table, list(stored))
    planner.want({table.id: deals for table in tables})
    for name in seconds if known else ():
        planner.note_time(bot(name), TimeUsed(1, seconds[name], seconds[name]))
    return planner, tables


def play(planner, matches=10**9):
    """The pieces of so many matches, each finished before the next goes out."""
    pieces = []
    for _ in range(matches):
        if not (match := planner.next_match(SLOTS, 10)):
            break
        pieces += match
        for piece in match:
            planner.note_played(piece.table.id, piece.stop - piece.start)
    return pieces


def depths(pieces):
    return Counter(piece.table.id for piece in pieces for _ in range(piece.start, piece.stop))


def instant(names):
    return dict.fromkeys(names, 1e-6)


def test_every_table_has_its_first_deals_before_any_has_many():
    planner, tables = planner_for(instant("abcdefghijkl"), 2000)
    reached = Counter()
    for piece in play(planner):
        reached[piece.table.id] = piece.stop
        assert piece.stop <= max(4, 4 * min(reached[table.id] for table in tables))
    assert set(reached.values()) == {2000}


def test_quick_tables_have_half_of_the_time_and_slow_ones_take_turns():
    planner, tables = planner_for(instant("abcdefg") | {"s": 0.3}, 10**6)
    played = depths(play(planner, matches=24))
    slow = [played[table.id] for table in tables if bot("s") in table.lineup]
    quick = [played[table.id] for table in tables if bot("s") not in table.lineup]
    assert (min(slow), max(slow)) == (1, 1) and min(quick) > 3000


def test_a_worker_holds_few_slow_deals_at_once():
    planner, _ = planner_for({"a": 1e-6, "s": 0.3}, 500)
    held = []
    while match := planner.next_match(SLOTS, 10, held):
        held += match
    assert depths(held).total() == 2


def test_what_one_worker_holds_starves_no_other():
    planner, _ = planner_for({"a": 2e-3, "b": 2e-3}, 10**6)
    held = [piece for _ in range(12) for piece in planner.next_match(SLOTS, 10)]
    assert not planner.next_match(SLOTS, 10, held)
    assert planner.next_match(SLOTS, 10, [])


def test_a_worker_is_never_refused_more_quick_deals():
    planner, _ = planner_for(instant("ab"), 10**6)
    held = [piece for _ in range(12) for piece in planner.next_match(SLOTS, 10)]
    assert planner.next_match(SLOTS, 10, held)


def test_a_bot_of_unknown_pace_gets_one_deal_in_a_match():
    planner, _ = planner_for(instant("abcdefgh"), 500, known=False)
    matches = list(iter(lambda: planner.next_match(SLOTS, 10), []))
    seats = [Counter(b for piece in match for b in piece.table.lineup) for match in matches]
    assert seats == [Counter(lineup("abcdefgh"))] * 2
    assert sum(piece.games for match in matches for piece in match) == 16


def test_a_newcomer_catches_up_first():
    planner, tables = planner_for(instant("abc"), 10**6)
    play(planner, matches=10)
    late = Table(99, lineup("az"), b"")
    planner.add(late, [])
    planner.want({late.id: 10**6})
    assert depths(play(planner, matches=3)).keys() == {late.id}
    planner.drop(bot("z"))
    assert depths(play(planner, matches=8)).keys() == {table.id for table in tables}


def test_slow_private_tables_wait_for_the_quick_ones_which_play_in_one_go():
    planner, tables = planner_for({"a": 0.5} | instant("bc"), 500, private=True)
    pieces = play(planner)
    assert pieces[0] == Piece(tables[2], 0, 500)
    assert [piece.table.id for piece in pieces[1:]] == [0] * 500 + [1] * 500


@pytest.mark.parametrize("seed", range(10))
def test_each_missing_deal_is_played_once_whatever_comes_back_unplayed(seed):
    rng = Random(seed)
    seconds = {name: 10 ** rng.uniform(-6, -1) for name in "abcd"}
    planner, tables = planner_for(seconds, 90, known=False, stored=[(3, 5), (40, 60), (85, 200)])
    missing = [*range(3), *range(5, 40), *range(60, 85)]
    assert planner.games_left() == len(missing) * 2 * len(tables)
    played, out = [], []
    while (match := planner.next_match(SLOTS, 10)) or out:
        out += match
        piece = out.pop(rng.randrange(len(out)))
        cut = rng.randint(piece.start, piece.stop)
        played += [(piece.table.id, deal) for deal in range(piece.start, cut)]
        for entrant in piece.table.lineup:
            planner.note_time(entrant, TimeUsed(1, seconds[entrant.name] * rng.uniform(0, 3)))
        planner.note_played(piece.table.id, cut - piece.start)
        planner.put_back([Piece(piece.table, cut, piece.stop)] * (cut < piece.stop))
    assert sorted(played) == [(table.id, deal) for table in tables for deal in missing]
    assert planner.games_left() == 0


def test_a_large_field_gets_its_first_results_before_all_bots_have_started():
    planner, _ = planner_for(instant(f"b{n}" for n in range(60)), 10, known=False)
    first_bots = {bot for piece in play(planner, 1) for bot in piece.table.lineup}
    assert 2 <= len(first_bots) <= 16
    play(planner, 8)
    assert len(planner.pace) == 60


def test_no_table_goes_deeper_while_a_hurried_newcomers_first_deal_is_out():
    planner, _ = planner_for(instant("abc"), 10_000, stored=[(0, 100)])
    planner.add(Table(9, lineup(["a", "new"]), b"", False), [])
    planner.want({9: 24})
    planner.hurry(24)
    trials = planner.next_match(SLOTS, 10) + planner.next_match(SLOTS, 10)
    assert depths(trials) == {9: 2} and planner.next_match(SLOTS, 10) == []
    planner.note_time(bot("new"), TimeUsed(1, 0.5, 0.5))
    assert {0, 1, 2} & depths(play(planner, 2)).keys()


def test_a_run_that_takes_newcomers_queues_few_quick_deals():
    def queued(planner):
        held = []
        while len(held) < 50 and (match := planner.next_match(SLOTS, 10, held)):
            held += match
        return depths(held).total()

    tournament, ladder = (planner_for(instant("abc"), 10**6)[0] for _ in range(2))
    ladder.hurry(24)
    assert 0 < queued(ladder) < 3000 < queued(tournament)
