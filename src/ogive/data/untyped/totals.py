"""Whether a row's numbers sum or average those of the rows above it."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal

import numpy as np
import polars as pl

from ogive.common.arrays import Floats

_TOTAL = (
    "(grand |sub-? ?)?(total(s|e|es|en)?|totaal|totalt|sums?|summe|summa|suma|soma|somme|gesamt(summe|ergebnis)?"
    "|insgesamt|razem|celkem|yhteensä|i alt|toplam|итого|всего|合计|总计|合計|총계|합계|overall|all)"
)
_MEAN = "means?|averages?|avg|mittelwert|durchschnitt|moyenne|media|média|promedio|gemiddelde|среднее|平均"
# No case is called one of these.
_ONLY_SUMMARY = r"median|(std?|standard)\.? ?(dev|deviation|error)|variance|grand total|sub-? ?total"
_OTHER = "s[de]|sem|min(imum)?|max(imum)?|range|mode|n|count|percent(age)?|proportion"
# The pattern serves both polars and `re`. Excel writes its subtotals as "North Total".
TOTAL = rf"(?i)^\W*({_TOTAL}\b|.* total$)"
LABEL = re.compile(rf"{TOTAL}|\W*({_MEAN}|{_ONLY_SUMMARY})\b|\W*({_OTHER})\W*$|%$")
# Below this many rows, numbers agree by chance: 1 + 2 = 3.
_FEW_ROWS, _ENOUGH_ROWS = 3, 5
_NEARLY_TWICE = 1.9

End = Literal["lowest", "highest"]


class Verdict(Enum):
    """What a row is."""

    CASE = auto()
    SUMMARY = auto()
    DOUBTFUL = auto()


@dataclass(frozen=True)
class WrittenNumber:
    """A cell's value, and how many decimals it shows."""

    value: float
    decimals: int
    is_percentage: bool

    @classmethod
    def of(cls, text: str, is_percentage: bool) -> "WrittenNumber":
        return cls(float(text), len(text.partition(".")[2]), is_percentage)

    def is_rounded(self, exact: float, terms: int = 1) -> bool:
        """Whether it is this value as shown. Each term of a sum may have been rounded too, when it was exported."""
        slack = 0.5 * 10**-self.decimals * (math.sqrt(terms) if self.decimals else 1)
        return math.isclose(self.value, exact, rel_tol=1e-9, abs_tol=1.001 * slack)


def stands_out(row: Mapping[int, WrittenNumber], above: Sequence[Mapping[int, WrittenNumber]]) -> bool:
    """Whether a row has a fraction below whole numbers, or is as large as the few rows above it together."""
    large = 0
    for column, number in row.items():
        values = [other[column].value for other in above if column in other]
        if values and not number.value.is_integer() and all(value.is_integer() for value in values):
            return True
        if values and abs(number.value) > max(1, *map(abs, values)) and abs(number.value) >= 0.8 * abs(sum(values)):
            large += 1
    return large > 0 and 3 * large >= len(row)


@dataclass(frozen=True)
class _Column:
    count: int = 0
    total: float = 0.0
    lowest: float = math.inf
    highest: float = -math.inf
    nonzero: int = 0
    fractions: int = 0

    def __add__(self, other: "_Column") -> "_Column":
        return _Column(
            count=self.count + other.count,
            total=self.total + other.total,
            lowest=min(self.lowest, other.lowest),
            highest=max(self.highest, other.highest),
            nonzero=self.nonzero + other.nonzero,
            fractions=self.fractions + other.fractions,
        )

    @classmethod
    def of(cls, values: Floats) -> "_Column":
        return cls(
            count=len(values),
            total=values.sum(),
            lowest=values.min(),
            highest=values.max(),
            nonzero=int(np.count_nonzero(values)),
            fractions=int(np.count_nonzero(values % 1)),
        )

    @property
    def largest(self) -> float:
        return max(self.highest, -self.lowest)

    def relation(self, number: WrittenNumber) -> str:
        """How a number below the column relates to it. A case could well have one that "agrees" or is "near"."""
        mean = self.total / self.count
        if number.is_rounded(self.total, self.count):
            return "sum" if self.nonzero > 1 and abs(number.value) != self.largest else "agrees"
        if number.is_percentage and self.largest == 1 and not self.fractions and number.is_rounded(100 * mean):
            return "mean"
        if number.is_rounded(mean):
            if number.decimals and abs(number.value) != self.largest:
                return "mean"
            return "agrees" if number.value == mean or abs(mean) >= 10 else "near"
        if self.count >= _ENOUGH_ROWS and not self.fractions and not number.value.is_integer():
            return "fraction"
        is_large = self.count >= _FEW_ROWS and abs(number.value) > max(self.largest, 0.8 * abs(self.total))
        return "large" if is_large else "none"


@dataclass(frozen=True)
class _Evidence:
    """What is known of a row that may be a summary."""

    # Its numbers, counted by `_Column.relation`.
    found: Counter[str]
    # The number of rows above it, and of the cells that it fills.
    rows: int
    cells: int
    # Whether it lacks a cell that most cases have.
    has_gaps: bool
    # Whether other rows have its label too.
    is_category: bool
    is_label_among_numbers: bool

    @property
    def proofs(self) -> int:
        return self.found["sum"] + self.found["mean"]

    @property
    def agreement(self) -> float:
        """The share of its numbers that a summary would have."""
        return (self.proofs + self.found["agrees"]) / max(1, self.found.total())

    def without_label(self) -> Verdict:
        sums = self.found["sum"]
        if self.agreement == 1 and self.rows >= _FEW_ROWS and (self.proofs > 1 or self.proofs == self.cells):
            return Verdict.SUMMARY
        has_several = sums > 1 and self.rows >= _FEW_ROWS
        has_one = (
            sums == 1 and self.rows >= _ENOUGH_ROWS and (self.proofs > 1 or (self.has_gaps and self.agreement == 1))
        )
        if has_several or has_one:
            return Verdict.SUMMARY if self.has_gaps and self.agreement > 0.5 else Verdict.DOUBTFUL
        return Verdict.CASE

    def with_label(self, label: str) -> Verdict:
        found, numbers = self.found, self.found.total()
        says_mean = bool(re.match(rf"(?i)\W*({_MEAN})", label))
        is_misshapen = self.has_gaps or self.is_label_among_numbers
        if self.is_category and not self.has_gaps and self.agreement < 1 and self.proofs < 2:
            return Verdict.DOUBTFUL if says_mean and found["fraction"] else Verdict.CASE
        if self.agreement == 1 and (self.proofs or self.is_label_among_numbers):
            return Verdict.SUMMARY
        # Numbers that a case could have too.
        if self.agreement == 1 and (says_mean or re.match(TOTAL, label)):
            if numbers > 1 and (says_mean or self.has_gaps):
                return Verdict.SUMMARY
            if self.has_gaps:
                return Verdict.DOUBTFUL
        if found["sum"] or (says_mean and found["mean"]):
            is_clear = self.agreement >= 0.5 and (self.rows >= _FEW_ROWS or self.proofs > 1)
            return Verdict.SUMMARY if is_clear else Verdict.DOUBTFUL
        # Means that are shown without decimals.
        if says_mean and found["near"] + found["agrees"] == numbers and (is_misshapen or numbers > 3):
            return Verdict.SUMMARY if self.is_label_among_numbers else Verdict.DOUBTFUL
        is_odd = found["fraction"] or found["large"] > max(1, numbers / 2) or found["large"] == numbers
        is_named = re.fullmatch(rf"(?i)\W*({_ONLY_SUMMARY})\W*", label)
        return Verdict.DOUBTFUL if self.is_label_among_numbers or is_odd or is_named else Verdict.CASE


@dataclass
class Sums:
    """What the numbers of some rows come to, by the column's position."""

    columns: dict[int, _Column] = field(default_factory=dict)

    def copy(self) -> "Sums":
        return Sums(dict(self.columns))

    def add(self, row: Mapping[int, WrittenNumber]) -> None:
        for position, number in row.items():
            value = number.value
            nonzero, fractions = int(value != 0), int(not value.is_integer())
            self._add(position, _Column(1, value, lowest=value, highest=value, nonzero=nonzero, fractions=fractions))

    def add_frame(self, numbers: pl.DataFrame) -> None:
        for position, series in enumerate(numbers):
            if len(values := series.drop_nulls().to_numpy()):
                self._add(position, _Column.of(values))

    def _add(self, position: int, column: _Column) -> None:
        self.columns[position] = self.columns.get(position, _Column()) + column

    def are_extremes(self, row: Mapping[int, WrittenNumber], end: End) -> bool:
        """Whether each number of a row is the lowest, or each the highest, of a column of enough rows."""
        columns = [(self.columns.get(j, _Column()), number) for j, number in row.items()]
        return bool(row) and all(
            column.count >= _FEW_ROWS and number.is_rounded(getattr(column, end)) for column, number in columns
        )

    def judge(
        self,
        row: Mapping[int, WrittenNumber],
        label: str,
        filled: Mapping[int, str],
        *,
        usual: Collection[int],
        is_category: bool,
    ) -> Verdict:
        """What a row below these is, from its numbers, its label, and the cells that it and a `usual` case fill."""
        found = Counter(self.columns[j].relation(number) for j, number in row.items() if j in self.columns)
        evidence = _Evidence(
            found=found,
            rows=max((column.count for column in self.columns.values()), default=0),
            cells=len(filled),
            has_gaps=any(j not in filled for j in usual),
            is_category=is_category,
            is_label_among_numbers=any(text == label and j in self.columns for j, text in filled.items()),
        )
        return evidence.with_label(label) if label else evidence.without_label()

    def are_larger_than_usual(self, whole: "Sums") -> bool:
        """Whether, in half of their columns, these rows among the whole's have about twice the others' mean or more."""
        larger = 0
        for position, part in self.columns.items():
            column = whole.columns[position]
            others = column.count - part.count
            if others and abs(part.total) / part.count > _NEARLY_TWICE * abs(column.total - part.total) / others:
                larger += 1
        return larger > 0 and 2 * larger >= len(self.columns)

    def columns_that_sum(self, whole: "Sums") -> int:
        """In how many columns these rows, which are among the whole's, total the others: once, or at several levels."""
        matches = telling = 0
        for position, part in self.columns.items():
            column = whole.columns[position]
            rest = column.total - part.total
            is_sum = any(math.isclose(part.total, levels * rest, rel_tol=1e-4) for levels in (1, 2, 3))
            if rest and is_sum and column.count - part.count >= _FEW_ROWS:
                matches += 1
                if column.nonzero > 2 * part.count:
                    telling += 1
        # Where totals are as many as the cases, as in a table with both margins, one column may agree by chance.
        found = matches if matches == len(self.columns) > 1 else telling
        return found if 2 * found >= len(self.columns) else 0
