"""The variance of least squares on independent cases: HC1, or HC2 with its df where a few cases dominate."""

from functools import partial

import numpy as np

from ogive.common.arrays import Floats
from ogive.fitting.fit_options import Options
from ogive.fitting.products import predictor_variances
from ogive.fitting.sample.blocks import Block
from ogive.fitting.sample.survey import Survey
from ogive.fitting.variance.cluster_shares import ALONE, ClusterShares, pooled_shares
from ogive.fitting.variance.covariance import Clustering, Variance
from ogive.fitting.variance.methods import VarianceMethod
from ogive.fitting.variance.sandwich import Scores, sandwich_root
from ogive.formulas.encoding.cases import or_ones

# HC1's test of a coefficient rejects too often once that rests, in effect, on fewer cases than this.
_FEW_CASES = 15
# So many cases of high leverage, with so many numbers in their shares, are taken one by one.
_MOST_CASES, _MOST_NUMBERS = 300, 5_000_000


def _sums(scores: Scores, block: Block) -> tuple[Floats, Floats, float]:
    """The sandwich's meat, each coefficient's sum of fourth powers of the cases' weights in it, and the cases."""
    covariance, fourth_powers = scores.bread @ scores.bread.T, np.zeros(len(scores.bread))
    for tile in block.tiles(len(covariance) or 1):
        squares = tile.matrix.times(covariance) ** 2
        fourth_powers += tile.sum(squares * squares)
    meat = block.matrix.gram(block.weighted(scores.slopes(block)[0] ** 2))
    return meat, fourth_powers, float(or_ones(block.weight, len(block)).sum())


def _leverages(scores: Scores, block: Block) -> Floats:
    return predictor_variances(scores.layout, block, scores.bread)[0, 0]


def _corrected_meat(scores: Scores, block: Block) -> Floats:
    leverages = _leverages(scores, block)
    return block.matrix.gram(
        block.weighted(scores.slopes(block)[0] ** 2 / np.where(leverages > ALONE, 1, 1 - leverages))
    )


def _highest(scores: Scores, most: int, block: Block) -> Floats:
    """The cases of highest leverage: each one's count, and then its whitened row of the design."""
    rows = np.argsort(-_leverages(scores, block), kind="stable")[:most]
    return np.column_stack([or_ones(block.weight, len(block))[rows], block.matrix.take(rows).times(scores.bread.T).T])


def _clustering(scores: Scores, cases: float) -> Clustering:
    """Each case as a cluster of its own."""
    most = min(_MOST_CASES, _MOST_NUMBERS // len(scores.bread) ** 2)
    found = np.concatenate(list(scores.blocks.map(partial(_highest, scores.bare, most))))
    found = found[np.argsort(-(found[:, 1:] ** 2).sum(axis=1), kind="stable")[:most]]
    counts, rows = found[:, 0], found[:, 1:]
    shares, confined = pooled_shares(rows[:, :, None] * rows[:, None], counts, cases - counts.sum())
    return Clustering(scores.bread, confined, shares)


class UnequalVariances(VarianceMethod):
    """HC1, with t and F on the residual df."""

    called = "a robust variance"
    kind = "robust (HC1)"
    test_prefix = "robust (HC1) "

    def __init__(self, small_sample: bool = True) -> None:
        self._small_sample = small_sample

    def estimate(self, scores: Scores, survey: Survey | None) -> tuple[Variance, ClusterShares | None]:
        meat, fourth_powers, cases = scores.blocks.total(partial(_sums, scores.bare))
        left = round(cases) - len(scores.bread)
        effective = (scores.bread**2).sum(axis=1) ** 2 / fourth_powers
        if self._small_sample and effective.min(initial=np.inf) < _FEW_CASES:
            meat = scores.blocks.total(partial(_corrected_meat, scores.bare))
            return Variance(sandwich_root(scores.bread, meat), left, _clustering(scores, cases)), None
        return Variance(sandwich_root(scores.bread, meat * cases / max(left, 1)), left, adjusts_f=False), None

    def sentence(self, estimation: str, options: Options, survey: Survey | None, df: int | None) -> str:
        return f"{estimation}, with {self.kind} standard errors."

    def as_used(self, variance: Variance) -> VarianceMethod:
        return _LeverageCorrected() if variance.is_corrected else self


class _LeverageCorrected(UnequalVariances):
    kind = "robust (HC2)"
    test_prefix = "robust (HC2) "
