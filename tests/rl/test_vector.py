"""The Gymnasium vector environment, and the batch form of the encoding."""

import contextlib
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.wrappers import FrameStackObservation, NormalizeObservation
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from support.project import FIRST

from arena.errors import ArenaError
from arena.rl import action_mask, encode, encode_batch, env, vector_env


def lowest(seen):
    return seen["action_mask"].argmax(axis=1)


def course(games, seen, steps=40):
    """All that the learner is shown while it plays its lowest card."""
    shown = []
    for _ in range(steps):
        seen, rewards, over, _, info = games.step(lowest(seen))
        shown += [seen["observation"], seen["action_mask"], rewards, over, info["seat"]]
    return [array.tobytes() for array in shown]


def course_of(seed, **options):
    games = vector_env(8, **options)
    return course(games, games.reset(seed=seed)[0])


@pytest.mark.parametrize(("rules", "players"), [("classic", 2), ("classic", 6), ("family", 3)])
def test_an_observation_is_what_a_bot_would_encode(rules, players):
    games = vector_env(4, rules=rules, players=players, opponent="counter")
    seen, info = games.reset(seed=1)
    for _ in range(60):
        assert games.observation_space.contains(seen)
        views = [games.view(row) for row in range(4)]
        assert [view.seat for view in views] == info["seat"].tolist()
        for batch in (seen, encode_batch(views)):
            assert (batch["observation"] == [encode(view) for view in views]).all()
            assert (batch["action_mask"] == [action_mask(view) for view in views]).all()
        seen, _, _, _, info = games.step(lowest(seen))


def test_an_ended_game_is_dealt_again_at_the_next_step_under_a_new_number():
    games = RecordEpisodeStatistics(vector_env(16, players=3))
    assert isinstance(games.unwrapped, VectorEnv)
    (seen, info), ended = games.reset(seed=2), np.zeros(16, bool)
    seats, episodes = set(), 0
    for _ in range(60):
        numbers = [games.unwrapped.view(row).game for row in range(16)]
        seen, rewards, over, cut, info = games.step(lowest(seen))
        assert [games.unwrapped.view(row).game != numbers[row] for row in range(16)] == [*ended]
        assert (seen["action_mask"].any(axis=1) == ~over).all()
        assert not (cut | (over & ended)).any() and not rewards[~over].any()
        if over.any():
            assert (info["episode"]["r"] == rewards).all()
            assert {*rewards[over]} <= {0, 1 / 3, 1}
        ended, episodes = over, episodes + over.sum()
        seats.add(info["seat"][0])
    assert episodes > 30 and seats == {0, 1, 2}


def test_the_same_step_can_deal_again_and_keeps_the_last_observation():
    games, twin = vector_env(16, autoreset_mode=AutoresetMode.SAME_STEP), vector_env(16)
    seen, over = games.reset(seed=3)[0], np.zeros(16, bool)
    twin.reset(seed=3)
    while not over.any():
        last, _, _, _, told = twin.step(lowest(seen))
        seen, _, over, _, info = games.step(lowest(seen))
    assert seen["action_mask"].any(axis=1).all()
    assert (info["_final_obs"] == over).all()
    for row in over.nonzero()[0]:
        assert (info["final_obs"][row]["observation"] == last["observation"][row]).all()
        assert info["final_info"]["end"][row] == told["end"][row] == "out"


def test_without_autoreset_only_the_masked_games_are_dealt_again():
    games = vector_env(16, autoreset_mode="Disabled")
    seen, over = games.reset(seed=3)[0], np.zeros(16, bool)
    while not over.any():
        seen, _, over, _, _ = games.step(lowest(seen))
    with pytest.raises(ResetNeeded):
        games.step(lowest(seen))
    again, _ = games.reset(options={"reset_mask": over})
    assert ((again["observation"] != seen["observation"]).any(axis=1) == over).all()
    games.step(lowest(again))


def test_a_seed_fixes_all_later_deals():
    assert course_of(5) == course_of(5) != course_of(6)


def test_a_function_can_play_the_other_seats():
    assert course_of(5, players=3, opponent=lowest) == course_of(5, players=3, opponent="lowest")
    assert course_of(5, opponent="learned") == course_of(5, opponent="learned") != course_of(5)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (lambda legal: [*legal[:-1], 53], "Action 53 is not legal in game 7"),
        (lambda legal: [*legal[:-1], -1], "Action -1 is not legal"),
        (lambda legal: [*legal[:-1], 2**40], "is not legal"),
        (lambda legal: legal[:-1], "one entry for each of the 8 games"),
        (lambda legal: legal / 1, "whole numbers"),
    ],
)
def test_a_wrong_action_changes_no_game(wrong, message):
    games = vector_env(8)
    seen, _ = games.reset(seed=5)
    with pytest.raises(ArenaError, match=message):
        games.step(wrong(lowest(seen)))
    assert course(games, seen) == course_of(5)


@pytest.mark.parametrize(
    ("n", "options", "message"),
    [
        (0, {}, "1 or more"),
        (2, {"opponent": "nobody"}, "no bot called 'nobody'"),
        (2, {"opponent": lambda seen: []}, "an action for each"),
        (2, {"opponent": []}, "opponent must be"),
        (2, {"rules": {"hand": 3}}, "not an option"),
        (2, {"players": 7}, "2 to 6"),
        (2, {"version": 9}, "version"),
        (2, {"autoreset_mode": "soon"}, "NextStep"),
    ],
)
def test_a_wrong_environment_is_refused(n, options, message):
    with pytest.raises(ArenaError, match=message):
        vector_env(n, **options).reset(seed=0)


def test_both_environments_go_on_alike_from_a_pickle():
    games = vector_env(8, rules="family")
    seen, _ = games.reset(seed=1)
    seen = games.step(lowest(seen))[0]
    assert course(pickle.loads(pickle.dumps(games)), seen) == course(games, seen)

    table = env()
    table.reset(seed=1)
    twin = pickle.loads(pickle.dumps(table))
    for _ in table.agent_iter():
        seen, _, over, _, _ = table.last()
        assert (twin.last()[0]["observation"] == seen["observation"]).all()
        for either in (table, twin):
            either.step(None if over else seen["action_mask"].argmax())


def test_a_bot_in_the_sandbox_plays_as_it_would_in_the_engine(project):
    project.bot("mine", FIRST)
    expected = course_of(5, players=3, opponent="lowest")
    games = vector_env(8, players=3, opponent="mine", bots=project.folder / "bots")
    with contextlib.closing(games):
        assert course(games, games.reset(seed=5)[0]) == expected
        with pytest.raises(ArenaError, match="cannot be pickled"):
            pickle.dumps(games)


def test_each_seat_keeps_one_opponent_of_a_list_and_a_function_knows_its_games():
    asked = {}

    def opponent(name):
        def choose(seen):
            for row, game, seat in zip(seen["rows"], seen["games"], seen["seats"], strict=True):
                assert games.view(row).game == game and games.view(row).seat != seat
                assert asked.setdefault((game, seat), name) == name
            return lowest(seen)

        return choose

    games = vector_env(8, players=3, opponent=[opponent("a"), "counter", opponent("b")])
    course(games, games.reset(seed=1)[0])
    assert set(asked.values()) == {"a", "b"}


def test_rules_can_be_a_file_or_a_few_changes(project):
    file = project.write("house.toml", 'base = "family"\njokers = 0')
    for rules in (file, str(file), {"base": "family", "jokers": 0}):
        games, table = vector_env(1, rules=rules, trick_limit=9), env(rules=rules, trick_limit=9)
        games.reset(), table.reset()
        for view in (games.view(0), table.view("seat_0")):
            assert view.rules.name == "family (jokers=0, trick_limit=9)"


@pytest.mark.parametrize("options", [{}, {"flat": True, "version": 2, "players": 3}])
def test_gymnasium_accepts_the_single_environment(options):
    check_env(gymnasium.make("PageOne-v0", **options).unwrapped)


def test_the_usual_wrappers_work_on_flat_observations_and_the_seat_rotates():
    single = gymnasium.make("PageOne-v0", flat=True, opponent="counter", trick_limit=20)
    single = FrameStackObservation(NormalizeObservation(single), 2)
    seats, points = set(), set()
    for game in range(30):
        (seen, info), over = single.reset(seed=None if game else 1), False
        while not over:
            mask = single.get_wrapper_attr("action_masks")()
            assert (mask == info["action_mask"]).all()
            seen, reward, over, _, info = single.step(mask.argmax())
        assert seen.shape == (2, 352) and info["end"] != "forfeit"
        seats.add(info["seat"]), points.add(reward)
    assert seats == {0, 1} and {0, 1} <= points


def test_an_illegal_action_loses_the_game_of_the_single_environment():
    single = gymnasium.make("PageOne-v0")
    seen, _ = single.reset(seed=1)
    _, reward, over, _, info = single.step(seen["action_mask"].argmin())
    assert (reward, over, info["end"]) == (0, True, "forfeit")
    with pytest.raises(ResetNeeded):
        single.step(0)


def test_the_id_is_registered_without_making_a_bot_import_gymnasium():
    script = "import sys, arena.rl; assert 'gymnasium' not in sys.modules; import gymnasium"
    subprocess.run([sys.executable, "-c", f"{script}; gymnasium.spec('PageOne-v0')"], check=True)
