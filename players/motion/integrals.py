"""Integral SINDy: finds each variable's rate of change as a sparse sum of terms from a library.

A run has too few and too noisy samples to differentiate. So the change in each variable is regressed on the
time integrals of the terms, which are taken with cubic splines.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from ...equations import Array
from ...models import Experiment, Observation
from ..baselines.monomials import monomials_up_to, sparse_choice

TIME, DURATION = "t", "duration"
_CURVES = {"tanh": np.tanh, "sin": np.sin, "cos": np.cos}
# The values that the argument of a curve may reach at the end of a variable's range, or of the longest run.
_CURVE_SCALES = np.geomspace(1.6, 5.0, 14)
_FORCING_PHASES = np.geomspace(6.0, 20.0, 30)
_MAX_DEGREE = 3  # The highest degree of the library's monomials.
_CONSTANT_PENALTY = 1.15  # Each further constant must lower the residual scatter by this factor.
# Errors within a run are correlated, so significance is judged on this multiple of the scatter.
_SCATTER_INFLATION = 2.0
_NOISE_FLOOR = 1e-4  # The noise is taken to be at least this fraction of the largest change.


class LibraryTerm(NamedTuple):
    """A candidate term and its values. If it has an inner `constant`, its text has a `{}` for that."""

    text: str
    values: Array
    constant: float | None = None


def trajectories(observation: Observation, log: Sequence[Experiment]) -> dict[str, Array]:
    """Return time, each variable and each control as an array of (run, sample), starting at time 0."""
    samples = len((log[0].series or {})[TIME])

    def trajectory(row: Experiment, name: str) -> list[float]:
        start = row.inputs.get(name, 0.0)
        return [start, *(row.series or {}).get(name, [start] * samples)]

    names = [TIME if name == DURATION else name for name in observation.available_inputs]
    return {name: np.array([trajectory(row, name) for row in log]) for name in names}


def monomials(values: Mapping[str, Array], degree: int) -> Iterator[LibraryTerm]:
    names = [name for name in values if name != TIME]
    for powers in monomials_up_to(degree, len(names)):
        pairs = [(name, power) for name, power in zip(names, powers, strict=True) if power]
        text = "*".join(name + f"**{power}" * (power > 1) for name, power in pairs)
        factors = [np.ones_like(values[TIME]), *(values[name] ** power for name, power in pairs)]
        yield LibraryTerm(text or "1", np.prod(factors, axis=0))


def _curve_terms(observation: Observation, values: Mapping[str, Array]) -> Iterator[tuple[str, LibraryTerm]]:
    """Yield tanh, sin and cos of each variable at several scales, each with that variable's name."""
    for name in (each for each in observation.available_outputs if each in values):
        for k in _CURVE_SCALES / max(map(abs, observation.input_ranges[name])):
            for function, curve in _CURVES.items():
                yield name, LibraryTerm(f"{function}({{}}*{name})", curve(k * values[name]), k)


def libraries(observation: Observation, values: Mapping[str, Array]) -> Iterator[list[LibraryTerm]]:
    """Yield four libraries of candidate terms.

    The first has monomials and quadratic drag, and the second adds curves of one variable. The third extends
    the second with periodic forcing, and the fourth extends it with products of a curve and another quantity.
    """
    quantities = {name: x for name, x in values.items() if name != TIME}
    drags = (LibraryTerm(f"{name}*abs({name})", x * np.abs(x)) for name, x in quantities.items())
    library = [*monomials(values, _MAX_DEGREE), *drags]
    yield library
    curves = list(_curve_terms(observation, values))
    library = library + [term for _, term in curves]
    yield library
    forcings = [
        LibraryTerm(f"{function}({{}}*{TIME})", _CURVES[function](k * values[TIME]), k)
        for k in _FORCING_PHASES / observation.input_ranges[DURATION][1]
        for function in ("sin", "cos")
    ]
    yield library + forcings
    yield library + [
        LibraryTerm(f"{term.text}*{other}", term.values * x, term.constant)
        for name, term in curves
        for other, x in quantities.items()
        if other != name
    ]


def linear_observable(
    name: str, values: Mapping[str, Array], log: Sequence[Experiment]
) -> list[tuple[float, LibraryTerm]]:
    """The coefficients and terms of an output that cannot be set, as a linear function of the others."""
    terms, readings = [*monomials(values, 1)], np.ravel([(row.series or {})[name] for row in log])
    columns = np.array([each.values[:, 1:].ravel() for each in terms])
    return list(zip(np.linalg.lstsq(columns.T, readings)[0].tolist(), terms, strict=True))


class IntegralRegression:
    """Regresses one variable's change since the start of each run on the integrals of terms."""

    def __init__(self, trajectory: Array, times: Array, noise: float) -> None:
        shares = np.linspace(0, 1, times.shape[1])
        self._weights = CubicSpline(shares, np.eye(len(shares))).antiderivative()(shares[1:]).T
        self._durations = times[:, -1:]
        self._changes = (trajectory[:, 1:] - trajectory[:, :1]).ravel()
        self._noise = max(noise, _NOISE_FLOOR * float(np.abs(self._changes).max()), 1e-300)

    def _columns(self, terms: Sequence[LibraryTerm]) -> tuple[Array, Array]:
        """Return the terms' integrals scaled to unit length, and their original lengths."""
        integrals = np.array([each.values for each in terms]) @ self._weights * self._durations
        columns = integrals.reshape(len(terms), -1)
        lengths = np.linalg.norm(columns, axis=1) + 1e-300
        return columns / lengths[:, None], lengths

    def coefficients(self, terms: Sequence[LibraryTerm]) -> list[float]:
        columns, lengths = self._columns(terms)
        found: list[float] = (np.linalg.lstsq(columns.T, self._changes)[0] / lengths).tolist()
        return found

    def _scatter(self, terms: Sequence[LibraryTerm]) -> float:
        columns = self._columns(terms)[0].T
        residuals = self._changes - columns @ np.linalg.lstsq(columns, self._changes)[0]
        return max(self._noise, float(residuals.std()))

    def _select(self, library: Sequence[LibraryTerm]) -> list[LibraryTerm]:
        """Select terms twice: first against the stated noise, and then against the scatter that is left."""
        columns, scatter = self._columns(library)[0], self._noise / _SCATTER_INFLATION
        for _ in range(2):
            chosen = sparse_choice(columns, self._changes / (_SCATTER_INFLATION * scatter))
            terms = [library[at] for at in chosen]
            scatter = self._scatter(terms)
        return terms

    def best_terms(self, libraries: Iterable[Sequence[LibraryTerm]]) -> list[LibraryTerm]:
        """Select terms from each library, and return the selection with the lowest penalised scatter."""

        def penalised_scatter(terms: list[LibraryTerm]) -> float:
            constants = sum(1 + (each.constant is not None) for each in terms)
            return self._scatter(terms) * _CONSTANT_PENALTY**constants

        return min(map(self._select, libraries), key=penalised_scatter)
