"""Reads the lines of a claim into a `Motion`.

It solves each line for its derivative, start or defined name, substitutes the definitions, and turns higher
derivatives into hidden variables.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from ....equations import (
    EquationError,
    Names,
    Node,
    Num,
    Op,
    Var,
    read_equation,
    read_rates,
    substitute,
    to_text,
    variables,
    walk,
)
from ....equations.errors import MAX_LENGTH, MAX_NODES, MAX_TREE_DEPTH, excerpt
from ....equations.names import normalize_name
from ....equations.tree_utils import is_op, joined, negated
from ....errors import MistakeError
from ..system.integrator import Tolerance
from ..system.law import DURATION, TIME, Motion, observables_of, variables_of
from .statements import Placeholders, Sides, Symbol, plain_name, statements

MAX_HIDDEN = 6
MAX_OPERATIONS = 400
_MAX_TEXT = 2 * MAX_LENGTH
_MAX_STATEMENTS = 60
# A claim is integrated less finely than a law, and on a smaller compute budget.
_CLAIM_TOLERANCE = Tolerance(1e-6)
_CLAIM_WORK = 3e7
_AT_START = re.compile(r"(?P<name>.+?)_?(?:0|init|initial|start)")
_PLACE = re.compile(r"character \d+, ")


def _terms(node: Node) -> list[Node]:
    if is_op(node, "add"):
        return [term for arg in node.args for term in _terms(arg)]
    return [negated(term) for term in _terms(node.args[0])] if is_op(node, "neg") else [node]


def _is_factor(name: str, node: Node) -> bool:
    """Whether the node is the name times something free of it."""
    if not is_op(node, "mul", "div", "neg"):
        return node == Var(name)
    holders = [arg for arg in node.args if name in variables(arg)]
    is_above = node.name != "div" or holders == [node.args[0]]
    return len(holders) == 1 and is_above and _is_factor(name, holders[0])


def _solved(name: str, left: Node, right: Node) -> Node | None:
    """Solve an equation that is linear in the name, such as 2*name + α = 0. Returns None for any other."""
    if left == Var(name) and name not in variables(right):
        return right
    terms = [*_terms(left), *map(negated, _terms(right))]
    own = [term for term in terms if name in variables(term)]
    if not all(_is_factor(name, term) for term in own):
        return None
    rest = [negated(term) for term in terms if term not in own and term != Num(0.0)]
    value = joined("add", rest or [Num(0.0)])
    if own == [Var(name)]:
        return value
    return Op("div", (value, substitute(joined("add", own), {name: Num(1.0)})))


class Reader:
    """The state of reading one text. `motion` gives the result.

    `unstated` names variables that need no line of their own, because a subclass's `complete` gives them one.
    """

    def __init__(self, text: str, names: Names, unstated: Iterable[str] = ()) -> None:
        self.observables = observables_of(names)
        self._names = names = Names(names.inputs, variables_of(names), names.constants)
        self._controls = tuple(name for name in names.inputs if name not in (*names.outputs, DURATION))
        self._text = Placeholders(text, {*names.inputs, *names.constants, *self.observables})
        marked = self._text.marked()
        self._variables: dict[str, str] = {}
        """The name that each variable goes by, from each normalized spelling."""
        self.orders = dict.fromkeys(names.outputs, 0)
        """The highest derivative of each variable."""
        self._find_variables([*self._text.symbols.values(), *(Symbol(name, 0) for name in unstated)])
        lead, self._statements = statements(self._text.without_arguments(marked, self._is_variable))
        if not self._statements or any(letter in lead for letter in self._text.symbols):
            raise MistakeError("not_an_equation", f"Give each rate on a line with =, as in {self._example}.")
        if len(self._statements) > _MAX_STATEMENTS:
            raise MistakeError("too_large", f"There are more than {_MAX_STATEMENTS} lines.")
        self.given: dict[Symbol | str, Node] = {}
        """What the lines say of derivatives, starts and defined names."""
        self._expanded: dict[tuple[Symbol | str, bool], tuple[Node, int, int] | None] = {}

    @property
    def _example(self) -> str:
        first, *_ = (*self._names.outputs, "h")
        return f"{Symbol(first, 1)} = -0.5*{first} + 1"

    def variable(self, spelling: str) -> str:
        return self._variables[normalize_name(spelling)]

    def complete(self) -> None:
        """Add what the lines left unsaid to `given`, once all are read. Here they must say everything."""

    def quoted(self, line: Sides) -> str:
        """The line as its author wrote it, for an error's message."""
        return excerpt(self._text.shown("=".join(line)))

    def _is_variable(self, spelling: str) -> bool:
        return normalize_name(spelling) in self._variables

    def _find_variables(self, symbols: Sequence[Symbol]) -> None:
        """Whatever has a derivative is a variable. A name in another case is a measured one that has none."""
        names = self._names
        self._variables = {normalize_name(name): name for name in names.outputs}
        spelled = {normalize_name(symbol.name) for symbol in symbols}
        for symbol in symbols:
            if (key := normalize_name(symbol.name)) in map(normalize_name, self.observables):
                raise MistakeError(
                    "not_an_equation",
                    f"{symbol.name} is a function of the variables, so it has no rate or start. "
                    f"Write {symbol.name} = …, with hidden variables if need be.",
                )
            if key not in self._variables:
                if key == TIME or names.candidates(symbol.name, any_case=False):
                    raise MistakeError(
                        "unknown_name",
                        f"{symbol.name} is not a variable, so it has no rate. "
                        f"The measured variables are {', '.join(names.outputs)}; a new name is a hidden one.",
                    )
                near = names.resolve(symbol.name) or ""
                is_meant = near in names.outputs and normalize_name(near) not in spelled
                self._variables[key] = near if is_meant else symbol.name
            name = self._variables[key]
            self.orders[name] = max(self.orders.get(name, 0), symbol.order)
        if sum(max(1, order) for order in self.orders.values()) - len(names.outputs) > MAX_HIDDEN:
            raise MistakeError("too_large", f"There may be at most {MAX_HIDDEN} hidden variables.")

    def _meaning(self, name: str) -> Symbol | str:
        """The symbol that a name in a tree stands for, or else the name."""
        if symbol := self._text.symbols.get(name):
            return symbol._replace(name=self.variable(symbol.name))
        is_taken = (
            name in self._names.constants
            or name in (*self._names.inputs, *self.observables)
            or self._is_variable(name)
        )
        if not is_taken and (start := _AT_START.fullmatch(name)) and self._is_variable(start["name"]):
            return Symbol(self.variable(start["name"]), 0, is_start=True)
        return name

    def _side(self, text: str, known: Names, line: Sides) -> Node:
        try:
            return read_equation(text, known).tree
        except EquationError as error:
            message = _PLACE.sub("", str(error)).partition(" The inputs are ")[0].partition(" Write, for")[0]
            if error.code in ("unknown_name", "unfitted_constant"):
                message += (
                    f" A rate may use {', '.join((*self.orders, *self._controls))} and {TIME}. "
                    "Give any other name a value, or a rate and a start of its own."
                )
            raise MistakeError(error.code, f"In '{self.quoted(line)}': {self._text.shown(message)}") from None

    def _known(self) -> Names:
        """All names that a side may use."""
        lefts = (plain_name(line.left) for line in self._statements)
        taken = (
            *self.orders,
            *self.observables,
            *self._controls,
            TIME,
            *self._names.constants,
            *self._text.symbols,
        )
        starts = (f"{name}_0" for name in self.orders)
        known = {normalize_name(name): name for name in (*starts, *filter(None, lefts), *taken)}
        return Names(tuple(dict.fromkeys((*taken, *known.values()))), ())

    def _subject(self, left: Node, right: Node, line: Sides) -> str:
        """The name that a line gives a value: its highest derivative, or else its left side."""
        if isinstance(left, Var):
            meaning = self._meaning(left.name)
            if isinstance(meaning, Symbol):
                return left.name
            if left.name in self._names.constants and isinstance(right, Num):
                return left.name
            if left.name not in (*self.orders, *self._controls, TIME, *self._names.constants):
                return left.name
        for side in (left, right):
            for name in variables(side):
                symbol = self._meaning(name)
                if isinstance(symbol, Symbol) and symbol.order == self.orders[symbol.name] > 0:
                    return name
        raise MistakeError(
            "not_an_equation",
            f"'{self.quoted(line)}' gives no rate, start or new name. Write, for example, {self._example}.",
        )

    def _take(self, line: Sides, known: Names) -> None:
        left, right = (self._side(side, known, line) for side in line)
        name = self._subject(left, right, line)
        subject, value = self._meaning(name), _solved(name, left, right)
        if value is None:
            raise MistakeError("not_an_equation", f"Write the line for {subject} as {subject} = ….")
        if self.given.setdefault(subject, value) != value:
            raise MistakeError("ambiguous", f"There are two different lines for {subject}.")

    def _lower_orders(self) -> None:
        """In `x' = v; x'' = -x`, the second line is the rate of v, if v has no line of its own."""
        for name, order in self.orders.items():
            first, second = self.given.get(Symbol(name, 1)), Symbol(name, 2)
            other = self._meaning(first.name) if isinstance(first, Var) else None
            if order == 2 and second in self.given and isinstance(other, str) and self.orders.get(other) == 0:
                self.given[Symbol(other, 1)] = self.given.pop(second)
                self.orders[name] = self.orders[other] = 1

    def _state(self, symbol: Symbol) -> str:
        """The name of a variable, or of the hidden one that is its derivative."""
        name = symbol.name + f"_{'d' * symbol.order}ot" * bool(symbol.order)
        while symbol.order and name in (*self._names.inputs, *self._names.constants):
            name += "1"
        return name

    def _expand(self, node: Node, at_start: bool) -> tuple[Node, int, int]:
        """The node in variables, controls, time and constants alone, with its size and depth."""
        if isinstance(node, Var):
            return self._value(self._meaning(node.name), at_start)
        if isinstance(node, Num):
            return node, 1, 1
        args, sizes, depths = zip(*(self._expand(arg, at_start) for arg in node.args), strict=True)
        if sum(sizes) > MAX_NODES or max(depths) > MAX_TREE_DEPTH:
            raise MistakeError("too_large", "Written out, a line is too long or too deeply nested.")
        return Op(node.name, args), sum(sizes) + 1, max(depths) + 1

    def _value(self, subject: Symbol | str, at_start: bool) -> tuple[Node, int, int]:
        """Expand a derivative, a start or a name, as `_expand` does. Raises if a definition is circular."""
        if isinstance(subject, str) and subject in self.orders:
            subject = Symbol(subject, 0)
        if isinstance(subject, Symbol):
            if subject.is_start and not at_start:
                raise MistakeError(
                    "not_an_equation",
                    f"A rate cannot use {subject}. To remember it, add dm/dt = 0; m(0) = {subject}.",
                )
            is_state = subject.order < self.orders[subject.name]
            is_measured = subject.name in self._names.outputs and not subject.order
            if is_measured or (is_state and not at_start and subject not in self.given):
                return Var(self._state(subject)), 1, 1
            subject = subject._replace(is_start=is_state and at_start)
        elif subject not in self.given or subject in self._names.constants:
            return Var(subject), 1, 1
        if (subject, at_start) not in self._expanded:
            self._expanded[subject, at_start] = None
            self._expanded[subject, at_start] = self._expand(self.given[subject], at_start)
        if (found := self._expanded[subject, at_start]) is None:
            raise MistakeError("not_an_equation", f"{subject} is defined in terms of itself.")
        return found

    def _check_complete(self, states: Iterable[Symbol]) -> None:
        rates = [Symbol(name, max(1, order)) for name, order in self.orders.items()]
        starts = [
            each._replace(is_start=True)
            for each in states
            if each.order or each.name not in self._names.outputs
        ]
        lines = [
            f"{each} = {'0' if each.is_start else '…'}"
            for each in (*rates, *starts)
            if each not in self.given
        ]
        if unstated := [f"{name} = …" for name in self.observables if name not in self.given]:
            raise MistakeError(
                "missing_field",
                f"An output that cannot be set needs a formula. Add: {'; '.join(unstated + lines)}",
            )
        if lines:
            raise MistakeError(
                "missing_field",
                f"Every variable needs a rate, and every hidden one a start. Add: {'; '.join(lines)}",
            )
        for symbol in self.given:
            if isinstance(symbol, Symbol) and not symbol.is_start and symbol not in rates:
                highest = Symbol(symbol.name, self.orders[symbol.name])
                raise MistakeError("ambiguous", f"There are lines for both {symbol} and {highest}. Keep one.")

    def motion(self, constants: Mapping[str, float]) -> Motion:
        known = self._known()
        for line in self._statements:
            self._take(line, known)
        self._lower_orders()
        self.complete()
        states = [Symbol(name, 0) for name in self.orders]
        states += [Symbol(name, each) for name, order in self.orders.items() for each in range(1, order)]
        self._check_complete(states)
        rates = {
            self._state(each): self._value(each._replace(order=each.order + 1), False)[0] for each in states
        }
        starts = {
            self._state(each): self._value(each, True)[0] for each in states[len(self._names.outputs) :]
        }
        rates |= {name: self._value(name, False)[0] for name in self.observables}
        rates = {name: rates[name] for name in (*self._names.outputs, *self.observables, *starts)}
        motion = Motion(rates, starts, constants, _CLAIM_TOLERANCE, _CLAIM_WORK, observables=self.observables)
        parts = sum(1 for tree in motion.sides.values() for _ in walk(tree))
        if parts > MAX_NODES or len(motion.tape.operations) > MAX_OPERATIONS:
            raise MistakeError("too_large", f"The rates may take at most {MAX_OPERATIONS} operations.")
        return motion


def _as_lines(text: str, names: Names) -> str:
    """Rewrite a Python function for `solve_ivp` or `odeint` as a line for each rate. Other text stays."""
    inputs = tuple(name for name in names.inputs if name != DURATION)
    try:
        rates = read_rates(text, Names(inputs, variables_of(names), names.constants), TIME)
    except EquationError as error:
        raise MistakeError(error.code, str(error)) from None
    return text if rates is None else "\n".join(f"{name}' = {to_text(rate)}" for name, rate in rates.items())


def read_lines(
    reader: Callable[[str, Names], Reader], text: str, names: Names, constants: Mapping[str, float]
) -> Motion:
    try:
        return reader(text, names).motion(constants)
    except RecursionError:
        raise MistakeError("too_large", "The definitions are too deeply nested.") from None


def read_motion(text: str, names: Names, constants: Mapping[str, float] | None = None) -> Motion:
    """The system that the text states. It may use the `constants` by name. Raises `MistakeError`."""
    if len(text) > _MAX_TEXT:
        raise MistakeError(
            "too_large", f"The lines have {len(text):,} characters, and the limit is {_MAX_TEXT:,}."
        )
    constants = constants or {}
    names = Names(names.inputs, names.outputs, tuple(constants))
    return read_lines(Reader, _as_lines(text, names), names, constants)
