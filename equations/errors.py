"""Refusals: their codes, the limits behind them, and the one-line form of their messages."""

from typing import Literal, TypeAlias

Code: TypeAlias = Literal["ambiguous", "unknown_name", "unfitted_constant", "not_an_equation", "too_large"]

MAX_LENGTH = 2000
MAX_DEPTH = 50
# One level of brackets can hold a sum and a product.
MAX_TREE_DEPTH = 120
MAX_NODES = 4000
MAX_EQUATIONS = 50
_MAX_MESSAGE = 500
_MAX_EXCERPT = 24


class EquationError(ValueError):
    """Text that is not read as an equation. `str()` of it is the message for whoever wrote the text."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(code, _one_line(message)[:_MAX_MESSAGE])
        self.code: Code = code

    def __str__(self) -> str:
        return str(self.args[1])


class RefusalError(Exception):
    """A fault at an index of the text, which the reader words as an `EquationError`.

    Without `advice`, the message ends with an example in the world's names. In `cause` and `advice`,
    {x} stands for an input, {y} for an output and {example} for that example. `at` is -1 for the whole text.
    """

    def __init__(self, code: Code, cause: str, at: int, advice: str = "") -> None:
        self.code: Code = code
        self.cause = cause
        self.at = at
        self.advice = advice


def too_deep(at: int) -> RefusalError:
    return RefusalError("too_large", f"The equation is nested more than {MAX_DEPTH} levels deep", at)


def _one_line(text: str) -> str:
    return "".join(char if char.isprintable() else " " if char.isspace() else "\ufffd" for char in text)


def excerpt(text: str) -> str:
    """The start of a piece of the text, short enough to quote."""
    text = " ".join(text.split())
    return text if len(text) <= _MAX_EXCERPT else text[:_MAX_EXCERPT] + "…"
