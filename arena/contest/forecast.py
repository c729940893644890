"""Tells an organiser how long the final needs, and how small a difference it can detect."""

import math
from typing import Final

from msgspec import Struct

from arena import system
from arena.contest import rounds
from arena.contest.settings import Settings
from arena.runs.schedule import DEFAULT_TABLES
from arena.text import counted, duration_text

TYPICAL_FIELD: Final = 30
SMALL_LEAD: Final = 0.04
"""The lead, in score, for which the needed time is given."""

_DECISIONS_A_GAME: Final = 35  # of one strong bot
# In simulated finals at two seats, a leader wins alone in about 9 of 10 finals when its lead is
# this number divided by the root of the last round's deals. See benchmarks/final.py.
_LEAD_TIMES_ROOT_OF_DEALS: Final = 2.7


class Forecast(Struct, frozen=True):
    """An estimate of how long a contest's final takes, and of the smallest lead it can detect.

    The estimate assumes that all bots use all of their thinking time.
    """

    finalists: int
    least_seconds: float  # for the first deals, which are played whatever the time limit
    lead: float  # the smallest lead that usually wins alone
    seconds_for_small_lead: float
    max_time: float

    def text(self) -> str:
        """Return sentences on how long the contest's final takes, and how precise it is.

        They include advice if the final could not detect a small lead in score.
        """
        start = f"If {counted(self.finalists, 'finalist')} use all of their thinking time, "
        if self.least_seconds > self.max_time:
            length = (
                f"the final takes about {duration_text(self.least_seconds)}, although --max-time "
                "is shorter, because every finalist has to play."
            )
        else:
            length = f"the final takes up to {duration_text(self.max_time)}."
        if self.lead > 0.25:
            power = "Such slow bots would play too few games to find a winner."
        else:
            power = (
                "The best bot then usually wins alone if its score (its share of the wins) is at "
                f"least {self.lead:.3f} above the next bot's."
            )
        text = f"{start}{length} {power} Faster bots play more games, so a smaller lead is enough."
        if round(self.lead, 3) > SMALL_LEAD:
            text += (
                f" To detect a lead of {SMALL_LEAD} between slow bots, the final needs "
                f"{duration_text(self.seconds_for_small_lead)}: raise --max-time, or add cores."
            )
        return text


def forecast(settings: Settings, finalists: int) -> Forecast:
    """Estimate the duration and precision of a contest's final between `finalists` bots.

    The estimate uses the contest's `settings` and this computer's number of cores.
    """
    limits, players = settings.limits, settings.players
    finalists = max(finalists, players)
    seconds_a_seat = min(
        _DECISIONS_A_GAME * limits.move_time,
        (limits.game_time or math.inf) + _DECISIONS_A_GAME * limits.increment,
    )
    seconds_a_deal = players**2 * seconds_a_seat / (settings.workers or system.usable_cores())
    tables = min(math.comb(finalists, players), DEFAULT_TABLES)
    least = tables * rounds.first_deals(tables * players / finalists) * seconds_a_deal
    share = rounds.time_shares(rounds.round_sizes(finalists, finalists, players))[-1]
    last_deals = share * settings.max_time / seconds_a_deal
    needed_deals = (_LEAD_TIMES_ROOT_OF_DEALS / SMALL_LEAD) ** 2
    return Forecast(
        finalists,
        least,
        lead=_LEAD_TIMES_ROOT_OF_DEALS / math.sqrt(last_deals),
        seconds_for_small_lead=needed_deals * seconds_a_deal / share,
        max_time=settings.max_time,
    )
