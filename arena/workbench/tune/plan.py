"""What a tuning is asked to do, and what it keeps with its run."""

from typing import Final

import msgspec
from msgspec import Struct

from arena.errors import ArenaError
from arena.records.bots import Entrant
from arena.results.ratings import DEFAULT_MARGIN
from arena.results.ratings.ranges import check_margin
from arena.results.store.runs import Run
from arena.runs.conditions import MAX_DEALS, check_label, check_text, within
from arena.runs.tournament import KEPT_CONDITIONS

KEPT_OPTIONS: Final = (*KEPT_CONDITIONS, "label")  # --resume refuses them
DEFAULT_ROUNDS: Final = 30
DEFAULT_DEALS: Final = 100
DEFAULT_MAX_DEALS: Final = 10_000
MAX_ROUNDS: Final = 100_000
MAX_ROUND_DEALS: Final = 10_000  # a round's games are held in memory


class TunePlan(Struct, frozen=True, kw_only=True):
    """None stands for the default, or on resuming for the run's own setting."""

    bot: str | None = None
    against: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    rounds: int | None = None
    deals: int | None = None
    margin: float | None = None
    max_deals: int | None = None
    seed: str | None = None
    label: str | None = None
    apply: bool = False
    resume: bool = False
    run: str | None = None

    def check(self) -> None:
        if self.run is not None and not self.resume:
            raise ArenaError("--run goes with --resume. To name a new run, give --label.")
        if not (self.resume or (self.bot and self.against)):
            raise ArenaError(
                "Name a bot and its opponents, as in `arena tune mybot --against counter`."
            )
        for option, number, most in (
            ("--rounds", self.rounds, MAX_ROUNDS),
            ("--deals", self.deals, MAX_ROUND_DEALS),
            ("--max-deals", self.max_deals, MAX_DEALS),
        ):
            if number is not None:
                within(option, number, 1, most)
        check_margin(self.margin or 0)
        check_text("--seed", self.seed)
        check_label(self.label)


class Search(Struct, frozen=True, kw_only=True):
    """With the seed, the rules and the seats, this decides every round."""

    start: Entrant
    opponents: tuple[Entrant, ...]
    params: tuple[str, ...]
    deals: int  # for each candidate and opponent, in the first round

    def deals_in(self, rounds_before: int) -> int:
        """Candidates grow alike as the search closes in, so it takes more deals to part them."""
        return min(self.deals + self.deals * rounds_before // 10, MAX_ROUND_DEALS)


class Effect(Struct, frozen=True):
    """What the best version scores more than the same with this one parameter set back."""

    param: str
    gain: float
    low: float
    high: float

    @property
    def mattered(self) -> bool:
        return self.low > 0


class Saved(Struct, kw_only=True):
    """A tune run's `options`."""

    bot: str  # as it was named
    search: Search
    wanted: int | None = None  # --rounds
    rounds: int = DEFAULT_ROUNDS  # to search for, and then those that were played
    margin: float = DEFAULT_MARGIN
    max_deals: int = DEFAULT_MAX_DEALS
    best: Entrant | None = None  # after those rounds
    effects: list[Effect] | None = None

    @classmethod
    def of(cls, run: Run) -> "Saved":
        return msgspec.convert(run.options, cls)

    @property
    def confirming(self) -> str:
        """Names the deals of the verdict. A longer search gets fresh ones."""
        return f"confirming after {self.rounds}"
