"""A form fitted to readings, with standard errors and a chi-square."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np
from scipy.special import chdtri

from ..equations import Array, Names, Node, Num, Var, evaluate, read_equation, substitute, variables
from ..equations.fit import slopes
from ..models import Form, Observation
from .designs import scattered
from .readings import Readings
from .solver import Linearised, Solution, solve
from .starts import candidates, linear_constants, thresholds

_UNLUCKY = 1e-3  # how often the true law is said to disagree with the noise
_PINNED = 0.1  # a standard error, against its constant or in its effect on the output
_SINGULAR = 1e-9
_NUDGE = 1e-7
_STARTS = 12
_ROUNDS = 10
_STEPS = 12
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*(?![\w(])")


def agrees(chi_square: float, dof: int) -> bool:
    """Whether noise alone explains a misfit."""
    return dof > 0 and chi_square <= float(chdtri(dof, _UNLUCKY))


@dataclass(frozen=True)
class FormFit:
    """A tree for each output in named constants, their values, and how the readings bear them out."""

    templates: tuple[Node, ...]
    constants: Mapping[str, float]
    readings: Readings

    @cached_property
    def brackets(self) -> dict[str, tuple[int, float, float]]:
        """For each threshold: its input's index, and the nearest settings probed on either side."""
        found = {}
        for name, along in thresholds(self.templates, self.constants).items():
            index = self.readings.names.inputs.index(along)
            settings, value = self.readings.x[index], self.constants[name]
            below = settings[settings < value].max(initial=self.readings.low[index])
            above = settings[settings >= value].min(initial=self.readings.high[index])
            found[name] = (index, float(below), float(above))
        return found

    def _linearised(self, points: Array) -> tuple[Array, Array]:
        """Values (outputs, points) and slopes by relative change (constants, outputs, points), over noise."""
        fixed = {name: np.float64(self.constants[name]) for name in self.brackets}
        named = self.readings.named(points) | fixed
        values, rows = zip(*(slopes(tree, named, self._smooth) for tree in self.templates), strict=True)
        sigma = self.readings.sigma[:, None]
        return np.array(values) / sigma, np.nan_to_num(np.stack(rows, axis=1), posinf=0, neginf=0) / sigma

    @cached_property
    def _smooth(self) -> dict[str, float]:
        return {name: value for name, value in self.constants.items() if name not in self.brackets}

    @cached_property
    def _at_readings(self) -> tuple[Array, Array, Array]:
        """The residuals, how much each constant weighs in them, and a square root of the covariance."""
        values, rows = self._linearised(self.readings.x)
        rows = rows.reshape(len(rows), values.size)
        weights = np.linalg.norm(rows, axis=1)
        scale = np.where(weights > 0, weights, 1.0)[:, None]
        padded = np.hstack([rows / scale, np.zeros((len(rows), len(rows)))])
        axes, strengths, _ = np.linalg.svd(padded, full_matrices=False)
        root = axes / np.maximum(strengths, _SINGULAR) / scale
        return self.readings.y / self.readings.sigma[:, None] - values, weights, root

    @cached_property
    def chi_square(self) -> float:
        with np.errstate(all="ignore"):
            return float(np.fmin(np.sum(self._at_readings[0] ** 2), np.inf))

    @property
    def dof(self) -> int:
        return self.readings.y.size - len(self.constants)

    @property
    def agrees_with_noise(self) -> bool:
        return agrees(self.chi_square, self.dof)

    @cached_property
    def errors(self) -> dict[str, float]:
        """Standard errors, infinite where the readings say nothing. A threshold's is half its bracket."""
        _, weights, root = self._at_readings
        errors = {name: (above - below) / 2 for name, (_, below, above) in self.brackets.items()}
        for (name, value), weight, row in zip(self._smooth.items(), weights, root, strict=True):
            relative = float(np.linalg.norm(row))
            is_free = not weight or relative * weight > 0.01 / _SINGULAR
            errors[name] = math.inf if is_free else relative * (abs(value) or 1.0)
        return {name: errors[name] for name in self.constants}

    @property
    def undetermined(self) -> list[str]:
        """The constants that the readings do not pin down."""
        readings = self.readings
        size = np.linalg.norm(readings.y / readings.sigma[:, None])
        loose = [
            name
            for (name, value), weight in zip(self._smooth.items(), self._at_readings[1], strict=True)
            if self.errors[name] * min(1.0, weight / size if weight and size else 1.0)
            > _PINNED * (abs(value) or 1.0)
        ]
        widths = readings.high - readings.low
        return loose + [
            name for name, at in self.brackets.items() if self.errors[name] > 0.02 * widths[at[0]]
        ]

    @property
    def determined(self) -> bool:
        return self.dof > 0 and not self.undetermined

    def predict(self, points: Array) -> tuple[Array, Array]:
        """Each output at the points and its variance from the constants' errors, in units of the noise."""
        values, rows = self._linearised(points)
        with np.errstate(all="ignore"):
            return values, (np.tensordot(self._at_readings[2], rows, (0, 0)) ** 2).sum(axis=0)

    @cached_property
    def trees(self) -> tuple[Node, ...]:
        """The fitted law of each output, without the digits that move no reading by a tenth of the noise."""
        weights = dict(zip(self._smooth, self._at_readings[1], strict=True))
        numbers = {}
        for name, value in self.constants.items():
            digits = min(15, 2 + math.ceil(math.log10(min(1e15, max(10.0, weights.get(name, 1e6))))))
            numbers[name] = Num(float(f"{value:.{digits}g}"))
        return tuple(substitute(tree, numbers) for tree in self.templates)


class _Problem:
    """Trees as the solver's models: all readings of all outputs in one row."""

    def __init__(self, trees: Sequence[Node], constants: Sequence[str], readings: Readings) -> None:
        self._trees, self._readings = trees, readings
        self._points = readings.named(readings.x)
        self.linear = linear_constants(trees, constants)
        self.others = [name for name in constants if name not in self.linear]
        self._cuts = thresholds(trees, constants)

    def _values(self, parameters: Array, coefficients: Array) -> Array:
        """Both arguments are (models, variants, constants), and either may broadcast."""
        named = dict(zip(self.others, np.moveaxis(parameters, 2, 0)[..., None], strict=True))
        named |= dict(zip(self.linear, np.moveaxis(coefficients, 2, 0)[..., None], strict=True))
        shape = (*np.broadcast_shapes(parameters.shape[:2], coefficients.shape[:2]), len(self._readings))
        outputs = zip(self._trees, self._readings.sigma, strict=True)
        tables = [evaluate(tree, self._points | named) / sigma for tree, sigma in outputs]
        return np.concatenate([np.broadcast_to(table, shape) for table in tables], axis=2)

    def __call__(self, parameters: Array) -> Linearised:
        count = len(self.linear)
        table = self._values(parameters[:, None], np.eye(count + 1, count, -1)[None])
        target = (self._readings.y / self._readings.sigma[:, None]).ravel() - table[:, 0]

        def by_parameter(coefficients: Array) -> Array:
            nudges = _NUDGE * np.where(parameters == 0, 1.0, parameters)
            nudged = (
                parameters[:, None] + np.eye(len(self.others) + 1, len(self.others), -1) * nudges[:, None]
            )
            values = self._values(nudged, coefficients[:, None])
            rows: Array = (values[:, 1:] - values[:, :1]) / nudges[:, :, None]
            return rows

        return Linearised(table[:, 1:] - table[:, :1], target, by_parameter)

    def choices(self) -> Iterator[Array]:
        """For each nonlinear constant, the values worth trying. The first is the plainest."""
        values: dict[str, float | Array] = {**dict.fromkeys(self.linear + self.others, 1.0), **self._points}
        for name in self.others:
            if name in self._cuts:
                settings = np.unique(self._points[self._cuts[name]])
                yield np.concatenate([[np.median(settings)], (settings[1:] + settings[:-1]) / 2])
            else:
                values[name], tries = candidates(self._trees, name, values)
                yield np.concatenate([[values[name]], tries])


def _best(solution: Solution, count: int) -> Array:
    best: Array = solution.parameters[np.argsort(solution.chi_square, kind="stable")[:count]]
    return best


def _search(problem: _Problem, dof: int, start: Array | None) -> Solution:
    """Rounds of local fits: from the best so far with one constant changed, and from fresh draws."""
    if not problem.others:
        return solve(problem, np.zeros((1, 0)), 0)
    choices = list(problem.choices())
    best = np.array([[tries[0] for tries in choices]]) if start is None else start[None]
    for attempt in range(_ROUNDS):
        starts = [best]
        for index, tries in enumerate(choices):
            scan = np.repeat(best, len(tries), axis=0)
            scan[:, index] = tries
            starts.append(_best(solve(problem, scan, 0), 3))
        if start is None or attempt:
            draws = scattered(len(choices), 16 * _STARTS, str(attempt))
            drawn = [tries[(row * len(tries)).astype(int)] for tries, row in zip(choices, draws, strict=True)]
            starts.append(_best(solve(problem, np.array(drawn).T, 0), _STARTS))
        solution = solve(problem, np.vstack(starts), _STEPS)
        best = _best(solution, 1)
        if agrees(solution.chi_square.min(), max(1, dof)):
            break
    return solve(problem, best, 4 * _STEPS)


def fit_trees(trees: Sequence[Node], readings: Readings, start: Mapping[str, float] | None = None) -> FormFit:
    """Least squares for every name in the trees that is not an input. The work is bounded by counts."""
    inputs = readings.names.inputs
    constants = list(dict.fromkeys(name for tree in trees for name in variables(tree) if name not in inputs))
    if not len(readings):
        return FormFit(tuple(trees), dict.fromkeys(constants, 1.0), readings)
    problem = _Problem(trees, constants, readings)
    first = np.array([start[name] for name in problem.others]) if start else None
    solution = _search(problem, readings.y.size - len(constants), first)
    values = dict(zip(problem.others, solution.parameters[0], strict=True))
    values |= dict(zip(problem.linear, np.nan_to_num(solution.coefficients[0]), strict=True))
    return centred(FormFit(tuple(trees), {name: float(values[name]) for name in constants}, readings))


def centred(fit: FormFit) -> FormFit:
    """The same fit with each threshold midway between the readings on either side of it."""
    middles = {name: (below + above) / 2 for name, (_, below, above) in fit.brackets.items()}
    return FormFit(fit.templates, {**fit.constants, **middles}, fit.readings) if middles else fit


def read_form(form: Form, names: Names) -> Iterator[tuple[Node, ...]]:
    """The form's trees. Where a prior hides the names that it uses, every way of matching the inputs."""
    constants = tuple(form.constants)
    if set(form.equations) == set(names.outputs):
        known = Names(names.inputs, names.outputs, constants)
        yield tuple(read_equation(form.equations[output], known).tree for output in names.outputs)
        return
    words = dict.fromkeys(_NAME.findall(" ".join(form.equations.values())))
    hidden = tuple(word for word in words if word not in (*constants, "pi", "True"))
    trees = [read_equation(text, Names(hidden, (), constants)).tree for text in form.equations.values()]
    for order in permutations(names.inputs, len(hidden)):
        renamed = {old: Var(new) for old, new in zip(hidden, order, strict=True)}
        yield tuple(substitute(tree, renamed) for tree in trees)


def best_fit(forms: Sequence[Form], readings: Readings) -> FormFit:
    """The form that fits best, where a further constant must lower the chi-square by 10."""
    fits = [fit_trees(trees, readings) for form in forms for trees in read_form(form, readings.names)]
    return min(fits, key=lambda fit: fit.chi_square + 10 * len(fit.constants))


def fit_family(forms: Sequence[Form], observation: Observation) -> FormFit:
    """The best of several forms on the observation's log."""
    return best_fit(forms, Readings.of(observation))


def fit_form(form: Form, observation: Observation) -> FormFit:
    """A form fitted to the observation's log."""
    return fit_family([form], observation)
