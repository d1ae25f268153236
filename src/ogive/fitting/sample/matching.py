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

# The fewest sets, and the most cases of the rarer outcome that they hold on average.
_FEWEST_SETS, _MOST_CASES = 5, 10
# Groups whose outcomes fall freely are this unlikely to be so alike.
_CHANCE = 0.002
# The share of sets that may break a pattern, and the least that must hold the usual number of cases.
_IRREGULAR, _REGULAR = 0.05, 0.6
# The scatter of the sets' events as a share of the binomial one. People followed until an event scatter in full.
_MOST_SCATTER = 0.75


def could_be_sets(groups: int, rarer_cases: float) -> bool:
    """Whether there are enough groups, with few enough cases of the rarer outcome, to be matched sets."""
    return groups >= _FEWEST_SETS and 0 < rarer_cases <= _MOST_CASES * groups


def _has_quota(sizes: Floats, counts: Floats) -> bool:
    """Whether the sets were made to hold one number of these cases each, though some have since lost theirs."""
    values, frequencies = np.unique(counts[counts > 0], return_counts=True)
    quota = values[frequencies.argmax()]
    largest = sizes >= np.sort(sizes)[-min(_FEWEST_SETS, len(sizes))]
    all_mixed = np.mean((counts == 0) | (counts == sizes)) <= _IRREGULAR
    only_losses = max(np.mean(counts > quota), np.mean(counts[largest] != quota)) <= _IRREGULAR
    return bool((all_mixed or only_losses) and np.mean(counts[sizes > 1] == quota) >= _REGULAR)


def look_matched(sizes: Floats, events: Floats) -> bool:
    """Whether groups of these sizes hold the same number, or the same share, of events by design."""
    sizes, events = sizes[sizes > 0], events[sizes > 0]
    if not could_be_sets(int(np.count_nonzero(sizes > 1)), min(events.sum(), (sizes - events).sum())):
        return False
    rate = events.sum() / sizes.sum()
    squares, binomial = (events - rate * sizes) ** 2, sizes * rate * (1 - rate)
    scatter, several = squares.sum() / binomial.sum(), sizes > 1
    if scatter > _MOST_SCATTER or special.chdtr(several.sum() - 1, (squares / binomial)[several].sum()) > _CHANCE:
        return False
    return bool(scatter < _IRREGULAR) or _has_quota(sizes, events) or _has_quota(sizes, sizes - events)


def refuse_matched_sets(name: str, sizes: Floats, events: Floats, instead: str, whole: Floats | None = None) -> None:
    """Refuse groups that look matched. `instead` says why the way in which they were given does not serve.

    Their sizes in the `whole` data show which have lost no case, and so still have the pattern in full.
    """
    intact = sizes == whole
    if look_matched(sizes, events) or (not intact.all() and look_matched(sizes[intact], events[intact])):
        raise DataError(
            f'The {np.count_nonzero(sizes):,} groups of "{name}" hold the same number or share of events '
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
