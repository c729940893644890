"""Finds the calls of `arena.param` in a Python file, and writes other values into them."""

import ast
import inspect
import io
import tokenize
import warnings
from collections.abc import Iterator
from typing import Final, NamedTuple

from msgspec import structs

from arena.records.params import BadParam, Param, Values, param, value_in_use
from arena.roster.constants import Constants, NotConstant, Scope
from arena.text import clipped

_SIGNATURE: Final = inspect.signature(param)

_Loop = ast.For | ast.comprehension
_Edit = tuple[ast.expr, str]  # a part of the file, and the text that replaces it


class _Call(NamedTuple):
    node: ast.Call
    arguments: dict[str, ast.expr]
    written: list[Param]  # with the defaults as they are written, whatever `values` says
    params: list[Param]
    loops: list[_Loop]  # the loops whose variables its arguments use


class PythonFile:
    """Reads and edits the tunable parameters that a bot's Python file declares with `arena.param`.

    A mistake in a declaration raises `BadParam`, which names the file and line.
    """

    def __init__(self, name: str, source: bytes) -> None:
        self._name = name
        try:
            self._encoding, _ = tokenize.detect_encoding(io.BytesIO(source).readline)
            self._text = source.decode(self._encoding)
            with warnings.catch_warnings(action="ignore"):
                tree = self._tree = ast.parse(self._text)
            self._constants = Constants(tree)
            self._calls = [self._read(*found) for found in _calls(tree, _spellings(tree), ())]
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise BadParam(f"Cannot read the parameters in {name}: {error}.") from None

    @property
    def params(self) -> list[Param]:
        return [declared for call in self._calls for declared in call.params]

    def with_values(self, values: Values) -> bytes:
        """Return the file's source with the parameters' defaults changed to `values`.

        Everything else stays byte for byte. If a loop declares parameters, their defaults are
        changed where they are written, such as in a dictionary, if that has no other effect.
        Otherwise a `values=` argument is added to the `param` call.
        """
        wanted = [structs.replace(p, default=values.get(p.name, p.default)) for p in self.params]
        edits: list[_Edit] = []
        for call in self._calls:
            edits += self._edits_of_literals(call, values) or self._edits_of_call(call, values)
        source = self._edited(edits)
        if any(call.loops for call in self._calls) and not self._declares(source, wanted):
            edits = [edit for call in self._calls for edit in self._edits_of_call(call, values)]
            return self._edited(edits)
        return source

    def _declares(self, source: bytes, wanted: list[Param]) -> bool:
        try:
            return PythonFile(self._name, source).params == wanted
        except BadParam:
            return False

    def _edited(self, edits: list[_Edit]) -> bytes:
        data = self._text.encode()  # a node's columns count in UTF-8
        lines = data.splitlines(keepends=True)
        for node, text in sorted(edits, key=lambda e: (-e[0].lineno, -e[0].col_offset)):
            assert node.end_lineno and node.end_col_offset
            start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
            end = sum(map(len, lines[: node.end_lineno - 1])) + node.end_col_offset
            data = data[:start] + text.encode() + data[end:]
        return data.decode().encode(self._encoding)

    def _edits_of_call(self, call: _Call, values: Values) -> list[_Edit]:
        wanted = {now.name: values.get(now.name, now.default) for now in call.params}
        if wanted == {now.name: now.default for now in call.params}:
            return []
        replaced = {
            one.name: {"was": one.default, "now": wanted[one.name]}
            for one in call.written
            if wanted[one.name] != one.default
        }
        if "values" in call.arguments:
            return [(call.arguments["values"], _literal(replaced))]
        if call.loops:
            return [(call.node, f"{ast.unparse(call.node)[:-1]}, values={_literal(replaced)})")]
        return [(call.arguments["default"], _literal(*wanted.values()))]

    def _edits_of_literals(self, call: _Call, values: Values) -> list[_Edit]:
        """Return the source edits that make `values` the defaults of a `param` call inside a loop.

        The edits replace the literals from which the loop takes its defaults. Return [] if that is
        not possible, or could affect other code.
        """
        if not call.loops or "values" in call.arguments:
            return []
        traced, default = Constants(self._tree, traced=True), call.arguments["default"]
        try:
            found = [traced.value(default, scope) for scope in _scopes(traced, call.loops, {})]
        except NotConstant:
            return []
        literals = [value.node for value in found if hasattr(value, "node")]
        if len(set(literals)) != len(call.params) or self._used_elsewhere(call, literals):
            return []
        return [
            (literal, _literal(values[now.name]))
            for now, literal in zip(call.params, literals, strict=True)
            if values.get(now.name, now.default) != now.default
        ]

    def _used_elsewhere(self, call: _Call, literals: list[ast.expr]) -> bool:
        """Return whether code other than `call` and its loops may read the values in `literals`."""
        own = [call.node, *(loop.iter for loop in call.loops)]
        inside = {node for part in own for node in ast.walk(part)}
        holders = {self._constants.name_holding(literal) for literal in literals}
        default = call.arguments["default"]
        variable = default.id if isinstance(default, ast.Name) else None
        outermost = next(
            node
            for node in ast.walk(self._tree)
            if node is call.loops[0] or call.loops[0] in getattr(node, "generators", ())
        )
        return any(
            isinstance(node, ast.Name)
            and isinstance(node.ctx, ast.Load)
            and node.id in names
            and node not in inside
            for area, names in ((self._tree, holders), (outermost, {variable}))
            for node in ast.walk(area)
        )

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
            pairs = [
                self._param(arguments, scope) for scope in _scopes(self._constants, needed, {})
            ]
        except NotConstant as error:
            raise BadParam(
                f"{where}: the arena reads parameters without running the bot, so it cannot tell "
                f"what {clipped(ast.unparse(error.args[0]), 60)} is. The arguments of param() "
                "must be literals such as 10.0, constants defined in the same file, or the "
                "variables of a loop over such values."
            ) from None
        except BadParam as error:
            raise BadParam(f"{where}: {error}") from None
        return _Call(node, arguments, [one for one, _ in pairs], [one for _, one in pairs], needed)

    def _param(self, arguments: dict[str, ast.expr], scope: Scope) -> tuple[Param, Param]:
        """Return the parameter that a `param` call with these `arguments` declares, in two forms.

        The first has the default as written. In the second, the call's `values` argument, if any,
        overrides the default. `scope` holds the variables of the loops around the call.
        """
        given = {key: self._constants.value(node, scope) for key, node in arguments.items()}
        values = given.pop("values", None)
        declared = Param.checked(**given)
        return declared, structs.replace(declared, default=value_in_use(declared, values))


def _scopes(constants: Constants, loops: list[_Loop], outer: Scope) -> Iterator[Scope]:
    """Yield the variables of the nested `loops`, for each iteration of the innermost loop.

    Each result also includes the variables in `outer`. `constants` evaluates what the loops iterate
    over.
    """
    if not loops:
        yield outer
        return
    for scope in constants.turns(loops[0].target, loops[0].iter, outer):
        yield from _scopes(constants, loops[1:], scope)


def _spellings(tree: ast.AST) -> set[str]:
    """Return the names by which the Python file with the syntax `tree` can call `arena.param`."""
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
    """Yield each call of `arena.param` in `node` with the loops around it, the outermost first.

    `spellings` are the names by which the file calls that function. `loops` are the loops around
    `node` itself.
    """
    if isinstance(node, ast.Call) and ast.unparse(node.func) in spellings:
        yield node, loops
    loops += (node,) if isinstance(node, ast.For) else tuple(getattr(node, "generators", ()))
    for child in ast.iter_child_nodes(node):
        yield from _calls(child, spellings, loops)


def _needed(loops: tuple[_Loop, ...], call: ast.Call) -> list[_Loop]:
    """Return those of the `loops` around a `param` `call` whose variables the call depends on."""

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
