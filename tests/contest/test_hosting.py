"""Whole contests, through the real commands."""

import json
import re
import shlex
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from hashlib import sha256
from urllib.parse import urlsplit

import contest_load
import pytest
import urllib3
from hosted_contest import HostedContest
from loopback_cluster import Cluster
from msgspec import structs
from support.contests import SHORT_GAMES, zipped
from support.project import FIRST, LAST, Project, comparable, is_alive, wait_until

from arena import api, system
from arena.contest import host, store
from arena.contest.client import Client
from arena.contest.store import retention
from arena.game.rules import FAMILY
from arena.web.server import connection_limit

HANGS = "def play(view):\n    while True: pass"
# Until then it is the equal of `chance`, which keeps the ladder playing it.
DIES_ON_CUE = """import os
def play(view):
    if os.path.exists({cue!r}):
        os._exit(3)
    return view.rng.choice(view.legal)
"""


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    options = ("--house", "counter", "--house", "chance", "--max-upload", 1, "--move-time", 0.2)
    with HostedContest(tmp_path_factory.mktemp("contest"), *options, *SHORT_GAMES) as hosted:
        hosted.invite("Ann Lee", "bob", "cy", "di")
        yield hosted
        said = hosted.log.read_text() + hosted.db.with_suffix(".log").read_text()
    assert "has stopped" not in said and not any(map(said.__contains__, hosted.tokens.values()))


def submit(project, hosted, who, *arguments, status=0):
    token = {"ARENA_TOKEN": hosted.tokens.get(who, who)}
    return project.run("submit", *arguments, "--to", hosted.url, env=token, status=status)


def test_a_typo_leaves_the_last_good_version_playing_and_a_new_one_is_compared(hosted, project):
    project.bot("mine", FIRST)
    first = json.loads(submit(project, hosted, "Ann Lee", "mine", "--format", "json").stdout)
    hosted.rated(first)
    project.bot("mine", "def play(view):\n    return view.legl[0]\n")
    said = submit(project, hosted, "Ann Lee", "mine", status=1)
    assert "FAILED  answers" in said.stdout and "fix" in said.stdout and "legl" in said.stderr
    assert hosted.ladder()["Ann Lee"]["version"] == first["version"]

    project.write("bots/two/bot.py", "from helper import play")
    project.write("bots/two/helper.py", LAST)
    last = json.loads(submit(project, hosted, "Ann Lee", "two", "--format", "json").stdout)
    hosted.rated(last)
    assert hosted.verdict("Ann Lee", first["id"])["status"] == "replaced"
    wait_until(lambda: hosted.verdict("Ann Lee", last["id"])["against_last"]["result"], every=0.2)
    page = hosted.ask("me", "Ann Lee").data.decode()
    assert f"Better than upload {first['id']}" in page and "Left the ladder at rank" in page


def test_a_benched_version_gives_way_to_the_last_good_one(hosted, tmp_path):
    good, bad = hosted.submit("bob", FIRST), hosted.submit("bob", HANGS)
    assert bad["status"] == "rejected"
    sly = hosted.submit("bob", DIES_ON_CUE.format(cue=str(tmp_path / "cue")))
    assert sly["status"] == "active"
    (tmp_path / "cue").touch()
    wait_until(lambda: hosted.verdict("bob", sly["id"])["status"] == "rejected", every=0.2)
    assert "benched" in hosted.verdict("bob", sly["id"])["cause"]
    hosted.rated(good)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.zip", zipped({"bot.py": FIRST, "../out.py": "x"}), "leads out"),
        ("a.zip", zipped({"bot.py": FIRST, "data.bin": bytes(70 << 20)}), "MB"),
        ("a.zip", zipped({"bot.py": FIRST})[:40], "No bot could be made"),
        ("essay.pdf", b"%PDF-1.4", "No bot could be made"),
    ],
    ids=["path", "bomb", "cut", "pdf"],
)
def test_an_upload_that_is_no_bot_is_rejected_with_its_cause(hosted, name, content, words):
    verdict = hosted.submit("cy", content, name)
    assert verdict["status"] == "rejected" and words in verdict["cause"]


def test_a_far_too_large_upload_still_gets_its_answer(hosted):
    answer = hosted.send("cy", bytes(40 << 20))
    assert (answer.status, "1 MB" in answer.json()["error"]) == (413, True)


def test_submit_names_what_is_wrong_with_a_token_or_an_address(hosted, project):
    assert "ARENA_TOKEN" in submit(project, hosted, "", "chance", status=1).stderr
    assert "token is wrong" in submit(project, hosted, "abc", "chance", status=1).stderr
    bare = project.run_here("submit", "chance", "--to", "example.org", status=1)
    assert "--to must be" in bare.stderr


def test_a_revoked_entrant_leaves_the_ladder_and_returns_to_new_deals(hosted):
    organiser = Project(hosted.folder)
    entered = hosted.submit("di", LAST)
    hosted.rated(entered)
    organiser.run("contest", "revoke", "di")
    wait_until(lambda: "di" not in hosted.ladder(), every=0.1)
    hosted.invite("di")
    hosted.rated(entered)
    ((tables, streams),) = hosted.query("SELECT count(*), count(DISTINCT stream) FROM tables")
    assert tables == streams > hosted.query("SELECT count(*) FROM run_tables")[0][0]


def test_practice_and_fetch_bring_an_entrant_their_own_games_and_nothing_else(hosted, project):
    hosted.invite("fay", "gil")
    talker = "def play(view):\n    print('SAYS {}')\n    return view.rng.choice(view.legal)"
    hosted.submit("gil", talker.format("gil"))
    project.bot("mine", talker.format("fay"))
    tried = submit(project, hosted, "fay", "mine", "--practice", "counter", "--format", "json")
    result = json.loads(tried.stdout)
    assert result["games"] == 400 and result["low"] < result["score"] < result["high"] < 0.5
    assert "It has rank" in submit(project, hosted, "fay", "mine", "--wait", 120).stdout

    def fetch():
        token = {"ARENA_TOKEN": hosted.tokens["fay"]}
        return project.json("fetch", "--from", hosted.url, env=token)[0]["games"]

    fetched, games = fetch() + fetch(), project.games()
    assert fetched == len(games) == len(set(comparable(games))) > 0
    assert all("fay" in {seat["bot"] for seat in game["seats"]} for game in games)
    stored = project.db.read_bytes()
    assert b"SAYS fay" in stored and b"SAYS gil" not in stored and b"def play" not in stored
    assert not any(stream in stored for (stream,) in hosted.query("SELECT stream FROM tables"))
    longest = max(games, key=lambda game: len(game["events"]))["id"]
    assert "SAYS fay" in project.run_here("replay", longest).stdout
    again = project.run_here("debug", longest, "--bot", "mine").stdout
    assert "Trick" in again and "CHANGED" not in again  # so it got the same random numbers
    assert next(api.decisions(bot="fay", db=project.db)).bot == "fay"
    project.run_here("tournament", "counter", "chance", "--deals", 1)
    for name in ("fay", "gil"):
        Project(hosted.folder).run_here("contest", "revoke", name)


def test_one_client_with_many_slow_connections_keeps_nobody_out(hosted):
    address = urlsplit(hosted.url)
    with ExitStack() as held:
        for _ in range(connection_limit() + 20):
            slow = held.enter_context(socket.create_connection((address.hostname, address.port)))
            slow.sendall(b"GET / HTTP/1.1\r\n")
        assert urllib3.request("GET", hosted.url, timeout=20, retries=False).status == 200


def test_connections_fit_the_limit_on_open_files(monkeypatch):
    monkeypatch.setattr(system, "allow_descriptors", lambda wanted: 256)
    assert 50 < connection_limit() < 128


def test_submit_goes_through_the_proxy_of_the_environment(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy, ThreadPoolExecutor() as pool:
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        with closing(Client("https://contest.invalid", "token")) as client:
            sending = pool.submit(client.submit, "bot.py", b"x")
            with proxy.accept()[0] as connection:
                assert connection.recv(100).startswith(b"CONNECT contest.invalid:443")
            assert "Cannot reach" in str(sending.exception())


def test_a_second_server_is_refused(hosted):
    refused = Project(hosted.folder).run("contest", "serve", "--port", 0, status=1)
    assert "arena contest set" in refused.stderr


def test_the_ladder_rests_and_is_the_terminals_and_the_final_can_be_played_again(project):
    options = ("--title", "Cup", "--house", "counter", "--house", "chance", *SHORT_GAMES)
    with HostedContest(project.folder, *options) as hosted:
        promised = hosted.ask("").data.decode()
        hosted.invite("Ann O'Neil", "bob")
        hosted.rated(hosted.submit("bob", FIRST))
        hosted.rated(hosted.submit("Ann O'Neil", LAST))
        wait_until(lambda: list(hosted.ladder().values()) == project.json("ratings"), 120)
        assert {name for name, row in hosted.ladder().items() if row["house"]} == {
            "counter",
            "chance",
        }
        ((seed,),) = hosted.query("SELECT json_extract(state, '$.seed') FROM contest")
        assert sha256(seed.encode()).hexdigest() in promised
        assert seed not in promised + hosted.ask("final").data.decode()

        hosted.process.terminate()
        running = hosted.processes()
        assert hosted.process.wait(30) == 130
        wait_until(lambda: not any(map(is_alive, running)))
        hosted.start()
        with store.open_contest(project.db, "edit") as db:  # as if the closing time had come
            store.change(
                db, settings=structs.replace(store.load(db).settings, closes=datetime.now(UTC))
            )
        wait_until(lambda: seed in hosted.ask("final").data.decode(), every=0.2)
        page = hosted.ask("final").data.decode()
        assert "Cup" in page and "First place" in page
        assert hosted.send("Ann O'Neil", FIRST).status == 403

    said = project.run("contest", "final", "--out", "finalists").stderr
    assert "Place 1: Ann O'Neil" in said and "counter" not in said
    commands = re.findall("To play round . again: arena (.*)", said)
    assert len(commands) == 2
    for command in commands:
        project.run(*shlex.split(command))
    played = set(comparable(game for game in project.games() if game["run"] > 1))
    assert played and played <= set(comparable(project.games("--db", "check.db")))
    project.run_here("report", "--out", "site")
    front = (project.folder / "site/index.html").read_text()
    assert "Cup" in front and "First place" in front


def test_a_server_can_start_while_the_command_final_plays(project):
    with HostedContest(project.folder, *SHORT_GAMES) as hosted:
        hosted.invite("ann", "bob")
        for name in hosted.tokens:  # they are equal, so their final goes on and on
            hosted.submit(
                name, f"import time\n{FIRST}".replace("return", "time.sleep(0.01); return")
            )
        hosted.kill()
        with project.start("contest", "final") as final:
            try:
                wait_until(lambda: hosted.query("SELECT 1 FROM runs WHERE label = 'final'"))
                hosted.start()
                wait_until(lambda: "Round 1 of 1" in hosted.ask("final").data.decode(), every=0.2)
                project.run_here("contest", "set", "--max-time", 1)
                assert final.wait(120) == 0
            finally:
                final.kill()


def test_the_final_needs_no_server_and_takes_the_uploads_that_came_in_time(project):
    with HostedContest(project.folder, "--house", "chance", "--players", 3, *SHORT_GAMES) as hosted:
        hosted.invite("ann", "bob")
        assert [hosted.send(name, LAST).status for name in hosted.tokens] == [202, 202]
    rows = project.json("contest", "final", "--max-time", 1)
    assert {row["bot"] for row in rows} == {"ann", "bob", "chance"}
    assert "Place 1 (shared: too close to call)" in project.run("contest", "final").stderr


@pytest.mark.slow
def test_a_backup_goes_on_elsewhere_and_on_a_cluster(hosted, project, tmp_path_factory):
    hosted.invite("eve")
    project.db.parent.mkdir(exist_ok=True)
    hosted.query("VACUUM INTO ?", str(project.db))
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add_worker("a", threads=2)
        cluster.wait_for("a")
        with HostedContest(project.folder, "--cluster", cluster.address) as restored:
            restored.tokens = hosted.tokens
            entered = restored.submit("eve", LAST)
            assert [step["status"] for step in entered["steps"]] == ["ok"] * 9
            restored.rated(entered)
            assert "counter" in restored.ladder() and cluster.children("a")


def test_kills_lose_no_upload_and_old_games_and_versions_are_dropped(project, monkeypatch):
    with HostedContest(project.folder, "--house", "chance", *SHORT_GAMES) as hosted:
        hosted.invite("ann", "bob")
        for name in ("ann", "bob", "ann", "ann"):
            hosted.rated(hosted.submit(name, contest_load.new_bot()))
        assert contest_load.kill_at_random(hosted, ["ann", "bob"], times=3, longest=2) == []
    before = project.json("ratings")
    limits = {"RETIRED_GAMES": 0, "RETIRED_TABLES": 0, "VERSIONS_EACH": 1, "SUBMISSIONS_EACH": 1}
    for limit, value in limits.items():
        monkeypatch.setattr(retention, limit, value)
    with store.open_contest(project.db, "edit") as db:
        assert retention.sweep(db, lambda: True)
    assert project.json("ratings") == before
    assert hosted.query("SELECT count(*) FROM submissions") == [(3,)]
    assert hosted.query("SELECT count(*) FROM tables") == [(3,)]
    assert hosted.query("SELECT count(*) FROM versions")[0][0] <= 5  # with two rivals to compare


def test_a_restart_with_a_trick_limit_keeps_the_stored_rules(project, monkeypatch):
    monkeypatch.setattr(host, "serve", lambda _, __, close, ___: close())
    for options in (("--rules", "family"), ("--trick-limit", 50), ()):
        project.run_here("contest", "serve", "--port", 0, *options)
    with store.open_contest(project.db) as db:
        assert store.load(db).settings.rules.options() == FAMILY.options() | {"trick_limit": 50}


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (("serve", "--sandbox", "off"), 2, "strict"),
        (("serve", "--closes", "2001-01-01 12:00"), 1, "has passed"),
        (("serve", "--house", "nobody"), 1, "--house"),
        (("serve", "--public-url", "https://example.org/cup"), 1, "top of a site"),
        (("final",), 1, "holds no contest"),
        (("invite", "Ann", "<i>"), 1, "cannot be a name"),
    ],
)
def test_an_organisers_mistake_is_named(project, arguments, status, words):
    assert words in project.run_here("contest", *arguments, status=status).stderr
