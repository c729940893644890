"""Who gets in, and what is turned away."""

import io
from datetime import UTC, datetime, timedelta

import pytest
from support.contests import Unstaffed, fill_in

from arena.contest import names, store
from arena.contest.refusals import Refused
from arena.contest.settings import read_time
from arena.contest.store import accounts, submissions
from arena.errors import ArenaError
from arena.records.options import with_values
from arena.web.contest.access import WRONG_TRIES


@pytest.fixture
def contest(tmp_path):
    return Unstaffed(tmp_path, join_code="Open Sesame", max_upload=1, uploads_per_hour=5)


def signed_in(contest, token):
    client = contest.app.test_client()
    assert fill_in(client, "/enter", token=f" http://x/enter#{token}\n").status_code == 303
    return client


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
