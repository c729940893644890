"""Reads and writes the folder of a trained bot."""

import io
import zipfile
from pathlib import Path
from typing import Final, NamedTuple

import msgspec
import numpy as np
from msgspec import Struct

from arena.errors import ArenaError
from arena.game.rules import Rules
from arena.records.files import write_whole
from arena.rl.network import LAYERS, UNIT, Weights
from arena.roster.bundle import MAIN_FILE, Bundle
from arena.workbench.train.learner import LAYER_SHAPES

WEIGHTS_FILE: Final = "weights.npz"
SETTINGS_FILE: Final = ".training.json"
"""This file is hidden, so it is not part of the bot's version."""
BOT_SOURCE: Final = Path(__file__).with_name("bot.py.txt").read_bytes()
_MAX_UNPACKED: Final = 1 << 20  # bytes


class Trained(NamedTuple):
    """A network's weights, and the number of moves that they have learnt from."""

    weights: Weights
    moves: int


class Settings(Struct, frozen=True, kw_only=True):
    """The options with which `arena train` last trained a bot.

    Further training uses the same options, unless the user gives others.
    """

    against: tuple[str, ...]
    start: str | None
    rules: Rules
    players: int
    all_tables: bool


def trained_in(bundle: Bundle) -> Trained | None:
    """Return the network weights in a bot's files, or None if it has none that can be trained."""
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(bundle.files[WEIGHTS_FILE])) as stored:
            assert stored.zip is not None
            if sum(member.file_size for member in stored.zip.infolist()) > _MAX_UNPACKED:
                return None
            parts = {name: stored[name] for name in LAYERS}
            moves = int(stored["moves"]) if "moves" in stored else 0
    except (KeyError, ValueError, TypeError, EOFError, MemoryError, OSError, zipfile.BadZipFile):
        return None
    shapes = {name: part.shape for name, part in parts.items() if part.dtype == np.int16}
    if shapes not in (LAYER_SHAPES, _LEARNED_SHAPES) or moves < 0:
        return None
    return Trained({name: part / UNIT for name, part in parts.items()}, moves)


_LEARNED_SHAPES: Final = {
    "suit": (57, 64),
    "table": (18, 64),
    "own": (64, 64),
    "all": (64, 64),
    "cards": (64, 18),
    "rest": (64, 3),
}


def read_settings(folder: Path) -> Settings | None:
    """Return the training options stored in a bot's `folder`, or None if it was not trained.

    Only a folder that `arena train` wrote has such options.
    """
    path = folder / SETTINGS_FILE
    if not path.is_file():
        return None
    try:
        return msgspec.json.decode(path.read_bytes(), type=Settings)
    except (msgspec.DecodeError, ArenaError) as error:
        raise ArenaError(
            f"{path} is damaged ({error}). To keep what the bot has learnt, train a bot with "
            f"another name and add --start {folder.name}."
        ) from None


def save(folder: Path, trained: Trained, settings: Settings) -> None:
    """Write a trained bot, with its weights and its training `settings`, into `folder`.

    A bot.py that is already there is kept, since the user may have edited it.
    """
    whole = {
        name: np.clip(np.round(part * UNIT), -32767, 32767).astype("<i2")
        for name, part in trained.weights.items()
    }
    archive = io.BytesIO()
    np.savez(archive, **whole, moves=np.array(trained.moves, "<i8"))
    write_whole(folder / SETTINGS_FILE, msgspec.json.encode(settings))
    write_whole(folder / WEIGHTS_FILE, archive.getvalue())
    if not (folder / MAIN_FILE).exists():
        write_whole(folder / MAIN_FILE, BOT_SOURCE)
