"""The messages between the referee and a bot. protocol/README.md specifies them."""

from typing import Annotated, Final, Literal

import msgspec
from msgspec import UNSET, Meta, Raw, Struct, UnsetType

from arena.game.cards import Card
from arena.game.cardsets import cards_in, trick_of
from arena.game.rules import Rules
from arena.records.params import Values

PROTOCOL: Final = 1
MAX_MESSAGE: Final = 1 << 20
"""The largest allowed size of one message from a bot, in bytes."""
MAX_BATCH: Final = 1024

Seconds = Annotated[float, Meta(ge=0, le=1e9)]


def hold_time(move_time: float) -> float:
    """Return how many seconds a bot may delay an answer, to send several in one message.

    `move_time` is the seconds allowed for one move.
    """
    return min(max(move_time / 20, 0.005), 0.05)


class Start(Struct, tag="start"):
    protocol: int
    rules: Rules
    players: int
    move_time: float
    batch: int  # the most decisions that the referee would put in one request
    timed: bool  # false under a debugger
    game_time: float | None = None
    increment: float = 0.0
    params: Values | UnsetType = UNSET  # only for a bot whose bot.toml declares some


class Decision(Struct, gc=False):
    game: int
    seat: int
    hand: tuple[Card, ...]
    legal: tuple[Card, ...]
    can_draw: bool
    suit: str | None
    trick: tuple[tuple[int, Card], ...]
    upcard: Card | None
    hand_sizes: tuple[int, ...]
    stock_size: int
    seed: int
    events: str
    time_left: float | None


class CompactDecision(Struct, array_like=True, gc=False):
    """A request for one move, like `Decision`, but as a short JSON array with cards as integers."""

    game: int
    seat: int
    hand: int
    legal: int
    can_draw: bool
    suit: str | None
    trick: list[int]
    upcard: Card | None
    hand_sizes: tuple[int, ...]
    stock_size: int
    seed: int
    events: str
    time_left: float | None = None  # sent only with a time bank


class Decide(Struct, tag="decide"):
    id: int
    decisions: list[Raw]  # each for `decode_decision`
    finished: list[int]


class Ready(Struct, tag="ready", omit_defaults=True):
    protocol: int
    batch: Annotated[int, Meta(ge=1)] = 1
    output: str = ""
    compact: bool = False
    times: bool = False
    side_by_side: bool | None = None

    @property
    def takes_many_games(self) -> bool:
        """Whether one process of the bot may play several games at once.

        Unless the bot says otherwise, this is true if it accepts batches of decisions.
        """
        return self.batch > 1 if self.side_by_side is None else self.side_by_side


class Failed(Struct, tag="failed", omit_defaults=True):
    detail: str
    exception: str = ""
    origin: str = ""
    no_play: bool = False


class Answer(Struct, frozen=True, omit_defaults=True):
    """A bot's move with extra information, such as printed output or an error."""

    move: str | None = None
    announce: bool = True
    fault: Literal["crash", "timeout", "memory", "illegal", "protocol"] | None = None
    detail: str = ""
    exception: str = ""
    origin: str = ""
    output: str = ""


class Moves(Struct, tag="moves", omit_defaults=True):
    id: int
    moves: Annotated[list[str | Answer], Meta(min_length=1, max_length=MAX_BATCH)]
    at: int = 0
    seconds: Seconds | None = None
    slowest: Seconds | None = None
    times: list[Seconds] | None = None
    shared_notes: str = ""  # names shared data, such as a global, that the bot changed


Reply = Ready | Failed | Moves


class Malformed(ValueError):
    """The bytes that a bot sent are not a valid protocol message."""


encode: Final = msgspec.json.Encoder().encode
_requests: Final = msgspec.json.Decoder(Start | Decide)
_compact_decisions: Final = msgspec.json.Decoder(list[CompactDecision])
decode_decision: Final = msgspec.json.Decoder(CompactDecision).decode
_replies: Final = msgspec.json.Decoder(Reply)


def encode_decide(
    id: int, lines: bytes | bytearray, finished: list[int], *, compact: bool
) -> bytes:
    """Build the `Decide` message number `id` from `lines`, which has one encoded decision a line.

    `finished` lists the ids of games that have ended. With `compact`, each decision stays a JSON
    array. Otherwise it is converted to a JSON object with named fields.
    """
    array = b"[%b]" % bytes(lines)[:-1].replace(b"\n", b",")
    if not compact:
        array = encode([*map(_keyed, _compact_decisions.decode(array))])
    return b'{"type":"decide","id":%d,"decisions":%b,"finished":%b}' % (id, array, encode(finished))


def _keyed(decision: CompactDecision) -> Decision:
    game, seat, hand, legal, can_draw, suit, trick, *rest = msgspec.structs.astuple(decision)
    return Decision(
        game, seat, cards_in(hand), cards_in(legal), can_draw, suit, trick_of(trick), *rest
    )


def decode_request(data: bytes) -> Start | Decide:
    """Parse a message from the referee to a bot that asked for decisions as JSON arrays."""
    request: Start | Decide = _requests.decode(data)
    return request


def decode_reply(data: bytes) -> Reply:
    """Parse a message from a bot. Raise `Malformed` if it is not valid."""
    try:
        reply: Reply = _replies.decode(data)
    except RecursionError:
        raise Malformed("its JSON is nested too deeply") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Malformed(str(error)[:200]) from None
    return reply
