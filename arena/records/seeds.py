"""Derives all of a run's random numbers from its seed, by hashing, so results cannot reveal it."""

import secrets
from collections.abc import Iterable
from hashlib import blake2b
from typing import Literal

import msgspec

from arena.game.rules import Rules
from arena.records.bots import Lineup

RunFamily = Literal["tournament", "compare", "grade", "tune", "fetch"]


def new_seed() -> str:
    return secrets.token_hex(16)


def stream(seed: str, family: RunFamily, names: Iterable[str]) -> bytes:
    """Return the secret from which the deals for one group of bots are made.

    It is a hash of the run's `seed`, the kind of run (`family`) and the bots' `names`. Versions are
    left out, so an edited bot meets the same cards.
    """
    return _digest("stream", seed, family, sorted(names))


def deal_key(stream: bytes, number: int) -> bytes:
    """Return the random seed of deal `number`, made from `stream`, the secret seed of all deals."""
    return b"%s%d" % (stream, number)


def table_key(stream: bytes, rules: Rules, lineup: Lineup) -> str:
    """Return a public id that two tables share only if they would play exactly the same games.

    `stream` is the secret from which the table's deals are made, and `lineup` lists its bots.
    """
    bots = [(bot.name, bot.version) for bot in lineup]
    return _digest("table", stream, msgspec.Raw(rules.key), bots)[:8].hex()


def _digest(*parts: object) -> bytes:
    return blake2b(msgspec.json.encode(parts), digest_size=32).digest()
