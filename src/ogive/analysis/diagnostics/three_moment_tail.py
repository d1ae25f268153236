"""The tail of a statistic whose first three moments are known."""

import numpy as np
from scipy import special

# Below this skewness, a distribution's tails are the normal's.
_SYMMETRIC = 1e-3


def upper_tail(z: float, skewness: float) -> float:
    """The chance of a standardized value of z or more, from the Poisson count that has the same skewness.

    Sums over pairs of cases are skewed because rare outcomes seldom meet, and they move in steps as such a count does.
    """
    if skewness < _SYMMETRIC:
        return float(special.ndtr(-z))
    mean = skewness**-2
    count = mean + z * np.sqrt(mean)
    # Half a step gives the mid-p value, which would be too small for a count that is nearly always 0.
    shape = count + min(mean, 1) / 2
    return float(special.gammainc(shape, mean)) if shape > 0 else 1.0


def both_tails(z: float, skewness: float) -> float:
    """The two-sided p-value. The short tail is the normal's, since a count's is empty beyond 0."""
    along = z if skewness >= 0 else -z
    beyond = upper_tail(along, abs(skewness))
    tail = beyond if along > 0 else max(1 - beyond, special.ndtr(along))
    return float(min(2 * tail, 1))
