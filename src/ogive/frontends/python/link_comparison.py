"""The four links and the straight line, fitted to the same cases and compared on the probability scale."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Unpack

from ogive.analysis.alternatives.group_samples import read_binary
from ogive.analysis.effects.fitted_range import fitted_range
from ogive.common import numerals
from ogive.common.option_sets import takes
from ogive.common.progress import working
from ogive.common.table import Table, records
from ogive.common.vocabulary import Shown
from ogive.fitting.estimators.registry import estimate
from ogive.fitting.families import BOUNDED_LINKS
from ogive.fitting.fit_options import Options
from ogive.fitting.sample.analysis_sample import Sample
from ogive.frontends.python.linear_model import RANGE_DISPLAY, LinearProbability
from ogive.frontends.python.model import Model
from ogive.frontends.python.tabled_result import Result, sample_notes
from ogive.options import COMPARE_LINKS, FitOptions, Per
from ogive.output.prose.data_notes import outcome_counts

_LIKELIHOOD = ("log_likelihood", "deviance", "aic", "bic")
_ESTIMATES = ("estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high", "wald_chi_square")


def _side_by_side(tables: Mapping[str, Table], title: str, notes: list[str]) -> Table:
    """Tables with the same rows as one, with each model's estimates under its name."""
    first = next(iter(tables.values()))
    frame, display = first.to_polars().drop(_ESTIMATES, strict=False), dict[str, Shown | None]()
    for name, table in tables.items():
        frame = frame.with_columns(table["estimate"].alias(name), table["std_error"].alias(f"{name}_std_error"))
        display |= {name: Shown("Est.", group=name), f"{name}_std_error": Shown("SE", group=name)}
    return replace(first, data=frame, title=title, notes=notes, display=display)


class LinkComparison(Result):
    """One formula under each link and as a straight line. Make one with `ogive.compare_links`.

    `models` holds the fits under the names "logit", "probit", "cloglog", "loglog" and "linear".
    """

    def __init__(self, sample: Sample) -> None:
        self._fits = {
            link: estimate(replace(sample, options=replace(sample.options, link=link))) for link in BOUNDED_LINKS
        }
        linear = LinearProbability(sample)
        self.models: dict[str, Model | LinearProbability] = {name: Model(fit) for name, fit in self._fits.items()}
        self.models["linear"], self._fits["linear"] = linear, linear._fit
        self._logit = logit = self._fits["logit"]
        title = f"Links for {logit.label(logit.outcome.name)}"
        super().__init__(title, linear.formula, outcome_counts(logit), sample_notes(sample))

    def tables(self) -> dict[str, Table]:
        effects = {"marginal_effects": self.marginal_effects()} if self._logit.encoder.terms else {}
        return {"statistics": self.statistics(), **effects}

    def statistics(self) -> Table:
        """For each model: its likelihood, how well its probabilities fit and rank the cases, and their range."""
        rows = []
        for name, fit in self._fits.items():
            model = Model(fit)
            likelihood = model.statistics().to_dicts()[0] if name in BOUNDED_LINKS else {}
            ranking = model.discrimination().to_dicts()[0]
            rows.append(likelihood | ranking | asdict(fitted_range(fit)) | {"model": name})
        display = dict.fromkeys(("model", "deviance", "aic", "auc")) | {"brier": Shown("Brier", "{:.5f}".format)}
        notes = [
            "The links have the same number of parameters, so the lowest deviance fits best. They are not nested, "
            "so there is no test, and a difference of a few points means little.",
            "The linear model has no likelihood; compare its Brier score, for which lower is better.",
        ]
        frame = records(rows, ("model", *_LIKELIHOOD, "auc", "brier", *RANGE_DISPLAY))
        if frame["aic"].is_null().all():
            del display["aic"]
        display |= RANGE_DISPLAY | {"auc": Shown("AUC", numerals.proportion)}
        return Table(frame, f"Fit of each model for {self._logit.subject}", notes, display)

    def marginal_effects(self, per: Per = None) -> Table:
        """Each predictor's average effect on the probability: a column for each model, and one for its error."""
        tables = {name: model.marginal_effects(per=per) for name, model in self.models.items()}
        notes = list(tables["logit"].without_notes("event rate").notes)
        return _side_by_side(tables, tables["logit"].title, notes)

    def coefficients(self) -> Table:
        """The coefficients, each on its own model's scale."""
        tables = {name: model.coefficients() for name, model in self.models.items()}
        shared = tables["logit"].without_notes("method").notes
        notes = ["Each link has its own scale, so compare sizes by marginal effects.", *shared]
        return _side_by_side(tables, f"Coefficients for {self._logit.subject}", notes)


@takes(COMPARE_LINKS)
def compare_links(formula: str, data: object, **options: Unpack[FitOptions]) -> LinkComparison:
    """Fit a binary outcome with the logit, probit, cloglog and loglog links and as a linear probability model.

    Takes the options of `fit` that describe the data and the design, and `method="firth"` for the four links.
    """
    with working("Fitting"):
        return LinkComparison(read_binary(formula, data, Options.of(options), "A comparison of links"))
