"""Works out the constant expressions of a Python file without running any of it."""

import ast
import operator
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any, Final

Scope = Mapping[str, Any]
"""The variables of the loops around an expression."""

_MOST_STEPS: Final = 200_000  # for one file, each item of a list being one
_LONGEST: Final = 1000
_ARITHMETIC: Final[dict[type, Callable[[Any, Any], Any]]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_FUNCTIONS: Final[dict[str, Callable[..., Any]]] = {
    "range": range,
    "enumerate": enumerate,
    "zip": zip,
}


class NotConstant(Exception):
    """An expression in a bot's code cannot be evaluated without running the bot.

    The exception's argument is the expression's syntax node.
    """


class Constants:
    """Evaluates expressions in a bot's Python file, given as the syntax `tree`, without running it.

    It supports literals, arithmetic, f-strings and names that the file assigns only once. With
    `traced`, a value that comes straight from a literal gets an attribute `node`, which is that
    literal's syntax node.
    """

    def __init__(self, tree: ast.AST, *, traced: bool = False) -> None:
        self._traced = traced
        nodes = list(ast.walk(tree))
        bound = Counter(n.id for n in nodes if isinstance(n, ast.Name) and _stores(n))
        bound.update(n.arg for n in nodes if isinstance(n, ast.arg))
        assigned = (pair for node in nodes for pair in _assignments(node))
        self._names = {name: value for name, value in assigned if bound[name] == 1}
        self._steps = 0

    def value(self, node: ast.expr, scope: Scope) -> Any:
        """Return the value of the expression `node`, given the loop variables in `scope`.

        Raise `NotConstant` if the value cannot be found without running the bot.
        """
        try:
            value = self._value(node, scope)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            raise NotConstant(node) from None
        size = len(value) if isinstance(value, str | list | dict) else 0
        self._steps += 1 + size
        huge = size > _LONGEST or (isinstance(value, int) and value.bit_length() > 64)
        if huge or self._steps > _MOST_STEPS:
            raise NotConstant(node)
        return value

    def turns(self, target: ast.expr, items: ast.expr, scope: Scope) -> Iterator[Scope]:
        """Yield the variables by name for each iteration of the loop `for target in items`.

        Each result has the loop's own variables, added to the outer variables in `scope`.
        """
        try:
            for item in self.value(items, scope):
                self._steps += 1
                yield {**scope, **dict(_bindings(target, item))}
        except (TypeError, ValueError):
            raise NotConstant(items) from None

    def name_holding(self, node: ast.expr) -> str | None:
        """Return the name of the constant whose assigned expression contains `node`, or None."""
        return next((n for n, value in self._names.items() if node in ast.walk(value)), None)

    def _value(self, node: ast.expr, scope: Scope) -> Any:
        def of(part: ast.expr) -> Any:
            return self.value(part, scope)

        match node:
            case ast.Constant(int() | float() | str()) | ast.UnaryOp(
                ast.USub(), ast.Constant(int() | float())
            ) if self._traced:
                return _with_node(ast.literal_eval(node), node)
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return scope[name] if name in scope else self.value(self._names[name], {})
            case ast.List(items) | ast.Tuple(items):
                return [*map(of, items)]
            case ast.Dict(keys, values):
                pairs = zip(filter(None, keys), values, strict=True)  # **other has no key
                return {of(key): of(value) for key, value in pairs}
            case ast.Subscript(whole, index):
                return of(whole)[of(index)]
            case ast.UnaryOp(ast.USub(), number):
                return -of(number)
            case ast.UnaryOp(ast.UAdd(), number):
                return +of(number)
            case ast.BinOp(left, sign, right):
                pair = of(left), of(right)
                if isinstance(sign, ast.Add) or all(isinstance(x, int | float) for x in pair):
                    return _ARITHMETIC[type(sign)](*pair)
            case ast.JoinedStr(parts):
                return "".join(map(of, parts))
            case ast.FormattedValue(part, -1, None) | ast.Call(ast.Name("str"), [part], []):
                if isinstance(shown := of(part), str | int | float):
                    return str(shown)
            case ast.Call(ast.Name(name), arguments, []):
                return list(islice(_FUNCTIONS[name](*map(of, arguments)), _LONGEST + 1))
            case ast.Call(ast.Attribute(whole, "items" | "split" as method), [], []):
                return list(getattr(of(whole), method)())
        raise NotConstant(node)


def _with_node(value: int | float | str, node: ast.expr) -> Any:
    base = int if isinstance(value, int) else type(value)  # bool cannot be subclassed
    return type("Literal", (base,), {"node": node})(value)


def _stores(name: ast.Name) -> bool:
    return not isinstance(name.ctx, ast.Load)


def _assignments(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    match node:
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if value:
            yield name, value
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
            for target, value in zip(targets, values, strict=True):
                yield from _assignments(ast.Assign([target], value))


def _bindings(target: ast.expr, item: Any) -> Iterator[tuple[str, Any]]:
    match target:
        case ast.Name(name):
            yield name, item
        case ast.Tuple(targets) | ast.List(targets):
            for part, value in zip(targets, item, strict=True):
                yield from _bindings(part, value)
        case _:
            raise NotConstant(target)
