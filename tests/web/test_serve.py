"""The live server, over real sockets."""

import re
import shutil
import socket
from urllib.parse import quote, urlencode, urlsplit

import pytest
from flask import request
from support.in_process import project_in_process  # noqa: F401
from support.project import wait_until
from support.web_site import NASTY, SECRETS, Page, fetch, serving

from arena.web.addresses import bot_path
from arena.web.app import LiveSite
from arena.web.gamelist import GAMES_PER_PAGE
from arena.web.settings import SiteSettings, Visitor


@pytest.fixture(scope="module")
def server(school):
    before = school.db.read_bytes()
    with serving(school, "--allow-host", "Class.example") as address:
        yield address
    assert school.db.read_bytes() == before


@pytest.fixture(scope="module")
def games(school):
    return school.games()


def listed_games(server, path, direction="next"):
    """Follows "Older games", or "Newer games", to the end."""
    ids = []
    while path:
        page = Page(fetch(server, path).text)
        ids += [int(row[0].split()[1]) for row in page.rows[1:]]
        path = next((tag["href"] for _, tag in page.tags if tag.get("rel") == direction), None)
    return ids


def test_the_list_reaches_every_game_of_every_run(server, games):
    assert listed_games(server, "games.html") == [game["id"] for game in reversed(games)]
    assert "family rules" in fetch(server, "game/1.html").text
    assert fetch(server, "games.html?id=7").getheader("Location") == "game/7.html"


def test_games_are_found_by_opponent_and_length_in_both_directions(server, games):
    expected = [
        game["id"]
        for game in games
        if {"plain", NASTY} <= {seat["bot"] for seat in game["seats"]}
        and 1 <= sum(event["type"] == "trick" for event in game["events"]) <= 9
    ]
    query = urlencode({"bot": "plain", "opponent": quote(NASTY), "shortest": 1, "longest": 9})
    assert listed_games(server, f"games.html?{query}") == expected[::-1]
    assert sorted(listed_games(server, f"games.html?{query}&after=0", "prev")) == expected
    assert len(expected) > GAMES_PER_PAGE


def test_an_author_sees_private_data_of_their_own_bots_alone(school, games, tmp_path):
    def visitor():
        return Visitor(own_bots=frozenset(request.args.getlist("me")), menu=(("me", "My bot"),))

    (tmp_path / "me.html").write_text('{% extends "base.html" %}{% block main %}Hi{% endblock %}')
    site = LiveSite(school.db, SiteSettings(), visitor=visitor, templates=(tmp_path,))
    site.app.add_url_rule("/me", "me", lambda: site.pages().render("me.html"))
    client = site.app.test_client()
    game = next(g for g in games if "SECRET-MESSAGE" in str(g) and "plain" in str(g["seats"]))

    def secrets(me):
        paths = (bot_path(NASTY), bot_path("plain"), f"game/{game['id']}.html")
        text = "".join(client.get(path, query_string={"me": me}).text for path in paths)
        return {kind for kind, words in SECRETS.items() if any(word in text for word in words)}

    assert secrets(NASTY) == {"tracebacks", "output"}
    assert secrets("plain") == set()
    assert re.search("Arena My bot .* Hi", Page(client.get("/me").text).text)


@pytest.mark.parametrize("result", ["won", "lost", "fault"])
def test_a_bots_page_leads_to_its_rated_games_with_one_result(server, games, result):
    def fits(game):
        names = [seat["bot"] for seat in game["seats"]]
        if NASTY not in names or game["run"] != 3:  # the other run is not on the leaderboard
            return False
        seat = names.index(NASTY)
        if result == "fault":
            return any(e["type"] == "fault" and e["seat"] == seat for e in game["events"])
        return result == {0: "lost", 1: "won"}.get(game["points"][seat], "tied")

    addresses = Page(fetch(server, bot_path(NASTY)).text).addresses
    link = next(address for address in addresses if address.endswith(f"result={result}"))
    expected = [game["id"] for game in reversed(games) if fits(game)]
    assert listed_games(server, link.removeprefix("../")) == expected != []


def test_a_bots_page_leads_to_its_tied_games(project):
    options = ("--deals", 10, "--seed", "ties", *project.short_games(5))
    project.run_here("tournament", "lowest", "highest", *options)
    tied = [game["id"] for game in reversed(project.games()) if 0.5 in game["points"]]
    assert 0 < len(tied) < 20
    with serving(project) as server:
        addresses = Page(fetch(server, bot_path("lowest")).text).addresses
        (link,) = {address for address in addresses if address.endswith("result=tied")}
        assert listed_games(server, link.removeprefix("../")) == tied


def test_nothing_private_is_served_by_default(server, games):
    paths = [
        "",
        "versus.html",
        "progress.html",
        "run/1.html",
        "run/3.html",
        "runs.html",
        "games.html?result=fault",
    ]
    paths += map(bot_path, ("plain", NASTY, "typo", "hollow"))
    paths += (f"game/{game['id']}.html" for game in games[::5])
    for path in paths:
        response = fetch(server, path)
        assert response.status == 200
        assert not any(secret in response.text for kind in SECRETS.values() for secret in kind)


def test_tracebacks_are_served_when_asked_for(school):
    with serving(school, "--include", "tracebacks") as address:
        assert "SECRET-LOAD" in fetch(address, "bot/typo.html").text


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:1", 200),
        ("[::1]:1", 200),
        ("class.example", 200),
        ("other.example", 400),
        ("localhost.other.example", 400),
        ("127.0.0.1.other.example:1", 400),
    ],
)
def test_only_known_host_names_are_answered(server, host, status):
    for path in ("", "assets/site.css", "fingerprint"):
        assert fetch(server, path, Host=host).status == status


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "", 200),
        ("POST", "", 405),
        ("DELETE", "game/1.html", 405),
        ("GET", "base.html", 404),
        ("GET", "bot/nobody.html", 404),
        ("GET", "game/99999.html", 404),
        ("GET", f"game/{'9' * 5000}.html", 404),
        ("GET", "games.html?before=-1", 404),
        ("GET", "games.html?result=sideways", 400),
        ("GET", "games.html?shortest=few", 400),
        ("GET", "run/99.html", 404),
        ("GET", "run/week1.html", 404),
        ("GET", "games.html?bot=%00%27%25ff", 200),
        ("GET", "assets/../app.py", 404),
    ],
    ids=lambda value: str(value)[:30],
)
def test_every_answer_is_a_page_under_a_strict_policy(server, method, path, status):
    response = fetch(server, path, method)
    assert response.status == status and "Page One Arena" in response.text
    policy = response.getheader("Content-Security-Policy")
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert not re.search(r"unsafe|\*|:", policy)


def test_a_busy_port_is_explained(school):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = school.run("serve", "--port", taken.getsockname()[1], status=1)
    assert "another program is using it" in done.stderr and done.stdout == ""


def test_a_file_that_is_no_database_is_refused_at_the_start(project):
    project.write("results/arena.db", "notes")
    assert "not a Page One Arena database" in project.run("serve", "--port", 0, status=1).stderr


def test_it_waits_for_results_and_notices_when_they_go(school, project):
    with serving(project) as address:
        assert urlsplit(address).hostname == "127.0.0.1"
        assert "No results yet" in fetch(address).text
        assert list(project.folder.iterdir()) == []
        project.db.parent.mkdir()
        shutil.copy(school.db, project.db)
        assert "week2" in fetch(address).text
        project.run("forget", 3, "--yes")
        wait_until(lambda: "week1" in fetch(address).text)
