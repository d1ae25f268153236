"""Values to hold predictors at: from what the user writes to settings of the cases' columns."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ogive.common import limits, numerals
from ogive.common.messages import listing, option, suggestion
from ogive.common.names import Names
from ogive.errors import DataError, OgiveError
from ogive.fitting.abilities import Ability
from ogive.fitting.equation import Equation
from ogive.formulas.encoding.cases import ROW, Cases
from ogive.formulas.encoding.columns import Column, as_number
from ogive.formulas.encoding.summaries import factor_columns
from ogive.formulas.encoding.variables import Factor
from ogive.formulas.syntax.tree import Name, is_call, unwrapped

# A value for each of some keys of the cases.
Setting = Mapping[str, float]
At = Mapping[str, object] | Sequence[str] | str | None

_SPREADS = {"sd": (-1, 0, 1), "1sd": (-1, 0, 1), "2sd": (-2, -1, 0, 1, 2)}
_WORDS = '"mean", "sd" (the mean and ±1 SD), "2sd", "mean+1sd", "min", "max" or "range"'


@dataclass(frozen=True)
class Axis:
    """Something that can be set: a column, or a factor computed from columns. A `factor` gives its levels."""

    name: str
    key: str
    meaning: Column
    factor: Factor | None = None

    def show(self, value: float) -> str:
        is_number = self.meaning.kind == "number" and not self.factor and not math.isnan(value)
        return numerals.brief(value) if is_number else self.meaning.show(value)

    def stored(self, value: float) -> str | float:
        """The value as a table holds it: a label if the level has one, and otherwise the number."""
        named = self.meaning.kind in ("text", "date") or (self.factor and self.meaning.is_factor)
        return self.meaning.show(value) if named else value


def axes(equation: Equation) -> dict[str, Axis]:
    """Everything that can be set, by name: the columns in order of first appearance, then computed factors."""
    encoder = equation.encoder
    found = {name: Axis(name, name, encoder.scope.columns[name]) for name in encoder.formula.predictors}
    for each in encoder.variables.values():
        if isinstance(each, Factor):
            name = each.column or each.name
            found[name] = Axis(name, each.key, each.meaning, each)
    return found


def find_axis(equation: Equation, name: object, purpose: str, as_factor: bool = False) -> Axis:
    """The axis of a name. With `as_factor`, a column that enters only through one cut or condition stands for that."""
    known = axes(equation)
    name = Names(known).spelling(name)
    if not isinstance(name, str) or name not in known:
        raise OgiveError(f'{purpose} names "{name}", which is not a predictor of the model. {suggestion(name, known)}')
    using = [each for each in equation.encoder.variables.values() if as_factor and name in each.node.columns]
    if len(using) == 1 and isinstance(using[0], Factor) and using[0].node.columns == (name,):
        return known[using[0].column or using[0].name]
    return known[name]


def names_in(given: object, purpose: str) -> list[str]:
    """The distinct names in an option that takes one or several."""
    names = [given] if isinstance(given, str) else () if given is None else given
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise OgiveError(f"{option(purpose)} takes the name of a predictor, or a list of names.")
    return list(dict.fromkeys(names))


def levels_of(equation: Equation, axis: Axis) -> tuple[float, ...] | None:
    """The levels of a factor or a 0/1 column, the reference first; None for a number."""
    if axis.factor:
        return axis.factor.levels
    if not equation.offers(Ability.SUMMARIES):
        return None
    summary = equation.summaries[axis.key]
    return summary.values if summary.is_indicator or axis.meaning.kind == "text" else None


def column_as_factor(equation: Equation, axis: Axis) -> Factor:
    """A column of few values as groups of cases, with a last group for any cases that lack it."""
    summary = equation.summaries[axis.key]
    levels = (*summary.values, math.nan) if summary.missing else summary.values
    return Factor(Name(axis.key), axis.name, axis.meaning, levels)


def resolve(equation: Equation, axis: Axis, given: object) -> list[float]:
    """The values that the user's words stand for."""
    several = isinstance(given, Iterable) and not isinstance(given, str) and getattr(given, "ndim", 1) > 0
    items = list(itertools.islice(given, limits.GRID_POINTS + 1)) if several else [given]  # type: ignore[call-overload]
    if len(items) > limits.GRID_POINTS:
        raise OgiveError(f"{axis.name} is given more than {limits.GRID_POINTS:,} values, the limit. Use fewer.")
    if not items:
        raise OgiveError(f"Give at least one value for {axis.name}.")
    return [value for item in items for value in _resolve_one(equation, axis, item)]


def _resolve_one(equation: Equation, axis: Axis, item: object) -> Sequence[float]:
    word = item.strip().lower().replace(" ", "").replace("−", "-") if isinstance(item, str) else None
    found = axis.meaning.find(item)
    if found is None and (item is None or word in ("levels", "all")):
        return levels_of(equation, axis) or equation.summaries[axis.key].values or _resolve_one(equation, axis, "range")
    if axis.factor:
        return [axis.factor.levels[axis.factor.position(item)]]
    if found is not None and math.isfinite(found):
        return [found]
    if isinstance(word, str) and axis.meaning.kind != "text" and as_number(word) is None:
        summary = equation.summaries[axis.key]
        word = re.sub(r"^(mean)?(±|\+/?-)", "", word)
        if word in ("min", "max", "range"):
            spread = np.linspace(summary.low, summary.high, 11).tolist()
            return {"min": spread[:1], "max": spread[-1:], "range": spread}[word]
        if word == "mean" or word in _SPREADS:
            return [summary.mean + step * summary.sd for step in _SPREADS.get(word, (0,))]
        if match := re.fullmatch(r"(?:mean)?([+-])([0-9]*\.?[0-9]+)?sd", word):
            return [summary.mean + float(match[1] + (match[2] or "1")) * summary.sd]
    if axis.meaning.kind in ("text", "date"):
        raise DataError(axis.meaning.unknown(item))
    raise OgiveError(f'{axis.name} cannot be set to "{item}". Give numbers, or {_WORDS}.')


@dataclass(frozen=True)
class ReferenceGrid:
    """Every combination of some values, the first axis varying slowest."""

    axes: tuple[Axis, ...]
    points: tuple[tuple[float, ...], ...]

    @classmethod
    def of(cls, equation: Equation, at: At, purpose: str = "at") -> "ReferenceGrid":
        """From a mapping of names to values. A name alone stands for its levels, or its mean and ±1 SD."""
        if not isinstance(at, Mapping | str | list | tuple | None):
            raise OgiveError(
                f"{option(purpose)} pairs predictors with values, as in {option(purpose, {'age': [40, 60]})}."
            )
        if isinstance(at, Mapping):
            at = Names(axes(equation)).keyed(at)
            chosen = [find_axis(equation, name, option(purpose)) for name in at]
        else:
            chosen = [find_axis(equation, name, option(purpose), as_factor=True) for name in names_in(at, purpose)]
        values = [
            resolve(equation, axis, at[axis.name]) if isinstance(at, Mapping) else usual_values(equation, axis)
            for axis in chosen
        ]
        return cls.of_levels(chosen, values, purpose)

    @classmethod
    def of_levels(cls, chosen: Sequence[Axis], values: Sequence[Sequence[float]], purpose: str) -> "ReferenceGrid":
        """From each axis's values."""
        if (size := math.prod(map(len, values))) > limits.GRID_POINTS:
            raise OgiveError(
                f"{option(purpose)} makes {size:,} combinations; the limit is {limits.GRID_POINTS:,}. Use fewer values."
            )
        return cls(tuple(chosen), tuple(itertools.product(*values)))

    @property
    def settings(self) -> list[dict[str, float]]:
        return [{axis.key: value for axis, value in zip(self.axes, point)} for point in self.points]

    def columns(self, positions: Iterable[int]) -> dict[str, list[str | float]]:
        """The table columns that say which point each row is for."""
        chosen = [self.points[position] for position in positions]
        return {axis.name: [axis.stored(point[place]) for point in chosen] for place, axis in enumerate(self.axes)}

    def describe(self, position: int) -> str:
        return ", ".join(f"{axis.name} = {axis.show(value)}" for axis, value in zip(self.axes, self.points[position]))


def usual_values(equation: Equation, axis: Axis) -> Sequence[float]:
    """A factor's levels, or a number's mean and one standard deviation either side, as far as its range allows."""
    if levels := levels_of(equation, axis):
        return levels
    summary = equation.summaries[axis.key]
    if 0 < len(summary.values) <= 2:
        return summary.values
    below, mean, above = resolve(equation, axis, "sd")
    # Round ends, fine enough to stay on their own side of the mean.
    room = min(summary.sd, mean - summary.low, summary.high - mean)
    if not room > 0:
        return [mean]
    low, high = inner_range(summary.low, summary.high, 1 - math.floor(math.log10(room)))
    return [below if below >= summary.low else low, mean, above if above <= summary.high else high]


def inner_range(low: float, high: float, digits: int) -> tuple[float, float]:
    """The roundest ends inside a range. The true ends are two individuals' own values, and are not shown."""
    scale = 10.0**digits
    return round(math.ceil(low * scale) / scale, digits), round(math.floor(high * scale) / scale, digits)


def extrapolates(equation: Equation, setting: Setting) -> bool:
    """Whether any value lies outside its column's range in the sample."""
    if not equation.offers(Ability.SUMMARIES):
        return False
    columns, summaries = equation.encoder.scope.columns, equation.summaries
    numbers = (key for key in setting if key in columns and columns[key].kind != "text")
    return any(setting[key] < summaries[key].low or setting[key] > summaries[key].high for key in numbers)


def typical(equation: Equation, apart: Iterable[str] = ()) -> dict[str, float]:
    """Each column at its mean, or if it is a factor or holds only 0 and 1, at its most common value."""
    taken, factors = set(apart), factor_columns(equation.encoder)
    summaries = {name: equation.summaries[name] for name in equation.encoder.formula.predictors if name not in taken}
    usual = {name: each.mode if name in factors or each.is_indicator else each.mean for name, each in summaries.items()}
    absent = (name for name, each in summaries.items() if each.missing > 1 / 2 and _is_only_tested(equation, name))
    return usual | dict.fromkeys(absent, math.nan)


def _is_only_tested(equation: Equation, name: str) -> bool:
    """Whether the model asks only if the column is missing."""
    formula = equation.encoder.formula
    using = (unwrapped(node, "factor") for node in formula.variables + formula.offsets if name in node.columns)
    return all(is_call(node, "is.na") for node in using)


def describe_setting(equation: Equation, setting: Setting) -> str:
    """A setting in words."""
    known = {axis.key: axis for axis in axes(equation).values()}
    return listing((f"{known[key].name} = {known[key].show(value)}" for key, value in setting.items()), most=20)


def as_cases(settings: Sequence[Setting]) -> Cases:
    """One imagined case for each setting. Their row number is 0."""
    values = {key: np.array([setting[key] for setting in settings]) for key in settings[0]}
    return Cases({**values, ROW: np.zeros(len(settings), np.int8)})
