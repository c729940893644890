"""The replay viewer in headless Chromium. Any console error fails a test."""

import re
from itertools import pairwise

import pytest
from playwright.sync_api import Locator, expect
from support.browser import LAPTOP, PHONE
from support.browser import browser as browser
from support.browser import page as page
from support.web_site import NASTY_SHOWN, SHOUT_SHOWN

from arena.game.events import history_of
from arena.records.narration import SUIT_NAMES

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

pytestmark = pytest.mark.slow


def in_view(locator):
    return locator.evaluate(
        "e => { const box = e.getBoundingClientRect();"
        "return box.height > 0 && box.top >= 0 && box.bottom <= innerHeight + 1 }"
    )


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
    expect(page.locator("#caption")).to_contain_text("played its last card and won")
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
        hands = [sorted(map(str, hand)) for hand in state.hands]
        if moves and (fault := events[moves - 1]).type == "fault":  # its hand lingers for one move
            hands[fault.seat] = sorted(fault.cards)
        assert shown[moves]["hands"] == hands
        assert shown[moves]["piles"][0] == len(state.stock)
        if not moves or events[moves - 1].type != "trick":  # a won trick lingers for one move
            upcard = [state.upcard] if state.upcard else []
            assert shown[moves]["trick"] == upcard + [card for _, card in state.trick]
            lingering = len(events[moves - 1].cards or ()) if moves else 0
            assert shown[moves]["piles"][1] == len(state.discards) - lingering
    words = {"reshuffle": "shuffled", "penalty": "did not call", "fault": "leaves the table"}
    words |= {"play": "plays", "draw": "draws", "trick": "takes the trick"}
    for event, after in zip(events, shown[1:], strict=True):
        assert words[event.type] in after["caption"]
        if event.announce:
            assert after["says"][event.seat] == "“Page One!”"


def test_a_replay_says_why_a_bot_draws_and_which_suit_is_to_be_followed(page, live, games):
    def forced_draw(game):
        lead, then = game.events()[:2]
        is_classic = game.rules.base == "classic" and lead.type == "play" and lead.card.suit
        return is_classic and then.type == "draw"

    game = next(filter(forced_draw, filter(lambda game: game.tricks, games)))
    suit = SUIT_NAMES[game.events()[0].card.suit]
    page.goto(f"{live}game/{game.id}.html#move=2")
    expect(page.locator("#caption")).to_contain_text(f"has no {suit}, and so draws")
    expect(page.locator("#to-follow")).to_contain_text(suit)
    expect(page.locator("#signs")).to_contain_text("① a call of “Page One”")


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
    expect(page.locator("#caption")).to_contain_text(f"{NASTY_SHOWN} leaves the table: crashed")
    expect(page.locator("#remarks pre")).to_contain_text([SHOUT_SHOWN, SHOUT_SHOWN])
    assert page.title().startswith("Game ")
    other = page.locator(".seat:not(.gone) .number").inner_text()
    page.keyboard.press(other)
    expect(page.locator("#remarks")).to_be_empty()


@pytest.mark.parametrize("size", [PHONE, LAPTOP])
def test_a_faults_row_leads_to_its_traceback_in_view(page, term_live, term_games, size):
    page.set_viewport_size(size)
    page.goto(f"{term_live}games.html?result=fault")
    page.get_by_role("link", name="example_crash: Crashed with AttributeError").first.click()
    expect(page.locator("#remarks")).to_contain_text("view.best_card")
    game = term_games[int(re.search(r"(\d+)\.html", page.url)[1]) - 1]
    hand = page.locator(".gone [data-card]").evaluate_all("all => all.map(c => c.dataset.card)")
    assert sorted(hand) == sorted(game.events()[at_move(page) - 1].cards) != []
    assert in_view(page.locator("#remarks")) and (size == PHONE or in_view(page.locator("#table")))


@pytest.mark.parametrize("size", [PHONE, LAPTOP])
def test_nothing_moves_while_stepping(page, live, games, size):
    page.set_viewport_size(size)
    page.goto(f"{live}game/{next(game.id for game in games if game.faults and game.output)}.html")
    layouts = page.evaluate("""() => [...document.querySelectorAll("#log li")].map(() => {
      const tops = ["#play", "#log", "footer"].map((part) =>
        Math.round(document.querySelector(part).getBoundingClientRect().top));
      document.querySelector("#next").click();
      return String(tops);
    })""")
    assert len(layouts) > 3 and len(set(layouts)) == 1


def test_six_seats_on_a_phone_have_counts_controls_and_copies_by_seat(page, term_live, term_games):
    game = next(game for game in term_games if len(game.seats) == 6)
    page.set_viewport_size(PHONE)
    page.goto(f"{term_live}game/{game.id}.html")
    expect(page.locator(".count:visible")).to_have_text(["4"] * 6, use_inner_text=True)
    assert in_view(page.locator("#play"))
    copies = {seat for seat, bot in enumerate(game.seats) if bot.name == "example_ben"}
    named = re.findall(r"example_ben \(seat (\d)\) plays", page.inner_text("#log"))
    assert set(map(int, named)) == copies


def test_a_missed_call_is_marked_where_it_costs_nothing(page, live, games):
    def missed(game):
        *_, end = game.states()
        return len(end.missed_calls)

    game = next(game for game in games if game.rules.base == "family" and missed(game))
    page.goto(f"{live}game/{game.id}.html")
    expect(page.locator("#marks .penalty")).to_have_count(missed(game))
    page.locator("#marks span.penalty").first.click()
    expect(page.locator("#caption")).to_contain_text("without the call")


def test_the_signs_of_a_long_game_do_not_overlap(page, term_live, term_games):
    game = max(term_games, key=lambda game: len(game.log))
    assert len(game.events()) >= 1000
    page.goto(f"{term_live}game/{game.id}.html")
    boxes = sorted(
        (b["x"], b["width"]) for b in map(Locator.bounding_box, page.locator("#marks span").all())
    )
    assert 5 < len(boxes) < page.locator("#marks > *").count()
    assert all(x + width <= beyond for (x, width), (beyond, _) in pairwise(boxes))


def test_keys_keep_to_the_moves_after_the_mouse(page, live, games):
    game = next(game for game in games if len(game.events()) > 20)
    page.goto(f"{live}game/{game.id}.html")
    steps = page.evaluate("history.length")
    for select, value in (("#view", "0"), ("#speed", "1")):
        page.dispatch_event(select, "pointerdown")
        page.focus(select)
        page.select_option(select, value)
        for key, move in (("End", len(game.events())), ("Home", 0)):
            page.keyboard.press(key)
            assert (at_move(page), page.input_value(select)) == (move, value)
    page.click("#first")
    page.keyboard.press(" ")
    expect(page.locator("#play")).to_have_text("Pause")
    for move in (3, 5):
        page.locator("#log a").nth(move).click()
        assert at_move(page) == move
    assert page.evaluate("history.length") == steps

    page.focus("#play")
    page.keyboard.press("Tab")  # to the button for the next move, which Space then presses
    page.keyboard.press(" ")
    assert (at_move(page), page.inner_text("#play")) == (6, "Play")
