"""The strongest sample: a neural network that is given estimates of the other players' hands.

It was trained by `arena train` against counter, learned and itself, at every table size and under
both rule sets. The manual's page on the levels has the command.
"""

from pathlib import Path

from arena.rl import Network

NETWORK = Network.load(Path(__file__).with_name("weights.npz"))


def play_batch(views):
    return NETWORK.play_batch(views)
