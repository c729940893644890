"""Both forms of the site in headless Chromium. Any console error fails a test."""

import re
import shutil
import signal
from itertools import product
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from support.browser import LAPTOP, PHONE, PROJECTOR
from support.browser import browser as browser
from support.browser import page as page
from support.project import FIRST, wait_until
from support.web_site import NASTY, WEEKS, serving
from support.web_site import shown as as_percent

from arena.web.addresses import bot_path

pytestmark = pytest.mark.slow


def test_every_page_fits_a_phone(page, site):
    page.set_viewport_size(PHONE)
    page.goto(f"{site}games.html")
    replay = page.locator("#game-list a").first.get_attribute("href")
    overviews = (
        "index.html",
        "versus.html",
        "progress.html",
        "runs.html",
        "run/3.html",
        "games.html",
    )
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


@pytest.mark.parametrize("form", ["static", "live"])
def test_each_weeks_table_is_two_clicks_away(page, term, term_live, tmp_path, form):
    start = term_live if form == "live" else term.run_here("report", "--out", tmp_path).stdout
    for label in WEEKS:
        page.goto(start.strip())
        page.get_by_role("link", name="Runs", exact=True).click()
        page.get_by_role("link", name=label).click()
        rated = term.json("ratings", "--run", label)
        expect(page.locator("#leaderboard .name")).to_have_text([row["bot"] for row in rated])
        scores = [as_percent(row["score"]) for row in rated]
        expect(page.locator("#leaderboard .strong")).to_have_text(scores)


def test_a_phone_shows_faults_and_what_is_too_close_to_call(page, term_live):
    page.set_viewport_size(PHONE)
    page.goto(term_live)
    expect(page.get_by_role("columnheader", name="Faults")).to_be_visible()
    page.goto(f"{term_live}bot/example_ben.html")
    shares = page.locator("#opponents + div .strong:visible")
    expect(shares).to_have_text([re.compile("^[▲▼≈] ")] * 2)


def test_a_bot_that_always_crashes_does_not_squeeze_the_others(page, term_live):
    page.goto(f"{term_live}run/1.html")
    expect(page.locator("tr", has_text="example_crash")).to_contain_text("off scale")
    shares = page.locator(".bar .range").evaluate_all(
        "all => all.map(bar => bar.getBBox().width / bar.parentNode.clientWidth)"
    )
    assert len(shares) == 3 and min(shares) > 0.15


def test_the_focus_never_hides_under_the_heading(page, term_live):
    page.set_viewport_size({"width": 800, "height": 300})
    page.goto(f"{term_live}games.html")
    page.locator("#game-list a").last.focus()
    for _ in range(30):
        page.keyboard.press("Shift+Tab")
        assert page.locator(":focus").evaluate("""link => link.getBoundingClientRect().top
          >= document.querySelector("thead th").getBoundingClientRect().bottom""")
    assert page.locator("thead th").first.bounding_box()["y"] == pytest.approx(0, abs=1)


def test_the_heat_map_is_legible_and_fills_its_panel(page, project, term_live):
    names = [project.bot(f"example_{number}", FIRST).stem for number in range(17)]
    project.run_here("tournament", *names, "--deals", 1, "--workers", 1, *project.short_games(3))
    dense = project.run_here("report").stdout.strip().replace("index", "versus")
    for address, size in product((dense, f"{term_live}versus.html"), (LAPTOP, PROJECTOR)):
        page.set_viewport_size(size)
        page.goto(address)
        sizes = page.locator(".heat *").evaluate_all(
            "all => all.map(e => parseFloat(getComputedStyle(e).fontSize))"
        )
        table, panel = (page.locator(part).bounding_box() for part in (".heat", "#heat-map"))
        assert min(sizes) >= 12 and table["width"] > 0.95 * panel["width"]
        assert all(re.search(r"\d", text) for text in page.locator("td[title]").all_inner_texts())
    # The headings are turned by 180 degrees, so upright Japanese letters would be upside down.
    page.goto(dense)
    expect(page.locator(".heat thead th > span").first).to_have_css("text-orientation", "sideways")


def test_an_open_page_drops_real_names_when_the_server_restarts_with_pseudonyms(
    page, term, project
):
    shutil.copytree(term.folder, project.folder, dirs_exist_ok=True)
    with serving(project) as address:
        page.goto(f"{address}games.html")  # a page that does not otherwise update itself
        expect(page.locator("main")).to_contain_text("example_ada")
    with serving(project, "--pseudonyms", "--port", urlsplit(address).port):
        expect(page.locator("main")).to_contain_text("pseudonyms")
        assert "example_ada" not in page.content()
        page.goto("about:blank")
    page.problems.clear()  # the server was away for a moment


def test_a_missing_game_gives_the_range_and_a_box(page, live, games):
    page.goto(f"{live}game/99999.html")
    expect(page.locator("main")).to_contain_text(f"from 1 to {len(games)}.")
    page.problems.clear()  # the 404
    page.get_by_label("Game number").fill("7")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Game 7")


def test_an_open_page_follows_the_kind_of_run_and_keeps_a_click(page, project):
    def play(*arguments):
        project.run_here(*arguments, "--workers", 1)

    play("compare", "lowest", "highest", "--max-deals", 2)
    with serving(project) as address:
        page.goto(f"{address}games.html")
        expect(page.locator("[name=bot] option")).to_have_text(["any", "highest", "lowest"])
        page.goto(f"{address}bot/chance.html")
        expect(page.locator("h1")).to_have_text("Not Found")
        expect(page.locator("nav a")).to_have_text(["Verdict", "Games", "Runs"])
        play("tournament", "lowest", "chance", "--deals", 2)
        expect(page.locator("h1")).to_contain_text("chance")
        expect(page.locator("nav a").first).to_have_text("Leaderboard")
        page.problems.clear()  # the 404

        page.get_by_role("link", name="lowest", exact=True).hover()
        page.mouse.down()
        fetched = []
        page.on("response", lambda answer: answer.url == page.url and fetched.append(answer))
        play("tournament", "lowest", "chance", "--deals", 2)
        wait_until(lambda: page.evaluate("0") or len(fetched) >= 2)  # it had news, and held it back
        page.mouse.up()
        expect(page.locator("h1")).to_contain_text("lowest")
        page.goto("about:blank")


def test_progress_follows_time_through_an_undone_edit_a_gauntlet_and_a_benching(page, term_live):
    page.goto(f"{term_live}run/2.html")
    expect(page.locator("tr", has_text="example_ada").locator(".moved")).to_contain_text(
        re.compile("[▼▽]")
    )
    page.get_by_role("link", name="example_ada").click()
    expect(page.locator(".steps").first.locator("a")).to_have_text([*WEEKS])
    rows = [
        "week1",
        re.compile("week2.*edited"),
        "Played only against the challenger",
        "edit undone",
        "grade",
    ]
    expect(page.locator("#history tbody tr:nth-child(-n+5)")).to_contain_text(rows)
    page.get_by_role("navigation").get_by_role("link", name="Progress").click()
    expect(page.locator("#by-run tr", has_text="example_cy")).to_contain_text("Benched")
    for chart in page.locator(".chart").all():
        line = chart.locator(".series1 .line").bounding_box()
        assert line["width"] > chart.locator(".frame").bounding_box()["width"] / 2


def test_games_are_filtered_by_opponent_and_length_and_paged_both_ways(page, term_live, term_games):
    wanted = [
        f"Game {game.id}"
        for game in sorted(term_games, key=lambda game: -game.id)
        if {bot.name for bot in game.seats} == {"example_ada", "example_ben"} and game.tricks >= 5
    ]
    assert len(wanted) > 50
    page.goto(f"{term_live}games.html")
    page.select_option("[name=bot]", "example_ada")
    page.select_option("[name=opponent]", "example_ben")
    page.get_by_label("Fewest tricks").fill("5")
    page.get_by_role("button", name="Find").click()
    listed = page.locator("#game-list tbody th")
    expect(listed).to_have_text(wanted[:50])
    page.get_by_role("link", name="Older games").click()
    expect(listed).to_have_text(wanted[50:100])
    page.get_by_role("link", name="Newer games").click()
    expect(listed).to_have_text(wanted[:50])
    expect(page.get_by_role("link", name="Newer games")).to_have_count(0)
