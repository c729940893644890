"""A small network that has learnt to play against `counter`. examples/train_policy.py trains it.

All four suits go through the same weights, so what it learns of one suit holds for the others.
Its inputs and weights are binary fractions, which 64-bit floats add and multiply exactly:
a move never depends on the machine, or on which views share a batch.
"""

from pathlib import Path

import numpy as np

from arena.rl import encode_batch, layout, move_of

AT = {name: np.arange(part.start, part.stop) for name, part in layout(version=1).items()}
PILES = [AT[name] for name in ("hand", "to_beat", "discards", "unseen")]
RANKS = np.stack([pile[:52].reshape(13, 4).T for pile in PILES])  # by pile, suit and rank
FLAGS = np.r_[[pile[52] for pile in PILES], AT["leading"], AT["can_draw"], AT["short_hands"][:8]]
SIZES = np.r_[AT["hand_sizes"][:2], AT["stock_size"]]
ABOVE = np.tri(13, k=-1, dtype=np.float32)  # cards @ ABOVE counts those above each rank
WIDTH, TRAITS = 64, 5
SHAPES = {
    "suit": (4 * 13 + 5, WIDTH),
    "table": (len(FLAGS) + len(SIZES) + 1, WIDTH),
    "own": (WIDTH, WIDTH),
    "all": (WIDTH, WIDTH),
    "cards": (WIDTH, 13 + TRAITS),
    "rest": (WIDTH, 3),  # the joker, drawing, and the points that it expects
}
UNIT = 1024  # weights are stored as whole numbers of 1 / UNIT


def inputs(seen):
    """What it sees of each suit, of the table, and of each card."""
    hand, to_beat, discards, unseen = (seen[:, pile] for pile in RANKS)
    voids = seen[:, AT["voids"]].reshape(-1, 6, 4)
    notes = [voids[:, 0], voids[:, 1:].max(axis=1), seen[:, AT["suit"]]]
    notes += [hand @ np.full(13, 1 / 4, seen.dtype), unseen @ np.full(13, 1 / 8, seen.dtype)]
    suits = np.concatenate([hand, to_beat, discards, unseen, np.stack(notes, axis=2)], axis=2)
    sizes = np.round(seen[:, SIZES] * 54) / 16
    table = np.concatenate([seen[:, FLAGS], sizes, np.ones_like(sizes[:, :1])], axis=1)
    hand, to_beat, unseen = (pile.reshape(-1, 13) for pile in (hand, to_beat, unseen))
    threats = unseen @ ABOVE
    traits = [to_beat @ ABOVE.T, threats / 4, threats == 0, hand @ ABOVE == 0, hand @ ABOVE.T == 0]
    return suits.reshape(len(hand), -1), table, np.stack(traits, axis=1)


def network(weights, suits, table, traits):
    """A score for each action, the expected points, and the two hidden layers."""
    first = (suits @ weights["suit"]).reshape(-1, 4, WIDTH) + (table @ weights["table"])[:, None]
    first = np.maximum(first, 0)
    second = (first.reshape(-1, WIDTH) @ weights["own"]).reshape(first.shape)
    second = np.maximum(second + (mean_of_suits(first) @ weights["all"])[:, None], 0)
    cards = second.reshape(-1, WIDTH) @ weights["cards"]
    cards = cards[:, :13] + np.einsum("nt,ntr->nr", cards[:, 13:], traits)
    rest = mean_of_suits(second) @ weights["rest"]
    by_action = cards.reshape(-1, 4, 13).transpose(0, 2, 1).reshape(-1, 52)
    return np.concatenate([by_action, rest[:, :2]], axis=1), rest[:, 2] + 0.5, first, second


def mean_of_suits(layer):
    return (layer[:, 0] + layer[:, 1] + layer[:, 2] + layer[:, 3]) / 4


def load(path):
    with np.load(path) as stored:
        return {name: stored[name] / UNIT for name in SHAPES}


WEIGHTS = load(Path(__file__).with_name("weights.npz"))


def play_batch(views):
    batch = encode_batch(views, version=1)
    scores = network(WEIGHTS, *inputs(batch["observation"].astype(float)))[0]
    return [move_of(best) for best in np.where(batch["action_mask"], scores, -np.inf).argmax(1)]
