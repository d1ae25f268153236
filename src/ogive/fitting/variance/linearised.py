"""The design variance of quantities that vary with the sample in two ways: through the estimates, and directly.

An average prediction is one: another sample would give other coefficients, and other cases to average over.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ogive.common.arrays import Floats
from ogive.fitting.families.parameter_layout import Layout
from ogive.fitting.sample.blocks import Block
from ogive.fitting.sample.survey import Survey
from ogive.fitting.variance.cluster_shares import ALONE, ClusterShares
from ogive.fitting.variance.sandwich import (
    Scores,
    as_columns,
    between_clusters,
    cluster_totals,
    score_variance,
    unit_slopes,
)

# A block to one row for each quantity, with a value for each case.
ByCase = Callable[[Block], Floats]


@dataclass(frozen=True)
class Quantities:
    """`gradients` are whitened. `direct` is what a case of weight 1 adds by itself, and `members` marks the cases
    that each quantity is an average of."""

    gradients: Floats
    direct: ByCase
    members: ByCase


@dataclass(frozen=True)
class Linearised:
    """The covariance. Under CR2, also the part of each variance that is direct, and that part's own df."""

    covariance: Floats
    direct_part: Floats | None = None
    direct_df: Floats | None = None


def _columns(values: ByCase, block: Block) -> Block:
    return as_columns(block, values(block))


def _influences(scores: Scores, quantities: Quantities, block: Block) -> Floats:
    directions = scores.layout.expand(quantities.gradients @ scores.bread.T)
    moves = replace(block, offset=None).predictors(directions)
    return quantities.direct(block) + np.einsum("kan,an->kn", moves, scores.slopes(block))


def linearise(scores: Scores, survey: Survey, shares: ClusterShares | None, quantities: Quantities) -> Linearised:
    """The covariance of the quantities under the design."""
    layout = Layout.separate(1, len(quantities.gradients))
    if not survey.is_clustered:
        blocks = scores.blocks.lazily(partial(_columns, partial(_influences, scores.bare, quantities)))
        return Linearised(score_variance(blocks, layout, unit_slopes, survey))

    def by_cluster(values: ByCase) -> Floats:
        return cluster_totals(scores.blocks.lazily(partial(_columns, values)), layout, unit_slopes, survey)

    direct, whitened = by_cluster(quantities.direct), scores.by_cluster(survey)
    if shares is None or not survey.small_sample:
        return Linearised(between_clusters(direct + whitened @ quantities.gradients.T, survey))
    # To CR2 the direct part is a mean, in which a cluster's share is that of its cases.
    sizes = by_cluster(quantities.members)
    sizes /= sizes.sum(axis=0)
    sizes[sizes > ALONE] = 0
    direct /= np.sqrt(1 - sizes)
    indirect = shares.corrected(whitened) @ quantities.gradients.T
    spills, totals = sizes**2 / (1 - sizes), direct + indirect
    direct_squares, indirect_squares = (direct**2).sum(axis=0), (indirect**2).sum(axis=0)
    with np.errstate(all="ignore"):
        return Linearised(
            covariance=totals.T @ totals,
            direct_part=direct_squares / (direct_squares + indirect_squares),
            direct_df=1 / ((sizes**2 - spills**2).sum(axis=0) + spills.sum(axis=0) ** 2),
        )
