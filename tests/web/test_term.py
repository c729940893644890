"""The site of a whole term: each run's own page, progress, and pseudonyms."""

import csv
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.project import Project
from support.web_site import WEEKS, Page, shown

from arena.classroom.pseudonyms import KEY_FILE, pseudonyms
from arena.web import gamelist, state
from arena.web.app import LiveSite
from arena.web.settings import SiteSettings

KEY = "0123456789abcdef" * 2  # pseudonyms break ties in the choice of the games that a site shows
RELEASED = Path(__file__).parents[1] / "support/released/format-1/arena.db"


@pytest.fixture(scope="module")
def site(term, tmp_path_factory):
    out = tmp_path_factory.mktemp("term")
    term.run_here("report", "--out", out)
    return lambda path: Page((out / path).read_text())


@pytest.fixture
def copy(term, tmp_path):
    return Project(shutil.copytree(term.folder, tmp_path / "copy"))


def live(project, **settings):
    served = LiveSite(project.db, SiteSettings(bots=project.folder / "bots", **settings))
    return served.app.test_client()


def ranked(page):
    return [row for row in page.rows if row[0].isdigit()]


@pytest.mark.parametrize("run", [1, 2, 3, 4])
def test_a_tournaments_page_is_arena_ratings_of_that_run(term, site, run):
    expected = [
        [
            *(str(row["rank"]), row["bot"], shown(row["score"])),
            f"{shown(row['score_low'])[:-1]}–{shown(row['score_high'])}",  # noqa: RUF001
            *(f"{row['rating']:.2f}", str(row["games"]), str(row["faults"])),
        ]
        for row in term.json("ratings", "--run", run)
    ]
    for page in (site(f"run/{run}.html"), Page(live(term).get(f"run/{run}.html").text)):
        assert [[r[0], r[1].split()[0], r[3], *r[5:]] for r in ranked(page)] == expected


def test_the_first_page_says_which_runs_it_pools(site):
    assert re.search(
        r"The bots of Run 4 · week3 .* games from runs 1, 2, 4", site("index.html").text
    )
    assert "code" not in site("index.html").text and "`" not in site("index.html").text
    assert "from run" not in site("run/4.html").text


def test_a_regrades_page_holds_the_whole_gradebook(term, site):
    assert "example_cy Benched" in site("run/5.html").text
    rows = [row for row in site("run/6.html").rows if row[0].startswith("example")]
    book = (term.folder / "grades.csv").read_text(encoding="utf-8-sig").splitlines()
    assert {row[0]: row[1] for row in rows} == {
        row["bot"]: shown(float(row["chance_score"])) for row in csv.DictReader(book)
    }
    assert len(rows) == 4


def test_a_comparisons_page_has_the_words_of_the_terminal(copy, site):
    again = ("compare", "example_ada", "example_ada@prev", "--max-deals", 60, "--seed", "c")
    said = " ".join(copy.run_here(*again, "--workers", 1).stdout.split())
    assert "is better than" in said and said in site("run/7.html").text
    assert "Run 8 Comparison, example_ada and example_ben" in site("runs.html").text


def test_a_bots_history_is_in_the_order_of_time(site):
    rows = [row for row in site("bot/example_ada.html").rows if row[0].startswith("Run ")]
    assert [int(row[0].split()[1]) for row in rows] == [1, 2, 3, 4, 5, 7, 8, 9]
    assert "edited" in rows[1][0] and "edit undone" in rows[3][0]
    assert rows[2][1].startswith("Played only against the challenger, counter")
    assert "grade, against chance" in rows[4][0]
    benched = [row[:2] for row in site("bot/example_cy.html").rows if "week3" in row[0]]
    assert benched[0][1].startswith("Benched")


def test_progress_has_each_weeks_own_figures_and_no_gauntlet(term, site):
    (_, *columns), *rows = site("progress.html").rows
    assert columns == [f"Run {run} · {label}" for label, run in WEEKS.items()]
    for column, run in enumerate(WEEKS.values(), 1):
        rated = term.json("ratings", "--run", run)
        expected = {row["bot"]: f"{row['rank']} {shown(row['score'])}" for row in rated}
        assert {row[0]: row[column] for row in rows} == {"example_cy": "Benched"} | expected


def test_a_chart_rises_and_falls_with_the_bot(site):
    tags = site("bot/example_ada.html").tags
    lines = [attrs["d"] for _, attrs in tags if attrs.get("class") == "line"]
    assert len(lines) == 2
    for line in lines:
        first, second, third = map(float, re.findall(r" ([\d.]+)", line))
        assert first < second > third  # further down while it forgot to call


def test_the_leaderboard_shows_who_moved(term, site):
    then, now = ({r["bot"]: r["rank"] for r in term.json("ratings", "--run", n)} for n in (1, 2))
    moves = {row[1].split()[0]: row[1].partition(" ")[2] for row in ranked(site("run/2.html"))}
    for bot, move in moves.items():
        assert int(re.sub("[▼▽]", "-", move).lstrip("▲△") or 0) == then[bot] - now[bot]
    assert moves["example_ada"]
    assert ranked(site("run/4.html"))[-1][:2] == ["3", "example_crash"]  # last, as it was


def test_an_unfinished_run_says_so_wherever_it_is_shown(copy):
    with closing(sqlite3.connect(copy.db)) as db, db:
        db.execute("UPDATE runs SET finished = NULL, game_time = 2.5 WHERE id IN (4, 6, 7)")
    client = live(copy)
    overviews = ("index", "versus", "progress", "runs")
    for path in (*overviews, "run/4", "run/6", "run/7", "bot/example_ben"):
        assert "not finished" in Page(client.get(f"{path}.html").text).text.lower(), path
    assert "Time bank for a game 2.5 s" in Page(client.get("run/4.html").text).text


def test_bots_that_have_not_played_are_named(copy):
    exam = ("--baseline", "lowest", "--deals", 100_000, "--max-time", 0.01, "--workers", 1)
    copy.run_here("grade", *exam)
    rows = Page(live(copy).get("run/10.html").text).rows
    listed = {row[0].split()[0]: row[1] for row in rows if row[0].startswith("example")}
    assert len(listed) == 4 and "This bot has no rated games yet." in listed.values()


def test_a_report_holds_only_the_latest_runs_and_the_server_all(copy, monkeypatch):
    monkeypatch.setattr(state, "RUNS_OF_A_KIND", 1)
    copy.run_here("report")
    assert {path.stem for path in copy.folder.glob("site/run/*")} == {"4", "6", "9"}
    for path in copy.folder.glob("site/**/*.html"):
        for address in Page(path.read_text()).addresses:
            assert (path.parent / address.partition("#")[0]).exists(), (path, address)
    assert len(ranked(Page(live(copy).get("run/1.html").text))) == 4


def test_a_site_of_one_run_keeps_later_runs_and_grades_out(copy):
    copy.run_here("report", "--run", "week2")
    assert {path.stem for path in copy.folder.glob("site/run/*")} == {"1", "2"}
    assert live(copy, run="week2").get("run/5.html").status_code == 404


def test_every_released_address_answers_for_a_released_database(project):
    project.write("results/arena.db", RELEASED.read_bytes())
    project.run_here("report")
    client, bot = live(project), project.json("ratings")[0]["bot"]
    for path in ("index", "versus", "runs", "games", f"bot/{bot}", "run/1"):
        assert (project.folder / "site" / f"{path}.html").is_file()
        assert client.get(f"{path}.html").status_code == 200
    for path in ("/", "fingerprint", "game/1.html", f"games.html?bot={bot}&result=won&before=9"):
        assert client.get(path).status_code == 200
    assert 'id="run-1"' in client.get("runs.html").text


def test_pseudonyms_leave_no_real_name_in_a_report(copy, site):
    copy.run_here("tag", "example_ada", "example-best")
    copy.run_here("report")
    copy.run_here("report", "--pseudonyms")
    for path in copy.folder.glob("site/**/*.*"):
        assert "example_" not in f"{path.name} {path.read_text()}", path
        assert "example-best" not in path.read_text()
    pseudonym = pseudonyms(copy.folder / "bots")
    hidden = Page((copy.folder / "site/index.html").read_text())
    assert ranked(hidden) == [
        [row[0], re.sub(r"\w+", lambda name: pseudonym(name[0]), row[1], count=1), *row[2:]]
        for row in ranked(site("index.html"))
    ]
    assert (copy.folder / f"site/bot/{pseudonym('example_ada')}.html").is_file()


def test_the_server_knows_only_pseudonyms(copy):
    copy.write(f"bots/{KEY_FILE}", KEY)
    client, ada = live(copy, pseudonyms=True), pseudonyms(copy.folder / "bots")("example_ada")
    paths = ["/", "versus.html", "progress.html", "runs.html", "games.html?result=fault"]
    paths += [f"bot/{ada}.html", f"games.html?bot={ada}", *(f"run/{n}.html" for n in range(1, 10))]
    paths += [f"game/{number}.html" for number in range(1, 10)]
    for path in paths:
        response = client.get(path)
        assert response.status_code == 200 and "example_" not in response.text, path
    listed = Page(client.get(f"games.html?bot={ada}").text).rows[1:]
    assert listed and all(ada in row[1] for row in listed)
    assert "No games were found" in client.get("games.html?bot=example_ada").text
    assert client.get("bot/example_ada.html").status_code == 404


def test_the_server_numbers_a_pseudonyms_games_as_a_report_does(copy, monkeypatch):
    """Stored ids follow the order of the real names."""
    monkeypatch.setattr(gamelist, "GAMES_PER_PAGE", 4)
    copy.write(f"bots/{KEY_FILE}", KEY)
    copy.run_here("report", "--pseudonyms")
    _, *reported = Page((copy.folder / "site/games.html").read_text()).rows
    assert [row[0] for row in reported] == [f"Game {n + 1}" for n in range(len(reported))]
    client = live(copy, pseudonyms=True)

    def pages(address, direction):
        while address:
            page = Page(client.get(address).text)
            yield page.rows[1:]
            address = next((a["href"] for _, a in page.tags if a.get("rel") == direction), None)

    assert [row for rows in pages("games.html", "next") for row in rows] == reported[::-1]
    assert [row for rows in pages("games.html?after=0", "prev") for row in rows[::-1]] == reported
    beyond = client.get(f"game/{len(reported) + 1}.html")
    assert beyond.status_code == 404 and f"from 1 to {len(reported)}." in beyond.text
    assert len(copy.games()) > len(reported) > 8


def test_opponents_with_equal_scores_are_not_listed_by_their_real_names(project):
    names = [f"student{number}" for number in range(8)]
    for name in names:
        project.bot(name, "def play(view):\n    return view.legal[0]\n")
    project.bot("crasher", "def play(view):\n    return 1 / 0\n")
    project.run("tournament", "--deals", 1, "--seed", "s")
    pseudonym = pseudonyms(project.folder / "bots")
    page = live(project, pseudonyms=True).get(f"bot/{pseudonym('crasher')}.html").text
    listed = page.partition('id="opponents"')[2]
    shown_as = [pseudonym(name) for name in names]
    assert sorted(shown_as, key=listed.index) == sorted(shown_as)


def test_pseudonyms_refuse_a_bots_own_text_and_the_seed(copy):
    done = copy.run("report", "--pseudonyms", "--include", "all", status=1)
    assert "cannot be used with --include output, seed, source, tracebacks" in done.stderr
    assert "real names" in copy.run("report", "--pseudonyms", "--include", "seed", status=1).stderr
    assert not (copy.folder / "site").exists()
