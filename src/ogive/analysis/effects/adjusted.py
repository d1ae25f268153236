"""Adjusted predictions: the probability if everyone had the given values."""

import numpy as np

from ogive.analysis.effects.averages import average
from ogive.analysis.effects.grid_columns import extrapolation_display, grid_columns, grid_display
from ogive.analysis.effects.predict import Predictor, limits_note, make_predictor, outcome_names, rate_note, scale_name
from ogive.analysis.effects.reference_grid import At, ReferenceGrid, as_cases, describe_setting, extrapolates, typical
from ogive.analysis.effects.scales import to_link
from ogive.analysis.effects.scenarios import Groups, Scenario
from ogive.analysis.effects.uncertainty import Combinations, averaging_note, errors_and_degrees
from ogive.analysis.inference.variance_words import df_display
from ogive.common.arrays import Floats
from ogive.common.messages import choose, listing, option
from ogive.common.table import Table, frame_of
from ogive.common.vocabulary import Shown, interval
from ogive.errors import DataError, UnsupportedError
from ogive.fitting.abilities import Ability
from ogive.fitting.equation import Equation
from ogive.fitting.fit import Fit


def _averaged(fit: Fit, grid: ReferenceGrid, predictor: Predictor) -> dict[str, Floats]:
    if predictor.scale == "link":
        fit.require(
            Ability.LINK_SCALE, f"An average with {option('scale', 'link')}", f"Use {option('scale', 'logit')}."
        )
    scenarios = [Scenario(each) for each in grid.settings]
    found = average(fit, scenarios, Groups())
    if found.refusals:
        position = min(found.refusals)
        raise DataError(
            f"The model cannot predict {grid.describe(position)} for every case. {found.refusals[position]}"
        )
    shape = len(scenarios), len(fit.family.reported)
    each = Combinations.of(np.arange(len(scenarios))[:, None], np.ones((shape[0], 1, shape[1], 1)))
    errors, degrees = errors_and_degrees(fit, scenarios, Groups(), found, each)
    link_scale = to_link(fit.family, found.values[..., 0].T, errors.reshape(shape).T)
    return predictor.columns(*link_scale, None if degrees is None else degrees.reshape(shape).T)


def adjusted_predictions(equation: Equation, at: At, others: str, scale: str, conf_level: float) -> Table:
    """One prediction for each point of the grid, and each outcome."""
    predictor, grid = make_predictor(equation, scale, conf_level), ReferenceGrid.of(equation, at)
    settings = grid.settings
    unset = [name for name in equation.encoder.formula.predictors if name not in settings[0]]
    if choose("others", others, ("observed", "typical")) == "typical" or not unset:
        base = typical(equation, settings[0])
        columns = predictor(as_cases([base | each for each in settings]))
        notes = [f"The other predictors are held at {describe_setting(equation, base)}." if base else ""]
        notes.append(limits_note(equation, scale))
    elif isinstance(equation, Fit):
        columns = _averaged(equation, grid, predictor)
        weighted = ", with the sampling weights" if equation.options.sampling_weights else ""
        own = "values of the other predictors" if grid.axes else "values"
        notes = [f"Each case keeps its own {own}, and the probabilities are averaged{weighted}."]
        notes.append(f"{averaging_note(equation)}. {limits_note(equation, scale)}")
    else:
        remedy = f", or use {option('others', 'typical')}" if equation.root is not None else ""
        raise UnsupportedError(
            "Averaging over the sample needs the data, and a saved or published model holds none.",
            f"Give values for {listing(unset)} too{remedy}.",
        )
    outcomes = outcome_names(equation, scale)
    positions = np.repeat(np.arange(len(settings)), len(outcomes) or 1).tolist()
    keys = grid_columns(grid, positions)
    outside = [extrapolates(equation, each) for each in settings]
    marked, warning = extrapolation_display(outside)
    frame = {
        **keys,
        **({"outcome": outcomes * len(settings)} if outcomes else {}),
        **{name: values.T.ravel() for name, values in columns.items()},
        "extrapolation": [outside[position] for position in positions],
    }
    display = {"outcome": None, "estimate": Shown(scale_name(scale).capitalize()), "std_error": None}
    return Table(
        frame_of(frame),
        f"Adjusted {scale_name(scale)} of {equation.subject}",
        [*notes, warning, rate_note(equation), *equation.caveats],
        {**grid_display(equation, grid), **display, **df_display(equation), **interval(conf_level), **marked},
    )
