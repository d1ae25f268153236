"""The linear probability model: a straight line through a 0/1 outcome."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Unpack

import numpy as np

from ogive.analysis.alternatives.group_samples import read_binary
from ogive.analysis.effects.fitted_range import fitted_range
from ogive.analysis.inference.joint_tests import joint_test_display
from ogive.analysis.inference.statistics import model_test
from ogive.analysis.inference.variance_words import t_phrase
from ogive.common import numerals
from ogive.common.option_sets import takes
from ogive.common.progress import working
from ogive.common.table import Table, one_row
from ogive.common.vocabulary import Shown
from ogive.fitting.estimators.least_squares import LeastSquares
from ogive.fitting.fit_options import Options
from ogive.fitting.sample.analysis_sample import Sample
from ogive.frontends.python.model import Model
from ogive.frontends.python.tabled_result import Result, sample_notes
from ogive.options import LINEAR_PROBABILITY, Cutoff, FitOptions, Per, TestType
from ogive.output.prose.data_notes import outcome_counts

RANGE_DISPLAY = {
    "outside_unit_interval": Shown("Outside 0 to 1", numerals.count),
    "lowest_fitted": Shown("Lowest fitted"),
    "highest_fitted": Shown("Highest fitted"),
}


class LinearProbability(Result):
    """A linear probability model. Make one with `ogive.linear_probability`."""

    def __init__(self, sample: Sample) -> None:
        fit = self._fit = LeastSquares().fit(sample)
        self._model, self._sample, self._errors = Model(fit), sample, fit.variance_method.kind
        title = f"Linear probability model of {fit.label(fit.outcome.name)}"
        super().__init__(title, self._model.formula, outcome_counts(fit), sample_notes(sample))

    @property
    def event(self) -> str:
        """The level whose probability is modelled."""
        return self._fit.family.levels[1]

    def tables(self) -> dict[str, Table]:
        tests = {"term_tests": self.term_tests()} if self._fit.encoder.terms else {}
        return {"coefficients": self.coefficients(), **tests, "statistics": self.statistics()}

    def coefficients(self, conf_level: float = 0.95) -> Table:
        """Least-squares coefficients, which are changes in probability, with errors that allow unequal variances."""
        table, fit = self._model.coefficients("wald", conf_level), self._fit
        method = f"Least squares and {self._errors} standard errors{t_phrase(fit)}."
        notes = [method, *table.without_notes("method").notes]
        return replace(table, title=f"Changes in the probability of {fit.subject}", notes=notes)

    def term_tests(self, type: TestType = 2) -> Table:
        """A Wald test of each whole term, of type 2 or 3."""
        return self._model.term_tests("wald", type)

    def statistics(self) -> Table:
        """The sample size, R², the test of all terms, and the count of impossible fitted values."""
        fit, n = self._fit, self._sample.n
        test, rank = model_test(fit), int(fit.identified.sum())
        null = fit.refit(fit.sample.with_terms(()))
        unexplained = fit.log_likelihood / null.log_likelihood
        row = {
            "n": n,
            "events": int(fit.outcome.counts[1]),
            "excluded": fit.sample.account.incomplete,
            "parameters": rank,
            "r2": 1 - unexplained,
            "r2_adjusted": 1 - unexplained * (n - int(fit.encoder.formula.intercept)) / (n - rank),
            "rmse": np.sqrt(-2 * fit.log_likelihood / (n - rank)),
            **test,
            **asdict(fitted_range(fit)),
        }
        display = dict.fromkeys(row) | RANGE_DISPLAY
        display |= {"r2": Shown("R²", numerals.proportion), "r2_adjusted": Shown("Adjusted R²", numerals.proportion)}
        display |= {"rmse": Shown("Residual SD")} | joint_test_display(test)
        notes = [f"The test of all terms is Wald's, with {self._errors} standard errors."]
        if row["outside_unit_interval"]:
            notes.append("A fitted value outside 0 to 1 cannot be a probability; a logistic model gives none.")
        return Table(one_row(row), f"Model statistics for {fit.subject}", notes, display)

    def predict(self, data: object = None, conf_level: float = 0.95) -> Table:
        """Fitted values for the sample, or for each row of new `data`."""
        table = self._model.predict(data, conf_level=conf_level)
        return replace(table, notes=["The values and limits of a linear model can fall outside 0 to 1."])

    def marginal_effects(
        self,
        by: str | Sequence[str] | None = None,
        *,
        at: Mapping[str, object] | None = None,
        per: Per = None,
        conf_level: float = 0.95,
    ) -> Table:
        """Each predictor's average effect through all its terms, with the options of `Model.marginal_effects`."""
        table = self._model.marginal_effects(by=by, at=at, per=per, conf_level=conf_level)
        return table.without_notes("event rate")

    def classification(self, cutoff: Cutoff = 0.5, data: object = None) -> Table:
        """Counts and rates of right and wrong predictions at a `cutoff`."""
        return self._model.classification(cutoff, data)


@takes(LINEAR_PROBABILITY)
def linear_probability(formula: str, data: object, **options: Unpack[FitOptions]) -> LinearProbability:
    """Regress a binary outcome on its predictors by least squares, with robust standard errors.

    They are HC1, or HC2 with its df if a coefficient rests on few cases, unless `small_sample` is False.

    Takes the options of `fit` that describe the data and the design, but none that choose a likelihood.
    """
    with working("Fitting"):
        return LinearProbability(read_binary(formula, data, Options.of(options), "A linear probability model"))
