"""Whatever bytes a bot sends, the referee gets a message or blames the bot.

For a long run: PYTHONPATH=tests:benchmarks python tests/protocol/test_fuzz_replies.py ROUNDS SEED
"""

import random
import sys
from collections import Counter

from arena.game.rules import CLASSIC
from arena.protocol import messages
from arena.protocol.messages import Answer
from arena.protocol.transport import zmtp
from arena.protocol.transport.channel import Violation
from arena.referee.games import Games

SEEDS = [
    b'{"type":"ready","protocol":1,"batch":64,"output":"hi"}',
    b'{"type":"failed","detail":"no"}',
    b'{"type":"moves","id":7,"moves":["QS","draw","jk"],"at":0,"seconds":0.1,"slowest":1e-3}',
    b'{"id":1,"moves":[{"move":"2C","announce":false,"output":"\\u00e9"}],"type":"moves","x":[{}]}',
    b'{"type":"moves","id":2,"moves":[{"fault":"crash","detail":"\\ud83d\\ude00"},{}]}',
]
SPLICES = [
    *(b"null", b"true", b"-1", b"1e999", b"NaN", b"9" * 5000, b"[]", b"{}", b'""', b",", b":"),
    *(b"\\ud800", b"\\u0000", b"\xff", b"\xc5\xbf", b"\x00", b"[" * 3000, b'{"a":' * 3000),
    *(b'"type":"ready",', b"\x02" + b"\xff" * 8, b"\x01\x01x", b"\x04\x04PING"),
]


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 4])):
        start = rng.randrange(len(data) + 1)
        other = rng.choice(SEEDS)
        data[start : start + rng.choice([0, 1, 1, 2, 8])] = rng.choice(
            [b"", rng.randbytes(1), rng.choice(SPLICES), other[rng.randrange(len(other)) :][:12]]
        )
    return bytes(data)


def carry_out(message):
    reply = messages.decode_reply(message)
    for answer in reply.moves if isinstance(reply, messages.Moves) else ():
        games = Games(CLASSIC, 2)
        queues = [games.queue(), games.queue()]
        games.begin_deals(1, b"fuzz", range(1), [queues, queues])
        queues[0].apply([answer])
        while waiting := next(filter(len, queues), None):
            waiting.apply([Answer(fault="crash")])
        (played,) = games.finished()
        messages.encode(played)  # so it can be sent on, and stored


def fuzz(rounds, seed):
    rng, outcomes = random.Random(seed), Counter()
    for _ in range(rounds):
        try:
            if rng.random() < 0.8:
                carry_out(mutated(rng.choice(SEEDS), rng))
            else:
                stream = mutated(zmtp.HANDSHAKE + b"".join(map(zmtp.frame, SEEDS)), rng)
                reader, step = zmtp.Reader(), rng.choice([1, 7, 8192])
                for start in range(0, len(stream), step):
                    for message in reader.feed(stream[start : start + step]):
                        carry_out(message)
            outcomes["accepted"] += 1
        except (messages.Malformed, Violation) as error:
            outcomes[type(error).__name__] += 1
    return outcomes


def test_mutated_replies_are_accepted_or_refused_and_never_crash_the_referee():
    outcomes = fuzz(20_000, seed=1)
    assert all(outcomes[kind] > 50 for kind in ("accepted", "Malformed", "Violation", "TooLong"))


def test_frames_come_out_whole_however_the_bytes_are_cut():
    sent = [b"", b"x" * 255, b"y" * 256, b"z" * messages.MAX_MESSAGE]
    stream = zmtp.HANDSHAKE + b"".join(map(zmtp.frame, sent))
    for step in (63, 8192, len(stream)):
        reader = zmtp.Reader()
        chunks = (stream[start : start + step] for start in range(0, len(stream), step))
        assert [message for chunk in chunks for message in reader.feed(chunk)] == sent


if __name__ == "__main__":
    print(dict(fuzz(int(sys.argv[1]), int(sys.argv[2]))))
