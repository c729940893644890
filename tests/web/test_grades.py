"""The site of a grade run, in a folder and live."""

import pytest
from support.in_process import InProcess
from support.web_site import Page, fetch, serving, shown

from arena.web import botpage

SHAKY = "def play(view):\n    assert view.rng.random() > 0.1\n    return view.legal[0]\n"
EXAM = ("grade", "shaky", "chance", "lowest", "--baseline", "chance", "lowest", "--seed", "s")


@pytest.fixture(scope="module")
def regraded(tmp_path_factory):
    """Run 2 plays nothing: it takes over half of the deals of run 1."""
    project = InProcess(tmp_path_factory.mktemp("regraded"))
    project.bot("shaky", SHAKY)
    project.books = [project.json(*EXAM, "--workers", 1, "--deals", deals) for deals in (20, 10)]
    return project


def page(project, path, run):
    project.run("report", "--run", run)
    return Page((project.folder / "site" / path).read_text())


@pytest.mark.parametrize("run", [1, 2])
def test_the_scores_are_those_of_the_gradebook(regraded, run):
    book = regraded.books[run - 1]
    rows = [row for row in page(regraded, "index.html", run).rows if row[0] != "Bot"]
    for baseline, listed in (("chance", rows[:3]), ("lowest", rows[3:])):
        assert sorted((row[0], row[1], int(row[4])) for row in listed) == sorted(
            (row["bot"], shown(row[f"{baseline}_score"]), row["games"] // 2) for row in book
        )
    assert sum(int(row[5]) for row in rows) == sum(row["faults"] for row in book) > 0


def test_a_baseline_that_met_itself_is_named_as_its_rival(regraded):
    text = " ".join(page(regraded, "bot/chance.html", 1).text.split())
    assert "against chance Game" in text and "against Game" not in text


def test_there_is_no_head_to_head_page(regraded):
    assert "Head to head" not in page(regraded, "index.html", 1).text
    assert not (regraded.folder / "site/versus.html").exists()


def test_a_bot_that_did_not_have_to_play_again_keeps_its_time(regraded):
    assert "slowest" in page(regraded, "bot/shaky.html", 2).text


def test_a_page_says_that_its_faults_are_partial_and_private(regraded, monkeypatch):
    monkeypatch.setattr(botpage, "FAULTS_READ", 3)
    faults = next(row["faults"] for row in regraded.books[0] if row["bot"] == "shaky")
    text = page(regraded, "bot/shaky.html", 1).text
    assert f"latest 3 faults, out of {faults}." in text
    assert "--include tracebacks" in text


def test_the_server_shows_the_same(regraded):
    with serving(regraded) as address:
        assert Page(fetch(address).text).rows == page(regraded, "index.html", 2).rows
        assert "Crashed with AssertionError" in fetch(address, "bot/shaky.html").text
