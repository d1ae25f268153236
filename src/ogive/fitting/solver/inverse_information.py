"""A few rows of the inverse information, by iterative refinement: products Xb, where the matrix would need X'WX."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from ogive.common.arrays import Floats
from ogive.compute.source import add
from ogive.fitting.sample.blocks import Block
from ogive.fitting.solver.likelihood import Kernel, Likelihood
from ogive.fitting.solver.widened import NearbyMaximum

# Each pass must shrink the error by this factor.
_GOOD_PROGRESS = 0.1


@dataclass(frozen=True)
class InverseRows:
    """The added parameters' rows of the inverse information, and their own block of it."""

    rows: Floats
    covariance: Floats


def _information_times(kernel: Kernel, points: Floats, vectors: Floats, block: Block) -> Floats:
    """The information at each point times that point's vectors, (points, vectors, parameters)."""
    family, layout = kernel.family, kernel.layout
    at, along = layout.expand(points), layout.expand(vectors)

    def product(tile: Block) -> Floats:
        eta = tile.predictors(at).swapaxes(0, 1).reshape(len(layout.index), -1)
        outcome = np.tile(tile.outcome, len(points))
        moves = replace(tile, offset=None).predictors(along)
        pushes = np.zeros_like(moves)
        for (a, b), weights in family.information(eta, outcome, family.score(eta, outcome)[1]).items():
            weights = tile.weighted(weights.reshape(len(points), 1, -1))
            for first, second in {(a, b), (b, a)}:
                pushes[:, :, first] += weights * moves[:, :, second]
        return tile.matrix.transposed(pushes.reshape(-1, len(tile)))

    return layout.contract(reduce(add, map(product, block.tiles(along[..., 0].size))).reshape(along.shape))


def inverse_rows(
    objective: Likelihood, maxima: Mapping[int, NearbyMaximum], tolerance: float
) -> dict[int, InverseRows]:
    """The rows at each maximum, starting from its steering root. One at which they converge slowly is left out."""
    guesses = {key: each.root[each.members] @ each.root.T for key, each in maxima.items()}
    errors, found = dict.fromkeys(maxima, 1.0), {}
    while guesses:
        keys = list(guesses)
        vectors = np.zeros((len(keys), max(map(len, guesses.values())), objective.kernel.layout.size))
        for own, guess in zip(vectors, guesses.values()):
            own[: len(guess)] = guess
        points = np.array([maxima[key].optimum.parameters for key in keys])
        products = objective.blocks.total(partial(_information_times, objective.kernel, points, vectors))
        for key, product in zip(keys, products):
            guess, root, members = guesses.pop(key), maxima[key].root, maxima[key].members
            residual = -product[: len(guess)]
            residual[np.arange(len(guess)), members] += 1
            whitened = residual @ root
            better, error = guess + whitened @ root.T, ((whitened**2).sum(axis=1) / guess[:, members].diagonal()).max()
            if 0 <= error <= tolerance:
                # The error of this form is of the third order, where that of the rows themselves is of the second.
                found[key] = InverseRows(better, guess[:, members] + guess @ residual.T + whitened @ whitened.T)
            elif 0 <= error < _GOOD_PROGRESS * errors[key]:
                guesses[key], errors[key] = better, error
    return found
