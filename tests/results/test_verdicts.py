"""benchmarks/verdicts.py in small. Limits allow for the noise of fewer runs and smaller pools."""

import importlib
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.xdist_group("verdicts")  # they share cached pools of games


@pytest.fixture
def verdicts(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module("verdicts")


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture(params=[2, 4])
def equals(request, verdicts):
    return verdicts.Field(["chance"] * 6, request.param, 600)


def test_equal_bots_are_seldom_given_an_order(verdicts, equals, rng):
    assert 0.02 <= verdicts.false_orders(equals, 500, 500, rng) <= 0.075


def test_repeated_looks_seldom_give_equal_bots_an_order(verdicts, equals, rng):
    share, _ = verdicts.false_orders_until_settled(equals, 200, rng, margin=0.02)
    assert share <= 0.065


@pytest.mark.parametrize("limit", [None, 9])
def test_score_ranges_cover_the_truth(verdicts, equals, limit, rng):
    covered, _ = verdicts.coverage(equals, limit, 500, 250, rng)
    assert 0.93 <= covered <= 0.97


def test_score_ranges_cover_the_truth_for_unlike_bots_on_a_sampled_schedule(verdicts, rng):
    covered, misranked = verdicts.coverage(
        verdicts.Field(verdicts.SAMPLES * 4, 2, 150), 40, 500, 100, rng
    )
    assert 0.93 <= covered <= 0.97
    assert misranked <= 0.065


def test_compare_seldom_parts_copies_and_finds_an_edge(verdicts, equals, rng):
    copies = equals.pool(equals.entrants[: equals.players])
    shares, _ = verdicts.compare(copies, 400, rng)
    assert shares["equal"] >= 0.935
    shares, _ = verdicts.compare(copies.with_edge(0.02), 200, rng)
    assert shares["better"] >= 0.9


def test_duplicate_deals_need_a_fifth_of_the_games(verdicts, rng):
    twins = ("saver", "highest"), 4_000
    _, duplicate = verdicts.compare(verdicts.duplicate_pool(*twins), 200, rng)
    _, independent = verdicts.compare(verdicts.independent_pool(*twins), 200, rng)
    assert duplicate <= independent / 5


def test_ratings_survive_shuffling_upsets_and_strangers(verdicts, rng):
    field = verdicts.Field(verdicts.SAMPLES * 2, 2, 150)
    assert verdicts.changed_by_shuffling(field, 20, rng) == 0
    assert verdicts.broken_by_an_upset(field, 20, rng) == 0
    assert verdicts.ranked_without_meeting(field, 20, rng) == 0
