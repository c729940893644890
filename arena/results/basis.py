"""What a table of figures rests on, as data and in words."""

from typing import Any, Final

from msgspec import Struct

from arena.records.bots import Entrant
from arena.text import counted

_RUNS_NAMED: Final = 4
_BOTS_NAMED: Final = 20


class Basis(Struct, frozen=True, kw_only=True):
    run: int  # whose bots these are
    runs: dict[int, int]  # by run, how many of the games it played
    beyond_run: bool  # whether some of the games are not on the schedule of `run`
    unfinished: list[int]  # runs that have games still to give
    waiting: int  # games that are stored, and do not count yet
    without_games: dict[Entrant, str]  # with their labels

    @property
    def games(self) -> int:
        return sum(self.runs.values())

    @property
    def notes(self) -> list[str]:
        """None for a table of one finished run. Names are as they are: escape them for display."""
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
            f" {self.waiting:,} more are stored, and will count once the deals before them are "
            "played, because short games finish first."
        )
        so_far = f"{which} unfinished: these figures rest on {counted(self.games, 'game')} so far."
        return so_far + (waiting if self.waiting else "")

    def _unrated(self) -> str:
        if not self.without_games:
            return ""
        has = "has" if len(self.without_games) == 1 else "have"
        names = _joined([*self.without_games.values()], _BOTS_NAMED)
        return f"{names} {has} no games that count here."

    def _pooled(self) -> str:
        if self.runs.keys() <= {self.run}:
            return ""
        latest_first = sorted(self.runs.items(), reverse=True)
        named = latest_first[: _RUNS_NAMED - (len(latest_first) > _RUNS_NAMED)]
        parts = [f"{games:,} from run {run}" for run, games in named]
        if rest := latest_first[len(named) :]:
            parts.append(f"{sum(games for _, games in rest):,} from {len(rest)} earlier runs")
        pooled = f"This pools {counted(self.games, 'game')}: {_joined(parts, _RUNS_NAMED)}."
        alone = (
            f" `arena ratings --run {self.run}` shows that run by itself, and "
            "`arena tournament --alone` keeps a new one apart."
        )
        return pooled + (alone if self.beyond_run else "")


def _joined(items: list[str], most: int) -> str:
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))
