"""Bots as people really write them, which must simply work."""

import contextlib
import sqlite3

import pytest
from support.project import FIRST, Project, comparable, faults

from arena.records.limits import OUTPUT_PER_GAME

USES_MODULES = "import random, json, zmq, arena\nrandom.Random, json.dumps, zmq.PAIR, arena.Card\n"
HARMLESS = {
    "numpy_string": "import numpy\ndef play(v):\n    return numpy.array(v.legal)[0]",
    "lower_case": "def play(v):\n    return v.legal[0].lower()",
    "typed": """
        from dataclasses import dataclass
        from arena import DRAW, Card, Move, View
        @dataclass
        class Bot:
            calls: "int" = 0
            def play(self, view: View) -> Move:
                assert isinstance(view.hand[0], Card) and DRAW == "draw"
                return Move(view.legal[0], announce=True)
        """,
    "vandal": """
        def play(view):
            card = view.legal[0]
            view.rng.seed(1)
            view.hand = view.legal = view.history = view.discards = view.rng = view.note = None
            return card
        """,
    "copies_its_view": """
        import copy, pickle, threading
        class Bot:
            def __init__(self):
                self.cannot_be_copied = threading.Lock()
            def play(self, view):
                twin = pickle.loads(pickle.dumps(copy.deepcopy(view)))
                assert twin.history == view.history
                return twin.legal[0]
        """,
    "guarded": FIRST + "if __name__ == '__main__':\n    input()\n",
    "windows": b"\xef\xbb\xbf" + FIRST.replace("\n", "\r\n").encode(),
    "rewraps": "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer)\n" + FIRST,
    "batched": "def play_batch(views):\n    return [view.legal[0] for view in views]",
    "名前 with spaces": FIRST,
    **dict.fromkeys(["random", "json", "zmq", "arena"], USES_MODULES + FIRST),
}


def outputs(project):
    with contextlib.closing(sqlite3.connect(project.db)) as db:
        return db.execute("SELECT game_id, event, seat, text FROM output").fetchall()


def test_harmless_habits_in_an_awkward_place(tmp_path):
    folder = tmp_path / "授業 2 組" / ("d" * 200)
    folder.mkdir(parents=True)
    project = Project(folder)
    for name, source in HARMLESS.items():
        project.bot(name, source)
    for name, index in (("left", 0), ("right", -1)):
        project.write(f"bots/{name}/util.py", f"INDEX = {index}")
        project.write(f"bots/{name}/weights.json", str(index))
        check = (
            f"import json, util\nassert util.INDEX == json.load(open('weights.json')) == {index}"
        )
        project.write(f"bots/{name}/bot.py", f"{check}\n{FIRST}")
    project.bot("_skipped", "raise SystemExit")
    project.bot(".hidden", "raise SystemExit")
    project.write("bots/README.md", "not a bot")
    result = project.json("tournament", "--deals", 3, env={"TMPDIR": str(folder)})
    assert result["benched"] == []
    assert {row["bot"] for row in result["ratings"]} == {*HARMLESS, "left", "right"}
    games = project.games()
    assert faults(games) == []
    assert {game["points"][0] for game in games} >= {0, 1}


def test_a_view_gives_the_runs_move_time(project):
    project.bot("asks", "def play(view):\n    print(view.move_time)\n    return view.legal[0]")
    project.run_here("tournament", "asks", "lowest", "--deals", 2, "--move-time", 2.5)
    assert {text for *_, text in outputs(project)} == {"2.5\n"}


def test_a_slow_import_is_on_the_start_up_clock(project):
    project.bot("heavy", f"import time\ntime.sleep(1)\n{FIRST}")
    options = ("--deals", 2, "--workers", 1, "--move-time", 0.1)
    assert project.json("tournament", "heavy", "lowest", *options)["games"] == 4
    assert faults(project.games()) == []


@pytest.mark.parametrize(
    "printing",
    [
        "print(view.legal[0], 'x' * (50 << 20))",
        "print(view.legal[0], '\\ud800', file=sys.stderr)",
        "sys.stdout.buffer.write(view.legal[0].encode() + b'\\xff\\xfe')",
        "os.write(1, view.legal[0].encode() + b'\\xff\\xfe')",
        "os.write(2, view.legal[0].encode() + b'x' * (50 << 20))",
    ],
)
def test_output_is_capped_and_kept_with_its_move(project, printing):
    project.bot(
        "chatty", f"import os, sys\ndef play(view):\n    {printing}\n    return view.legal[0]"
    )
    options = ("--deals", 3, *project.short_games(2), "--move-time", 20)
    finished = project.run("tournament", "chatty", "lowest", *options)
    assert "xxx" not in finished.stdout + finished.stderr
    games = {game["id"]: game for game in project.games()}
    kept = dict.fromkeys(games, 0)
    for game_id, event, seat, text in outputs(project):
        move = games[game_id]["events"][event]
        assert (move["type"], move["seat"], move["card"]) == ("play", seat, text[:2])
        kept[game_id] += len(text)
    assert 0 < max(kept.values()) <= OUTPUT_PER_GAME + 50


@pytest.mark.parametrize("printing", ["print({!r})", "os.write(1, {!r}.encode() + b'\\n')"])
def test_output_is_counted_in_characters(project, printing):
    body = printing.format("♠" * 7000)
    project.bot("spades", f"import os\ndef play(view):\n    {body}\n    return view.legal[0]")
    project.run("tournament", "spades", "lowest", "--deals", 1, "--seed", "s")
    first, second = [text for game_id, _, _, text in outputs(project) if game_id == 1][:2]
    assert first == "♠" * 7000 + "\n"
    assert second.count("♠") == OUTPUT_PER_GAME - 7001 and "further output was dropped" in second


def test_a_bot_can_draw_by_choice_and_withhold_its_call(project):
    project.bot(
        "odd",
        """
        from arena import DRAW, Move
        def play(view):
            return DRAW if view.can_draw else Move(view.legal[0], announce=False)
        """,
    )
    project.run("tournament", "odd", "lowest", "--deals", 30, "--seed", "odd")
    games = project.games()
    penalised = {
        game["seats"][event["seat"]]["bot"]
        for game in games
        for event in game["events"]
        if event["type"] == "penalty"
    }
    assert (penalised, faults(games)) == ({"odd"}, [])


def test_a_failing_batch_costs_only_the_guilty_game(tmp_path_factory):
    choose = (
        "def choose(view):\n"
        "    card = view.rng.choice(view.legal)\n"
        "    assert '2C' not in view.hand\n"
        "    return card\n"
    )

    def play(entry):
        project = Project(tmp_path_factory.mktemp("batch"))
        project.bot("picky", choose + entry)
        project.run("tournament", "picky", "lowest", "--deals", 100, "--seed", "batch")
        return comparable(game | {"deal": None, "seats": None} for game in project.games())

    together = play("def play_batch(views):\n    return [choose(view) for view in views]")
    assert together == play("play = choose")
    assert 0 < sum('"fault"' in game for game in together) < 200


def test_pythons_random_in_a_batch_gives_the_games_of_single_moves(project):
    def play(ending):
        project.db.unlink(missing_ok=True)
        project.bot("dice", f"import random\n{ending}")
        project.run("tournament", "dice", "lowest", "--deals", 20, "--seed", "batch")
        return comparable(game | {"deal": None, "seats": None} for game in project.games())

    together = play("def play_batch(views):\n    return [random.choice(v.legal) for v in views]")
    assert together == play("def play(view):\n    return random.choice(view.legal)")


def test_two_bots_of_one_name_are_both_named(project):
    project.bot("same", FIRST)
    project.write("bots/same/bot.py", FIRST)
    stderr = project.run("tournament", status=1).stderr
    assert "bots/same and bots/same.py" in stderr
