"""Says in a few sentences what the rating table does not show."""

from collections.abc import Sequence
from itertools import groupby
from statistics import median_high
from typing import Final

from arena.records.bots import labels
from arena.results.ratings.rows import CloseCall, Row

_NAMED: Final = 4  # pairs, groups or bots that are listed before the rest are only counted


def notes(
    rows: Sequence[Row], calls: Sequence[CloseCall], margin: float, played: int, possible: int
) -> list[str]:
    names = list(labels(row.entrant for row in rows).values())

    def pair(call: CloseCall) -> str:
        return f"{names[call.index]} and {names[call.index + 1]}"

    sampled = played < possible
    neighbours = len(rows) - len({row.group for row in rows})
    said = _groups(rows, names)
    if sampled:
        said.append(
            f"{played:,} of {possible:,} possible tables were played, so scores depend on who met "
            "whom. Ratings and ranges allow for that."
        )
    open_calls = [call for call in calls if not call.equal]
    if len(open_calls) > _NAMED:
        first = "; ".join(map(pair, open_calls[:2]))
        said.append(
            f"{len(open_calls)} of {neighbours} pairs of neighbours are too close to call "
            f"(from the top: {first}), so go by the rank ranges. "
            + _remedy_for_many(open_calls, margin, sampled)
        )
    else:
        said += [
            f"{pair(call)} are too close to call. {_remedy(call, margin, sampled)}"
            for call in open_calls
        ]
    equal = [pair(call) for call in calls if call.equal]
    if len(equal) > _NAMED:
        equal = [f"{len(equal)} of {neighbours} pairs of neighbours"]
    said += [f"{bots} are equal within {margin:g}." for bots in equal]
    return said


def note_on_top(top: int, *, settled: bool) -> str:
    places = "The first place is" if top == 1 else f"The first {top} places are"
    return (
        f"{places} {'settled' if settled else 'not settled yet'}. Other bots play only until they "
        "are surely lower, so go by their rank ranges."
    )


def _groups(rows: Sequence[Row], names: Sequence[str]) -> list[str]:
    members = groupby(range(len(rows)), key=lambda i: rows[i].group)
    listed = [
        f"group {group} ({_listed([names[i] for i in indexes])})" for group, indexes in members
    ]
    if len(listed) < 2:
        return []
    return [
        f"These groups have never met, even through other bots: {_listed(listed)}. "
        "Each is ranked on its own, and ratings do not compare between them. "
        "Play them in one tournament to rank them together."
    ]


def _remedy(call: CloseCall, margin: float, sampled: bool) -> str:
    if call.more_deals is None:
        return _beyond_deals(sampled)
    return f"About {call.more_deals:,} more deals a table may part them{_or_equal(margin)}."


def _remedy_for_many(calls: Sequence[CloseCall], margin: float, sampled: bool) -> str:
    needs = [call.more_deals or float("inf") for call in calls]
    if (deals := median_high(needs)) == float("inf"):
        return _beyond_deals(sampled)
    return f"About {deals:,} more deals a table may part half of them{_or_equal(margin)}."


def _or_equal(margin: float) -> str:
    return f" or show them equal within {margin:g}" if margin else ""


def _beyond_deals(sampled: bool) -> str:
    if sampled:
        return "More deals alone may not part them: play more tables."
    return "More deals are unlikely to part them."


def _listed(items: Sequence[str]) -> str:
    if len(items) > _NAMED:
        items = [*items[: _NAMED - 1], f"and {len(items) - _NAMED + 1} more"]
    return ", ".join(items)
