"""Both forms of the site in headless Chromium. Any console error fails a test."""

import re
import shutil
import signal

import pytest
from playwright.sync_api import expect, sync_playwright
from support.hosts import lacking
from support.project import FIRST
from support.web_site import NASTY, NASTY_SHOWN, SHOUT_SHOWN, serving

from arena.game.events import history_of
from arena.results.store.database import open_database
from arena.results.store.games import find_games
from arena.web.addresses import bot_path

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
# What the page shows after each move, stepping with its own button.
EVERY_POSITION = """() => {
  const all = (root, query) => [...root.querySelectorAll(query)];
  const cards = (root) => all(root, ".card").map((card) => card.dataset.card ?? "back");
  const size = (id) => Number(document.querySelector(id).textContent.match(/\\d+$/m)[0]);
  return all(document, "#log li").map(() => {
    const shown = {
      hands: all(document, ".hand").map((hand) => cards(hand).sort()),
      trick: cards(document.querySelector("#trick")),
      piles: [size("#stock figcaption"), size("#discards figcaption")],
      says: all(document, ".says").map((says) => says.textContent),
      caption: document.querySelector("#caption").textContent,
    };
    document.querySelector("#next").click();
    return shown;
  });
}"""

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        lacking("Chromium on PATH, as from `apt-get install chromium`")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def page(browser):
    problems = []
    page = browser.new_page(reduced_motion="reduce")
    page.set_default_timeout(60_000)
    page.on("console", lambda said: said.type == "error" and problems.append(said.text))
    page.on("pageerror", problems.append)
    yield page
    page.close()
    assert problems == []


@pytest.fixture(scope="module")
def static(school, tmp_path_factory):
    out = tmp_path_factory.mktemp("a folder #1")
    return school.run("report", "--out", out, "--include", "all").stdout.rpartition("/")[0] + "/"


@pytest.fixture(scope="module")
def live(school):
    with serving(school, "--include", "all") as address:
        yield address


@pytest.fixture(params=["static", "live"])
def site(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def games(school):
    with open_database(school.db) as db:
        return list(find_games(db))


def at_move(page):
    return int(page.input_value("#scrub"))


def test_a_student_finds_a_lost_game_and_watches_it_to_the_end(page, site, games):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"{site}index.html")
    page.get_by_role("link", name="plain").press("Enter")
    page.get_by_role("link", name="Lost against").first.press("Enter")
    expect(page.locator("#caption")).to_have_text("The cards are dealt.")
    game = games[int(re.search(r"(\d+)\.html", page.url)[1]) - 1]
    for move in range(1, len(game.events()) + 1):
        page.keyboard.press("ArrowRight")
        assert at_move(page) == move
    winner = game.winners[0]
    assert game.seats[winner].name != "plain"
    expect(page.locator("#caption")).to_contain_text("went out")
    expect(page.locator(".says").nth(winner)).to_have_text("★ Winner")

    page.keyboard.press("Home")
    page.select_option("#view", "1")
    faces = page.locator(".hand [data-card]")
    assert sorted(face.get_attribute("data-card") for face in faces.all()) == sorted(game.hands[1])
    page.select_option("#view", "")
    expect(faces).to_have_count(8)
    assert all(address.startswith(site) for address in requested)


@pytest.mark.parametrize("moment", ["reshuffle", "penalty", "fault"])
def test_the_table_follows_the_engine(page, live, games, moment):
    game = next(game for game in games if any(event.type == moment for event in game.events()))
    events = game.events()
    page.goto(f"{live}game/{game.id}.html")
    shown = page.evaluate(EVERY_POSITION)
    assert len(shown) == len(events) + 1
    for state in game.states():
        moves = len(history_of(state.log))
        assert shown[moves]["hands"] == [sorted(map(str, hand)) for hand in state.hands]
        assert shown[moves]["piles"][0] == len(state.stock)
        if not moves or events[moves - 1].type != "trick":  # a won trick lingers for one move
            upcard = [state.upcard] if state.upcard else []
            assert shown[moves]["trick"] == upcard + [card for _, card in state.trick]
            assert shown[moves]["piles"][1] == len(state.discards)
    words = {"reshuffle": "shuffled", "penalty": "missed the call", "fault": "leaves the table"}
    words |= {"play": "plays", "draw": "draws", "trick": "takes the trick"}
    for event, after in zip(events, shown[1:], strict=True):
        assert words[event.type] in after["caption"]
        if event.announce:
            assert after["says"][event.seat] == "“Page One!”"


def test_a_seats_view_never_shows_another_hand_or_draw(page, live, games):
    game = next(g for g in games if any(e.type == "draw" and e.seat == 0 for e in g.events()))
    page.goto(f"{live}game/{game.id}.html#seat=1")
    for shown in page.evaluate(EVERY_POSITION):
        own = shown["hands"].pop(1)
        assert "back" not in own and {card for hand in shown["hands"] for card in hand} <= {"back"}
    hidden = sum(event.type == "draw" and event.card is None for event in game.events(1))
    assert page.inner_text("#log").count("draws a card") == hidden


def test_controls_and_links_lead_to_exact_moves(page, live, games):
    game = next(game for game in games if game.tricks > 2 and len(game.events()) < 30)
    last = len(game.events())
    tricks = [move for move, event in enumerate(game.events(), 1) if event.type == "trick"]
    page.goto(f"{live}game/{game.id}.html#move=nonsense&seat=9")
    assert at_move(page) == 0
    for key, move in [("Shift+ArrowRight", tricks[0]), ("End", last), ("ArrowLeft", last - 1)]:
        page.keyboard.press(key)
        assert at_move(page) == move
    page.locator("#log a").nth(2).click()
    expect(page.locator("#permalink")).to_have_text(f"Move 2 of {last}")
    page.locator("#scrub").fill(str(last - 3))
    page.keyboard.press("1")
    expect(page).to_have_url(re.compile(f"#move={last - 3}&seat=1$"))
    table = page.inner_text("#table")
    page.reload()
    assert (at_move(page), page.inner_text("#table")) == (last - 3, table)
    page.select_option("#speed", "5")
    page.click("#play")
    expect(page.locator("#permalink")).to_have_text(f"Move {last} of {last}")
    expect(page.locator("#play")).to_have_text("Play")


def test_a_fault_links_to_its_move_and_a_bots_words_stay_text(page, site):
    page.goto(f"{site}index.html")
    page.get_by_role("link", name=NASTY_SHOWN).click()
    page.locator(".cause", has_text="SecretError").get_by_role("link").click()
    expect(page.locator("#caption")).to_contain_text(f"{NASTY_SHOWN} crashed")
    expect(page.locator("#remarks pre")).to_contain_text([SHOUT_SHOWN, SHOUT_SHOWN])
    assert page.title().startswith("Game ")
    other = page.locator(".seat:not(.gone) .number").inner_text()
    page.keyboard.press(other)
    expect(page.locator("#remarks")).to_be_empty()


def test_every_page_fits_a_phone(page, site):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{site}games.html")
    replay = page.locator("#game-list a").first.get_attribute("href")
    overviews = ("index.html", "versus.html", "runs.html", "games.html")
    for path in (*overviews, bot_path(NASTY), bot_path("typo"), replay):
        page.goto(site + path)
        boxes = page.locator("html, .panel:not(.scrolls)")
        assert boxes.evaluate_all("all => all.every(b => b.scrollWidth <= b.clientWidth)"), path


def test_the_choice_of_light_or_dark_is_kept(page, live):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    page.goto(live)
    light = background()
    page.press("#theme", "Enter")
    dark = background()
    page.goto(f"{live}runs.html")
    assert light != dark == background()


def test_the_live_table_changes_during_a_run(page, project):
    for name in ("one", "two"):
        project.bot(name, f"import time\n{FIRST}".replace("return", "return time.sleep(0.002) or"))
    with serving(project) as address:
        page.goto(address)
        expect(page.locator("h1")).to_have_text("No results yet")
        with project.start("tournament", "--deals", 1_000_000, "--workers", 1) as tournament:
            try:
                expect(page.locator("#leaderboard .who")).to_have_count(2)
                expect(page.locator(".progress")).to_contain_text("of 2,000,000 games")
                page.get_by_role("link", name="two", exact=True).focus()
                before = page.inner_text("#leaderboard")
                expect(page.locator("#leaderboard")).not_to_have_text(before, use_inner_text=True)
                assert tournament.poll() is None
                assert page.evaluate("document.activeElement.textContent") == "two"
            finally:
                tournament.send_signal(signal.SIGINT)
                tournament.communicate()
        page.goto("about:blank")  # or the page would report the server's end as an error
