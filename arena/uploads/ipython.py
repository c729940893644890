"""Turns IPython's syntax, as used in notebooks, into plain Python. Nothing is run.

Code that IPython would run in the notebook's own namespace, as under `%time`, is kept. Commands
for the shell or the notebook become comments.

IPython's own transformer does not serve here: its output calls `get_ipython()`, so it only runs
inside IPython.
"""

import ast
import re
import textwrap
from collections.abc import Iterator
from typing import Final

from arena.roster.likeness import syntax_tree

_RUNS_CODE: Final = ("time", "capture", "prun", "debug")
_PROMPT: Final = re.compile(r"^(?:>>>|\.\.\.|In \[\d+\]:| *+\.{3,}+:)(?: |$)", re.MULTILINE)
_CELL_MAGIC: Final = re.compile(r"(?:[ \t]*+(?:#.*+)?\n)*+[ \t]*+%%(\S+).*")
# A cell of one line may leave out the % of these.
_AUTOMAGIC: Final = re.compile(
    r"(?:pip|conda|mamba|uv|cd|ls|ll|pwd|cat|cp|mv|rm|mkdir|clear|env|run|time|timeit|whos?"
    r"|history|matplotlib|load_ext|autoreload|reset)(?: ++[^=(,+*\n].*+)?\s*+"
)
_COMMAND: Final = re.compile(
    r"(?P<indent>[ \t]*+)(?P<target>\w[\w.,\[\]'\" ]*+= *+(?=[!%]))?"
    r"(?P<command>[!%?,;/](?:\\\n|.)*+|[\w.*\[\]]++\?\??[ \t]*+$)",
    re.MULTILINE,
)
_LINE_MAGIC: Final = re.compile(
    r"%(\w+)\s*+(?:(?:-[lsTD] ++\S++|-[qrint]|--[\w-]++) ++)*+(.*)", re.DOTALL
)
_TOKEN: Final = re.compile(
    r"""\#[^\n]*+ | \\\n | [][(){}\n]
    | (?P<long>"{3}|'{3}) (?:\\.|(?!(?P=long)).)*+ (?P=long)?
    | (?P<short>["']) (?:\\.|(?!(?P=short))[^\n])*+ (?P=short)?""",
    re.DOTALL | re.VERBOSE,
)
# What "Download as .py" makes of a magic command, in Colab and in Jupyter.
_COLAB_MAGIC: Final = re.compile(r"^# %%\w.*+\n(?:#.*+\n?)*+|^# %\w.*+", re.MULTILINE)
_COLAB_NOTICE: Final = "# Commented out IPython magic"
_JUPYTER_MAGIC: Final = re.compile(r"^get_ipython\(\)\.(?:run_\w+_magic|magic|system)\(.*+", re.M)


def python_of_cell(cell: str) -> str:
    """Convert a notebook's code cell to plain Python, without IPython's special commands."""
    cell = textwrap.dedent(cell)
    if _PROMPT.match(cell.lstrip("\n")):
        cell = _PROMPT.sub("", cell)
    if _AUTOMAGIC.fullmatch(cell):
        cell = f"%{cell}"
    headers = ""
    while magic := _CELL_MAGIC.match(cell):
        if magic[1] not in _RUNS_CODE:  # another language, or code whose variables are thrown away
            return headers + _commented(cell)
        headers += _commented(magic[0]) + "\n"
        cell = textwrap.dedent(cell[magic.end() + 1 :])
    return headers + without_commands(cell)


def without_commands(code: str) -> str:
    """Replace the statements that only IPython understands, such as `!pip` and `x = %time f()`.

    Every line keeps its number.
    """
    parts, position = [], 0
    while position < len(code):
        command = _COMMAND.match(code, position)
        end = command.end() if command else _end_of_statement(code, position)
        parts.append(_replacement(command) if command else code[position:end])
        position = end
    return "".join(parts)


def python_of_export(code: str) -> str:
    """Return the `code` of a notebook saved as .py, with IPython's commands turned into Python.

    Colab and Jupyter rewrite magic commands, such as %%time, when they save such a file.
    """

    def from_colab(found: re.Match[str]) -> str:
        return _python_of_magic(_uncommented(found[0]))

    def from_jupyter(found: re.Match[str]) -> str:
        magic = _magic_of_call(found[0])
        return found[0] if magic is None else _python_of_magic(magic).rstrip("\n")

    if _COLAB_NOTICE in code:
        code = _COLAB_MAGIC.sub(from_colab, code)
    return _JUPYTER_MAGIC.sub(from_jupyter, code)


def cells_of_export(code: str) -> Iterator[str]:
    """Yield the magic commands that Colab or Jupyter hid when it saved a notebook as a .py file."""
    yield from map(_uncommented, _COLAB_MAGIC.findall(code))
    yield from filter(None, map(_magic_of_call, _JUPYTER_MAGIC.findall(code)))


def _python_of_magic(magic: str) -> str:
    return python_of_cell(magic) if magic.startswith("%%") else without_commands(magic)


def _magic_of_call(line: str) -> str | None:
    """Return the magic command that a line such as `get_ipython().system('ls')` stands for."""
    tree = syntax_tree(line.encode())
    match tree.body if tree else None:
        case [ast.Expr(ast.Call(ast.Attribute(_, method), arguments))]:
            words = [str(word.value) for word in arguments if isinstance(word, ast.Constant)]
            if method == "run_cell_magic" and len(words) == 3:
                return "%%{} {}\n{}".format(*words)
            return ("!" if method == "system" else "%") + " ".join(words)
    return None


def _replacement(found: re.Match[str]) -> str:
    indent, target, command = found["indent"], found["target"] or "", found["command"]
    if python := _python_of_command(command):
        return f"{indent}{target}{python}"
    value = f"{target}{'[]' if command[0] == '!' else 'None'}  " if target else ""
    # An indented command may be all that its block holds, so it leaves a `pass`.
    return f"{indent}{value or 'pass  ' * bool(indent)}{_commented(command)}"


def _python_of_command(command: str) -> str | None:
    """Return Python code with the effect of an IPython `command`, or None if a bot needs none."""
    if command[0] in "/,;":  # IPython's ways to call a function without brackets
        name, _, rest = command[1:].strip().partition(" ")
        words = rest.split()
        arguments = {"/": words, ",": [*map(repr, words)], ";": [repr(rest)]}[command[0]]
        return f"{name}({', '.join(arguments)})" if name.isidentifier() else None
    if magic := _LINE_MAGIC.match(command):
        name, rest = magic[1], magic[2].strip()
        if name in _RUNS_CODE and not rest.startswith(("!", "%", "#", "?")):
            return rest
        if name == "run" and (module := re.fullmatch(r"(?:\./)?([^\W\d]\w*+)(?:\.py)?", rest)):
            return f"from {module[1]} import *"
        if name in ("env", "set_env") and (pair := re.fullmatch(r"(\w++)[= ]++(.+)", rest)):
            return f"import os; os.environ[{pair[1]!r}] = {pair[2]!r}"
    return None


def _end_of_statement(code: str, start: int) -> int:
    """Return the position after the line break that ends the Python statement at `start`."""
    depth = 0
    for token in _TOKEN.finditer(code, start):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if token[0] == "\n" and depth <= 0:
            return token.end()
    return len(code)


def _commented(code: str) -> str:
    return textwrap.indent(code, "# ")


def _uncommented(code: str) -> str:
    return re.sub(r"(?m)^# ?", "", code)
