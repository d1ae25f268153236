"""Least squares on a 0/1 outcome: the linear probability model."""

from dataclasses import replace
from typing import Any

import numpy as np

from ogive.common.arrays import Array, Floats
from ogive.errors import DataError
from ogive.fitting.abilities import Ability
from ogive.fitting.estimators.maximum_likelihood import Maximiser
from ogive.fitting.families import Binary, Family, Link, Weights
from ogive.fitting.fit import Fit
from ogive.fitting.fit_options import Options
from ogive.fitting.sample.analysis_sample import Sample
from ogive.fitting.variance.methods import VarianceMethod, design_method
from ogive.fitting.variance.unequal_variances import UnequalVariances

# Half a residual sum of squares that is only rounding error.
_EXACT = 1e-14


class Identity(Link):
    """The uniform distribution, carried on past 0 and 1."""

    name = "identity"
    adjective = "linear"
    can_exceed_one = True

    def tail(self, eta: Floats, side: Any) -> tuple[Floats, Floats]:
        p = self.probability(eta, side)
        return np.log(p), side / p

    def bend(self, eta: Floats) -> Floats:
        return np.zeros_like(eta)

    def quantile(self, p: Floats) -> Floats:
        return p

    def probability(self, eta: Floats, side: float = 1.0) -> Floats:
        return (1 - side) / 2 + side * eta

    def density(self, eta: Floats) -> Floats:
        return np.ones_like(eta)


class SquaredError(Binary):
    """Minus half the squared residual, in the place of a log-likelihood."""

    def score(self, eta: Floats, outcome: Array) -> tuple[Floats, Floats]:
        residual = outcome - eta
        return -0.5 * residual[..., 0, :] ** 2, residual

    def curvature(self, eta: Floats, outcome: Array, slope: Floats) -> Weights:
        return {(0, 0): np.ones(len(outcome))}

    information = curvature

    def margins(self) -> Floats:
        # A residual grows in both directions, so nothing can separate the outcomes.
        return np.array([[[1.0], [-1.0]]] * 2)


class LeastSquares(Maximiser):
    """No option of `fit` chooses it: `linear_probability` does."""

    called = "least squares"
    offers = frozenset({Ability.SUMMARIES, Ability.ERRORS, Ability.PREDICTIONS})
    examples = ({}, {"cluster": "psu"})

    def family(self, options: Options, levels: tuple[str, ...]) -> Family:
        return SquaredError(Identity(), levels)

    def variance_method(self, options: Options) -> VarianceMethod:
        # `robust` alone asks for what least squares gives anyway.
        return design_method(replace(options, robust=False)) or UnequalVariances(options.small_sample)

    def fit(self, sample: Sample, start: Floats | None = None) -> Fit:
        has_design = Ability.DESIGN in self.variance_method(sample.options).offers
        fit = super().fit(sample if has_design else replace(sample, survey=None), start)
        if sample.n == fit.identified.sum() or -fit.log_likelihood < _EXACT:
            raise DataError(
                f"The predictors reproduce {sample.outcome.name} exactly, so no variation is left to estimate errors "
                "from. Remove the predictor that repeats the outcome, or use fewer terms."
            )
        return fit
