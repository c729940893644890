"""Entrants' commands against one real server, whose ladder keeps playing."""

import json
import os
import socket
from contextlib import ExitStack
from unittest.mock import patch
from urllib.parse import urlsplit

import pytest
import urllib3
from loopback_cluster import Cluster
from support.contests import Hosted, zipped
from support.in_process import InProcess, project_in_process  # noqa: F401
from support.project import FIRST, LAST, Project, comparable, wait_until

from arena import api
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
    with Hosted(tmp_path_factory.mktemp("contest"), *options) as hosted:
        hosted.invite("Ann Lee", "bob", "cy", "di")
        yield hosted
        said = hosted.log.read_text() + hosted.db.with_suffix(".log").read_text()
    assert "has stopped" not in said and not any(map(said.__contains__, hosted.tokens.values()))


def submit(project, hosted, who, *arguments, status=0):
    with patch.dict(os.environ, ARENA_TOKEN=hosted.tokens.get(who, who)):
        return project.run("submit", *arguments, "--to", hosted.url, status=status)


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
    compared = wait_until(
        lambda: hosted.verdict("Ann Lee", last["id"])["against_last"]["result"], every=0.2
    )
    # A comparison has a time limit, so a slow computer may not reach the verdict.
    words = {"better": "Better than", "undecided": "No clear difference from"}[compared["verdict"]]
    page = hosted.ask("me", "Ann Lee").data.decode()
    assert f"{words} upload {first['id']}" in page and "Left the ladder" in page


def test_a_benched_version_gives_way_to_the_last_good_one(hosted, tmp_path):
    good, bad = hosted.accept("bob", FIRST), hosted.submit("bob", HANGS)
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
        ("a.zip", zipped({"bot.py": FIRST})[:40], "could not be read as a bot"),
        ("essay.pdf", b"%PDF-1.4", "could not be read as a bot"),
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
    organiser = InProcess(hosted.folder)
    entered = hosted.accept("di", LAST)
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
    hosted.accept("gil", talker.format("gil"))
    project.bot("mine", talker.format("fay"))
    tried = submit(project, hosted, "fay", "mine", "--practice", "counter", "--format", "json")
    result = json.loads(tried.stdout)
    assert result["games"] == 400 and result["low"] < result["score"] < result["high"] < 0.5
    assert "The bot has rank" in submit(project, hosted, "fay", "mine", "--wait", 120).stdout

    def fetch():
        token = {"ARENA_TOKEN": hosted.tokens["fay"]}
        return Project(project.folder).json("fetch", "--from", hosted.url, env=token)[0]["games"]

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
        InProcess(hosted.folder).run_here("contest", "revoke", name)


def test_one_client_with_many_slow_connections_keeps_nobody_out(hosted):
    address = urlsplit(hosted.url)
    with ExitStack() as held:
        for _ in range(connection_limit() + 20):
            slow = held.enter_context(socket.create_connection((address.hostname, address.port)))
            slow.sendall(b"GET / HTTP/1.1\r\n")
        assert urllib3.request("GET", hosted.url, timeout=60, retries=False).status == 200


def test_a_second_server_is_refused(hosted):
    refused = InProcess(hosted.folder).run("contest", "serve", "--port", 0, status=1)
    assert "arena contest set" in refused.stderr


@pytest.mark.slow
def test_a_backup_goes_on_elsewhere_and_on_a_cluster(hosted, project, tmp_path_factory):
    hosted.invite("eve")
    project.db.parent.mkdir(exist_ok=True)
    hosted.query("VACUUM INTO ?", str(project.db))
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add_worker("a", threads=2)
        cluster.wait_for("a")
        with Hosted(project.folder, "--cluster", cluster.address) as restored:
            restored.tokens = hosted.tokens
            entered = restored.submit("eve", LAST)
            assert [step["status"] for step in entered["steps"]] == ["ok"] * 9
            restored.rated(entered)
            assert "counter" in restored.ladder() and cluster.children("a")
