"""Two outcomes: P(event) = F(η), with the event as level 1."""

from collections.abc import Sequence

import numpy as np

from ogive.common.arrays import Array, Floats
from ogive.fitting.families.family import Family, Weights


class Binary(Family):
    """The Bernoulli likelihood."""

    name = "binary"
    methods = ("ml", "firth", "flic")

    @property
    def reported(self) -> Sequence[int]:
        return (1,)

    @property
    def equation_names(self) -> tuple[str, ...]:
        return self.levels[1:]

    def score(self, eta: Floats, outcome: Array) -> tuple[Floats, Floats]:
        log_p, slope = self.link.tail(eta, (2 * outcome - 1).astype(float))
        return log_p[..., 0, :], slope

    def curvature(self, eta: Floats, outcome: Array, slope: Floats) -> Weights:
        return {(0, 0): self.link.curvature(eta[0], slope[0])}

    def information(self, eta: Floats, outcome: Array, slope: Floats) -> Weights:
        return {(0, 0): self.link.information(eta[0])}

    def probabilities(self, eta: Floats) -> Floats:
        return np.concatenate([self.link.probability(eta, -1.0), self.link.probability(eta)])

    def jacobian(self, eta: Floats) -> Floats:
        return self.link.density(eta)[None]

    def jacobian_slope(self, eta: Floats, direction: Floats) -> Floats:
        return (self.link.density(eta) * self.link.bend(eta) * direction)[None]

    def intercepts(self, totals: Floats) -> Floats:
        return self.link.quantile(np.clip(totals[1:] / totals.sum(), 1e-300, 1 - 1e-16))

    def margins(self) -> Floats:
        return np.array([[[-1.0]], [[1.0]]])

    def ranking(self, eta: Floats) -> Floats:
        return eta[0]

    def penalty_slope(self, eta: Floats, variance: Floats) -> Floats:
        lower, upper = self.link.tail(eta, 1.0)[1], self.link.tail(eta, -1.0)[1]
        return -0.5 * variance[0] * lower * upper * (2 * self.link.bend(eta) - lower - upper)
