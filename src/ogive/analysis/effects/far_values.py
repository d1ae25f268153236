"""New values that lie far outside the range of the fitted sample, where a prediction rests on the model alone."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ogive.common.arrays import Ints
from ogive.common.messages import listing
from ogive.fitting.abilities import Ability
from ogive.fitting.equation import Equation
from ogive.formulas.encoding.cases import Cases
from ogive.formulas.encoding.summaries import factor_columns

# A value is far if it passes an end of the range by this share of the range, or by so many standard deviations.
_SHARE_OF_RANGE, _DEVIATIONS = 0.5, 3
# Of a measurement that keeps this share of its mean clear of 0, so is a value so many times smaller than the least.
_CLEAR_OF_ZERO, _TIMES_SMALLER = 0.2, 3
_ROWS_NAMED = 5

Limits = Mapping[str, tuple[float, float]]


def far_limits(equation: Equation) -> Limits:
    """For each numeric column, the values beyond which it is far. A published equation knows of none."""
    if not equation.offers(Ability.SUMMARIES):
        return {}
    factors, limits = factor_columns(equation.encoder), {}
    for name in equation.encoder.formula.predictors:
        if name not in factors:
            summary = equation.summaries[name]
            margin = min(_SHARE_OF_RANGE * (summary.high - summary.low), _DEVIATIONS * summary.sd)
            lowest = summary.low - margin
            if summary.low > _CLEAR_OF_ZERO * summary.mean > 0:
                lowest = max(lowest, summary.low / _TIMES_SMALLER)
            limits[name] = lowest, summary.high + margin
    return limits


@dataclass(frozen=True)
class Far:
    """How many rows have a far value, the first few of them, and in which columns. Those of parts add up."""

    count: int = 0
    rows: tuple[int, ...] = ()
    columns: frozenset[str] = frozenset()

    def __add__(self, other: "Far") -> "Far":
        return Far(self.count + other.count, (self.rows + other.rows)[:_ROWS_NAMED], self.columns | other.columns)

    def warning(self, limits: Limits) -> str:
        """What to tell the user; empty if no row is far."""
        if not self.count:
            return ""
        more = [f"{self.count - len(self.rows):,} more"] if self.count > len(self.rows) else []
        rows = f"{'row' if self.count == 1 else 'rows'} {listing([*self.rows, *more])}"
        names = listing((name for name in limits if name in self.columns), "or")
        return (
            f"Extrapolation: in {rows}, {names} is far outside the range that the model was fitted on. "
            "Check for a slip in typing or units, or a code for missing."
        )


def find_far(limits: Limits, cases: Cases) -> tuple[Far, Ints]:
    """The cases that have a far value, and their positions."""
    beyond = {}
    for name, (low, high) in limits.items():
        values = cases.values[name]
        if np.count_nonzero(marks := (values < low) | (values > high)):
            beyond[name] = marks
    if not beyond:
        return Far(), np.zeros(0, np.intp)
    positions = np.flatnonzero(np.any(list(beyond.values()), axis=0))
    return Far(len(positions), tuple(cases.rows[positions[:_ROWS_NAMED]].tolist()), frozenset(beyond)), positions
