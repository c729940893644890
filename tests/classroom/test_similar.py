"""`arena similar`, on a generated class whose bots draw on one stock of idioms."""

import re

from support.in_process import project_in_process  # noqa: F401
from support.made_up_class import CLASS_SIZE, varied_code
from support.project import ROOT

from arena.classroom import copies, similar
from arena.roster.limited import ReadingFailed

ORIGINAL = """
def weakest_suit(cards):
    totals = {}
    for card in cards:
        totals[card.suit] = totals.get(card.suit, 0) + card.rank
    return min(totals, key=totals.get)

def play(view):
    if view.suit is None:
        target = weakest_suit(view.hand)
        return next((card for card in view.legal if card.suit == target), view.legal[0])
    return view.legal[-1] if len(view.hand) < 4 else view.legal[0]
"""


def renamed(source):
    for old, new in {"card": "c", "totals": "t", "weakest_suit": "pick", "view": "v"}.items():
        source = re.sub(rf"\b{old}\b", new, source)
    return '"""All my own work."""\n' + source.replace(":\n", ":  # mine\n").replace("    ", "\t")


def test_copies_come_first_whatever_their_names(project):
    for number in range(CLASS_SIZE):
        project.bot(f"student{number}", varied_code(number))
    project.bot("ann", ORIGINAL)
    project.bot("bob", renamed(ORIGINAL))
    project.write("bots/cat/mine.py", renamed(ORIGINAL).replace("< 4", "< 3 and v.stock_size"))
    project.write("bots/cat/bot.py", "from mine import play")
    project.bot("dan", renamed((ROOT / "bots/counter.py").read_text()))
    for name in ("eve", "fay"):
        project.run("new", name)
    pairs = project.json("similar")
    assert [(pair["bot"], pair["other"]) for pair in pairs[:4]] == [
        *(("ann", "bob"), ("dan", "counter"), ("ann", "cat"), ("bob", "cat"))
    ]
    assert (pairs[0]["likeness"], pairs[4]["likeness"] < 0.6) == (1, True)
    assert project.json("similar", "eve") == []
    assert all(p["likeness"] < 0.2 for p in project.json("similar", "bob", "--starter", "ann"))


def test_a_pair_side_by_side_in_any_language(project):
    project.bot("ann", ORIGINAL)
    project.bot("bob", renamed(ORIGINAL).replace("< 4", "> 4") + "# \x1b[2J")
    lines = project.json("similar", "ann", "bob")
    assert [line["line"] for line in lines if line["code"] and not line["same"]] == ["12"]
    assert "\x1b" not in project.run("similar", "ann", "bob").stdout
    for name in ("cat", "dan"):
        project.run("new", name, "--lang", "c")
        with (project.folder / f"bots/{name}/bot.c").open("a") as file:
            file.write(f"int {name}(int *a) {{ return a[0] > a[1] ? a[2] : {name}(a + 1); }}\n")
    assert project.json("similar", "cat")[0]["other"] == "dan"


def test_code_that_cannot_be_read_within_the_limits_costs_only_its_own_bot(project, monkeypatch):
    def limited(what, function, *arguments):
        if what == "odd":
            raise ReadingFailed("odd could not be read")
        return function(*arguments)

    for module in (similar, copies):
        monkeypatch.setattr(module, "limited", limited)
    for name in ("ann", "bob", "odd"):
        project.bot(name, f"{ORIGINAL}# {name}")
    done = project.run("similar")
    assert "are not compared: odd." in done.stderr and "bob" in done.stdout
    exam = ("--baseline", "lowest", "--deals", 1, "--pass", 0, "--workers", 1)
    project.run("grade", *exam)
    project.write("list.csv", "Name\nann\nodd\n")
    rows = project.json("marks", "list.csv", "--out", "m.csv", "--points", "lowest=1")
    assert [row["points"] for row in rows[:2]] == [1, None]
