"""Chooses the tables for a round robin, a gauntlet, or a tournament whose bots have changed."""

from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import combinations
from math import ceil, comb
from random import Random
from typing import Final

from arena.errors import ArenaError
from arena.runs.schedule.design import Combination, Design, balanced
from arena.text import counted

DEFAULT_TABLES: Final = 2_000
"""The most tables that are played by default. This is enough for all pairs of 63 bots."""
MAX_TABLES: Final = 50_000


def tables(
    bots: Sequence[str], players: int, limit: int | None, seed: str
) -> list[tuple[str, ...]]:
    """Return every combination of `players` bots, or a balanced sample if there are over `limit`.

    A sample always connects all bots, directly or through others.
    """
    labels = sorted(set(bots))
    limit = _checked(limit, len(labels), players)
    if comb(len(labels), players) <= limit:
        return list(combinations(labels, players))
    return _named(balanced(len(labels), players, limit, _rng(seed), connected=True), labels)


def tables_with(
    bot: str, bots: Sequence[str], players: int, limit: int | None, seed: str
) -> list[tuple[str, ...]]:
    """Return every group of `players` of the `bots` that includes `bot`.

    If there are more than `limit` such groups, return a balanced random selection, chosen with
    `seed`.
    """
    others = sorted(set(bots) - {bot})
    limit = _checked(limit, len(others) + 1, players)
    count = min(limit, comb(len(others), players - 1))
    company = _named(balanced(len(others), players - 1, count, _rng(seed), connected=False), others)
    return sorted(tuple(sorted((bot, *table))) for table in company)


def extend(
    existing_tables: Iterable[Sequence[str]],
    bots: Sequence[str],
    players: int,
    limit: int | None,
    seed: str,
) -> list[tuple[str, ...]]:
    """Update a schedule after its bots have changed, and return the new list of tables.

    Existing tables are kept if all their bots remain, and tables are added for the new bots. No
    table is dropped to make room, so the result can exceed `limit`. A table without a new bot is
    added only to reconnect bots that were linked through a bot that left.
    """
    labels = sorted(set(bots))
    existing = sorted({tuple(sorted(table)) for table in existing_tables})
    number = {label: i for i, label in enumerate(labels)}
    kept = [table for table in existing if all(label in number for label in table)]
    if not kept:
        return tables(labels, players, limit, seed)
    limit = _checked(limit, len(labels), players, connecting=False)
    design = Design(len(labels), players, _rng(seed))
    for table in kept:
        design.add(tuple(number[label] for label in table))
    known = {label for table in existing for label in table}
    newcomers = {number[label] for label in labels if label not in known}
    if comb(len(labels), players) <= limit:
        for numbers in combinations(range(len(labels)), players):
            if not newcomers.isdisjoint(numbers):
                design.add(numbers)
    elif newcomers:
        _seat_newcomers(design, newcomers, limit)
    _connect(design)
    return _named(design.tables, labels)


def _seat_newcomers(design: Design, newcomers: set[int], limit: int) -> None:
    others_have = round(sum(design.seats) / (design.bots - len(newcomers)))
    # Bots from a small tournament have few tables each, too few for a large tournament.
    share_of_limit = limit * design.size // design.bots
    target = min(max(others_have, share_of_limit, 1), comb(design.bots - 1, design.size - 1))
    if len(design.tables) + len(newcomers) * target / design.size > MAX_TABLES:
        raise _too_many_to_add(len(newcomers))
    while short := [bot for bot in sorted(newcomers) if design.seats[bot] < target]:
        if len(design.tables) >= MAX_TABLES:
            raise _too_many_to_add(len(newcomers))
        newcomer = min(short, key=design.seats.__getitem__)
        done = newcomers.difference(short)
        met = design.met[newcomer]
        others = design.shuffled(bot for bot in range(design.bots) if bot != newcomer)
        others.sort(key=lambda bot: (met[bot] + (bot in done), design.seats[bot]))
        # Only the least met quarter is offered: the newcomer's own pairs matter most.
        offered = others[: max(design.size - 1, len(others) // 4)]
        design.add_new(design.completed([newcomer], offered), keep=1)


def _too_many_to_add(newcomers: int) -> ArenaError:
    return ArenaError(
        f"Adding {counted(newcomers, 'bot')} would take this tournament past {MAX_TABLES:,} "
        "tables. Start a new tournament instead, which chooses a new sample of tables."
    )


def _connect(design: Design) -> None:
    while len(groups := design.groups()) > 1:
        idlest = sorted(design.shuffled(range(design.bots)), key=design.seats.__getitem__)
        envoys = [min(group, key=design.seats.__getitem__) for group in groups[: design.size]]
        design.add_new(design.completed(envoys, idlest))


def _checked(limit: int | None, bots: int, players: int, *, connecting: bool = True) -> int:
    if bots < players:
        raise ArenaError(
            f"A table of {players} needs {players} different bots, and there "
            f"{'is' if bots == 1 else 'are'} {bots}. Add bots, or lower --players."
        )
    limit = DEFAULT_TABLES if limit is None else limit
    if limit > MAX_TABLES:
        raise ArenaError(
            f"A tournament has at most {MAX_TABLES:,} tables, not {limit:,}. "
            "Lower --tables, and raise --deals for more games."
        )
    least = ceil((bots - 1) / (players - 1)) if connecting else 1
    if limit < least:
        raise ArenaError(
            f"{counted(limit, 'table')} of {players} players cannot link all {bots:,} bots "
            f"through shared opponents. Use --tables {least} or more."
        )
    return limit


def _rng(seed: str) -> Random:
    # Hashed, because the schedule is public and the seed, which also deals the cards, is not.
    return Random(sha256(b"tables " + seed.encode(errors="surrogatepass")).digest())


def _named(numbered: Iterable[Combination], labels: Sequence[str]) -> list[tuple[str, ...]]:
    return [tuple(labels[bot] for bot in table) for table in sorted(numbered)]
