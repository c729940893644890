import math
from itertools import combinations, pairwise
from random import Random

import msgspec
import pytest
from support.made_up_games import bot, lineup, random_tally, record, round_robin

from arena.records.bots import Entrant
from arena.records.tally import Tally
from arena.results.ratings import (
    RatingMethod,
    score_range,
    standings,
)
from arena.results.ratings.provisional import Depth, provisional_bots
from arena.results.ratings.ranges import z_all_pairs


def ranks(table):
    return [(row.bot, row.rank_best, row.rank, row.rank_worst) for row in table.rows]


def times(tally, copies):
    total = Tally.empty(tally.players)
    for _ in range(copies):
        total.add(tally)
    return total


@pytest.mark.parametrize("players", [2, 3, 4])
def test_clear_differences_are_ranked_exactly(players):
    evidence = round_robin({"a": 1, "b": 8, "c": 2, "d": 4}, players, 600, tie_rate=0.1)
    table = standings(evidence)
    assert ranks(table) == [("b", 1, 1, 1), ("d", 2, 2, 2), ("c", 3, 3, 3), ("a", 4, 4, 4)]
    assert (table.notes, table.settled, table.worth_playing) == ([], True, False)
    last = table.rows[-1]
    own = [tally for seated, tally in evidence.items() if bot("a") in seated]
    assert last.games == 600 * players * len(own)
    assert (last.wins, last.ties) == (sum(t.wins[0] for t in own), sum(t.ties[0] for t in own))
    assert last.rating == pytest.approx(last.mu - 3 * last.sigma, abs=1e-9)


def test_each_table_weighs_the_same_in_a_score():
    evidence = {
        lineup("ab"): record(both=1000),
        lineup("ac"): record(split=10),
        lineup("bc"): record(split=10),
    }
    assert {row.bot: row.score for row in standings(evidence).rows}["a"] == 0.75


def test_ranges_are_over_deals_and_not_games():
    """Both records have 1,000 wins each way; in the second, luck cancels in nine deals of ten."""
    for tally, deviation in ((record(500, 0, 500), 0.5), (record(50, 900, 50), 0.025**0.5)):
        row = standings({lineup("ab"): tally}).rows[0]
        assert row.score_high - 0.5 == pytest.approx(1.96 * deviation / 1000**0.5, rel=0.03)
        assert score_range(tally, 0) == pytest.approx((row.score, row.score_low, row.score_high))


def test_the_critical_values_are_tukeys():
    ranges = [z_all_pairs(bots) * math.sqrt(2) for bots in (2, 6, 20)]
    assert ranges == pytest.approx([2.772, 4.030, 5.012], abs=1e-3)


@pytest.mark.parametrize("sequential", [False, True])
def test_any_evidence_gives_finite_and_consistent_rows(sequential):
    rng = Random(0)
    for _ in range(250):
        players = rng.randint(2, 6)
        odds = {name: rng.choice([1, 1, 2, 1e-9, 1e9]) for name in "abcdefgh"}
        possible = list(combinations(odds, players))
        evidence = {
            lineup(names): random_tally(
                [odds[name] for name in names], rng.choice([1, 1, 2, 9]), rng, rng.choice([0, 0, 1])
            )
            for names in rng.sample(possible, rng.randint(1, rng.choice([3, 28])))
        }
        table = standings(evidence, RatingMethod(rng.choice([0, 0.01, 0.5]), sequential=sequential))
        for row in table.rows:
            values = msgspec.structs.astuple(row)
            assert {type(value) for value in values} == {bool, int, float, str}
            assert all(math.isfinite(value) for value in values if type(value) is float)
            assert 1 <= row.rank_best <= row.rank <= row.rank_worst <= len(table.rows)
            assert 0 <= row.score_low <= row.score <= row.score_high <= 1
            assert row.score_low < row.score_high
        for upper, lower in pairwise(table.rows):
            assert upper.group < lower.group or upper.rating >= lower.rating


@pytest.mark.parametrize("evidence", [{}, {lineup("ab"): Tally.empty(2)}])
def test_no_games_give_no_rows_and_settle_nothing(evidence):
    table = standings(evidence)
    assert (table.rows, table.notes, table.settled, table.worth_playing) == ([], [], False, True)


def test_one_deal_proves_nothing():
    table = standings({lineup("ab"): record(both=1)})
    assert ranks(table) == [("a", 1, 1, 2), ("b", 1, 2, 2)]
    assert (table.rows[0].score_low, table.rows[0].score_high) == (0, 1)


def test_identical_bots_are_equal_only_after_enough_deals():
    assert not standings({lineup("ab"): record(split=120)}, RatingMethod(sequential=True)).settled
    table = standings({lineup("ab"): record(split=2000)}, RatingMethod(sequential=True))
    assert table.settled
    assert table.notes == ["a and b are equal: their scores differ by less than 0.01."]
    assert ranks(table) == [("a", 1, 1, 2), ("b", 1, 2, 2)]


def test_the_order_of_the_evidence_changes_no_bit():
    evidence = round_robin(dict(zip("abcdef", range(1, 7), strict=True)), 3, 20, tie_rate=0.1)
    del evidence[lineup("abc")]
    assert standings(dict(reversed(evidence.items()))) == standings(evidence)


def test_an_upset_after_100_000_straight_wins_leaves_a_finite_champion():
    straight = times(record(both=500), 100)
    before = standings({lineup("ab"): straight}).rows[0]
    straight.add(record(split=1))
    table = standings({lineup("ab"): straight})
    assert ranks(table) == [("a", 1, 1, 1), ("b", 2, 2, 2)]
    assert 25 < table.rows[0].mu < before.mu < 50


def test_groups_that_never_met_are_ranked_apart():
    evidence = round_robin({"a": 1, "b": 3, "c": 9}, 2, 300) | round_robin(
        {"x": 1, "y": 99}, 2, 300
    )
    table = standings(evidence)
    assert ranks(table) == [
        ("c", 1, 1, 3),
        ("b", 2, 2, 4),
        ("a", 3, 3, 5),
        ("y", 1, 1, 4),
        ("x", 2, 2, 5),
    ]
    assert [row.group for row in table.rows] == [1, 1, 1, 2, 2]
    assert "or a common opponent: group 1 (c, b, a), group 2 (y, x)" in table.notes[0]


def test_an_easy_schedule_is_not_mistaken_for_strength():
    """`lucky` and `tested` are equal, but one met only the weak and the other only the strong."""
    odds = {"lucky": 3, "tested": 3, "s1": 9, "s2": 9, "s3": 9, "w1": 1, "w2": 1, "w3": 1}
    evidence = round_robin(odds, 2, 400)
    truth = {row.bot: row.score for row in standings(evidence).rows}
    for strong, weak in zip(("s1", "s2", "s3"), ("w1", "w2", "w3"), strict=True):
        del evidence[lineup(["lucky", strong])], evidence[lineup(["tested", weak])]
    table = standings(evidence)
    rows = {row.bot: row for row in table.rows}
    assert rows["lucky"].score > rows["tested"].score + 0.3
    for row in rows["lucky"], rows["tested"]:
        assert 1 < row.rank_best <= 4 and 5 <= row.rank_worst < 8
        assert row.score_low < truth[row.bot] < row.score_high
    assert table.notes[0].startswith("Only 22 of 28 possible tables")


def test_a_gauntlet_is_sure_of_its_own_bot_and_not_of_the_others():
    evidence = {
        lineup("ab"): times(record(300, 500, 200), 100),
        lineup("ac"): times(record(310, 500, 190), 100),
        lineup("ad"): times(record(320, 500, 180), 100),
    }
    table = standings(evidence)
    own, *others = table.rows
    assert own.score_high - own.score_low < 0.003
    assert all(row.score_high - row.score_low > 0.1 and row.rank_worst == 4 for row in others)
    assert (table.settled, table.worth_playing) == (False, False)
    assert table.notes[-1].endswith("play more tables.")


def test_the_deals_that_a_note_asks_for_part_the_neighbours():
    table = standings({lineup("ab"): record(27, 50, 23)})
    (call,) = table.close_calls
    assert table.notes == [
        f"a and b are too close to call. To find out which is better, "
        f"play about {call.more_deals:,} more deals at each table."
    ]
    copies = 1 + call.more_deals / 100
    assert standings({lineup("ab"): times(record(27, 50, 23), math.ceil(copies))}).settled
    assert not standings({lineup("ab"): times(record(27, 50, 23), int(copies * 0.8))}).settled


def test_close_groups_are_runs_of_unparted_neighbours():
    table = standings(round_robin({"a": 9, "b": 9, "c": 9, "d": 3, "e": 1, "f": 1}, 2, 200))
    assert table.close_groups == [range(3), range(4, 6)]


def test_notes_stay_short_with_sixty_bots():
    names = [f"bot{i:02}" for i in range(60)]
    together = {lineup(pair): record(1, 2, 1) for pair in combinations(names, 2)}
    apart = {lineup(names[i : i + 2]): record(1, 2, 1) for i in range(0, 60, 2)}
    assert standings(together).notes[0].startswith("59 of 59 pairs of neighbours in the ranking")
    for evidence in together, apart:
        assert len(" ".join(standings(evidence).notes)) < 600


def test_notes_give_versions_where_names_are_shared():
    evidence = {(Entrant("a", "11"), Entrant("a", "22")): record(split=5)}
    assert standings(evidence).notes[0].startswith("a@11 and a@22 are too close to call")


def depths_of(evidence, wanted, missing=()):
    played = {bots: tally.deals for bots, tally in evidence.items()} | dict.fromkeys(missing, 0)
    return {bots: Depth(deals, wanted) for bots, deals in played.items()}


@pytest.mark.parametrize("slow_deals", [1, 20, 240])
def test_an_unfinished_bot_is_provisional_and_leaves_the_others_their_ranges(slow_deals):
    quick = round_robin({"a": 4, "b": 2, "c": 1, "d": 0.5}, 2, 240)
    evidence = quick | {lineup("as"): record(split=slow_deals)}
    depths = depths_of(evidence, 240, missing=map(lineup, ("bs", "cs", "ds")))
    table = standings(evidence, provisional=provisional_bots(depths, steered=False))
    *ranked, slow = table.rows
    assert ranked == standings(quick).rows and not table.settled
    assert (slow.bot, slow.provisional, slow.games) == ("s", True, 2 * slow_deals)
    assert slow.score_low <= 0.5 < slow.score_high and "s is provisional" in table.notes[-1]


def test_nobody_is_provisional_if_all_are_shallow_or_all_tables_are_finished():
    shallow = round_robin(dict.fromkeys("abcde", 1), 2, 2)
    assert not provisional_bots(depths_of(shallow, 500), steered=False)
    uneven = {bots: Depth(*[1 if bots[1].name == "e" else 500] * 2) for bots in shallow}
    assert not provisional_bots(uneven, steered=False)
    just_begun = {bots: Depth(int(number < 2), 500) for number, bots in enumerate(shallow)}
    assert len(provisional_bots(just_begun, steered=False)) <= 2
