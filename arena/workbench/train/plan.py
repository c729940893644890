"""The options of `arena train`, and what it returns."""

from pathlib import Path
from typing import Annotated, Any, Final

from msgspec import Struct

from arena.records.options import Option
from arena.results.comparison import Duel
from arena.runs.conditions import MAX_DEALS, SEED

DEFAULT_TIME: Final = 300.0  # seconds
DEFAULT_DEALS: Final = 3000


class TrainPlan(Struct, frozen=True, kw_only=True):
    """The name of the bot to train, and the options of `arena train`."""

    name: str
    against: Annotated[
        tuple[str, ...],
        Option("One or more opponents. `self` is the bot that is being trained.", "BOT..."),
    ] = ()
    start: Annotated[
        str | None,
        Option(
            "Start from the network of this trained bot, such as learned or champion.",
            "BOT",
            default_text="a new network",
        ),
    ] = None
    moves: Annotated[
        int | None,
        Option(
            "Stop after learning from this many moves.",
            "N",
            (1, 10**12),
            default_text="as many as fit in --max-time",
        ),
    ] = None
    all_tables: Annotated[
        bool,
        Option(
            "Spend a quarter of the training on the other numbers of players, under both the "
            "classic and the family rules."
        ),
    ] = False
    deals: Annotated[
        int, Option("Deals against each opponent in the test after training.", "N", (1, MAX_DEALS))
    ] = DEFAULT_DEALS
    resume: Annotated[
        bool, Option("Continue the bot's training, and fail if there is no such bot.")
    ] = False
    seed: Annotated[str | None, SEED] = None


class TrainOutcome(Struct, frozen=True, kw_only=True):
    """A trained bot, and how it scored on fresh deals."""

    folder: Path
    moves: int  # learnt from by this call
    seconds: float
    duels: list[Duel]  # one for each opponent
    single_opponent: bool  # so the verdict shows how far that opponent can be exploited

    def verdicts(self) -> list[dict[str, Any]]:
        """Return a row for each opponent that the trained bot was tested against.

        A row has the JSON keys of `arena compare`, and the trained bot's score.
        """
        rows = []
        for duel in self.duels:
            result, fair = duel.result, 1 / duel.run.players
            scores = {
                "score": result.difference,
                "score_low": result.low,
                "score_high": result.high,
            }
            row = {"opponent": duel.old.label} | {key: fair + gain for key, gain in scores.items()}
            rows.append(row | duel.summary())
        return rows

    def summary(self) -> dict[str, Any]:
        """Return what `arena train --format json` prints."""
        return {
            "bot": self.folder.name,
            "version": self.duels[0].new.bot.version,
            "folder": str(self.folder),
            "moves": self.moves,
            "seconds": round(self.seconds, 3),
            "verdicts": self.verdicts(),
        }
