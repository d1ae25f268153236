"""Linear discriminant analysis: its tables."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from scipy import special

from ogive.analysis.alternatives.group_covariance import summarise_groups
from ogive.analysis.case_tables import gather
from ogive.analysis.diagnostics.classification import classification, confusion, confusion_table, rates
from ogive.analysis.effects.predict import make_predictor, predict
from ogive.analysis.inference.coefficients import distinct_names
from ogive.analysis.inference.distributions import chi_square_tail
from ogive.common import numerals
from ogive.common.arrays import Floats, without_rounding
from ogive.common.messages import listing, option
from ogive.common.table import Line, Table, frame_of, one_row
from ogive.common.vocabulary import Shown
from ogive.errors import OgiveError
from ogive.fitting.equation import Equation
from ogive.fitting.estimators.estimator import Published
from ogive.fitting.families import FAMILIES, LINKS
from ogive.fitting.sample.analysis_sample import Sample
from ogive.fitting.variance.covariance import Variance
from ogive.options import CONF_LEVEL

_EVEN_CUTOFF = 0.5
_WILKS = Shown("Wilks' Λ", numerals.proportion)


def _priors(sample: Sample, prior: object) -> Floats:
    outcome = sample.outcome
    if prior is None:
        return outcome.counts / sample.n
    if isinstance(prior, str) and prior == "equal":
        return np.full(len(outcome.counts), 1 / len(outcome.counts))
    shares = np.zeros(len(outcome.counts))
    for level, share in prior.items() if isinstance(prior, Mapping) else ():
        shares[outcome.factor.position(level)] = share if isinstance(share, Real) else 0
    if not (shares > 0).all() or not abs(shares.sum() - 1) < 0.011:
        example = {label: round(count / sample.n, 3) for label, count in zip(outcome.labels, outcome.counts.tolist())}
        raise OgiveError(
            f"Give {option('prior', 'equal')}, or for each group a positive share, adding up to 1, as in "
            f"{option('prior', example)}."
        )
    return shares / shares.sum()


def _tails_mislead(kurtosis: float, width: int, n: int, df: int) -> bool:
    """Whether the tails are clearly heavy, and so heavy that Box's test at 5% would reject in over 8%."""
    error = np.sqrt(8 / (width * (width + 2) * n))
    return bool(kurtosis > 1 + 2 * error and chi_square_tail(float(special.chdtri(df, 0.05)) / kurtosis, df) > 0.08)


class DiscriminantTables:
    """The discriminant functions of a sample, and their tables."""

    def __init__(self, sample: Sample, prior: object) -> None:
        self._sample, self._prior, self._groups = sample, _priors(sample, prior), summarise_groups(sample)
        self._eigenvalues, self._directions = self._groups.canonical()
        # Normal groups with one covariance have posterior probabilities of exactly the logistic form.
        encoder, outcome, logits = sample.encoder, sample.outcome, self._groups.logits(self._prior).ravel()
        family = FAMILIES[sample.options.family](LINKS["logit"], outcome.labels)
        self._equation = equation = Equation(
            encoder=encoder,
            family=family,
            outcome=outcome,
            options=sample.options,
            estimator=Published(),
            estimates=logits,
            identified=np.ones(len(logits), bool),
            variance=Variance.unknown(len(logits)),
            dependencies=np.zeros((0, encoder.width)),
            caveats=(),
        )
        self._names, self._outcome = encoder.names[1:], outcome.name
        self._labels = [equation.label(name) for name in self._names]
        source = "equal" if prior == "equal" else "as given" if prior else "the groups' shares of the sample"
        self._prior_note = f"Prior probabilities are {source}."

    @property
    def levels(self) -> tuple[str, ...]:
        """The groups; of two, the event comes second."""
        return self._sample.outcome.labels

    def _by_group(self, values: Floats, taken: tuple[str, ...], heading: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """A column for each group's row of values, and their display."""
        names = distinct_names(list(self.levels), taken)
        return dict(zip(names, values)), {name: Shown(level, group=heading) for name, level in zip(names, self.levels)}

    def group_means(self) -> Table:
        """Each predictor's mean in each group, its pooled SD, and the F test that its means are equal."""
        groups, between = self._groups, len(self.levels) - 1
        ratio = groups.counts @ ((groups.means - groups.grand_mean) / groups.sds) ** 2 / groups.df
        f = ratio * groups.df / between
        tests = {"sd": groups.sds, "wilks_lambda": 1 / (1 + ratio), "statistic": f, "df": np.full(len(f), between)}
        tests |= {"df_denominator": np.full(len(f), groups.df), "p_value": special.fdtrc(between, groups.df, f)}
        means, display = self._by_group(groups.means, ("term", *tests), "Mean")
        display |= {"sd": Shown("Pooled SD"), "wilks_lambda": _WILKS, "statistic": Shown("F", numerals.statistic)}
        return Table(
            frame_of({"term": self._names, **means, **tests}),
            f"Means by {self._outcome}",
            [f"Each F, on {between} and {groups.df:,} df, tests one predictor alone."],
            display | {"p_value": None},
            [Line(label, row) for row, label in enumerate(self._labels)],
        )

    def functions(self) -> Table:
        """Each discriminant function's strength, and Bartlett's test of it together with all later ones."""
        values, width, size = self._eigenvalues, len(self._names), len(self.levels)
        before, logs = np.arange(len(values)), np.cumsum(np.log1p(values)[::-1])[::-1]
        statistic, df = (self._sample.n - 1 - (width + size) / 2) * logs, (width - before) * (size - 1 - before)
        columns = {
            "function": before + 1,
            "eigenvalue": values,
            "share": values / (values.sum() or np.nan),
            "canonical_correlation": np.sqrt(values / (1 + values)),
            "wilks_lambda": np.exp(-logs),
            "statistic": statistic,
            "df": df,
            "p_value": special.chdtrc(df, statistic),
        }
        display = dict.fromkeys(columns) | {"share": Shown("Share", numerals.percent), "wilks_lambda": _WILKS}
        display |= {"canonical_correlation": Shown("Canonical r", numerals.proportion)}
        notes = ["Wilks' Λ and Bartlett's χ² test a function together with all later ones."]
        title = f"Discriminant functions for {self._outcome}"
        return Table(frame_of(columns), title, notes, display)

    def statistics(self) -> Table:
        """The sample size, the test that the groups have the same means, and the share classified correctly."""
        first, counts = self.functions().to_dicts()[0], self._groups.counts
        row = {
            "n": self._sample.n,
            "excluded": self._sample.account.incomplete,
            "groups": len(counts),
            "wilks_lambda": first["wilks_lambda"],
            "chi_square": first["statistic"],
            "df": first["df"],
            "p_value": first["p_value"],
            "accuracy": self.confusion()["accuracy"][0],
            "cross_validated_accuracy": self.confusion(cross_validated=True)["accuracy"][0],
            "baseline_accuracy": counts.max() / counts.sum(),
        }
        display = dict.fromkeys(row) | {"wilks_lambda": _WILKS}
        display |= {"cross_validated_accuracy": Shown("Leave-one-out accuracy", numerals.percent)}
        title = f"Discriminant analysis of {self._outcome}"
        return Table(one_row(row), title, [self._prior_note], display)

    def coefficients(self) -> Table:
        """Each function's raw and standardised coefficients, and its correlations with the predictors."""
        groups, (width, count) = self._groups, self._directions.shape
        raw = without_rounding((groups.root @ self._directions).T, 1 / groups.sds)
        columns = {
            "function": np.repeat(np.arange(count) + 1, width),
            "term": self._names * count,
            "estimate": raw.ravel(),
            "standardized": (raw * groups.sds).ravel(),
            "structure": without_rounding(self._directions.T @ groups.factor / groups.sds, 1).ravel(),
        }
        lines = []
        for function, constant in enumerate(without_rounding(-raw @ groups.grand_mean, 1)):
            depth = 1 if count > 1 else 0
            if count > 1:
                lines.append(Line(f"Function {function + 1}"))
            lines += [Line(label, function * width + row, depth) for row, label in enumerate(self._labels)]
            lines.append(Line("(Constant)", None, depth, (numerals.number(constant),)))
        notes = [
            f"Scores have a mean of 0 and an SD of 1 within groups, and are higher for {self.levels[-1]} than for "
            f"{self.levels[0]}. Structure coefficients are within-group correlations with the score."
        ]
        display = {"estimate": Shown("Raw"), "standardized": None, "structure": None}
        title = f"Discriminant coefficients for {self._equation.subject}"
        return Table(frame_of(columns), title, notes, display, lines)

    def centroids(self) -> Table:
        """Each group's size, prior probability and mean score on each function."""
        scores = (self._groups.centres @ self._directions).T
        columns = {"group": self.levels, "n": self._groups.counts.astype(np.int64), "prior": self._prior}
        columns |= {f"function_{number}": each for number, each in enumerate(scores, 1)}
        display = dict.fromkeys(columns) | {"prior": Shown("Prior", numerals.proportion)}
        title = f"Group centroids for {self._outcome}"
        return Table(frame_of(columns), title, [self._prior_note], display)

    def classification_functions(self) -> Table:
        """Fisher's linear functions, one for each group. A case goes to the group whose function is highest."""
        whitened = self._groups.means @ self._groups.root
        constants = np.log(self._prior) - np.vecdot(whitened, whitened) / 2
        values = np.column_stack([constants, whitened @ self._groups.root.T])
        columns, display = self._by_group(values, ("term",), self._outcome)
        return Table(
            frame_of({"term": self._sample.encoder.names, **columns}),
            f"Classification functions for {self._outcome}",
            ["A case goes to the group whose function is highest.", self._prior_note],
            {"term": None, **display},
        )

    def equal_covariances(self) -> Table:
        """Box's M test of the assumption that the groups have the same covariance matrix."""
        dfs, width = self._groups.counts - 1, len(self._names)
        spectra = np.linalg.eigvalsh(self._groups.scatters() / dfs[:, None, None])
        singular = [level for level, each in zip(self.levels, spectra) if each[0] < 1e-10]
        # In these coordinates the pooled covariance has a determinant of 1.
        m = np.nan if singular else -dfs @ np.log(spectra).sum(axis=1)
        shrinkage = ((1 / dfs).sum() - 1 / dfs.sum()) * (2 * width**2 + 3 * width - 1) / (6 * (width + 1))
        statistic, df = m * (1 - shrinkage / (len(dfs) - 1)), width * (width + 1) * (len(dfs) - 1) // 2
        row = {"box_m": m, "statistic": statistic, "df": df, "p_value": chi_square_tail(statistic, df)}
        note = "A small p points to unequal covariances or non-normal predictors; logistic regression allows both."
        if singular:
            note = f"Not tested: the covariance is singular in {self._outcome} = {listing(singular)}."
        elif _tails_mislead(kurtosis := self._groups.kurtosis(), width, self._sample.n, df):
            row["p_value"] = np.nan
            note = (
                f"No p-value is given: the predictors' kurtosis is {numerals.statistic(kurtosis)} times the normal "
                "one, and with such heavy tails the test rejects equal covariances far too often. Logistic "
                "regression assumes neither."
            )
        display = dict.fromkeys(row) | {"box_m": Shown("Box's M", numerals.statistic)}
        return Table(one_row(row), f"Equal covariances across {self._outcome}", [note], display)

    def predict(self, data: object = None) -> Table:
        """Posterior probabilities for the sample or for new `data`: of the event, or with more groups of each."""
        if data is None:
            predictor = make_predictor(self._equation, "probability", CONF_LEVEL)
            table = Table(title="", **gather(self._sample.cases, predictor.sample_frame))
        else:
            table = predict(self._equation, data, "probability", CONF_LEVEL)
        return replace(
            table,
            data=table.data.drop("std_error", "conf_low", "conf_high"),
            title=f"Posterior probability of {self._equation.subject}",
            notes=[self._prior_note],
            display=dict.fromkeys(("row", "id", "outcome")) | {"estimate": Shown("Probability")},
        )

    def _classified(self, data: object, cross_validated: bool, square: bool) -> Table:
        if data is not None:
            if cross_validated:
                raise OgiveError(f"New data needs no {option('cross_validated', True)}. Give one of the two.")
            tabulate = confusion if square else classification
            return tabulate(self._equation, _EVEN_CUTOFF, data).noted(self._prior_note)
        counts = self._groups.confusion(self._prior, cross_validated)
        rule = " by the rule of all the other cases" if cross_validated else ""
        notes = [f"Each case is assigned its most probable group{rule}.", self._prior_note]
        if square:
            return confusion_table(counts.astype(float), self.levels, self._outcome, notes)
        return Table(
            one_row(rates(counts.astype(float))),
            f"Classification of {self._equation.subject}",
            notes,
        )

    def confusion(self, data: object = None, *, cross_validated: bool = False) -> Table:
        """Observed by predicted groups: in the sample, leaving out one case at a time, or in new `data`."""
        return self._classified(data, cross_validated, square=True)

    def classification(self, data: object = None, *, cross_validated: bool = False) -> Table:
        """As `confusion`; but for two groups one row of counts and rates, as `Model.classification` gives."""
        return self._classified(data, cross_validated, square=len(self.levels) > 2)
