"""The same model with more columns: the fits behind the tests of linearity and of the link."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ogive.common.arrays import Floats, Ints, Mask
from ogive.fitting.fit import Fit, variance_of
from ogive.fitting.sample.blocks import Block, BlockMaker
from ogive.fitting.solver.constrained import restricted_maxima
from ogive.fitting.solver.likelihood import Kernel
from ogive.fitting.solver.maximum import Maximum, Problem, maximise
from ogive.fitting.variance.covariance import Variance
from ogive.formulas.encoding.cases import Cases


@dataclass(frozen=True)
class Addition:
    """`values` gives `count` rows of numbers for a block. The `dropped` columns of the design make way for them."""

    values: Callable[[Block], Floats]
    count: int = 1
    dropped: Sequence[int] = ()

    def kept(self, width: int) -> Ints:
        return np.delete(np.arange(width), np.array(self.dropped, np.intp))

    def __call__(self, block: Block) -> Block:
        matrix = block.matrix.select(self.kept(block.matrix.width)) if self.dropped else block.matrix
        return replace(block, matrix=matrix.extended(self.values(block)))


@dataclass(frozen=True)
class Auxiliary:
    """The added parameters, which run one linear predictor after another, with their variance."""

    maximum: Maximum
    estimates: Floats
    variance: Variance
    identified: Mask

    def gain(self, fit: Fit) -> float:
        """Twice the rise in the log-likelihood; if penalised, under this larger model's penalty."""
        top = self.maximum
        if not top.problem.penalised or not self.identified.any():
            return max(2 * (top.value - fit.maximum.value), 0.0)
        (optimum,) = restricted_maxima(top, [top.lift[-len(self.estimates) :][self.identified]])
        return max(2 * (top.value - optimum.value), 0.0) if optimum.converged else np.nan


def extended(fit: Fit, addition: Addition) -> tuple[Problem, Floats]:
    """The problem with the addition, and the fit's estimates as a point in it."""
    kept, problem = addition.kept(fit.encoder.width), fit.maximum.problem
    layout = fit.family.extend(fit.layout.select(kept), addition.count)
    own = (fit.maximum.lift @ fit.maximum.parameters)[fit.layout.parameters(kept)]
    larger = replace(problem, blocks=problem.blocks.derive(addition), kernel=Kernel(fit.family, layout))
    return larger, np.r_[own, np.zeros(layout.size - len(own))]


def _make(maker: BlockMaker, addition: Addition, cases: Cases) -> Block:
    return addition(maker(cases))


def refit(fit: Fit, addition: Addition) -> Auxiliary:
    """Fit the model with the addition. This may raise SeparationError or ConvergenceError."""
    problem, start = extended(fit, addition)
    top, layout = maximise(problem, None if addition.dropped else start), problem.kernel.layout
    added = layout.parameters(range(layout.index.shape[1] - addition.count, layout.index.shape[1]))
    variance, _ = variance_of(fit.variance_method, fit.sample, partial(_make, fit.maker, addition), top)
    identified = np.isin(added, layout.parameters(top.basis.kept))
    return Auxiliary(top, top.lift[added] @ top.parameters, variance.of(top.lift[added]), identified)
