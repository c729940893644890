"""An entrant's way through the site in Chromium, and what everyone else can reach meanwhile."""

import re
from contextlib import ExitStack
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect
from support.browser import PHONE
from support.browser import browser as browser
from support.browser import page as page
from support.contests import Hosted
from support.project import FIRST, LAST, Project

from arena.web.addresses import bot_path
from arena.web.contest.site import contest_app

pytestmark = pytest.mark.slow

BROKEN = "def play(view):\n    card = view.legal[0]\n    return SECRET_TYPO\n"
BETTER = """# SECRET_SOURCE
def play(view):
    print("SECRET_OUTPUT <b>")
    if view.suit is None:
        suits = [card.suit for card in view.hand]
        seen = [card.suit for card in view.discards]
        draws = [n for n, e in enumerate(view.history) if e.type == "draw" and e.seat != view.seat]
        plays = [e for e in view.history[: max(draws, default=0)] if e.type == "play"]
        lacking = plays[-1].card.suit if plays else None
        def worth(card):
            known = suits.count(card.suit) + seen.count(card.suit)
            return not card.is_joker or len(suits) == 2, card.suit == lacking, known, card
        return max(view.legal, key=worth)
    winners = [card for card in view.legal if all(card > played for _, played in view.trick)]
    return min(winners or view.legal)
"""
# Once the file CUE exists, it crashes in about one game in four.
SHAKY = "import os\n" + BETTER.replace(
    "    if view.suit is None:",
    """    if view.hand_sizes == (4, 4) and view.hand[0].rank > 3 and os.path.exists("CUE"):
        raise ValueError("SECRET_TRACEBACK")
    if view.suit is None:""",
)


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    options = ("--join-code", "owl", "--closes", "2099-05-17 16:00 UTC")
    with Hosted(tmp_path_factory.mktemp("contest"), *options) as hosted:
        yield hosted


def addresses(hosted, rule):
    """Every address of one route that could be about Ann's bot."""
    games = "SELECT game_id FROM {} ORDER BY game_id LIMIT 2"
    ids = [id for table in ("output", "faults") for (id,) in hosted.query(games.format(table))]
    values = {
        "id": [*range(1, 8), *ids],
        "name": [bot_path("Ann").removeprefix("bot/")],
        "language": ["python", "../me"],
        "filename": ["site.css", "../app.py", "%2e%2e/%2e%2e/results/arena.db"],
    }
    if not rule.arguments:
        return [rule.rule[1:] + query for query in ("", "?bot=Ann&result=fault&after=0&id=")]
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


def test_an_entrant_learns_writes_and_enters_a_bot_that_nobody_else_can_see(hosted, page, tmp_path):
    page.goto(hosted.url)
    page.get_by_role("link", name="Read the rules").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("How to play Page One")
    page.get_by_role("link", name="Join").click()
    page.get_by_label("Your name").fill("Ann")
    page.get_by_label("Join code").fill("Owl")
    page.get_by_role("button", name="Join").dblclick()
    hosted.tokens["Ann"] = page.locator("#link").inner_text().partition("#")[2]

    editor = page.get_by_label("Python code")
    expect(editor).to_have_value(re.compile("def play"))
    editor.fill("def play(view):")
    editor.press("Enter")
    editor.press("Tab")
    expect(editor).to_have_value("def play(view):\n        ")
    editor.fill(BROKEN)
    page.locator("#submit").dblclick()
    expect(page.locator("#outcome")).to_contain_text("name 'SECRET_TYPO' is not defined")
    expect(page.locator("#gutter .error")).to_have_text("3")
    expect(page.locator(".upload")).to_have_count(1)
    expect(editor).to_have_value(BROKEN)

    editor.fill(BETTER)
    page.reload()  # before the draft has reached the server
    expect(editor).to_have_value(BETTER)
    page.get_by_role("button", name="Practise").click()
    expect(page.locator("#practice")).to_contain_text("Better than starter")
    page.get_by_role("link", name="Watch a game that it lost").click()
    expect(page.locator("#log")).to_contain_text("✎")
    page.get_by_role("link", name="Back to My bot").click()
    expect(editor).to_have_value(BETTER)

    watcher = page.context.browser.new_page()
    watcher.goto(hosted.url + "index.html")
    expect(watcher.locator("#waiting")).to_be_visible()
    watcher.evaluate("window.sameLoad = true")
    page.get_by_text("Upload a file instead").click()
    shaky = SHAKY.replace("CUE", str(tmp_path / "cue")).encode()
    chosen = {"name": "SECRET_NAME.py", "mimeType": "text/plain", "buffer": shaky}
    page.get_by_label("A file").set_input_files(chosen)
    page.get_by_role("button", name="Submit the file").click()
    expect(page.locator("#outcome")).to_contain_text("passed its check")
    (tmp_path / "cue").touch()
    Project(hosted.folder).run_here("contest", "set", "--house", "highest")
    expect(watcher.locator("#leaderboard")).to_contain_text("Ann")
    expect(watcher.locator("#leaderboard")).to_contain_text("house")
    assert watcher.evaluate("window.sameLoad")
    editor.fill(f"{BETTER}# SECRET_DRAFT")
    expect(page.locator("#saved")).to_have_text("Saved")

    expect(page.get_by_role("link", name="see the errors")).to_be_visible()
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

    own = {f"SECRET_{kind}" for kind in ("TYPO", "NAME", "OUTPUT", "TRACEBACK", "SOURCE", "DRAFT")}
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
        for path in ("", "join", "enter", "final", "rules", "reference", "play", "history", "me"):
            page.goto(hosted.url + path)
            assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], path
        page.get_by_label("Python code").fill("(")
        page.locator("#submit").click()
        expect(page.locator("#last-upload b.bad")).to_be_in_viewport()


def test_updates_keep_the_focus_on_its_own_version_and_leave_selected_text(hosted, page):
    hosted.invite("Cy")
    first, _ = (hosted.accept("Cy", source) for source in (FIRST, LAST))
    page.goto(f"{hosted.url}enter#{hosted.tokens['Cy']}")
    summary = page.locator(f"#upload-{first['id']} summary")
    summary.focus()
    third = hosted.accept("Cy", f"{LAST}# again")
    expect(page.locator(f"#upload-{third['id']}")).to_have_attribute("data-status", "active")
    expect(summary).to_be_focused()

    page.locator(f"#upload-{first['id']} h3").select_text()
    hosted.submit("Cy", "(")
    expect(page.locator("#outcome")).to_contain_text("rejected")
    assert f"Upload {first['id']}" in page.evaluate("getSelection().toString()")


def test_a_page_left_open_stays_its_own_when_someone_else_signs_in(hosted, page):
    hosted.invite("Di", "Ed")
    hosted.submit("Ed", "(")
    page.goto(f"{hosted.url}enter#{hosted.tokens['Di']}")
    csrf = page.locator("#editor [name=csrf_token]").get_attribute("value")
    with page.expect_response("**/me"):
        page.request.post(
            f"{hosted.url}enter", form={"csrf_token": csrf, "token": hosted.tokens["Ed"]}
        )
    with page.expect_response("**/fingerprint"):  # the next poll, so the update has been handled
        page.locator("#submit").click()
    expect(page.locator("#problem")).to_contain_text("Ed is now signed in")
    expect(page.locator(".upload")).to_have_count(0)
    page.problems.clear()  # the 400


@pytest.mark.parametrize("by", ["mouse", "keyboard"])
def test_a_visitor_plays_a_hand_to_its_end(hosted, page, project, by):
    """With the mouse on the contest's site, and with the keyboard through `arena play --web`."""
    with ExitStack() as stack:
        if by == "keyboard":
            server = stack.enter_context(
                project.start("play", "--web", "--seed", "s", "--trick-limit", 8)
            )
            stack.callback(server.kill)
        page.goto(hosted.url + "play" if by == "mouse" else server.stdout.readline().strip())
        table, refused = page.locator("#table"), 0
        while True:
            expect(table).to_have_attribute("data-state", re.compile("your-turn|over"))
            if table.get_attribute("data-state") == "over":
                break
            if not refused and page.locator(".card.barred").count():
                page.locator(".card.barred").first.dispatch_event("click")
                expect(page.locator("#caption")).to_contain_text("because you must follow")
                refused += 1
            moves = page.locator("#log li").count()
            if by == "mouse":
                page.locator("#call:enabled").evaluate_all("all => all.forEach(one => one.click())")
                page.locator(".card.allowed").last.click(position={"x": 8, "y": 12})
            else:
                page.keyboard.press("p")
                page.locator(".card.allowed").last.press("Enter")
            expect(page.locator("#log li")).not_to_have_count(moves)
        expect(page.locator("#caption")).to_contain_text(re.compile("won|tie"))
        assert "You did not call" not in page.locator("#log").inner_text()
        assert page.request.get(urljoin(page.url, "/fingerprint")).ok  # or the page would reload
        page.goto("about:blank")  # or the page would report the server's end as an error
    page.problems[:] = [problem for problem in page.problems if "400" not in str(problem)]
