"""Turns libsbml's tree of a MathML formula into an expression tree, in the model's own ids."""

import math
from collections.abc import Mapping
from functools import reduce
from itertools import pairwise
from typing import Any

from ....equations import Node, Num, Op, Var
from ....equations.tree_utils import UNDEFINED, as_condition, joined, negated
from ....errors import WorldFileError, quoted
from .source import libsbml

# No id can be spelled like these two.
CLOCK = "the time"
RATE_OF = "rate of"
"""An operation that exists only until the model's rates are known."""

_ONE = Num(1.0)
_SAME = ("exp", "abs", "floor", "sin", "cos", "tan", "sinh", "cosh", "tanh")
_FUNCTIONS = {name: name for name in _SAME} | {"ln": "log", "ceiling": "ceil"}
_FUNCTIONS |= {f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")}
_RECIPROCALS = {"sec": "cos", "csc": "sin", "cot": "tan", "sech": "cosh", "csch": "sinh", "coth": "tanh"}
_RELATIONS = {"lt": "lt", "leq": "le", "gt": "gt", "geq": "ge", "eq": "eq", "neq": "ne"}
_CONSTANTS = {"pi": math.pi, "exponentiale": math.e, "true": 1.0, "false": 0.0}


def _op(name: str, *args: Node) -> Op:
    return Op(name, args)


def _quotient(top: Node, bottom: Node) -> Node:
    ratio = _op("div", top, bottom)
    return _op("mul", _op("sign", ratio), _op("floor", _op("abs", ratio)))


def _piecewise(*args: Node) -> Node:
    if len(args) < 2:
        return args[0] if args else UNDEFINED
    return _op("where", as_condition(args[1]), args[0], _piecewise(*args[2:]))


def _xor(first: Node, second: Node) -> Node:
    return _op("ne", as_condition(first), as_condition(second))


def _power(base: Node, exponent: Node) -> Node:
    return _op("pow", base, exponent)


_BUILDERS: Mapping[str, Any] = {
    "plus": lambda *args: joined("add", [*args] or [Num(0.0)]),
    "minus": lambda *args: joined("add", [*args[:-1], negated(args[-1])]),
    "times": lambda *args: joined("mul", [*args] or [_ONE]),
    "divide": lambda top, bottom: _op("div", top, bottom),
    "power": _power,
    "root": lambda degree, x: _op("sqrt", x) if degree == Num(2.0) else _power(x, _op("div", _ONE, degree)),
    "log": lambda base, x: _op("div", _op("log", x), _op("log", base)),
    "factorial": lambda x: _op("gamma", _op("add", x, _ONE)),
    "min": lambda *args: joined("min", [*args]),
    "max": lambda *args: joined("max", [*args]),
    "quotient": _quotient,
    "rem": lambda top, bottom: _op("add", top, negated(_op("mul", bottom, _quotient(top, bottom)))),
    "piecewise": _piecewise,
    "and": lambda *args: joined("and", [*map(as_condition, args)] or [_ONE]),
    "or": lambda *args: joined("or", [*map(as_condition, args)] or [Num(0.0)]),
    "xor": lambda *args: reduce(_xor, (Num(0.0), *args)),
    "not": lambda x: _op("not", as_condition(x)),
    "implies": lambda premise, result: _op("or", _op("not", as_condition(premise)), as_condition(result)),
}


def _applied(name: str, args: list[Node]) -> Node:
    if name in _CONSTANTS:
        return Num(_CONSTANTS[name])
    if name in _FUNCTIONS:
        return _op(_FUNCTIONS[name], *args)
    if name in _RECIPROCALS:
        return _op("div", _ONE, _op(_RECIPROCALS[name], *args))
    if (inverted := name.removeprefix("arc")) in _RECIPROCALS:
        return _op(f"a{_RECIPROCALS[inverted]}", _op("div", _ONE, *args))
    if name in _RELATIONS:
        return joined("and", [_op(_RELATIONS[name], *pair) for pair in pairwise(args)] or [_ONE])
    if name in _BUILDERS:
        built: Node = _BUILDERS[name](*args)
        return built
    raise WorldFileError(f"it uses the function {quoted(name)}, which is not supported")


def tree_of(node: Any) -> Node:
    """Raises `WorldFileError` for a delay, or for anything else that has no operation here."""
    kind, sbml = node.getType(), libsbml()
    if kind == sbml.AST_FUNCTION_DELAY:
        raise WorldFileError("it has delays, which are not supported")
    if kind == sbml.AST_FUNCTION:
        raise WorldFileError(f"it calls {quoted(node.getName())}, which has no definition")
    if node.isNumber() or kind == sbml.AST_NAME_AVOGADRO:
        return Num(float(node.getValue()))
    if node.isName():
        return Var(CLOCK if kind == sbml.AST_NAME_TIME else node.getName())
    name = node.getOperatorName() or node.getName()
    if not node.hasCorrectNumberArguments():
        raise WorldFileError(f"it gives {quoted(name)} the wrong number of arguments")
    args = [tree_of(node.getChild(index)) for index in range(node.getNumChildren())]
    return _op(RATE_OF, *args) if kind == sbml.AST_FUNCTION_RATE_OF else _applied(name, args)
