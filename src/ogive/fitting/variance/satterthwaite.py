"""The degrees of freedom of a CR2 variance: Bell and McCaffrey's for one contrast, and their extension to several.

Contrasts are *whitened*: given in units in which the model-based covariance is the identity. There each cluster's
share H of the information is a symmetric matrix with eigenvalues from 0 to 1, and the shares add up to the identity.

For q contrasts whose estimated covariance has the identity as its mean, the df are q(q + 1) over the summed variances
of that covariance's entries. Those variances are made of M(g, g) = H(g) and M(g, h) = -D(g)D(h), with D = H(I - H)^-½.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.common.arrays import Floats

# Up to so many parameters, the variances of all entries are worked out once, and serve any number of contrasts.
MOST_TABULATED = 24
_BATCH_NUMBERS, _CACHED_NUMBERS = 4_000_000, 100_000


@dataclass(frozen=True)
class Shares:
    """The shares of several clusters, as eigenvalues and eigenvectors. One stands for `counts` equal clusters."""

    values: Floats
    vectors: Floats
    counts: Floats

    def matrices(self, values: Floats) -> Floats:
        """Each share with other eigenvalues."""
        return (self.vectors * values[:, None]) @ self.vectors.swapaxes(1, 2)

    @property
    def spills(self) -> Floats:
        """The eigenvalues of D: how far a cluster's outcomes reach into the other clusters' residuals."""
        return self.values / np.sqrt(1 - self.values)

    @cached_property
    def tabulated(self) -> "EntryCovariance":
        """The same degrees of freedom, from sums in which no single cluster can be seen."""
        size = self.values.shape[1]

        def products(values: Floats) -> Floats:
            flat = self.matrices(values).reshape(-1, size * size)
            return ((flat.T * self.counts) @ flat).reshape(size, size, size, size).swapaxes(1, 2)

        spills = products(self.spills).reshape(size * size, -1)
        moments = products(self.values) - products(self.spills**2) + (spills @ spills).reshape(size, size, size, size)
        rows, columns = np.triu_indices(size)
        return EntryCovariance((moments + moments.swapaxes(2, 3))[rows, columns][:, rows, columns])

    def total_variance(self, contrasts: Floats) -> Floats:
        """The summed variances for each of several tests, from contrasts of shape (tests, q, parameters)."""
        tests, count, size = contrasts.shape
        if size <= MOST_TABULATED:
            return self.tabulated.total_variance(contrasts)
        step = max(_BATCH_NUMBERS // (len(self.counts) * max(count * size, len(self.counts))), 1)
        return np.concatenate([self._direct(contrasts[start : start + step]) for start in range(0, tests, step)])

    def _direct(self, contrasts: Floats) -> Floats:
        tests, count, size = contrasts.shape
        rotated = contrasts.reshape(-1, size) @ self.vectors
        spilled = (rotated * self.spills[:, None]) @ self.vectors.swapaxes(1, 2)
        rotated = rotated.reshape(-1, tests, count, size)
        own = (rotated * self.values[:, None, None]) @ rotated.swapaxes(2, 3)
        within = self.counts @ ((own**2).sum(axis=(2, 3)) + np.trace(own, axis1=2, axis2=3) ** 2)
        spilled = spilled.reshape(-1, tests, count * size).swapaxes(0, 1)
        weighted = spilled * np.sqrt(self.counts)[:, None]
        few_clusters = len(self.counts) < count * size
        gram = weighted @ weighted.swapaxes(1, 2) if few_clusters else weighted.swapaxes(1, 2) @ weighted
        between = (gram**2).sum(axis=(1, 2)) - (spilled**2).sum(axis=2) ** 2 @ self.counts
        # tr(M²) is taken as tr(M)²/q between clusters, which is exact for one contrast and for equal clusters.
        return within + between * (1 + 1 / count)


@dataclass(frozen=True)
class EntryCovariance:
    """The covariance of the entries on and above the diagonal of a whitened CR2 matrix."""

    matrix: Floats

    def total_variance(self, contrasts: Floats) -> Floats:
        """The summed variances for each of several tests, from contrasts of shape (tests, q, parameters)."""
        step = max(_CACHED_NUMBERS // (contrasts.shape[1] ** 2 * len(self.matrix)), 1)
        return np.concatenate(
            [self._batch(contrasts[start : start + step]) for start in range(0, len(contrasts), step)]
        )

    def _batch(self, contrasts: Floats) -> Floats:
        rows, columns = np.triu_indices(contrasts.shape[-1])
        first, second = contrasts[:, :, None], contrasts[:, None]
        weights = first[..., rows] * second[..., columns] + first[..., columns] * second[..., rows]
        weights[..., rows == columns] /= 2
        flat = weights.reshape(-1, len(rows))
        return np.vecdot(flat @ self.matrix, flat).reshape(len(contrasts), -1).sum(axis=1)


def degrees_of_freedom(source: Shares | EntryCovariance, contrasts: Floats) -> Floats:
    """The df of each test, from orthonormal contrasts of shape (tests, q, parameters)."""
    count = contrasts.shape[1]
    return count * (count + 1) / source.total_variance(contrasts)
