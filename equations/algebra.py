"""Builds sums, products, quotients and derivatives of trees, leaving out what is plainly 0 or 1."""

from collections.abc import Callable, Iterable, Mapping

from .tree import Node, Num, Op, Var
from .tree_utils import STEPWISE, is_op, joined, negated

_ZERO, _ONE = Num(0.0), Num(1.0)


class NoDerivativeError(ValueError):
    """Its text is the name of an operation that `derivative` has no rule for."""


def total(terms: Iterable[Node]) -> Node:
    return joined("add", [each for each in terms if each not in (_ZERO, Op("neg", (_ZERO,)))] or [_ZERO])


def product(factors: Iterable[Node]) -> Node:
    flat = [part for each in factors for part in (each.args if is_op(each, "mul") else (each,))]
    return _ZERO if _ZERO in flat else joined("mul", [each for each in flat if each != _ONE] or [_ONE])


def quotient(top: Node, bottom: Node) -> Node:
    """A number or a name that is also a factor of the top is cancelled."""
    if bottom == _ONE or (top == _ZERO and bottom != _ZERO):
        return top
    if is_op(top, "neg"):
        return negated(quotient(top.args[0], bottom))
    if is_op(top, "mul") and isinstance(bottom, Var | Num) and bottom in top.args:
        place = top.args.index(bottom)
        return product(top.args[:place] + top.args[place + 1 :])
    return Op("div", (top, bottom))


_OUTER: Mapping[str, Callable[[Node], Node]] = {
    "neg": lambda x: Num(-1.0),
    "exp": lambda x: Op("exp", (x,)),
    "log": lambda x: quotient(_ONE, x),
    "sqrt": lambda x: quotient(Num(0.5), Op("sqrt", (x,))),
    "sin": lambda x: Op("cos", (x,)),
    "cos": lambda x: negated(Op("sin", (x,))),
    "tanh": lambda x: Op("pow", (Op("cosh", (x,)), Num(-2.0))),
    "abs": lambda x: Op("sign", (x,)),
}


def derivative(node: Node, of_name: Callable[[str], Node]) -> Node:
    """The derivative by the chain rule, given that of each name.

    Raises `NoDerivativeError` for a rare function, or for a step that its arguments move across.
    """
    if not isinstance(node, Op):
        return of_name(node.name) if isinstance(node, Var) else _ZERO
    args, slopes = node.args, [derivative(each, of_name) for each in node.args]
    if all(each == _ZERO for each in slopes):
        return _ZERO
    match node.name:
        case "add":
            return total(slopes)
        case "mul":
            return total(product([*args[:at], slope, *args[at + 1 :]]) for at, slope in enumerate(slopes))
        case "div":
            return quotient(total([slopes[0], negated(product([node, slopes[1]]))]), args[1])
        case "pow":
            lower = Op("pow", (args[0], total([args[1], Num(-1.0)])))
            return total(
                [product([args[1], lower, slopes[0]]), product([node, Op("log", args[:1]), slopes[1]])]
            )
        case name if name in _OUTER:
            return product([_OUTER[name](args[0]), slopes[0]])
    raise NoDerivativeError("a step" if node.name in (*STEPWISE, "where") else node.name)
