"""The compiled modules do what their source does, and never stand in for other source."""

import contextlib
import copy
import math
import os
import pickle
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
from arena.game import arrange
from arena.game.cards import TEXTS
from arena.game.cardsets import set_of
from arena.game.deal import Deal
from arena.game.rules import FAMILY

PLAIN = {compiled.SWITCH: "1"}
plain_arrange = runpy.run_path(str(ROOT / "arena/game/arrange.py"))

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
    assert arrange.cards_in(cards) == plain_arrange["cards_in"](cards)


@given(st.lists(st.binary(min_size=8, max_size=8) | st.just(b"same lot"), max_size=54))
def test_both_forms_order_by_lot_alike(lots):
    cards, joined = range(len(lots)), b"".join(lots)
    assert arrange.by_lot(cards, joined) == plain_arrange["by_lot"](cards, joined)


def test_values_out_of_range_raise_and_reach_no_memory():
    state = Deal(FAMILY, 2, b"").start()
    state.hands, state.suit = [[], []], None
    for wrong in (
        state.advance,
        lambda: arrange.cards_in(1 << 60),
        lambda: arrange.by_lot(range(3), bytes(8)),
        lambda: arrange.by_lot(range(65), bytes(8 * 65)),
        lambda: Deal(FAMILY, 2, b"").start().advance(60),
    ):
        with pytest.raises((IndexError, ValueError)):
            wrong()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda state: pickle.loads(pickle.dumps(state))])
def test_a_state_can_be_copied_and_pickled(clone):
    state = Deal(FAMILY, 3, b"copied").start()
    twin = clone(state)
    for game in (state, twin):
        while game.end is None:
            game.play(game.legal[0])
    assert twin.log == state.log and twin.log is not state.log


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
    assert "Installing the arena again" in python("-m", "arena", "doctor")
