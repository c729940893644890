"""Playing a hand on the site, and the texts that explain the game."""

import json
import re
from random import Random

import pytest
from support.contests import Unstaffed

from arena import View, guide
from arena.game.deal import Deal
from arena.game.rules import CLASSIC, FAMILY
from arena.game.view import view_of
from arena.protocol.messages import Answer
from arena.referee.rulings import carry_out
from arena.roster.samples import load_sample
from arena.search.sample_bots import LEVELS
from arena.workbench.hand import Hand, NotAllowed, SampleOpponents


def hand_against(level, rules, players, key):
    def seat(deal, seating):
        return SampleOpponents(level, deal, seating.index(0))

    return Hand(rules, [level] * (players - 1), seat, key)


@pytest.mark.parametrize("level", LEVELS)
def test_a_whole_game_never_shows_a_hidden_card(level):
    for number, (rules, players) in enumerate([(CLASSIC, 2), (FAMILY, 4)]):
        hand, rng = hand_against(level, rules, players, b"%d" % number), Random(number)
        while not (seen := hand.seen())["ending"]:
            you = seen["you"]
            assert all(set(cards) == {None} for s, cards in enumerate(seen["hands"]) if s != you)
            draws = [e for e in seen["events"] if e["type"] == "draw"]
            assert all(("card" in event) == (event["seat"] == you) for event in draws)
            known = {*seen["hands"][you], seen["upcard"], *(e.get("card") for e in seen["events"])}
            assert set(re.findall(r'"([2-9TJQKA][CDHS])"', json.dumps(seen))) <= known
            hand.play(rng.choice(seen["legal"]), called=True)
        assert seen["winners"]


def test_a_move_that_is_not_allowed_is_explained_and_changes_nothing():
    for number in range(50):
        hand = hand_against("starter", CLASSIC, 2, b"%d" % number)
        seen = hand.seen()
        barred = set(seen["hands"][seen["you"]]) - {*seen["legal"]}
        if barred and len(seen["events"]) == 1 and not seen["canDraw"]:
            break
    for move, words in ((min(barred), "you must follow"), ("draw", "only when"), ("x", "not hold")):
        with pytest.raises(NotAllowed, match=words):
            hand.play(move, called=False)
    assert hand.seen() == seen


def test_a_contest_offers_only_levels_and_explains_its_own_rules(tmp_path):
    browser = Unstaffed(tmp_path, rules=FAMILY, players=3, house=("lowest",)).app.test_client()
    assert browser.post("/api/hands", json={"opponent": "lowest"}).status_code == 400
    game = browser.post("/api/hands", json={"opponent": "counter"}).json
    assert game["names"].count("counter") == 2
    assert browser.post(f"/api/hands/{game['id']}", json={"move": "x"}).status_code == 400
    assert browser.post("/api/hands/other", json={"move": "x"}).status_code == 404
    rules, reference = (browser.get(path).text for path in ("/rules", "/reference"))
    assert "There are 3 players" in rules and "2 jokers" in rules and "as a penalty" not in rules
    assert "class Bot" in reference and "numpy" in reference and "0.01 s" in reference


def test_the_reference_names_every_part_of_the_view():
    public = {name for name in dir(View) if not name.startswith("_")}
    assert public == set(re.findall(r"^\| `view\.(\w+)`", guide.reference_text(), re.MULTILINE))


def test_the_editors_starter_plays_like_the_level_of_that_name():
    editors, level = {}, load_sample("starter")()
    exec(guide.starter_text(), editors)
    for number in range(40):
        state = Deal(FAMILY if number % 2 else CLASSIC, 3, b"%32d" % number).start()
        while state.end is None:
            view = view_of(state, state.turn)
            assert editors["play"](view) == level(view)
            carry_out(state, Answer(str(level(view))))
