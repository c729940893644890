"""Whom the state machine blames, with no process and no clock: the test plays the bot."""

import json

import pytest

from arena.game.rules import CLASSIC
from arena.protocol.messages import hold_time
from arena.records.bots import Entrant
from arena.records.causes import Cause
from arena.records.limits import Limits
from arena.referee.failure import BotFailure, death
from arena.referee.games import Games
from arena.referee.instance import DELIVERY, BotState, Instance, Phase, Timing
from arena.referee.rulings import Forfeit
from arena.referee.setup import Setup
from arena.sandbox.layers import SandboxPolicy


class Scene:
    """Three games, with the bot in seat 0 against one that plays its lowest card."""

    def __init__(self, *, ready=None, **limits):
        limits = Limits(**limits)
        self.games = Games(CLASSIC, 2)
        setup = Setup(CLASSIC, 2, limits, SandboxPolicy(()), {})
        self.bot = Instance(Entrant("bot", "1"), self.games.queue(), BotState(), setup)
        self.rival = self.games.queue()
        queues = [self.bot.queue, self.rival]
        self.ids = [self.games.begin_game(b"%d" % number, queues) for number in range(3)]
        self.ready = {"type": "ready", "protocol": 1, "batch": 9} | (ready or {})
        self.restart()

    def restart(self):
        start = json.loads(self.bot.start())
        self.say(self.ready)
        return start

    def say(self, message, timing=Timing(), printed=""):  # noqa: B008
        self.said = message
        try:
            self.bot.heard(json.dumps(message).encode(), timing, printed)
        except BotFailure as failure:
            self.bot.lost(failure)

    def ask(self):
        self.bot.begin_pass()
        self.request = json.loads(self.bot.request())
        return self.request["decisions"]

    def answer(self, count=None, timing=Timing(), printed="", **more):  # noqa: B008
        moves = [decision["legal"][0] for decision in self.request["decisions"]][:count]
        self.say(
            {"type": "moves", "id": self.request["id"], "moves": moves} | more, timing, printed
        )

    def settle(self):
        """Gives the cause of each response, or None for a move."""
        responses = self.bot.take_responses()
        self.bot.queue.apply(responses)
        while waiting := self.rival.pending(9)[0]:
            self.rival.apply([self.games.position(game).legal[0] for game in waiting])
        return [r.cause.kind if isinstance(r, Forfeit) else None for r in responses]

    def round(self, **how):
        self.ask()
        self.answer(**how)
        return self.settle()


def test_it_goes_from_start_to_ready_to_asked_and_back():
    scene = Scene()
    assert scene.bot.phase is Phase.IDLE
    assert [decision["game"] for decision in scene.ask()] == scene.ids
    scene.answer(2)
    assert scene.bot.phase is Phase.ASKED
    scene.answer(at=2, moves=scene.request["decisions"][2]["legal"][:1])
    assert (scene.bot.phase, scene.settle()) == (Phase.IDLE, [None] * 3)


def test_a_death_in_a_batch_is_charged_only_once_the_guilty_game_shows():
    scene = Scene()
    scene.ask()
    scene.answer(1)
    scene.bot.lost(death(1, ""))
    assert scene.settle() == [None]
    assert scene.restart()["batch"] == 1
    assert scene.round() == [None]
    assert [decision["game"] for decision in scene.ask()] == scene.ids[2:]
    scene.bot.lost(death(1, ""))
    assert scene.settle() == ["died"]
    assert [scene.games.position(game).end for game in scene.ids] == [None, None, "forfeit"]


def test_the_last_unanswered_decision_of_a_batch_is_charged_at_once():
    scene = Scene()
    scene.ask()
    scene.answer(2)
    scene.bot.lost(scene.bot.late(1.25))
    assert scene.settle() == [None, None, "move_time"]
    assert scene.bot.bot_state.time.slowest == 1.25


def test_a_replacement_is_put_the_earlier_decisions_and_its_answers_to_them_are_ignored():
    scene = Scene()
    first = scene.ask()[0]
    scene.answer()
    scene.settle()
    second = next(decision for decision in scene.ask() if decision["game"] == first["game"])
    scene.bot.lost(death(1, ""))
    scene.restart()
    seen = []
    while seen[-1:] != [second]:
        (decision,) = scene.ask()
        catching_up = scene.bot.phase is Phase.CATCHING_UP
        scene.answer(**({"moves": ["nonsense"]} if catching_up else {}))
        assert scene.settle() == ([] if catching_up else [None])
        seen += [decision] * (decision["game"] == first["game"])
    assert seen == [first, second]


@pytest.mark.parametrize("signal", [9, 15, 1])
def test_a_kill_from_outside_is_excused_once_for_each_game(signal):
    scene = Scene(ready={"batch": 1})
    outcomes = []
    for _ in range(2):
        scene.ask()
        scene.bot.lost(death(-signal, ""))
        outcomes.append(scene.settle())
        scene.restart()
    assert outcomes == [[], ["died"]]


@pytest.mark.parametrize(("exit_code", "tries"), [(1, 1), (-9, 2)])
def test_a_failed_start_benches_the_bot(exit_code, tries):
    bot = Scene().bot
    for _ in range(tries):
        assert bot.bot_state.benched is None
        bot.start()
        bot.lost(death(exit_code, ""))
    assert bot.bot_state.benched.kind == "load_failed"


def test_answering_twice_costs_the_games_of_that_message_and_not_the_process():
    scene = Scene()
    scene.ask()
    scene.answer(1)
    scene.say(scene.said)
    scene.answer(at=1, moves=[decision["legal"][0] for decision in scene.request["decisions"][1:]])
    assert scene.settle() == [None] * 3
    games = [decision["game"] for decision in scene.ask()]
    scene.answer()
    assert scene.settle() == ["protocol" if game == scene.ids[0] else None for game in games]
    assert scene.bot.failure is None


def test_losing_every_process_between_decisions_benches_the_bot():
    scene = Scene()
    for _ in range(10):
        assert scene.bot.bot_state.benched is None
        scene.say({"type": "ready", "protocol": 1})
        scene.restart()
    assert scene.bot.bot_state.benched.kind == "kept_failing"


@pytest.mark.parametrize(
    ("timing", "believed"),
    [(Timing(0.1, False), True), (Timing(1.1, True), True), (Timing(0.1, True), False)],
)
def test_its_own_word_for_a_timeout_is_doubted_only_if_the_host_stalled(timing, believed):
    scene = Scene(ready={"batch": 1})
    scene.ask()
    scene.answer(timing=timing, moves=[{"fault": "timeout"}])
    assert (scene.bot.failure is None) == believed
    assert len(scene.bot.take_responses()) == believed


def test_running_out_of_memory_costs_that_game_and_the_process():
    scene = Scene()
    legal = scene.ask()[0]["legal"]
    scene.answer(moves=[legal[0], {"fault": "memory"}])
    assert (scene.bot.phase, scene.settle()) == (Phase.STOPPED, [None, "memory"])


@pytest.mark.parametrize(("measured", "claimed"), [(0.5, 0.0), (0.0, 0.5)])
def test_the_longer_of_its_word_and_our_clock_counts(measured, claimed):
    scene = Scene()
    scene.round(timing=Timing(measured), seconds=claimed)
    assert scene.bot.bot_state.time.seconds == 0.5


def test_raw_output_makes_it_one_decision_at_a_time():
    scene = Scene()
    scene.round(printed="hm")
    assert len(scene.ask()) == 1


def test_a_cause_names_only_pythons_own_exceptions():
    assert Cause.of("exception", "", "KeyError").title == "Crashed with KeyError"
    assert Cause.of("exception", "", "MySecretIs42").title == "Crashed"


class TestTimeBank:
    def test_each_game_pays_for_its_own_moves_and_a_share_of_what_is_not_claimed(self):
        scene = Scene(game_time=1.0, ready={"times": True})
        assert [decision["time_left"] for decision in scene.ask()] == [1.0] * 3
        scene.answer(timing=Timing(0.9), times=[0.6, 0.0, 0.0])
        scene.settle()
        left = {decision["game"]: decision["time_left"] for decision in scene.ask()}
        assert [left[game] for game in scene.ids] == [0.3, 0.9, 0.9]
        scene.answer(times=[0.4] * 3)
        assert scene.settle() == ["game_time" if game == scene.ids[0] else None for game in left]

    def test_a_client_that_gives_no_times_is_asked_singly_and_cut_off_with_its_bank(self):
        scene = Scene(game_time=0.25, move_time=5)
        assert len(scene.ask()) == 1
        assert scene.bot.limit == 1.25 + DELIVERY
        scene.bot.lost(scene.bot.late(0.3))
        assert not scene.bot._responses[0].strike
        assert scene.settle() == ["game_time"]

    def test_without_a_bank_there_is_no_time_left(self):
        assert Scene().ask()[0]["time_left"] is None
        assert len(Scene(ready={"compact": True}).ask()[0]) == 12


def test_a_slow_move_may_follow_answers_that_the_client_held_back():
    scene = Scene()
    assert len(scene.ask()) == 3
    assert scene.bot.limit == 1.0 + hold_time(1.0) + DELIVERY
    scene.answer(timing=Timing(1.04), seconds=1.04, slowest=0.997)
    assert scene.settle() == [None] * 3 and scene.bot.bot_state.time.slowest == 0.997
