"""Reads a student's code as tokens, to compare it with other code. The code is never run.

Call these functions through `roster.limited`, because an odd file can make a lexer very slow.
"""

from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache
from itertools import groupby, zip_longest
from pathlib import PurePosixPath
from typing import Final, NamedTuple

from msgspec import Struct
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, Name, Number, String
from pygments.token import is_token_subtype as is_a

from arena.roster.bundle import Bundle
from arena.roster.handouts import handouts, samples, starters
from arena.roster.likeness import fingerprint
from arena.uploads.sources import source_text

PHRASE_LENGTH: Final = 8  # tokens
FEWEST_PHRASES: Final = 60
"""Bots with fewer phrases than this can be alike by chance."""

_NEAR_COPY_SHARE: Final = 0.7  # of a sample's phrases
_WEIGHTS: Final = ".npz"
_LONGEST_CODE: Final = 200_000  # bytes of one bot that are read
_CODE: Final = (
    *(".py", ".pyx", ".js", ".mjs", ".ts", ".c", ".h", ".cc", ".cpp", ".hpp", ".rs", ".go"),
    *(".java", ".kt", ".cs", ".rb", ".lua", ".hs", ".ml", ".jl", ".sh", ".php", ".pl"),
)

Phrase = tuple[str, ...]


class CodeFacts(Struct, frozen=True, omit_defaults=True):
    """A fingerprint of one bot version's code, and which sample bot the code copies, if any."""

    fingerprint: bytes  # equal for code that differs only in comments and layout
    copy_of: str | None = None  # the starter or the sample that it is, unchanged
    near_copy_of: str | None = None  # the name of a sample that it contains nearly whole
    unread: bool = False  # the code could not be read within the limits


class CodeLine(Struct, frozen=True):
    place: str  # as in bot.py:12
    text: str
    shape: tuple[str, ...]  # its tokens


class _Token(NamedTuple):
    text: str
    line: int


def facts_about(bundle: Bundle) -> CodeFacts:
    """Return the fingerprint of the bot's code, and which sample bot it copies, if any."""
    own = fingerprint(bundle)
    phrases, files = phrases_of(bundle), set(bundle.files.values())
    for sample, (data, code) in _sample_marks().items():
        # A trained sample is its weights. Its code also plays weights that a student has trained.
        is_copy = (
            bool(data & files) if data else len(code & phrases) >= _NEAR_COPY_SHARE * len(code)
        )
        if is_copy:
            return CodeFacts(own, handouts().get(own), sample)
    return CodeFacts(own, handouts().get(own))


def phrases_of(bundle: Bundle) -> set[Phrase]:
    """Return every sequence of `PHRASE_LENGTH` consecutive tokens in the bot's source code."""
    phrases: set[Phrase] = set()
    for path, text in _sources(bundle):
        words = [token.text for token in _tokens(path, text)]
        phrases.update(zip(*(words[start:] for start in range(PHRASE_LENGTH)), strict=False))
    return phrases


def lines_of(bundle: Bundle) -> list[CodeLine]:
    """Return the bot's lines of code that are not blank, each with its tokens."""
    lines = []
    for path, text in _sources(bundle):
        shapes = groupby(_tokens(path, text), key=lambda token: token.line)
        shape_of = {line: tuple(token.text for token in tokens) for line, tokens in shapes}
        prefix = "" if len(bundle.files) == 1 else f"{path}:"
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip():
                shape = shape_of.get(number, ())
                lines.append(CodeLine(f"{prefix}{number}", line.expandtabs(4), shape))
    return lines


def aligned(
    left: list[CodeLine], right: list[CodeLine]
) -> list[tuple[CodeLine | None, CodeLine | None]]:
    """Return two bots' lines in pairs, so that lines with the same tokens stand side by side."""
    matcher = SequenceMatcher(a=[line.shape for line in left], b=[line.shape for line in right])
    return [
        pair
        for _, a, a_end, b, b_end in matcher.get_opcodes()
        for pair in zip_longest(left[a:a_end], right[b:b_end])
    ]


@cache
def _sample_marks() -> dict[str, tuple[set[bytes], set[Phrase]]]:
    """Return, by sample bot, the weight files and token sequences that identify a copy of it.

    The samples are the bots that come with the arena. A sample is left out if it has no network
    weights, and adds too little code to the starter bot.
    """
    given = {phrase for starter in starters() for phrase in phrases_of(starter)}
    marks = {}
    for sample in samples():
        data = {content for path, content in sample.files.items() if path.endswith(_WEIGHTS)}
        code = phrases_of(sample) - given
        if data or len(code) >= FEWEST_PHRASES:
            marks[sample.name] = data, code
    return marks


def _sources(bundle: Bundle) -> Iterator[tuple[str, str]]:
    """Yield each code file's path and text. Deeper files come last, as they may be a library."""
    left = _LONGEST_CODE
    for path in sorted(bundle.files, key=lambda path: (path.count("/"), path)):
        if path.lower().endswith(_CODE) and left > 0:
            yield path, source_text(bundle.files[path][:left])
            left -= len(bundle.files[path])


def _tokens(path: str, text: str) -> Iterator[_Token]:
    """Yield the tokens of the source code `text`, with placeholders for the author's identifiers.

    Strings and numbers get placeholders too, and comments are dropped. An attribute's name, such as
    hand in view.hand, is kept, unless it is an attribute of `self`. The suffix of `path` gives the
    programming language.
    """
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
