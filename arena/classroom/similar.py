"""Ranks pairs of bots by how alike their code is. That is a reason to look, never a verdict.

The method is that of MOSS and Dolos: code becomes tokens without its names, comments or layout, and
two bots are alike as far as they share phrases of a few tokens (k-grams). A class is small enough
to keep every phrase.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import Final

from msgspec import Struct

from arena.classroom.code_reading import (
    FEWEST_PHRASES,
    CodeLine,
    Phrase,
    aligned,
    lines_of,
    phrases_of,
)
from arena.classroom.term import Term
from arena.classroom.upgrade import open_term
from arena.errors import ArenaError
from arena.records.bots import Entrant
from arena.results.store.database import open_if_any
from arena.roster.bundle import Bundle, UnusableBot
from arena.roster.discover import is_unchanged_sample
from arena.roster.handouts import samples, starters
from arena.roster.limited import limited
from arena.runs.field import Field

_USUAL_SHARE: Final = 0.05  # of the class: a phrase that more bots have counts for less
_FEWEST_USUAL: Final = 4


class AlikePair(Struct, frozen=True):
    """Two bots, and how alike their code is. The fields are the output keys of `arena similar`."""

    bot: str
    other: str
    likeness: float


class Likenesses(Struct, frozen=True):
    assignment: str | None  # None if the bots are just those of the folder
    pairs: list[AlikePair]  # the most alike first
    unread: list[str]  # the bots whose code could not be read


class _Class:
    """The bots whose code is compared: an assignment's submissions, or else the bots folder."""

    def __init__(self, term: Term, name: str | None) -> None:
        self._finder = Field(term.folder, term.db)
        chosen = self.assignment = term.choose(name) if name or term.newest else None
        self.name = chosen.name if chosen else None
        if chosen is None or (not chosen.is_imported and (not name or term.owns_folder(chosen))):
            self._finder.add_all(())
            self.bots = {bundle.name: bundle for bundle in self._finder.bundles.values()}
            self.unread = list(self._finder.unreadable)
            return
        self.unread = term.take_edits(chosen)
        versions = ((bot, chosen.version_of(bot)) for bot in {*chosen.students, *chosen.edits})
        bundles = (term.bundle(Entrant(bot, version)) for bot, version in versions if version)
        self.bots = {bundle.name: bundle for bundle in bundles if bundle}

    def find(self, name: str) -> Bundle:
        """Return the student's bot called `name`, or else any other bot of that name."""
        if name in self.bots:
            return self.bots[name]
        if self.assignment and self.assignment.is_imported and name in self.assignment.students:
            raise ArenaError(f"{name} has no usable bot in {self.assignment.name}.")
        return self._finder.bundles[self._finder.add(name)]


def similar_pairs(
    folder: Path,
    db: Path,
    assignment: str | None = None,
    starter: Sequence[str] = (),
    only: str | None = None,
) -> Likenesses:
    """Return the pairs of bots that share any code, the most alike first.

    `starter` names bots whose code was handed out, and is ignored. If `only` names a bot, just the
    pairs with that bot are returned. `folder` is the bots folder."""
    with open_if_any(db) as results:
        group = _Class(open_term(results, db, folder), assignment)
        left_out = [group.find(name) for name in starter]
        if only:
            bundle = group.find(only)
            only, group.bots[bundle.name] = bundle.name, bundle
    handed_out = {phrase for bundle in starters() for phrase in phrases_of(bundle)}
    handed_out.update(*(limited(bundle.name, phrases_of, bundle) for bundle in left_out))
    taught = {bundle.name for bundle in left_out}
    bots = {}
    for name, bundle in sorted(group.bots.items()):
        if name not in taught and not (is_unchanged_sample(bundle) and _is_sample(bundle)):
            try:
                bots[name] = limited(name, phrases_of, bundle) - handed_out
            except UnusableBot:
                group.unread.append(name)
    pairs = [*_pairs_of_classmates(bots), *_pairs_with_samples(bots, handed_out)]
    pairs = [pair for pair in pairs if only in (None, pair.bot, pair.other)]
    pairs.sort(key=lambda pair: (-pair.likeness, pair.bot, pair.other))
    return Likenesses(group.name, pairs, sorted(group.unread))


def side_by_side(
    folder: Path, db: Path, assignment: str | None, bot: str, other: str
) -> tuple[str | None, list[tuple[CodeLine | None, CodeLine | None]]]:
    """Return the assignment's name, and the lines of `bot` and `other`, paired where they match.

    `folder` is the bots folder."""
    with open_if_any(db) as results:
        group = _Class(open_term(results, db, folder), assignment)
        left, right = (limited(name, lines_of, group.find(name)) for name in (bot, other))
    if not (left and right):
        raise ArenaError(f"{other if left else bot} has no code that can be compared.")
    return group.name, limited(f"{bot} and {other}", aligned, left, right)


def _pairs_of_classmates(bots: dict[str, set[Phrase]]) -> Iterator[AlikePair]:
    holders = defaultdict(list)
    for name, phrases in bots.items():
        for phrase in phrases:
            holders[phrase].append(name)
    usual = max(_FEWEST_USUAL, _USUAL_SHARE * len(bots))
    weight = {phrase: min(1, usual / len(names)) for phrase, names in holders.items()}
    size = {name: sum(map(weight.__getitem__, phrases)) for name, phrases in bots.items()}
    shared: defaultdict[tuple[str, str], float] = defaultdict(float)
    for owners, count in Counter(map(tuple, holders.values())).items():
        for pair in combinations(owners, 2):
            shared[pair] += count * min(1, usual / len(owners))
    return (_pair(a, b, common, size[a], size[b]) for (a, b), common in shared.items())


def _pairs_with_samples(
    bots: dict[str, set[Phrase]], handed_out: set[Phrase]
) -> Iterator[AlikePair]:
    """Yield how alike the code of each of `bots` is to that of each bundled sample bot.

    `bots` has each bot's token sequences, by name. The sequences in `handed_out`, which the teacher
    gave to everyone, are ignored. Code from a sample counts in full, even if many bots contain it.
    """
    for sample in samples():
        sample_phrases = phrases_of(sample) - handed_out
        for name, phrases in bots.items():
            if common := len(phrases & sample_phrases):
                yield _pair(name, sample.name, common, len(phrases), len(sample_phrases))


def _is_sample(bundle: Bundle) -> bool:
    return any(sample.name == bundle.name for sample in samples())


def _pair(bot: str, other: str, shared: float, size: float, other_size: float) -> AlikePair:
    """Return how alike the code of the bots `bot` and `other` is.

    They have `size` and `other_size` token sequences, of which `shared` are in both. The measure is
    cosine similarity, because filler code lowers it less than it lowers plain overlap.
    """
    whole = math.sqrt(max(size, FEWEST_PHRASES) * max(other_size, FEWEST_PHRASES))
    return AlikePair(bot, other, round(shared / whole, 3))
