"""The cut for the deal, a person's call, and `arena play` from end to end."""

import os
import re
import threading

import pytest

from arena.cli.keyboard import Keyboard, TerminalPerson, understand
from arena.game.cut import Cut, cut_for_deal
from arena.game.events import history_of, tokens
from arena.game.rules import CLASSIC, FAMILY
from arena.game.state import State
from arena.records.bots import Entrant
from arena.referee.rulings import carry_out
from arena.workbench.casual import take_turn


def cut(players, *rounds):
    return cut_for_deal(players, lambda deck, number: rounds[number].split())


@pytest.mark.parametrize(
    ("cards", "dealer"), [("AS 2C", 1), ("TS JC", 1), ("QC JS", 0), ("QS KC", 1), ("KC AS", 0)]
)
def test_the_highest_card_deals_with_ace_low(cards, dealer):
    assert cut(2, cards).seating[-1] == dealer


def test_the_dealer_sits_last_and_the_order_stays_clockwise():
    assert cut(4, "2C KD 5H 9S").seating == (2, 3, 0, 1)


def test_only_those_tied_for_highest_draw_again_whatever_their_suits():
    result = cut(4, "9C 3D 9S 3H", "4C 4S", "3C 2S")
    assert [list(drawn) for drawn in result.rounds] == [[0, 1, 2, 3], [0, 2], [0, 2]]
    assert result.seating == (1, 2, 3, 0)
    assert len(cut(3, "2C 2D 5H").rounds) == 1


def test_the_cut_uses_no_joker():
    decks = []
    cut_for_deal(2, lambda deck, _: decks.append(deck) or ["2C", "3C"])
    assert len(set(decks[0])) == len(decks[0]) == 52 and "JK" not in decks[0]


@pytest.fixture
def turn():
    """Seat 0 is a person, whose standard input is a pipe that stays open."""
    reading, writing = os.pipe()
    usual = os.dup(0)
    os.dup2(reading, 0)

    def take(hands, typed, later="", rules=CLASSIC, led=None):
        stock = ["2S", "3S", "4S", "5S", "6S", "7S"]
        state = State.of_cards(rules, map(str.split, hands), stock, None, lambda cards, _: cards)
        if led:
            state.resume(state.copy(), state.hands, 1)
            state.offer([led], False)
            state.play(led)
        player = TerminalPerson(
            Keyboard(lambda: None), rules, pause=0, call_time=30 if later else 0.05
        )
        player.begin(Cut([], (0, 1)), [Entrant("bot", "1")], hands[0].split(), None)
        os.write(writing, typed.encode())
        typist = threading.Timer(0.1 if later else 0, os.write, [writing, later.encode()])
        typist.start()
        player.see(history_of(state.log, state.turn))
        for answer in take_turn(state, player):
            carry_out(state, answer)
        typist.join()
        return " ".join(tokens(state.log))

    yield take
    os.dup2(usual, 0)
    for descriptor in (reading, writing, usual):
        os.close(descriptor)


HANDS = ["5C 9H", "2H 3H 4H"]
PENALTY = "n0 d07S d06S d05S d04S d03S"


def test_a_call_with_the_play_counts(turn):
    assert turn(HANDS, "9h Page One!\n") == "c09H"


def test_a_call_after_the_play_counts_until_the_next_card(turn):
    assert turn(HANDS, "9h\n", later="pgae one\npage one\n") == "c09H"


def test_a_missed_call_draws_the_penalty_before_the_trick_goes_on(turn):
    assert turn(HANDS, "9h\n") == f"p09H {PENALTY}"


def test_a_call_before_the_play_or_when_none_is_due_is_ignored(turn):
    assert turn(HANDS, "page one\n9h\n") == f"p09H {PENALTY}"
    assert turn(["5C 6C 9H", HANDS[1]], "9h page one\n") == "p09H"


@pytest.mark.parametrize("typed", ["9h\npage one\n", "9h\n6d\npage one 5c\n"])
def test_who_takes_the_trick_may_call_until_their_own_lead(turn, typed):
    assert turn(HANDS, typed, led="2H") == "p12H c09H t0 p05C"


def test_leading_without_the_call_is_too_late(turn):
    assert turn(HANDS, "9h\n5c\npage one\n", led="2H").startswith(f"p12H p09H {PENALTY} t0 p05C")


def test_a_missed_call_costs_nothing_under_family_rules(turn):
    assert turn(HANDS, "9h\n5c\n", rules=FAMILY, led="2H") == "p12H p09H t0 p05C"


def test_typos_and_illegal_moves_are_asked_again(turn, capsys):
    assert turn(["5C 6C 9H TH", HANDS[1]], "\nzz\nAS\n5c\ndraw\nhelp\n10♥\n", led="2H") == (
        "p12H p0TH t0"
    )
    shown = capsys.readouterr().out
    for words in ("not a card", "do not hold", "does not follow", "may not draw", "JK (a joker)"):
        assert words in shown


def test_spellings():
    assert understand(" Joker, p ") == ("JK", True)
    assert understand("q s") == ("QS", False)


def test_a_whole_game_is_played_and_not_stored(project):
    shown = ""
    with project.start("play", "chance", "--players", 3, "--seed", "s") as process:
        while letter := process.stdout.read(1):
            shown += letter
            if prompt := re.search(r"Play (\S\S)[^\n]* > \Z", shown[-400:]):
                print(prompt[1], "page one", file=process.stdin, flush=True)
    assert process.returncode == 0
    assert "Drawing for seats" in shown and re.search(r"last card and won|a tie between", shown)
    assert "penalty" not in shown
    assert not re.search(r"chance.*(holds|draws) (.[♣♦♥♠]|JK)", shown)
    assert not any(project.folder.iterdir())


def test_the_end_of_input_leaves_the_table(project):
    assert "You left the table" in project.run("play", "--seed", "s").stdout
