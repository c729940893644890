"""The referee's built-in samples make exactly the moves of the samples' own files."""

from random import Random

import pytest

from arena.game.cards import DRAW
from arena.game.deal import Deal
from arena.game.rules import house_rules
from arena.game.view import view_of
from arena.protocol.messages import Answer
from arena.referee.built_in import SAMPLES
from arena.referee.games import Games
from arena.referee.rulings import carry_out
from arena.roster.samples import load_sample


def erratic(state, rng):
    """Sooner or later it draws by choice, misses the call, and leaves by a fault."""
    if rng.random() < 0.01:
        return Answer(fault="crash")
    if state.can_draw and rng.random() < 0.5:
        return Answer(DRAW)
    return Answer(rng.choice(state.legal), announce=rng.random() < 0.7)


@pytest.mark.parametrize("name", SAMPLES)
def test_games_are_identical_under_any_rules_and_at_any_table(name):
    new_game = load_sample(name)
    for number in range(600):
        rng, key = Random(number), b"%d" % number
        options = {"upcard": rng.random() < 0.5, "keep_drawing": rng.random() < 0.5}
        options |= {"jokers": rng.randint(0, 2), "penalty": rng.randint(0, 5), "trick_limit": 30}
        rules, players = house_rules({"base": "classic"} | options), rng.randint(2, 6)
        rival = number % players

        state, rng = Deal(rules, players, key).start(), Random(key)
        bots = [new_game() for _ in range(players)]
        while state.end is None:
            seat = state.turn
            carry_out(
                state,
                erratic(state, rng) if seat == rival else str(bots[seat](view_of(state, seat))),
            )

        games, rng = Games(rules, players), Random(key)
        own, sample = games.queue(), games.queue(SAMPLES.index(name))
        game = games.begin_game(key, [own if seat == rival else sample for seat in range(players)])
        while len(own):
            own.apply([erratic(games.position(game), rng)])
        assert games.position(game).log == state.log, (number, rules)


@pytest.mark.parametrize(("command", "is_asked"), [("tournament", True), ("compare", False)])
def test_only_a_tournament_asks_the_samples_own_process(project, command, is_asked):
    project.bot("mine", "def play(view):\n    return view.legal[0]")
    deals = "--deals" if is_asked else "--max-deals"
    project.run_here(command, "mine", "counter", deals, 5, "--seed", "s")
    record = project.run_here("versus", "counter", "--format", "json").stdout
    assert ('"decisions": 0,' not in record) == is_asked
