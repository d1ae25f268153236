"""Loglinear models of a contingency table: their tables."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy import special

from ogive.analysis.alternatives.contingency import Contingency
from ogive.analysis.alternatives.poisson import TableDesign, TableFit, fit_table
from ogive.analysis.case_tables import labelled
from ogive.analysis.inference.coefficients import distinct_names
from ogive.analysis.inference.distributions import chi_square_tail, wald_test
from ogive.analysis.inference.estimates import Estimates, Presentation
from ogive.analysis.inference.joint_tests import table_of_tests
from ogive.analysis.inference.term_labels import CoefficientRow, redundancy_notes, term_label, term_lines
from ogive.analysis.inference.term_tests import relatives
from ogive.common import numerals
from ogive.common.arrays import Floats, Mask
from ogive.common.messages import counted, listing
from ogive.common.progress import working
from ogive.common.table import Line, Table, frame_of, one_row, user_column
from ogive.common.vocabulary import Shown
from ogive.fitting.families.parameter_layout import Layout
from ogive.fitting.fit_options import Options
from ogive.fitting.products import predictor_variances
from ogive.fitting.sample.analysis_sample import SelectedCases
from ogive.fitting.variance.covariance import Variance
from ogive.formulas.encoding.encoder import EncodedTerm, Encoder

_G2 = Shown("G²", numerals.statistic)


@dataclass(frozen=True)
class _TableColumns:
    """The columns of the model. Only those that the whole table cannot tell apart count as redundant."""

    encoder: Encoder
    omitted_columns: Mask
    dependencies: Floats
    labels: Mapping[str, str]

    @classmethod
    def of(cls, encoder: Encoder, fit: TableFit, labels: Mapping[str, str]) -> "_TableColumns":
        basis = fit.basis if fit.support.all() else fit.design.basis(np.ones_like(fit.support))
        return cls(encoder, np.isin(np.arange(encoder.width), basis.redundant), basis.dependencies, labels)

    def label(self, name: str) -> str:
        column = self.encoder.scope.columns.get(name)
        return str(self.labels.get(name) or (column.label if column else "") or name)


class LoglinearTables:
    """A loglinear model fitted to a contingency table, and its tables."""

    def __init__(self, cells: Contingency, chosen: SelectedCases, options: Options) -> None:
        self._cells, self._fit, self._excluded = cells, fit_table(TableDesign.of(cells)), chosen.account.incomplete
        self._columns = model = _TableColumns.of(cells.encoder, self._fit, options.labels)
        self._subject = " × ".join(model.label(factor.name) for factor in cells.dimensions)

    @cached_property
    def _expected(self) -> Floats:
        return self._fit.expected()

    def statistics(self) -> Table:
        """The likelihood-ratio (`deviance`) and Pearson tests of the model against the saturated one."""
        fit, counts, expected = self._fit, self._cells.counts, self._expected
        rank, n = int((~self._columns.omitted_columns).sum()), counts.sum()
        pearson = np.sum((counts - expected)[fit.support] ** 2 / expected[fit.support])
        saturated = np.sum(special.xlogy(counts, counts) - counts - special.gammaln(counts + 1))
        row = {
            "n": int(n),
            "excluded": self._excluded,
            "cells": len(counts),
            "empty_cells": np.count_nonzero(counts == 0),
            "parameters": rank,
            "deviance": fit.deviance,
            "pearson": pearson,
            "df": fit.df,
            "p_value": chi_square_tail(fit.deviance, fit.df),
            "p_pearson": chi_square_tail(pearson, fit.df),
            "df_unadjusted": len(counts) - rank,
            "aic": fit.deviance - 2 * saturated + 2 * rank,
            "bic": fit.deviance - 2 * saturated + np.log(n) * rank,
            "dissimilarity": np.abs(counts - expected).sum() / (2 * n),
        }
        display = {"deviance": _G2, "df": None, "p_value": None, "pearson": Shown("Pearson χ²", numerals.statistic)}
        display |= {"p_pearson": Shown("Pearson p", numerals.p_value), "aic": None}
        notes = ["A small p says that the model does not fit." if fit.df else "The model fits every cell exactly."]
        if not fit.support.all():
            notes.append(
                f"Empty cells force a fitted count of 0 in {counted(int((~fit.support).sum()), 'cell')}. The df "
                f"leave those out, with the parameters that only they determine; unadjusted, they are "
                f"{row['df_unadjusted']:,}."
            )
        if fit.df and (sparse := np.mean(expected[fit.support] < 5)) > 0.2:
            notes.append(
                f"{numerals.percent(float(sparse))} of the expected counts are below 5, so these tests are unreliable. "
                "Tests of terms are less affected."
            )
        return Table(one_row(row), f"Fit of the model for {self._subject}", notes, display)

    def _finite(self) -> Mask:
        """The coefficients that the cells with a fitted count above 0 determine."""
        finite = ~self._columns.omitted_columns
        if not self._fit.support.all():
            finite[finite] = ~self._fit.design.select(np.flatnonzero(finite)).basis(self._fit.support).dependencies.any(
                0
            )
        return finite

    def coefficients(self, conf_level: float = 0.95) -> Table:
        """The coefficients of the log counts, against each factor's reference level, with Wald limits."""
        model, finite = self._columns, self._finite()
        names = model.encoder.names
        found = Estimates.of(self._fit.estimates, np.eye(len(names)), Variance(self._fit.root), conf_level, finite)
        notes = ["Wald limits and p-values. An interaction of two factors is a log odds ratio."]
        lines = term_lines(model, (CoefficientRow(row=column, column=column) for column in range(len(names))))
        if lost := np.flatnonzero(~model.omitted_columns & ~finite).tolist():
            notes.append(
                f"Because of empty cells there is no finite estimate of {listing(names[each] for each in lost)}. "
                "Merge levels, drop the term, or choose well-filled reference levels."
            )
            lines = [line if line.row is None or finite[line.row] else _without_estimate(line) for line in lines]
        presentation = Presentation(
            title=f"Coefficients for {self._subject} (log scale)",
            notes=[*notes, *redundancy_notes(model)],
            lines=lines,
        )
        return replace(found, keys={"term": names}, presentation=presentation).table()

    def term_tests(self) -> Table:
        """The likelihood-ratio test of each term after all others but its interactions (type 2)."""
        model, whole = self._columns, self._fit

        @cache
        def without(dropped: Collection[int]) -> TableFit:
            kept = np.delete(np.arange(model.encoder.width), list(dropped))
            return fit_table(whole.design.select(kept)) if dropped else whole

        def test(term: EncodedTerm) -> dict[str, Any]:
            higher = frozenset(column for other in relatives(model, term) for column in other.columns)
            smaller, larger = without(higher.union(term.columns)), without(higher)
            # The term has as many df as it adds on the cells that the smaller model can fill.
            same = np.array_equal(smaller.support, larger.support)
            rank = larger.rank if same else len(larger.design.basis(smaller.support).kept)
            return wald_test(max(smaller.deviance - larger.deviance, 0.0), rank - smaller.rank, None)

        terms = model.encoder.terms
        with working("Testing"):
            rows = [{"term": term.name, **test(term)} for term in terms]
        note = "Type 2 likelihood-ratio tests: each term after all others, except its interactions."
        labels = [term_label(model, term) for term in terms]
        table = table_of_tests(rows, None, f"Tests of terms for {self._subject}", [note], labels)
        return replace(table, display={**(table.display or {}), "statistic": _G2})

    def cells(self) -> Table:
        """Each cell's observed and expected count, with its residuals."""
        cells, fit, expected = self._cells, self._fit, self._expected
        variances = predictor_variances(Layout.separate(1, cells.encoder.width), fit.design.whole, fit.root)[0, 0]
        gaps, left = cells.counts - expected, 1 - expected * variances
        with np.errstate(all="ignore"):
            pearson = gaps / np.sqrt(expected)
            deviances = 2 * (special.xlogy(cells.counts, cells.counts / expected) - gaps)
            columns = {
                "observed": cells.counts.astype(np.int64),
                "expected": expected,
                "residual_pearson": pearson,
                "residual_deviance": np.sign(gaps) * np.sqrt(np.maximum(deviances, 0)),
                "residual_adjusted": np.where(left > 1e-9, pearson / np.sqrt(left), np.nan),
            }
        names = distinct_names([factor.name for factor in cells.dimensions], tuple(columns))
        keys = {
            name: labelled(factor.labels, factor.codes(cells.encoder.scope, cells.cases))
            for name, factor in zip(names, cells.dimensions)
        }
        display = {name: user_column(self._columns.label(name)) for name in keys} | dict.fromkeys(columns)
        return Table(
            frame_of(keys | columns),
            f"Observed and expected counts for {self._subject}",
            ["If the model holds, adjusted residuals are about standard normal, and few lie beyond ±2."],
            display | {"residual_adjusted": Shown("Adjusted residual")},
        )


def _without_estimate(line: Line) -> Line:
    return replace(line, row=None, texts=("not finite",))
