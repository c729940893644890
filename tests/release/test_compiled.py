"""The compiled modules do what their source does, and never stand in for other source."""

import contextlib
import math
import os
import runpy
import shutil
import sqlite3
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.hosts import lacking
from support.project import FORGETFUL, ROOT, comparable, faults

from arena import compiled
from arena.game import native
from arena.game.cards import TEXTS
from arena.game.cardsets import set_of
from arena.game.events import CODE_OF

PLAIN = {compiled.SWITCH: "1"}
plain_native = runpy.run_path(str(ROOT / "arena/game/native.py"))

# All that it sees goes into its moves, and now and then it draws, crashes, cheats or dies.
MOODY = """
import os, zlib
from arena import DRAW, compiled
class Bot:
    def __init__(self):
        self.notes = 0
    def play(self, view):
        if not self.notes:
            print(compiled.in_use())
        self.notes = zlib.crc32(repr((view, view.history, view.discards)).encode(), self.notes)
        mood = self.notes % 600
        if mood == 0:
            os._exit(1)
        if mood < 4:
            return view.legal[99]
        if mood < 8:
            return "2C"
        return DRAW if view.can_draw and mood % 2 else view.rng.choice(view.legal)
"""


@pytest.fixture(autouse=True)
def is_compiled():
    if not compiled.in_use():
        lacking("compiled modules")


def test_every_module_with_c_types_is_compiled():
    package = ROOT / "arena"
    files = [*package.rglob("*.pxd"), *package.rglob("*.pyx")]
    typed = {".".join(file.relative_to(package).with_suffix("").parts) for file in files}
    assert typed == set(compiled.MODULES)
    for module in compiled.MODULES:
        assert __import__(f"arena.{module}", fromlist="_").__file__.endswith(".so")


@pytest.mark.parametrize(("rules", "players"), [("classic", 2), ("family", 3)])
def test_plain_python_plays_the_same_games(project, rules, players):
    project.bot("moody", MOODY)
    project.bot("forgetful", FORGETFUL)
    options = ("--rules", rules, "--players", players, "--deals", 40, "--seed", "s")
    exports = []
    for env in ({}, PLAIN):
        project.run("tournament", "moody", "forgetful", "counter", *options, env=env)
        exports.append(project.games())
        with contextlib.closing(sqlite3.connect(project.db)) as db:
            assert db.execute("SELECT DISTINCT text FROM output").fetchall() == [(f"{not env}\n",)]
        shutil.rmtree(project.db.parent)
    assert len(exports[0]) == 40 * players * math.comb(3, players)
    assert {"crash", "illegal"} <= {fault["kind"] for fault in faults(exports[0])}
    assert comparable(exports[0]) == comparable(exports[1])
    tracebacks = [
        sorted(fault["detail"] for fault in faults(games) if "IndexError" in fault["detail"])
        for games in exports
    ]
    assert tracebacks[0] == tracebacks[1] != []


@given(st.sets(st.sampled_from(TEXTS[:52])), st.integers(0, 2))
def test_both_forms_list_a_set_alike(plain, jokers):
    cards = set_of([*plain, *["JK"] * jokers])
    assert native.cards_in(cards) == plain_native["cards_in"](cards)


@given(st.lists(st.binary(min_size=8, max_size=8) | st.just(b"same lot"), max_size=54))
def test_both_forms_order_by_lot_alike(lots):
    cards, joined = range(len(lots)), b"".join(lots)
    assert native.by_lot(cards, joined) == plain_native["by_lot"](cards, joined)


@given(st.lists(st.sampled_from([*CODE_OF.values()])), st.integers(0, 5), st.data())
def test_both_forms_tell_and_pack_a_log_alike(codes, seat, data):
    start = data.draw(st.integers(0, len(codes)))
    log, plain = native.Numbers(codes), plain_native["Numbers"](codes)
    assert native.tokens_for(log, start, seat) == plain_native["tokens_for"](plain, start, seat)
    assert log.packed() == plain.packed()


SEARCH_AND_LEARN = """
import pickle, sys, zlib
from arena.rl import encode, vector_env
from arena.search import new_game, playouts, samples
if sys.argv[1:]:
    games = pickle.loads(bytes.fromhex(sys.argv[1]))
else:
    games = [new_game(rules="family", players=3, seed=seed) for seed in range(12)]
    for game in games:
        game.play_out("counter", tricks=6)
print(pickle.dumps(games).hex())
for game in games:
    if not game.end:
        view = game.view()
        print([playouts(view, 5, policy=policy) for policy in ("random", "counter")])
        print([guess.hands for guess in samples(view, 2)], zlib.crc32(encode(view)))
    game.play_out("random")
    print(game.history)
envs = vector_env(8, players=4, opponent="counter")
seen, _ = envs.reset(seed=1)
for _ in range(40):
    seen, rewards, *_ = envs.step(seen["action_mask"].argmax(axis=1))
    print(zlib.crc32(seen["observation"]), rewards)
"""


def test_plain_python_searches_and_learns_alike_and_says_once_that_it_is_slow():
    def run(*pickled, env):
        command = [sys.executable, "-W", "always", "-c", SEARCH_AND_LEARN, *pickled]
        done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return *done.stdout.split("\n", 1), done.stderr

    pickled, results, warnings = run(env={})
    plain_pickled, plain_results, plain_warnings = run(env=PLAIN)
    assert results == plain_results == run(pickled, env=PLAIN)[1] == run(plain_pickled, env={})[1]
    assert not warnings
    for name in ("playouts", "vector_env"):
        warning = f"{name} runs as plain Python, many times slower, because {compiled.SWITCH}"
        assert plain_warnings.count(warning) == 1


@pytest.mark.parametrize("harm", ["edit", "damage"])
def test_an_outdated_or_broken_build_is_passed_over_and_the_doctor_says_so(tmp_path, harm):
    shutil.copytree(ROOT / "arena", tmp_path / "arena")

    def python(*arguments, env=None):
        command, env = [sys.executable, *arguments], os.environ | (env or {})
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True)

    assert "modules are compiled" in python("-m", "arena", "doctor")
    assert f"{compiled.SWITCH} is set" in python("-m", "arena", "doctor", env=PLAIN)
    if harm == "edit":
        with (tmp_path / "arena/game/engine.py").open("a") as engine:
            engine.write("print('edited')\n")
        assert python("-c", "import arena") == "edited\n"
    else:
        for file in tmp_path.rglob("game.engine.*.so"):
            file.write_bytes(b"")
    assert "install the arena again" in python("-m", "arena", "doctor")
