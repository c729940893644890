"""Sampled games agree with all that a seat has seen, and leave out nothing that could be true."""

from collections import Counter
from math import comb, perm
from random import Random

import pytest
from msgspec import structs

from arena import DRAW, Card
from arena.game.cards import TEXTS
from arena.game.deal import Deal
from arena.game.events import tokens
from arena.game.native import Dice
from arena.game.replay import replay
from arena.game.rules import CLASSIC, FAMILY
from arena.game.view import view_of
from arena.search import PositionError, make_view, new_game, sample, samples
from arena.search.evidence import Evidence
from arena.search.matching import LongShot, Matching, members

TABLES = {
    "classic-2": (CLASSIC, 2),
    "classic-4": (CLASSIC, 4),
    "classic-6": (CLASSIC, 6),
    "family-2": (FAMILY, 2),
    "family-3": (FAMILY, 3),
    "family-5": (FAMILY, 5),
    "two-jokers": (structs.replace(CLASSIC, jokers=2, hand_size=9, upcard=True), 4),
    "thin-stock": (structs.replace(FAMILY, hand_size=13, penalty=2), 3),
    "no-joker": (structs.replace(FAMILY, jokers=0, hand_size=9), 4),
}
each_table = pytest.mark.parametrize("table", TABLES)


def positions(table, games, share):
    """Some decisions of seats that draw by choice, miss calls and fault."""
    rules, players = TABLES[table]
    rng = Random(table)
    for number in range(games):
        state = Deal(rules, players, b"%s %d" % (table.encode(), number)).start()
        while state.end is None and state.tricks < 60:
            if rng.random() < share:
                yield state
            if rng.random() < 0.004:
                state.fault("crash")
            elif state.can_draw and rng.random() < 0.5:
                state.draw()
            else:
                state.play(rng.choice(state.legal), announce=rng.random() < 0.6)


def facts(view):
    return repr(view), view.discards, view.history


def replayed(game):
    """Deal the game's first hands and play its whole story again on the real engine."""
    log = game._past()
    hands = [list(hand) for hand in game.hands]
    upcard = None
    for token in reversed(tokens(log)):
        if token[0] == "d":
            hands[int(token[1])].remove(token[2:])
        elif token[0] in "pcx":
            hands[int(token[1])].append(token[2:])
        elif token[0] == "u":
            upcard = token[1:]
    first = [sorted(map(Card, hand)) for hand in hands]
    *_, state = replay(game.rules, first, upcard, log)
    return state


@each_table
def test_every_sample_is_a_game_that_the_engine_could_have_played(table):
    rng, checked = Random(1), 0
    for truth in positions(table, games=40, share=0.08):
        view = view_of(truth, truth.turn)
        for game in samples(view, 2, rng=rng):
            state = replayed(game)
            assert facts(view_of(state, state.turn)) == facts(view) == facts(game.view())
            assert game.hands == tuple(map(tuple, state.hands))
            assert Counter(game.stock) == Counter(state.stock)
            for name in ("tricks", "drawing", "seated", "trick", "suit"):
                assert getattr(game._state, name) == getattr(truth, name)
            checked += 1
        game.play_out()
        assert sum(game.points) == pytest.approx(1)
    assert checked > 50


def test_the_positions_cover_the_hard_cases():
    seen = Counter()
    for table in TABLES:
        for state in positions(table, games=40, share=0.08):
            seen.update(
                reshuffled_twice=state.reshuffles > 1,
                faulted=len(state.seated) < len(state.hands),
                upcard=state.upcard is not None,
                drawing=state.drawing,
                penalised=bool(state.missed_calls),
                drew_across_a_reshuffle=bool(Evidence(view_of(state, state.turn)).rivals),
            )
    assert min(seen.values()) >= 20, seen


@each_table
def test_the_true_hands_fit_the_evidence(table):
    checked = 0
    for truth in positions(table, games=60, share=0.15):
        evidence = Evidence(view_of(truth, truth.turn))
        piles = [[] if seat == truth.turn else list(hand) for seat, hand in enumerate(truth.hands)]
        piles.append(list(truth.stock))
        options = evidence.options.copy()
        for piece in range(evidence.first_hidden, len(options)):
            card = TEXTS[evidence.cards[piece]]
            owner = next(owner for owner, pile in enumerate(piles) if card in pile)
            piles[owner].remove(card)
            options[piece] = sum(
                1 << place for place in members(options[piece]) if evidence.owners[place] == owner
            )
        solution = Matching(options, evidence.long_shots, evidence.rivals).pieces.tolist()
        assert sorted(solution) == list(range(len(options)))
        checked += 1
    assert checked > 50


@pytest.mark.parametrize("table", ["classic-4", "family-3", "two-jokers", "thin-stock"])
def test_every_card_is_sometimes_sampled_where_it_truly_is(table):
    checked = 0
    for truth in positions(table, games=10, share=0.04):
        missing = {(seat, card) for seat, hand in enumerate(truth.hands) for card in hand}
        for game in samples(view_of(truth, truth.turn), 20_000):
            missing = {(seat, card) for seat, card in missing if card not in game.hands[seat]}
            if not missing:
                break
        assert not missing
        checked += 1
    assert checked


def two_voids():
    """Seat 1 draws for spades, draws for hearts, and then shows a diamond."""
    game = new_game(["AS AH AD AC KC", "2D 3D 2C 3C"], stock="2S 4C 5C 6C 2H")
    for card in ("AS", "AH", "AD", "2D"):
        game.play(card)
    return game.view()


def test_voids_bind_only_the_cards_held_at_the_time():
    suits = [Counter(card.suit for card in game.hands[1]) for game in samples(two_voids(), 1000)]
    assert {held["H"] for held in suits} == {0}
    assert {held["S"] for held in suits} == {0, 1, 2, 3}


@pytest.mark.parametrize("one_by_one", [False, True])
def test_samples_are_as_likely_as_the_deals_behind_them(one_by_one):
    # Four cards predate the spade void and three do not; the diamond was one or the other.
    minor, spades = 23, 11  # unseen: clubs, diamonds and the joker; spades
    ways = [
        sum(
            places
            * perm(minor, old)
            * comb(new, held)
            * perm(spades, held)
            * perm(minor - old, new - held)
            for places, old, new in [(4, 3, 3), (3, 4, 2)]
            if held <= new
        )
        for held in range(4)
    ]
    view = two_voids()
    games = [sample(view) for _ in range(800)] if one_by_one else list(samples(view, 8000))
    found = Counter(sum(card.suit == "S" for card in game.hands[1]) for game in games)
    for held, count in enumerate(ways):
        share = pytest.approx(count / sum(ways), abs=2 / len(games) ** 0.5)
        assert found[held] / len(games) == share


def test_a_kept_card_is_possible_but_unlikely():
    game = new_game(
        ["AS AH KH AD", "2D 3D 2C"], upcard="9S", stock="4C 5C 6C 2S", rules="family", seed=1
    )
    game.play("2S")
    held = Counter(
        sum(card.suit == "S" for card in guess.hands[1]) for guess in samples(game.view(), 2000)
    )
    assert set(held) == {0, 1}
    assert held[1] < held[0] / 4


def test_a_stirred_matching_reaches_solutions_that_no_swap_leads_to():
    matching = Matching([0b011, 0b110, 0b101], {0: LongShot({2}, 0.25)}, [])
    matching.loosen(range(3), [0b001, 0b010, 0b100])
    rng, seen = Dice(0), Counter()
    for _ in range(5000):
        matching.stir(rng, 5)
        seen[tuple(matching.pieces.tolist())] += 1
    assert set(seen) == {(0, 1, 2), (2, 0, 1)}
    assert seen[2, 0, 1] / 5000 == pytest.approx(0.2, abs=0.03)


def test_chance_comes_from_the_view_or_the_given_rng_alone():
    def guesses(seed, rng=None):
        view = make_view("2C 9H", seed=seed)
        return [(game.hands, game.stock) for game in samples(view, 5, rng=rng)]

    assert guesses(1) == guesses(1) != guesses(2)
    assert guesses(1, Random(7)) == guesses(2, Random(7))


def test_a_hand_made_view_can_be_sampled_and_so_can_its_future():
    pile = [rank + suit for rank in "23456789TJ" for suit in "CDHS"]
    view = make_view("QC KC AD AH JK", trick="QS", discards=pile, hand_sizes=[4, 5])
    reshuffled = 0
    for game in samples(view, 30):
        assert facts(game.view()) == facts(view)
        game.play(DRAW)
        while game.end is None and game.tricks < 6:
            assert facts(sample(game.view()).view()) == facts(game.view())
            game.play(game.legal[0])
        reshuffled += any(event.type == "reshuffle" for event in game.history)
    assert reshuffled


def test_what_cannot_be_sampled_is_refused():
    game = new_game()
    with pytest.raises(PositionError, match=r"pass game\.view\(\)"):
        sample(game)
    with pytest.raises(PositionError, match="no move to make"):
        sample(game.view(1))
    with pytest.raises(PositionError, match="count must be"):
        samples(game.view(), -1)
    with pytest.raises(PositionError, match="No deal agrees"):
        sample(structs.replace(game.view(), stock_size=3))
