"""The life of a Python bot's process, from the moment it is confined."""

import faulthandler
import gc
import os
import signal
import sys

import zmq

from arena.protocol import messages
from arena.protocol.client import explain
from arena.protocol.client.capture import Capture
from arena.protocol.client.chance import Chance
from arena.protocol.client.loader import NoPlay, NotABot, load
from arena.protocol.client.player import Player
from arena.protocol.client.stopwatch import Stopwatch

_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # at the usual 700, each request would cause several

SHOW_STACK = signal.SIGUSR1
"""Sent to a bot that has run out of time, to learn where it is stuck."""


def serve(path: str, stopwatch: Stopwatch, *, with_folder: bool, terminal: bool) -> None:
    """Load the bot at `path` and answer the referee until it ends this process."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    faulthandler.enable(2, all_threads=False)
    faulthandler.register(SHOW_STACK, 2, all_threads=False)
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
    socket.setsockopt(zmq.USE_FD, int(os.environ["ARENA_FD"]))
    socket.bind(os.environ["ARENA_ENDPOINT"])

    def send(reply: messages.Reply) -> None:
        socket.send(messages.encode(reply))

    start = messages.decode_request(socket.recv())
    assert isinstance(start, messages.Start)
    chance, capture, folder = Chance(), Capture(), os.path.dirname(path)
    chance.install()
    if terminal:
        sys.stdout = sys.stderr  # which shows each line at once
    else:
        capture.install()
    try:
        bot = load(path, with_folder=with_folder)
    except BaseException as error:
        if isinstance(error, NotABot):
            send(messages.Failed(str(error), no_play=isinstance(error, NoPlay)))
        else:
            send(messages.Failed(*explain.exception(error, folder)))
        socket.recv()  # leaving now could lose the message
        return

    player = Player(bot, start, folder, send, chance, capture, stopwatch)
    ready = messages.Ready(
        messages.PROTOCOL, player.batch, capture.take(), compact=True, times=True
    )
    ready.side_by_side = True if bot.play_batch else None  # its author asked for many games
    send(ready)
    capture.pass_through = start.batch == 1
    while True:
        request = messages.decode_request(socket.recv())
        assert isinstance(request, messages.Decide)
        player.answer(request)
