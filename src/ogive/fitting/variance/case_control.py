"""Variances for a case-control sample, whose numbers of cases and controls are fixed and whose prevalence is known.

The corrected intercept is the fitted one minus ln(cases / controls), and so is free of that ratio's variance,
1/cases + 1/controls (Prentice and Pyke 1979). The slopes' variance is as in any other sample.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from ogive.common.arrays import Floats
from ogive.fitting.sample.blocks import Block
from ogive.fitting.sample.survey import Survey
from ogive.fitting.variance.cluster_shares import ClusterShares
from ogive.fitting.variance.covariance import Variance
from ogive.fitting.variance.linearised import Quantities, linearise
from ogive.fitting.variance.sandwich import Scores, covariance_root

# Without slopes the whole variance goes, but for the solver's error.
_ROUNDING = 1e-9


def intercept_influence(counts: Floats) -> Floats:
    """What one control, and one case, add to the corrected intercept through the ratio of their numbers."""
    return np.array([1, -1]) / counts


def _by_outcome(amounts: Floats, block: Block) -> Floats:
    return amounts.take(block.outcome, axis=1)


def with_fixed_counts(
    variance: Variance, scores: Scores, survey: Survey | None, shares: ClusterShares | None, counts: Floats
) -> Variance:
    """The variance of estimates whose first is the corrected intercept."""
    bread = scores.bread
    intercept = np.linalg.solve(bread, np.eye(len(bread))[0])
    if survey is None:
        # Firth's probabilities lean towards one half, and can make a little more than the whole variance of this.
        removed = min((1 / counts).sum() * (intercept @ intercept), 1.0)
        removed = 1.0 if removed > 1 - _ROUNDING else removed
        along = intercept / np.linalg.norm(intercept)
        return replace(variance, root=bread - (1 - np.sqrt(1 - removed)) * np.outer(bread @ along, along))
    direct = partial(_by_outcome, np.outer(intercept, intercept_influence(counts)))
    quantities = Quantities(np.eye(len(bread)), direct, partial(_by_outcome, np.ones((len(bread), 2))))
    return replace(variance, root=bread @ covariance_root(linearise(scores, survey, shares, quantities).covariance))
