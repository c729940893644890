"""`--game-time`, through the real command. Bots count CPU time, so a busy host changes nothing."""

import json
import re
import sqlite3
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest
from support.in_process import project_in_process  # noqa: F401
from support.project import faults

from arena.guide import reference_text
from arena.referee.bank import TimeBank

THINK = """
import time
def think(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        pass
"""


def printed(project):
    with closing(sqlite3.connect(project.db)) as db:
        return db.execute("SELECT game_id, text FROM output ORDER BY game_id, event").fetchall()


def test_a_bot_that_overdraws_loses_that_game_and_one_that_looks_does_not(project):
    thinks = "def play(view):\n    think({})\n    return view.legal[0]"
    project.bot("spender", THINK + thinks.format("0.06 * ('AS' in view.hand)"))
    project.bot("saver", THINK + thinks.format("view.time_left / 4 * (view.time_left > 0.05)"))
    options = ("--deals", 12, "--seed", "bank", "--game-time", 0.1, *project.short_games(8))
    project.run("tournament", "spender", "saver", *options)
    games = project.games()
    assert faults(games, "saver") == []
    assert {fault["kind"] for fault in faults(games)} == {"timeout"}
    assert all("AS" in f["cards"] and "time bank" in f["detail"] for f in faults(games))
    assert project.json("runs")[0]["game_time"] == 0.1
    other = project.run("tournament", "spender", "saver", "--seed", "bank", *options[-2:], status=1)
    assert "--game-time 0.1" in other.stderr
    project.run("tournament", "lowest", "highest", "--seed", "bank", "--deals", 1)  # no shared game


def test_time_left_starts_full_in_each_game_and_falls_by_what_was_used(project):
    body = "def play(view):\n    print(view.time_left)\n    think(0.01)\n    return view.legal[0]"
    project.bot("looks", THINK + body)
    project.run("tournament", "looks", "lowest", "--deals", 3, "--game-time", 60)
    last = {}
    for game, text in printed(project):
        assert float(text) <= last[game] - 0.009 if game in last else float(text) == 60
        last[game] = float(text)
    assert min(last.values()) < 60


def test_without_a_bank_time_left_is_none(project):
    project.bot("looks", "def play(view):\n    print(view.time_left)\n    return view.legal[0]")
    project.run("tournament", "looks", "lowest", "--deals", 2)
    assert {text for _, text in printed(project)} == {"None\n"}


def test_a_client_that_has_never_heard_of_it_is_held_to_it(project):
    command = json.dumps([sys.executable, "-u", "client.py"])
    project.write("bots/old/bot.toml", f'command = {command}\ntransport = "stdio"')
    project.write(
        "bots/old/client.py",
        THINK
        + """
import json
input()
print('{"type": "ready", "protocol": 1, "batch": 100}')
while True:
    request = json.loads(input())
    think(sum(0.06 * ("AS" in decision["hand"]) for decision in request["decisions"]))
    moves = [decision["legal"][0] for decision in request["decisions"]]
    print(json.dumps({"type": "moves", "id": request["id"], "moves": moves}))
""",
    )
    options = ("--deals", 12, "--seed", "bank", "--game-time", 0.1, *project.short_games(8))
    project.run("tournament", "old", "lowest", *options)
    found = faults(project.games())
    assert found and all("AS" in f["cards"] and "time bank" in f["detail"] for f in found)


STALLER = """
from arena import DRAW, Move
def play(view):
    return DRAW if view.can_draw else Move(max(view.legal), announce=False)
"""


def test_a_steady_bot_is_not_benched_for_its_bank_and_an_increment_saves_it(project):
    project.bot("steady", THINK + "def play(view):\n    think(0.003)\n    return view.legal[0]")
    project.bot("staller", STALLER)
    options = ("steady", "staller", "--deals", 15, "--game-time", 0.01, *project.short_games(12))
    assert project.json("tournament", *options, "--seed", "a")["benched"] == []
    assert len(faults(project.games(), "steady")) > 12
    project.run("tournament", *options, "--seed", "b", "--increment", 0.02)
    assert faults(project.games("--run", 2)) == []
    steps = project.json("check", "steady", "--game-time", 0.05, "--players", 2, "--games", 2)
    assert "time bank runs out after about" in steps[-1]["warning"]


@pytest.mark.parametrize("increment", [0, 0.01])
def test_the_recipe_of_the_reference_outlasts_the_longest_game(increment):
    names = {}
    exec(re.search(r"def seconds_to_think.*?(?=```)", reference_text(), re.DOTALL)[0], names)
    bank, thought = TimeBank(1.0, increment), 0
    for _ in range(1000):
        seconds = names["seconds_to_think"](SimpleNamespace(move_time=1.0, time_left=bank.left(1)))
        assert not bank.charge([1], seconds + 0.0002, [0.0])  # answering takes a moment too
        thought += seconds
    assert thought > 0.5 + 900 * increment
