"""What a contest's pages tell an entrant. No server runs."""

import re
from typing import get_args

import pytest
from simulated_contest import INSTANT, PATH, Bot, FakeWorkers, enter
from support.contests import Unstaffed, play_for, signed_in
from support.web_site import Page

from arena.contest import store
from arena.contest.final import play_final
from arena.contest.store import accounts, news, submissions
from arena.records.causes import Cause, CauseKind
from arena.results.leaderboard import run_board
from arena.roster.bundle import Bundle
from arena.runs.listener import Listener

TERMINAL_ADVICE = re.compile(r"arena [a-z]+|\s--[a-z]|[Ii]nstall |more deals")


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """A ladder of two equal entrants and a house bot, which a third entrant has just joined."""
    contest = Unstaffed(tmp_path_factory.mktemp("contest"), house=("lowest",))
    contest.tokens = {name: contest.invite(name) for name in ("ann", "bob", "late")}
    for name in ("ann", "bob"):
        contest.accept(contest.tokens[name], "x = 1")
    with contest.opened() as db:
        play_for(db, dict.fromkeys(("ann", "bob", "lowest"), Bot(0, 100 * INSTANT)), 5)
        rows = run_board(db, store.ladder_run(db)).standings().rows
        for time in (60, 120):
            news.add_snapshot(db, time, rows)
    contest.accept(contest.tokens["late"], "x = 1")
    return contest


@pytest.mark.parametrize(
    "path",
    ["index.html", "versus.html", "history", "games.html", "bot/ann.html", "bot/lowest.html"],
)
def test_a_house_bot_is_marked_and_no_page_gives_advice_for_a_terminal(played, path):
    text = Page(played.app.test_client().get(path).text).text
    assert re.search(r"lowest( \w+)? house", text) and not re.search(r"ann( \w+)? house", text)
    assert not TERMINAL_ADVICE.search(text)


@pytest.mark.parametrize("path", ["/", "/rules", "/reference", "/play", "/final"])
def test_the_pages_for_a_beginner_name_no_terminal_command(played, path):
    text = Page(played.app.test_client().get(path).text).text.partition("Installed packages")[0]
    assert not TERMINAL_ADVICE.search(text.replace("from arena import", ""))


@pytest.mark.parametrize("kind", get_args(CauseKind))
def test_the_advice_for_every_cause_can_be_followed_in_a_browser(kind):
    assert not TERMINAL_ADVICE.search(Cause(kind, "").fix)


def test_the_ladder_names_who_has_no_rating_and_each_entrant_has_a_chart(played):
    browser = signed_in(played, played.tokens["ann"])
    assert "Not rated yet: late." in Page(browser.get("/index.html").text).text
    for path, charted in (("/me", {"ann"}), ("/history", {"ann", "bob", "lowest"})):
        curves = re.findall(
            r'<title>(\w+)</title><path class="ranges" d="M', browser.get(path).text
        )
        assert set(curves) == charted


def test_a_revoked_entrant_is_on_no_ranking(tmp_path):
    contest = Unstaffed(tmp_path, house=("lowest", "chance"))
    contest.accept(contest.invite("cheat"), "x = 1")
    with contest.opened() as db:
        play_for(db, dict.fromkeys(("cheat", "chance", "lowest"), Bot(0, 100 * INSTANT)), 3)
        accounts.revoke(db, "cheat")
    for path in ("index.html", "versus.html", "history", "api/ladder"):
        text = contest.app.test_client().get(path).text
        assert "cheat" not in text and (path == "history" or "lowest" in text)


@pytest.mark.parametrize(("file", "line"), [("Ann Lee.py", "7"), ("numpy/bot.py", None)])
def test_only_an_error_in_the_editors_own_code_marks_a_line(tmp_path, file, line):
    contest = Unstaffed(tmp_path)
    token = contest.invite("Ann Lee")
    sent = contest.send(token).json
    with contest.opened() as db:
        submissions.reject(db, submissions.find(db, sent["id"]), f'File "{file}", line 7, in play')
    tags = Page(signed_in(contest, token).get("/me").text).tags
    assert next(a for _, a in tags if a.get("id") == "outcome").get("data-error-line") == line


def test_the_editor_warns_before_it_would_replace_a_bot_of_several_files(tmp_path):
    contest = Unstaffed(tmp_path)
    token = contest.invite("Ann")
    assert "replaces your bot" not in signed_in(contest, token).get("/me").text
    sent = contest.send(token, name="mine.zip").json
    with contest.opened() as db:
        bundle = Bundle("Ann", {"bot.py": b"import a", "a.py": b""}, False)
        submissions.accept(db, submissions.find(db, sent["id"]), bundle)
    assert "replaces your bot" in signed_in(contest, token).get("/me").text


def test_an_upload_has_the_same_number_on_the_page_and_in_the_api(tmp_path):
    contest = Unstaffed(tmp_path)
    contest.send(contest.invite("Ann"))
    token = contest.invite("Bob")
    sent = contest.send(token).json
    assert sent["id"] == sent["number"] == 2
    assert set(re.findall(r"Upload (\d+)", signed_in(contest, token).get("/me").text)) == {"2"}


def test_the_finals_page_gives_the_round_its_latest_end_and_why_each_bot_was_dropped(tmp_path):
    contest = Unstaffed(tmp_path, max_time=300)
    bots = {name: Bot(0, 0.2) for name in ("ann", "bob", "cy", "di", "ed")} | {
        "weak": Bot(-0.4, 0.2)
    }
    during = []

    class Visitor(Listener):
        def notice(self, text):
            if text.startswith("Round 2"):
                during.append(Page(contest.app.test_client().get("/final").text).text)

    with contest.opened() as db:
        store.change(db, seed="fixed")
        for name in bots:
            enter(db, name)
        store.close_entries(db)
        play_final(db, PATH, Visitor(), FakeWorkers(bots, "final").host)
    (text,) = during
    assert re.search(r"Round 2 of 2 is being played.* at the latest at about \d{4}-", text)
    assert re.search(
        r"Ruled out by the games[^:]*: weak\.\s*Dropped for lack of time[^:]*: \w+\.", text
    )
