"""A small tournament to play on a cluster, and what it leaves behind."""

from arena.results.store import runs
from arena.results.store.database import open_database
from arena.runs.conditions import Conditions
from arena.runs.listener import Listener
from arena.runs.tournament import Plan, play_tournament

DEALS = 120

# Its chance comes from the deal and the seat, so it crashes if its process meets a game again.
REMEMBERS = """
    seen = set()

    class Bot:
        def __init__(self):
            self.mark = None

        def play(self, view):
            if self.mark is None:
                self.mark = view.rng.getrandbits(64)
                assert self.mark not in seen, "this process met a deal twice"
                seen.add(self.mark)
            return view.rng.choice(view.legal)
"""
READS_ITS_FILE = """
    from pathlib import Path

    PLACE = int(Path("place.txt").read_text())

    def play(view):
        return view.legal[PLACE]
"""


class Heard(Listener):
    """Does `steps`, one at a time, once a quarter of the games are stored."""

    def __init__(self, *steps):
        self.text = ""
        self.steps = list(steps)

    def warning(self, text):
        self.text += f"{text}\n"

    def progress(self, progress):
        if self.steps and progress.games >= DEALS // 2:
            self.steps.pop(0)()


def with_bots(project):
    project.bot("remembers", REMEMBERS)
    project.write("bots/reader/bot.py", READS_ITS_FILE)
    project.write("bots/reader/place.txt", "-1")
    return project


def conditions_of(project, address, **others):
    return Conditions(bots=project.folder / "bots", db=project.db, cluster=address, **others)


def play(project, address, heard=None, deals=DEALS, **others):
    conditions = conditions_of(project, address, **others)
    return play_tournament(conditions, Plan(deals=deals, seed="same"), heard or Heard())


def stored_runs(project):
    with open_database(project.db, "edit") as db:
        return db.table("runs").count


def stored_layers(project):
    with open_database(project.db) as db:
        return runs.latest_tournament(db).sandbox
