"""What each column holds, gathered a part at a time in bounded memory."""

from collections import Counter
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from ogive.analysis.diagnostics.gross_values import Extremes
from ogive.common import limits
from ogive.common.arrays import Array, Ints
from ogive.fitting.sample.partition import Part, Partition
from ogive.formulas.encoding.summaries import Moments

# A numeric column with more different values than this is told by its range alone.
MOST_NUMBERS = 50
_NINES = [10**digits - gap for digits in range(2, 10) for gap in (1, 2, 3, 4)]
_REPEATS = [int(digit * length) for digit in "678" for length in range(2, 7)]
_LONG_CODES = [*_NINES, *_REPEATS, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
# The numbers that surveys and instruments use to mean "no answer".
CODES = np.array(sorted([7, 8, 9, *range(-9, 0), *_LONG_CODES, *(-code for code in _LONG_CODES)]), dtype=float)


@dataclass(frozen=True)
class Profile:
    """The counts of one column. Profiles of parts add up to that of the whole."""

    rows: int
    missing: int
    # Rows by value; None once there are too many values to list.
    counts: Counter[Any] | None = None
    most: int = MOST_NUMBERS
    # Of finite numbers only.
    moments: Moments = field(default_factory=Moments)
    infinite: int = 0
    # Rows by each of the `CODES`, and the range of all other finite numbers.
    codes: Counter[float] = field(default_factory=Counter)
    others: tuple[float, float] = (np.inf, -np.inf)
    # The first and last of dates or times.
    span: tuple[Any, ...] = ()
    extremes: Extremes | None = None

    @property
    def present(self) -> int:
        return self.rows - self.missing

    def __add__(self, other: "Profile") -> "Profile":
        counts = None if self.counts is None or other.counts is None else self.counts + other.counts
        ends = self.span + other.span
        return Profile(
            self.rows + other.rows,
            self.missing + other.missing,
            counts if counts is not None and len(counts) <= self.most else None,
            self.most,
            self.moments + other.moments,
            self.infinite + other.infinite,
            self.codes + other.codes,
            (min(self.others[0], other.others[0]), max(self.others[1], other.others[1])),
            (min(ends), max(ends)) if ends else (),
            self.extremes + other.extremes if self.extremes and other.extremes else None,
        )


def profile_columns(data: Partition) -> dict[str, Profile]:
    """One pass: the profile of each column."""
    with np.errstate(over="ignore", invalid="ignore"):
        totals = reduce(lambda left, right: [a + b for a, b in zip(left, right)], data.parts.map(_profile_part))
    return dict(zip(data.schema, totals))


def _profile_part(part: Part) -> list[Profile]:
    frame = part.load()
    numbers = np.arange(frame.height) + part.first_row + 1
    with np.errstate(over="ignore", invalid="ignore"):
        return [_profile(series, numbers) for series in frame]


def _profile(series: pl.Series, row_numbers: Ints) -> Profile:
    # polars would take a name such as "*" for a pattern.
    rows, series = len(series), series.alias("value")
    if series.dtype.is_numeric():
        return _profile_numbers(series.cast(pl.Float64).to_numpy(), row_numbers)
    present = series.drop_nulls()
    missing = rows - len(present)
    if series.dtype.is_temporal():
        return Profile(rows, missing, span=(present.min(), present.max()) if len(present) else ())
    if series.dtype not in (pl.String, pl.Categorical, pl.Enum, pl.Boolean):
        return Profile(rows, missing)
    # The first rows of an identifier show that it is one, which saves hashing the rest.
    many = present.head(2 * limits.LEVELS).n_unique() > limits.LEVELS
    if many or (tally := present.value_counts()).height > limits.LEVELS:
        return Profile(rows, missing, None, limits.LEVELS)
    return Profile(rows, missing, Counter(dict(tally.iter_rows())), limits.LEVELS)


def _profile_numbers(values: Array, row_numbers: Ints) -> Profile:
    rows, finite, infinite = len(values), np.isfinite(values), 0
    if not finite.all():
        infinite = int(np.count_nonzero(np.isinf(values)))
        values, row_numbers = values[finite], row_numbers[finite]
    moments, counts = Moments.of(values, None), None
    if len(np.unique(values[: 4 * MOST_NUMBERS])) <= MOST_NUMBERS:
        counts = _counted(values)
    possible = CODES[(moments.low <= CODES) & (moments.high >= CODES)]
    is_code = pl.Series(values).is_in(pl.Series(possible).implode()).to_numpy()
    others = values[~is_code] if is_code.any() else values
    return Profile(
        rows,
        rows - len(values) - infinite,
        counts if counts is not None and len(counts) <= MOST_NUMBERS else None,
        MOST_NUMBERS,
        moments,
        infinite,
        _counted(values[is_code]),
        (float(others.min(initial=np.inf)), float(others.max(initial=-np.inf))),
        extremes=Extremes.of(values, row_numbers),
    )


def _counted(values: Array) -> Counter[float]:
    levels, counts = np.unique(values, return_counts=True)
    return Counter(dict(zip(levels.tolist(), counts.tolist())))
