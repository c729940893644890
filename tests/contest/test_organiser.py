"""The organiser's commands, and what the site then says. No server runs."""

import json

import pytest
from support.contests import Unstaffed, fill_in
from support.in_process import project_in_process  # noqa: F401

from arena.cli.console import Console
from arena.contest import host, store
from arena.contest.settings import Settings
from arena.game.rules import FAMILY
from arena.records.limits import Limits


def invited(project, roster, *options):
    project.write("class.csv", roster)
    return project.json("contest", "invite", "--roster", "class.csv", *options)


def test_set_and_announce_reach_an_open_page(project):
    browser = Unstaffed(project.folder, house=("counter",)).app.test_client()
    seen = {browser.get("/fingerprint").text}
    for command in (
        ("set", "--title", "<Cup>"),
        ("set", "--closes", "2099-01-02 03:04 UTC"),
        ("announce", "Tea <at> 5"),
    ):
        project.run("contest", *command)
        seen.add(browser.get("/fingerprint").text)
    page = browser.get("/").text
    assert len(seen) == 4 and "&lt;Cup&gt;" in page and "Tea &lt;at&gt; 5" in page
    assert "2099-01-02 03:04 UTC" in page
    assert "restart" in project.run("contest", "set", "--port", 9000).stderr
    with store.open_contest(project.db) as db:
        assert (store.load(db).settings.title, store.load(db).settings.house) == (
            "<Cup>",
            ("counter",),
        )


def test_the_leaderboard_says_who_it_is_waiting_for(project):
    contest = Unstaffed(project.folder, house=("counter",))
    page = contest.app.test_client().get("/index.html").text
    assert "waiting for more bots" in page and "Not rated yet: <bdi>counter" in page
    assert "Entries are open" in page


def test_a_stored_contest_keeps_its_clock_and_the_organiser_is_told_what_it_can_show(project):
    with Unstaffed(project.folder).opened() as db:
        store.change(db, settings=Settings(limits=Limits(game_time=10), max_time=3600, workers=2))
    assert "too few games" in project.run("contest", "set").stderr
    said = project.run("contest", "set", "--game-time", 1, "--max-time", "8h").stderr
    assert "up to 8 hours" in said and "0.03" in said


def test_final_asks_before_it_closes_entries(project, monkeypatch):
    contest = Unstaffed(project.folder)
    monkeypatch.setattr(Console, "confirm", lambda *_: False)
    assert "still open" in project.run("contest", "final", "--max-time", 5, status=1).stderr
    with contest.opened() as db:
        assert store.load(db).settings == Settings()


@pytest.mark.parametrize("command", [("invite", "Ann"), ("set",), ("announce", "x")])
def test_a_mistyped_database_is_not_created(project, command):
    said = project.run("contest", *command, "--db", "reslts/arena.db", status=1).stderr
    assert "holds no contest" in said and not (project.folder / "reslts").exists()


def test_a_roster_invites_a_student_whose_name_somebody_has_taken(project):
    fill_in(
        Unstaffed(project.folder, join_code="x").app.test_client(),
        "/join",
        name="Ann Lee",
        code="x",
    )
    long = "Maria de los Angeles Fernandez Gutierrez"
    rows = invited(project, f"name,email\nAnn Lee,ann@example.org\n{long},m@example.org\n")
    assert [(row["name"], row["email"]) for row in rows] == [
        ("Ann Lee 2", "ann@example.org"),
        (long, "m@example.org"),
    ]
    assert all(row["link"].endswith(f"/enter#{row['token']}") for row in rows)


def test_a_roster_invites_only_new_people_when_it_gains_or_loses_its_ids(project):
    first = invited(project, "name\nAnn Lee\nAnn Lee\nBo Wu\n")
    assert [row["name"] for row in first] == ["Ann Lee", "Ann Lee 2", "Bo Wu"]
    project.run("contest", "revoke", "Bo Wu")
    second = invited(project, "name,id\nCy <b>,4\nAnn Lee,1\nAnn Lee,2\nBo Wu,3\n")
    assert [(row["name"], row["id"]) for row in second] == [("Cy b", "4")]
    assert invited(project, "name\nAnn Lee\nAnn Lee\nBo Wu\nCy <b>\n") == []
    assert [row["id"] for row in invited(project, "name,id\nAnn Lee,9\nAnn Lee,2\n")] == ["9"]
    assert json.dumps(project.json("contest", "entrants")).count("revoked") == 1


def test_a_roster_can_be_given_its_encoding(project):
    name = "Иван Петров"
    roster = f"name,id\n{name},1\n".encode("cp1251")
    assert invited(project, roster, "--encoding", "cp1251")[0]["name"] == name


def test_a_restart_with_a_trick_limit_keeps_the_stored_rules(project, monkeypatch):
    monkeypatch.setattr(host, "serve", lambda _, __, close, ___: close())
    for options in (("--rules", "family"), ("--trick-limit", 50), ()):
        project.run("contest", "serve", "--port", 0, *options)
    with store.open_contest(project.db) as db:
        assert store.load(db).settings.rules.options() == FAMILY.options() | {"trick_limit": 50}


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (("serve", "--sandbox", "off"), 2, "strict"),
        (("serve", "--closes", "2001-01-01 12:00"), 1, "has passed"),
        (("serve", "--house", "nobody"), 1, "--house"),
        (("serve", "--public-url", "https://example.org/cup"), 1, "without a path"),
        (("final",), 1, "holds no contest"),
        (("invite", "Ann", "<i>"), 1, "cannot be a name"),
    ],
)
def test_an_organisers_mistake_is_named(project, arguments, status, words):
    assert words in project.run("contest", *arguments, status=status).stderr
