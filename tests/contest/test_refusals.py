"""Who gets in, and what is turned away."""

import io
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from support.contests import Unstaffed, fill_in, signed_in
from support.project import ROOT, wait_until

from arena.contest import names, store
from arena.contest.refusals import Refused
from arena.contest.settings import read_time
from arena.contest.store import accounts, submissions
from arena.errors import ArenaError
from arena.records.options import with_values
from arena.results.store import database
from arena.web.contest import access
from arena.web.contest.access import JOINS, WRONG_TRIES


@pytest.fixture
def contest(tmp_path):
    return Unstaffed(tmp_path, join_code="Open Sesame", max_upload=1, uploads_per_hour=5)


def test_a_token_is_stored_hashed_and_a_new_one_or_a_revocation_ends_its_sessions(contest):
    first = contest.invite("Ann")
    browser = signed_in(contest, first)
    assert browser.get("/me").status_code == 200
    second = contest.invite("Ann")
    assert (browser.get("/me").status_code, contest.send(first).status_code) == (401, 401)
    browser = signed_in(contest, second)
    stored = b"".join(file.read_bytes() for file in contest.path.parent.iterdir())
    assert b"Ann" in stored and second.encode() not in stored
    with contest.opened() as db:
        accounts.revoke(db, "ann")
    assert (browser.get("/me").status_code, contest.send(second).status_code) == (401, 401)


def test_a_form_needs_its_csrf_token_and_the_api_takes_no_cookie(contest):
    browser = signed_in(contest, contest.invite("Ann"))
    assert browser.post("/me", data={"source": "x = 1"}).status_code == 400
    upload = {"file": (io.BytesIO(b"x = 1"), "bot.py")}
    assert browser.post("/api/submissions", data=upload).status_code == 401
    assert fill_in(browser, "/me", source="x = 1\r\ny = 2").status_code == 303
    with contest.opened() as db:
        (only,) = submissions.waiting(db)
        assert submissions.upload_of(db, only) == b"x = 1\ny = 2"


def test_wrong_tokens_in_bulk_are_slowed_and_a_right_one_still_works(contest):
    answers = [contest.send(f"wrong{n}") for n in range(WRONG_TRIES.amount + 1)]
    assert [answer.status_code for answer in answers] == [401] * WRONG_TRIES.amount + [429]
    assert all(answer.json["error"] for answer in answers) and answers[-1].headers["Retry-After"]
    assert contest.send(contest.invite("Ann")).status_code == 202


def test_join_codes_tried_in_bulk_shut_out_that_address_alone(contest):
    guesser, other = contest.app.test_client(), contest.app.test_client()
    other.environ_base["REMOTE_ADDR"] = "192.0.2.7"
    for number in range(WRONG_TRIES.amount):
        assert fill_in(guesser, "/join", name="Eve", code=number).status_code == 401
    assert fill_in(guesser, "/join", name="Eve", code="Open Sesame").status_code == 429
    assert fill_in(other, "/join", name="Ann", code="open sesame ").status_code == 303
    assert "Ann" in other.get("/me").text


@pytest.mark.parametrize(
    "name",
    ["<b>Ann</b>", "", "../x", "=1+1", "a" * 41, "Bo\u202eb", "Bob\u3164", "a@b", "_x", "a:b=1"],
)
def test_a_name_that_is_markup_a_path_or_invisible_is_refused(name):
    with pytest.raises(Refused):
        names.checked(name)


@pytest.mark.parametrize(
    ("name", "status"),
    [
        *(
            (twin, 400)
            for twin in ("Bill", "bill", "BiII", "Bi11", "B\u0456ll", "Bi-ll", "Counter")
        ),
        *((other, 303) for other in ("Will", "José O'Neil", "李雷")),
    ],
)
def test_a_name_that_looks_like_anothers_is_refused(contest, name, status):
    contest.invite("Bill")
    answer = fill_in(contest.app.test_client(), "/join", name=name, code="Open Sesame")
    assert answer.status_code == status


def test_the_join_code_admits_only_so_many(tmp_path):
    contest = Unstaffed(tmp_path, join_code="x", max_entrants=1)
    answers = [fill_in(contest.app.test_client(), "/join", name=n, code="x") for n in "AB"]
    assert [answer.status_code for answer in answers] == [303, 403]


def test_an_upload_may_have_just_the_stated_size(contest):
    token = contest.invite("Ann")
    sizes = (0, 1 << 20, (1 << 20) + 1, 3 << 20)
    answers = [contest.send(token, b"x" * size) for size in sizes]
    assert [answer.status_code for answer in answers] == [400, 202, 413, 413]
    assert all("1 MB" in answer.json["error"] for answer in answers[2:])


def test_the_queue_and_the_rate_are_limited_and_a_refused_paste_stays_on_the_page(contest):
    ann, bob = contest.invite("Ann"), contest.invite("Bob")
    assert [contest.send(ann).status_code for _ in range(4)] == [202, 202, 202, 429]
    page = fill_in(signed_in(contest, ann), "/me", source="if a < b:\r\n\tpass")
    assert page.status_code == 429 and "if a &lt; b:\n\tpass</textarea>" in page.text
    for number in range(5):
        contest.accept(bob, f"x = {number}")
    assert "5 times an hour" in contest.send(bob).json["error"]


def test_after_the_closing_time_nothing_changes(contest):
    token = contest.invite("Ann")
    first, second = contest.accept(token, "x = 1"), contest.accept(token, "x = 2")
    with contest.opened() as db:
        past = {"closes": datetime.now(UTC) - timedelta(seconds=1)}
        store.change(db, settings=with_values(store.load(db).settings, past))
    late = contest.send(token)
    assert late.status_code == 403 and "closed at" in late.json["error"]
    assert fill_in(signed_in(contest, token), "/me", back_to=first.id).status_code == 403
    joined = fill_in(contest.app.test_client(), "/join", "/enter", name="B", code="Open Sesame")
    assert joined.status_code == 403
    with contest.opened() as db:
        assert submissions.active_bots(db) == {second.bot}


def test_only_its_author_can_go_back_to_a_version(contest):
    ann, bob = contest.invite("Ann"), contest.invite("Bob")
    first, second = contest.accept(ann, "x = 1"), contest.accept(ann, "x = 2")
    for token, status, active in ((bob, 404, second), (ann, 303, first)):
        assert fill_in(signed_in(contest, token), "/me", back_to=first.id).status_code == status
        with contest.opened() as db:
            assert submissions.active_bots(db) == {active.bot}


@pytest.mark.parametrize(
    "text",
    [
        "2030-05-17T16:00Z",
        "2030-05-17 16:00 UTC",
        " 2030-05-17\xa018:00:00 +02:00",
        "2030-05-17 18:00 Europe/Berlin",
        "2030-05-17 9:00-0700",
    ],
)
def test_a_closing_time_may_be_written_in_any_zone(text):
    assert read_time(text) == datetime(2030, 5, 17, 16, tzinfo=UTC)


@pytest.mark.parametrize(
    "text", ["2030-05-17", "2w", "05/06/2030 18:00", "2030-05-17 6:00 pm", "2030-05-17 18:00 A/B"]
)
def test_a_closing_time_that_could_be_misread_is_refused(text):
    with pytest.raises(ArenaError, match="is not a day and a time"):
        read_time(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("2030-03-31 02:30 Europe/Berlin", "does not exist"),
        ("2030-10-27 02:30 Europe/Berlin", "twice"),
    ],
)
def test_a_closing_time_that_daylight_saving_skips_or_repeats_is_refused(text, words):
    with pytest.raises(ArenaError, match=words):
        read_time(text)


@pytest.mark.parametrize(
    ("taken", "twin"),
    [("\u05d3\u05d5\u05d3", "\u05d3\u05df\u05d3"), ("\u0639\u0644\u064a", "\u0639\u0644\u06cc")],
)
def test_look_alike_names_are_found_in_right_to_left_scripts(taken, twin):
    assert names.lookalike(twin, [taken]) == taken


@pytest.mark.parametrize("header", ["Basic \xff", "Bearer \xff", "Bearer", "", 'Digest a="'])
def test_any_authorization_header_gets_a_plain_refusal(contest, header):
    client = contest.app.test_client()
    assert client.get("/api/submissions/1", headers={"Authorization": header}).status_code == 401
    assert client.get("/", headers={"Authorization": header}).status_code == 200


def test_one_address_cannot_take_every_place_with_the_right_code(contest):
    def join(number):
        name = f"Eve {chr(0x4E00 + 7 * number)}"
        return fill_in(
            contest.app.test_client(), "/join", name=name, code="Open Sesame"
        ).status_code

    assert [join(number) for number in range(JOINS[0].amount + 1)][-2:] == [303, 429]


def test_house_bots_take_no_entrants_place_and_stay_out_once_revoked(tmp_path):
    contest = Unstaffed(tmp_path, join_code="x", max_entrants=1, house=("counter", "chance"))
    assert fill_in(contest.app.test_client(), "/join", name="Ann", code="x").status_code == 303
    with contest.opened() as db:
        accounts.revoke(db, "counter")
    with Unstaffed(tmp_path, house=("counter", "lowest")).opened() as db:
        assert {bot.name for bot in submissions.active_bots(db)} == {"lowest"}
        accounts.invite(db, ["counter"])
        assert {bot.name for bot in submissions.active_bots(db)} == {"counter", "lowest"}


@pytest.mark.parametrize(("path", "status"), [("/enter", 413), ("/join", 413), ("/me", 401)])
def test_a_large_form_from_a_stranger_is_refused_unread(contest, path, status):
    body = io.BytesIO(b"a=1&" * 200_000)
    kind = "application/x-www-form-urlencoded"
    answer = contest.app.test_client().post(path, input_stream=body, content_type=kind)
    assert (answer.status_code, body.tell()) == (status, 0)


def test_a_locked_database_refuses_uploads_in_words_and_pages_still_work(contest, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_MILLISECONDS_IN_REQUEST", 1)
    token = contest.invite("Ann")
    browser = signed_in(contest, token)
    with contest.opened() as db, database.writing(db):
        answer = contest.send(token)
        assert answer.status_code == 503 and "not saved" in answer.json["error"]
        page = fill_in(browser, "/me", source="my_work = 1")
        assert page.status_code == 503 and "my_work = 1" in page.text
        assert browser.get("/").status_code == 200


def test_of_four_uploads_only_one_waits_for_a_locked_database(contest, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_MILLISECONDS_IN_REQUEST", 1)
    monkeypatch.setattr(access, "_WRITES_PAUSED_FOR", 3600)
    tokens = [contest.invite(name) for name in ("Ann", "Bob", "Cat", "Dan")]
    receive, waited, has_waited_enough = submissions.receive, [], threading.Event()

    def after_a_wait(*upload):
        waited.append(upload)
        has_waited_enough.wait(60)
        return receive(*upload)

    monkeypatch.setattr(submissions, "receive", after_a_wait)
    with contest.opened() as db, database.writing(db), ThreadPoolExecutor(4) as senders:
        answers = [senders.submit(contest.send, token) for token in tokens]
        wait_until(lambda: waited)
        assert contest.app.test_client().get("/").status_code == 200
        assert not any(answer.done() for answer in answers)
        has_waited_enough.set()
        assert [answer.result().status_code for answer in answers] == [503] * 4
    assert len(waited) == 1


def test_a_full_database_refuses_an_upload_in_words_and_stores_none_of_it(contest, monkeypatch):
    token, receive = contest.invite("Ann"), submissions.receive

    def without_room(db, *upload):
        db.execute("PRAGMA max_page_count = 1")  # SQLite takes the present size instead
        return receive(db, *upload)

    monkeypatch.setattr(submissions, "receive", without_room)
    answer = contest.send(token, b"x" * 500_000)
    assert answer.status_code == 503 and "not saved" in answer.json["error"]
    with contest.opened() as db:
        assert submissions.waiting(db) == []


def test_no_sql_needs_the_returning_clause_which_sqlite_3_34_lacks():
    assert [p.name for p in (ROOT / "arena").rglob("*.py") if b"RETURNING" in p.read_bytes()] == []


def test_a_double_click_makes_one_account_and_one_upload(contest):
    browser = contest.app.test_client()
    browser.get("/join")
    before = browser.get_cookie(contest.app.config["SESSION_COOKIE_NAME"])
    for _ in range(2):  # the browser drops the first answer, and its cookie with it
        browser.set_cookie(before.key, before.value)
        assert fill_in(browser, "/join", name="Ann", code="Open Sesame").status_code == 303
    for _ in range(2):
        assert fill_in(browser, "/me", source="x = 1", form_key="one page").status_code == 303
    with contest.opened() as db:
        assert len(accounts.all_accounts(db)) == len(submissions.waiting(db)) == 1


def test_a_page_left_open_sends_nothing_to_whoever_signed_in_later(contest):
    browser = signed_in(contest, contest.invite("Ann"))
    owner = re.search('name="owner" value="(.*?)"', browser.get("/me").text)[1]
    fill_in(browser, "/enter", token=contest.invite("Bob"))
    for path in ("/me", "/me/draft"):
        answer = fill_in(browser, path, "/me", source="anns = 1", owner=owner)
        assert answer.status_code == 400 and "another entrant" in answer.text
    assert "anns" not in browser.get("/me").text


def test_the_editor_opens_with_the_draft_or_the_last_code_or_the_starter(contest):
    token = contest.invite("Ann")
    browser = signed_in(contest, token)
    assert "A Page One bot" in browser.get("/me").text
    fill_in(browser, "/me/draft", "/me", source="half_done = 1")
    upload = contest.accept(token, "from_a_file = 1")
    assert "half_done" in signed_in(contest, token).get("/me").text
    contest.accept(token, "half_done = 1")
    contest.accept(token, "newest = 1")
    page = browser.get("/me").text
    assert "newest = 1" in page and f"Upload {upload.id} " in page
    assert browser.get(f"/me/uploads/{upload.id}/download").data == b"from_a_file = 1"
    assert (
        signed_in(contest, contest.invite("Bob")).get(f"/me/uploads/{upload.id}").status_code == 404
    )
