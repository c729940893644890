"""Trains the sample bot `learned` afresh by actor-critic, and saves it as a folder bot.

python examples/train_policy.py && arena tournament learner counter
"""

import argparse
import os
import runpy
import shutil
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # more threads only slow such small matrices

import numpy as np

from arena import Rules
from arena.rl import vector_env
from arena.search.sample_bots import sample_paths

BOT = sample_paths()["learned"] / "bot.py"
bot = argparse.Namespace(**runpy.run_path(str(BOT)))

# Good players stall, and few games are won late, so training cuts them short.
RULES = Rules(
    "classic", hand_size=4, jokers=1, upcard=False, keep_drawing=False, penalty=5, trick_limit=40
)
GAMES, MOVES = 512, 8  # a step learns from so many moves in each of so many games
LEARNING_RATE = 0.003
TRACE = 0.8  # how far a later surprise reaches back: the lambda of generalised advantages
CURIOSITY = 0.004  # the weight of the policy's entropy
CRITIC = 2.0  # the weight of the error in the expected points


def gradient(weights, suits, table, traits, first, second, d_scores, d_points):
    """Backpropagation through `bot.network`."""
    d_ranks = d_scores[:, :52].reshape(-1, 13, 4).transpose(0, 2, 1).reshape(-1, 13)
    d_cards = np.concatenate([d_ranks, np.einsum("nr,ntr->nt", d_ranks, traits)], axis=1)
    d_rest = np.concatenate([d_scores[:, 52:], d_points[:, None]], axis=1)
    d_second = (d_cards @ weights["cards"].T).reshape(second.shape)
    d_second += (d_rest @ weights["rest"].T / 4)[:, None]
    d_second *= second > 0
    d_pooled = bot.mean_of_suits(d_second)
    d_first = (by_suit(d_second) @ weights["own"].T).reshape(first.shape)
    d_first += (d_pooled @ weights["all"].T)[:, None]
    d_first *= first > 0
    return {
        "suit": suits.T @ by_suit(d_first),
        "table": table.T @ bot.mean_of_suits(d_first) * 4,
        "own": by_suit(first).T @ by_suit(d_second),
        "all": bot.mean_of_suits(first).T @ d_pooled * 4,
        "cards": by_suit(second).T @ d_cards,
        "rest": bot.mean_of_suits(second).T @ d_rest,
    }


def by_suit(layer):
    return layer.reshape(-1, bot.WIDTH)


def play_and_learn(games, seen, weights, rng):
    """Play some moves in every game. Gives what is then seen, the gradient, and games' points."""
    moves, points = [], []
    for _ in range(MOVES):
        inputs = bot.inputs(seen["observation"])
        scores, expected, *layers = bot.network(weights, *inputs)
        scores = np.where(seen["action_mask"], scores, np.float32(-1e4))
        scores -= scores.max(axis=1, keepdims=True)
        chances = np.exp(np.maximum(scores, -30)) * seen["action_mask"]
        sums = chances.cumsum(axis=1)
        actions = (sums > rng.random((GAMES, 1)) * sums[:, -1:]).argmax(axis=1)
        playing = sums[:, -1] > 0  # a game that is over takes one step to be dealt again
        chances /= np.maximum(sums[:, -1:], 1)
        seen, rewards, over, _, _ = games.step(actions)
        moves.append(
            ((*inputs, *layers), scores, chances, actions, expected, playing, rewards, over)
        )
        points += rewards[over].tolist()

    total = dict.fromkeys(weights, 0)
    ahead = bot.network(weights, *bot.inputs(seen["observation"]))[1]  # the points to come
    for kept, scores, chances, actions, expected, playing, rewards, over in reversed(moves):
        advantage = (np.where(over, rewards, ahead) - expected).astype(np.float32) * playing
        ahead = expected + TRACE * advantage
        above_mean = scores - (chances * scores).sum(axis=1, keepdims=True)
        d_scores = -chances * (advantage[:, None] + CURIOSITY * above_mean)
        d_scores[np.arange(GAMES), actions] += advantage
        for name, part in gradient(weights, *kept, d_scores, CRITIC * advantage).items():
            total[name] += part
    return seen, total, points


def train(steps, seed):
    rng = np.random.default_rng(seed)
    weights = {
        name: rng.standard_normal(shape, np.float32) * (0.01 if shape[1] < bot.WIDTH else 0.12)
        for name, shape in bot.SHAPES.items()
    }
    means, squares = dict.fromkeys(weights, 0), dict.fromkeys(weights, 0)
    games = vector_env(GAMES, rules=RULES, opponent="counter")
    seen, _ = games.reset(seed=seed)
    episodes = points = 0
    for step in range(1, steps + 1):
        seen, uphill, ended = play_and_learn(games, seen, weights, rng)
        rate = LEARNING_RATE * min(step / 20, 1 - (step - 1) / steps)
        for name, slope in uphill.items():  # Adam
            means[name] += (slope - means[name]) * max(0.1, 1 / step)
            squares[name] += (slope**2 - squares[name]) * max(0.005, 1 / step)
            weights[name] += rate * means[name] / (np.sqrt(squares[name]) + 1e-6)
        episodes, points = episodes + len(ended), points + sum(ended)
        if step % 250 == 0:
            score = (points + games.skipped_points) / (episodes + games.skipped_games)
            print(f"{step * GAMES * MOVES:11,} moves: score {score:.3f}", flush=True)
            episodes = points = games.skipped_points = games.skipped_games = 0
    return weights


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default=Path("bots/learner"), help="the bot's folder")
    parser.add_argument("--steps", type=int, default=6000, help=f"of {GAMES * MOVES} moves each")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.steps < 1 or options.seed < 0:
        parser.error("--steps must be 1 or more, and --seed 0 or more")
    if options.out.exists():
        parser.error(f"{options.out} exists. Remove it, or choose another --out")

    weights = train(options.steps, options.seed)
    options.out.mkdir(parents=True)
    whole = {name: np.round(part * bot.UNIT).astype(np.int16) for name, part in weights.items()}
    np.savez(options.out / "weights.npz", **whole)
    shutil.copyfile(BOT, options.out / "bot.py")
    print(f"Saved {options.out}. Try: arena tournament {options.out.name} counter")


if __name__ == "__main__":
    main()
