"""The Poisson likelihood of a count of 0 or 1. With a weight and an offset, a case can stand for any count."""

import numpy as np

from ogive.common.arrays import Array, Floats
from ogive.fitting.families.case_likelihood import CaseLikelihood, Weights


class PoissonLikelihood(CaseLikelihood):
    """The mean is exp(η). The log-likelihood is measured from the saturated model's, so it is minus half a deviance."""

    def score(self, eta: Floats, outcome: Array) -> tuple[Floats, Floats]:
        mean = np.exp(eta)
        return np.where(outcome, eta - np.expm1(eta), -mean)[..., 0, :], outcome - mean

    def curvature(self, eta: Floats, outcome: Array, slope: Floats) -> Weights:
        return {(0, 0): np.exp(eta[0])}

    information = curvature

    def intercepts(self, totals: Floats) -> Floats:
        return np.log(np.maximum(totals[1:] / totals.sum(), 1e-300))

    def margins(self) -> Floats:
        # A zero gains as its mean falls. A one loses if its mean runs off either way.
        return np.array([[[-1.0], [0.0]], [[1.0], [-1.0]]])
