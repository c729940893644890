"""Finished games: on their way to the database, and read back from it."""

import struct
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import msgspec
from msgspec import Struct, structs

from arena.game.engine import End
from arena.game.events import Event, FaultKind, history_of
from arena.game.replay import replay
from arena.game.rules import Rules
from arena.game.state import State
from arena.records.bots import Entrant, labels
from arena.records.causes import Cause


class Fault(Struct, frozen=True):
    seat: int
    kind: FaultKind
    cause: Cause
    strike: bool = False  # it hung or lost its process, which counts towards the bench

    @property
    def detail(self) -> str:
        return self.cause.detail


class Output(Struct, frozen=True):
    """What a bot printed while it chose the action that is event number `event`, from 0."""

    seat: int
    event: int
    text: str


class PlayedGame(Struct, array_like=True, gc=False):
    """A finished game on its way to the database, in the columns that store it."""

    deal: int
    rotation: int
    seating: str  # a digit per seat: the place in the lineup of the bot that sat there
    hands: str  # "2C 9H, 4D 5D"
    upcard: str | None
    log: bytes
    end: End
    winners: str  # a digit for each seat that shares the point
    tricks: int
    faults: tuple[Fault, ...] = ()
    output: tuple[Output, ...] = ()


@cache
def digits(numbers: tuple[int, ...]) -> str:
    return "".join(map(str, numbers))


def pack_log(codes: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(codes)}H", *codes)


def unpack_log(packed: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(packed) // 2}H", packed)


def pack_hands(hands: Sequence[Sequence[str]]) -> str:
    return ", ".join(map(" ".join, hands))


def unpack_hands(packed: str) -> list[list[str]]:
    return [hand.split() for hand in packed.split(",")]


class StoredGame(Struct, frozen=True):
    """A stored game, whole."""

    id: int
    run: int
    table: int
    deal: str  # shared by the rotations of one deal, and by no other game
    deal_number: int
    rules: Rules
    seats: tuple[Entrant, ...]
    hands: list[list[str]]
    upcard: str | None
    log: tuple[int, ...]
    end: End
    winners: tuple[int, ...]
    tricks: int
    faults: tuple[Fault, ...]
    output: tuple[Output, ...]

    @property
    def names(self) -> list[str]:
        """Each seat's label."""
        label_of = labels(self.seats)
        return [label_of[bot] for bot in self.seats]

    @property
    def points(self) -> list[float]:
        share = 1 if len(self.winners) == 1 else 1 / len(self.winners)
        return [share if seat in self.winners else 0 for seat in range(len(self.seats))]

    def events(self, seat: int | None = None) -> list[Event]:
        """Everything that happened, or only what `seat` saw of it."""
        details = {fault.seat: fault.detail for fault in self.faults if seat in (None, fault.seat)}
        return [
            structs.replace(event, detail=details[event.seat])
            if event.type == "fault" and event.seat in details
            else event
            for event in history_of(self.log, seat)
        ]

    def as_seen_by(self, name: str) -> "StoredGame":
        """Return the game without the output and the tracebacks of bots that have other names."""
        own = {seat for seat, bot in enumerate(self.seats) if bot.name == name}
        faults = (
            f
            if f.seat in own
            else structs.replace(f, cause=Cause(f.cause.kind, "", f.cause.exception))
            for f in self.faults
        )
        output = (printed for printed in self.output if printed.seat in own)
        return structs.replace(self, faults=tuple(faults), output=tuple(output))

    def states(self) -> Iterator[State]:
        """The engine's state at every decision, and last at the end. See `replay`."""
        return replay(self.rules, self.hands, self.upcard, self.log)

    def export(self) -> bytes:
        """One line of `arena export`."""
        line: dict[str, Any] = {
            "id": self.id,
            "run": self.run,
            "deal": self.deal,
            "rules": self.rules,
            "seats": [{"bot": bot.name, "version": bot.version} for bot in self.seats],
            "hands": self.hands,
            "upcard": self.upcard,
            "events": self.events(),
            "end": self.end,
            "points": self.points,
        }
        return msgspec.json.encode(line)
