"""`--game-time`, through the real command. Bots count CPU time, so a busy host changes nothing."""

import json
import sqlite3
import sys
from contextlib import closing

from support.in_process import project_in_process  # noqa: F401
from support.project import faults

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
    assert all("AS" in f["cards"] and "--game-time" in f["detail"] for f in faults(games))
    assert project.json("runs")[0]["game_time"] == 0.1
    other = project.run("tournament", "spender", "saver", "--seed", "bank", status=1)
    assert "--game-time 0.1" in other.stderr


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
    assert found and all("AS" in f["cards"] and "--game-time" in f["detail"] for f in found)
