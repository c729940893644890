"""Writes the notes under a rating table, such as which bots are too close to rank."""

import math
from collections.abc import Sequence
from itertools import groupby
from statistics import median_high
from typing import Final

from arena.records.bots import labels
from arena.results.ratings.rows import CloseCall, Row

_NAMED: Final = 4  # the most pairs, groups or bots that a note lists by name


def notes(
    rows: Sequence[Row], calls: Sequence[CloseCall], margin: float, played: int, possible: int
) -> list[str]:
    """Return the notes to print under a rating table.

    `calls` are the neighbouring `rows` of which neither is clearly better. Scores that differ by
    less than `margin` count as equal. `played` is the number of tables (combinations of bots) with
    games, out of `possible`.
    """
    names = list(labels(row.entrant for row in rows).values())

    def pair(call: CloseCall) -> str:
        return f"{names[call.index]} and {names[call.index + 1]}"

    sampled = played < possible
    neighbours = len(rows) - len({row.group for row in rows})
    said = _groups(rows, names)
    if sampled:
        said.append(
            f"Only {played:,} of {possible:,} possible tables (combinations of bots) were played, "
            "so a score depends on which opponents the bot met. The ratings and confidence "
            "intervals allow for that."
        )
    open_calls = [call for call in calls if not call.equal]
    if len(open_calls) > _NAMED:
        first = "; ".join(map(pair, open_calls[:2]))
        needs = [call.more_deals or math.inf for call in open_calls]
        said.append(
            f"{len(open_calls)} of {neighbours} pairs of neighbours in the ranking are too close "
            f"to call (starting with {first}), so look at each bot's possible ranks. "
            + _remedy("To settle half of these pairs", median_high(needs), sampled)
        )
    else:
        said += [
            f"{pair(call)} are too close to call. "
            + _remedy("To find out which is better", call.more_deals or math.inf, sampled)
            for call in open_calls
        ]
    equal = [pair(call) for call in calls if call.equal]
    if len(equal) > _NAMED:
        equal = [f"{len(equal)} of {neighbours} pairs of neighbours"]
    said += [f"{bots} are equal: their scores differ by less than {margin:g}." for bots in equal]
    return said


def note_on_top(top: int, *, settled: bool) -> str:
    places = "The first place is" if top == 1 else f"The first {top} places are"
    return (
        f"{places} {'settled' if settled else 'not settled yet'}. The other bots play only until "
        "it is clear that they rank lower, so their order is less certain."
    )


def note_on_provisional(rows: Sequence[Row]) -> str:
    names = _listed(list(labels(row.entrant for row in rows).values()))
    subject = "is provisional: it has" if len(rows) == 1 else "are provisional: they have"
    return (
        f"{names} {subject} not played enough games against every opponent yet. The other bots "
        "are ranked from their games against each other."
    )


def _groups(rows: Sequence[Row], names: Sequence[str]) -> list[str]:
    members = groupby(range(len(rows)), key=lambda i: rows[i].group)
    listed = [
        f"group {group} ({_listed([names[i] for i in indexes])})" for group, indexes in members
    ]
    if len(listed) < 2:
        return []
    return [
        "These groups of bots have never played each other or a common opponent: "
        f"{_listed(listed)}. Each group is ranked separately, and ratings from different groups "
        "cannot be compared. Play them in one tournament to rank them together."
    ]


def _remedy(aim: str, more_deals: float, sampled: bool) -> str:
    if more_deals < math.inf:
        return f"{aim}, play about {more_deals:,} more deals at each table."
    if sampled:
        return "More deals alone may not show which is better, so play more tables."
    return "More deals are unlikely to show which is better."


def _listed(items: Sequence[str]) -> str:
    if len(items) > _NAMED:
        items = [*items[: _NAMED - 1], f"and {len(items) - _NAMED + 1} more"]
    return ", ".join(items)
