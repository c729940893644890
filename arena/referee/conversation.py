"""Checks that a bot's messages come in the order that the protocol requires. It does no I/O."""

from arena.protocol import messages
from arena.protocol.messages import Failed, Moves, Ready
from arena.records.causes import Cause
from arena.referee.failure import BotFailure, broke_protocol


class Conversation:
    """Tracks the requests sent to one bot process, and checks each reply against them."""

    def __init__(self) -> None:
        self.ready: Ready | None = None
        self.requests = 0
        self.asked = self.answered = 0  # decisions of the last request
        self._last_moves: bytes | None = None

    def decide(self, lines: bytes, count: int, finished: list[int]) -> bytes:
        assert self.ready is not None and self.answered == self.asked
        self.requests, self.asked, self.answered = self.requests + 1, count, 0
        return messages.encode_decide(self.requests, lines, finished, compact=self.ready.compact)

    def hear(self, message: bytes) -> Ready | Moves | None:
        """Parse and check one message from the bot. Raise `BotFailure` if it breaks the protocol.

        Return None if the message only repeats the bot's last moves, which does not end its
        process.
        """
        if message == self._last_moves:
            self._last_moves = None
            return None
        try:
            reply = messages.decode_reply(message)
        except messages.Malformed as error:
            start = message[:80].decode(errors="replace")
            raise broke_protocol(f"{start!r} is not a valid message ({error})") from None
        if self.ready is None:
            self.ready = _ready(reply)
            return self.ready
        moves = self._moves(reply)
        self._last_moves, self.answered = message, self.answered + len(moves.moves)
        return moves

    def _moves(self, reply: messages.Reply) -> Moves:
        if self.answered == self.asked:
            raise broke_protocol("it sent a message when no request was waiting for an answer")
        if not isinstance(reply, Moves):
            raise broke_protocol('it must answer "decide" with "moves"')
        if reply.id != self.requests:
            raise broke_protocol(
                f"it answered with id {reply.id}, but the request has id {self.requests}"
            )
        if reply.at != self.answered or reply.at + len(reply.moves) > self.asked:
            raise broke_protocol(
                f"it sent {len(reply.moves)} moves starting at index {reply.at}, but it had "
                f"answered {self.answered} of the request's {self.asked} decisions"
            )
        if reply.times is not None and len(reply.times) != len(reply.moves):
            raise broke_protocol(f"it sent {len(reply.times)} times for {len(reply.moves)} moves")
        return reply


def _ready(reply: messages.Reply) -> Ready:
    if isinstance(reply, Failed):
        if reply.no_play:
            raise BotFailure("crash", Cause.of("no_play", reply.detail))
        cause = Cause.of("load_failed", reply.detail, reply.exception, reply.origin)
        raise BotFailure("crash", cause)
    if not isinstance(reply, Ready):
        raise broke_protocol('it must answer "start" with "ready"')
    if reply.protocol != messages.PROTOCOL:
        raise broke_protocol(
            f"it uses protocol version {reply.protocol}, but the arena uses version "
            f"{messages.PROTOCOL}"
        )
    return reply
