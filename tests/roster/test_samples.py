"""How the sample bots play."""

import runpy

import pytest
from support.hosts import needs_sandbox
from support.project import ROOT, comparable, faults

from arena.roster.scaffold import new_bot
from arena.runs.finder import BotFinder
from arena.search import make_view, new_game
from arena.search.sample_bots import LEVELS, sample_paths


def sample_bot(path):
    """A fresh `play`, as for one game."""
    names = runpy.run_path(ROOT / "bots" / path)
    return names["Bot"]().play if "Bot" in names else names["play"]


@pytest.fixture
def counter():
    return sample_bot("counter.py")


@pytest.fixture
def searcher():
    return sample_bot("_named/searcher.py")


def test_the_simple_samples_do_what_their_names_say():
    view = make_view("9C TD AH")
    assert sample_bot("lowest.py")(view) == "9C"
    assert sample_bot("highest.py")(view) == "AH"
    chance = sample_bot("chance.py")
    assert {chance(view) for _ in range(50)} == set(view.legal)


@pytest.mark.parametrize(
    ("hand", "table", "card"),
    [
        ("2H 3C JK", {"trick": "KH"}, "2H"),
        ("2H JK", {"trick": "KH"}, "JK"),
        ("AH JK", {}, "JK"),
        ("2H TH AH", {"trick": "9H"}, "TH"),
        ("2H TH AH", {"trick": "9H", "players": 3}, "AH"),
        ("2H TH AH", {"trick": "9H", "hand_sizes": [3, 3, 0]}, "TH"),
        ("2H 5H 3C", {"trick": "9H"}, "2H"),
        ("QH KS 2C", {}, "KS"),
        ("QH KS 2C", {"discards": "KH AH"}, "QH"),
    ],
)
def test_counter_saves_the_joker_wins_cheaply_and_counts_cards(counter, hand, table, card):
    assert counter(make_view(hand, **table)) == card


def test_counter_leads_the_suit_that_its_rival_drew_for(counter):
    game = new_game(["AH 3H AS KS", "2C 3C 4C 5C"], stock="2H")
    game.play("AH")
    assert counter(game.view()) == "3H"


def test_counter_beats_chance_by_its_usual_margin(project):
    result = project.json("tournament", "counter", "chance", "--deals", 1500, "--seed", "margin")
    best = result["ratings"][0]
    assert best["bot"] == "counter"
    assert best["score"] >= 0.66


def test_searcher_spends_the_joker_when_the_rival_would_go_out(searcher, counter):
    view = make_view("2H 3C 4D JK", trick="KH", hand_sizes=[1, 4])
    assert counter(view) == "2H"
    assert searcher(view) == "JK"


@pytest.mark.parametrize(("rules", "players"), [("classic", 6), ("family", 5)])
def test_searcher_plays_legally_at_full_tables(searcher, rules, players):
    game = new_game(rules=rules, players=players)
    game.play_out(lambda game: searcher(game.view()), tricks=4)
    assert game.tricks >= 3


@needs_sandbox
def test_searcher_plays_in_the_sandbox_and_repeats_itself(project):
    rules = project.short_games(8, base="family")
    games = []
    for workers in (1, 2):
        settings = [*rules, "--deals", 3, "--seed", "again", "--move-time", 30]
        settings += ["--sandbox", "strict"]
        place = ["--db", f"{workers}.db"]
        project.run("tournament", "searcher", "counter", *settings, *place, "--workers", workers)
        games.append(project.games(*place))
    assert len(games[0]) == 6
    assert not faults(games[0])
    assert comparable(games[0]) == comparable(games[1])


@needs_sandbox
def test_learned_beats_counter_in_the_sandbox(project):
    options = ("--deals", 1000, "--seed", "learned", "--workers", 1, "--sandbox", "strict")
    best = project.json("tournament", "learned", "counter", *project.short_games(40), *options)
    assert (best["ratings"][0]["bot"], best["ratings"][0]["faults"]) == ("learned", 0)
    assert best["ratings"][0]["score_low"] > 0.52


@pytest.mark.parametrize(("rules", "players"), [("classic", 6), ("family", 3)])
def test_learned_plays_legally_and_alike_in_any_batch(rules, players):
    play_batch = runpy.run_path(ROOT / "bots/_named/learned/bot.py")["play_batch"]
    game, views, moves = new_game(rules=rules, players=players), [], []
    while not game.end and len(views) < 100:
        views.append(game.view())
        moves += play_batch(views[-1:])
        game.play(moves[-1])
    assert play_batch(views) == moves


def test_every_level_can_be_named_without_a_bots_folder(tmp_path):
    finder = BotFinder(tmp_path, None)
    assert [finder.find(name)[0].name for name in LEVELS] == list(LEVELS)


def test_starter_is_the_bot_that_arena_new_writes(tmp_path):
    assert (
        new_bot(tmp_path, "mine", "python").read_bytes() == sample_paths()["starter"].read_bytes()
    )


def test_apprentice_leads_the_top_of_its_longest_suit():
    assert sample_bot("_named/apprentice.py")(make_view("2H 9H AS")) == "9H"
