"""The life of a Python bot's process, from the moment it is confined."""

import faulthandler
import gc
import os
import signal
import sys

import zmq

from arena import wire
from arena.sdk import explain
from arena.sdk.capture import Capture
from arena.sdk.chance import Chance
from arena.sdk.loader import NotABot, load
from arena.sdk.player import Player
from arena.sdk.stopwatch import Stopwatch

_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # at the usual 700, each request would cause several

SHOW_STACK = signal.SIGUSR1
"""Sent to a bot that has run out of time, to learn where it is stuck."""


def serve(path: str, stopwatch: Stopwatch, *, with_folder: bool, terminal: bool) -> None:
    """Load the bot at `path` and answer the referee until it ends this process."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    faulthandler.enable(2, all_threads=False)
    faulthandler.register(SHOW_STACK, 2, all_threads=False)
    socket = zmq.Context().socket(zmq.DEALER)
    socket.setsockopt(zmq.USE_FD, int(os.environ["ARENA_FD"]))
    socket.bind(os.environ["ARENA_ENDPOINT"])

    def send(reply: wire.Reply) -> None:
        socket.send(wire.encode(reply))

    start = wire.decode_request(socket.recv())
    assert isinstance(start, wire.Start)
    chance, capture, folder = Chance(), Capture(), os.path.dirname(path)
    chance.install()
    if terminal:
        sys.stdout = sys.stderr  # which shows each line at once
    else:
        capture.install()
    try:
        bot = load(path, with_folder=with_folder)
    except BaseException as error:
        cause = str(error) if isinstance(error, NotABot) else explain.exception(error, folder)
        send(wire.Failed(cause))
        socket.recv()  # leaving now could lose the message
        return

    player = Player(bot, start, folder, send, chance, capture, stopwatch)
    send(wire.Ready(wire.PROTOCOL, player.batch, capture.take(), compact=True))
    capture.pass_through = start.batch == 1
    while True:
        request = wire.decode_request(socket.recv())
        assert isinstance(request, wire.Decide)
        player.answer(request)
