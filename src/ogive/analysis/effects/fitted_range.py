"""Predictions that cannot be probabilities, which a link without bounds can give."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from ogive.common.arrays import Floats
from ogive.common.messages import counted
from ogive.fitting.families import Link
from ogive.fitting.fit import Fit
from ogive.fitting.sample.blocks import Block
from ogive.formulas.encoding.cases import or_ones

# A group with only one outcome has a fitted value of 0 or 1 give or take rounding, which is not impossible.
_ROUNDING = 1e-10


@dataclass(frozen=True)
class FittedRange:
    """How many cases have an impossible fitted probability, and the lowest and highest of all."""

    outside_unit_interval: int
    lowest_fitted: float
    highest_fitted: float


def _block_range(link: Link, coefficients: Floats, block: Block) -> FittedRange:
    p = link.probability(block.predictors(coefficients)[0])
    outside = (p < -_ROUNDING) | is_above_one(p)
    return FittedRange(round(outside @ or_ones(block.cases.count, len(block))), p.min(), p.max())


def fitted_range(fit: Fit) -> FittedRange:
    """The range of a binary model's fitted values in its own sample."""
    found = list(fit.blocks.map(partial(_block_range, fit.family.link, fit.working.coefficients)))
    return FittedRange(
        sum(each.outside_unit_interval for each in found),
        min(each.lowest_fitted for each in found),
        max(each.highest_fitted for each in found),
    )


def is_above_one(probabilities: Any) -> Any:
    """Whether a predicted probability is impossibly high, for an array or a polars expression of them."""
    return probabilities > 1 + _ROUNDING


def above_one_note(count: int) -> str:
    """The warning for so many predictions above 1; nothing for none."""
    if not count:
        return ""
    verb = "is" if count == 1 else "are"
    return f"{counted(count, 'prediction')} {verb} above 1, which no probability can be: the model does not hold there."
