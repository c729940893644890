"""benchmarks/stopped_runs.py in small, without a clock: real games, stored shortest first."""

import json
from random import Random
from statistics import fmean, stdev

import pytest
from msgspec import structs
from support.in_process import InProcess
from support.project import FORGETFUL, comparable

from arena.records.matches import MatchResult, Played
from arena.records.tally import Tally
from arena.results.leaderboard import current_board
from arena.results.store import runs
from arena.results.store.database import open_database
from arena.results.store.deals import seats_that_missed_a_call
from arena.results.store.writer import Writer

DEALS = 4000
IN_PLAY = 200  # deals
SLIPS = f"""{FORGETFUL}
forgets = play
def play(view):
    assert view.rng.random() > 0.01
    return forgets(view)
"""
TIRES = "def play(view):\n    return max(view.legal) if len(view.history) < 24 else None\n"


class Finished:
    """A whole run of one table, whose deals can be stored again in any order."""

    def __init__(self, folder, *options):
        self.project, self.deals = InProcess(folder), {}
        self.project.bot("slips", SLIPS)
        self.project.bot("tires", TIRES)  # it loses the long games
        add = Writer.add

        def keep(writer, result, tables):
            for game in (game for played in result.played for game in played.games):
                self.deals.setdefault(game.deal, []).append(game)
            add(writer, result, tables)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Writer, "add", keep)
            self.rows = self.project.json("tournament", *options, "--seed", "s", "--workers", 1)
        self.rows = self.rows["ratings"]

    def stop_with(self, deals):
        """Leave the run unfinished, with only these deals stored."""
        games = [game for deal in deals for game in deal]
        with open_database(self.project.db, "play") as db:
            run = structs.replace(runs.latest_tournament(db), finished=None)
            db.executescript("DELETE FROM faults; DELETE FROM games; DELETE FROM tallies")
            runs.update_run(db, run)
            (table,) = runs.tables_of(db, run)
            played = [Played(table.id, games, Tally.of(games, 2))]
            for game in games:
                for seat in seats_that_missed_a_call(game):
                    played[0].tally.missed_calls[int(game.seating[seat])] += 1
            result = MatchResult(
                played=played, unplayed=[], benched=[], time_used=[], warnings=[], seconds=0
            )
            Writer(db, run).add(result, {table.id: table})


def finished_by(moment, deals):
    """A deal begins at each tick, and takes as long as its longer game."""
    pace = IN_PLAY / fmean(max(game.tricks for game in deal) for deal in deals)
    return [
        [structs.replace(game, deal=number) for game in deal]
        for number, deal in enumerate(deals)
        if number + pace * max(game.tricks for game in deal) <= moment
    ]


def test_stopped_runs_show_the_true_score_although_their_stored_games_do_not(tmp_path):
    whole = Finished(tmp_path, "tires", "lowest", "--deals", DEALS)
    (truth,) = (row["score"] for row in whole.rows if row["bot"] == "tires")
    rng, errors, covered, errors_of_all = Random(1), [], [], []
    while len(errors) < 60:
        moment = rng.randrange(4 * IN_PLAY, 6 * IN_PLAY)
        whole.stop_with(
            finished_by(moment, rng.choices([*map(whole.deals.get, range(DEALS))], k=moment))
        )
        with open_database(whole.project.db) as db:
            rows = current_board(db).standings().rows
            query = "SELECT avg(points) FROM seats WHERE bot = 'tires'"
            errors_of_all.append(db.execute(query).fetchone()[0] - truth)
        for row in (row for row in rows if row.bot == "tires"):
            errors.append(row.score - truth)
            covered.append(row.score_low <= truth <= row.score_high)

    def within_chance(values):
        return abs(fmean(values)) < 2.58 * stdev(values) / len(values) ** 0.5

    assert fmean(covered) >= 0.85 and within_chance(errors)
    assert not within_chance(errors_of_all)


@pytest.fixture(scope="module")
def thirty(tmp_path_factory):
    return Finished(tmp_path_factory.mktemp("thirty"), "slips", "lowest", "--deals", 30)


def figures(project):
    """All but times, and what they rest on."""
    record = project.json("versus", "slips")
    kinds = [(kind["kind"], kind["count"]) for kind in record["fault_kinds"]]
    keys = ("opponents", "seats", "faults", "missed_calls")
    return project.json("ratings"), kinds, [record[key] for key in keys]


@pytest.mark.parametrize("gap", [8, 24], ids=["most wait", "most count"])
def test_deals_past_a_gap_are_in_no_figure_and_are_not_played_again(thirty, tmp_path, gap):
    shorter = Finished(tmp_path, "slips", "lowest", "--deals", gap)
    thirty.stop_with(deal for number, deal in thirty.deals.items() if number != gap)
    project = thirty.project
    assert figures(project) == figures(shorter.project)
    assert project.json("versus")["basis"]["waiting"] == 2 * (29 - gap)
    assert project.json("tournament", "--resume")["games"] == 2
    assert project.json("ratings") == thirty.rows
    assert len(set(comparable(project.games()))) == 60


def test_an_unfinished_run_says_so_wherever_it_is_shown(thirty):
    thirty.stop_with(thirty.deals[number] for number in (0, 1, 2, 5))
    said = "Run 1 is not finished, so these results use only 6 games. Another 2 will count"
    for command in (["ratings"], ["versus"], ["versus", "slips"]):
        assert said in " ".join(thirty.project.run(*command).stdout.split())
        assert said in " ".join(thirty.project.run(*command, "--format", "csv").stderr.split())
    assert thirty.project.json("runs")[0]["finished"] is False


def test_bots_without_games_are_named(thirty):
    thirty.stop_with([thirty.deals[1]])
    shown = thirty.project.run("ratings", "--format", "json")
    assert json.loads(shown.stdout) == [] and "lowest and slips have no games" in shown.stderr
    assert "no results yet" in thirty.project.run("versus", "slips", status=1).stderr
