"""Deals a table's rows out for one world: some to experiments, and some to grading, inside and beyond.

Replicates stay together, so a claim is graded only at settings that the agent could not measure.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...equations import Array
from ...errors import OptionsError
from ..dice import Dice, digest, uniforms
from .system import Rows

MAX_SETTINGS, MAX_ROWS = 500, 1000  # A world takes a sample of a larger table.
MIN_SETTINGS = 10
_BEYOND_SHARE, _MAX_BEYOND_SHARE = 0.15, 0.4  # Of the settings. Ties may make the stretch larger or smaller.
_INSIDE_SHARE = 0.25  # Of the settings that are left.
_MIN_BEYOND, _MIN_INSIDE = 2, 3

_Mask: TypeAlias = NDArray[np.bool_]
_Indices: TypeAlias = NDArray[np.intp]


class Split(NamedTuple):
    visible: Rows
    inside: Rows
    beyond: Rows


def _extremes(settings: Array) -> _Indices:
    """For each input, a setting at either end."""
    return np.concatenate([settings.argmin(axis=0), settings.argmax(axis=0)])


def _ends(settings: Array) -> Iterator[tuple[int, _Mask]]:
    """Each stretch at an end of an input that can be held out, with that input. High ends come first."""
    wanted = max(_MIN_BEYOND, _BEYOND_SHARE * len(settings))
    for sign in (-1, 1):
        for along, column in enumerate(sign * settings.T):
            values, counts = np.unique(column, return_counts=True)
            sizes = np.cumsum(counts)
            stretch = column <= values[np.where(sizes < _MIN_BEYOND, np.inf, abs(sizes - wanted)).argmin()]
            if stretch.mean() <= _MAX_BEYOND_SHARE and np.ptp(settings[~stretch], axis=0).all():
                rest = settings[~stretch]
                if len(rest) - len(set(_extremes(rest))) >= _MIN_INSIDE:
                    yield along, stretch


def _inside(settings: Array, rest: _Indices, along: int, dice: Dice) -> _Indices:
    """One setting from each of some equal runs along an input. None is needed to span the ranges."""
    free = np.delete(rest, _extremes(settings[rest]))
    ordered = free[np.argsort(settings[free, along], kind="stable")]
    count = min(len(free), max(_MIN_INSIDE, round(_INSIDE_SHARE * len(rest))))
    return np.array([dice.pick(run.tolist()) for run in np.array_split(ordered, count)])


class Measurements:
    """A whole table, grouped by setting. The order of its rows does not matter."""

    def __init__(self, rows: Rows, inputs: Sequence[str]) -> None:
        """Raises `OptionsError` if no rows could be held out."""
        order = np.lexsort([*rows.y.T[::-1], *rows.x.T[::-1]])
        self.rows = Rows(rows.x[order], rows.y[order])
        is_new = np.diff(self.rows.x, axis=0, prepend=np.nan).any(axis=1)
        self._starts = np.flatnonzero(is_new)
        self._counts = np.diff(self._starts, append=len(order))
        self.settings = self.rows.x[is_new]
        if len(self.settings) < MIN_SETTINGS:
            raise OptionsError(
                f"it has {len(order)} complete rows at {len(self.settings)} different settings, and holding "
                f"some out takes at least {MIN_SETTINGS} settings"
            )
        if fixed := [name for name, each in zip(inputs, self.settings.T, strict=True) if not np.ptp(each)]:
            raise OptionsError(f"the input {fixed[0]} has the same value in every row. Leave it out")
        self._extremes = _extremes(self.settings)

    def _sampled_settings(self, key: bytes) -> _Indices:
        if len(self.settings) <= MAX_SETTINGS:
            return np.arange(len(self.settings))
        draws = uniforms(key + b"settings", 1, len(self.settings))[0]
        draws[self._extremes] = 0.0
        return np.flatnonzero(draws <= np.partition(draws, MAX_SETTINGS - 1)[MAX_SETTINGS - 1])

    def _sampled_rows(self, chosen: _Indices, key: bytes) -> list[_Indices]:
        """The rows of each chosen setting, shuffled, and cut to the same most where there are too many."""
        starts, counts = self._starts[chosen], self._counts[chosen]
        limits = np.arange(1, min(MAX_ROWS, counts.max()) + 1)
        most = np.count_nonzero(np.minimum(limits[:, None], counts).sum(axis=1) <= MAX_ROWS)
        draws = np.split(uniforms(key + b"rows", 1, int(counts.sum()))[0], np.cumsum(counts)[:-1])
        return [start + own.argsort(kind="stable")[:most] for start, own in zip(starts, draws, strict=True)]

    def split(self, dice: Dice, *, at_high_end: bool = False) -> Split:
        """Raises `OptionsError` if no input has an end to hold out."""
        key = digest(repr(dice.uniform()))
        chosen = self._sampled_settings(key)
        settings, rows = self.settings[chosen], self._sampled_rows(chosen, key)
        if not (ends := list(_ends(settings))):
            raise OptionsError(
                "no input has enough different values to hold out those at one end, and leave a range"
            )
        along, stretch = ends[0] if at_high_end else dice.pick(ends)
        rest = np.flatnonzero(~stretch)
        inside = _inside(settings, rest, along, dice)
        parts = np.setdiff1d(rest, inside), inside, np.flatnonzero(stretch)
        indices = (np.concatenate([rows[each] for each in part]) for part in parts)
        return Split(*(Rows(self.rows.x[each], self.rows.y[each]) for each in indices))
