"""The options of `arena tune`."""

from typing import Annotated, Final

from msgspec import Struct, structs

from arena.errors import OptionError
from arena.records.options import Option, check_options, refuse_changes
from arena.results.ratings import DEFAULT_MARGIN
from arena.runs.conditions import KEPT_CONDITIONS, LABEL, MARGIN, MAX_DEALS, SEED

DEFAULT_ROUNDS: Final = 30
DEFAULT_DEALS: Final = 100
DEFAULT_MAX_DEALS: Final = 10_000
MAX_ROUNDS: Final = 100_000
MAX_ROUND_DEALS: Final = 10_000  # a round's games are held in memory


class TunePlan(Struct, frozen=True, kw_only=True):
    """What `arena tune` is asked to do: the bot to tune, and the command's options.

    An option that is None takes its default, or the stored value if a run is resumed.
    """

    bot: str | None = None
    against: Annotated[
        tuple[str, ...],
        Option("One or more opponents. `self` is the bot with its starting values.", "BOT..."),
    ] = ()
    apply: Annotated[
        bool, Option("Write the tuned values into the bot if they beat its starting values.")
    ] = False
    only: Annotated[tuple[str, ...], Option("Tune only these parameters.", "NAME,...")] = ()
    rounds: Annotated[
        int | None,
        Option(
            "The total number of search rounds. Each round tries several sets of values.",
            "N",
            (1, MAX_ROUNDS),
            default_text=f"{DEFAULT_ROUNDS}, or as many as fit in --max-time",
        ),
    ] = None
    deals: Annotated[
        int | None,
        Option(
            "How many deals each set of values plays against each opponent in the first round.",
            "N",
            (1, MAX_ROUND_DEALS),
            default_text=str(DEFAULT_DEALS),
        ),
    ] = None
    max_deals: Annotated[
        int | None,
        Option(
            "The most deals for the final test of the tuned values against the starting values.",
            "N",
            (1, MAX_DEALS),
            default_text=str(DEFAULT_MAX_DEALS),
        ),
    ] = None
    margin: Annotated[float | None, structs.replace(MARGIN, default_text=str(DEFAULT_MARGIN))] = (
        None
    )
    resume: Annotated[bool, Option("Continue the latest tuning, or the one named by --run.")] = (
        False
    )
    run: Annotated[str | None, Option("The tuning to continue.", "ID-or-LABEL")] = None
    seed: Annotated[str | None, SEED] = None
    label: Annotated[str | None, LABEL] = None

    def check(self, given: frozenset[str]) -> None:
        """Raise `OptionError` if an `arena tune` option is out of range, or conflicts with another.

        `given` has the names of the options that the user gave.
        """
        check_options(self)
        if self.resume:
            refuse_changes(given, (*KEPT_CONDITIONS, "label"))
        elif self.run is not None:
            raise OptionError("--run goes with --resume. To name a new run, use --label.")
        elif not (self.bot and self.against):
            raise OptionError(
                "Name a bot and its opponents, as in `arena tune mybot --against counter`."
            )
