"""`Discriminant`: the documented face of its tables. It holds no arithmetic of its own."""

from typing import Unpack

from ogive.analysis.alternatives.discriminant_tables import DiscriminantTables
from ogive.analysis.alternatives.group_samples import read_groups
from ogive.common import numerals
from ogive.common.messages import listing, option
from ogive.common.option_sets import takes
from ogive.common.progress import working
from ogive.common.table import Table
from ogive.errors import DataError, UnsupportedError
from ogive.fitting.fit_options import Options
from ogive.fitting.sample.analysis_sample import Sample
from ogive.frontends.python.tabled_result import Result, sample_notes
from ogive.options import DESIGN, DISCRIMINANT, FitOptions, Prior
from ogive.output.prose.data_notes import outcome_counts


class Discriminant(DiscriminantTables, Result):
    """A linear discriminant analysis. Make one with `ogive.discriminant`."""

    def __init__(self, sample: Sample, prior: object) -> None:
        DiscriminantTables.__init__(self, sample, prior)
        encoder, outcome, equation = sample.encoder, sample.outcome, self._equation
        notes = sample_notes(sample, DESIGN)
        if factors := dict.fromkeys(factor.name for term in encoder.terms for factor in term.factors):
            notes.append(f"The method assumes normal predictors, which indicators of {listing(factors)} are not.")
        title = f"Discriminant analysis of {equation.label(outcome.name)}"
        Result.__init__(self, title, str(encoder.formula), outcome_counts(equation), notes)

    def tables(self) -> dict[str, Table]:
        names = ("group_means", "functions", "coefficients", "centroids", "equal_covariances", "confusion")
        tables: dict[str, Table] = {name: getattr(self, name)() for name in names}
        accuracy = numerals.percent(self.confusion(cross_validated=True)["accuracy"][0])
        note = f"With each case left out of the rule that classifies it, {accuracy} are classified correctly."
        return tables | {"confusion": tables["confusion"].noted(note)}


@takes(DISCRIMINANT)
def discriminant(formula: str, data: object, *, prior: Prior = None, **options: Unpack[FitOptions]) -> Discriminant:
    """Linear discriminant analysis of two or more groups.

    Args:
        formula: The groups and their predictors, such as "species ~ length + width".
        data: As for `fit`.
    """
    chosen = Options.of(options)
    with working("Fitting"):
        sample = read_groups(formula, data, chosen)
        outcome, parsed = sample.outcome, sample.encoder.formula
        if chosen.event is not None and len(outcome.values) > 2:
            raise DataError(f"{outcome.name} has more than two groups, so there is no {option('event')} to choose.")
        if not parsed.terms or not parsed.intercept or parsed.offsets:
            raise UnsupportedError(
                "Discriminant analysis needs at least one predictor, and a formula without an offset, 0 or -1."
            )
        return Discriminant(sample, prior)
