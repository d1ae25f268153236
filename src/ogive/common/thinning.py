"""Fewer points that make the same picture."""

import numpy as np

from ogive.common.arrays import Floats, Ints

_CELLS_ACROSS, _CELLS_UP = 130, 40
_CURVE_STEPS = 600


def _cells(values: Floats, low: float, high: float, count: int) -> Ints:
    return ((values - low) * (count / ((high - low) or 1))).astype(np.intp)


def largest(values: Floats, count: int) -> Ints:
    """The positions of the largest values, largest first; the earliest among ties."""
    least = np.partition(values, -count)[-count] if len(values) > count else -np.inf
    positions = np.flatnonzero(values >= least)
    return positions[np.argsort(-values[positions], kind="stable")[:count]]


def thin_cloud(x: Floats, y: Floats, x_limits: tuple[float, float], extremes: int = 25) -> Ints:
    """The positions of one point in each occupied cell of a fine grid, and of the highest and lowest points."""
    finite = np.isfinite(y)
    low, high = y.min(where=finite, initial=0), y.max(where=finite, initial=0)
    cells = _cells(x, *x_limits, _CELLS_ACROSS) * (_CELLS_UP + 1) + _cells(np.clip(y, low, high), low, high, _CELLS_UP)
    # A scattered order picks a point from anywhere in its cell, where the last one would line the dots up.
    order = np.random.default_rng(0).permutation(len(x))
    chosen = np.full(cells.max() + 1, -1)
    chosen[cells[order]] = order
    return np.unique(np.r_[chosen[chosen >= 0], largest(y, extremes), largest(-y, extremes)])


def thin_curve(*coordinates: Floats) -> Ints:
    """The positions that keep a monotone curve in the unit square within 1/600 of its course, ends included."""
    steps = np.flatnonzero(np.any([np.diff(np.floor(each * _CURVE_STEPS)) for each in coordinates], axis=0))
    return np.unique(np.r_[0, steps, steps + 1, len(coordinates[0]) - 1])
