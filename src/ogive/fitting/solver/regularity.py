"""Whether the curvature at a maximum is a fair guide to the likelihood around it.

A far-out case can prevent that. While it has weight, it can supply nearly all the curvature in one direction and
lose it within a fraction of a standard error. While it has none, it is a wall that the curvature does not show.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from ogive.common.arrays import Floats
from ogive.fitting.sample.blocks import Block
from ogive.fitting.solver.likelihood import Kernel, Likelihood

# With more variance than this in its linear predictor, a case can gain or lose all its weight within an interval.
_VOLATILE = 10.0
# So many random directions measure those variances well enough.
_PROBES = 4
# A volatile case is harmless if its outcome is still as good as certain, by this margin, so many standard errors away.
_CERTAIN, _REACH = 20.0, 8.0


def is_regular(objective: Likelihood, parameters: Floats, root: Floats) -> bool:
    """Whether no case can gain or lose all its weight near the maximum, whose covariance has this root."""
    if (size := len(root)) > _PROBES:
        root = root @ np.random.default_rng(0).normal(size=(size, _PROBES)) / np.sqrt(_PROBES)
    return not size or all(list(objective.blocks.map(partial(_is_steady, objective.kernel, parameters, root))))


def _is_steady(kernel: Kernel, parameters: Floats, root: Floats, block: Block) -> bool:
    directions = kernel.layout.expand(root.T)
    for tile in block.tiles(directions[..., 0].size):
        moves = replace(tile, offset=None).predictors(directions)
        variances = np.einsum("kan,kan->an", moves, moves).max(axis=0)
        if len(volatile := np.flatnonzero(variances > _VOLATILE)):
            cases = tile.take(volatile)
            combinations = kernel.family.margins()[cases.outcome]
            margins = np.einsum("ncm,mn->nc", combinations, cases.predictors(kernel.layout.expand(parameters)))
            within_reach = margins < _CERTAIN + _REACH * np.sqrt(variances[volatile, None])
            if (within_reach & combinations.any(axis=2)).any():
                return False
    return True
