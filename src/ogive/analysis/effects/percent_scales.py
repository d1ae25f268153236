"""New data on the scale of the model, where one of the two has percentages: 47% may have become 0.47 or 47."""

from functools import partial, reduce
from operator import add

import numpy as np

from ogive.common.messages import quoted
from ogive.common.notes import Note
from ogive.errors import DataError
from ogive.fitting.abilities import Ability
from ogive.fitting.equation import Equation
from ogive.fitting.sample.partition import Part, Partition
from ogive.formulas.encoding.summaries import ColumnSummary, Moments

# Values are near a sample if they are within this factor of its ends.
_NEAR = 3
# So many values of the sample's usual size tell the scale, even if the other reading is in range too.
_ENOUGH_VALUES = 10
# A sample that reaches this is not of fractions.
_LARGEST_FRACTION = 10


def on_model_scale(equation: Equation, new: Partition) -> Partition:
    """The data with each column of percentages as the model had it."""
    factors, notes = {}, []
    for name in equation.encoder.formula.predictors:
        fitted, signed = equation.encoder.scope.columns[name].percent, name in new.metadata.percentages
        if not new.schema[name].is_numeric() or not (fitted or signed):
            continue
        if fitted and signed:
            factor = 100.0 if fitted == "points" else 1.0
        else:
            factor = _judged(equation, name, new, 0.01 if fitted == "fraction" else 100.0)
        if factor != 1:
            factors[name] = factor
            scale = "47% as 47" if factor > 1 else "47% as 0.47"
            notes.append(Note(f"{quoted(name)} was brought to the model's scale, which has {scale}.", column=name))
    return new.rescaled(factors, notes) if factors else new


def _moments(name: str, part: Part) -> Moments:
    values = part.load([name]).to_series().to_numpy().astype(float)
    return Moments.of(values[np.isfinite(values)], None)


def _judged(equation: Equation, name: str, new: Partition, other: float) -> float:
    """Whichever of 1 and the `other` factor brings the values to those of the sample."""
    values = reduce(add, new.parts.map(partial(_moments, name)))
    if not values.weight or values.low == values.high == 0:
        return 1.0
    signed = name in new.metadata.percentages
    if equation.offers(Ability.SUMMARIES):
        sample = equation.summaries[name]
        near = [factor for factor in (1.0, other) if _is_near(values, factor, sample)]
        if len(near) == 1:
            return near[0]
        # Where the sample reaches down to 0, the smaller reading is always in range.
        usual = [factor for factor in near if _is_usual(values, factor, sample)]
        if usual and values.weight >= _ENOUGH_VALUES:
            return usual[0]
        if near and signed and max(-sample.low, sample.high) >= _LARGEST_FRACTION:
            return other
        # Numbers that were typed in a program, or that are of the usual size, are in the model's units.
        if not signed and (1.0 in usual or not new.metadata.files):
            return 1.0
    here, there = ("has % signs", "had none") if signed else ("has no % signs", "had them")
    remedy = "as plain numbers on the model's scale" if signed else "with a % sign, as in 47%"
    raise DataError(
        f"Column {quoted(name)} in {new.metadata.name} {here}, but the model's {there}, and the values do not show "
        f"whether 47% is 0.47 or 47.",
        f"Write them {remedy}.",
    )


def _is_near(values: Moments, factor: float, sample: ColumnSummary) -> bool:
    low, high = min(sample.low * _NEAR, sample.low / _NEAR), max(sample.high * _NEAR, sample.high / _NEAR)
    return low <= values.mean * factor <= high and max(-values.low, values.high) * factor <= max(-low, high)


def _is_usual(values: Moments, factor: float, sample: ColumnSummary) -> bool:
    size = factor * np.sqrt(values.mean**2 + values.squares / values.weight)
    return bool(1 / _NEAR <= size / np.hypot(sample.mean, sample.sd) <= _NEAR)
