"""Estimates the scatter of measurements without a law, by local regression with leave-one-out residuals."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ...equations import Array

_NEIGHBOURS_A_TERM = (1.5, 3, 8)  # The sizes of neighbourhood that are tried, for each term of a polynomial.
_MAX_QUADRATIC_INPUTS = 4  # With more inputs, a quadratic has too many terms to be local.
_MIN_INTERIOR = 0.5  # As a share of the rows.
_RIDGE = 1e-8  # It keeps a fit solvable where the neighbours share their settings.


def _designs(offsets: Array) -> Iterator[Array]:
    """The terms of a constant, a linear and a quadratic polynomial in the last axis. The first is 1."""
    inputs = offsets.shape[-1]
    yield (constant := np.ones((*offsets.shape[:-1], 1)))
    yield (linear := np.concatenate([constant, offsets], axis=-1))
    if inputs <= _MAX_QUADRATIC_INPUTS:
        first, second = np.triu_indices(inputs)
        yield np.concatenate([linear, offsets[..., first] * offsets[..., second]], axis=-1)


def _term_counts(inputs: int) -> list[int]:
    return [each.shape[-1] for each in _designs(np.zeros((1, inputs)))]


def _predictions(places: Array, values: Array) -> Iterator[Array]:
    """Each row as its nearest others predict it, for each degree and size of neighbourhood."""
    rows, inputs = places.shape
    distances = sum((column[:, None] - column) ** 2 for column in places.T) + np.diag(np.full(rows, np.inf))
    most = min(rows - 1, math.ceil(max(_NEIGHBOURS_A_TERM) * max(_term_counts(inputs))))
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :most]
    for design in _designs(places[nearest] - places[:, None]):
        terms = design.shape[-1]
        for count in sorted({min(most, math.ceil(each * terms)) for each in _NEIGHBOURS_A_TERM}):
            sizes = np.abs(design[:, :count]).max(axis=1, keepdims=True)
            scaled = design[:, :count] / np.where(sizes > 0, sizes, 1.0)
            turned = scaled.transpose(0, 2, 1)
            ridge = np.diag([0.0] + [_RIDGE] * (terms - 1))
            solved = np.linalg.solve(turned @ scaled + ridge, turned @ values[nearest[:, :count]])
            yield solved[:, 0].astype(np.float64)


def interior(places: Array) -> NDArray[np.bool_]:
    """The rows at no end of a range, which others predict without extrapolating. All, if those are few."""
    found = ((places.min(axis=0) < places) & (places < places.max(axis=0))).all(axis=1)
    return found if found.mean() >= _MIN_INTERIOR else np.ones(len(places), dtype=bool)


def scatter_residuals(places: Array, values: Array) -> Array:
    """What is left of each value once the other rows have predicted it as well as they can.

    Args:
        places: A row for each measurement, with its inputs scaled to about the unit cube.
        values: A row for each measurement, and a column for each output.
    """
    residuals = values - np.array(list(_predictions(places, values)))
    best = np.abs(residuals[:, interior(places)]).mean(axis=1).argmin(axis=0)
    found: Array = residuals[best, :, np.arange(values.shape[1])].T
    return found


def rms(residuals: Array) -> Array:
    """The root mean square of each column. It is infinite if a value is not finite."""
    with np.errstate(all="ignore"):
        found: Array = np.nan_to_num(np.sqrt(np.mean(residuals**2, axis=0)), nan=np.inf, posinf=np.inf)
    return found
