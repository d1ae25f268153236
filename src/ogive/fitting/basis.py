"""The columns that the solver works in: the design's own, less the redundant, with the nearly redundant purified.

Calendar year and its square differ from a straight line by one part in a million, and X'WX squares that.
Such a column is replaced by its residual on the earlier ones, computed from the rows rather than from X'WX,
which is also what tells a small residual from none. Well-conditioned designs are left exactly as they are.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ogive.common.arrays import Floats, Ints, Mask
from ogive.compute import Source
from ogive.errors import ConvergenceError
from ogive.fitting.linalg import inflation, inverse_root
from ogive.fitting.sample.blocks import Block
from ogive.formulas.encoding.cases import or_ones

# A column is purified if it would magnify rounding errors more than this.
_MOST_INFLATION = 1e6
# A residual is nothing if it is this small beside the column's spread (R's tolerance), or beside what cancelled.
_OF_SPREAD, _OF_ROUNDING = 1e-11, 1e-14


@dataclass(frozen=True)
class Basis:
    """The solver's columns are X @ `transform`, one for each `kept` column of X.

    Each row v of `dependencies` has Xv = 0 throughout the sample, scaled so that its terms are of size 1
    for a typical case. It expresses the redundant column at the same position in `redundant`.
    """

    kept: Ints
    transform: Floats
    redundant: Ints
    dependencies: Floats

    @classmethod
    def identity(cls, width: int) -> "Basis":
        return cls(np.arange(width), np.eye(width), np.zeros(0, np.intp), np.zeros((0, width)))

    @cached_property
    def _changed(self) -> Mask:
        return np.count_nonzero(self.transform, axis=0) > 1

    @cached_property
    def is_identity(self) -> bool:
        return not len(self.redundant) and not self._changed.any()

    def __call__(self, block: Block) -> Block:
        """The block in the solver's columns."""
        if self.is_identity:
            return block
        matrix, columns = block.matrix, self.kept.copy()
        if self._changed.any():
            columns[self._changed] = matrix.width + np.arange(self._changed.sum())
            matrix = matrix.extended(matrix.times(self.transform[:, self._changed].T))
        return replace(block, matrix=matrix.select(columns))


def gram(block: Block) -> Floats:
    """X'X with the cases' weights."""
    return block.matrix.gram(or_ones(block.weight, len(block)))


def is_well_conditioned(matrix: Floats) -> bool:
    """Whether a Gram matrix can be inverted with digits to spare."""
    root = inverse_root(matrix)
    return root is not None and inflation(matrix, root) < _MOST_INFLATION


def find_basis(blocks: Source[Block], total_weight: float, last: Mask, intercept: bool) -> Basis:
    """The basis of a design. Columns marked `last` are never used to purify those that are not."""
    products = blocks.total(gram)
    basis = Basis.identity(len(products))
    if is_well_conditioned(products):
        return basis
    squares = products.diagonal().copy()
    norms = np.sqrt(squares)
    spreads = np.sqrt(np.maximum(squares - products[0] ** 2 / squares[0], 0)) if intercept else norms
    for _ in range(len(products) + 10):
        weak, combinations = _weak_columns(products, np.argsort(last[basis.kept], kind="stable"))
        if not len(weak):
            return basis
        candidates = combinations @ basis.transform.T
        residuals = np.sqrt(blocks.total(partial(_residual_squares, candidates)))
        cancelled = np.abs(candidates) @ norms
        null = residuals <= np.maximum(_OF_SPREAD * spreads[basis.kept[weak]], _OF_ROUNDING * cancelled)
        transform = basis.transform.copy()
        transform[:, weak] = candidates.T
        found = np.where(np.abs(candidates) * norms > 1e-10 * cancelled[:, None], candidates, 0)[null]
        found[np.arange(len(found)), basis.kept[weak[null]]] = 1
        sizes = np.where(cancelled[null] > 0, cancelled[null] / np.sqrt(total_weight), 1)
        basis = Basis(
            np.delete(basis.kept, weak[null]),
            np.delete(transform, weak[null], axis=1),
            np.r_[basis.redundant, basis.kept[weak[null]]],
            np.vstack([basis.dependencies, found / sizes[:, None]]),
        )
        if null.all():
            return basis
        products = blocks.total(partial(_gram_in, basis))
    raise ConvergenceError("The predictors are too nearly redundant to tell apart. Centre them, or remove some.")


def _gram_in(basis: Basis, block: Block) -> Floats:
    return gram(basis(block))


def _residual_squares(combinations: Floats, block: Block) -> Floats:
    return np.sum([tile.sum(tile.matrix.times(combinations) ** 2) for tile in block.tiles(len(combinations))], axis=0)


def _weak_columns(products: Floats, order: Ints) -> tuple[Ints, Floats]:
    """Gram-Schmidt in the given order: the columns that earlier sound ones nearly span, and their residuals."""
    norms = np.sqrt(products.diagonal())
    norms = np.where(norms > 0, norms, 1)
    unit = products / np.outer(norms, norms)
    sound, count = np.zeros_like(unit), 0
    weak, combinations = [], []
    for column in order:
        overlap = sound[:count] @ unit[column]
        residual = -overlap @ sound[:count]
        residual[column] += 1
        square = unit[column, column] - overlap @ overlap
        if square * _MOST_INFLATION > residual @ residual:
            sound[count], count = residual / np.sqrt(square), count + 1
        else:
            weak.append(column)
            combinations.append(residual * norms[column] / norms)
    return np.array(weak, np.intp), np.array(combinations)
