"""Types for finished games, both before they are stored and after they are read back."""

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
    """An error by the bot in one seat, such as a crash or a timeout, that lost it the game."""

    seat: int
    kind: FaultKind
    cause: Cause
    strike: bool = False  # counts towards removing the bot from the run: see `referee.bench`

    @property
    def detail(self) -> str:
        return self.cause.detail


class Output(Struct, frozen=True):
    """Text that a bot printed while choosing a move.

    `event` is the index of that move in the game's list of events.
    """

    seat: int
    event: int
    text: str


class PlayedGame(Struct, array_like=True, gc=False):
    """A finished game that is ready to be stored. The fields match the database's columns."""

    deal: int
    rotation: int
    seating: str  # for each seat, a digit: the index of its bot in the table's lineup
    hands: str  # "2C 9H, 4D 5D"
    upcard: str | None
    log: bytes
    end: End
    winners: str  # the seat numbers of the winners, one digit each
    tricks: int
    faults: tuple[Fault, ...] = ()
    output: tuple[Output, ...] = ()


@cache
def digits(numbers: tuple[int, ...]) -> str:
    """Join one-digit numbers into a string, so that (0, 2, 1) becomes "021"."""
    return "".join(map(str, numbers))


def pack_log(codes: Sequence[int]) -> bytes:
    """Encode a game's event codes as bytes, with two bytes for each event."""
    return struct.pack(f"<{len(codes)}H", *codes)


def unpack_log(packed: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(packed) // 2}H", packed)


def pack_hands(hands: Sequence[Sequence[str]]) -> str:
    return ", ".join(map(" ".join, hands))


def unpack_hands(packed: str) -> list[list[str]]:
    return [hand.split() for hand in packed.split(",")]


class StoredGame(Struct, frozen=True):
    """A complete game, as read from the database."""

    id: int
    run: int
    table: int
    deal: str  # an id that only the games played from the same shuffle share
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
        """The name to show for the bot in each seat."""
        label_of = labels(self.seats)
        return [label_of[bot] for bot in self.seats]

    @property
    def points(self) -> list[float]:
        """The points of each seat. A game is worth one point, which tied winners share."""
        share = 1 if len(self.winners) == 1 else 1 / len(self.winners)
        return [share if seat in self.winners else 0 for seat in range(len(self.seats))]

    def events(self, seat: int | None = None) -> list[Event]:
        """Return all events of the game, or only what the player in `seat` could see of them."""
        details = {fault.seat: fault.detail for fault in self.faults if seat in (None, fault.seat)}
        return [
            structs.replace(event, detail=details[event.seat])
            if event.type == "fault" and event.seat in details
            else event
            for event in history_of(self.log, seat)
        ]

    def as_seen_by(self, name: str) -> "StoredGame":
        """Return a copy of the game without the output and tracebacks of any bot but `name`."""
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
        """Replay the game, and yield its state before each decision and once more at the end."""
        return replay(self.rules, self.hands, self.upcard, self.log)

    def export(self) -> bytes:
        """Return the game as one line of JSON, in the format of `arena export`."""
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
