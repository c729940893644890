import subprocess
import sys
from collections import Counter
from hashlib import sha256
from itertools import combinations, pairwise, permutations
from math import ceil, comb, factorial
from random import Random

import pytest

from arena.errors import ArenaError
from arena.records.seating import seating
from arena.runs.schedule import DEFAULT_TABLES, MAX_TABLES, extend, in_blocks, tables, tables_with


def field(size):
    return [f"bot{i:02}" for i in range(size)]


def seats(schedule):
    return Counter(bot for table in schedule for bot in table)


def meetings(schedule, bots):
    met = Counter(pair for table in schedule for pair in combinations(table, 2))
    return [met[pair] for pair in combinations(sorted(bots), 2)]


def spread(counts):
    return max(counts) - min(counts)


def assert_sound(schedule, bots, players):
    """Distinct sorted tables of distinct bots, which seat and connect everyone."""
    assert schedule == sorted(set(schedule))
    assert all(list(table) == sorted(set(table)) and len(table) == players for table in schedule)
    reached = set(schedule[0])
    for _ in bots:
        reached.update(*(table for table in schedule if not reached.isdisjoint(table)))
    assert reached == set(bots)


def test_a_class_of_sixty_plays_all_pairs_by_default():
    assert tables(field(60), 2, None, "s") == list(combinations(field(60), 2))


def test_fifty_million_tables_are_sampled_evenly():
    schedule = tables(field(60), 6, None, "s")
    assert len(schedule) == DEFAULT_TABLES
    assert_sound(schedule, field(60), 6)
    assert set(seats(schedule).values()) == {200}
    assert spread(meetings(schedule, field(60))) <= 5  # chance alone would spread them by 25


@pytest.mark.parametrize("players", range(2, 7))
def test_any_sample_is_sound_and_gives_bots_equal_seats(players):
    rng = Random(players)
    for size in range(players + 1, 16):
        least, total = ceil((size - 1) / (players - 1)), comb(size, players)
        limits = {
            least,
            least + 1,
            rng.randint(least, total),
            total // 2,
            total // 2 + 1,
            total - 1,
        }
        for limit in (limit for limit in limits if least <= limit <= min(total, 130)):
            schedule = tables(field(size), players, limit, str(rng.random()))
            assert len(schedule) == limit
            assert_sound(schedule, field(size), players)
            assert spread(seats(schedule).values()) <= 1, (size, limit)


def test_a_sample_depends_on_the_seed_and_the_set_of_bots_alone():
    sample = tables(field(20), 4, 30, "s")
    assert tables(field(20)[::-1] + field(3), 4, 30, "s") == sample
    assert tables(field(20), 4, 30, "t\udcff") != sample


def test_scheduling_loads_no_numpy_and_ignores_hash_randomisation():
    code = (
        "import sys; from arena.runs.schedule import *; t = tables('abcdefghij', 3, 9, 's');"
        "print(extend(t, 'cdefghijkl', 3, 9, 's'), in_blocks(t), 'numpy' in sys.modules)"
    )
    first, second = (
        subprocess.check_output([sys.executable, "-c", code], env={"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second
    assert first.strip().endswith(b"False")


@pytest.mark.parametrize(
    ("size", "players", "limit", "message"),
    [
        (60, 6, 11, "--tables 12 or more"),
        (5, 2, 0, "--tables 4 or more"),
        (5, 2, MAX_TABLES + 1, "at most 50,000"),
        (3, 4, None, "needs 4 different bots, and there are 3"),
    ],
)
def test_impossible_schedules_are_refused(size, players, limit, message):
    with pytest.raises(ArenaError, match=message):
        tables(field(size), players, limit, "s")
    with pytest.raises(ArenaError, match=message):
        tables_with("bot00", field(size), players, limit, "s")


@pytest.mark.parametrize("players", [2, 4])
def test_a_small_gauntlet_is_every_table_of_its_bot(players):
    own = [table for table in combinations(field(7), players) if "bot03" in table]
    assert tables_with("bot03", field(7), players, None, "s") == own


@pytest.mark.parametrize("limit", [12, 100])
def test_a_sampled_gauntlet_meets_the_others_evenly(limit):
    schedule = tables_with("bot30", field(60), 6, limit, "s")
    assert_sound(schedule, field(60), 6)
    counts = seats(schedule)
    assert counts.pop("bot30") == len(schedule) == limit
    assert spread(counts.values()) <= 1


def test_a_field_that_fits_is_extended_to_a_full_round_robin():
    bots = [*field(6)[1:], "new", "newer"]
    assert extend(tables(field(6), 3, None, "s"), bots, 3, None, "s") == tables(bots, 3, None, "s")


@pytest.mark.parametrize(("players", "limit"), [(2, 200), (3, 400), (6, 500)])
@pytest.mark.parametrize("newcomers", [["new"], ["a", "new", "z"]])
def test_newcomers_get_as_many_tables_as_the_others_have(players, limit, newcomers):
    stored, bots = tables(field(40), players, limit, "s"), field(40) + newcomers
    schedule = extend(stored, bots, players, limit, "s")
    assert_sound(schedule, bots, players)
    assert set(stored) <= set(schedule)
    assert all(set(table) & set(newcomers) for table in set(schedule) - set(stored))
    for newcomer in newcomers:
        company = seats(table for table in schedule if newcomer in table)
        assert 0 <= company.pop(newcomer) - limit * players // 40 <= 1
        assert spread([company[bot] for bot in field(40)]) <= 2
    assert extend(schedule, bots, players, limit, "s") == schedule


def test_a_tiny_field_that_grows_large_gets_enough_tables():
    schedule = extend([("bot00", "bot01")], field(40), 2, 200, "s")
    assert min(seats(schedule)[bot] for bot in field(40)[2:]) == 10
    assert len(schedule) <= 220


def test_any_change_of_field_leaves_everyone_seated_and_connected():
    rng = Random(0)
    for _ in range(150):
        players = rng.randint(2, 6)
        before = rng.sample(field(16), rng.randint(players, 12))
        after = rng.sample(rng.choice([before, field(16)]), rng.randint(players, len(before)))
        limit = ceil((len(before) - 1) / (players - 1)) + rng.randrange(4)
        stored = tables(before, players, limit, "s")
        schedule = extend(stored, after, players, limit, "s")
        assert_sound(schedule, after, players)
        assert {table for table in stored if set(table) <= set(after)} <= set(schedule)


def test_newcomers_past_the_most_tables_are_refused():
    stored = tables(field(13), 6, None, "s")
    with pytest.raises(ArenaError, match="Start a new tournament"):
        extend(stored, field(900), 6, None, "s")


@pytest.mark.parametrize("players", range(2, 7))
def test_every_order_comes_up_once_a_period_and_in_every_rotation(players):
    period = factorial(players - 1)
    seatings = [seating(players, deal, turn) for deal in range(period) for turn in range(players)]
    assert sorted(seatings) == list(permutations(range(players)))
    for deal in range(period):
        order = seating(players, deal, 0)
        for turn in range(players):
            assert seating(players, deal + 7 * period, turn) == order[turn:] + order[:turn]


@pytest.mark.parametrize("players", range(2, 7))
def test_who_sits_after_whom_is_as_even_as_it_can_be_after_every_deal(players):
    after = Counter(dict.fromkeys(permutations(range(players), 2), 0))
    for deals in range(1, 121):
        order = seating(players, deals - 1, 0)
        after.update(pairwise(order + order[:1]))
        cannot_be_even = players in (4, 6) and deals % (2 * players - 2) == players - 1
        assert spread(after.values()) <= 1 + cannot_be_even


def test_seatings_never_change_because_stored_seeds_depend_on_them():
    assert seating(4, 2, 1) == (1, 3, 2, 0)
    every = [
        seating(n, deal, turn) for n in range(2, 7) for deal in range(120) for turn in range(n)
    ]
    assert sha256(repr(every).encode()).hexdigest()[:16] == "4ff3e0841807b814"


def starts(schedule, room=12):
    """Bots started by a pool that keeps the `room` most recently used."""
    pool, started = [], 0
    for table in schedule:
        started += len(set(table) - set(pool))
        pool = [*(bot for bot in pool if bot not in table), *table][-room:]
    return started


@pytest.mark.parametrize(("size", "players", "share"), [(60, 2, 0.3), (24, 3, 0.3), (60, 6, 0.8)])
def test_playing_in_blocks_starts_fewer_bots(size, players, share):
    schedule = tables(field(size), players, 2_024, "s")
    order = in_blocks(schedule)
    assert sorted(order) == list(range(len(schedule)))
    assert starts([schedule[i] for i in order]) < share * starts(schedule)


def test_blocks_take_any_lineups():
    assert in_blocks([]) == []
    assert sorted(in_blocks([(1, 1, 2), (1, 1, 2), (7, 8, 9)])) == [0, 1, 2]


def test_the_order_of_play_keeps_a_shuffled_class_shuffled():
    students = list("hdafcgbe")
    order = in_blocks([(student, "lowest") for student in students])
    assert "".join(students[index] for index in order) != "".join(sorted(students))
    assert order == in_blocks([(student, "lowest") for student in sorted(students)])
