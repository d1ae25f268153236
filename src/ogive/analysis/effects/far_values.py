"""New values that lie far outside the range of the fitted sample, where a prediction rests on the model alone."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from ogive.common.arrays import Floats
from ogive.common.messages import listing
from ogive.fitting.abilities import Ability
from ogive.fitting.equation import Equation
from ogive.formulas.encoding.cases import Cases
from ogive.formulas.encoding.summaries import factor_columns

# A value is far if it passes an end of the range by this share of the range, or by so many standard deviations.
_SHARE_OF_RANGE, _DEVIATIONS = 0.5, 3
_ROWS_NAMED = 5
# The working column that holds `far_columns`.
FAR = "\0far"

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
            limits[name] = summary.low - margin, summary.high + margin
    return limits


def far_columns(limits: Limits, cases: Cases) -> Floats:
    """For each case, the position in `limits` of a column in which it is far; NaN if there is none."""
    found = np.full(len(cases), np.nan)
    for position, (name, (low, high)) in enumerate(limits.items()):
        values = cases.values[name]
        if not low <= values.min() <= values.max() <= high:
            found[(values < low) | (values > high)] = position
    return found


@dataclass(frozen=True)
class Far:
    """How many rows have a far value, the first few of them, and in which columns. Those of parts add up."""

    count: int = 0
    rows: tuple[int, ...] = ()
    columns: frozenset[int] = frozenset()

    @classmethod
    def of(cls, marks: pl.DataFrame | pl.LazyFrame, lines_per_row: int = 1) -> "Far":
        """From a frame of `row` and `FAR`."""
        if isinstance(marks, pl.DataFrame) and marks[FAR].null_count() == marks.height:
            return cls()
        marks = marks.lazy().select("row", FAR).gather_every(lines_per_row)
        row = pl.col("row")
        summary = pl.len(), row.head(_ROWS_NAMED).implode(), pl.col(FAR).cast(int).unique().implode()
        count, rows, columns = marks.drop_nulls(FAR).select(summary).collect(engine="streaming").row(0)
        return cls(count, tuple(rows), frozenset(columns))

    def __add__(self, other: "Far") -> "Far":
        return Far(self.count + other.count, (self.rows + other.rows)[:_ROWS_NAMED], self.columns | other.columns)

    def warning(self, limits: Limits) -> str:
        if not self.count:
            return ""
        more = [f"{self.count - len(self.rows):,} more"] if self.count > len(self.rows) else []
        rows = f"{'row' if self.count == 1 else 'rows'} {listing([*self.rows, *more])}"
        names = listing((name for position, name in enumerate(limits) if position in self.columns), "or")
        return (
            f"Extrapolation: in {rows}, {names} is far outside the range that the model was fitted on. "
            "Check for a slip in typing or units, or a code for missing."
        )
