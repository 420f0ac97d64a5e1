"""Translates an SBML model into a network's outputs, hidden species and constants, under readable names."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count

from ....equations import Names, Node, Num, Var, evaluate_at, substitute, variables, walk
from ....equations.algebra import product
from ....equations.names import normalize_name
from ....equations.tree_utils import is_op
from ....errors import WorldFileError, quoted
from ....systems.motion.system.law import DURATION, TIME, Motion
from ....systems.network.conditions import Conditions
from ....systems.network.system import TRANSIENT_WORK, Network
from ..document import Document
from ..schema import SbmlFile
from .mathml import CLOCK
from .model import Model

MAX_OUTPUTS = 40
_MAX_NAME_LENGTH, _MAX_UNDERSCORES = 36, 3
# An equation would read these as words of its own.
_RESERVED = frozenset({TIME, DURATION, "and", "or", "not", "if", "else", "where", "with", "sympy"})
_SPEED = "speed"


def _readable_names(ids: Iterable[str]) -> dict[str, str]:
    """Each id itself, unless an equation could not spell it or tell it from an earlier one."""
    names, taken = {}, set(_RESERVED)
    for name in ids:
        first, *parts = re.findall(r"[^_]+", name.lstrip("_0123456789")[:_MAX_NAME_LENGTH]) or ["x"]
        plain = "_".join(
            [first, *parts[: _MAX_UNDERSCORES - 1], *filter(None, ["".join(parts[_MAX_UNDERSCORES - 1 :])])]
        )
        options = (f"{plain}_{number}" if number > 1 else plain for number in count(1))
        names[name] = next(each for each in options if normalize_name(each) not in taken)
        taken.add(normalize_name(names[name]))
    return names


def _structural(trees: Iterable[Node]) -> Iterator[str]:
    """The names in exponents and in tests of equality. Another value there would be another form."""
    for node in (each for tree in trees for each in walk(tree)):
        if is_op(node, "pow", "eq", "ne"):
            yield from (name for arg in node.args[node.name == "pow" :] for name in variables(arg))


class Translation:
    """Raises `WorldFileError`, with the line of the world file's field that is at fault."""

    def __init__(self, data: bytes, document: Document, file: SbmlFile) -> None:
        self._document = document
        try:
            model = Model(data)
            rates = {name: model.rate(name) for name in model.variables}
            starts = {name: model.start(name) for name in model.variables}
            derived = {name: model.value(name) for name in model.derived}
        except (WorldFileError, RecursionError) as error:
            cause = error if isinstance(error, WorldFileError) else "its rules are nested too deeply"
            raise document.fault(("sbml",), f"{file.sbml}: {cause}") from None
        hidden = [self._species(model, each, index) for index, each in enumerate(file.hidden)]
        observables = {name: tree for name, tree in derived.items() if name not in hidden}
        observables |= self._observables(model, file, {*rates, *observables})
        # A hidden species that never moves is one more number.
        still = {name: starts.pop(name) for name in dict.fromkeys(hidden) if rates.get(name) == Num(0.0)}
        visible = [name for name in rates if name not in hidden]
        order = [*visible, *observables, *(name for name in starts if name in hidden)]
        if not 0 < len(visible) + len(observables) <= MAX_OUTPUTS:
            found = len(visible) + len(observables)
            raise document.fault(("sbml",), f"it has {found} outputs, and there must be 1 to {MAX_OUTPUTS}")
        sides = {name: substitute((rates | observables)[name], still) for name in order}

        used = dict.fromkeys(name for tree in sides.values() for name in variables(tree))
        fixed = {*_structural(sides.values())}
        free = [name for name in used if name in model.parameters and name not in fixed]
        names = _readable_names([*order, *free])
        spelled: dict[str, Node] = {name: Num(value) for name, value in model.parameters.items()}
        spelled |= {CLOCK: Var(TIME)} | {old: Var(new) for old, new in names.items()}
        self.constants = {names[name]: model.parameters[name] for name in free}
        """The parameters that a seed perturbs, with the model's own values."""
        self._sides = {names[name]: substitute(tree, spelled) for name, tree in sides.items()}
        self._starts = {names[name]: substitute(tree, spelled) for name, tree in starts.items()}
        self._visible, self._observed = ([names[name] for name in each] for each in (visible, observables))
        if not free:
            self._add_speed(names.values())
        self.meanings = {
            names[name]: file.observables[name].meaning if name in file.observables else model.meaning(name)
            for name in (*visible, *observables)
        }
        self.units = {names[name]: each.unit for name, each in file.observables.items()}

    def _add_speed(self, taken: Collection[str]) -> None:
        """Give a model without parameters one that scales time, so that seeds still draw other worlds."""
        speed = _readable_names([*taken, f"_{_SPEED}"])[f"_{_SPEED}"]
        self.constants = {speed: 1.0}
        self._sides |= {name: product([Var(speed), self._sides[name]]) for name in self._starts}

    def _species(self, model: Model, spelled: str, index: int) -> str:
        known = (*model.variables, *model.derived)
        if (name := Names(known, ()).resolve(spelled)) is None:
            raise self._document.fault(
                ("hidden", index), f"the model has {', '.join(known)}, not {quoted(spelled)}"
            )
        return name

    def _observables(self, model: Model, file: SbmlFile, taken: Collection[str]) -> dict[str, Node]:
        found = {}
        for name, entry in file.observables.items():
            place = "observables", name
            if name in taken:
                raise self._document.fault(place, "the model has a species of that name")
            tree = self._document.equation(place, entry.value, Names((*model.ids, TIME), ())).tree
            try:
                values = {each: model.value(each if each in model.ids else CLOCK) for each in variables(tree)}
            except WorldFileError as error:
                raise self._document.fault(place, str(error)) from None
            found[name] = substitute(tree, values)
        return found

    def law(
        self,
        constants: Mapping[str, float],
        duration: float,
        typical: Mapping[str, float] | None = None,
        order: Sequence[str] = (),
    ) -> Network:
        """The network with these constants.

        Args:
            typical: Each output's typical level. Until they are known, they are 1.
            order: Of the visible species. Default: the model's.
        """
        points = {name: evaluate_at(self._starts[name], constants) for name in self._visible}
        sides = {name: self._sides[name] for name in (*order, *self._sides)}
        hidden = {name: self._starts[name] for name in sides if name in self._starts.keys() - points}
        motion = Motion(sides, hidden, constants, work=TRANSIENT_WORK, observables=tuple(self._observed))
        levels = motion.initial(points)
        initial = {name: float(levels[name]) for name in motion.measured}
        sizes = {name: typical[name] if typical else 1.0 for name in initial}
        return Network(
            motion, Conditions(initial, sizes, duration, False, motion.observables), TRANSIENT_WORK
        )
