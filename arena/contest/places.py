"""The result of a final: every finalist's place, and how anyone can play the final again."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final

import tomlkit
from msgspec import Struct, structs
from sqlite_utils import Database

from arena.contest import store
from arena.errors import ArenaError
from arena.game.rules import RULE_SETS
from arena.records.bots import Entrant
from arena.results.kinds import FinalKind
from arena.results.leaderboard import run_board
from arena.results.ratings import Row, Standings
from arena.results.store import runs
from arena.results.store.runs import Run
from arena.results.store.versions import load_bundle
from arena.roster.install import install
from arena.runs.trust import STRANGERS

RULES_FILE: Final = "rules.toml"
COLUMNS: Final = (*Row.__struct_fields__, "place", "round", "outcome")


class Finalist(Struct, frozen=True):
    """One bot's result in a contest's final. `row` is its rating in the last round it played."""

    row: Row
    round: int
    place: int | None  # None for a house bot. Bots that are too close to call share a place.
    outcome: str  # why it played no further

    def summary(self, rank: int) -> dict[str, Any]:
        """Return a row of `arena contest final --format json`."""
        own = {"rank": rank, "place": self.place, "round": self.round, "outcome": self.outcome}
        return structs.asdict(self.row) | own


def finalists(db: Database) -> list[Finalist]:
    """Return the bots in a contest's final: the entrants' bots, the best first, then house bots.

    Bots are left out if the organiser revoked their entrant, or if they were removed for failing.
    """
    rounds = store.final_rounds(db)
    done = {e.entrant for run in rounds for e in runs.entries_of(db, run) if not e.plays}
    placed: list[Finalist] = []
    house: list[Finalist] = []
    for run in reversed(rounds):
        kind, standings = run.kind_as(FinalKind), run_board(db, run).standings()
        rows = [row for row in standings.rows if row.entrant not in done]
        done.update(row.entrant for row in rows)
        house += (Finalist(r, kind.round, None, "house bot") for r in rows if r.house)
        for group in shared_places([row for row in rows if not row.house], standings):
            place = len(placed) + 1
            placed += [Finalist(r, kind.round, place, _outcome(kind, r.entrant)) for r in group]
    return placed + house


def podium(everyone: list[Finalist], places: int) -> dict[int, list[Finalist]]:
    """Return the finalists in `everyone` who finished 1st to `places`th, keyed by their place.

    Several finalists can share a place.
    """
    top: dict[int, list[Finalist]] = {}
    for finalist in everyone:
        if finalist.place and finalist.place <= places:
            top.setdefault(finalist.place, []).append(finalist)
    return top


def shared_places(rows: list[Row], standings: Standings) -> Iterator[list[Row]]:
    """Yield the bots of the ranking `rows` in groups that tie for a place, the best first.

    Each group holds all remaining bots that, by `standings`, no other remaining bot is surely ahead
    of. Bots with a provisional rating come last, as one group.
    """
    left = [row for row in rows if not row.provisional]
    while left:
        bots = {row.entrant for row in left}
        group = [row for row in left if bots.isdisjoint(standings.beaten_by[row.entrant])]
        yield group
        left = [row for row in left if row not in group]
    if provisional := [row for row in rows if row.provisional]:
        yield provisional


def _outcome(kind: FinalKind, bot: Entrant) -> str:
    if not kind.advancing or bot in kind.advancing:
        return "played to the end"
    return "dropped for lack of time" if bot in kind.out_of_time else "ruled out by the games"


def write_finalists(db: Database, folder: Path) -> None:
    """Write the finalists' bots into a new or empty folder, for `replay_commands`."""
    if folder.exists() and any(folder.iterdir()):
        raise ArenaError(f"{folder} is not empty, and was left as it is. Give another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / STRANGERS).touch()
    first = store.final_rounds(db)[0]
    for entry in runs.entries_of(db, first):
        if entry.entrant:
            install(folder, load_bundle(db, entry.entrant))
    if first.rules.name not in RULE_SETS:
        (folder / RULES_FILE).write_text(tomlkit.dumps(first.rules.options()))


def replay_commands(db: Database, folder: str) -> list[str]:
    """Return a shell command for each round of a contest's final, which plays that round again.

    The commands expect the finalists' bots in `folder`.
    """
    return [_replay_command(db, run, folder) for run in store.final_rounds(db)]


def _replay_command(db: Database, run: Run, folder: str) -> str:
    is_first = run.kind_as(FinalKind).round == 1
    names = [] if is_first else [entry.name for entry in runs.entries_of(db, run)]
    options = {
        "bots": folder,
        "db": "check.db",
        "seed": run.seed,
        "deals": max([1, *runs.depths_of(db, run).values()]),
        "players": run.players,
        "rules": run.rules.name if run.rules.name in RULE_SETS else f"{folder}/{RULES_FILE}",
    }
    words = [*names, *(word for key, value in options.items() for word in (f"--{key}", str(value)))]
    return " ".join(["arena tournament", shlex.join(words), "--alone", *run.limits.as_flags()])
