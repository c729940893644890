"""What the results pages say about moves, parameters, counts of games and long names."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.in_process import InProcess, project_in_process  # noqa: F401
from support.project import FIRST
from support.web_site import Page

from arena.records.causes import Cause
from arena.web.app import LiveSite
from arena.web.names import short_labels
from arena.web.settings import SiteSettings

FIELD = ("chance", "highest", "lowest", "starter", "apprentice")
TUNABLE = """
from arena import Move, param
CARE = param("care", 0.0, low=0, high=1)
def play(view):
    return Move(max(view.legal), announce=view.rng.random() < CARE)
"""


def pages_of(project):
    client = LiveSite(project.db, SiteSettings(bots=project.folder / "bots")).app.test_client()
    return lambda path: Page(client.get(path.removeprefix("../")).text)


def ranks(project, *choice):
    return {row["bot"]: row["rank"] for row in project.json("ratings", *choice)}


def marks(page):
    """Return what stands after each name on a leaderboard."""
    return dict(row[1].partition(" ")[::2] for row in page.rows if row[0].isdigit())


def listed(pages, path):
    """Return how many games a list has, over all of its pages."""
    count = 0
    while path:
        page = pages(path)
        count += len(page.rows[1:])
        path = next((tag["href"] for _, tag in page.tags if tag.get("rel") == "next"), None)
    return count


@pytest.fixture(scope="module")
def season(tmp_path_factory):
    """A long tournament, a very short one, one on the side, and one with a newcomer."""
    project = InProcess(tmp_path_factory.mktemp("season"))

    def play(seed, deals, *bots):
        quick = ("--trick-limit", 30, "--workers", 1)
        project.run("tournament", *bots, "--deals", deals, "--seed", seed, *quick)

    play("long", 30, *FIELD)
    play("short", 1, *FIELD)
    project.ranks_before = ranks(project)
    play("side", 1, "chance", "lowest")
    play("last", 1, *FIELD, "counter")
    return project


def test_arrows_compare_the_combined_table_with_the_combined_table_before_it(season):
    before, now = season.ranks_before, [bot for bot in ranks(season) if bot in FIELD]
    assert before != ranks(season, "--run", 2)  # or the wrong table would give the same arrows
    page = pages_of(season)("index.html")
    moves = {bot: re.sub("[▼▽]", "-", mark).lstrip("▲△") for bot, mark in marks(page).items()}
    assert [int(moves[bot] or 0) for bot in now] == [
        before[bot] - rank for rank, bot in enumerate(now, 1)
    ]
    assert "moved since Run 2" in page.text


@pytest.mark.parametrize("path", ["index.html", "run/4.html"])
def test_only_a_bot_that_was_never_ranked_is_new_after_a_side_tournament(season, path):
    assert [bot for bot, mark in marks(pages_of(season)(path)).items() if mark == "new"] == [
        "counter"
    ]


def test_a_count_of_games_links_to_a_list_of_that_many(term):
    pages = pages_of(term)
    page = pages("bot/example_ben.html")
    links = [address for address in page.addresses if "opponent=" in address]
    counts = [int(row[-1]) for row in page.rows[-len(links) :]]
    assert [listed(pages, link) for link in links] == counts != []
    assert listed(pages, links[0].replace("counted=1", "")) > counts[0]  # other runs have more


@pytest.mark.parametrize("bot", ["", "example_ada"])
def test_an_opponent_with_the_result_won_lists_only_games_that_the_opponent_lost(
    term, term_games, bot
):
    def fits(game):
        names = [seat.name for seat in game.seats]
        winner = names[game.winners[0]] if len(game.winners) == 1 else "example_ben"
        return "example_ben" in names and winner != "example_ben" and bot in ("", winner)

    path = f"games.html?bot={bot}&opponent=example_ben&result=won"
    assert listed(pages_of(term), path) == sum(map(fits, term_games)) > 0


def test_the_list_and_the_replay_say_which_version_played(term, term_games):
    pages, game = pages_of(term), term_games[-1]
    for path in ("games.html", f"game/{game.id}.html"):
        assert all(bot.version in pages(path).text for bot in game.seats)


def test_a_replay_says_when_it_has_no_output_to_show(term, term_games):
    client = LiveSite(term.db, SiteSettings(include=frozenset({"output"}))).app.test_client()
    for has_output in (True, False):
        game = next(game for game in term_games if bool(game.output) == has_output)
        assert ("no output to show" in client.get(f"game/{game.id}.html").text) != has_output


def test_a_bots_history_draws_each_runs_own_average(term):
    html = LiveSite(term.db, SiteSettings()).app.test_client().get("bot/example_ben.html").text
    rows = html.partition('id="history"')[2].partition("</table>")[0].split("<tr>")[2:]
    lines = [("6 seats" in row, re.search('class="fair" x1="(.*?)%', row)) for row in rows]
    at_six, at_two = ({float(x[1]) for s, x in lines if x and s == six} for six in (True, False))
    assert len(at_six) == len(at_two) == 1 and max(at_six) < max(at_two)


def test_a_tunings_page_shows_the_values_of_the_parameters(project):
    project.bot("mine", TUNABLE)
    quick = ("--trick-limit", 12, "--deals", 20, "--max-deals", 20, "--rounds", 1, "--workers", 1)
    found = project.json("tune", "mine", "--against", "highest", "--seed", "tune", *quick)
    shown = re.search(r"\(tuned\) care=([\d.]+)", pages_of(project)("run/1.html").text)
    assert float(shown[1]) == found["params"]["care"] > 0


@given(
    st.sets(st.lists(st.sampled_from(["a", "b", "_long_common_part_"]), max_size=6).map("".join))
)
def test_different_names_are_never_shortened_to_the_same_text(names):
    assert len(set(short_labels(list(names), 20))) == len(names)


@pytest.mark.parametrize("ending", ["", "_second_assignment"])
def test_long_names_that_start_alike_keep_the_part_that_differs(ending):
    names = [f"introduction_to_programming_{name}{ending}" for name in ("alice", "bob")]
    first, second = short_labels(names, 20)
    assert "alice" in first and "bob" in second and max(len(first), len(second)) <= 20


@pytest.mark.slow
def test_each_cause_has_words_of_its_own_that_quote_no_bot(project):
    project.bot("playless", "SECRET = 1")
    project.write("bots/misconfigured/bot.toml", "SECRET = [")
    project.bot("sleeper", "import time\ntime.sleep(600)")
    project.bot("mute", "def play(view): pass")
    project.bot("reneger", "def play(view): return min(view.hand, key=view.legal.__contains__)")
    project.bot("sound", FIRST)
    project.run("tournament", "--start-time", 4, "--deals", 3, "--seed", "s", "--workers", 1)
    for bot, kind in {
        "playless": "no_play",
        "misconfigured": "manifest",
        "sleeper": "start_time",
        "mute": "not_a_move",
        "reneger": "illegal_move",
    }.items():
        text = pages_of(project)(f"bot/{bot}.html").text
        assert Cause(kind, "").title in text and "SECRET" not in text and "arena check" not in text


def test_a_score_on_a_half_is_rounded_as_in_the_terminal(project):
    project.run("tournament", "lowest", "highest", "--deals", 40, "--seed", 2, "--workers", 1)
    assert "0.463" in project.run("ratings").stdout  # 37 wins in 80 games: 0.4625
    assert [row[3] for row in pages_of(project)("index.html").rows if "lowest" in row] == ["46.3%"]
