"""A bot that speaks protocol/README.md over ZeroMQ by itself, as one in any language would.

It takes batches, follows the events, and keeps notes for each game.
Try it: arena check examples/zeromq_client
"""

import json
import os
import random

import zmq

BATCH = 200  # few enough that a whole request is answered well within one move time


class Notes:
    """Remembers which suit each rival last had to draw for."""

    def __init__(self, decision):
        self.seat = decision["seat"]
        self.rng = random.Random(decision["seed"])
        self.suit = None
        self.voids = {}

    def hear(self, events):
        for token in events.split():
            letter = token[0]
            if letter in "upc" and self.suit is None and not token.endswith("JK"):
                self.suit = token[-1]
            elif letter == "d" and int(token[1]) != self.seat:
                self.voids[token[1]] = self.suit
            elif letter == "f":
                self.voids.pop(token[1], None)
            elif letter == "t":
                self.suit = None

    def choose(self, decision):
        legal = decision["legal"]
        if decision["suit"] is not None:
            return legal[-1]
        awkward = [card for card in legal if card[1] in self.voids.values()]
        return self.rng.choice(awkward or legal)


def main():
    socket = zmq.Context().socket(zmq.DEALER)
    socket.setsockopt(zmq.USE_FD, int(os.environ["ARENA_FD"]))
    socket.bind(os.environ["ARENA_ENDPOINT"])
    games = {}
    while True:
        message = json.loads(socket.recv())
        if message["type"] == "start":
            reply = {"type": "ready", "protocol": 1, "batch": min(BATCH, message["batch"])}
        else:
            for game in message["finished"]:
                games.pop(game, None)
            moves = []
            for decision in message["decisions"]:
                if decision["game"] not in games:
                    games[decision["game"]] = Notes(decision)
                notes = games[decision["game"]]
                notes.hear(decision["events"])
                moves.append(notes.choose(decision))
            reply = {"type": "moves", "id": message["id"], "moves": moves}
        socket.send(json.dumps(reply).encode())


if __name__ == "__main__":
    main()
