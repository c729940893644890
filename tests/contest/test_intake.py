"""Checks that never end, a host that fails, and practice runs. The intake runs in this process."""

import os
import time
from contextlib import closing, contextmanager, nullcontext
from unittest.mock import Mock

import psutil
import pytest
from support.contests import Unstaffed, zipped
from support.project import FIRST, LAST, is_alive, wait_until

from arena.contest import intake, jobs, ladder, store
from arena.contest.intake import Intake
from arena.contest.settings import Settings
from arena.contest.store import accounts, practices, submissions
from arena.errors import HarnessError
from arena.records.matches import MatchResult
from arena.referee.check import STEPS, Step
from arena.results.ratings import Comparison
from arena.results.store.versions import stored_bytes
from arena.roster.bundle import Bundle
from arena.runs import check
from arena.runs.listener import Listener


class Staff:
    """An intake whose clock the test moves."""

    def __init__(self, contest, db):
        self.db, self.now = db, 0.0
        self.intake = Intake(db, contest.path, Listener(), lambda: self.now)

    def work_until(self, condition):
        return wait_until(lambda: self.intake.step() or condition())

    def status(self, answer):
        return submissions.find(self.db, answer.json["id"]).status


@pytest.fixture
def contest(tmp_path):
    return Unstaffed(tmp_path, max_storage=4, trick_limit=20, house=("lowest",))


@contextmanager
def staffed(contest):
    with contest.opened() as db, closing((staff := Staff(contest, db)).intake):
        yield staff


def never_ends(*_):
    time.sleep(3600)
    yield


def passes(_, upload):
    yield jobs.Unpacked(Bundle(upload.name, {"bot.py": upload.content}, True), [])
    yield from (jobs.StepDone(Step(name, "ok").row()) for name in STEPS)


def test_a_check_that_never_ends_is_rejected_at_its_deadline(contest, monkeypatch):
    monkeypatch.setattr(jobs, "check_upload", never_ends)
    sent = contest.send(contest.invite("Ann"))
    with staffed(contest) as staff:
        staff.work_until(lambda: staff.status(sent) == "checking")
        staff.now += 31
        staff.intake.step()
        assert "did not end within 30 seconds" in submissions.find(staff.db, sent.json["id"]).cause


def test_revoking_an_entrant_ends_their_check_and_frees_the_final(contest, monkeypatch):
    monkeypatch.setattr(jobs, "check_upload", never_ends)
    sent, before = contest.send(contest.invite("Ann")), psutil.Process().children()
    with staffed(contest) as staff:
        staff.work_until(lambda: staff.status(sent) == "checking")
        (check,) = set(psutil.Process().children()) - set(before)
        store.close_entries(staff.db)
        assert not ladder._is_due(staff.db)
        accounts.revoke(staff.db, "Ann")
        staff.intake.step()
        assert not is_alive(check) and ladder._is_due(staff.db)


@pytest.mark.parametrize("failure", [HarnessError("no room"), OSError(28, "full"), SystemExit()])
def test_an_upload_stays_queued_for_as_long_as_the_host_fails(contest, monkeypatch, failure):
    def fail(*_):
        raise failure

    sent = contest.send(contest.invite("Ann"), FIRST.encode())
    with staffed(contest) as staff:
        with monkeypatch.context() as broken:
            broken.setattr(jobs, "check_upload", fail)
            for tries in range(1, 6):
                staff.work_until(
                    lambda n=tries: (
                        submissions.find(staff.db, sent.json["id"]).report.host_failures == n
                    )
                )
                assert staff.status(sent) == "queued"
                staff.now += 61
        monkeypatch.setattr(jobs, "check_upload", passes)
        staff.work_until(lambda: staff.status(sent) == "active")


def test_an_upload_that_the_final_did_not_wait_for_never_replaces_the_finalist(
    contest, monkeypatch
):
    monkeypatch.setattr(jobs, "check_upload", passes)
    token = contest.invite("Ann")
    finalist, sent = contest.accept(token, FIRST), contest.send(token, LAST.encode())
    with staffed(contest) as staff:
        store.close_entries(staff.db)
        for _ in range(ladder.GIVE_UP_AFTER):
            assert not ladder._close_if_due(staff.db)
            submissions.queue_again(staff.db, submissions.find(staff.db, sent.json["id"]))
        assert ladder._close_if_due(staff.db)
        staff.work_until(lambda: staff.status(sent) not in ("queued", "checking"))
        assert staff.status(sent) == "replaced"
        assert finalist.bot in submissions.active_bots(staff.db)


def test_the_organiser_gets_a_new_forecast_as_entrants_arrive(contest, monkeypatch):
    said = []
    monkeypatch.setattr(jobs, "check_upload", passes)
    monkeypatch.setattr(Listener, "notice", lambda _, text: said.append(text))
    with staffed(contest) as staff:
        for name in ("Ann", "Bob", "Cy", "Di", "Ed"):
            contest.send(contest.invite(name))
        staff.work_until(lambda: not submissions.waiting(staff.db))
    assert [text[:14] for text in said if "thinking time" in text] == ["If 5 finalists"]


def test_with_a_cluster_an_upload_is_checked_on_a_worker_and_not_on_the_host(tmp_path, monkeypatch):
    workers = Mock(collect=lambda _: [MatchResult(played=[], check_steps=[{"step": "remote"}])])
    monkeypatch.setattr(check, "open_workers", lambda *_: nullcontext(workers))
    monkeypatch.setattr(check, "Pool", Mock(side_effect=AssertionError("It ran on the host")))
    conditions = Settings(cluster="tcp://127.0.0.1:1").conditions(tmp_path / "arena.db")
    unpacked, step = jobs.check_upload(conditions, jobs.Upload("Ann", "a.py", FIRST.encode(), 999))
    assert workers.submit.call_args.args[0].check == unpacked.bundle.entrant
    assert step.row == {"step": "remote"}


def test_an_entrants_stored_bytes_are_bounded(contest):
    token = contest.invite("Ann")
    with staffed(contest) as staff:
        bomb = contest.send(token, zipped({"bot.py": FIRST, "data": bytes(3 << 20)}), "a.zip")
        staff.work_until(lambda: staff.status(bomb) == "rejected")
        assert "more than 2 MB" in submissions.find(staff.db, bomb.json["id"]).cause
        uploads = [contest.accept(token, f"#{n}" + " " * 1_500_000) for n in range(6)]
        assert stored_bytes(staff.db, "Ann") <= 4 << 20
        kept = [submissions.find(staff.db, upload.id).version is not None for upload in uploads]
    assert kept == [False] * 4 + [True] * 2


def test_going_back_during_a_check_stands(contest):
    token = contest.invite("Ann")
    first, _ = contest.accept(token, FIRST), contest.accept(token, LAST)
    sent = contest.send(token, f"{LAST}# newer".encode())
    with staffed(contest) as staff:
        staff.work_until(lambda: staff.status(sent) == "checking")
        submissions.go_back(staff.db, first)
        staff.work_until(lambda: staff.status(sent) == "replaced")
        assert first.bot in submissions.active_bots(staff.db)
        assert submissions.find(staff.db, sent.json["id"]).can_return


def test_a_comparison_without_games_is_no_verdict_and_gets_more_time(contest, monkeypatch):
    def compare(conditions, new, old, asked):
        games = 20 * (conditions.max_time > intake.COMPARE_SECONDS[0])
        yield jobs.Compared(type(asked)(asked.number, Comparison("undecided", 0, -0.5, 0.5, games)))

    monkeypatch.setattr(jobs, "compare_with_last", compare)
    token = contest.invite("Ann")
    _, second = contest.accept(token, FIRST), contest.accept(token, LAST)
    with staffed(contest) as staff:
        result = staff.work_until(
            lambda: submissions.find(staff.db, second.id).report.against_last.result
        )
    assert result.games == 20
    nothing = submissions.AgainstLast(1, Comparison("undecided", 0, -0.5, 0.5, 0))
    assert nothing.text.startswith("Not compared")


def test_practice_is_unrated_has_its_own_quota_and_stays_open_after_closing(tmp_path):
    contest = Unstaffed(tmp_path, practices_per_hour=3, uploads_per_hour=1, trick_limit=20)
    token = contest.invite("Ann")
    assert "no active version" in contest.practise(token, FIRST, "active").json["error"]
    contest.accept(token, LAST)
    shaky = (
        "def play(view):\n    print('thinking')\n    return view.legal[0] if view.suit else 1 / 0"
    )
    with staffed(contest) as staff:
        store.close_entries(staff.db)
        results = []
        for source, opponent in ((shaky, "starter"), (LAST, "active"), ("(", "chance")):
            assert contest.practise(token, source, opponent).status_code == 202
            staff.work_until(lambda: not practices.waiting(staff.db))
            results.append(
                practices.of_account(staff.db, accounts.with_token(staff.db, token))[0].result
            )
        assert staff.db.table("games").count == 0
    crashing, same, broken = results
    assert (crashing.verdict, crashing.games) == ("worse", 2 * jobs.PRACTICE_DEALS)
    assert "ZeroDivisionError" in crashing.faults[0].cause.detail and crashing.lost_game.faults
    assert same.score == 0.5 and "SyntaxError" in broken.problem.detail
    assert contest.practise(token, FIRST, "chance").status_code == 429


def test_a_job_dies_with_the_process_that_started_it_even_while_it_computes():
    reading, writing = os.pipe()

    def starts_a_job():
        def computes():
            os.write(writing, b"%10d" % os.getpid())
            sum(range(1 << 62))  # no thread gets a turn meanwhile

        intake.processes.start("job", computes).join()

    parent = intake.processes.start("parent", starts_a_job)
    job = psutil.Process(int(os.read(reading, 10)))
    intake.processes.stop(parent)
    wait_until(lambda: not is_alive(job))
