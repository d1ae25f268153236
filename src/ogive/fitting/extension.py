"""What a fit answers about columns that might be added to it."""

from dataclasses import dataclass

from ogive.common.arrays import Floats, Mask
from ogive.compute import Source
from ogive.fitting.sample.blocks import Block
from ogive.fitting.variance.covariance import Variance


@dataclass(frozen=True, kw_only=True)
class Extension:
    """The added parameters, which run one linear predictor after another."""

    estimates: Floats
    # Its root has no columns unless errors were asked for.
    variance: Variance
    identified: Mask
    # Twice the rise in the log-likelihood; if penalised, under the larger model's penalty.
    gain: float
    # The coefficients (m, columns) of the whole model, without the addition and with it.
    before: Floats
    after: Floats


@dataclass(frozen=True)
class AddedScores:
    """Some additions' whitened scores, and blocks whose columns are each case's part in them, side by side."""

    scores: list[Floats]
    by_case: Source[Block]
