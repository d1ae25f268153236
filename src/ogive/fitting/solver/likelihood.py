"""The log-likelihood and its derivatives, as sums over blocks, for many parameter vectors in one pass."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import partial, reduce
from typing import Any, ClassVar

import numpy as np

from ogive.common.arrays import Floats
from ogive.compute import Source
from ogive.compute.source import add
from ogive.fitting.families import Family, Weights
from ogive.fitting.families.parameter_layout import Layout
from ogive.fitting.sample.blocks import Block
from ogive.formulas.encoding.matrix import Matrix
from ogive.formulas.encoding.panels import Coded

_VECTORS_PER_PRODUCT = 48


class Need(Enum):
    """How much to compute besides the value and the gradient."""

    GRADIENT = auto()
    CURVATURE = auto()
    INFORMATION = auto()


@dataclass(frozen=True)
class Request:
    """A point at which to evaluate."""

    parameters: Floats
    need: Need = Need.GRADIENT


@dataclass(frozen=True)
class Evaluation:
    """The objective at a point. `matrix` is minus its second derivatives, or the information, if asked for."""

    value: float
    gradient: Floats
    matrix: Floats | None = None


@dataclass(frozen=True)
class Kernel:
    """The arithmetic of one block. It holds no data, so it is cheap to send to where the blocks are."""

    family: Family
    layout: Layout

    def scores(self, block: Block, parameters: Floats) -> tuple[Floats, Floats]:
        """The value and gradient for each row of `parameters`."""
        coefficients = self.layout.expand(parameters)
        vectors, equations, width = coefficients.shape

        def sums(tile: Block) -> tuple[Floats, Floats]:
            log_p, slope = self.family.score(tile.predictors(coefficients), tile.outcome)
            return tile.sum(log_p), tile.matrix.transposed(tile.weighted(slope).reshape(vectors * equations, -1))

        values, gradients = reduce(add, map(sums, block.tiles(vectors * equations)))
        return values, self.layout.contract(gradients.reshape(vectors, equations, width))

    def gram(self, block: Block, weights: Weights) -> Floats:
        """X'WX in the parameters."""
        if 2 * np.count_nonzero(self.layout.shared) > len(self.layout.shared):
            return self._parallel_gram(block, weights)
        return self.layout.assemble({pair: block.matrix.gram(block.weighted(each)) for pair, each in weights.items()})

    def _parallel_gram(self, block: Block, weights: Weights) -> Floats:
        """The shared slopes need one product with the summed weights, however many linear predictors there are."""
        layout, matrix = self.layout, block.matrix
        shared, free = np.flatnonzero(layout.shared), np.flatnonzero(~layout.shared)
        own = matrix.times(np.eye(matrix.width)[free]) * layout.sign[free, None]
        result, sums = np.zeros((layout.size, layout.size)), np.zeros((len(layout.index), len(block)))
        for (a, b), each in weights.items():
            weighted = block.weighted(each)
            product = (own * weighted) @ own.T
            for first, second in {(a, b), (b, a)}:
                sums[first] += weighted
                result[layout.index[first, free, None], layout.index[second, free]] = product
        slopes, others = layout.index[0, shared], layout.index[:, free].ravel()
        crossed = matrix.transposed((sums[:, None] * own).reshape(-1, len(block)))[:, shared]
        result[others[:, None], slopes], result[slopes[:, None], others] = crossed, crossed.T
        result[slopes[:, None], slopes] = matrix.gram(sums.sum(axis=0))[shared[:, None], shared]
        return result

    def exact(self, block: Block, request: Request) -> tuple[Floats, Floats, Floats]:
        """The value, the gradient and the matrix that the request asks for."""
        eta = block.predictors(self.layout.expand(request.parameters))
        log_p, slope = self.family.score(eta, block.outcome)
        second = self.family.curvature if request.need is Need.CURVATURE else self.family.information
        gradient = self.layout.contract(block.matrix.transposed(block.weighted(slope)))
        return block.sum(log_p), gradient, self.gram(block, second(eta, block.outcome, slope))

    def variances(self, block: Block, root: Floats) -> Floats:
        """The covariance of each case's linear predictors, (m, m, cases), given a root of the parameters'."""
        coefficients, apart = _set_apart(block.matrix, self.layout.expand(root.T))
        count, equations, width = coefficients.shape
        flat = coefficients.reshape(count * equations, width)
        spreads = (
            tile.matrix.times(flat).reshape(count, equations, len(tile)) for tile in block.tiles(count * equations or 1)
        )
        return np.concatenate([np.einsum("kan,kbn->abn", each, each) for each in spreads], axis=-1) + apart

    def __call__(self, block: Block, batches: Sequence[Floats], exact: Sequence[Request]) -> tuple[list[Any], ...]:
        block = block.fused() if len(exact) > 3 else block
        # A trial step may overflow; the solver sees a value that is not finite, and steps back.
        with np.errstate(all="ignore"):
            return [self.scores(block, batch) for batch in batches], [self.exact(block, each) for each in exact]


def _set_apart(matrix: Matrix, root: Floats) -> tuple[Floats, Floats | float]:
    """A shorter root (count, m, columns), and the variance that it leaves out.

    Once rotated so that the other columns load only on its first few rows, the rest of a root adds one constant
    for each level of a large factor.
    """
    coded = (panel for panel in matrix.panels if isinstance(panel, Coded))
    factor = max(coded, key=lambda panel: len(panel.columns), default=None)
    count, equations, width = root.shape
    if factor is None or len(factor.columns) < max(2 * width // 3, 40) or matrix.rows < count:
        return root, 0.0
    own = np.isin(np.arange(width), factor.columns)
    rotation = np.linalg.qr(root[..., ~own].reshape(count, -1))[0]
    shorter = np.tensordot(rotation.T, root, 1)
    rest = (root - np.tensordot(rotation, shorter, 1)) * own
    by_level = np.einsum("kaj,kbj->abj", rest, rest).reshape(-1, width)
    return shorter, replace(matrix, panels=(factor,)).squared().times(by_level).reshape(equations, equations, -1)


@dataclass(frozen=True)
class Likelihood:
    """A family's log-likelihood over a source of blocks with `rows` rows in all."""

    blocks: Source[Block] = field(repr=False)
    kernel: Kernel
    rows: int

    # Whether an evaluation's matrix is the true curvature, rather than a guide to it.
    true_curvature: ClassVar[bool] = True

    def evaluate(self, requests: Sequence[Request]) -> list[Evaluation]:
        """One pass that serves every request."""
        quick = [each.parameters for each in requests if each.need is Need.GRADIENT]
        exact = [each for each in requests if each.need is not Need.GRADIENT]
        batches = np.array_split(np.array(quick), -(-len(quick) // _VECTORS_PER_PRODUCT)) if quick else []
        with np.errstate(all="ignore"):
            scores, matrices = self.blocks.total(partial(self.kernel, batches=batches, exact=exact))
        plain = (pair for batch in scores for pair in zip(*batch))
        full = iter(matrices)
        found = (next(plain if each.need is Need.GRADIENT else full) for each in requests)
        return [Evaluation(float(value), *rest) for value, *rest in found]
