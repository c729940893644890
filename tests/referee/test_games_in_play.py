"""How many games a bot is given side by side."""

import sqlite3
from contextlib import closing

import pytest
from support.in_process import project_in_process  # noqa: F401
from support.project import faults

from arena.referee import match

# The first game and every 10th after it say how many this process has in play.
COUNTING = """
import mmap, time
from arena.protocol.client import serve
serve.NotesWatch = lambda folder: None  # or its counters would get it one game at a time
thinking = 0
{first}
class Bot:
    made = alive = 0
    def __init__(self):
        Bot.made, Bot.alive = Bot.made + 1, Bot.alive + 1
        if Bot.made % 10 == 1:
            print(Bot.alive)
    def __del__(self):
        Bot.alive -= 1
    def play(self, view):
        until = time.thread_time() + thinking
        while time.thread_time() < until:
            pass
        return view.legal[0]
"""


def most_in_play(project, *options, first=""):
    project.bot("counting", COUNTING.format(first=first))
    project.run("tournament", "counting", "lowest", "--workers", 1, "--seed", "s", *options)
    with closing(sqlite3.connect(project.db)) as db:
        counts = db.execute("SELECT CAST(text AS INTEGER) FROM output").fetchall()
    return max(count for (count,) in counts)


def test_a_quick_bot_gets_hundreds_and_more_as_the_run_goes_on(project):
    assert 200 < most_in_play(project, "--deals", 1500) <= 512 + 1500 // 3


def test_the_deals_in_play_grow_with_the_processes_up_to_a_limit_for_each(project, monkeypatch):
    monkeypatch.setattr(match, "_DEALS_AT_ONCE", 20)
    monkeypatch.setattr(match, "_GAMES_PER_INSTANCE", 25)
    assert 40 < most_in_play(project, "--deals", 400) <= 25 * 4 // 2

    project.db.unlink()
    monkeypatch.setattr(match, "_MOST_GAMES", 30)
    assert 20 < most_in_play(project, "--deals", 400) <= 30


def test_a_near_deadline_leaves_few_to_drop(project, monkeypatch):
    monkeypatch.setattr(match, "_INSTANT", 1 / match._LONG_GAME)  # a deal for two seconds left
    assert 30 < most_in_play(project, "--deals", 400, "--max-time", 200) <= 100 + 4


def test_a_bot_that_thinks_gets_fewer_so_that_its_long_games_end_soon(project, monkeypatch):
    monkeypatch.setattr(match, "_GAMES_PER_INSTANCE", 10)
    assert 10 < most_in_play(project, "--deals", 200, first="thinking = 0.0004") <= 64


@pytest.mark.parametrize(
    "first",
    [
        "untouched = mmap.mmap(-1, 150 << 20, mmap.MAP_PRIVATE)",
        "import arena.protocol.client.player; arena.protocol.client.player.MAX_BATCH = 1",
    ],
    ids=["half its memory is reserved", "it takes one decision a message"],
)
def test_a_bot_that_gains_nothing_from_many_gets_few(project, first):
    assert most_in_play(project, "--deals", 200, "--memory", 256, first=first) <= 64
    assert faults(project.games()) == []
