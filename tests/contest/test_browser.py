"""An entrant's way through the site in Chromium, and what everyone else can reach meanwhile."""

import re

import pytest
from hosted_contest import HostedContest
from playwright.sync_api import expect
from support.browser import PHONE
from support.browser import browser as browser
from support.browser import page as page
from support.contests import SHORT_GAMES

from arena.web.addresses import bot_path
from arena.web.contest.site import contest_app

pytestmark = pytest.mark.slow

BROKEN = "def play(view):\n    return SECRET_TYPO\n"
GOOD = """# SECRET_SOURCE
made = 0
def play(view):
    global made
    made += 1
    print("SECRET_OUTPUT <b>")
    if made > 1200 and made % 20 == 0:  # later than its check looks
        raise ValueError("SECRET_TRACEBACK")
    return max(view.legal)
"""


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    options = ("--join-code", "owl", "--house", "highest", "--closes", "2099-05-17 16:00 UTC")
    with HostedContest(tmp_path_factory.mktemp("contest"), *options, *SHORT_GAMES) as hosted:
        yield hosted


def addresses(hosted, rule):
    """Every address of one route that could be about Ann's bot."""
    games = "SELECT game_id FROM {} ORDER BY game_id LIMIT 2"
    ids = [id for table in ("output", "faults") for (id,) in hosted.query(games.format(table))]
    values = {
        "id": [*range(1, 6), *ids],
        "name": [bot_path("Ann").removeprefix("bot/")],
        "language": ["python", "../me"],
        "filename": ["site.css", "../app.py", "%2e%2e/%2e%2e/results/arena.db"],
    }
    if not rule.arguments:
        return [rule.rule[1:] + query for query in ("", "?bot=Ann&result=fault&name=Ann&id=")]
    (argument,) = rule.arguments
    return [re.sub("<.*>", str(value), rule.rule)[1:] for value in values[argument]]


def secrets_seen(hosted, read):
    seen = set()
    for rule in contest_app(hosted.db).url_map.iter_rules():
        for method in rule.methods & {"GET", "POST"}:
            for address in addresses(hosted, rule):
                seen |= {
                    *re.findall(f"SECRET_[A-Z]+|{hosted.tokens['Ann']}", read(method, address))
                }
    return seen


def test_an_entrant_joins_and_mends_a_bot_whose_private_data_nobody_else_reaches(hosted, page):
    page.goto(hosted.url)
    page.get_by_role("main").get_by_role("link", name="Join").click()
    page.get_by_label("Your name").fill("Ann")
    page.get_by_label("Join code").fill("Owl")
    page.get_by_role("button", name="Join").click()
    hosted.tokens["Ann"] = page.locator("#link").inner_text().partition("#")[2]

    page.get_by_label("Or paste Python").fill(BROKEN)
    page.get_by_role("button", name="Submit").click()
    chosen = {"name": "SECRET_NAME.py", "mimeType": "text/plain", "buffer": GOOD.encode()}
    page.get_by_label("A file").set_input_files(chosen)
    first = page.locator("#upload-1")
    expect(first).to_have_attribute("data-status", "rejected")
    expect(first.get_by_text("name 'SECRET_TYPO' is not defined")).to_be_visible()
    expect(first.get_by_text("Mend the line")).to_be_visible()

    watcher = page.context.browser.new_page()
    watcher.goto(hosted.url + "index.html")
    watcher.evaluate("window.sameLoad = true")
    page.get_by_role("button", name="Submit").click()  # the file has stayed through the updates
    expect(watcher.locator("#leaderboard")).to_contain_text("Ann")
    assert watcher.evaluate("window.sameLoad")

    expect(page.get_by_role("link", name="read the tracebacks")).to_be_visible()
    page.locator("#printed a").first.click()
    page.get_by_role("button", name="Play", exact=True).click()
    expect(page.locator("#remarks")).to_contain_text("SECRET_OUTPUT <b>")

    hosted.invite("Bob")
    watcher.goto(f"{hosted.url}enter#{hosted.tokens['Bob']}")
    expect(watcher.get_by_role("heading", level=1)).to_have_text("Bob")
    csrf = watcher.locator("[name=csrf_token]").first.get_attribute("value")

    def by_token(who):
        return lambda method, path: hosted.ask(path, who, method).data.decode(errors="replace")

    def in_bobs_browser(method, path):
        if path.startswith("leave"):
            return ""  # it would end the walk as Bob; the others take it
        form = {"form": {"csrf_token": csrf, "back_to": 3}} if method == "POST" else {}
        answer = watcher.request.fetch(hosted.url + path, method=method, **form)
        return answer.body().decode(errors="replace")

    own = {f"SECRET_{kind}" for kind in ("TYPO", "NAME", "OUTPUT", "TRACEBACK")}
    assert secrets_seen(hosted, by_token("Ann")) == own | {hosted.tokens["Ann"]}
    for other in (by_token(None), by_token("Bob"), in_bobs_browser):
        assert secrets_seen(hosted, other) == set()

    page.goto(f"{hosted.url}enter#{hosted.tokens['Bob']}")
    expect(page.get_by_text("You are signed in as Ann")).to_be_visible()
    watcher.close()


def test_the_closing_time_is_in_the_visitors_zone_and_every_page_fits_a_phone(hosted, browser):
    hosted.invite("Wolfeschlegelsteinhausenbergerdorff Jr")
    with browser.new_context(timezone_id="Asia/Tokyo", locale="en-GB", viewport=PHONE) as phone:
        page = phone.new_page()
        page.goto(hosted.url)
        expect(page.locator("#closing")).to_contain_text(re.compile("18 May 2099.*01:00"))
        page.goto(f"{hosted.url}enter#{hosted.tokens['Wolfeschlegelsteinhausenbergerdorff Jr']}")
        page.wait_for_url("**/me")
        for path in ("", "join", "enter", "me", "final"):
            page.goto(hosted.url + path)
            assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], path
