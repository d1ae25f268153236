"""New values that lie far outside the range of the fitted sample, where a prediction rests on the model alone."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ogive.arrays import Ints
from ogive.design.cases import Cases
from ogive.design.summaries import factor_columns
from ogive.estimation.equation import Equation
from ogive.messages import listing

# A value is far if it passes an end of the range by this share of the range, or by so many standard deviations.
_SHARE_OF_RANGE, _DEVIATIONS = 0.5, 3
_ROWS_NAMED = 5

Limits = Mapping[str, tuple[float, float]]


def far_limits(equation: Equation) -> Limits:
    """For each numeric column, the values beyond which it is far. A published equation knows of none."""
    if equation.root is None:
        return {}
    factors, limits = factor_columns(equation.encoder), {}
    for name in equation.encoder.formula.predictors:
        if name not in factors:
            summary = equation.summaries[name]
            margin = min(_SHARE_OF_RANGE * (summary.high - summary.low), _DEVIATIONS * summary.sd)
            limits[name] = summary.low - margin, summary.high + margin
    return limits


@dataclass(frozen=True)
class Far:
    """How many rows have a far value, the first few of them, and in which columns. Those of parts add up."""

    count: int = 0
    rows: tuple[int, ...] = ()
    columns: tuple[str, ...] = ()

    def __add__(self, other: "Far") -> "Far":
        columns = tuple(dict.fromkeys(self.columns + other.columns))
        return Far(self.count + other.count, (self.rows + other.rows)[:_ROWS_NAMED], columns)

    @property
    def warning(self) -> str:
        if not self.count:
            return ""
        more = [f"{self.count - len(self.rows):,} more"] if self.count > len(self.rows) else []
        rows = f"{'row' if self.count == 1 else 'rows'} {listing([*self.rows, *more])}"
        return (
            f"Extrapolated: in {rows}, {listing(self.columns, 'or')} is far outside the range that the model was "
            "fitted on. Check for a slip in typing or units, or a code for missing."
        )


def find_far(limits: Limits, cases: Cases) -> tuple[Ints, Far]:
    """The rows with a far value, and their summary."""
    masks = {name: (cases.values[name] < low) | (cases.values[name] > high) for name, (low, high) in limits.items()}
    masks = {name: mask for name, mask in masks.items() if mask.any()}
    rows = cases.rows[np.logical_or.reduce(list(masks.values()))] if masks else cases.rows[:0]
    return rows, Far(len(rows), tuple(rows[:_ROWS_NAMED].tolist()), tuple(masks))
