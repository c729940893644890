"""Ranks pairs of bots by the likeness of their code, as a reason to look and never as a verdict.

The method is that of MOSS and Dolos: code becomes tokens without its names, comments or layout,
and two bots are alike as far as they share phrases of a few tokens (k-grams). A class is small
enough to keep every phrase, so none is winnowed away.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from itertools import combinations, groupby, zip_longest
from pathlib import Path, PurePosixPath
from typing import Final, NamedTuple

from msgspec import Struct
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, Name, Number, String
from pygments.token import is_token_subtype as is_a

from arena.errors import ArenaError
from arena.results.store.database import open_if_any
from arena.roster.bundle import Bundle
from arena.roster.discover import is_unchanged_sample
from arena.roster.handouts import samples, starters
from arena.runs.field import Field
from arena.uploads.sources import source_text

PHRASE_LENGTH: Final = 8  # tokens
FEWEST_PHRASES: Final = 60
"""A smaller bot counts as this large: a few lines may well be alike by chance."""

_USUAL_SHARE: Final = 0.05  # of the class: a phrase that more bots have counts for less
_FEWEST_USUAL: Final = 4
_LONGEST_CODE: Final = 200_000  # bytes of one bot that are read
_CODE: Final = (
    *(".py", ".pyx", ".js", ".mjs", ".ts", ".c", ".h", ".cc", ".cpp", ".hpp", ".rs", ".go"),
    *(".java", ".kt", ".cs", ".rb", ".lua", ".hs", ".ml", ".jl", ".sh", ".php", ".pl"),
)

_Phrase = tuple[str, ...]


class AlikePair(Struct, frozen=True):
    """The fields are the JSON keys and CSV columns of `arena similar`."""

    bot: str
    other: str
    likeness: float


class CodeLine(Struct, frozen=True):
    place: str  # as in bot.py:12
    text: str
    shape: tuple[str, ...]  # its tokens


class _Token(NamedTuple):
    text: str
    line: int


def similar_pairs(
    folder: Path, db: Path, starter: Sequence[str] = (), only: str | None = None
) -> tuple[list[AlikePair], list[str]]:
    """The pairs that share anything, likeliest first, and the bots that could not be read."""
    with open_if_any(db) as results:
        field, given = Field(folder, results), Field(folder, results)
        field.add_all(())
        left_out = [given.bundles[given.add(name)] for name in starter]
        only = only and field.add(only).name
    handed_out = {phrase for bundle in (*starters(), *left_out) for phrase in _phrases(bundle)}
    taught = {bundle.name for bundle in left_out}
    bots = {
        bundle.name: _phrases(bundle) - handed_out
        for bundle in field.bundles.values()
        if bundle.name not in taught and not (is_unchanged_sample(bundle) and _is_sample(bundle))
    }
    holders = defaultdict(list)
    for name, phrases in sorted(bots.items()):
        for phrase in phrases:
            holders[phrase].append(name)
    usual = max(_FEWEST_USUAL, _USUAL_SHARE * len(bots))
    weight = {phrase: min(1, usual / len(names)) for phrase, names in holders.items()}
    size = {name: sum(map(weight.__getitem__, phrases)) for name, phrases in bots.items()}
    shared: defaultdict[tuple[str, str], float] = defaultdict(float)
    for owners, count in Counter(map(tuple, holders.values())).items():
        for pair in combinations(owners, 2):
            shared[pair] += count * min(1, usual / len(owners))
    pairs = [_pair(a, b, common, size[a], size[b]) for (a, b), common in shared.items()]
    for sample in samples():  # at full weight: that many have copied one excuses none
        theirs = _phrases(sample) - handed_out
        for name, phrases in bots.items():
            if common := len(phrases & theirs):
                pairs.append(_pair(name, sample.name, common, len(phrases), len(theirs)))
    pairs = [pair for pair in pairs if only in (None, pair.bot, pair.other)]
    pairs.sort(key=lambda pair: (-pair.likeness, pair.bot, pair.other))
    return pairs, sorted(field.unreadable)


def side_by_side(
    folder: Path, db: Path, bot: str, other: str
) -> Iterator[tuple[CodeLine | None, CodeLine | None]]:
    """Their lines of code, with those of the same shape level."""
    with open_if_any(db) as results:
        field = Field(folder, results)
        left, right = (list(_lines(field.bundles[field.add(name)])) for name in (bot, other))
    if not (left and right):
        raise ArenaError(f"{other if left else bot} has no code that can be compared.")
    matcher = SequenceMatcher(a=[line.shape for line in left], b=[line.shape for line in right])
    for _, a, a_end, b, b_end in matcher.get_opcodes():
        yield from zip_longest(left[a:a_end], right[b:b_end])


def _is_sample(bundle: Bundle) -> bool:
    return any(sample.name == bundle.name for sample in samples())


def _pair(bot: str, other: str, shared: float, size: float, other_size: float) -> AlikePair:
    """The cosine, which padding one's copy lowers less than it would their plain overlap."""
    whole = math.sqrt(max(size, FEWEST_PHRASES) * max(other_size, FEWEST_PHRASES))
    return AlikePair(bot, other, round(shared / whole, 3))


def _phrases(bundle: Bundle) -> set[_Phrase]:
    phrases: set[_Phrase] = set()
    for path, text in _sources(bundle):
        words = [token.text for token in _tokens(path, text)]
        phrases.update(zip(*(words[start:] for start in range(PHRASE_LENGTH)), strict=False))
    return phrases


def _lines(bundle: Bundle) -> Iterator[CodeLine]:
    for path, text in _sources(bundle):
        shapes = groupby(_tokens(path, text), key=lambda token: token.line)
        shape_of = {line: tuple(token.text for token in tokens) for line, tokens in shapes}
        prefix = "" if len(bundle.files) == 1 else f"{path}:"
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip():
                yield CodeLine(f"{prefix}{number}", line.expandtabs(4), shape_of.get(number, ()))


def _sources(bundle: Bundle) -> Iterator[tuple[str, str]]:
    """Its own code first: what lies deeper may be a library that it brings."""
    left = _LONGEST_CODE
    for path in sorted(bundle.files, key=lambda path: (path.count("/"), path)):
        if path.lower().endswith(_CODE) and left > 0:
            yield path, source_text(bundle.files[path][:left])
            left -= len(bundle.files[path])


def _tokens(path: str, text: str) -> Iterator[_Token]:
    """A name after a dot is kept, as in view.hand: it is seldom the author's to change."""
    line, before, owner = 1, "", ""
    for kind, word in _lexer(PurePosixPath(path).suffix.lower()).get_tokens(text):
        start, line = line, line + word.count("\n")
        if is_a(kind, Comment) or is_a(kind, String.Doc) or not word.strip():
            continue
        if is_a(kind, String):
            shape = '"'
        elif is_a(kind, Number):
            shape = "0"
        elif (
            is_a(kind, Name) and not is_a(kind, Name.Builtin) and (before != "." or owner == "self")
        ):
            shape = "x"
        else:
            shape = word
        if not shape == before == '"':  # a string comes in pieces
            yield _Token(shape, start)
        owner, before = owner if shape == "." else word, shape


@cache
def _lexer(suffix: str) -> Lexer:
    return get_lexer_for_filename(f"code{suffix}", stripnl=False)
