"""Derives all of a run's chance from its seed, one way only."""

import secrets
from collections.abc import Iterable
from hashlib import blake2b
from typing import Literal

import msgspec

from arena.game.rules import Rules
from arena.records.bots import Lineup

RunKind = Literal["tournament", "compare", "grade", "tune"]


def new_seed() -> str:
    return secrets.token_hex(16)


def stream(seed: str, kind: RunKind, names: Iterable[str]) -> bytes:
    """A table's source of deals. It rests on names, so an edited bot meets the same cards."""
    return _digest("stream", seed, kind, sorted(names))


def deal_key(stream: bytes, number: int) -> bytes:
    return b"%s%d" % (stream, number)


def table_key(stream: bytes, rules: Rules, lineup: Lineup) -> str:
    """Equal for two tables exactly when they play the same games. It is safe to publish."""
    bots = [(bot.name, bot.version) for bot in lineup]
    return _digest("table", stream, msgspec.Raw(rules.key), bots)[:8].hex()


def _digest(*parts: object) -> bytes:
    return blake2b(msgspec.json.encode(parts), digest_size=32).digest()
