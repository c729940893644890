"""Whether two bots are the same code."""

import ast
import warnings
from hashlib import sha256
from typing import Final

from arena.roster.bundle import Bundle

_LONGEST_PARSED: Final = 200_000  # bytes


def fingerprint(bundle: Bundle) -> bytes:
    """Equal for bots that differ only in READMEs, line ends, and Python's comments and layout."""
    digest = sha256()
    for path, content in sorted(bundle.files.items()):
        if not path.lower().startswith("readme"):
            text = content.replace(b"\r\n", b"\n")
            digest.update(path.encode() + b"\0")
            digest.update(sha256(_bare(text) if path.endswith(".py") else text).digest())
    return digest.digest()


def _bare(source: bytes) -> bytes:
    """The syntax tree without docstrings. The code is parsed, and never run."""
    if len(source) > _LONGEST_PARSED:
        return source
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source)
        for node in ast.walk(tree):
            scope = ast.Module | ast.FunctionDef | ast.ClassDef
            if isinstance(node, scope) and ast.get_docstring(node) is not None:
                del node.body[0]
        return ast.dump(tree).encode(errors="backslashreplace")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return source
