"""Finds the calls of `arena.param` in a Python file, and writes other values into them."""

import ast
import inspect
import io
import tokenize
import warnings
from collections.abc import Iterator
from typing import Final, NamedTuple

from msgspec import structs

from arena.records.params import BadParam, Param, Values, param
from arena.roster.constants import Constants, NotConstant, Scope
from arena.text import clipped

_SIGNATURE: Final = inspect.signature(param)

_Loop = ast.For | ast.comprehension


class _Call(NamedTuple):
    node: ast.Call
    arguments: dict[str, ast.expr]
    params: list[Param]
    looped: bool  # its arguments rest on the variables of a loop


class PythonFile:
    """Raises `BadParam`, with the file's name and the line."""

    def __init__(self, name: str, source: bytes) -> None:
        self._name = name
        try:
            self._encoding, _ = tokenize.detect_encoding(io.BytesIO(source).readline)
            self._text = source.decode(self._encoding)
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(self._text)
            self._constants = Constants(tree)
            self._calls = [self._read(*found) for found in _calls(tree, _spellings(tree), ())]
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise BadParam(f"Cannot read the parameters in {name}: {error}. Mend it.") from None

    @property
    def params(self) -> list[Param]:
        return [declared for call in self._calls for declared in call.params]

    def with_values(self, values: Values) -> bytes:
        """All else in the file stays byte for byte."""
        edits = [edit for call in self._calls if (edit := self._edit(call, values))]
        data = self._text.encode()  # a node's columns count in UTF-8
        lines = data.splitlines(keepends=True)
        for node, text in sorted(edits, key=lambda e: (-e[0].lineno, -e[0].col_offset)):
            assert node.end_lineno and node.end_col_offset
            start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
            end = sum(map(len, lines[: node.end_lineno - 1])) + node.end_col_offset
            data = data[:start] + text.encode() + data[end:]
        return data.decode().encode(self._encoding)

    def _edit(self, call: _Call, values: Values) -> tuple[ast.expr, str] | None:
        now = {declared.name: declared.default for declared in call.params}
        wanted = {name: values.get(name, default) for name, default in now.items()}
        if wanted == now:
            return None
        if "values" in call.arguments:
            return call.arguments["values"], _literal(wanted)
        if call.looped:
            return call.node, f"{ast.unparse(call.node)[:-1]}, values={_literal(wanted)})"
        return call.arguments["default"], _literal(*wanted.values())

    def _read(self, node: ast.Call, loops: tuple[_Loop, ...]) -> _Call:
        where = f"{self._name}, line {node.lineno}"
        try:
            keywords = {keyword.arg or "**": keyword.value for keyword in node.keywords}
            arguments = _SIGNATURE.bind(*node.args, **keywords).arguments
        except TypeError as error:
            usual = 'param("void", 10.0, low=0, high=30)'
            raise BadParam(f"{where}: {error}. Write it as in {usual}.") from None
        needed = _needed(loops, node)
        try:
            params = [self._param(arguments, scope) for scope in self._scopes(needed, {})]
        except NotConstant as error:
            raise BadParam(
                f"{where}: the arena reads parameters without running the bot, so it cannot tell "
                f"what {clipped(ast.unparse(error.args[0]), 60)} is. Give param literals, "
                "constants of the same file, or the variables of a loop over those."
            ) from None
        except BadParam as error:
            raise BadParam(f"{where}: {error}") from None
        return _Call(node, arguments, params, bool(needed))

    def _scopes(self, loops: list[_Loop], outer: Scope) -> Iterator[Scope]:
        if not loops:
            yield outer
            return
        for scope in self._constants.turns(loops[0].target, loops[0].iter, outer):
            yield from self._scopes(loops[1:], scope)

    def _param(self, arguments: dict[str, ast.expr], scope: Scope) -> Param:
        given = {key: self._constants.value(node, scope) for key, node in arguments.items()}
        values = given.pop("values", None)
        declared = Param.checked(**given)
        if isinstance(values, dict) and declared.name in values:
            return structs.replace(declared, default=declared.value_of(values[declared.name]))
        return declared


def _spellings(tree: ast.AST) -> set[str]:
    """What this file calls the function."""
    spellings = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module == "arena":
            spellings |= {n.asname or "param" for n in node.names if n.name in ("param", "*")}
        elif isinstance(node, ast.Import):
            ours = (n for n in node.names if n.name.partition(".")[0] == "arena")
            spellings |= {f"{n.asname or 'arena'}.param" for n in ours}
    return spellings


def _calls(
    node: ast.AST, spellings: set[str], loops: tuple[_Loop, ...]
) -> Iterator[tuple[ast.Call, tuple[_Loop, ...]]]:
    """Each with the loops around it, the outermost first."""
    if isinstance(node, ast.Call) and ast.unparse(node.func) in spellings:
        yield node, loops
    loops += (node,) if isinstance(node, ast.For) else tuple(getattr(node, "generators", ()))
    for child in ast.iter_child_nodes(node):
        yield from _calls(child, spellings, loops)


def _needed(loops: tuple[_Loop, ...], call: ast.Call) -> list[_Loop]:
    def names(node: ast.AST) -> set[str]:
        return {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}

    used, needed = names(call), list[_Loop]()
    for loop in reversed(loops):
        if used & names(loop.target):
            used |= names(loop.iter)
            needed.insert(0, loop)
    return needed


def _literal(value: object) -> str:
    return ascii(value).replace("'", '"')  # names and choices hold no quotes
