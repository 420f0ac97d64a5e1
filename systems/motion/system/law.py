"""`Motion`: a system of differential equations, with a rate for each variable and a start for hidden ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ....equations import Array, Names, Node, Num, Values, Var, evaluate, substitute, to_text
from ....equations.tree import OPERATIONS
from ....equations.tree_utils import is_op
from ....models import Form
from ...apparatus import Output, greek_outputs
from ...dice import digest
from ...system import System, Typeset
from .integrator import ComputeBudget, Runs, Tolerance, integrate
from .tape import Tape

TIME = "t"
DURATION = "duration"
SAMPLES = 10
WORK = 5e8
"""The compute budget of one batch of runs, in the integrator's units of about a nanosecond."""


def rate_of(name: str) -> str:
    return f"d{name}/d{TIME}"


def start_of(name: str) -> str:
    return f"{name}(0)"


def variables_of(names: Names) -> tuple[str, ...]:
    """The outputs that an experiment can set."""
    return tuple(name for name in names.outputs if name in names.inputs)


def observables_of(names: Names) -> tuple[str, ...]:
    """The outputs that it cannot, because they are functions of the variables. They are the last outputs."""
    return tuple(name for name in names.outputs if name not in names.inputs)


def left_sides(names: Names) -> list[str]:
    """Of a claim's line for each output."""
    return [*map(rate_of, variables_of(names)), *observables_of(names)]


def columns(points: Sequence[Mapping[str, float]]) -> dict[str, Array]:
    return {name: np.array([point[name] for point in points]) for name in points[0]}


def _factors(node: Node) -> set[str]:
    """The names that multiply whole terms."""
    if is_op(node, "add", "neg", "mul", "div"):
        return set().union(*map(_factors, node.args[:1] if node.name == "div" else node.args))
    return {node.name} if isinstance(node, Var) else set()


@dataclass(frozen=True)
class Motion(System):
    """A law or a claim. Its inputs are each measured variable's start, any controls, and `duration`."""

    rates: Mapping[str, Node]
    """The right sides of the outputs in their order, and then of the hidden variables."""
    starts: Mapping[str, Node] = field(default_factory=dict)
    """The starts of the hidden variables. Here the name of a measured one stands for its start."""
    constants: Mapping[str, float] = field(default_factory=dict)
    tolerance: Tolerance = Tolerance(1e-8)  # noqa: RUF009
    """How accurately an experiment is integrated."""
    work: float = WORK
    """The compute budget of one experiment."""
    runs_in_lockstep: bool = False
    """Whether it is screened under the prices of `lockstep.py`."""
    observables: tuple[str, ...] = ()
    """The outputs that are functions of the variables. Their right side in `rates` is their value."""

    @cached_property
    def measured(self) -> tuple[str, ...]:
        return tuple(name for name in self.rates if name not in self.starts)

    @cached_property
    def coefficients(self) -> dict[str, str]:
        """The constants that multiply whole terms, each with the first variable whose rate it is in."""
        pairs = (
            (name, variable) for variable, tree in reversed([*self.rates.items()]) for name in _factors(tree)
        )
        return {name: variable for name, variable in pairs if name in self.constants}

    @cached_property
    def tape(self) -> Tape:
        """The rates, compiled for the integrator. Time is one more variable, the last."""
        return Tape([*self.rates, TIME], [*self.derivatives.values(), Num(1.0)])

    @property
    def derivatives(self) -> dict[str, Node]:
        """`rates`, with 0 for each observable. The integrator leaves its row to `observe`."""
        return {**self.rates, **dict.fromkeys(self.observables, Num(0.0))}

    def observe(self, states: Array, values: Values, gaps: Array) -> None:
        """Fill in the observables' rows. `values` and `gaps` are as in `integrate`."""
        if self.observables:
            rows = dict(zip(self.rates, states, strict=True))
            known = {name: np.expand_dims(each, -1) for name, each in values.items()}
            known |= {**rows, TIME: gaps.cumsum(axis=1)}
            for name in self.observables:
                # The second term keeps the NaN of a run that cannot be followed.
                rows[name][:] = self.rates[name].compute(known, OPERATIONS) + 0 * rows[name]

    @np.errstate(all="ignore")
    def initial(self, points: Values) -> dict[str, Array]:
        """Each variable and observable as the runs begin."""
        values = {**self.constants, **points, TIME: 0.0}
        values |= {name: evaluate(tree, values) for name, tree in self.starts.items()}
        return {
            name: evaluate(self.rates[name] if name in self.observables else Var(name), values)
            for name in self.rates
        }

    def runs(
        self,
        points: Mapping[str, Array],
        tolerance: Tolerance,
        budget: ComputeBudget | None = None,
        *,
        constants: Values | None = None,
        samples: int = SAMPLES,
        anchors: Array | None = None,
    ) -> Array:
        """Integrate from each point, and return every variable as (variable, variant, run, sample).

        `constants` replace the system's own, and broadcast to (variant, run). `anchors` are as in
        `integrate`.
        """
        return self.integrated(points, tolerance, budget, constants, samples, anchors).states

    def switch_times(self, points: Mapping[str, Array]) -> Array:
        """For each run, the first times at which a condition on time changes. The rest is infinite."""
        return self.integrated(points, self.tolerance).switches

    @np.errstate(all="ignore")
    def integrated(
        self,
        points: Mapping[str, Array],
        tolerance: Tolerance,
        budget: ComputeBudget | None = None,
        constants: Values | None = None,
        samples: int = SAMPLES,
        anchors: Array | None = None,
    ) -> Runs:
        """`runs`, with all else that the integrator reports."""
        values = {**points, **self.constants, **(constants or {}), TIME: 0.0}
        shape = np.broadcast_shapes((1, 1), *{np.shape(each) for each in values.values()})
        start = np.zeros((len(self.rates) + 1, *shape))
        for index, name in enumerate(self.rates):
            if name not in self.observables:
                start[index] = self.starts.get(name, Var(name)).compute(values, OPERATIONS)
        gaps = np.repeat(points[DURATION][:, None] / samples, samples, axis=1)
        found = integrate(self.tape, values, start, gaps, tolerance, budget or ComputeBudget(WORK), anchors)
        self.observe(found.states, values, gaps)
        return found

    def at_each(self, points: Sequence[Mapping[str, float]]) -> list[list[float]]:
        if not points:
            return []
        budget = ComputeBudget(min(WORK, self.work * len(points)))
        found = self.runs(columns(points), self.tolerance, budget)[: len(self.measured), 0]
        readings: list[list[float]] = found.swapaxes(0, 1).reshape(len(points), -1).tolist()
        return readings

    def at(self, point: Mapping[str, float]) -> list[float]:
        return self.at_each([point])[0]

    def over(self, output: int, points: Mapping[str, Array]) -> Array:
        """The variable at the end of each run."""
        grids = np.broadcast_arrays(*points.values())
        flat = {name: grid.ravel() for name, grid in zip(points, grids, strict=True)}
        ends: Array = self.runs(flat, self.tolerance, samples=1)[output, 0]
        return ends.reshape(grids[0].shape)

    def left_side(self, name: str) -> str:
        return name if name in self.observables else rate_of(name)

    @property
    def sides(self) -> dict[str, Node]:
        """Each right side, by its left."""
        rates = {self.left_side(name): tree for name, tree in self.rates.items()}
        return rates | {start_of(name): tree for name, tree in self.starts.items()}

    def with_constants(self, constants: Mapping[str, float]) -> "Motion":
        return replace(self, constants=constants)

    def substituted(self, replacements: Mapping[str, Node]) -> "Motion":
        rates, starts = (
            {name: substitute(tree, replacements) for name, tree in trees.items()}
            for trees in (self.rates, self.starts)
        )
        return replace(self, rates=rates, starts=starts)

    def frozen(self, values: Mapping[str, Node]) -> "Motion":
        """The system with some of its hidden variables replaced by fixed values."""
        moved = self.substituted(values)
        rates, starts = (
            {name: tree for name, tree in trees.items() if name not in values}
            for trees in (moved.rates, moved.starts)
        )
        return replace(self, rates=rates, starts=starts)

    @cached_property
    def in_numbers(self) -> "Motion":
        if not self.constants:
            return self
        numbers = {name: Num(value) for name, value in self.constants.items()}
        return replace(self.substituted(numbers), constants={})

    def written(self, names: Names) -> dict[str, str]:
        return {left: to_text(tree) for left, tree in self.in_numbers.sides.items()}

    def typeset(self, names: Names) -> list[Typeset]:
        return [Typeset.of(left, tree) for left, tree in self.in_numbers.sides.items()]

    def form(self, outputs: tuple[Output, ...]) -> Form:
        equations = {left: to_text(tree) for left, tree in self.sides.items()}
        return Form(equations=equations, constants=list(self.constants))

    def fingerprint(self, names: Names) -> bytes:
        return digest(repr(self.form(()).equations), repr(dict(self.constants)))

    def renamed(self, inputs: Mapping[str, str]) -> "Motion":
        hidden = {name: f"h{index + 1}" for index, name in enumerate(self.starts)}
        numbered = {name: f"c{index + 1}" for index, name in enumerate(self.constants)}
        observed = {
            name: each.name
            for name, each in zip(self.observables, greek_outputs(len(self.observables)), strict=True)
        }
        names = {**observed, **inputs, **hidden, **numbered}
        moved = self.substituted({old: Var(new) for old, new in names.items()})
        return replace(
            self,
            rates={names[name]: tree for name, tree in moved.rates.items()},
            starts={names[name]: tree for name, tree in moved.starts.items()},
            constants={names[name]: value for name, value in self.constants.items()},
            observables=tuple(names[name] for name in self.observables),
        )
