"""`arena versus`."""

import csv

import pytest
from support.in_process import InProcess
from support.project import faults

from arena.cli.matchups import print_matrix
from arena.records.bots import Entrant
from arena.records.games import PlayedGame
from arena.records.tally import Tally
from arena.results.leaderboard import Board
from arena.results.store.database import open_database
from arena.results.store.runs import latest_tournament
from arena.results.versus import matrix

SLOPPY = """
    from arena import Move
    def play(view):
        if view.rng.random() < 0.02:
            raise KeyError("\\x1b[31m")
        return Move(view.legal[0], announce=False)
"""


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    project = InProcess(tmp_path_factory.mktemp("versus"))
    project.bot("=sloppy", SLOPPY)
    project.bot("typo", "def play(view:\n")
    names = ("=sloppy", "typo", "chance", "counter")
    project.run("tournament", *names, "--deals", 40, "--seed", "s", "--workers", 1)
    games = project.games()
    project.run("compare", "=sloppy", "chance", "--max-deals", 20, "--seed", "not rated")
    return project, games


def points_of(bot, games):
    return [g["points"][i] for g in games for i, s in enumerate(g["seats"]) if s["bot"] == bot]


def test_the_matrix_agrees_with_the_games(played):
    project, games = played
    matchups = project.json("versus")["matchups"]
    assert len(matchups) == 6
    for row in matchups:
        points = points_of(row["bot"], [g for g in games if points_of(row["opponent"], [g])])
        assert row["score"] == pytest.approx(sum(points) / 80)
        assert row["score_low"] <= row["score"] <= row["score_high"] != row["score_low"]
        assert row["games"] == 80
    rows = list(csv.DictReader(project.run("versus", "--format", "csv").stdout.splitlines()))
    assert {row["bot"] for row in rows} == {"'=sloppy", "chance", "counter"}
    assert f"{matchups[0]['score']:.3f} ±" in project.run("versus").stdout


def test_one_bots_record_agrees_with_the_games(played):
    project, games = played
    record = project.json("versus", "=sloppy")
    penalties = [e for game in games for e in game["events"] if e["type"] == "penalty"]
    assert record["missed_calls"] == len(penalties) > 0
    assert record["faults"] == record["fault_kinds"][0]["count"] == len(faults(games)) > 0
    assert 0 < record["mean_move_time"] < record["slowest_move_time"]
    for seat in record["seats"]:
        there = [game for game in games if game["seats"][seat["seat"]]["bot"] == "=sloppy"]
        assert seat["score"] == pytest.approx(sum(points_of("=sloppy", there)) / 80)
    text = project.run("versus", "=sloppy").stdout
    assert "KeyError" in text
    assert "\x1b" not in text
    assert len(project.run("versus", "=sloppy", "--format", "csv").stdout.splitlines()) == 5
    assert "SyntaxError" in project.run("versus", "typo", status=1).stderr


@pytest.mark.parametrize("size", [4, 60, 130])
def test_any_field_fits_a_terminal_and_shows_its_cycle(played, capsys, monkeypatch, size):
    monkeypatch.setenv("COLUMNS", "100")
    bots = [Entrant(f"a-rather-long-made-up-name-{number:03}", "0" * 8) for number in range(size)]

    def sweep(place):
        seatings = ("01", "10")
        deal = [PlayedGame(0, 0, s, "", None, b"", "out", str(s.index(place)), 0) for s in seatings]
        return Tally.of(deal * 100, 2)

    evidence = {(a, b): sweep("0") for i, a in enumerate(bots) for b in bots[i + 1 : i + 3]}
    evidence[bots[0], bots[2]] = sweep("1")
    with open_database(played[0].db) as db:
        board = Board(latest_tournament(db), evidence)
    print_matrix(matrix(board))
    text = capsys.readouterr().out
    assert max(map(len, text.splitlines())) <= 100
    assert " beats ".join(bots[n].name for n in (0, 1, 2, 0)) in " ".join(text.split())
    rows = [line for line in text.splitlines() if line.split() and line.split()[0].isdigit()]
    assert "".join(rows).count("+") == len(evidence)


def test_a_comparison_is_read_by_its_run(played):
    project, _ = played
    games = project.games("--run", 2)
    record = project.json("versus", "=sloppy", "--run", 2)
    (row,) = record["opponents"]
    assert (row["opponent"], row["games"]) == ("chance", len(games))
    assert row["score"] == pytest.approx(sum(points_of("=sloppy", games)) / len(games))
    assert record["faults"] == len(faults(games))
    assert "versus --run 2" in project.run("ratings", "--run", 2, status=1).stderr


def test_without_a_tournament_the_latest_grade_or_comparison_of_a_bot_is_read(tmp_path):
    project, three = InProcess(tmp_path), ("--players", 3, "--workers", 1)
    answer = project.json("compare", "highest", "lowest", "--max-deals", 12, *three)
    project.run("grade", "chance", "--baseline", "counter", "--deals", 6, *three)
    games = project.games("--run", 2)
    assert {bot["bot"] for bot in project.json("versus")["bots"]} == {"chance", "counter"}

    def score(bot):
        return sum(seat["score"] for seat in project.json("versus", bot)["seats"]) / 3

    assert score("chance") == pytest.approx(sum(points_of("chance", games)) / len(games))
    assert score("highest") == pytest.approx(1 / 3 + answer["difference"])
    assert "lowest" in project.run("versus", "highest").stdout
    assert "highest" in project.run("versus", "--run", 1).stdout
