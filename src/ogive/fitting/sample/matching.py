"""Recognise matched sets, which give a wrong odds ratio when they are taken as strata, clusters or a factor."""

from functools import partial

import numpy as np
from scipy import special

from ogive.common.arrays import Floats, sums_by
from ogive.compute import Source
from ogive.errors import DataError
from ogive.formulas.encoding.cases import OUTCOME, Cases, or_ones
from ogive.formulas.encoding.expressions import Scope
from ogive.formulas.encoding.variables import Factor

_FEWEST_SETS, _LARGEST_MEAN_SIZE = 10, 30
# Groups whose outcomes fall freely are this unlikely to be so alike.
_CHANCE = 0.002
# The share of sets that may break the pattern, and the least that must show it in full.
_IRREGULAR, _REGULAR = 0.05, 0.6


def could_be_sets(groups: int, cases: float) -> bool:
    """Whether there are enough groups, and small enough, to be matched sets."""
    return groups >= _FEWEST_SETS and cases <= _LARGEST_MEAN_SIZE * groups


def _has_quota(sizes: Floats, counts: Floats) -> bool:
    """Whether the sets were made to hold one number of these cases each. Missing values only ever lower it."""
    values, frequencies = np.unique(counts[counts > 0], return_counts=True)
    quota = values[frequencies.argmax()]
    largest = sizes >= np.quantile(sizes, 0.9, method="lower")
    irregular = max(np.mean(counts > quota), np.mean(counts[largest] != quota))
    return bool(irregular <= _IRREGULAR and np.mean(counts == quota) >= _REGULAR)


def look_matched(sizes: Floats, events: Floats) -> bool:
    """Whether groups of these sizes hold the same number, or the same share, of events by design."""
    sizes, events = sizes[sizes > 1], events[sizes > 1]
    if not could_be_sets(len(sizes), sizes.sum()) or not 0 < events.sum() < sizes.sum():
        return False
    rate = events.sum() / sizes.sum()
    pearson = ((events - rate * sizes) ** 2 / (sizes * rate * (1 - rate))).sum()
    if special.chdtr(len(sizes) - 1, pearson) > _CHANCE:
        return False
    same_share = pearson < _IRREGULAR * len(sizes)
    return same_share or _has_quota(sizes, events) or _has_quota(sizes, sizes - events)


def refuse_matched_sets(name: str, sizes: Floats, events: Floats, instead: str) -> None:
    """Refuse groups that look matched. `instead` says why the way in which they were given does not serve."""
    if look_matched(sizes, events):
        raise DataError(
            f'The {np.count_nonzero(sizes):,} groups of "{name}" are small and hold the same number or share of events '
            f"each, so they look like matched sets.",
            instead,
            "They need conditional logistic regression (such as R's "
            "survival::clogit), which ogive does not fit. "
            "For one categorical exposure, a crosstab by the sets gives "
            "the Mantel-Haenszel odds ratio, which is valid.",
        )


def _by_level(factor: Factor, scope: Scope, event: float, cases: Cases) -> Floats:
    codes, counts = factor.codes(scope, cases), or_ones(cases.count, len(cases))
    events = counts * (cases.values[OUTCOME] == event)
    return np.array([sums_by(codes, each, len(factor.levels)) for each in (counts, events)])


def refuse_matched_factor(factor: Factor, scope: Scope, cases: Source[Cases], event: float) -> None:
    """Refuse a factor whose levels look matched."""
    sizes, events = cases.total(partial(_by_level, factor, scope, event))
    refuse_matched_sets(factor.name, sizes, events, "A coefficient for each set exaggerates the other odds ratios.")
