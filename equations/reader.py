"""Text to equations. This first reader takes Python's syntax only."""

import ast
import math
import re
from dataclasses import dataclass

from .errors import MAX_LENGTH, EquationError
from .names import Names
from .tree import OPERATIONS, Node, Num, Op, Var

_OPS = {
    ast.Add: "add",
    ast.Mult: "mul",
    ast.Div: "div",
    ast.Pow: "pow",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.Eq: "eq",
    ast.NotEq: "ne",
}


@dataclass(frozen=True, slots=True)
class Equation:
    """A right side, and the world's output that the left side names, if it names one."""

    output: str | None
    tree: Node


def _tree(node, names):
    match node:
        case ast.Constant(value=int() | float()):
            return Num(float(node.value))
        case ast.Name(id=word):
            name = names.resolve(word)
            if name and name not in names.outputs:
                return Var(name)
            if word == "pi":
                return Num(math.pi)
            raise EquationError("unknown_name", f"Unknown name {word}.")
        case ast.UnaryOp(op=ast.USub()):
            inner = _tree(node.operand, names)
            return Num(-inner.value) if isinstance(inner, Num) else Op("neg", (inner,))
        case ast.BinOp(op=ast.Sub()):
            return Op("add", (_tree(node.left, names), Op("neg", (_tree(node.right, names),))))
        case ast.BinOp() if type(node.op) in _OPS:
            return Op(_OPS[type(node.op)], (_tree(node.left, names), _tree(node.right, names)))
        case ast.Compare(ops=[op]) if type(op) in _OPS:
            return Op(_OPS[type(op)], (_tree(node.left, names), _tree(node.comparators[0], names)))
        case ast.IfExp():
            return Op("where", tuple(_tree(part, names) for part in (node.test, node.body, node.orelse)))
        case ast.Call(func=ast.Name(id="Piecewise")):
            tree = Num(math.nan)
            for pair in reversed(node.args):
                value, test = (_tree(part, names) for part in pair.elts)
                tree = value if test == Num(1.0) else Op("where", (test, value, tree))
            return tree
        case ast.Call(func=ast.Name(id=word)):
            word = word.lower().replace("arc", "a").replace("ln", "log")
            if word in OPERATIONS:
                return Op(word, tuple(_tree(arg, names) for arg in node.args))
    raise EquationError("not_an_equation", "This is not Python arithmetic.")


def read_equation(text: str, names: Names) -> Equation:
    if len(text) > MAX_LENGTH:
        raise EquationError("too_large", "The equation is longer than 2,000 characters.")
    *left, right = re.split(r"(?<![<>=!])=(?!=)", text, maxsplit=1)
    output = names.resolve(left[0]) if left else None
    try:
        body = ast.parse(right.strip().replace("^", "**"), mode="eval").body
    except (SyntaxError, ValueError) as error:
        raise EquationError("not_an_equation", "This is not Python arithmetic.") from error
    return Equation(output if output in names.outputs else None, _tree(body, names))


def read_equations(text: str, names: Names) -> tuple[Equation, ...]:
    return tuple(read_equation(part, names) for part in text.split(";"))
