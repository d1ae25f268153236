"""A block of the design matrix, and the three products that statistics need of it: Xb, X'r and X'WX.

Numbers are stored with one row per column of X, and factors as integer codes. Each panel says which
columns of X it fills; the position `width`, one past the last column, takes what belongs to none.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ogive.common.arrays import Floats, Ints
from ogive.formulas.encoding.panels import Coded, Dense, Joint, Panel, joined

# Up to this many cells, a matrix product beats counting by code once several vectors share the work.
_FEW_CELLS = 12


@dataclass(frozen=True)
class Matrix:
    """A `rows` by `width` matrix."""

    panels: tuple[Panel, ...]
    rows: int
    width: int

    @cached_property
    def _joined(self) -> list[Dense | Coded | Joint]:
        return joined(self.panels, self.rows)

    def times(self, coefficients: Floats) -> Floats:
        """Xb for each row b of `coefficients`, as one row each."""
        if not self.panels:
            return np.zeros((len(coefficients), self.rows))
        padded = np.zeros((len(coefficients), self.width + 1))
        padded[:, :-1] = coefficients
        products = (panel.times(padded.take(panel.columns, axis=1)) for panel in self._joined)
        result = next(products)
        for product in products:
            result += product
        return result

    def transposed(self, vectors: Floats) -> Floats:
        """X'r for each row r of `vectors`, as one row each."""
        result = np.zeros((len(vectors), self.width + 1))
        for panel in self._joined:
            result[:, panel.columns] += panel.transposed(vectors)
        return result[:, :-1]

    def grouped(self, vector: Floats, groups: Ints, count: int) -> Floats:
        """X'r within each of `count` groups of rows, as one row each."""
        # Stored column by column, as the panels' own results are, which makes placing them plain copies.
        result = np.zeros((self.width + 1, count))
        for panel in self.panels:
            for column, sums in zip(panel.columns.tolist(), panel.grouped(vector, groups, count).T):
                result[column] += sums
        return result[:-1].T

    def gram(self, weights: Floats) -> Floats:
        """X'WX."""
        result = np.zeros((self.width + 1, self.width + 1))
        for position, panel in enumerate(self._joined):
            own = panel.gram(weights)
            result[panel.columns if own.ndim == 1 else panel.columns[:, None], panel.columns] += own
            for other in self._joined[position + 1 :]:
                product = panel.crossed(other, weights)
                result[panel.columns[:, None], other.columns] += product
                result[other.columns[:, None], panel.columns] += product.T
        return result[:-1, :-1]

    def take(self, rows: slice | Ints) -> "Matrix":
        """Some of the rows."""
        count = len(range(self.rows)[rows]) if isinstance(rows, slice) else len(rows)
        return Matrix(tuple(panel.take(rows) for panel in self.panels), count, self.width)

    def select(self, columns: Ints) -> "Matrix":
        """The given columns in the given order, without copying any."""
        position = np.full(self.width + 1, len(columns))
        position[columns] = np.arange(len(columns))
        panels = (replace(panel, columns=position[panel.columns]) for panel in self.panels)
        return Matrix(tuple(panel for panel in panels if panel.columns.min() < len(columns)), self.rows, len(columns))

    def extended(self, values: Floats) -> "Matrix":
        """The matrix with each row of `values` added as a last column."""
        width = self.width + len(values)
        moved = (replace(old, columns=np.where(old.columns < self.width, old.columns, width)) for old in self.panels)
        return Matrix((*moved, Dense(np.arange(self.width, width), values)), self.rows, width)

    def replaced(self, columns: Ints, other: "Matrix") -> "Matrix":
        """The matrix with some columns taken from another, which is zero everywhere else."""
        position = np.arange(self.width + 1)
        position[columns] = self.width
        kept = (replace(panel, columns=position[panel.columns]) for panel in self.panels)
        return replace(self, panels=(*(panel for panel in kept if panel.columns.min() < self.width), *other.panels))

    def squared(self) -> "Matrix":
        """The square of every entry."""
        panels = (panel if panel.values is None else replace(panel, values=panel.values**2) for panel in self.panels)
        return replace(self, panels=tuple(panels))

    def fused(self, cells: int = _FEW_CELLS) -> "Matrix":
        """The same matrix with its numbers, and its factors of up to `cells` cells, in one panel."""
        large = [panel for panel in self.panels if isinstance(panel, Coded) and len(panel.columns) > cells]
        small = [panel.dense() for panel in self.panels if not any(panel is other for other in large)]
        if len(self.panels) == 1 or not small or (len(small) == 1 and any(small[0] is each for each in self.panels)):
            return self
        columns = np.concatenate([panel.columns for panel in small])
        values = np.concatenate([panel.values[panel.columns < self.width] for panel in small])
        return replace(self, panels=(Dense(columns[columns < self.width], values), *large))

    def to_array(self) -> Floats:
        """X' as plain numbers: one row per column."""
        result = np.zeros((self.width + 1, self.rows))
        for panel in self.panels:
            result[panel.columns] = panel.dense().values
        return result[:-1]
