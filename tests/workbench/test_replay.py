"""`arena games`, `arena replay` and `arena debug`, on one small tournament."""

import re

import pytest
from support.in_process import InProcess
from support.project import LAST, Project

CHATTY = """
def play(view):
    card = view.rng.choice(view.legal)
    print("chose", card, "\\x1b[2J")
    return card
"""
CLUMSY = "def play(view):\n    assert view.suit != 'H', 'no hearts'\n    return view.legal[0]\n"
LETTERS = str.maketrans("♣♦♥♠", "CDHS")


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    project = InProcess(tmp_path_factory.mktemp("played"))
    for name, source in {"chatty": CHATTY, "clumsy": CLUMSY, "last": LAST}.items():
        project.bot(name, source)
    project.run("tournament", "--players", 3, "--rules", "family", "--deals", 8, "--seed", "s")
    project.stored = project.games()
    return project


def seat_of(game, bot):
    return [seat["bot"] for seat in game["seats"]].index(bot)


def faulty(game):
    return any(event["type"] == "fault" for event in game["events"])


@pytest.fixture(scope="module")
def game(played):
    """A game that someone won by going out, with a fault and as many events as there are."""
    suitable = (game for game in played.stored if faulty(game) and game["end"] == "out")
    return max(suitable, key=lambda game: len(game["events"]))


def test_games_finds_what_the_export_has(played):
    def ids(*arguments):
        return [row["id"] for row in played.json("games", *arguments)]

    newest = played.stored[::-1]
    lost = [game["id"] for game in newest if not game["points"][seat_of(game, "last")]]
    assert ids("--bot", "last", "--lost") == lost != ids()
    assert ids("--faults", "--limit", 2) == [game["id"] for game in newest if faulty(game)][:2]
    assert ids("--faults", "--bot", "last") == []
    tricks = {game["id"]: [e["type"] for e in game["events"]].count("trick") for game in newest}
    assert ids("--max-tricks", 4) == [id for id, count in tricks.items() if count <= 4] != []
    assert "clumsy crash: AssertionError: no hearts" in played.run("games", "--faults").stdout
    assert "needs --bot" in played.run("games", "--lost", status=2).stderr


def test_replay_shows_every_play_with_what_was_printed_for_it(played, game):
    shown = played.run("replay", game["id"]).stdout
    assert "♥" in shown and "\x1b" not in shown
    shown = shown.translate(LETTERS)
    plays = [
        (game["seats"][e["seat"]]["bot"], e["card"]) for e in game["events"] if "announce" in e
    ]
    assert re.findall(r"(\w+) +plays (..)", shown) == plays
    printed = re.findall(r"chatty +plays (..).*\n +\| chose (..)", shown)
    assert len(printed) == shown.count("| chose") > 0
    assert all(played_card == chosen for played_card, chosen in printed)
    assert "no hearts" in shown and '"Stop!"' in shown and '"Page One!"' in shown
    assert (
        Project(played.folder).run("replay", game["id"], env={"PYTHONIOENCODING": "ascii"}).stdout
        == shown
    )


def test_a_game_can_be_held_to_a_run(project):
    for seed, deals in (("a", 2), ("b", 1), ("a", 1)):
        project.run("tournament", "lowest", "chance", "--deals", deals, "--seed", seed)
    ids = {game["id"] for game in project.games("--run", 1)}
    taken_over = {game["id"] for game in project.games("--run", 3)}
    shared, own = min(taken_over), min(ids - taken_over)
    assert project.run("replay", shared, "--run", 3).stdout.startswith(f"Game {shared} of run 1")
    assert "not to run 3" in project.run("replay", own, "--run", 3, status=1).stderr
    refused = project.run("debug", shared, "--bot", "chance", "--run", 2, status=1)
    assert "not to run 2" in refused.stderr


def test_a_seat_sees_only_its_own_cards_and_those_laid_open(played, game):
    seat = seat_of(game, "last")
    shown = played.run("replay", game["id"], "--seat", seat).stdout.translate(LETTERS)
    seen = {game["upcard"], *game["hands"][seat]}
    for event in game["events"]:
        seen.update(event.get("cards", ()))
        if "card" in event and (event["type"] == "play" or event["seat"] == seat):
            seen.add(event["card"])
    assert set(re.findall(r"\b(?:[2-9TJQKA][CDHS]|JK)\b", shown)) == seen
    assert not re.search(r"(chatty|clumsy) .*(holds|draws) (\w[CDHS]|JK)", shown)
    assert "chose" not in shown and "no hearts" not in shown
    assert "has no seat 3" in played.run("replay", 1, "--seat", 3, status=1).stderr


def test_debug_gives_the_same_chance_and_marks_only_changes(played, game):
    same = played.run("debug", game["id"], "--bot", "chatty").stdout
    assert re.search(r"different move in 0 of [1-9]", same) and "CHANGED" not in same
    mended = played.write("mended/clumsy.py", "def play(view):\n    return view.legal[0]\n")
    shown = played.run("debug", game["id"], "--bot", mended).stdout
    assert re.findall(r"CHANGED: now plays .*; in the game it (.*)", shown) == [
        "makes an error (crash)"
    ]
    assert "Choose a --seat" in played.run("debug", 1, "--bot", "counter", status=1).stderr


def test_debug_has_no_clock(played, game):
    slow = "import time\npauses = [1.2]\n" + LAST.replace(
        "    return", "    time.sleep(pauses.pop() if pauses else 0)\n    return"
    )
    shown = played.run("debug", game["id"], "--bot", played.write("slow/last.py", slow)).stdout
    assert "different move in 0 of" in shown


def test_interactive_stops_at_a_breakpoint_and_is_still_confined(played, game):
    bot = played.write("stop/last.py", LAST.replace("    return", "    breakpoint()\n    return"))
    typed = f"p 'players', view.players\np open({str(played.db)!r})\nq\n"
    result = Project(played.folder).run(
        "debug", game["id"], "--bot", bot, "--interactive", input=typed
    )
    for words in ("can read what you type", "('players', 3)", "PermissionError", "You left"):
        assert words in result.stderr
    assert "add --interactive" in played.run("debug", game["id"], "--bot", bot).stderr
