"""Counts, means and spreads of variables within groups, and the standardised differences between the groups."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from ogive.common.arrays import Array, Floats, Ints
from ogive.formulas.encoding.cases import OUTCOME, Cases
from ogive.formulas.encoding.expressions import Scope
from ogive.formulas.encoding.summaries import Moments
from ogive.formulas.encoding.variables import Factor, Numeric, Variable


@dataclass(frozen=True)
class Traits:
    """The variables of a Table 1, and the groups, whose values cases hold as their outcome."""

    variables: tuple[Variable, ...]
    scope: Scope
    groups: Factor

    def tally(self, cases: Cases) -> list[Any]:
        """Totals that add over blocks: the groups' cases, and then each variable's, without its missing values.

        A factor gives its cases and its weights, (2, levels, groups). A number gives each group's cases and moments.
        """
        group, size = self.groups.positions(cases.values[OUTCOME]).astype(np.intp), len(self.groups.levels)
        members: list[Ints] = [np.flatnonzero(group == each) for each in range(size)]
        return [
            np.bincount(group, cases.count, size).astype(float),
            *(
                self._cells(each, cases, group) if isinstance(each, Factor) else self._moments(each, cases, members)
                for each in self.variables
            ),
        ]

    def _cells(self, factor: Factor, cases: Cases, group: Ints) -> Floats:
        shape = (len(factor.levels) + 1, len(self.groups.levels))
        # Missing values, whose position is -1, fall in a first row that is then dropped.
        cell = (factor.positions(self.scope.levels(factor.node, cases)).astype(np.intp) + 1) * shape[1] + group
        counts = np.bincount(cell, cases.count, shape[0] * shape[1])
        weights = counts if cases.weight is cases.count else np.bincount(cell, cases.weight, len(counts))
        return np.array([counts, weights], dtype=float).reshape(2, *shape)[:, 1:]

    def _moments(self, number: Numeric, cases: Cases, members: list[Ints]) -> list[tuple[float, Moments]]:
        values: Array = (
            cases.values[number.name] if number.name in cases.values else number.values(self.scope, cases)[0]
        )
        if np.isnan(values).any():
            members = [rows[~np.isnan(values[rows])] for rows in members]
        return [
            (
                float(len(rows) if cases.count is None else cases.count[rows].sum()),
                Moments.of(values[rows], None if cases.weight is None else cases.weight[rows]),
            )
            for rows in members
        ]


def mean_difference(means: Floats, sds: Floats) -> float:
    """The second mean less the first, over the root of their average variance (Austin 2009)."""
    with np.errstate(all="ignore"):
        pairs = combinations(range(len(means)), 2)
        return _over_pairs([(means[b] - means[a]) / np.sqrt((sds[a] ** 2 + sds[b] ** 2) / 2) for a, b in pairs])


def share_difference(shares: Floats) -> float:
    """The same for shares (levels, groups): signed for two levels, and a Mahalanobis distance for more."""
    return _over_pairs([_distance(first, second) for first, second in combinations(shares.T, 2)])


def _distance(first: Floats, second: Floats) -> float:
    gap, average = second - first, (first + second) / 2
    if np.isnan(gap).any() or len(gap) < 2:
        return np.nan
    # With S = diag(average) - (pp' + qq') / 2, the form gap' S⁻ gap is g / (1 - g / 4) (Sherman and Morrison).
    g = float((gap[average > 0] ** 2 / average[average > 0]).sum())
    distance = np.sqrt(g / (1 - g / 4)) if (first * second).any() else np.inf
    return float(np.copysign(distance, gap[1]) if len(gap) == 2 else distance)


def _over_pairs(differences: list[float]) -> float:
    """The one difference of two groups, or the mean size of all pairs' differences."""
    if len(differences) == 1:
        return float(differences[0])
    return float(np.mean(np.abs(differences))) if differences else np.nan
