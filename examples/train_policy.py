"""Trains a linear policy against random play by REINFORCE, and saves it as a folder bot.

python examples/train_policy.py && arena tournament learner chance
"""

import argparse
from pathlib import Path

import numpy as np

from arena import DRAW, JOKER
from arena.rl import ACTIONS, action_mask, encode, move_of
from arena.search import new_game

GAMES_PER_STEP = 200
LEARNING_RATE = 0.03

BOT = '''\
"""A linear policy, trained by examples/train_policy.py."""

import numpy as np

from arena.rl import action_mask, encode, move_of

WEIGHTS = np.load("weights.npy")


def play_batch(views):
    scores = np.stack([encode(view, version=1) for view in views]) @ WEIGHTS
    legal = np.stack([action_mask(view) for view in views])
    return [move_of(action) for action in np.where(legal, scores, -np.inf).argmax(axis=1)]
'''


def traits(move):
    """Moves are scored by their traits, so that what is learnt of one card serves its kin."""
    if move in (JOKER, DRAW):
        return [0, 0, 0, 0, 0, move == JOKER, move == DRAW]
    return [*(move.suit == suit for suit in "CDHS"), (move.rank - 8) / 6, 0, 0]


TRAITS = np.array([traits(move) for move in ACTIONS])


def play_games(weights, rng):
    """Play games side by side. Returns the learner's mean score, and the policy gradient."""
    games = [new_game(seed=int(seed)) for seed in rng.integers(2**62, size=GAMES_PER_STEP)]
    gradients = np.zeros((len(games), *weights.shape))
    while True:
        for number, game in enumerate(games):  # the learner sits at seat `number % 2`
            while not game.end and game.seat != number % 2:
                game.play(game.rng.choice(game.legal))
        waiting = [number for number, game in enumerate(games) if not game.end]
        if not waiting:
            break
        views = [games[number].view() for number in waiting]
        inputs = np.stack([encode(view, version=1) for view in views])
        legal = np.stack([action_mask(view) for view in views])
        scores = np.where(legal, inputs @ weights @ TRAITS.T, -np.inf)
        chances = np.exp(scores - scores.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        actions = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)  # a draw by `chances`
        surprise = TRAITS[actions] - chances @ TRAITS
        gradients[waiting] += inputs[:, :, None] * surprise[:, None, :]
        for number, action in zip(waiting, actions, strict=True):
            games[number].play(move_of(action))
    points = np.array([game.points[number % 2] for number, game in enumerate(games)])
    return points.mean(), np.tensordot(points - points.mean(), gradients, axes=1)


def train(steps, rng):
    weights = np.zeros((len(encode(new_game().view(), version=1)), TRAITS.shape[1]))
    squares = np.zeros_like(weights)
    for step in range(1, steps + 1):
        score, gradient = play_games(weights, rng)
        squares += (gradient**2 - squares) / step  # so that rare inputs learn as fast as others
        weights += LEARNING_RATE * gradient / (np.sqrt(squares) + 1e-6)
        if step % 10 == 0:
            print(f"{step * GAMES_PER_STEP:7,} games: score {score:.2f}", flush=True)
    return weights @ TRAITS.T


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default=Path("bots/learner"), help="the bot's folder")
    parser.add_argument("--steps", type=int, default=100, help=f"of {GAMES_PER_STEP} games each")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.steps < 1 or options.seed < 0:
        parser.error("--steps must be 1 or more, and --seed 0 or more")
    if options.out.exists():
        parser.error(f"{options.out} exists. Remove it, or choose another --out")

    weights = train(options.steps, np.random.default_rng(options.seed))
    options.out.mkdir(parents=True)
    np.save(options.out / "weights.npy", weights)
    (options.out / "bot.py").write_text(BOT)
    print(f"Saved {options.out}. Try: arena tournament {options.out.name} chance")


if __name__ == "__main__":
    main()
