"""The columns that tables of effects share: which point of a grid a row is for, and whether it is an extrapolation."""

from collections.abc import Iterable

from ogive.analysis.effects.reference_grid import ReferenceGrid
from ogive.analysis.inference.coefficients import distinct_names
from ogive.common.effect_measures import EFFECT_MEASURES
from ogive.common.table import user_column
from ogive.common.vocabulary import Shown
from ogive.fitting.equation import Equation

_RESULT_COLUMNS = (
    *("term", "outcome", "contrast", "comparison", "estimate", "std_error", "statistic", "p_value", "p_holm"),
    *("conf_low", "conf_high", "percent_change", "extrapolation", "df"),
    *(measure.column for measure in EFFECT_MEASURES),
)


def _names(grid: ReferenceGrid) -> list[str]:
    return distinct_names([axis.name for axis in grid.axes], _RESULT_COLUMNS)


def grid_columns(grid: ReferenceGrid, positions: Iterable[int]) -> dict[str, list[str | float]]:
    """The grid's columns, under names that do not clash with the results'."""
    return dict(zip(_names(grid), grid.columns(positions).values()))


def grid_display(equation: Equation, grid: ReferenceGrid) -> dict[str, Shown | None]:
    """How those columns are shown."""
    return {name: user_column(equation.label(axis.name)) for name, axis in zip(_names(grid), grid.axes)}


def extrapolation_display(marks: Iterable[bool]) -> tuple[dict[str, Shown | None], str]:
    """The column and the note that mark values outside the observed range, if there are any."""
    if not any(marks):
        return {}, ""
    return {"extrapolation": Shown("Extrapolated")}, "Extrapolated: a value lies outside the range in the sample."
