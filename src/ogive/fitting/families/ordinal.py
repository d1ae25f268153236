"""Ordered outcomes: P(Y ≤ k) = F(-η_k), where η_k = xβ - threshold_k."""

import itertools

import numpy as np

from ogive.common.arrays import Array, Floats
from ogive.fitting.families.family import Family, Weights


class Ordinal(Family):
    """The cumulative-link likelihood."""

    name = "ordinal"
    parallel = True

    @property
    def equation_names(self) -> tuple[str, ...]:
        return tuple(f"{low}|{high}" for low, high in itertools.pairwise(self.levels))

    def score(self, eta: Floats, outcome: Array) -> tuple[Floats, Floats]:
        # Each case lies between two latent values. Masks multiply, because np.where is several times slower.
        equations = np.arange(self.equations, dtype=outcome.dtype)[:, None]
        below, above = (outcome - 1 == equations).astype(float), (outcome == equations).astype(float)
        low, high = (-np.einsum("...mn,mn->...n", eta, ends) for ends in (below, above))
        last = outcome == self.equations
        between = (outcome > 0) & ~last
        # The interval's probability is a difference of two lower tails or of two upper ones: take the smaller.
        upper = (last | (between & (low > 0))).astype(float)
        lower = 1 - upper
        log_outer, outer_slope = self.link.tail(upper * low + lower * high, lower - upper)
        log_inner, inner_slope = self.link.tail(upper * high + lower * low, lower - upper)
        with np.errstate(all="ignore"):
            gap = np.minimum(log_inner - log_outer, 0)
            inner = np.exp(gap) * between
            share = ~between - np.expm1(gap) * between
            log_p = log_outer + np.log(share)
            outer_slope, inner_slope = -outer_slope / share, inner_slope * inner / share
            slope = below * (upper * outer_slope + lower * inner_slope)[..., None, :]
            slope += above * (upper * inner_slope + lower * outer_slope)[..., None, :]
        return log_p, slope

    def curvature(self, eta: Floats, outcome: Array, slope: Floats) -> Weights:
        own = slope * (slope + self.link.bend(-eta))
        weights = {(k, k): own[k] for k in range(self.equations)}
        return weights | {(k, k + 1): slope[k] * slope[k + 1] for k in range(self.equations - 1)}

    def probabilities(self, eta: Floats) -> Floats:
        lower, upper = self.link.probability(-eta), self.link.probability(-eta, -1.0)
        between = np.where(lower[:-1] > 0.5, upper[:-1] - upper[1:], lower[1:] - lower[:-1])
        return np.concatenate([lower[:1], between, upper[-1:]])

    def _spread(self, rates: Floats) -> Floats:
        """Raising η_k moves probability from level k to level k + 1."""
        shape = len(self.levels), self.equations
        return (np.eye(*shape, -1) - np.eye(*shape))[..., None] * rates

    def jacobian(self, eta: Floats) -> Floats:
        return self._spread(self.link.density(-eta))

    def jacobian_slope(self, eta: Floats, direction: Floats) -> Floats:
        return self._spread(-self.link.density(-eta) * self.link.bend(-eta) * direction)

    def intercepts(self, totals: Floats) -> Floats:
        return -self.link.quantile(np.cumsum(totals)[:-1] / totals.sum())

    def margins(self) -> Floats:
        shape = len(self.levels), self.equations
        return np.stack([np.eye(*shape, -1), -np.eye(*shape)], axis=1)

    def ranking(self, eta: Floats) -> Floats:
        return self.link.probability(-eta, -1.0).sum(axis=0)
