"""Tells whether two bots are the same code."""

import ast
import warnings
from hashlib import sha256
from typing import Final

from arena.roster.bundle import Bundle

_LONGEST_PARSED: Final = 200_000  # bytes


def fingerprint(bundle: Bundle) -> bytes:
    """Return a hash of the bot's files, for recognising copies of the same bot.

    The hash ignores READMEs, line endings, and the comments and layout of Python code.
    """
    digest = sha256()
    for path, content in sorted(bundle.files.items()):
        if not path.lower().startswith("readme"):
            text = content.replace(b"\r\n", b"\n")
            digest.update(path.encode() + b"\0")
            digest.update(sha256(_bare(text) if path.endswith(".py") else text).digest())
    return digest.digest()


def syntax_tree(source: bytes) -> ast.Module | None:
    """Parse the code without running it. Return None if it is not Python, or is very long."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source) if len(source) <= _LONGEST_PARSED else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _bare(source: bytes) -> bytes:
    """Return the syntax tree of Python `source` as text, without docstrings.

    Return `source` unchanged if it cannot be parsed.
    """
    if (tree := syntax_tree(source)) is None:
        return source
    try:
        for node in ast.walk(tree):
            scope = ast.Module | ast.FunctionDef | ast.ClassDef
            if isinstance(node, scope) and ast.get_docstring(node) is not None:
                del node.body[0]
        return ast.dump(tree).encode(errors="backslashreplace")
    except (ValueError, RecursionError):
        return source
