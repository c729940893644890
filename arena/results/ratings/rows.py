"""The rating table, as data."""

from msgspec import Struct

from arena.records.bots import Entrant


class Row(Struct, frozen=True):
    """One line of `arena ratings`. The fields are its JSON keys and CSV columns."""

    rank: int
    rank_best: int
    rank_worst: int
    bot: str
    version: str
    rating: float
    mu: float
    sigma: float
    score: float
    score_low: float
    score_high: float
    games: int
    wins: int
    ties: int
    faults: int
    group: int = 1  # bots of different groups have never met; `rank` starts again in each
    provisional: bool = False  # it has played too little to be ranked, and is listed last
    house: bool = False  # in a contest, it is one of the organiser's own bots

    @property
    def entrant(self) -> Entrant:
        return Entrant(self.bot, self.version)


class CloseCall(Struct, frozen=True):
    """Neighbours that the games do not part: the rows at `index` and at `index + 1`."""

    index: int
    equal: bool  # shown to differ by no more than the margin
    more_deals: int | None  # a table, to part them or show them equal; None if deals alone may not


class OpenPair(Struct, frozen=True):
    """Two bots whose order matters, and that are neither parted nor equal within the margin."""

    bots: tuple[Entrant, Entrant]
    deals_help: bool  # or their doubt comes from tables that were not played


class Standings(Struct, frozen=True):
    rows: list[Row]
    notes: list[str]  # sentences, with bots' names as they are: escape them for display
    close_calls: list[CloseCall]
    open_pairs: list[OpenPair]  # all that keeps it from being settled
    beaten_by: dict[Entrant, frozenset[Entrant]]  # for each ranked bot, those that are surely ahead
    sampled: bool  # whether some tables have no games
    complete: bool = True  # False while a bot is provisional

    @property
    def settled(self) -> bool:
        """Whether all neighbours are parted or equal; or those of the places that were asked."""
        return bool(self.rows) and self.complete and not self.open_pairs

    @property
    def worth_playing(self) -> bool:
        """False once settled, and also once the doubt that is left comes from tables not played."""
        return not (self.rows and self.complete) or any(pair.deals_help for pair in self.open_pairs)

    @property
    def close_groups(self) -> list[range]:
        """Runs of indexes into `rows`, in which no bot is parted from the next."""
        runs: list[range] = []
        for call in self.close_calls:
            start = runs.pop().start if runs and call.index in runs[-1] else call.index
            runs.append(range(start, call.index + 2))
        return runs
