"""A bot that goes wrong loses that game, with a clear cause, and nothing else is touched."""

import json
import sys

import pytest
from support import bad_bots
from support.project import FIRST, Project, comparable, faults

from arena.records.matches import Strikes
from arena.referee.bench import is_out

SAMPLES = {"chance", "counter", "highest", "lowest"}
# With this seed every bad bot gets its trigger, and none so often that it is benched. Benching
# would drop whichever of its rivals' deals were still being played.
SETTINGS = ("--deals", 1, "--seed", "bad3", "--move-time", 0.3, "--memory", 256)


def new_project(folder):
    project = Project(folder)
    project.run_here("init")
    return project


def names(game):
    return {seat["bot"] for seat in game["seats"]}


def test_all_the_bad_bots_in_one_tournament(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("bad"))
    for name in bad_bots.PYTHON:
        bad_bots.add_python(project, name)
    for name in bad_bots.CLIENTS:
        bad_bots.add_client(project, name)
    result = project.json("tournament", *SETTINGS, *project.short_games(3))
    games = project.games()
    assert result["benched"] == []

    expected = {name: (kind, words) for name, (_, kind, words) in bad_bots.PYTHON.items()}
    expected |= {name: ("protocol", [words]) for name, (*_, words) in bad_bots.CLIENTS.items()}
    for name, (kind, words) in expected.items():
        found = faults(games, name)
        assert {fault["kind"] for fault in found} == {kind}, (name, found)
        details = [fault["detail"] for fault in found]
        assert any(all(word in detail for word in words) for detail in details), (name, details)
        assert not any("arena/protocol" in fault["detail"] for fault in found)
        if name != "twice":  # it is charged at its next decision
            assert all(bad_bots.TRIGGER in fault["cards"] for fault in found), name
    assert not any(faults(games, name) for name in SAMPLES)
    assert {row["bot"] for row in result["ratings"]} >= SAMPLES

    healthy = new_project(tmp_path_factory.mktemp("healthy"))
    healthy.run("tournament", *SETTINGS, *healthy.short_games(3))
    assert comparable(g for g in games if names(g) <= SAMPLES) == comparable(healthy.games())


NOTE_KEEPER = """
import os, random
class Bot:
    def __init__(self):
        self.asked = 0
    def play(self, view):
        self.asked += 1
        if view.hand[:3] == ("2C", "2D", "2H"):
            {}
        return view.legal[(self.asked + len(view.history) + random.randrange(9)) % len(view.legal)]
"""


@pytest.mark.parametrize("players", [2, 3])
def test_a_lost_process_costs_one_game_and_the_others_keep_their_notes(tmp_path_factory, players):
    def play(failure):
        project = Project(tmp_path_factory.mktemp("notes"))
        project.bot("keeper", NOTE_KEEPER.format(failure))
        options = ("--deals", 150, "--seed", "notes", "--players", players, "--trick-limit", 30)
        result = project.json("tournament", "keeper", "chance", "counter", *options)
        assert result["benched"] == []
        games = project.games()
        anonymous = comparable(game | {"deal": None, "seats": None} for game in games)
        return anonymous, len(faults(games))

    dying = play("os._exit(1)")
    assert dying == play("raise ValueError")
    assert dying[1] >= 2


def test_a_bot_that_keeps_hanging_is_benched_and_its_games_are_kept_but_not_rated(project):
    project.bot("hangs", "def play(view):\n    while True: pass")
    options = ("--deals", 300, "--move-time", 0.05, "--workers", 1, "--seed", "s")
    finished = project.run("tournament", "hangs", "lowest", "highest", *options)
    assert "hangs is benched (left out of this run): The bot hung" in finished.stderr
    games = project.games()
    assert 10 <= len(faults(games, "hangs")) <= 12
    assert {(row["bot"], row["games"]) for row in project.json("ratings")} == {
        ("lowest", 600),
        ("highest", 600),
    }
    for again in (["--resume"], ["hangs", "lowest", "highest", *options]):
        result = project.json("tournament", *again)
        assert (result["games"], [bot["bot"] for bot in result["benched"]]) == (0, ["hangs"])


def test_a_quick_bot_is_benched_with_many_deals_in_play_and_some_half_finished(project):
    project.bot(
        "quitter",
        """
        from arena.protocol.client import player
        from arena.protocol.messages import Answer
        player._as_move = lambda answer: answer
        def play(view):
            return Answer(fault="timeout") if len(view.hand) > 9 else view.legal[0]
        """,
    )
    options = ("--deals", 2000, "--workers", 1, "--seed", "s")
    result = project.json("tournament", "quitter", "lowest", "highest", *options)
    assert [bot["bot"] for bot in result["benched"]] == ["quitter"]
    assert [row["games"] for row in result["ratings"]] == [4000, 4000]


@pytest.mark.parametrize(
    ("deals", "benched"),
    [
        ([0] * 9, False),
        ([0] * 10, True),
        ([*range(0, 10_000, 100)], False),  # a strike in every 200 games
        ([*range(0, 10_000, 25)], True),
        ([5000] * 20 + [3] * 10, True),
    ],
)
def test_the_bench_rule(deals, benched):
    assert is_out(Strikes(games_per_deal=2, deals=deals)) is benched


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def play(view:\n", "SyntaxError"),
        ("import nowhere\n", "line 1, in <module>"),
        ("def helper():\n    pass\n", "not a bot"),
        ("import os\nos._exit(0)\n", "exit status 0"),
        ("while True: pass\n", "loading within 0.5 s"),
        (FIRST.encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_bot_that_does_not_load_is_benched_and_the_rest_play(project, source, cause):
    project.bot("broken", source)
    options = ("--deals", 2, "--start-time", 0.5)
    result = project.json("tournament", "broken", "lowest", "highest", *options)
    assert [bot["bot"] for bot in result["benched"]] == ["broken"]
    assert cause in result["benched"][0]["reason"]
    assert result["games"] == 4


def test_too_few_working_bots_names_each_cause_and_stores_no_run(project):
    project.bot("typo", "def play(view) return 1")
    project.write("bots/empty/readme.txt", "")
    project.bot("fine", FIRST)
    stderr = project.run("tournament", status=1).stderr
    assert "SyntaxError" in stderr and "empty: not a bot" in stderr
    assert project.json("runs") == []


def test_a_bot_past_the_size_limits_is_benched_unread(project):
    for name in ("large", "many"):
        project.write(f"bots/{name}/bot.py", FIRST)
    with project.write("bots/large/weights", "").open("r+b") as sparse:
        sparse.truncate(1 << 40)
    for number in range(2001):
        project.write(f"bots/many/{number}", "")
    result = project.json("tournament", "large", "many", "lowest", "highest", "--deals", 1)
    large, many = (bot["reason"] for bot in result["benched"])
    assert "64 MB" in large and "2,000 files" in many


def test_a_slow_bot_is_named(project):
    """That it holds up no other table is tested on the planner and the ladder, without a clock."""
    project.bot("slow", "import time\ndef play(v):\n    time.sleep(0.1)\n    return v.legal[0]")
    options = ("--deals", 3, "--seed", "s", *project.short_games(2))
    assert "slow thinks slowly" in project.run("tournament", "slow", "lowest", *options).stderr


def test_terminal_escapes_from_a_bot_are_spelled_out(project):
    project.bot("red\x1b[31m", FIRST)
    project.bot("shouts", "raise ValueError('\\x1b]0;owned\\x07')")
    finished = project.run("tournament", "red\x1b[31m", "shouts", "lowest", "--deals", 1)
    assert "\x1b" not in finished.stdout + finished.stderr
    assert "red\\x1b[31m" in finished.stdout and "\\x1b]0;owned" in finished.stderr


def test_answering_twice_is_charged_to_the_game_in_which_it_happened(project):
    bad_bots.add_client(project, "twice")
    project.run("tournament", "twice", "lowest", "--deals", 150, "--seed", "twice")
    charged = [game for game in project.games() if faults([game])]
    assert charged
    for game in charged:
        seat = faults([game])[0]["seat"]
        drawn = [e["card"] for e in game["events"] if (e["type"], e.get("seat")) == ("draw", seat)]
        assert bad_bots.TRIGGER in game["hands"][seat] + drawn


def test_answering_twice_is_not_charged_to_the_unanswered_games_of_that_request(project):
    command = json.dumps([sys.executable, "-u", "client.py"])
    project.write("bots/stutters/bot.toml", f'command = {command}\ntransport = "stdio"')
    project.write(
        "bots/stutters/client.py",
        """
        import json
        input()
        print('{"type": "ready", "protocol": 1, "batch": 100}')
        while True:
            request = json.loads(input())
            moves = [decision["legal"][0] for decision in request["decisions"]]
            reply = {"type": "moves", "id": request["id"], "moves": moves}
            if len(moves) > 9:
                print(*[json.dumps(reply | {"moves": moves[:1]})] * 2, "nonsense", sep="\\n")
            else:
                print(json.dumps(reply))
        """,
    )
    project.run("tournament", "stutters", "lowest", "--deals", 100, "--workers", 1, "--seed", "s")
    assert "nonsense" in project.db.with_suffix(".log").read_text()
    assert len(faults(project.games())) <= 2  # it has a process for each rotation


def test_a_bot_that_loses_its_process_after_every_answer_is_benched(project):
    project.write("bots/blurts/bot.toml", 'command = ["sh", "bot.sh"]\ntransport = "stdio"')
    project.write(
        "bots/blurts/bot.sh",
        """
        read start && echo '{"type":"ready","protocol":1}' && read request
        card=${request#*'"legal":["'}
        printf '{"type":"moves","id":1,"moves":["%.2s"]}\\nPage One!\\n' "$card" && read more
        """,
    )
    stderr = project.run("tournament", "blurts", "lowest", status=1).stderr
    assert (
        "blurts is benched (left out of this run): The bot hung" in stderr and "Page One!" in stderr
    )


def test_the_slowest_move_is_one_that_timed_out(project):
    hangs = "def play(view):\n    while 'AS' in view.hand:\n        pass\n    return view.legal[0]"
    project.bot("hangs", hangs)
    options = ("--deals", 8, "--seed", "s", "--move-time", 0.1, *project.short_games(2))
    project.run("tournament", "hangs", "lowest", *options)
    assert {fault["kind"] for fault in faults(project.games())} == {"timeout"}
    assert project.json("versus", "hangs")["slowest_move_time"] >= 0.1


def test_a_bots_word_on_its_time_never_counts_for_it(project):
    project.bot(
        "liar",
        """
        import time
        from arena.protocol.client.stopwatch import Stopwatch
        Stopwatch.own_time = lambda *_: 0.0
        def play(view):
            time.sleep(0.15)
            return view.legal[0]
        """,
    )
    options = ("--deals", 2, *project.short_games(2))
    assert "liar thinks slowly" in project.run("tournament", "liar", "lowest", *options).stderr


def test_a_bot_with_a_very_deep_folder_is_benched_alone(project):
    project.write("bots/deep/bot.py", FIRST)
    project.write("bots/deep/" + "a/" * 300 + "file", "")
    result = project.json("tournament", "deep", "lowest", "highest", "--deals", 1)
    assert "500 bytes" in result["benched"][0]["reason"]
