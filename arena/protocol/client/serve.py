"""The main loop of a Python bot's process, which starts once the sandbox is in place."""

import faulthandler
import gc
import os
import sys
from collections.abc import Callable
from typing import NamedTuple

from arena import system
from arena.protocol import messages
from arena.protocol.client import explain
from arena.protocol.client.advice import advise
from arena.protocol.client.capture import Capture
from arena.protocol.client.chance import Chance
from arena.protocol.client.loader import NoPlay, NotABot, load
from arena.protocol.client.notes import NotesWatch
from arena.protocol.client.orders import PythonBot
from arena.protocol.client.player import Player
from arena.protocol.client.stopwatch import Stopwatch

_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # at the usual 700, each request would cause several


class Link(NamedTuple):
    receive: Callable[[], bytes]
    send: Callable[[bytes], object]


def over_zeromq() -> Link:
    import zmq

    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
    socket.setsockopt(zmq.USE_FD, int(os.environ["ARENA_FD"]))
    socket.bind(os.environ["ARENA_ENDPOINT"])
    return Link(socket.recv, socket.send)


def over_pipes(requests: int, replies: int) -> Link:
    """Return a bot's connection to the referee, over the pipes `requests` and `replies`.

    Both are file descriptors, and each message is one line. This is the `stdio` transport, but it
    leaves standard input and output free for the bot.
    """
    reading, writing = os.fdopen(requests, "rb"), os.fdopen(replies, "wb")

    def send(message: bytes) -> None:
        writing.write(message + b"\n")
        writing.flush()

    return Link(lambda: reading.readline() or os._exit(0), send)


def serve(orders: PythonBot, stopwatch: Stopwatch, link: Link) -> None:
    """Load the bot that `orders` describes, and answer the referee's requests over `link`.

    `stopwatch` times the bot's moves. This runs until the referee ends the process.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    faulthandler.enable(2, all_threads=False)
    system.show_stack_on_request()

    def send(reply: messages.Reply) -> None:
        link.send(messages.encode(reply))

    start = messages.decode_request(link.receive())
    assert isinstance(start, messages.Start)
    chance, capture, folder = Chance(), Capture(), os.path.dirname(orders.path)
    chance.install()
    if orders.terminal:
        sys.stdout = sys.stderr  # which shows each line at once
    else:
        capture.install()
    if orders.advise_beyond is not None:
        advise(folder, orders.advise_beyond, capture.add_note)
    try:
        bot = load(orders.path, with_folder=orders.with_folder)
    except BaseException as error:
        if isinstance(error, NotABot):
            send(messages.Failed(str(error), no_play=isinstance(error, NoPlay)))
        else:
            send(messages.Failed(*explain.exception(error, folder)))
        link.receive()  # leaving now could lose the message
        return

    # A bot with play_batch expects many games at once, so its author has to keep them apart.
    watch = None if bot.play_batch else NotesWatch(folder)
    side_by_side = not (watch and watch.is_too_large)
    watch = watch if side_by_side else None
    player = Player(bot, start, folder, send, chance, capture, stopwatch, watch)
    ready = messages.Ready(
        messages.PROTOCOL, player.batch, capture.take(), compact=True, times=True
    )
    ready.side_by_side = None if side_by_side else False
    send(ready)
    capture.pass_through = start.batch == 1
    while True:
        request = messages.decode_request(link.receive())
        assert isinstance(request, messages.Decide)
        player.answer(request)
