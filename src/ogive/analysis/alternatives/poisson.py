"""The Poisson regression of a table's cells, even where empty cells put its maximum at infinity.

A cell with count y is one case of weight w = max(y, 1) and offset -log w, whose own count is min(y, 1).
"""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from ogive.analysis.alternatives.contingency import Contingency
from ogive.common.arrays import Floats, Ints, Mask, sums_by
from ogive.compute import MemorySource, Source
from ogive.errors import ConvergenceError
from ogive.fitting.basis import Basis, find_basis
from ogive.fitting.families.poisson_likelihood import PoissonLikelihood
from ogive.fitting.linalg import inverse_root
from ogive.fitting.regression import Regression, regress
from ogive.fitting.sample.blocks import TILE, Block
from ogive.formulas.encoding.cases import or_ones


@dataclass(frozen=True)
class TableDesign:
    """Some columns of a table's design matrix, and its counts."""

    whole: Block
    counts: Floats

    @classmethod
    def of(cls, cells: Contingency) -> "TableDesign":
        filled = (cells.counts > 0).astype(np.int8)
        return cls(Block(cells.cases, cells.encoder.matrix(cells.cases), filled), cells.counts)

    def select(self, columns: Ints) -> "TableDesign":
        return replace(self, whole=replace(self.whole, matrix=self.whole.matrix.select(columns)))

    def basis(self, cells: Mask) -> Basis:
        """Which columns the given cells can tell apart."""
        return find_basis(_blocks(self.whole, cells), cells.sum(), np.zeros(self.whole.matrix.width, bool), True)


def _blocks(whole: Block, cells: Mask) -> Source[Block]:
    rows = np.flatnonzero(cells)
    return MemorySource([whole.take(rows[start : start + TILE]) for start in range(0, len(rows), TILE)])


def _support(design: TableDesign) -> Mask:
    """The cells whose fitted count stays above 0 (Fienberg and Rinaldo 2012).

    The others are empty cells that some direction lowers, while it moves no filled cell and raises no empty one.
    """
    filled = design.counts > 0
    if filled.all() or not len(unseen := design.basis(filled).dependencies):
        return np.ones_like(filled)
    from scipy import optimize, sparse

    empty = design.whole.matrix.take(np.flatnonzero(~filled))
    # The cells of one empty margin all move alike, so two random directions find the few kinds there are.
    marks = empty.times(np.random.default_rng(0).standard_normal((2, len(unseen))) @ unseen).round(9)
    _, first, kind = np.unique(marks[0] + 1j * marks[1], return_index=True, return_inverse=True)
    pieces = (empty.take(rows).times(unseen).T for rows in np.array_split(first, -(-len(first) // 1000)))
    moves = sparse.vstack([sparse.csr_array(np.where(np.abs(piece) > 1e-11, piece, 0)) for piece in pieces])
    answer = optimize.linprog(
        np.r_[np.zeros(len(unseen)), -np.ones(len(first))],
        cast(Any, sparse.hstack([moves, sparse.eye_array(len(first))])),
        np.zeros(len(first)),
        bounds=[(None, None)] * len(unseen) + [(0, 1)] * len(first),
    )
    if answer.x is None:
        raise ConvergenceError("The table is too sparse to tell which estimates exist. Merge levels or drop terms.")
    support = filled.copy()
    support[~filled] = answer.x[len(unseen) :][kind] < 0.5
    return support


@dataclass(frozen=True)
class TableFit:
    """A maximum over the cells of the `support`, in the columns that `basis` keeps. The other cells are fitted as 0."""

    design: TableDesign
    support: Mask
    basis: Basis
    regression: Regression

    @property
    def rank(self) -> int:
        return len(self.basis.kept)

    @property
    def df(self) -> int:
        return int(self.support.sum()) - self.rank

    @property
    def deviance(self) -> float:
        return max(-2 * self.regression.log_likelihood, 0.0) if self.df else 0.0

    @property
    def estimates(self) -> Floats:
        return self.basis.transform @ self.regression.estimates

    @property
    def root(self) -> Floats:
        return self.basis.transform @ self.regression.root

    def expected(self) -> Floats:
        """Each cell's fitted count."""
        eta = self.design.whole.matrix.times(self.estimates[None])[0]
        return np.exp(eta, where=self.support, out=np.zeros_like(eta)) if self.df else self.design.counts


def _normal_equations(block: Block) -> tuple[Floats, Floats]:
    counts = or_ones(block.weight, len(block)) * block.outcome + 0.5
    return block.matrix.gram(counts), block.matrix.transposed((counts * np.log(counts))[None])[0]


def fit_table(design: TableDesign) -> TableFit:
    """The maximum-likelihood fit, extended to fitted counts of 0."""
    support, weight = _support(design), np.maximum(design.counts, 1)
    basis = design.basis(support)
    blocks = _blocks(replace(design.whole, weight=weight, offset=-np.log(weight)), support).derive(basis)
    # Weighted least squares on the log counts starts the search close to the maximum.
    products, sums = blocks.total(_normal_equations)
    start = np.zeros(len(sums)) if (root := inverse_root(products)) is None else root @ (sums @ root)
    totals = sums_by(design.whole.outcome[support], weight[support], 2)
    found = regress(PoissonLikelihood(), blocks, shape=(int(support.sum()), len(start)), totals=totals, start=start)
    return TableFit(design, support, basis, found)
