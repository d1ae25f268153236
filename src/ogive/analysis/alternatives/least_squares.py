"""Least squares on a 0/1 outcome, as a family with the identity link, so that the solver and the effects serve it."""

from dataclasses import replace
from typing import Any

import numpy as np

from ogive.common.arrays import Array, Floats
from ogive.errors import DataError
from ogive.fitting.families import Binary, Link, Weights
from ogive.fitting.fit import Fit, estimate
from ogive.fitting.sample.analysis_sample import Sample
from ogive.fitting.sample.survey import Survey


class Identity(Link):
    """The uniform distribution, carried on past 0 and 1."""

    name = "identity"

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


class LeastSquares(Binary):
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


def samples_design(sample: Sample) -> bool:
    """Whether the sample has weights, clusters or strata. `robust` alone asks for what least squares gives anyway."""
    options = sample.options
    return bool(options.sampling_weights or options.cluster or options.strata)


def fit_least_squares(sample: Sample) -> Fit:
    """The fit, with the design's covariance if there is one, and else with HC1 and t on n - k df."""
    n, family = sample.n, LeastSquares(Identity(), sample.outcome.labels)
    survey = sample.survey if samples_design(sample) else Survey.of_cases(n)
    options = replace(sample.options, link="logit", method="ml", robust=True)
    fit = estimate(replace(sample, survey=survey, options=options), family=family)
    left = n - int(fit.identified.sum())
    if not left or -fit.log_likelihood < 1e-14:
        raise DataError(
            f"The predictors reproduce {sample.outcome.name} exactly, so no variation is left to estimate errors from. "
            "Remove the predictor that repeats the outcome, or use fewer terms."
        )
    if samples_design(sample) or fit.root is None:
        return fit
    # Independent cases carry the factor n/(n - 1), where HC1 has n/(n - k).
    return replace(fit, root=fit.root * np.sqrt((n - 1) / left), df=left, sample=replace(fit.sample, survey=None))
