"""`arena train`."""

import json
import signal

import pytest
from support.project import FIRST

from arena import api
from arena.roster.bundle import freeze
from arena.roster.discover import sample_paths
from arena.workbench.train import saved
from arena.workbench.train.learner import Learner

STEP = 4096  # moves
QUICK = ("--deals", 20, "--workers", 1, "--trick-limit", 20, "--seed", "train")


def train(project, *arguments, moves=STEP, **options):
    return project.run_here("train", *arguments, "--moves", moves, *QUICK, **options)


def moves_of(project, name):
    return saved.trained_in(freeze(name, project.folder / "bots" / name)).moves


def test_a_new_network_learns_to_beat_chance_and_the_verdict_points_to_diff(project):
    options = ("--moves", 12 * STEP, "--deals", 400, "--workers", 1, "--seed", "train")
    said = " ".join(
        project.run_here("train", "net", "--against", "chance", *options).stdout.split()
    )
    assert "net is better than chance. Over 800 games" in said
    assert "lower bound on how exploitable chance is" in said and "arena diff --run 1" in said


def test_training_is_repeatable_and_resumes_with_its_settings(project):
    options = ("--against", "counter", "self", "--start", "learned", "--players", 3)
    first, twin = (
        json.loads(train(project, name, *options, "--format", "json").stdout) for name in "ab"
    )
    assert first["version"] == twin["version"]
    assert [row["opponent"] for row in first["verdicts"]] == ["counter"]

    said = train(project, "a").stderr
    assert "Continuing to train a against counter, self" in said and "3 players" in said
    assert moves_of(project, "a") == 2 * STEP
    project.run_here("restore", f"a@{first['version']}")
    assert moves_of(project, "a") == STEP


def test_a_users_bot_that_sometimes_dies_is_an_opponent_at_every_seat(project):
    project.bot(
        "mine",
        """
        import os
        class Bot:
            events = 0
            def play(self, view):
                assert view.history[: self.events] == getattr(self, "history", ())
                self.history, self.events = view.history, len(view.history)
                if view.hand[-2:] == ("AS", "JK") and not view.history:
                    os._exit(1)
                return view.legal[0]
        """,
    )
    options = {"bots": project.folder / "bots", "db": project.db, "workers": 1, "seed": "train"}
    result = api.train("net", against="mine", moves=STEP, players=3, deals=5, **options)
    assert (result.moves, result.verdicts[0]["games"]) == (STEP, 15)


@pytest.mark.parametrize(
    ("source", "message"),
    [("def play(view):\n    1 / 0", "ZeroDivisionError"), ("import nothing", "cannot play")],
)
def test_a_broken_opponent_is_refused_and_nothing_is_written(project, source, message):
    project.bot("broken", source)
    assert message in train(project, "net", "--against", "broken", status=1).stderr
    assert not (project.folder / "bots/net").exists()


def test_a_slow_opponent_does_not_outlast_max_time(project):
    project.bot("slow", f"import time\n{FIRST.replace('return', 'time.sleep(0.2); return')}")
    options = ("--max-time", 0.5, "--deals", 500, "--trick-limit", 1, "--workers", 1)
    said = project.run_here("train", "net", "--against", "slow", *options).stderr
    assert "learnt from 0 moves" in said and "too few moves" in said
    assert "For a longer test: arena compare net slow" in said


def test_ctrl_c_saves_the_bot(project, monkeypatch):
    step = Learner.step

    def interrupted_step(self, batches):
        signal.raise_signal(signal.SIGINT)
        return step(self, batches)

    monkeypatch.setattr(Learner, "step", interrupted_step)
    done = train(project, "net", "--against", "self", moves=10**9, status=130)
    assert "arena train net --resume" in done.stderr
    assert moves_of(project, "net") == STEP


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["net"], 2, "Name the opponents"),
        (["net", "counter"], 2, "put --against before"),
        (["net", "--resume"], 1, "no training to resume"),
        (["mine", "--against", "counter"], 1, "exists already"),
        (["../net", "--against", "counter"], 1, "cannot name a bot"),
        (["learned", "--against", "learned"], 2, "a name of its own"),
        (["net", "--against", "nobody"], 1, "no bot called"),
        (["net", "--against", "self", "--start", "counter"], 1, "no usable weights.npz"),
        (["net", "--against", "self", "--start", "cut"], 1, "no usable weights.npz"),
    ],
)
def test_wrong_arguments_are_refused_before_anything_is_written(
    project, arguments, status, message
):
    project.bot("mine", FIRST)
    project.write("bots/cut/bot.py", saved.BOT_SOURCE)
    project.write(
        "bots/cut/weights.npz", (sample_paths()["learned"] / "weights.npz").read_bytes()[:900]
    )
    assert message in train(project, *arguments, status=status).stderr
    assert sorted(path.name for path in (project.folder / "bots").iterdir()) == ["cut", "mine.py"]
