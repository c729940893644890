"""What the manual promises of every command: its formats, `--run`, and a bot's versions."""

import csv
import io

import pytest
from support.in_process import InProcess
from support.project import FIRST, LAST, Project
from support.web_site import Page, fetch, serving

QUICK = ("--workers", 1, "--seed", "s")


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    """Run 1 has `mine@old` and `lowest`. Run 2 has today's `mine` and `highest`."""
    project = InProcess(tmp_path_factory.mktemp("edited"))
    project.bot("mine", FIRST)
    project.run("tournament", "mine", "lowest", "--deals", 2, "--label", "first", *QUICK)
    project.run("tag", "mine", "old")
    project.bot("mine", LAST)
    project.run("tournament", "mine", "highest", "--deals", 3, *QUICK)
    return project


@pytest.mark.parametrize(
    ("command", "column"),
    [
        (("tournament", "--resume"), "rating"),
        (("compare", "mine", "lowest", "--max-deals", 2, "--db", "other.db", *QUICK), "verdict"),
        (("games",), "winners"),
        (("runs",), "label"),
        (("bots",), "version"),
        (("doctor",), "layer"),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else "",
)
def test_csv_is_one_table_and_nothing_else(edited, command, column):
    header, *rows = csv.reader(io.StringIO(edited.run(*command, "--format", "csv").stdout))
    assert column in header
    assert {len(row) for row in rows} == {len(header)}


def test_a_run_is_chosen_by_its_label(edited):
    assert sorted(game["id"] for game in edited.json("games", "--run", "first")) == [1, 2, 3, 4]
    assert "lowest" not in edited.run("versus").stdout
    assert "lowest" in edited.run("versus", "--run", "first").stdout
    with serving(Project(edited.folder), "--run", "first") as address:
        shown = Page(fetch(address).text).text
    assert "lowest" in shown and "highest" not in shown


@pytest.mark.parametrize("form", ["old", "prev", "version"])
def test_an_earlier_version_can_be_named_wherever_a_bot_is(edited, form):
    (version,) = (row["version"] for row in edited.json("bots") if row["tags"] == ["old"])
    old = f"mine@{version if form == 'version' else form}"
    listed = edited.json("games", "--bot", old, "--run", "first")
    assert len(listed) == 4
    assert edited.json("games", "--bot", old, "--run", 2) == []
    assert version in edited.run("versus", old, "--run", "first").stdout
    assert version in edited.run("debug", 1, "--bot", old).stdout


def test_an_earlier_version_can_be_checked_played_against_and_a_baseline(project):
    project = InProcess(project.folder)
    project.bot("mine", FIRST)
    project.run("tag", "mine", "old")
    project.bot("mine", "raise SystemExit('the edit must not be loaded')")
    assert {step["status"] for step in project.json("check", "mine@old", "--games", 2)} == {"ok"}
    assert "mine" in project.run("play", "mine@old", input="q\n").stdout
    (row,) = project.json("grade", "lowest", "--baseline", "mine@old", "--deals", 2, *QUICK)
    assert (row["bot"], row["status"]) == ("lowest", "ok")
