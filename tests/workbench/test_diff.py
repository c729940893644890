import csv
import io

import pytest
from support.in_process import InProcess
from support.project import FIRST

from arena import api

SOUND = """
from arena import JOKER, Move, param
MISTAKE = param("mistake", "none", choices=["none", "joker", "void", "duck", "call"])
def play(view):
    plain = [card for card in view.legal if card is not JOKER]
    if JOKER in view.legal and len(view.hand) == 2 or not plain:
        return JOKER
    if not view.trick and not view.upcard:
        if MISTAKE == "joker" and JOKER in view.legal:
            return JOKER
        lacking = set() if MISTAKE == "void" else voids(view)
        return max(plain, key=lambda card: (card.suit in lacking, card))
    winners = [card for card in plain if all(card > played for _, played in view.trick)]
    if MISTAKE == "duck" and len(view.hand) == 4:
        return min(plain)
    return Move(min(winners or plain), announce=MISTAKE != "call")

def voids(view):
    lacking, suit = {}, None
    for event in view.history:
        if event.type == "play":
            suit = suit or event.card.suit
        elif event.type == "draw" and event.seat != view.seat:
            lacking[event.seat] = suit
        elif event.type == "trick":
            suit = None
    return set(lacking.values())
"""
QUICK = ("--trick-limit", 16, "--workers", 1, "--seed", "diff")


@pytest.fixture
def here(project):
    project.bot("twin", SOUND)
    return InProcess(project.folder)


def compared(here, mistake, deals, *more):
    limits = ("--min-deals", deals, "--max-deals", deals)
    return here.json("compare", f"twin:mistake={mistake}", "twin", *limits, *QUICK, *more)


@pytest.mark.parametrize(
    ("mistake", "players", "words"),
    [
        ("joker", 2, ["leading", ": plays the joker"]),
        ("void", 2, ["leading", "a known void to use", ": plays another suit"]),
        ("duck", 2, ["following, 4 cards left", ", able to take the trick: plays lower"]),
        ("call", 3, ["following, 2 cards left", ": misses the call"]),
    ],
)
def test_a_planted_mistake_comes_first(here, mistake, players, words):
    verdict = compared(here, mistake, 1000 // players, "--players", players)
    found = here.json("diff")
    first = found["groups"][0]
    assert all(part in first["situation"] for part in words), first
    assert first["low"] < first["difference"] < 0
    assert found["deals"] == verdict["deals"] > found["differing"]
    assert sum(g["difference"] for g in found["groups"]) == pytest.approx(verdict["difference"])

    games = {game["id"]: game for game in api.games(db=here.db)}
    ours, theirs = games[first["game"]], games[first["other_game"]]
    seated = "{bot}@{version}".format
    assert seated(**ours["seats"][first["seat"]]) == verdict["new"]
    assert seated(**theirs["seats"][first["seat"]]) == verdict["old"]
    pairs = zip(ours["events"], theirs["events"], strict=False)
    new, old = next(pair for pair in pairs if pair[0] != pair[1])
    assert new["seat"] == first["seat"]
    assert (new["card"], old["card"]) == (first["new_move"][:2], first["old_move"][:2])


def test_every_format_says_that_groups_are_leads(here):
    compared(here, "joker", 100)
    found, text = here.json("diff", "--run", 1), " ".join(here.run("diff").stdout.split())
    assert found == api.diff(db=here.db)
    assert "hints, not proofs" in text and "hints, not proofs" in found["notes"][0]
    assert f"arena replay {found['groups'][0]['game']}" in text and "twin:mistake=joker" in text
    done = here.run("diff", "--format", "csv")
    rows = csv.DictReader(io.StringIO(done.stdout))
    assert [row["situation"] for row in rows] == [g["situation"] for g in found["groups"]]
    assert "hints, not proofs" in done.stderr and "--min-deals" in done.stderr


def test_faults_and_upcards_are_situations_too(here):
    here.bot("first", FIRST)
    here.bot(
        "shaky",
        "def play(view):\n    assert not view.upcard or len(view.legal) != 3\n" + FIRST[16:],
    )
    here.run("compare", "shaky", "first", "--rules", "family", "--max-deals", 100, *QUICK)
    (group,) = here.json("diff")["groups"]
    assert group["situation"].startswith("following") and group["situation"].endswith(": faults")
    assert (group["new_move"], group["trick"]) == ("a fault (crash)", 1)


def test_with_nothing_to_explain_it_says_why(here):
    here.run("tournament", "twin", "lowest", "--deals", 2, *QUICK)
    assert "arena compare NEW OLD" in here.run("diff", status=1).stderr
    assert "does not compare two bots" in here.run("diff", "--run", 1, status=1).stderr
    compared(here, "none", 10)
    assert "the same on all of 10 deals" in here.run("diff").stdout
