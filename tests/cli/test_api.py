import inspect
import json
import pickle
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import groupby

import msgspec
import numpy
import pytest
from support.in_process import InProcess
from support.manual import commands
from support.project import FIRST, FORGETFUL, ROOT, comparable

from arena import Move, Rules, api
from arena.api import ArenaError, games, tournament

MANUAL = (ROOT / "docs/api.md").read_text()
TELLER = """
import json
from arena import DRAW
def play(view):
    if view.stock_size % 17 == 0:
        raise ValueError
    move = view.rng.choice([*view.legal, *[DRAW] * view.can_draw])
    print(json.dumps([view.seat, view.hand, view.legal, len(view.history), str(move)]))
    return move
"""


@pytest.fixture
def here(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    return InProcess(project.folder)


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    project = InProcess(tmp_path_factory.mktemp("played"))
    project.bot("teller", TELLER)
    project.bot("forgetful", FORGETFUL)
    project.run("tournament", "teller", "forgetful", "lowest", "--deals", 12, "--seed", "api")
    return project


def python(project, code):
    script = project.write("script.py", code)
    done = subprocess.run([sys.executable, script], cwd=project.folder, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def test_the_manuals_example_runs_as_a_script_and_agrees_with_the_command(project):
    example = "".join(re.findall(r"```python\n(.*?)```", MANUAL, re.S))
    best = python(project, example).splitlines()[1].split()
    row = project.json("ratings")[0]
    assert best[:7] == [
        "1",
        str(row["rank_best"]),
        str(row["rank_worst"]),
        "counter",
        row["version"],
        f"{row['rating']:.3f}",
        f"{row['score']:.3f}",
    ]
    assert list(games(db=project.db)) == project.games()


def test_a_bot_does_not_load_it(project):
    assert python(project, "import sys, arena; print('arena.api' in sys.modules)") == "False\n"


def test_nothing_need_be_kept_and_names_stay_text(project, monkeypatch, capsys):
    bots = [project.bot("<b>", FIRST), project.bot("broken", "(")]
    monkeypatch.chdir(project.folder)
    numbers = {"deals": numpy.int64(3), "memory": numpy.int64(512)}
    result = tournament(*bots, "chance", **numbers, seed=7, db=None, workers=1)
    assert (result.games, result.seed, result.benched[0]["bot"]) == (6, "7", "broken")
    assert "broken is benched" in capsys.readouterr().err
    assert "&lt;b&gt;" in result._repr_html_() and "<b>" not in result._repr_html_()
    assert not project.db.parent.exists()


@pytest.mark.parametrize(
    ("names", "options", "words"),
    [
        ([len], {}, "cannot pass a function"),
        ([], {"deals": "many"}, "deals"),
        ([], {"players": 9}, "players must be from 2 to 6"),
        ([], {"sandbox": "no"}, "sandbox"),
        ([], {"rules": "clasic"}, "Did you mean classic"),
        ([], {"trick_limit": 0}, "trick_limit must be a whole number from 1"),
        ([], {"game_time": -1}, "game_time must be"),
        ([], {"run": 1}, "run goes with resume"),
        ([], {"resume": True, "deals": 7, "memory": 512}, "leave out memory, deals"),
        (["mine"], {"resume": True}, "leave out mine"),
        ([], {"resume": True, "label": "new"}, "leave out label"),
    ],
)
def test_wrong_arguments_are_explained(names, options, words):
    with pytest.raises(ArenaError, match=words):
        tournament(*names, **options, db=None)


def test_a_margin_that_the_command_refuses_is_refused_too(here):
    assert "--margin" in here.run("compare", "counter", "chance", "--margin", 0.9, status=2).stderr
    with pytest.raises(ArenaError, match=r"^margin must be more than 0 and at most 0\.5, not 0\.9"):
        api.compare("counter", "chance", margin=0.9)
    assert not here.db.exists()


def test_a_mistyped_keyword_is_named():
    with pytest.raises(TypeError, match=r"'movetime'. Did you mean move_time"):
        api.compare("counter", "chance", movetime=1)


@pytest.mark.parametrize(
    ("wrong", "words"), [({"base": "mine"}, "base"), ({"jokers": 3}, "jokers")]
)
def test_rules_that_make_no_game_are_refused_before_anything_is_stored(here, wrong, words):
    options = {"base": "classic", "hand_size": 4, "jokers": 1, "upcard": False, "penalty": 5}
    options |= {"keep_drawing": False, "trick_limit": 200}
    with pytest.raises(ArenaError, match=f"{words} must be"):
        tournament("highest", "lowest", deals=1, rules=Rules(**options | wrong))
    assert not here.db.exists()


@pytest.mark.parametrize(
    "name", ["tournament", "compare", "tune", "diff", "grade", "ratings", "versus", "export"]
)
def test_each_function_takes_its_commands_options(name):
    flags = (max(option.opts, key=len) for option in dict(commands())[name].command.params)
    wanted = {flag[2:].replace("-", "_") for flag in flags if flag.startswith("--")} - {"format"}
    wanted = {"pass_mark" if key == "pass" else key for key in wanted}
    taken = set()
    for key, given in inspect.signature(getattr(api, name, games)).parameters.items():
        shared = given.kind is given.VAR_KEYWORD
        taken |= given.annotation.__args__[0].__optional_keys__ if shared else {key}
    assert wanted == taken - {"names", "new", "old", "bot"}
    assert f"`{name}(" in MANUAL or f"[`arena {name}`]" in MANUAL


def untimed(summary):
    return {key: value for key, value in summary.items() if key != "seconds"}


def test_playing_gives_what_the_commands_json_holds(here):
    flags = ("--seed", 1, "--trick-limit", 9, "--workers", 1, "--game-time", 60, "--db", "cli.db")
    options = {"seed": 1, "trick_limit": 9, "workers": 1, "game_time": 60}
    result = tournament("highest", "lowest", deals=5, alone=True, **options)
    printed = here.json("tournament", "highest", "lowest", "--deals", 5, "--alone", *flags)
    assert untimed(msgspec.to_builtins(result)) == untimed(printed)
    assert result["ratings"] == result.ratings
    assert {game["rules"]["trick_limit"] for game in games()} == {9}

    answer = api.compare("highest", "lowest", max_deals=20, **options)
    printed = here.json("compare", "highest", "lowest", "--max-deals", 20, *flags)
    assert untimed(answer) == untimed(printed) and answer.verdict == printed["verdict"]

    book = api.grade("highest", baseline="lowest", deals=5, pass_mark=0.1, out="a.csv", **options)
    exam = ("highest", "--baseline", "lowest", "--deals", 5, "--pass", 0.1, "--out", "b.csv")
    assert book == here.json("grade", *exam, *flags) and "lowest_score" in repr(book)
    assert (here.folder / "a.csv").read_bytes() == (here.folder / "b.csv").read_bytes()
    for kept in (result, answer, book):
        assert pickle.loads(pickle.dumps(kept)) == kept


def test_a_tournament_is_resumed_and_updated(here):
    here.bot("mine", FIRST)
    first = tournament("mine", "lowest", deals=5, workers=1)
    again = tournament(resume=True, run=first.run, workers=1)
    assert (again.run, again.games, again.ratings) == (first.run, 0, first.ratings)
    here.bot("mine", FORGETFUL)
    updated = tournament(update=True, workers=1)
    assert (updated.run, updated.seed, updated.games) == (first.run + 1, first.seed, 10)


def test_reading_gives_what_the_commands_json_holds(played):
    where = {"db": played.db, "bots": played.folder / "bots"}
    assert api.ratings(**where) == played.json("ratings")
    fewer = api.ratings(1, without="teller", **where)
    assert fewer == played.json("ratings", "--run", 1, "--without", "teller") and len(fewer) == 2
    assert api.versus(**where) == played.json("versus")
    assert api.versus("teller", **where) == played.json("versus", "teller")
    with pytest.raises(ArenaError, match="trick_limit=9"):
        api.ratings(trick_limit=9, **where)


@pytest.mark.parametrize("ahead", [1, 100_000])
def test_the_order_of_the_deals_goes_round_the_tables(played, monkeypatch, ahead):
    monkeypatch.setattr("arena.results.store.search._IDS_AHEAD", ahead)
    by_deal = played.games("--order", "deals")
    assert by_deal == list(games(1, order="deals", db=played.db))
    assert comparable(by_deal) == comparable(played.games())
    numbers = [int(deal.rpartition("-")[2]) for deal, _ in groupby(g["deal"] for g in by_deal)]
    assert numbers == [number for number in range(12) for _table in range(3)]
    with pytest.raises(ArenaError, match="finished or deals"):
        next(games(order="id", db=played.db))


def test_decisions_are_what_the_bots_saw_and_chose(played):
    told = {}
    with closing(sqlite3.connect(played.db)) as db:
        for game_id, text in db.execute("SELECT game_id, text FROM output ORDER BY game_id, event"):
            told.setdefault(game_id, []).append(json.loads(text))
    stored, found = {game["id"]: game for game in games(db=played.db)}, {}
    for one in api.decisions(1, bot="teller", db=played.db):
        view = one.view
        seen = [view.seat, [*view.hand], [*view.legal], len(view.history), str(one.move)]
        found.setdefault(one.game_id, []).append(seen)
        assert one.points == stored[one.game_id]["points"][view.seat]
        assert not any(e.card for e in view.history if e.type == "draw" and e.seat != view.seat)
    assert found == told and len(told) > 20
    everyones = list(api.decisions(db=played.db))
    assert {one.bot for one in everyones} == {"teller", "forgetful", "lowest"}
    assert {one.bot for one in everyones if isinstance(one.move, Move)} == {"forgetful"}
