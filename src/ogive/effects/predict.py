"""Predictions for each case of the sample or of new data."""

from dataclasses import dataclass, fields
from functools import partial

import numpy as np
import polars as pl

from ogive.arrays import Array, Floats, Mask
from ogive.design.cases import Cases
from ogive.design.matrix import Matrix
from ogive.effects.new_data import Reading, open_columns, open_new
from ogive.effects.scales import SCALES, on_scale, to_link
from ogive.errors import DataError
from ogive.estimation.blocks import Block
from ogive.estimation.equation import Equation
from ogive.estimation.fit import crossing_message, require_data
from ogive.estimation.gather import case_frame, gather, identifiers, labelled
from ogive.estimation.likelihood import Kernel
from ogive.estimation.parts import Part
from ogive.inference.distributions import critical
from ogive.messages import choose, listing, option, row_list
from ogive.table import Table
from ogive.vocabulary import Shown, interval

# The most numbers in the derivatives of one run of cases.
_RUN_NUMBERS = 1 << 19


def bare(equation: Equation) -> Equation:
    """The equation without any data, which is all that a worker should be sent."""
    return (
        equation
        if type(equation) is Equation
        else Equation(*(getattr(equation, each.name) for each in fields(Equation)))
    )


def run_rows(equation: Equation) -> int:
    """How many cases to take at once, given that each has a derivative of every probability in every η."""
    return min(_RUN_NUMBERS // (len(equation.family.reported) * equation.family.equations), 32768)


def redundancy_reason(equation: Equation, matrix: Matrix, unknown: Mask) -> str:
    """Why the first of the `unknown` rows cannot be predicted, as the rest of a sentence about it."""
    misses = np.abs(matrix.take(np.flatnonzero(unknown)[:1]).times(equation.dependencies))[:, 0]
    *others, own = (equation.encoder.names[each] for each in np.flatnonzero(equation.dependencies[misses.argmax()]))
    if others:
        return f"depends on {own}, which the sample cannot tell apart from {listing(others)}"
    return f"depends on {own}, which the sample has no cases for"


def check_order(equation: Equation, eta: Floats, cases: Cases, name_rows: bool = True) -> None:
    """Refuse cumulative probabilities that cross."""
    if equation.options.nonproportional and (crossed := (np.diff(eta, axis=0) > 0).any(axis=0)).any():
        rows = cases.rows[crossed][:5].tolist() if name_rows else [0]
        raise DataError(crossing_message(equation.options.nonproportional, rows))


def linear_predictors(equation: Equation, matrix: Matrix, cases: Cases) -> Floats:
    """η for cases whose design matrix is given; an error if the model cannot predict one."""
    if (unknown := equation.inestimable(matrix)).any():
        place = row_list(cases.rows[unknown].tolist()) if cases.rows[0] else "these values"
        raise DataError(
            f"The model cannot predict {place}: that {redundancy_reason(equation, matrix, unknown)}. "
            "Predict only combinations like those in the sample, or remove the redundant term."
        )
    eta = matrix.times(equation.coefficients)
    if (offset := equation.encoder.offset(cases)) is not None:
        eta += offset
    check_order(equation, eta, cases)
    return eta


def outcome_names(equation: Equation, scale: str) -> tuple[str, ...]:
    """What the several rows of one case's prediction are for; empty for a binary model."""
    family = equation.family
    return () if len(family.reported) == 1 else family.equation_names if scale == "link" else family.levels


@dataclass(frozen=True)
class Predictor:
    """Cases to their predictions on a scale, as columns of shape (outcomes, cases)."""

    equation: Equation
    scale: str
    reach: float

    def __call__(self, cases: Cases) -> dict[str, Floats]:
        rows = run_rows(self.equation)
        if len(cases) <= rows:
            return self._run(cases)
        runs = [self._run(cases.take(slice(start, start + rows))) for start in range(0, len(cases), rows)]
        return {name: np.concatenate([run[name] for run in runs], axis=1) for name in runs[0]}

    def _run(self, cases: Cases) -> dict[str, Floats]:
        equation, family = self.equation, self.equation.family
        matrix = equation.encoder.matrix(cases)
        eta = linear_predictors(equation, matrix, cases)
        variances = np.full((len(eta), *eta.shape), np.nan)
        if equation.root is not None:
            variances = Kernel(family, equation.layout).variances(Block(cases, matrix, cases.rows), equation.root)
        if len(family.reported) == 1 or self.scale == "link":
            return on_scale(family.link, eta, np.sqrt(np.einsum("aan->an", variances)), self.reach, self.scale)
        jacobian = family.jacobian(eta)
        errors = np.sqrt(np.maximum(np.einsum("jan,abn,jbn->jn", jacobian, variances, jacobian), 0))
        return on_scale(*to_link(family, family.probabilities(eta), errors), self.reach, self.scale)

    def long_frame(self, keys: dict[str, Array], columns: dict[str, Floats]) -> pl.DataFrame:
        """One row for each case and outcome, the outcome varying fastest."""
        names = outcome_names(self.equation, self.scale)
        if not names:
            return case_frame({**keys, **{name: values[0] for name, values in columns.items()}})
        outcomes = labelled(names, np.tile(np.arange(len(names)), len(keys["row"])))
        repeated = {name: np.repeat(values, len(names)) for name, values in keys.items()}
        return case_frame(
            {**repeated, "outcome": outcomes, **{name: values.T.ravel() for name, values in columns.items()}}
        )

    def sample_frame(self, cases: Cases) -> pl.DataFrame:
        if self.equation.outcome.grouped:
            cases = cases.take(np.r_[True, np.diff(cases.rows) > 0])
        return self.long_frame(identifiers(cases), self(cases))

    def new_columns(self, reading: Reading, frame: pl.DataFrame, first_row: int) -> dict[str, Floats]:
        """Predictions for every row of a frame, NaN where a predictor is missing."""
        cases, positions = reading(frame, first_row)
        if 0 < len(cases) == frame.height:
            return self(cases)
        shape = len(outcome_names(self.equation, self.scale)) or 1, frame.height
        columns = {name: np.full(shape, np.nan) for name in ("estimate", "std_error", "conf_low", "conf_high")}
        for name, values in self(cases).items() if len(cases) else ():
            columns[name][:, positions] = values
        return columns

    def new_frame(self, reading: Reading, id: str | None, part: Part) -> pl.DataFrame:
        frame = part.load()
        keys: dict[str, Array] = {"row": np.arange(frame.height) + part.first_row + 1}
        result = self.long_frame(keys, self.new_columns(reading, frame, part.first_row))
        if id is not None:
            result.insert_column(1, frame.get_column(id).gather(result["row"] - part.first_row - 1).alias("id"))
        return result


def make_predictor(equation: Equation, scale: str, conf_level: float) -> Predictor:
    """The predictor for a user's options."""
    return Predictor(bare(equation), choose("scale", scale, SCALES), critical(conf_level, equation.df))


def scale_name(scale: str) -> str:
    """What is predicted on a scale."""
    return "linear predictor" if scale == "link" else scale


def limits_note(equation: Equation, scale: str) -> str:
    """How a prediction's limits were found."""
    if equation.root is None:
        return "The published equation gives no standard errors."
    own = "logit" if len(equation.family.reported) > 1 else equation.family.link.name
    t = "" if equation.df is None else f", with t on {equation.df:,} df"
    return f"Wald limits{'' if scale in (own, 'link') else f', transformed from the {own} scale'}{t}."


def rate_note(equation: Equation) -> str:
    """Which event rate a binary model's probabilities stand on."""
    if equation.options.prevalence is not None:
        return f"Probabilities are corrected to a population prevalence of {equation.options.prevalence:g}."
    if len(equation.family.reported) > 1 or equation.root is None or equation.options.sampling_weights:
        return ""
    return f"Probabilities assume the sample's event rate. For a case-control sample, fit with {option('prevalence')}."


def predict(equation: Equation, data: object, scale: str, conf_level: float) -> Table:
    """Predictions with standard errors and limits."""
    predictor = make_predictor(equation, scale, conf_level)
    if data is None:
        cases = require_data(equation, "Predicting for the analysis sample").sample.cases
        found = gather(cases, predictor.sample_frame)
    else:
        origin = open_new(equation, data)
        id = equation.options.id if equation.options.id in origin.columns else None
        new = open_columns(equation, origin, [id] if id else [])
        found = gather(new.parts, partial(predictor.new_frame, Reading(equation.encoder, new.metadata), id))
    what = scale_name(scale)
    display = dict.fromkeys(("row", "id", "outcome")) | {"estimate": Shown(what.capitalize()), "std_error": None}
    notes = [limits_note(equation, scale), rate_note(equation), *equation.caveats]
    title = f"Predicted {what} of {equation.subject}"
    return Table(title=title, notes=notes, display=display | interval(conf_level), **found)
