"""`arena compare`, through the real command."""

import signal

import pytest
from support.in_process import project_in_process  # noqa: F401
from support.project import FIRST, FORGETFUL, faults, wait_until

QUICK = ("--workers", 1, "--seed", "s")
FIGURES = ("verdict", "difference", "low", "high", "games")
SHAKY = """
    def play(view):
        if view.rng.random() < 0.04:
            raise ValueError("\\x1b[2J oops")
        return view.legal[0]
"""


def figures(answer):
    return [answer[key] for key in FIGURES]


def test_a_verdict_follows_the_games_and_is_not_played_twice(project):
    project.bot("forgetful", FORGETFUL)
    first = project.json("compare", "forgetful", "counter", *QUICK)
    games = project.games()
    points = sum(g["points"][[s["bot"] for s in g["seats"]].index("forgetful")] for g in games)
    assert first["verdict"] == "worse"
    assert first["games"] == first["played"] == len(games)
    assert first["low"] < first["difference"] == pytest.approx(points / len(games) - 0.5)
    assert first["difference"] < first["high"] < 0

    again = project.json("compare", "forgetful", "counter", *QUICK)
    assert (figures(again), again["played"]) == (figures(first), 0)
    mirrored = project.run("compare", "counter", "forgetful", *QUICK)
    assert mirrored.stdout.startswith("counter is better than forgetful.")
    assert len(project.games()) == len(games)
    assert "No tournament" in project.run("ratings", status=1).stderr

    project.run("tournament", "highest", "lowest", "--deals", 1, *QUICK)
    (met,) = project.json("versus", "forgetful")["opponents"]
    assert (met["opponent"], met["games"]) == ("counter", len(games))
    assert met["score"] == pytest.approx(points / len(games))


def test_deals_stored_past_the_limit_change_nothing(project):
    short = project.json("compare", "highest", "lowest", "--max-deals", 25, *QUICK)
    longer = project.json("compare", "highest", "lowest", "--max-deals", 70, *QUICK)
    again = project.json("compare", "highest", "lowest", "--max-deals", 25, *QUICK)
    assert (short["verdict"], short["games"], longer["played"]) == ("undecided", 50, 90)
    assert (figures(again), again["played"]) == (figures(short), 0)


@pytest.mark.parametrize(("players", "rules"), [(2, "classic"), (3, "family")])
def test_a_bot_equals_itself_within_a_range_of_some_width(project, players, rules):
    table = ("--players", players, "--rules", rules)
    answer = project.json("compare", "chance", "chance", "--margin", 0.1, *table, *QUICK)
    assert answer["verdict"] == "equal"
    assert answer["difference"] == pytest.approx(0)
    assert -0.1 <= answer["low"] < 0 < answer["high"] <= 0.1


def test_new_sits_among_copies_of_its_previous_version(project):
    project.bot("mine", FIRST)
    assert "arena tag" in project.run("compare", "mine", "mine@prev", status=1).stderr
    project.run("tag", "mine", "v1")
    project.bot("mine", FORGETFUL)
    answer = project.json("compare", "mine", "mine@prev", "--players", 3, *QUICK)
    assert answer["verdict"] == "worse"
    for game in project.games():
        seats = sorted(f"mine@{seat['version']}" for seat in game["seats"])
        assert seats == sorted([answer["new"], answer["old"], answer["old"]])


def test_faults_are_counted_and_not_taken_for_skill(project):
    project.bot("shaky", SHAKY)
    project.bot("steady", FIRST)
    answer = project.json("compare", "steady", "shaky", *QUICK)
    assert answer["by_faults"]
    assert (answer["new_faults"], answer["old_faults"]) == (0, len(faults(project.games())))
    text = " ".join(project.run("compare", "steady", "shaky", *QUICK).stdout.split())
    assert "mainly because shaky lost games through faults" in text
    assert "is better" not in text
    assert r"ValueError: \x1b[2J oops" in text


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def play(view:\n", "SyntaxError"),
        ("def play(view):\n    return 1 / 0\n", "ZeroDivisionError"),
        ("import os\ndef play(view):\n    os._exit(3)\n", "died too often"),
    ],
)
def test_a_broken_bot_gives_no_verdict(project, source, cause):
    project.bot("broken", source)
    for _ in range(2):  # the second time from stored games
        done = project.run("compare", "lowest", "broken", "--format", "json", *QUICK, status=1)
        assert not done.stdout
        assert "No verdict" in done.stderr
        assert cause in done.stderr


def test_max_time_leaves_it_undecided(project):
    project.bot("slow", "import time\ndef play(v):\n    time.sleep(0.2)\n    return v.legal[0]\n")
    done = project.run("compare", "slow", "lowest", "--max-time", 1, *QUICK)
    assert done.stdout.startswith("Undecided")
    assert "--max-time. To continue, run the command again with --seed s" in done.stderr


def test_an_interrupted_comparison_goes_on_to_the_same_figures(project):
    project.bot("equal", "def play(view):\n    return view.rng.choice(view.legal[::-1])")
    arguments = ("compare", "equal", "chance", "--margin", 0.001, "--seed", "s")
    with project.start(*arguments, "--workers", 2) as process:
        assert process.stderr.readline().startswith("Run 1")
        wait_until(project.stored_games)
        process.send_signal(signal.SIGINT)
        assert "--seed s" in process.communicate()[1]
    assert process.returncode == 130
    resumed = project.json(*arguments, "--max-deals", 200, "--workers", 1)
    afresh = project.json(*arguments, "--max-deals", 200, "--workers", 1, "--db", "other.db")
    assert figures(resumed) == figures(afresh)
    assert resumed["played"] < afresh["played"]


def test_stalemates_are_named_with_their_remedy(project):
    options = ("compare", "counter", "counter", "--max-deals", 60, "--seed", "stall")
    words = project.run_here(*options).stderr
    games = project.games()
    ties = sum(game["end"] == "trick_limit" for game in games) / len(games)
    assert f"Stalemates: {ties:.0%} of the first 120 games" in words and "--trick-limit 40" in words
    assert "Stalemates" not in project.run_here(*options, "--trick-limit", 40).stderr
