"""Explains why a bot's script cannot be run. The kernel would only say that a file is missing."""

import codecs
import os
import re
from collections.abc import Callable
from typing import Final

from arena.roster.bundle import MANIFEST, UnusableBot
from arena.text import clipped

_HEAD: Final = 256  # bytes that the kernel reads
_INTERPRETER: Final = re.compile(rb"#![ \t]*([^ \t\n]+)[ \t]*([^\n]*)")


def check_script(path: str, content: bytes, can_run: Callable[[str], bool]) -> None:
    """Raise `UnusableBot` if the file `path` with this `content` is a script that cannot start.

    `can_run` says whether a bot can run the interpreter on the script's #! line. Compiled programs
    are always accepted.
    """
    if problem := _problem(content[:_HEAD], can_run):
        raise UnusableBot(f"{clipped(path, 200)} cannot be executed: {problem}.", "runtime")


def _problem(head: bytes, can_run: Callable[[str], bool]) -> str | None:
    if head.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "it begins with a byte order mark. Save it as UTF-8 without one"
    line = _INTERPRETER.match(head)
    if line is None:
        if b"\0" in head:
            return None
        return (
            "its first line does not name an interpreter. Begin it with one such as #!/bin/sh, or "
            f"put the interpreter first in the command of {MANIFEST}"
        )
    interpreter, argument = (os.fsdecode(part.partition(b"\0")[0]) for part in line.groups())
    through_env = os.path.basename(interpreter) == "env" and os.path.isfile(interpreter)
    if through_env and re.fullmatch(r"\w[\w.+-]*\r?", argument):
        interpreter = argument
    elif not os.path.isabs(interpreter) and not interpreter.endswith("\r"):
        return None  # a file of its own
    if interpreter.endswith("\r"):
        return "its lines end in CRLF, as on Windows, which breaks the #! line. Save it with LF"
    if not can_run(interpreter):
        return (
            f"its #! line names {interpreter!a}, which is not installed where the sandbox can run "
            f"it. Install it, or put an interpreter on your PATH first in {MANIFEST}'s command"
        )
    return None
