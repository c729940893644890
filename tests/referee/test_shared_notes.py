"""A bot whose games share their notes is found, and gets one game at a time. No other bot does."""

import json
import os
import sys

import pytest
from support.in_process import project_in_process  # noqa: F401
from support.project import comparable

from arena.protocol.client.loader import load
from arena.protocol.client.notes import NotesWatch

CHOICE = "view.legal[len({notes}) % len(view.legal)]"
ON_SELF = f"""
class Bot:
    def __init__(self):
        self.notes = []
    def play(self, view):
        self.notes.append(view.suit)
        return {CHOICE.format(notes="self.notes")}
"""
IN_GLOBALS = f"""
notes, seen = [], [None]
def play(view):
    if seen[0] != view.game:
        seen[0] = view.game
        notes.clear()
    notes.append(view.suit)
    return {CHOICE.format(notes="notes")}
"""
ADVICE = "plays one game at a time"
# These two bots use their notes only late in a game, which under 2% of games reach.
LATE = """
{setup}
def play(view):
    if len(view.history) > 420:
        notes = {notes}
        if notes.get("game") != view.game:
            notes.update(game=view.game, count=0)
        notes["count"] += 1
        return view.legal[notes["count"] % len(view.legal)]
    return max(view.legal)
"""
LATE_ON_SELF = """
class Bot:
    count = 0
    def play(self, view):
        if len(view.history) > 420:
            self.count += 1
            return view.legal[self.count % len(view.legal)]
        return max(view.legal)
"""
# What the bot does while it loads, and then at a move.
HIDING_PLACES = {
    "a global": ("n = 0", "global n; n += 1"),
    "a new global": ("", "globals()['n'] = 1"),
    "a renamed key": ("d = {'a': 1}", "d['b'] = d.pop('a')"),
    "a nested list": ("d = {'a': ([1],)}", "d['a'][0].append(2)"),
    "a set": ("s = set()", "s.add(3)"),
    "a class attribute": ("class C: n = 0", "C.n = 1"),
    "a base class": ("class B: n = []\nclass C(B): pass\ndel B", "C.n.append(1)"),
    "an object": ("class C: pass\nc = C()", "c.n = 1"),
    "slots": ("class C: __slots__ = ('n',)\nc = C(); c.n = 0", "c.n = 1"),
    "a function attribute": ("", "play.n = 1"),
    "a default argument": ("def f(notes=[]): notes.append(1)", "f()"),
    "a closure": ("def f():\n n = 0\n def g():\n  nonlocal n; n += 1\n return g\ng = f()", "g()"),
    "a generator": ("g = (n for n in range(9))", "next(g)"),
    "a cached function": ("import functools\n@functools.cache\ndef f(): return {}", "f()[1] = 2"),
    "a counter": ("import itertools; c = itertools.count()", "next(c)"),
    "an array": ("import numpy; a = numpy.zeros(9)", "a[3] = 1"),
    "a bytearray": ("b = bytearray(9)", "b[3] = 1"),
    "a deque": ("import collections; q = collections.deque()", "q.append(1)"),
    "thread-local data": ("import threading; t = threading.local()", "t.n = 1"),
    "a context variable": ("import contextvars; v = contextvars.ContextVar('v')", "v.set(1)"),
    "a library's module": ("", "import json; json.my_notes = 1"),
    "a value left on a library": ("import json; json.my_notes = []", "json.my_notes.append(1)"),
    "the environment": ("import os", "os.environ['MY_NOTES'] = '1'"),
    "a helper module": ("import my_helper", "my_helper.notes.append(1)"),
    "a helper imported late": ("", "import my_helper"),
    "a file": ("import os", "open(os.environ['TMPDIR'] + '/notes', 'w').close()"),
}
HARMLESS = {
    "tables": ("T = {'a': [1, 2]}; import numpy; A = numpy.ones(9)", "sum(T['a']) + A.sum()"),
    "notes on self": ("class C:\n def __init__(self): self.n = []", "C().n.append(1)"),
    "randomness": ("import random", "random.random()"),
    "copying": ("import copy\nclass C: pass", "copy.deepcopy(C())"),
    "logging": ("import logging; log = logging.getLogger('bot')", "log.debug('x')"),
    "a late import": ("", "import colorsys"),
    "a pattern": ("import re; P = re.compile('a')", "P.match('a'), re.match('b+c', 'b')"),
}


def play(project, source, *options, deals=60):
    project.db.unlink(missing_ok=True)
    project.bot("mine", source)
    done = project.run("tournament", "mine", "lowest", "--deals", deals, "--seed", "s", *options)
    return done.stderr, comparable(g | {"deal": None, "seats": None} for g in project.games())


@pytest.mark.parametrize("options", [("--workers", 2), ("highest", "--players", 3, "--workers", 1)])
def test_notes_in_globals_play_as_notes_on_self_do(project, options):
    said, games = play(project, IN_GLOBALS, *options)
    assert said.count(ADVICE) == 1 and "class Bot" in said
    said, expected = play(project, ON_SELF, *options)
    assert ADVICE not in said
    assert games == expected


def test_notes_that_are_rarely_used_are_found_in_mid_run_and_remembered(project):
    _, expected = play(project, LATE_ON_SELF, deals=600)
    said, games = play(project, LATE.format(setup="kept = {}", notes="kept"), deals=600)
    long_games = sum(len(game["events"]) > 420 for game in project.games())
    assert 0 < long_games < 0.02 * len(games)
    assert "`kept`" in said and games == expected
    assert ADVICE in project.run("tournament", "mine", "lowest", "--deals", 1).stderr
    checked = project.json("check", "mine", "--games", 1, "--players", 2)
    assert ADVICE in checked[-2]["warning"]


@pytest.fixture
def change_made_by(tmp_path, monkeypatch):
    """Load a bot into this process, let it make one move, and return what the watch has seen."""
    for folder in ("bot", "tmp"):
        (tmp_path / folder).mkdir()
    (tmp_path / "bot/my_helper.py").write_text("notes = []")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "argv", [])
    os.utime(tmp_path / "tmp", (0, 0))

    def watch(loading, move):
        (tmp_path / "bot/bot.py").write_text(f"{loading}\ndef play(view):\n    {move}\n")
        bot = load(str(tmp_path / "bot/bot.py"), with_folder=True)
        watching = NotesWatch(str(tmp_path / "bot"))
        assert not watching.change(with_files=True)
        bot.new_game()(None)
        return watching.change(with_files=True)

    yield watch
    for name in ("bot", "my_helper"):
        sys.modules.pop(name, None)
    vars(json).pop("my_notes", None)
    os.environ.pop("MY_NOTES", None)


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_a_change_is_seen_wherever_python_can_keep_it(change_made_by, place):
    assert change_made_by(*HIDING_PLACES[place])


@pytest.mark.parametrize("deed", HARMLESS)
def test_ordinary_code_raises_no_alarm(change_made_by, deed):
    assert change_made_by(*HARMLESS[deed]) == ""
