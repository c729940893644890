"""The static site: what it says, what it keeps private, and how it treats its folder."""

import json
import re
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from support.in_process import project_in_process  # noqa: F401
from support.project import faults
from support.web_site import NASTY, NASTY_SHOWN, SECRETS, SHOUT_SHOWN, Page, shown

from arena.errors import ArenaError
from arena.records.causes import Cause
from arena.records.files import DRAFT_PREFIX
from arena.web import botpage
from arena.web import folder as folders
from arena.web.addresses import bot_path
from arena.web.report import write_report
from arena.web.settings import PRIVATE, SiteSettings

MOVE = re.compile(r" (new|[▲▼△▽]\d+)$")


@pytest.fixture(scope="module")
def site(school, tmp_path_factory):
    out = tmp_path_factory.mktemp("public") / "new" / "site"
    done = school.run("report", "--out", out)
    assert done.stdout == f"{(out / 'index.html').as_uri()}\n"
    assert "--include tracebacks" in done.stderr
    return out


@pytest.fixture(scope="module")
def games(school):
    return {game["id"]: game for game in school.games("--run", 3)}


@pytest.fixture
def build(school, tmp_path):
    def build(*include, **settings):
        write_report(school.db, tmp_path, SiteSettings(include=frozenset(include), **settings))
        return tmp_path

    return build


def read(site, path):
    return Page((site / path).read_text())


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


def revealed(site):
    everything = b"".join(contents(site).values()).decode()
    return {secret for kind in SECRETS.values() for secret in kind if secret in everything}


def test_the_leaderboard_is_that_of_arena_ratings(school, site):
    rows = [row for row in read(site, "index.html").rows if row[0].isdigit()]
    assert [(row[0], MOVE.sub("", row[1]), row[3], row[6], row[8]) for row in rows] == [
        (
            str(row["rank"]),
            row["bot"].replace("\x1b", "\\x1b"),
            shown(row["score"]),
            f"{row['rating']:.2f}",
            str(row["faults"]),
        )
        for row in school.json("ratings")
    ]


def test_the_heat_map_reads_from_row_to_column(site, games):
    (_, *columns), *rows = read(site, "versus.html").rows
    met = [g for g in games.values() if {s["bot"] for s in g["seats"]} == {"plain", NASTY}]
    points = sum(g["points"][[s["bot"] for s in g["seats"]].index("plain")] for g in met)
    row = next(row for row in rows if row[0].endswith("plain"))
    assert columns == [row[0] for row in rows]
    column = next(n for n, heading in enumerate(columns, 1) if NASTY_SHOWN[:10] in heading)
    assert row[column] == f"▲ {shown(points / len(met))}"


def test_bots_that_cannot_play_are_listed_with_the_cause(site):
    text = read(site, "index.html").text
    assert f"typo Benched {Cause('load_failed', '', 'ImportError').title}." in text
    assert f"hollow Benched {Cause('unreadable', '').title}." in text


def test_every_link_leads_to_a_file_of_the_site(site):
    reached = set()
    for path in site.rglob("*.html"):
        for address in read(site, path).addresses:
            assert re.fullmatch(r"(\.\./)?[\w/.-]*(#[\w=-]+)?", address, re.ASCII), address
            target, _, _ = address.partition("#")
            reached.add((path.parent / target).resolve() if target else path)
    assert reached == {site / path for path in contents(site)} - {site / folders.LIST}
    assets = b"".join(contents(site / "assets").values())
    assert not re.search(rb"fetch\(|url\(|@import", assets)


def test_the_games_to_watch_have_the_results_that_they_are_listed_with(site, games):
    html = (site / "bot/plain.html").read_text()
    listed = re.findall(r'game/(\d+)\.html"><span class="tag (\w+)"', html)
    assert Counter(result for _, result in listed) == {"lost": 3, "won": 3}
    for id, result in listed:
        game = games[int(id)]
        seat = [seat["bot"] for seat in game["seats"]].index("plain")
        assert game["points"][seat] == (result == "won")


def test_faults_are_counted_by_cause_and_link_to_their_move(site, games):
    html = (site / bot_path(NASTY)).read_text()
    listed = re.findall(r'(\d+) times?</span> ([\w ]+) <a href="\S+?(\d+)\.html#move=(\d+)', html)

    def cause(fault):
        if fault["kind"] == "illegal":
            return Cause("not_a_move", "").title
        return "Crashed with KeyError" if "KeyError" in fault["detail"] else "Crashed"

    expected = Counter(map(cause, faults(games.values(), NASTY)))
    assert len(expected) == 3
    assert {title: int(count) for count, title, _, _ in listed} == expected
    for _, title, id, move in listed:
        assert cause(games[int(id)]["events"][int(move) - 1]) == title


def test_past_the_limit_the_page_says_that_its_counts_are_partial(build, games, monkeypatch):
    monkeypatch.setattr(botpage, "FAULTS_READ", 5)
    text = read(build(), bot_path(NASTY)).text
    assert f"latest 5 faults, out of {len(faults(games.values(), NASTY))}." in text
    assert sum(map(int, re.findall(r"(\d+) times? ", text))) == 5


def test_nothing_private_is_published_by_default(school, site):
    assert revealed(site) == set()
    everything = b"".join(contents(site).values())
    with closing(sqlite3.connect(school.db)) as db:
        streams = [stream for (stream,) in db.execute("SELECT stream FROM tables")]
    assert streams and not any(s in everything or s.hex().encode() in everything for s in streams)
    assert str(school.folder).encode() not in everything


@pytest.mark.parametrize("kind", PRIVATE)
def test_each_include_reveals_its_own_kind_alone(build, kind):
    assert revealed(build(kind)) == set(SECRETS[kind])


def test_only_the_seeds_of_the_games_on_show_are_revealed(build):
    assert "OTHER-SEED" not in read(build("seed"), "run/1.html").text
    assert "OTHER-SEED" in read(build("seed", run="1"), "run/1.html").text


def test_what_bots_and_users_wrote_stays_text(school, tmp_path):
    done = school.run("report", "--out", tmp_path, "--include", "all", "--title", "<i>7b")
    assert "Warning: everyone" in done.stderr
    for path in tmp_path.rglob("*.html"):
        assert "\x1b" not in path.read_text()
        tags = read(tmp_path, path).tags
        assert not any(tag == "i" for tag, _ in tags)
        scripts = [attrs for tag, attrs in tags if tag == "script"]
        assert all("src" in attrs or attrs.get("id") == "game" for attrs in scripts)
    text = read(tmp_path, bot_path(NASTY)).text
    assert NASTY_SHOWN in text and SHOUT_SHOWN in text and "<i>7b" in text


@pytest.mark.parametrize("choice", [("--run", 1), ("--rules", "family"), ("--players", 4)])
def test_another_tournament_can_be_chosen(school, tmp_path, choice):
    school.run("report", "--out", tmp_path, *choice)
    assert "family rules 4 seats 4 bots 40 games" in read(tmp_path, "index.html").text
    replays = [int(path.stem) for path in (tmp_path / "game").iterdir()]
    assert replays and max(replays) <= 40


def test_a_bot_that_is_left_out_appears_nowhere(build):
    site = build(*PRIVATE, without=("李 silent",))
    assert not any(b"silent" in content for content in contents(site).values())


def test_two_versions_of_a_bot_get_a_page_each(build):
    assert len(list(build(all_versions=True).glob("bot/plain-*.html"))) == 2


def test_without_results_nothing_is_written(project):
    assert "Run `arena tournament`" in project.run("report", status=1).stderr
    assert list(project.folder.iterdir()) == []


def test_a_new_report_leaves_nothing_of_the_old_one_and_all_other_files(build, site, tmp_path):
    own = {"CNAME": b"mine", "game/notes.html": b"mine too", ".git/HEAD": b"ref"}
    for path, content in own.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_bytes(content)
    build(*PRIVATE, run="1")
    assert contents(build()) == contents(site) | own


def test_an_interrupted_report_is_repaired_by_the_next(build, site, monkeypatch):
    build(*PRIVATE)
    write = folders.write_whole

    def until_the_replays(path, content):
        if path.parent.name == "game":
            path.with_name(f"{DRAFT_PREFIX}0").write_bytes(content)  # as SIGKILL would leave it
            raise KeyboardInterrupt
        write(path, content)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(folders, "write_whole", until_the_replays)
        build(*PRIVATE, run="1")
    assert contents(build()) == contents(site)


@pytest.mark.parametrize(
    ("earlier", "path", "content", "complaint"),
    [
        (False, "index.html", "mine", "is not from an earlier report"),
        (False, "bot", "mine", "is not a plain folder"),
        (True, "runs.html", "edited", "was edited"),
        (True, folders.LIST, "{", "is damaged"),
        (True, folders.LIST, json.dumps({"../other.html": []}), "is damaged"),
    ],
)
def test_a_file_in_the_way_stops_the_report_before_any_change(
    tmp_path, earlier, path, content, complaint
):
    if earlier:
        folders.publish(tmp_path, {"index.html": b"old", "runs.html": b"old"})
    (tmp_path / path).write_text(content)
    before = contents(tmp_path)
    with pytest.raises(ArenaError, match=complaint):
        folders.publish(tmp_path, {"index.html": b"new", "bot/a.html": b"new"})
    assert contents(tmp_path) == before


def test_nothing_is_written_through_a_link(tmp_path):
    out, elsewhere = tmp_path / "out", tmp_path / "elsewhere"
    out.mkdir()
    elsewhere.mkdir()
    (out / "bot").symlink_to(elsewhere)
    (out / "index.html").symlink_to(elsewhere / "index.html")
    for path in ("bot/a.html", "index.html"):
        with pytest.raises(ArenaError, match="Nothing was changed"):
            folders.publish(out, {path: b"new"})
    assert contents(elsewhere) == {}


def test_out_must_be_a_folder(school, tmp_path):
    (tmp_path / "file").write_text("mine")
    assert "is a file" in school.run("report", "--out", tmp_path / "file", status=1).stderr
    assert (tmp_path / "file").read_text() == "mine"
