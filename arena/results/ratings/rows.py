"""The data types of a rating table."""

from msgspec import Struct

from arena.records.bots import Entrant


class Row(Struct, frozen=True):
    """One bot's line in the table of `arena ratings`. Its fields are JSON keys and CSV columns."""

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
    provisional: bool = False  # the bot has played too little to be ranked, and is listed last
    house: bool = False  # in a contest, it is one of the organiser's own bots

    @property
    def entrant(self) -> Entrant:
        return Entrant(self.bot, self.version)


class CloseCall(Struct, frozen=True):
    """Two bots that are next to each other in a rating table, with neither clearly better.

    They are the rows at `index` and `index + 1`.
    """

    index: int
    equal: bool  # their scores are known to differ by no more than the margin
    # Extra deals needed per table to decide; None if deals may not be enough.
    more_deals: int | None


class OpenPair(Struct, frozen=True):
    """Two bots whose order is still uncertain: neither is clearly better, nor are they equal."""

    bots: tuple[Entrant, Entrant]
    deals_help: bool  # False if the uncertainty comes from tables that were not played


class Standings(Struct, frozen=True):
    """A rating table: its rows, its notes, and which parts of the order are uncertain."""

    rows: list[Row]
    notes: list[str]  # sentences in which bot names are not escaped
    close_calls: list[CloseCall]
    open_pairs: list[OpenPair]  # the table is settled when this is empty
    beaten_by: dict[Entrant, frozenset[Entrant]]  # for each ranked bot, the clearly better bots
    sampled: bool  # whether some tables have no games
    complete: bool = True  # False while a bot is provisional

    @property
    def settled(self) -> bool:
        """Whether the ranking is certain: each bot clearly beats the next one, or is equal to it.

        If only the top places were asked for, only those places have to be certain.
        """
        return bool(self.rows) and self.complete and not self.open_pairs

    @property
    def worth_playing(self) -> bool:
        """Whether more deals between the same bots could make their ranking more certain."""
        return not (self.rows and self.complete) or any(pair.deals_help for pair in self.open_pairs)

    @property
    def close_groups(self) -> list[range]:
        """The ranges of rating table rows in which no bot is clearly better than the next."""
        runs: list[range] = []
        for call in self.close_calls:
            start = runs.pop().start if runs and call.index in runs[-1] else call.index
            runs.append(range(start, call.index + 2))
        return runs
