"""Each rule of the game, on positions that are laid out by hand."""

import pickle
from itertools import product
from operator import eq, ge, gt, le, lt, ne

import pytest

from arena import DRAW, JOKER, Card, Move
from arena.game.cards import TEXTS
from arena.game.deal import Deal, shuffled
from arena.game.events import history_of, tokens
from arena.game.rules import CLASSIC, FAMILY, RulesError, house_rules
from arena.game.state import IllegalMove, State
from arena.game.view import view_of


def game(*hands, stock="", upcard=None, base="classic", **options):
    """The stock is written top card first. A reshuffle keeps the discards' order, last on top."""
    rules = house_rules({"base": base, **options})
    held = [hand.split() for hand in hands]
    return State.of_cards(rules, held, stock.split()[::-1], upcard, lambda cards, _: cards)


def played(state, moves):
    for move in moves.split():
        state.draw() if move == DRAW else state.play(move)
    return state


def told(state):
    return " ".join(tokens(state.log))


def choice(state):
    return state.turn, " ".join(state.legal), state.can_draw


class TestOptions:
    def test_the_published_rule_sets(self):
        assert list(CLASSIC.options().values()) == ["classic", 4, 1, False, False, 5, 200]
        assert list(FAMILY.options().values()) == ["family", 5, 2, True, True, 0, 200]

    def test_house_rules_change_only_what_they_name(self):
        rules = house_rules({"base": "family", "jokers": 0})
        assert rules.options() == FAMILY.options() | {"jokers": 0}
        assert rules.name == "family (jokers=0)"

    @pytest.mark.parametrize(("base", "most"), [("classic", 6), ("family", 5)])
    def test_house_rules_keep_their_bases_player_limit(self, base, most):
        rules = house_rules({"base": base, "hand_size": 2})
        rules.check_table(most)
        for players in (1, most + 1):
            with pytest.raises(RulesError, match=f"2 to {most} players"):
                rules.check_table(players)

    def test_a_deal_that_the_deck_cannot_supply_is_refused(self):
        house_rules({"base": "classic", "hand_size": 9, "jokers": 2}).check_table(6)
        too_many = house_rules({"base": "classic", "hand_size": 9, "jokers": 2, "upcard": True})
        with pytest.raises(RulesError, match=r"55 cards, and the deck has 54.*1 to 8"):
            too_many.check_table(6)

    @pytest.mark.parametrize(
        ("options", "complaint"),
        [
            ({}, "base must be"),
            ({"base": "modern"}, '"classic" or "family"'),
            ({"base": "classic", "jokers": 3}, "from 0 to 2"),
            ({"base": "classic", "jokers": "1"}, "without quotes"),
            ({"base": "classic", "jokers": True}, "whole number"),
            ({"base": "classic", "upcard": "yes"}, "true or false"),
            ({"base": "classic", "handsize": 5}, "Did you mean hand_size"),
        ],
    )
    def test_a_wrong_option_is_named(self, options, complaint):
        with pytest.raises(RulesError, match=complaint):
            house_rules(options)


class TestCardsAndSeats:
    def test_a_card_is_its_text(self):
        queen = Card("qs")
        assert (queen, str(queen), queen.rank, queen.suit) == ("QS", "QS", 12, "S")
        assert (JOKER, JOKER.rank, JOKER.suit) == ("JK", 15, None)
        assert JOKER.is_joker and not queen.is_joker
        assert {"QS": 1}[queen] == 1
        assert pickle.loads(pickle.dumps(queen)) is queen
        with pytest.raises(ValueError, match="not a card"):
            Card("10H")

    def test_cards_sort_by_rank_and_then_suit(self):
        cards = [Card(text) for text in ("JK", "AC", "KS", "TH", "9S", "2S", "2C")]
        assert sorted(cards) == cards[::-1]
        assert Card("AC") > "KS" and Card("TH") >= "TH" and Card("9S") <= Card("TC")

    def test_a_move_has_no_default_call(self):
        with pytest.raises(TypeError):
            Move("QS")

    @pytest.mark.parametrize("rules", [CLASSIC, FAMILY])
    def test_cards_are_dealt_one_at_a_time_from_seat_0_which_plays_first(self, rules):
        deck = shuffled([*TEXTS[:52], *["JK"] * rules.jokers], b"deck" + b"key")
        deal = Deal(rules, 3, b"key")
        dealt = 3 * rules.hand_size
        assert [set(hand) for hand in deal.hands] == [set(deck[s:dealt:3]) for s in range(3)]
        assert deal.upcard == (deck[dealt] if rules.upcard else None)
        drawn = [event.card for event in history_of(deal.start().log) if event.type == "draw"]
        assert [*drawn, *deal.start().stock[::-1]] == deck[dealt + rules.upcard :]
        state = deal.start()
        assert state.turn == 0 or state.trick[0][0] == 0


class TestTrick:
    def test_the_leader_plays_any_card_and_sets_the_suit(self):
        state = game("2C 9H JK", "3H 4H 5S")
        assert choice(state) == (0, "2C 9H JK", False)
        assert choice(played(state, "9H")) == (1, "3H 4H", False)

    def test_after_a_joker_any_card_may_follow_and_the_first_plain_one_sets_the_suit(self):
        state = played(game("JK 2C 3C", "JK 3H 4S", "5D 6H 7S", "8S 9S TC", jokers=2), "JK")
        assert choice(state) == (1, "3H 4S JK", False)
        assert choice(played(state, "JK")) == (2, "5D 6H 7S", False)
        assert choice(played(state, "7S")) == (3, "8S 9S", False)

    def test_a_joker_is_allowed_when_one_could_follow(self):
        state = played(game("9H 2C 3C", "3H JK 5S", stock="8D"), "9H")
        assert choice(state) == (1, "3H JK", False)
        with pytest.raises(IllegalMove, match="does not follow"):
            state.play("5S")

    def test_without_the_suit_one_draws_until_it_comes_and_plays_it(self):
        state = played(game("9H 2C 3C", "3S 4S 5S", stock="8D 8C 2H 3H"), "9H")
        assert told(state) == "p09H d18D d18C d12H p12H t0"

    @pytest.mark.parametrize(("hand", "stock"), [("JK 4S 5S", "8D 2H"), ("3S 4S 5S", "JK 8D 2H")])
    def test_a_joker_is_not_forced_and_the_choice_comes_after_every_card(self, hand, stock):
        state = played(game("9H 2C 3C", hand, stock=stock), "9H")
        assert choice(state) == (1, "JK", True)
        assert choice(played(state, "draw")) == (1, "JK", True)
        assert told(played(state, "draw")).endswith("d12H p12H t0")

    def test_keep_drawing_offers_the_card_a_joker_or_more_until_a_second_comes(self):
        state = game("9H 2C 3C", "JK 4S 5S", stock="2H 8D 3H 4H", keep_drawing=True)
        assert choice(played(state, "9H draw")) == (1, "2H JK", True)
        assert choice(played(state, "draw")) == (1, "2H JK", True)
        assert choice(played(state, "draw")) == (1, "2H 3H JK", False)

    @pytest.mark.parametrize("moves", ["", "9H"])
    def test_nobody_else_may_draw(self, moves):
        state = played(game("9H 2C 3C", "3H 4H 5S", stock="8D", keep_drawing=True), moves)
        with pytest.raises(IllegalMove, match="not allowed"):
            state.draw()

    @pytest.mark.parametrize(
        ("moves", "winner"), [("KH AH 3H", 1), ("KH 2H 3H", 0), ("KH AH JK", 2)]
    )
    def test_the_highest_card_wins_and_leads(self, moves, winner):
        state = played(game("KH 2C 3C", "AH 2H 5S", "3H JK 6S"), moves)
        assert (state.turn, state.trick, state.discards) == (winner, (), (*moves.split(),))

    def test_the_first_of_two_jokers_wins(self):
        state = played(game("KH 2C 3C", "JK 2H 5S", "3H JK 6S", jokers=2), "KH JK JK")
        assert told(state).endswith("t1")

    def test_the_upcard_sets_the_suit_cannot_win_and_is_discarded(self):
        state = game("2H 3H 9S", "4H 5H 9C", upcard="AH")
        assert choice(state) == (0, "2H 3H", False)
        played(state, "2H 4H")
        assert (state.turn, state.upcard, state.discards) == (1, None, ("AH", "2H", "4H"))

    def test_a_joker_upcard_leaves_the_suit_open_and_cannot_win(self):
        state = game("2H 3H 9S", "4H 5H 9C", upcard="JK", stock="8D")
        assert choice(state) == (0, "2H 3H 9S", False)
        assert told(played(state, "3H 4H")).endswith("t1")


class TestPageOne:
    def test_the_call_goes_with_the_play(self):
        assert told(played(game("9H 2C", "3H 4H 5S"), "9H")) == "c09H"

    def test_a_missed_call_draws_the_penalty_before_the_trick_goes_on(self):
        state = game("9H 2C", "3H 4S 5S", stock="2D 3D 4D 5D 6D 7D")
        state.play("9H", announce=False)
        assert told(state) == "p09H n0 d02D d03D d04D d05D d06D p13H t0"
        assert state.missed_calls == (0,)

    def test_the_penalty_comes_before_the_trick_is_collected(self):
        state = played(game("9H 2C 3C", "3H 4S", stock="2D 3D", penalty=1), "9H")
        state.play("3H", announce=False)
        assert told(state) == "p09H p13H n1 d12D t0"

    def test_the_call_is_due_after_drawing_too(self):
        state = played(game("9H 2C 3C", "4S", stock="2H 3D", penalty=1), "9H")
        assert choice(state) == (1, "2H", False)
        state.play("2H", announce=False)
        assert "n1" in told(state)

    def test_a_penalty_of_0_leaves_no_event(self):
        state = game("9H 2C", "3H 4H 5S", penalty=0)
        state.play("9H", announce=False)
        assert (told(state), state.missed_calls) == ("p09H", (0,))

    @pytest.mark.parametrize("announce", [True, False])
    def test_a_call_at_any_other_time_is_ignored(self, announce):
        state = game("9H 2C 3C", "3H 4H 5S")
        state.play("9H", announce)
        assert told(state) == "p09H"


class TestStock:
    def test_the_discards_become_the_stock_and_the_trick_stays(self):
        state = played(game("AH 9H 2C 3C", "3H 4S 5S 6S"), "AH 9H")
        assert told(state) == "p0AH p13H t0 p09H r d13H p13H t0"
        assert state.stock == ("AH",)

    def test_with_nothing_to_draw_a_joker_must_be_played(self):
        assert told(played(game("9H 2C 3C", "JK 4S 5S"), "9H")) == "p09H p1JK t1"

    def test_with_nothing_to_draw_a_kept_card_must_be_played(self):
        state = game("9H 2C 3C", "3S 4S 5S", stock="2H", keep_drawing=True)
        assert told(played(state, "9H")) == "p09H d12H p12H t0"


class TestEnd:
    def test_going_out_ends_the_game_in_the_middle_of_a_trick(self):
        state = played(game("9H 2C 3C", "3H", "4H 5H"), "9H")
        assert (told(state), state.end, state.points) == ("p09H p13H", "out", [0, 1, 0])

    def test_exhausted_is_shared_whatever_the_hands_hold(self):
        state = played(game("9H 2C 3C", "3S", stock="4D"), "9H")
        assert (state.end, state.points) == ("exhausted", [0.5, 0.5])

    def test_a_penalty_can_exhaust_the_stock(self):
        state = game("9H 2C", "3H 4H", stock="2D 3D")
        state.play("9H", announce=False)
        assert (told(state), state.end) == ("p09H n0 d02D d03D", "exhausted")

    def test_the_trick_limit_is_a_tie(self):
        state = played(game("9H 2C 3C", "3H 4S 5S", trick_limit=1), "9H")
        assert (told(state)[-2:], state.end, state.points) == ("t0", "trick_limit", [0.5, 0.5])

    def test_a_finished_game_takes_no_more_moves(self):
        state = game("9H", "3H")
        for act in (lambda: state.play("3H"), state.draw, lambda: state.fault("crash")):
            with pytest.raises(IllegalMove):
                act()


class TestFault:
    def test_the_last_one_at_the_table_wins_by_forfeit(self):
        state = game("9H 2C", "3H 4H")
        state.fault("crash")
        assert (state.end, state.points) == ("forfeit", [0, 1])

    def test_its_cards_are_discarded_face_up_and_the_next_seat_leads(self):
        state = game("9H 2C", "3H 4H 5H", "5S 6S 7S")
        state.fault("timeout")
        view = view_of(state, 1)
        assert choice(state) == (1, "3H 4H 5H", False)
        assert view.discards == view.history[0].cards == ("2C", "9H")
        assert (view.hand_sizes, view.history[0].kind) == ((0, 3, 3), "timeout")

    def test_a_trick_is_complete_when_all_who_remain_have_played(self):
        state = played(game("9H 2C 3C", "AH 4S 5S", "5H 6H 7S"), "9H")
        state.fault("illegal")
        assert (told(state)[-2:], state.turn) == ("t1", 1)

    def test_play_passes_over_it_and_it_shares_no_points(self):
        state = played(game("9H 2C 3C", "3H 4H 5S", "5H 6H 7S", trick_limit=1), "9H")
        state.fault("memory")
        assert played(state, "5H").points == [0.5, 0, 0.5]


class TestWhenABotIsAsked:
    def test_two_jokers_are_one_action(self):
        assert choice(game("JK JK 2C", "3H 4H", jokers=2)) == (0, "2C JK", False)
        state = played(game("9H 2C 3C", "JK JK 4S", jokers=2), "9H")
        assert told(state) == "p09H p1JK t1"

    def test_a_forced_play_is_asked_for_only_if_it_needs_the_call(self):
        assert choice(played(game("9H 2C 3C", "3H 4S"), "9H")) == (1, "3H", False)
        assert told(played(game("9H 2C 3C", "3H 4S 5S"), "9H")) == "p09H p13H t0"


@pytest.mark.parametrize("compare", [lt, le, eq, ne, ge, gt])
def test_cards_compare_in_the_order_of_their_texts_with_cards_and_with_text(compare):
    for (place, text), (other_place, other) in product(enumerate(TEXTS), repeat=2):
        expected = compare(place, other_place)
        assert compare(Card(text), Card(other)) is expected
        assert compare(Card(text), other) is compare(text, Card(other)) is expected
