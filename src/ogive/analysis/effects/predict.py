"""Predictions for each case of the sample or of new data."""

from dataclasses import dataclass, fields, replace
from functools import partial

import numpy as np
import polars as pl

from ogive.analysis.case_tables import case_frame, gather, identifiers, labelled
from ogive.analysis.effects.far_values import FAR, Far, Limits, far_columns, far_limits
from ogive.analysis.effects.new_data import Reading, open_columns, open_new
from ogive.analysis.effects.scales import SCALES, on_scale, to_link
from ogive.analysis.inference.distributions import critical
from ogive.analysis.inference.variance_words import confined_note, t_phrase
from ogive.common.arrays import Array, Floats, Mask
from ogive.common.messages import choose, listing, option, row_list
from ogive.common.names import Names
from ogive.common.notes import Note
from ogive.common.table import Table
from ogive.common.vocabulary import Shown, interval
from ogive.errors import DataError
from ogive.fitting.abilities import Ability
from ogive.fitting.equation import Equation, crossing_message
from ogive.fitting.families import Link
from ogive.fitting.fit import require_data
from ogive.fitting.products import predictor_variances
from ogive.fitting.sample.blocks import Block
from ogive.fitting.sample.partition import Part
from ogive.fitting.variance.covariance import Clustering
from ogive.formulas.encoding.cases import Cases
from ogive.formulas.encoding.matrix import Matrix

# The most numbers in the derivatives of one run of cases.
_RUN_NUMBERS = 1 << 19


def bare(equation: Equation, clustering: Clustering | None = None) -> Equation:
    """The equation without any data, which is all that a worker should be sent."""
    own = {each.name: getattr(equation, each.name) for each in fields(Equation)}
    own["variance"] = replace(equation.variance, clustering=clustering)
    return Equation(**own)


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
    return family.equation_names if scale == "link" and family.outcome_keys else family.outcome_keys


def _clustered(equation: Equation, matrix: Matrix, jacobian: Floats | None) -> tuple[Floats, Floats]:
    """Errors and df from each prediction's own gradient, since clusters can make both differ in kind by case."""
    layout, variance, errors, degrees = equation.layout, equation.variance, [], []
    if jacobian is None:
        jacobian = np.broadcast_to(np.eye(len(layout.index))[..., None], (*[len(layout.index)] * 2, matrix.rows))
    step = max(_RUN_NUMBERS // (len(jacobian) * layout.index.size), 1)
    for rows in (slice(start, start + step) for start in range(0, matrix.rows, step)):
        gradients = layout.contract(np.einsum("jan,cn->jnac", jacobian[..., rows], matrix.take(rows).to_array()))
        errors.append(variance.errors(gradients))
        degrees.append(np.asarray(variance.degrees(gradients)))
    return np.hstack(errors), np.hstack(degrees)


@dataclass(frozen=True)
class Predictor:
    """Cases to their predictions on a scale, as columns of shape (outcomes, cases)."""

    equation: Equation
    scale: str
    conf_level: float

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
        jacobian = None if self.scale == "link" or equation.offers(Ability.LINK_SCALE) else family.jacobian(eta)
        errors, degrees = self._uncertainty(Block(cases, matrix, cases.rows), jacobian)
        if jacobian is None:
            return self.columns(family.link, eta, errors, degrees)
        return self.columns(*to_link(family, family.probabilities(eta), errors), degrees)

    def _uncertainty(self, block: Block, jacobian: Floats | None) -> tuple[Floats, Floats | None]:
        """The errors and df of the linear predictors, or of the probabilities if their jacobian is given."""
        equation = self.equation
        if equation.variance.clustering is not None:
            return _clustered(equation, block.matrix, jacobian)
        variances = predictor_variances(equation.layout, block, equation.variance.root)
        if jacobian is None:
            errors = np.sqrt(np.einsum("aan->an", variances))
        else:
            errors = np.sqrt(np.maximum(np.einsum("jan,abn,jbn->jn", jacobian, variances, jacobian), 0))
        return errors, None if equation.df is None else np.full(errors.shape, float(equation.df))

    def columns(self, link: Link, eta: Floats, errors: Floats, degrees: Floats | None) -> dict[str, Floats]:
        """The columns of a table, from estimates on a link's scale."""
        varies = degrees is not None and self.equation.variance.is_corrected
        reach = critical(self.conf_level, degrees if varies else self.equation.df)
        columns = on_scale(link, eta, errors, reach, self.scale)
        return columns if degrees is None else columns | {"df": np.where(np.isnan(errors), np.nan, degrees)}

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

    def _marked(self, limits: Limits, cases: Cases) -> dict[str, Floats]:
        columns = self(cases)
        return columns | {FAR: np.tile(far_columns(limits, cases), (len(columns["estimate"]), 1))}

    def new_columns(self, reading: Reading, limits: Limits, frame: pl.DataFrame, first_row: int) -> dict[str, Floats]:
        """Predictions for every row of a frame, NaN where a predictor is missing, and the marks of far values."""
        cases, positions = reading(frame, first_row)
        if 0 < len(cases) == frame.height:
            return self._marked(limits, cases)
        shape = len(outcome_names(self.equation, self.scale)) or 1, frame.height
        names = ["estimate", "std_error", "conf_low", "conf_high", *([] if self.equation.df is None else ["df"]), FAR]
        columns = {name: np.full(shape, np.nan) for name in names}
        for name, values in self._marked(limits, cases).items() if len(cases) else ():
            columns[name][:, positions] = values
        return columns

    def new_frame(self, reading: Reading, limits: Limits, id: str | None, part: Part) -> pl.DataFrame:
        frame = part.load()
        keys: dict[str, Array] = {"row": np.arange(frame.height) + part.first_row + 1}
        result = self.long_frame(keys, self.new_columns(reading, limits, frame, part.first_row))
        if id is not None:
            result.insert_column(1, frame.get_column(id).alias("id").gather(result["row"] - part.first_row - 1))
        return result


def make_predictor(equation: Equation, scale: str, conf_level: float) -> Predictor:
    """The predictor for a user's options."""
    critical(conf_level)
    clustering = equation.variance.clustering and equation.variance.clustering.portable
    return Predictor(bare(equation, clustering), choose("scale", scale, SCALES), conf_level)


def scale_name(scale: str) -> str:
    """What is predicted on a scale."""
    return "linear predictor" if scale == "link" else scale


def limits_note(equation: Equation, scale: str) -> str:
    """How a prediction's limits were found."""
    if equation.root is None:
        return "The published equation gives no standard errors."
    own = equation.family.limit_link.name
    transformed = "" if scale in (own, "link") else f", transformed from the {own} scale"
    return f"Wald limits{transformed}{t_phrase(equation)}. {confined_note(equation.variance)}".strip()


def rate_note(equation: Equation) -> str:
    """Which event rate a binary model's probabilities stand on."""
    if equation.options.prevalence is not None:
        text = f"Probabilities are corrected to a population prevalence of {equation.options.prevalence:g}."
        return Note(text, kind="event rate")
    if not equation.offers(Ability.EVENT_RATE) or equation.root is None or equation.options.sampling_weights:
        return ""
    advice = f"For a case-control sample, fit with {option('prevalence')}."
    return Note("Probabilities assume the sample's event rate.", advice, kind="event rate")


def _flagged(data: pl.DataFrame | pl.LazyFrame, outcomes: int) -> tuple[pl.DataFrame | pl.LazyFrame, Far]:
    """Predictions with a column `extrapolation` if any row is far, and those rows."""
    far = Far.of(data, outcomes)
    if far.count:
        data = data.with_columns(extrapolation=pl.col(FAR).is_not_null())
    return data.drop(FAR), far


def predict(equation: Equation, data: object, scale: str, conf_level: float) -> Table:
    """Predictions with standard errors and limits."""
    predictor, remarks = make_predictor(equation, scale, conf_level), list[str]()
    if data is None:
        cases = require_data(equation, "Predicting for the analysis sample").sample.cases
        found = gather(cases, predictor.sample_frame)
    else:
        origin = open_new(equation, data)
        id = equation.options.id if equation.options.id in Names(origin.columns) else None
        if id and id not in equation.encoder.formula.predictors:
            origin = origin.identified_by(id)
        new = open_columns(equation, origin, [id] if id else [])
        limits = far_limits(equation)
        found = gather(new.parts, partial(predictor.new_frame, Reading(equation.encoder, new.metadata), limits, id))
        found["data"], far = _flagged(found["data"], len(outcome_names(equation, scale)) or 1)
        remarks = [far.warning(limits), *(note for note in new.metadata.notes if note.column not in (None, id))]
    what = scale_name(scale)
    display = dict.fromkeys(("row", "id", "outcome")) | {"estimate": Shown(what.capitalize()), "std_error": None}
    notes = [limits_note(equation, scale), rate_note(equation), *filter(None, remarks), *equation.caveats]
    title = f"Predicted {what} of {equation.subject}"
    return Table(
        title=title,
        notes=notes,
        display=display | interval(conf_level) | {"extrapolation": Shown("Far outside")},
        **found,
    )
