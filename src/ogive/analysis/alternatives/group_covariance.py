"""The arithmetic of linear discriminant analysis: group means and the covariance within groups."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy import linalg

from ogive.common.arrays import Floats, Ints, sums_by
from ogive.common.messages import counted, listing, option
from ogive.compute import MemorySource, Source
from ogive.errors import DataError
from ogive.fitting.basis import Basis, find_basis, gram
from ogive.fitting.linalg import inverse_root
from ogive.fitting.sample.analysis_sample import Sample
from ogive.fitting.sample.blocks import Block, BlockMaker
from ogive.formulas.encoding.cases import or_ones


@dataclass(frozen=True)
class GroupCovariance:
    """`means` is (groups, predictors). With R the triangular `root`, RR' is the inverse of the pooled covariance."""

    blocks: Source[Block]
    counts: Floats
    means: Floats
    root: Floats

    @property
    def df(self) -> int:
        """The degrees of freedom within groups."""
        return int(self.counts.sum()) - len(self.counts)

    @cached_property
    def grand_mean(self) -> Floats:
        return self.counts @ self.means / self.counts.sum()

    @cached_property
    def centres(self) -> Floats:
        """The means about the grand mean, in coordinates in which the pooled covariance is the identity."""
        return (self.means - self.grand_mean) @ self.root

    @cached_property
    def factor(self) -> Floats:
        """The F for which F'F is the pooled covariance."""
        return linalg.solve_triangular(self.root, np.eye(len(self.root)))

    @cached_property
    def sds(self) -> Floats:
        """The pooled standard deviations."""
        return np.linalg.norm(self.factor, axis=0)

    def canonical(self) -> tuple[Floats, Floats]:
        """The eigenvalues of W⁻¹B, and their directions in the coordinates of `centres`, one in each column."""
        _, sizes, directions = np.linalg.svd(self.centres * np.sqrt(self.counts / self.df)[:, None], False)
        count = min(len(self.counts) - 1, len(self.root))
        directions = directions[:count].T
        # A function's sign is arbitrary; this one scores the last group, the event, above the first.
        rising = (self.centres[-1] - self.centres[0]) @ directions >= 0
        return sizes[:count] ** 2, directions * np.where(rising, 1, -1)

    def logits(self, prior: Floats) -> Floats:
        """The coefficients, constant first, of each group's log posterior odds against the first group."""
        slopes = (self.centres[1:] - self.centres[0]) @ self.root.T
        midpoints = (self.means[1:] + self.means[0]) / 2
        return np.column_stack([np.log(prior[1:] / prior[0]) - np.vecdot(slopes, midpoints), slopes])

    def confusion(self, prior: Floats, cross_validated: bool) -> Ints:
        """Observed by predicted groups; if `cross_validated`, each case is judged by the rule of all the others."""
        judge = partial(_left_out, self._bare, prior) if cross_validated else partial(_posterior, self.logits(prior))
        return self.blocks.total(partial(_cross, judge, len(prior))).astype(np.int64)

    def scatters(self) -> Floats:
        """Each group's sums of squares and products, in the coordinates of `centres`."""
        return self.blocks.total(partial(_scatters, self._bare))

    def kurtosis(self) -> float:
        """Mardia's kurtosis within the groups, over that of a normal distribution."""
        width = len(self.root)
        return float(self.blocks.total(partial(_fourth_powers, self._bare)) / self.counts.sum() / (width * (width + 2)))

    @property
    def _bare(self) -> "GroupCovariance":
        """Without the data, which a worker should not be sent."""
        return replace(self, blocks=MemorySource([]))

    def residuals(self, block: Block) -> Floats:
        """Each case's distance from its group's mean, in the coordinates of `centres`: (predictors, cases)."""
        coefficients = np.column_stack([-self.grand_mean @ self.root, self.root.T])
        return block.matrix.times(coefficients) - self.centres.T[:, block.outcome]


def _cross(judge: Callable[[Block], Floats], size: int, block: Block) -> Floats:
    # With two groups a tie goes to the event, as a probability of exactly one half does elsewhere.
    scores = judge(block)
    predicted = scores[1] >= scores[0] - 1e-11 if size == 2 else scores.argmax(axis=0)
    return sums_by(block.outcome.astype(np.intp) * size + predicted, block.weight, size**2).reshape(size, size)


def _posterior(logits: Floats, block: Block) -> Floats:
    return np.vstack([np.zeros(len(block)), block.matrix.times(logits)])


def _left_out(groups: GroupCovariance, prior: Floats, block: Block) -> Floats:
    """Log posteriors with each case removed from its group's mean and from the covariance (Sherman-Morrison)."""
    residuals, own, cases = groups.residuals(block), block.outcome, np.arange(len(block))
    squares, along = np.einsum("pn,pn->n", residuals, residuals), groups.centres @ residuals
    gaps = ((groups.centres[:, None] - groups.centres) ** 2).sum(axis=-1)
    products = squares + along[own, cases] - along
    distances = 2 * products - squares + gaps[:, own]
    stretch = (groups.counts / (groups.counts - 1))[own]
    products[own, cases] *= stretch
    distances[own, cases] *= stretch**2
    share = stretch / groups.df
    # A case that alone varies in some direction leaves no variance there, which counts against all groups alike.
    distances += share * products**2 / np.maximum(1 - share * squares, 1e-8)
    return np.log(prior)[:, None] - 0.5 * distances * (groups.df - 1) / groups.df


def _scatters(groups: GroupCovariance, block: Block) -> Floats:
    rooted = groups.residuals(block) * np.sqrt(or_ones(block.weight, len(block)))
    return np.array([(own := rooted[:, block.outcome == level]) @ own.T for level in range(len(groups.counts))])


def _fourth_powers(groups: GroupCovariance, block: Block) -> Floats:
    return block.sum((groups.residuals(block) ** 2).sum(axis=0) ** 2)


def _with_indicators(size: int, block: Block) -> Block:
    """The block with a column for each group in the place of its intercept."""
    width, indicators = block.matrix.width, (block.outcome == np.arange(size)[:, None]).astype(float)
    return replace(block, matrix=block.matrix.extended(indicators).select(np.r_[width : width + size, 1:width]))


def _sums(size: int, basis: Basis, block: Block) -> tuple[Floats, Floats]:
    totals = block.matrix.grouped(or_ones(block.weight, len(block)), block.outcome, size)
    return totals[:, 1:], gram(basis(_with_indicators(size, block)))


def summarise_groups(sample: Sample) -> GroupCovariance:
    """The means, and the pooled covariance as that of the predictors' residuals on indicators of the groups."""
    counts, width = sample.outcome.counts, sample.encoder.width - 1
    size, df = len(counts), sample.n - len(counts)
    _check_sizes(sample, width, df)
    blocks = sample.patterns.derive(BlockMaker(sample.encoder, sample.outcome))
    basis = find_basis(blocks.derive(partial(_with_indicators, size)), sample.n, np.zeros(size + width, bool), False)
    if len(basis.redundant):
        raise DataError(_singular_message(sample, basis))
    totals, products = blocks.total(partial(_sums, size, basis))
    root = inverse_root(products)
    assert root is not None
    return GroupCovariance(
        blocks, counts, totals / counts[:, None], (basis.transform @ root)[size:, size:] * np.sqrt(df)
    )


def _check_sizes(sample: Sample, width: int, df: int) -> None:
    outcome = sample.outcome
    if single := [outcome.describe(level) for level in np.flatnonzero(outcome.counts == 1).tolist()]:
        raise DataError(
            f"Only one case has {listing(single, 'or')}, which is too few for a group.",
            f"Check it for a typing slip, merge it with another group, or leave it out with {option('where')}.",
        )
    if df < width:
        raise DataError(
            f"The within-group covariance is singular: {sample.n:,} cases in {len(outcome.counts)} groups can "
            f"support {counted(df, 'predictor column')} at most, and the formula has {width:,}. Use fewer predictors."
        )


def _singular_message(sample: Sample, basis: Basis) -> str:
    size, names, first = len(sample.outcome.counts), sample.encoder.names[1:], basis.redundant.argmin()
    dependency, own = basis.dependencies[first], names[basis.redundant[first] - size]
    others = [name for name, weight in zip(names, dependency[size:]) if weight and name != own]
    fault = f"is an exact combination of {listing(others)}" if others else "is constant"
    if np.ptp(dependency[:size]) > 1e-9 * np.abs(dependency[:size]).max():
        fault += f" within each group of {sample.outcome.name}, and so tells groups apart without error"
    more = f" The same goes for {counted(len(basis.redundant) - 1, 'more column')}." if len(basis.redundant) > 1 else ""
    return f"The within-group covariance is singular, because {own} {fault}. Remove it from the formula.{more}"
