"""The public game, and positions written by hand."""

from random import Random

import pytest
from msgspec import structs

from arena import DRAW, JOKER, Card, Event, Move, View
from arena.errors import ArenaError
from arena.game.rules import CLASSIC, FAMILY
from arena.search import PositionError, make_view, new_game, sample, voids

FACTS = [name for name in View.__struct_fields__ if name[0] != "_" and name != "move_time"]


def walk(game):
    """The game at each choice of a random playout."""
    while not game.end:
        yield game
        game.play(game.rng.choice(game.moves))


@pytest.mark.parametrize(("rules", "players"), [("classic", 6), ("family", 3)])
def test_a_game_reads_like_a_view_and_every_card_sorts_by_rank(rules, players):
    for seed in range(10):
        for game in walk(sample(new_game(players=players, rules=rules, seed=seed).view())):
            view = game.view()
            for name in (*FACTS, "history", "discards", "rng"):
                assert getattr(game, name) == getattr(view, name)
            table = [card for _, card in game.trick] + [game.upcard] * bool(game.upcard)
            cards = [*sum(game.hands, ()), *game.stock, *game.discards, *table]
            assert {type(card) for card in (*cards, *game.legal)} == {Card}
            assert len(cards) == game.rules.deck_size
            assert all(list(hand) == sorted(hand) for hand in game.hands)


def test_moves_are_taken_in_every_form_that_a_bot_may_give():
    game = new_game(["AS TH 2C", "3S 4S 5D JK"], stock="9C 8C 7C 6C 5C 4C 3H")
    game.play("as")
    game.play(Card("3S"))
    game.play(Move("th", announce=False))
    assert game.hands[0] == ("2C", "5C", "6C", "7C", "8C", "9C")
    assert game.moves == (JOKER, DRAW)
    game.play(DRAW)
    assert game.stock[0] == "3H"


@pytest.mark.parametrize(
    ("move", "message"),
    [
        ("2C", "does not follow.*Choose from 3S 4S"),
        ("KD", "not in the hand"),
        (DRAW, "drawing is not allowed"),
        ("10S", "not a card"),
        (None, "not a card"),
        (["3S"], "not a card"),
    ],
)
def test_a_wrong_move_is_refused_and_changes_nothing(move, message):
    game = new_game(["AS TH 9C", "3S 4S 2C"])
    game.play("AS")
    before = repr(game), game.history
    with pytest.raises(PositionError, match=message):
        game.play(move)
    assert (repr(game), game.history) == before


def test_a_copy_moves_alone_and_has_the_same_luck_through_reshuffles():
    reshuffled = 0
    for seed in range(20):
        game = sample(new_game(players=5, seed=seed).view())
        before, twin = (game.hands, game.stock, game.history), game.copy()
        twin.play_out(lambda game: game.legal[-1])
        assert (game.hands, game.stock, game.history) == before
        game.play_out(lambda game: game.legal[-1])
        assert (game.history, game.points) == (twin.history, twin.points)
        reshuffled += Event("reshuffle") in game.history
    assert reshuffled


def test_random_playouts_of_copies_differ():
    game, winners = new_game(seed=3), set()
    for _ in range(50):
        twin = game.copy()
        twin.play_out()
        winners.add(twin.points)
    assert {(1, 0), (0, 1)} <= winners


def test_a_playout_can_stop_after_some_tricks():
    game = new_game(rules=structs.replace(CLASSIC, hand_size=12))
    for tricks in (2, 4):
        game.play_out(tricks=2)
        assert (game.tricks, game.end, game.points) == (tricks, None, (0, 0))
    game.play_out()
    with pytest.raises(PositionError, match="the game is over"):
        game.play("2C")


def test_a_sample_keeps_the_trick_limit_where_it_was():
    game = new_game(rules=structs.replace(CLASSIC, hand_size=12, trick_limit=3))
    game.play_out(tricks=2)
    guess = sample(game.view())
    guess.play_out(tricks=1)
    assert (guess.end, guess.points) == ("trick_limit", (0.5, 0.5))


def test_a_hand_made_view_has_friendly_defaults():
    view = make_view("as, 2s 9H JK", trick=["KS"])
    assert (view.seat, view.players, view.suit) == (1, 2, "S")
    assert view.hand == ("2S", "9H", "AS", "JK")
    assert (view.legal, view.can_draw) == (("2S", "AS", "JK"), False)
    assert (view.hand_sizes, view.stock_size) == ((4, 4), 44)
    assert view.history == (Event("play", 0, Card("KS"), announce=False),)
    assert make_view("2S 9H 3D", trick="KS").legal == ("2S",)
    assert make_view("2S", seed=5).rng.random() == Random(5).random()


def test_a_hand_made_trick_skips_seats_that_have_left():
    view = make_view("2S 3S", trick="JK KS", seat=0, hand_sizes=[2, 1, 3, 0], discards="4D 5D")
    assert view.trick == ((1, "JK"), (2, "KS"))
    assert view.discards == ("4D", "5D")
    assert [event.announce for event in view.history] == [True, False]


@pytest.mark.parametrize(("rules", "players"), [("classic", 3), ("family", 2), ("family", 4)])
def test_any_real_position_can_be_written_by_hand(rules, players):
    for seed in range(15):
        for game in walk(new_game(players=players, rules=rules, seed=seed)):
            real, drawn = game.view(), []
            for event in reversed(real.history):
                if event.type in ("play", "trick"):
                    break
                drawn[:0] = [event.card] * (event.type == "draw")
            made = make_view(
                real.hand,
                trick=[card for _, card in real.trick],
                drawn=drawn,
                discards=real.discards,
                upcard=real.upcard,
                hand_sizes=real.hand_sizes,
                seat=real.seat,
                rules=rules,
            )
            assert repr(made) == repr(real)


@pytest.mark.parametrize(
    ("hand", "options", "message"),
    [
        ("", {}, "hand is empty"),
        ("10H", {}, "'10H' is not a card"),
        (7, {}, "Write cards as text"),
        ("2C 2C", {}, "2C is in too many places"),
        ("JK", {"discards": "JK"}, "JK is in too many places: the deck holds 1"),
        ("2C", {"trick": "5H"}, "would draw"),
        ("2H", {"trick": "5H 6S"}, "6S does not follow"),
        ("2H", {"trick": "5H 6H", "players": 2}, "only 1 can come before"),
        ("2H", {"upcard": "5H"}, "no upcard"),
        ("2H", {"players": 7}, "2 to 6 players"),
        ("2H", {"players": "2"}, "whole number"),
        ("2H", {"seat": -1}, "seat must be from 0 to 1"),
        ("2H", {"rules": "uno"}, "rules must be"),
        ("2H", {"hand_sizes": [2, 2]}, "hand has 1"),
        ("2H", {"hand_sizes": [1, 0]}, "game is over"),
        ("2H", {"hand_sizes": [1, -2]}, "0 or more"),
        ("2H", {"hand_sizes": [1, 53]}, "only 52 are unseen"),
        ("2H", {"hand_sizes": [1, 2], "players": 3}, "players is 3"),
        ("2H 3C", {"trick": "5H", "drawn": "4H"}, "not in `hand`"),
        ("2H", {"trick": "5H", "drawn": "2H"}, "held nothing"),
        ("2H 3C", {"trick": "5H", "drawn": "3C"}, "cannot follow suit"),
        ("2H 3C 4C", {"trick": "5H", "drawn": "2H 3C"}, "Drawing stops at 2H"),
    ],
)
def test_an_impossible_view_is_refused(hand, options, message):
    with pytest.raises(ArenaError, match=message):
        make_view(hand, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hands": "2C 3C"}, "one entry for each seat"),
        ({"hands": ["2C"]}, "2 to 6 players"),
        ({"hands": ["2C", ""]}, "A hand is empty"),
        ({"hands": ["2C", "3C"], "stock": "3C"}, "too many places"),
        ({"stock": list(Card)[:50]}, "Too few cards"),
    ],
)
def test_an_impossible_game_is_refused(options, message):
    with pytest.raises(ArenaError, match=message):
        new_game(**options)


@pytest.mark.parametrize("upcard", [False, True])
def test_a_seat_holds_no_card_of_its_void(upcard):
    rules, known = structs.replace(CLASSIC, upcard=upcard), 0
    for seed in range(30):
        game = new_game(players=3, rules=rules, seed=seed)
        while not game.end:
            for seat, suit in enumerate(voids(game.view())):
                if suit and seat != game.seat:
                    assert suit not in {card.suit for card in game.hands[seat]}
                    known += 1
            game.play(Move(game.rng.choice(game.legal), announce=game.rng.random() < 0.5))
    assert known > 100


def test_drawing_for_the_upcard_shows_a_void():
    game = new_game(["2C 3C", "4H 5H"], upcard="9H", stock="2H", rules=FAMILY)
    game.play("2H")
    assert voids(game.view()) == ("H", None)
