"""The peaks of a penalised likelihood, with or without constraints. A subsample proposes, and all the rows decide."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ogive.common.arrays import Floats
from ogive.fitting.solver.multistart import SAME_PEAK, PeakSearch
from ogive.fitting.solver.penalised_likelihood import PenalisedLikelihood
from ogive.fitting.solver.search import Optimum, StepRule, ascend, bounded, solve

_MOST_PEAKS, _MOST_ROUNDS, _MOST_EVALUATIONS = 12, 8, 500
# A peak this far below the highest is beyond any usual confidence level.
_DEPTH = 10.0
# How far a search of a sample, and a rough one of all rows, may misjudge the height of a peak.
_SAMPLING_ERROR, _CONVERGENCE_ERROR = 2.0, 0.02
# The most cases that are moved to make starts, and the arithmetic that one step from all of them may take.
_MOST_CASES, _BUDGET = 8, 30_000_000
# A smaller rise than this is the error of the searches.
_HIGHER = 1e-6
_TOLERANCE = 1e-11


@dataclass(frozen=True)
class Peak:
    """A local maximum, with a root of the inverse information there."""

    parameters: Floats
    value: float
    root: Floats

    def is_near(self, point: Floats) -> bool:
        gap = np.linalg.solve(self.root, point - self.parameters)
        return bool(gap @ gap < SAME_PEAK)


@dataclass(frozen=True)
class Peaks:
    """The peaks that were found, highest first, and the search that can look for more under constraints."""

    objective: PenalisedLikelihood
    search: PeakSearch
    found: Sequence[Peak]

    @property
    def highest(self) -> Peak:
        return self.found[0]

    def improved(self, optima: Sequence[Optimum], constraints: Sequence[Floats]) -> list[Optimum]:
        """Each optimum, or a higher one that has the same `fixed @ parameters`."""
        best = list(optima)
        for count in sorted({len(fixed) for fixed in constraints} - {len(self.highest.parameters)}):
            unsettled = [key for key, fixed in enumerate(constraints) if len(fixed) == count and best[key].converged]
            for _ in range(_MOST_ROUNDS):
                if not unsettled:
                    break
                before = {key: best[key].value for key in unsettled}
                for key, optimum in self._rivals({key: (best[key], constraints[key]) for key in unsettled}):
                    if optimum.value > best[key].value + _HIGHER:
                        best[key] = optimum
                unsettled = [key for key in unsettled if best[key].value > before[key] and best[key].converged]
        return best

    def _rivals(self, tasks: dict[int, tuple[Optimum, Floats]]) -> list[tuple[int, Optimum]]:
        """Other optima under each task's constraints that could be higher than its own."""
        origins = np.array([optimum.parameters for optimum, _ in tasks.values()])
        fixed = np.array([rows for _, rows in tasks.values()])
        others = self.found if len(self.found) > 1 else []
        given = [
            [peak.parameters + StepRule(peak.root, rows).shift(rows @ (origin - peak.parameters)) for peak in others]
            for origin, rows in zip(origins, fixed)
        ]
        size = origins.shape[1]
        # There are about as many of these searches as there are parameters.
        cases = min(_BUDGET // (3 * size * self.search.cost), _MOST_CASES)
        if not cases and not others:
            return []
        candidates = self.search.candidates(origins, fixed, cases, np.reshape(given, (len(origins), len(others), size)))
        least = -_CONVERGENCE_ERROR if self.search.is_exact else -_SAMPLING_ERROR
        starts = [(key, each) for key, found in zip(tasks, candidates) for each in found[:2] if each.rise > least]
        searches = []
        for key, each in starts:
            optimum, rows = tasks[key]
            rule = StepRule(self.highest.root, rows, newton=True)
            start = each.parameters + rule.shift(rows @ (optimum.parameters - each.parameters))
            searches.append(bounded(ascend(self.objective, start, rule, _TOLERANCE), _MOST_EVALUATIONS))
        return [(key, optimum) for (key, _), optimum in zip(starts, solve(self.objective, searches))]


def find_peaks(objective: PenalisedLikelihood, first: Peak) -> Peaks | None:
    """Search outwards from one peak, and then from each new one; None if there can be no other."""
    size = len(first.parameters)
    if not size or (search := PeakSearch.around(objective, first.parameters, first.root)) is None:
        return None
    found = fresh = [first]
    for _ in range(_MOST_ROUNDS):
        highest = found[0]
        nothing = np.zeros((len(fresh), 0, size))
        cases = min(max(_BUDGET // search.cost, 1), _MOST_CASES)
        starts: list[Floats] = []
        origins = np.array([peak.parameters for peak in fresh])
        for origin, candidates in zip(fresh, search.candidates(origins, nothing, cases, nothing)):
            high = (each.parameters for each in candidates if origin.value + each.rise > highest.value - _DEPTH)
            starts += [point for point in high if not any(peak.is_near(point) for peak in found)][:_MOST_PEAKS]
        fresh = _new_peaks(objective, starts, found)
        # A peak must be clearly higher to take the lead, so that rounding does not choose between mirror images.
        found = sorted([*found, *fresh], key=lambda peak: -peak.value - (_HIGHER if peak is highest else 0))
        found = found[:_MOST_PEAKS]
        fresh = [peak for peak in fresh if any(peak is kept for kept in found)]
        if not fresh:
            break
        if found[0] is not highest and not search.is_exact:
            search = PeakSearch.around(objective, found[0].parameters, found[0].root) or search
    return Peaks(objective, search, found)


def _new_peaks(objective: PenalisedLikelihood, starts: Sequence[Floats], known: Sequence[Peak]) -> list[Peak]:
    searches = [ascend(objective, start, StepRule(known[0].root, newton=True), _TOLERANCE) for start in starts]
    peaks: list[Peak] = []
    for optimum in solve(objective, searches):
        if optimum.converged and not any(peak.is_near(optimum.parameters) for peak in (*known, *peaks)):
            here = objective.at(optimum.parameters[None])
            if np.isfinite(here.values[0]):
                peaks.append(Peak(optimum.parameters, float(here.values[0]), here.roots[0]))
    return peaks
