"""Whole contests, each with a real server of its own."""

import re
import shlex
from datetime import UTC, datetime
from hashlib import sha256

import contest_load
import pytest
from msgspec import structs
from support.contests import Hosted, Unstaffed
from support.in_process import InProcess, project_in_process  # noqa: F401
from support.project import FIRST, LAST, comparable, is_alive, wait_until

from arena.contest import store
from arena.contest.final import play_final
from arena.contest.ladder import play_ladder
from arena.contest.store import retention, submissions
from arena.runs.listener import Listener
from arena.sandbox import capacity


def test_the_ladder_rests_and_is_the_terminals_and_the_final_can_be_played_again(project):
    options = ("--title", "Cup", "--house", "counter", "--house", "chance")
    with Hosted(project.folder, *options) as hosted:
        promised = hosted.ask("").data.decode()
        hosted.invite("Ann O'Neil", "bob")
        hosted.rated(hosted.accept("bob", FIRST))
        hosted.rated(hosted.accept("Ann O'Neil", LAST))
        wait_until(
            lambda: list(hosted.ladder().values()) == project.json("ratings"), 120, every=0.5
        )
        assert {name for name, row in hosted.ladder().items() if row["house"]} == {
            "counter",
            "chance",
        }
        ((seed,),) = hosted.query("SELECT json_extract(state, '$.seed') FROM contest")
        assert sha256(seed.encode()).hexdigest() in promised
        assert seed not in promised + hosted.ask("final").data.decode()

        hosted.process.terminate()
        running = hosted.processes()
        assert hosted.process.wait(30) == 130
        wait_until(lambda: not any(map(is_alive, running)))
        hosted.start()
        with store.open_contest(project.db, "edit") as db:  # as if the closing time had come
            store.change(
                db, settings=structs.replace(store.load(db).settings, closes=datetime.now(UTC))
            )
        wait_until(lambda: seed in hosted.ask("final").data.decode(), every=0.2)
        page = hosted.ask("final").data.decode()
        assert "Cup" in page and "First place" in page
        assert hosted.send("Ann O'Neil", FIRST).status == 403

    said = project.run("contest", "final", "--out", "finalists").stderr
    assert "Place 1: Ann O'Neil" in said and "counter" not in said
    commands = re.findall("To play round . again: arena (.*)", said)
    assert len(commands) == 2
    for command in commands:
        project.run(*shlex.split(command))
    played = set(comparable(game for game in project.games() if game["run"] > 1))
    assert played and played <= set(comparable(project.games("--db", "check.db")))
    project.run_here("report", "--out", "site")
    front = (project.folder / "site/index.html").read_text()
    assert "Cup" in front and "First place" in front


def test_a_server_can_start_while_the_command_final_plays(project):
    with Hosted(project.folder) as hosted:
        hosted.invite("ann", "bob")
        for name in hosted.tokens:  # they are equal, so their final goes on and on
            hosted.accept(
                name, f"import time\n{FIRST}".replace("return", "time.sleep(0.01); return")
            )
        hosted.kill()
        with project.start("contest", "final") as final:
            try:
                wait_until(lambda: hosted.query("SELECT 1 FROM runs WHERE label = 'final'"))
                hosted.start()
                wait_until(lambda: "Round 1 of 1" in hosted.ask("final").data.decode(), every=0.2)
                project.run_here("contest", "set", "--max-time", 1)
                assert final.wait(120) == 0
            finally:
                final.kill()


def test_the_final_needs_no_server_and_takes_the_uploads_that_came_in_time(project):
    with Hosted(project.folder, "--house", "chance", "--players", 3) as hosted:
        hosted.invite("ann", "bob")
        assert [hosted.send(name, LAST).status for name in hosted.tokens] == [202, 202]
    rows = project.json("contest", "final", "--max-time", 1)
    assert {row["bot"] for row in rows} == {"ann", "bob", "chance"}
    assert "Place 1 (shared: too close to call)" in project.run("contest", "final").stderr


def test_kills_lose_no_upload_and_old_games_and_versions_are_dropped(project, monkeypatch):
    with Hosted(project.folder, "--house", "chance") as hosted:
        hosted.invite("ann", "bob")
        for name in ("ann", "bob", "ann", "ann"):
            hosted.rated(hosted.accept(name, contest_load.new_bot()))
        assert contest_load.kill_at_random(hosted, ["ann", "bob"], times=3, longest=2) == []
    before = project.json("ratings")
    limits = {"RETIRED_GAMES": 0, "RETIRED_TABLES": 0, "VERSIONS_EACH": 1, "SUBMISSIONS_EACH": 1}
    for limit, value in limits.items():
        monkeypatch.setattr(retention, limit, value)
    with store.open_contest(project.db, "edit") as db:
        assert retention.sweep(db, lambda: True)
    assert project.json("ratings") == before
    assert hosted.query("SELECT count(*) FROM submissions") == [(3,)]
    assert hosted.query("SELECT count(*) FROM tables") == [(3,)]
    assert hosted.query("SELECT count(*) FROM versions")[0][0] <= 5  # with two rivals to compare


@pytest.mark.parametrize("stage", ["ladder", "final"])
def test_a_bot_too_large_for_the_computer_is_rejected_and_the_rest_play(
    tmp_path, monkeypatch, stage
):
    monkeypatch.setattr(capacity, "memory_room", lambda: capacity.Room(400 << 20, "the limit"))
    contest = Unstaffed(tmp_path, trick_limit=5, max_time=1, workers=1)
    ann, bob = contest.invite("Ann"), contest.invite("Bob")
    good = [contest.accept(ann, FIRST), contest.accept(bob, LAST)]
    large = contest.accept(bob, f"WEIGHTS = b'x' * (200 << 20)\n{LAST}")
    with store.open_contest(contest.path, "play") as db:

        class ClosesAfterSomeGames(Listener):
            def progress(self, progress):
                if db["games"].count and submissions.find(db, large.id).status == "rejected":
                    store.close_entries(db)

        play = play_ladder if stage == "ladder" else play_final
        play(db, contest.path, ClosesAfterSomeGames())
        assert "room for only 75 MB" in submissions.find(db, large.id).cause
        assert submissions.active_bots(db) == {one.bot for one in good}
        assert db["games"].count
