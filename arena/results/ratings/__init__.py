"""Computes ratings, scores and confidence intervals from the totals of played games.

These functions do no input or output. docs/statistics.md explains the methods.
"""

from arena.results.ratings.duel import (
    DEFAULT_MAX_DEALS,
    Comparison,
    Verdict,
    comparison,
    comparison_looks,
    score_range,
)
from arena.results.ratings.ranges import DEFAULT_MARGIN, looks
from arena.results.ratings.ranking import RatingMethod, standings
from arena.results.ratings.rows import CloseCall, Row, Standings
from arena.results.ratings.sums import Tallies
from arena.results.ratings.versus import (
    HeadToHead,
    Matchup,
    Profile,
    SeatScore,
    head_to_head,
    profile,
)

__all__ = [
    "DEFAULT_MARGIN",
    "DEFAULT_MAX_DEALS",
    "CloseCall",
    "Comparison",
    "HeadToHead",
    "Matchup",
    "Profile",
    "RatingMethod",
    "Row",
    "SeatScore",
    "Standings",
    "Tallies",
    "Verdict",
    "comparison",
    "comparison_looks",
    "head_to_head",
    "looks",
    "profile",
    "score_range",
    "standings",
]
