from random import Random

import pytest
from support.made_up_games import bot, lineup, random_tally, record, round_robin, tally_of

from arena.results.ratings import head_to_head, profile, score_range


def test_a_matchup_at_two_seats_is_the_score_of_that_table():
    tally = record(30, 50, 20)
    matchups = head_to_head({lineup("ab"): tally, lineup("bc"): record(split=9)}).matchups
    assert (bot("a"), bot("c")) not in matchups
    assert len(matchups) == 4
    for place, pair in enumerate(("ab", "ba")):
        found = matchups[lineup(pair)]
        assert (found.score, found.low, found.high) == pytest.approx(score_range(tally, place))
        assert found.games == 200


def test_matchups_at_larger_tables_cover_the_true_share():
    rng, covered = Random(0), 0
    for _ in range(400):
        evidence = {lineup("abcd"): random_tally([1, 3, 2, 2], 120, rng)}
        found = head_to_head(evidence).matchups[lineup("ab")]
        covered += found.low <= 0.25 <= found.high
    assert 0.92 <= covered / 400 <= 0.98


def test_two_bots_that_never_scored_cannot_be_told_apart():
    found = head_to_head({lineup("abc"): tally_of([("2", "2", "2")] * 50)}).matchups[lineup("ab")]
    assert (found.score, found.low, found.high, found.games) == (0.5, 0, 1, 150)


def test_cycles_are_shown_only_where_the_evidence_supports_them():
    def ring(lead):
        ahead, behind = record(200 + lead, 500, 200), record(200, 500, 200 + lead)
        return {lineup("ab"): behind, lineup("bc"): behind, lineup("ac"): ahead}

    assert head_to_head(ring(100)).cycles == [lineup("acb")]
    assert head_to_head(ring(20)).cycles == []
    assert head_to_head(round_robin({"a": 1, "b": 2, "c": 4}, 2, 300)).cycles == []


def test_a_cycle_of_four_is_found():
    evidence = {lineup(pair): record(both=50) for pair in ("ab", "bc", "cd")}
    assert head_to_head(evidence | {lineup("ad"): record(neither=50)}).cycles == [lineup("abcd")]


def test_a_profile_counts_one_bots_results():
    seat_zero_wins = tally_of([("0", "1")] * 40)
    seat_zero_wins.faults, seat_zero_wins.missed_calls = [9, 2], [9, 3]
    evidence = {
        lineup("ab"): seat_zero_wins,
        lineup("bc"): tally_of([("1", "1")] * 30 + [("01", "01")] * 10),
        lineup("ac"): record(both=7),
    }
    found = profile(evidence, bot("b"))
    counts = found.games, found.wins, found.ties, found.faults, found.missed_calls
    assert counts == (160, 40, 20, 2, 3)
    assert [(m.opponent.name, m.score) for m in found.opponents] == [("c", 0.125), ("a", 0.5)]
    assert [(s.seat, s.score, s.games) for s in found.seats] == [(0, 0.5625, 80), (1, 0.0625, 80)]
    assert all(seat.low < seat.score < seat.high for seat in found.seats)


def test_no_games_give_empty_results():
    assert head_to_head({}).matchups == {}
    found = profile({lineup("ab"): record(split=1)}, bot("z"))
    assert (found.games, found.opponents, found.seats) == (0, [], [])
