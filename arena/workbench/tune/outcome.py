"""Holds the result of a tuning."""

from typing import Any

from msgspec import Struct, structs

from arena.records.params import Values
from arena.results.kinds import TuningKind
from arena.results.store.runs import Run
from arena.workbench.tune.verdict import Confirmation


class TuneOutcome(Struct, frozen=True, kw_only=True):
    run: Run
    best: str  # a name that works wherever a bot is named
    params: Values
    start_params: Values
    confirmation: Confirmation
    search_games: int
    played: int  # by this call
    seconds: float
    applied: str | None = None  # the file or folder that now holds the values
    edited: bool = False  # the bot's present files are not the ones that were tuned

    @property
    def saved(self) -> TuningKind:
        return self.run.kind_as(TuningKind)

    def summary(self) -> dict[str, Any]:
        """Return what `arena tune --format json` prints."""
        search, effects = self.saved.search, self.saved.effects or []
        score, start_score = self.confirmation.scores
        return {
            "best": self.best,
            "params": self.params,
            **structs.asdict(self.confirmation.result),
            "deals": self.confirmation.deals,
            "margin": self.saved.margin,
            "score": score,
            "start_score": start_score,
            "start": str(search.start),
            "start_params": self.start_params,
            "version": str(self.saved.best),
            "against": [*map(str, search.opponents)],
            "mattered": [effect.param for effect in effects if effect.mattered],
            "effects": [*map(structs.asdict, effects)],
            "applied": self.applied is not None,
            "rounds": self.saved.rounds,
            "search_games": self.search_games,
            "run": self.run.id,
            "seed": self.run.seed,
            "played": self.played,
            "seconds": round(self.seconds, 3),
            "finished": self.run.finished is not None,
            "sandbox": list(self.run.sandbox),
        }
