"""Describes which games a table of results was computed from."""

from typing import Any, Final

from msgspec import Struct

from arena.records.bots import Entrant
from arena.text import counted

_RUNS_NAMED: Final = 4
_BOTS_NAMED: Final = 20


class Basis(Struct, frozen=True, kw_only=True):
    """The runs and games that a table of results was computed from, and what is still missing."""

    run: int  # the run whose bots are in the table
    runs: dict[int, int]  # for each run id, how many of the games that run played
    beyond_run: bool  # whether some of the games are not on the schedule of `run`
    unfinished: list[int]  # the ids of runs that still have games to play
    waiting: int  # stored games that do not count until earlier deals have finished
    without_games: dict[Entrant, str]  # bots that have no games here, with the names to show

    @property
    def games(self) -> int:
        return sum(self.runs.values())

    @property
    def notes(self) -> list[str]:
        """Sentences that tell the reader about unfinished runs, unrated bots and combined runs.

        The list is empty for a single finished run in which every bot has games. Bot names are not
        escaped.
        """
        return [note for note in (self._unfinished(), self._unrated(), self._pooled()) if note]

    def summary(self) -> dict[str, Any]:
        return {
            "games": self.games,
            "runs": [{"run": run, "games": games} for run, games in self.runs.items()],
            "unfinished": self.unfinished,
            "waiting": self.waiting,
            "without_games": [*self.without_games.values()],
        }

    def _unfinished(self) -> str:
        if not self.unfinished:
            return ""
        runs = _joined([*map(str, self.unfinished)], _RUNS_NAMED)
        which = f"Run {runs} is" if len(self.unfinished) == 1 else f"Runs {runs} are"
        waiting = (
            f" Another {self.waiting:,} will count when the deals before them have finished. "
            "Counting those games now would favour short games."
        )
        so_far = f"{which} not finished, so these results use only {counted(self.games, 'game')}."
        return so_far + (waiting if self.waiting else "")

    def _unrated(self) -> str:
        if not self.without_games:
            return ""
        has = "has" if len(self.without_games) == 1 else "have"
        names = _joined([*self.without_games.values()], _BOTS_NAMED)
        return f"{names} {has} no games in these results."

    def _pooled(self) -> str:
        if self.runs.keys() <= {self.run}:
            return ""
        latest_first = sorted(self.runs.items(), reverse=True)
        named = latest_first[: _RUNS_NAMED - (len(latest_first) > _RUNS_NAMED)]
        parts = [f"{games:,} from run {run}" for run, games in named]
        if rest := latest_first[len(named) :]:
            parts.append(f"{sum(games for _, games in rest):,} from {len(rest)} earlier runs")
        pooled = (
            f"These results combine {counted(self.games, 'game')}: {_joined(parts, _RUNS_NAMED)}."
        )
        alone = (
            f" To see only run {self.run}, use `arena ratings --run {self.run}`. To rate a new "
            "tournament separately, use `arena tournament --alone`."
        )
        return pooled + (alone if self.beyond_run else "")


def _joined(items: list[str], most: int) -> str:
    """Join items as in "a, b and c". A list longer than `most` ends with "and N more"."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))
