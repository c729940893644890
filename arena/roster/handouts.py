"""The code that every student is given: the starters of `arena new`, and the sample bots."""

import tempfile
from functools import cache
from pathlib import Path

from arena.roster.bundle import Bundle, freeze
from arena.roster.discover import find_bots, sample_paths
from arena.roster.likeness import fingerprint
from arena.roster.scaffold import LANGUAGES, new_bot


@cache
def starters() -> list[Bundle]:
    """Return the starter bots that `arena new` writes, one for each programming language."""
    with tempfile.TemporaryDirectory() as folder:
        for language in LANGUAGES:
            new_bot(Path(folder), language, language)
        return [freeze(name, path) for name, path in find_bots(Path(folder)).items()]


@cache
def samples() -> list[Bundle]:
    return [freeze(name, path) for name, path in sample_paths().items()]


@cache
def handouts() -> dict[bytes, str]:
    """Return a description, such as "the sample counter", of each bot that the arena provides.

    These are the sample bots and the bots that `arena new` writes. The keys are their `fingerprint`
    hashes.
    """
    found = {fingerprint(bundle): f"the sample {bundle.name}" for bundle in samples()}
    return found | {fingerprint(bundle): "the starter" for bundle in starters()}
