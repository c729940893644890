"""The kinds of run. Each kind holds its own settings and says how its games are rated."""

from typing import ClassVar

from msgspec import Struct

from arena.records.bots import Entrant
from arena.records.seeds import RunFamily
from arena.results.ratings import DEFAULT_MARGIN, RatingMethod
from arena.sandbox.layers import Mode


class Kind(Struct, kw_only=True, tag_field="type"):
    """The base class for the kinds of run, such as a tournament or a comparison.

    Its properties say how the run is shown and rated. It is stored as JSON with its run.
    """

    family: ClassVar[RunFamily] = "tournament"
    """Runs of one family get the same deals from the same seed. `arena runs` lists this word."""
    is_contest: ClassVar[bool] = False
    has_end: ClassVar[bool] = True
    """Whether the run counts as unfinished until it has played a planned number of games."""

    @property
    def title(self) -> str:
        """The name of this kind of run, as shown to users."""
        raise NotImplementedError

    @property
    def is_rated(self) -> bool:
        """Whether the bots of this run are ranked in a rating table."""
        return self.family == "tournament"

    @property
    def is_comparison(self) -> bool:
        """Whether this run ends with a verdict on which of two bot versions is better."""
        return self.family in ("compare", "tune")

    @property
    def is_pooled(self) -> bool:
        """Whether the games of this run are rated together with the games of other runs."""
        return False

    @property
    def is_gauntlet(self) -> bool:
        """Whether this run plays only the games of one chosen bot against the others."""
        return False

    @property
    def publishes_seed(self) -> bool:
        """Whether the run's random seed, which decides its cards, may be shown after it ends."""
        return False

    @property
    def house_bots(self) -> list[str]:
        """The names of the bots that a contest's organiser entered. Empty outside a contest."""
        return []

    @property
    def rating_method(self) -> RatingMethod:
        return RatingMethod()


class TournamentKind(Kind, kw_only=True, tag="tournament"):
    """The stored settings of a tournament, which `--resume` and `--update` use again."""

    bots: tuple[str, ...] = ()  # as they were named; empty for all bots in the folder
    tables: int | None = None
    gauntlet: str | None = None
    until_settled: bool = False
    top: int | None = None
    margin: float = DEFAULT_MARGIN
    alone: bool = False
    sandbox: Mode = "auto"
    folder: str = "bots"

    @property
    def title(self) -> str:
        return "Gauntlet" if self.gauntlet else "Tournament"

    @property
    def is_pooled(self) -> bool:
        return not self.alone

    @property
    def is_gauntlet(self) -> bool:
        return self.gauntlet is not None

    @property
    def rating_method(self) -> RatingMethod:
        return RatingMethod(self.margin, self.top, self.until_settled, steered=bool(self.top))


class ComparisonKind(Kind, kw_only=True, tag="compare"):
    """The stored settings of a comparison, in which a new bot plays copies of an old bot."""

    family = "compare"

    new: Entrant
    old: Entrant
    margin: float = DEFAULT_MARGIN

    @property
    def title(self) -> str:
        return "Comparison"

    @property
    def rating_method(self) -> RatingMethod:
        return RatingMethod(self.margin, sequential=True)


class GradeKind(Kind, kw_only=True, tag="grade"):
    """The stored settings of a run that grades students' bots against the same fixed opponents."""

    family = "grade"

    baselines: list[Entrant]
    pupils: list[Entrant]
    whole_class: bool = False  # otherwise the run only updates the rows of the bots that it names
    assignment: int | None = None  # its id; None for a trial that leaves the gradebook as it was

    @property
    def title(self) -> str:
        return "Grade"


class Search(Struct, frozen=True, kw_only=True):
    """The settings of a search for a bot's best parameter values: bot, opponents and parameters.

    Together with the seed, the rules and the number of players, they determine every round.
    """

    start: Entrant
    opponents: tuple[Entrant, ...]
    params: tuple[str, ...]
    deals: int  # for each candidate and opponent, in the first round


class Effect(Struct, frozen=True):
    """The score that the tuned bot loses when one parameter is set back to its starting value."""

    param: str
    gain: float
    low: float
    high: float

    @property
    def mattered(self) -> bool:
        return self.low > 0


class TuningKind(Kind, kw_only=True, tag="tune"):
    """The stored settings and progress of `arena tune`, which searches for parameter values."""

    family = "tune"

    bot: str  # as the user named it
    search: Search
    wanted: int | None = None  # the value of --rounds
    rounds: int = 0  # the rounds to search for, and afterwards the rounds that were played
    margin: float = DEFAULT_MARGIN
    max_deals: int
    best: Entrant | None = None  # the best version after those rounds
    effects: list[Effect] | None = None

    @property
    def title(self) -> str:
        return "Tuning"

    @property
    def rating_method(self) -> RatingMethod:
        return RatingMethod(self.margin, sequential=True)

    @property
    def verdict_purpose(self) -> str:
        """The text that seeds the deals on which the best values are tested after the search.

        A search with more rounds gets another text, and so other deals.
        """
        return f"confirming after {self.rounds}"


class _ContestKind(Kind, kw_only=True):
    is_contest = True

    house: list[str] = []

    @property
    def house_bots(self) -> list[str]:
        return self.house


class LadderKind(_ContestKind, kw_only=True, tag="ladder"):
    """The stored settings of a contest's ladder, the ongoing ranking of the uploaded bots.

    Bots whose results are close play extra deals.
    """

    has_end = False

    @property
    def title(self) -> str:
        return "Ladder"

    @property
    def rating_method(self) -> RatingMethod:
        return RatingMethod(sequential=True, steered=True)


class FinalKind(_ContestKind, kw_only=True, tag="final"):
    """The stored settings of one round of a contest's final, which decides the top ranks."""

    top: int  # the number of places on the podium
    round: int = 1
    began_at: float = 0.0  # seconds that the final had played when this round began
    advancing: list[Entrant] | None = None  # None during the round, and empty after the last one
    out_of_time: list[Entrant] = []  # dropped although the games had not ruled them out

    @property
    def title(self) -> str:
        return f"Round {self.round} of the final"

    @property
    def publishes_seed(self) -> bool:
        return not self.advancing  # the seeds of later rounds follow from this one

    @property
    def rating_method(self) -> RatingMethod:
        return RatingMethod(top=self.top, sequential=True, steered=True)


class FetchedKind(Kind, kw_only=True, tag="fetch"):
    """Marks a run that holds one contestant's games, downloaded from the contest's website."""

    family = "fetch"
    has_end = False

    contest: str  # the hash of its seed, which tells contests apart
    entrant: str
    last_game: int = 0  # the contest's own id of the last game that was copied

    @property
    def title(self) -> str:
        return "Games from a contest"


RunKind = (
    TournamentKind | ComparisonKind | GradeKind | TuningKind | LadderKind | FinalKind | FetchedKind
)
