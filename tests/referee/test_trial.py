"""A bot whose games share their notes is found, and gets one game at a time. No other does."""

import pytest
from support.in_process import project_in_process  # noqa: F401
from support.project import comparable

CHOICE = "view.legal[len({notes}) % len(view.legal)]"
ON_SELF = f"""
class Bot:
    def __init__(self):
        self.notes = []
    def play(self, view):
        self.notes.append(view.suit)
        return {CHOICE.format(notes="self.notes")}
"""
IN_GLOBALS = f"""
notes, seen = [], [None]
def play(view):
    if seen[0] != view.game:
        seen[0] = view.game
        notes.clear()
    notes.append(view.suit)
    return {CHOICE.format(notes="notes")}
"""
ADVICE = "gets one game at a time"


def play(project, source, *options):
    project.db.unlink(missing_ok=True)
    project.bot("mine", source)
    done = project.run("tournament", "mine", "lowest", "--deals", 60, "--seed", "s", *options)
    return done.stderr, comparable(g | {"deal": None, "seats": None} for g in project.games())


@pytest.mark.parametrize("options", [(), ("highest", "--players", 3, "--workers", 1)])
def test_notes_in_globals_play_as_notes_on_self_do(project, options):
    said, games = play(project, IN_GLOBALS, *options)
    assert said.count(ADVICE) == 1 and "class Bot" in said
    said, expected = play(project, ON_SELF, *options)
    assert ADVICE not in said
    assert games == expected


@pytest.mark.parametrize(
    "source",
    [
        "cache = {}\ndef play(v):\n    return cache.setdefault(v.legal, max(v.legal))",
        "asked = 0\ndef play(v):\n    global asked\n    asked += 1\n    return v.legal[0]",
        "import secrets\ndef play(v):\n    return secrets.choice(v.legal)",
    ],
    ids=["a cache", "a counter", "chance of its own"],
)
def test_globals_that_change_no_choice_cost_nothing(project, source):
    assert ADVICE not in play(project, source)[0]
