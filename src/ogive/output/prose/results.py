"""The tables of one model under one set of choices, each computed once, for sentences and reports to share."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from ogive.analysis.diagnostics.check import check
from ogive.analysis.diagnostics.classification import confusion
from ogive.analysis.diagnostics.discrimination import discrimination
from ogive.analysis.effects.adjusted import adjusted_predictions
from ogive.analysis.effects.marginal import marginal_effects
from ogive.analysis.effects.odds_ratios import main_estimates, slope_names
from ogive.analysis.effects.reference_grid import Axis
from ogive.analysis.effects.simple_effects import Choice, compared_odds, is_straight
from ogive.analysis.effects.units import Step, column_step, steps
from ogive.analysis.inference.estimates import Estimates
from ogive.analysis.inference.term_tests import type_2_tests
from ogive.common.notes import Note
from ogive.common.table import Table
from ogive.errors import OgiveError
from ogive.fitting.abilities import Ability
from ogive.fitting.equation import Equation
from ogive.fitting.fit import Fit, require_data
from ogive.formulas.encoding.encoder import EncodedTerm
from ogive.options import CONF_LEVEL, ExplainOptions, Per
from ogive.output.prose.predictors import NamedPredictor, categories, find_predictors, telling_values
from ogive.output.prose.summary import MOST_PROFILED, main_table, recorded_measures, summary_interval
from ogive.output.prose.wording import Row

Result = TypeVar("Result")
Terms = tuple[EncodedTerm, ...]

# Each predictor's probabilities and comparisons take passes over the data, and nobody reads hundreds of them.
MOST_DETAILED, MOST_LEVELS = 20, 12
_MOST_COMPARISONS = 100


@dataclass(frozen=True)
class Unavailable:
    """Why a part of the results could not be computed."""

    reason: Note


def attempt(compute: Callable[[], Result]) -> Result | Unavailable:
    """The result, or the reason for which there is none."""
    try:
        return compute()
    except OgiveError as error:
        return Unavailable(error.note)


@dataclass(frozen=True)
class Contrast:
    """A row of estimates with what it compares: `high` with `low`, or a step if they are None, at some settings."""

    row: Row
    high: float | None = None
    low: float | None = None
    at: tuple[tuple[Axis, float], ...] = ()
    # The ratios that the row is one of.
    source: Estimates | None = None


@dataclass(frozen=True)
class Results:
    """A model with the choices of how to report it. `method` is "profile" or "wald"."""

    equation: Equation
    method: str
    per: Per
    conf_level: float
    steps: Table | None = None
    ordered: bool = False
    cutoff: float | str | None = None
    _compared: dict[str, list[Contrast] | Unavailable] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, equation: Equation, options: ExplainOptions, steps: Table | None = None) -> "Results":
        """From a user's options. A wrong one is an error here, so that it cannot pass for an unavailable part."""
        equation.require(Ability.REPORTS, "A write-up")
        equation = equation.relabelled(options.get("labels"))
        results = cls(
            equation,
            method=summary_interval(equation, options.get("interval")),
            per=options.get("per"),
            conf_level=options.get("conf_level", CONF_LEVEL),
            steps=steps,
            ordered=options.get("ordered", False),
            cutoff=options.get("cutoff"),
        )
        results.estimates  # noqa: B018
        if results.cutoff is not None and isinstance(results.confusion, Unavailable):
            raise OgiveError(results.confusion.reason)
        return results

    @property
    def fit(self) -> Fit:
        return require_data(self.equation, "This")

    def is_significant(self, row: Row) -> bool:
        """Whether p is below the level at which the intervals exclude no association."""
        return row["p_value"] is not None and row["p_value"] < 1 - self.conf_level

    @cached_property
    def measures(self) -> Row | None:
        return recorded_measures(self.equation)

    @cached_property
    def main(self) -> Estimates:
        return main_estimates(self.equation, self.method, self.per, self.conf_level)

    @cached_property
    def estimates(self) -> Table:
        return main_table(self.main)

    @cached_property
    def units(self) -> dict[str, Step]:
        return steps(self.equation, self.per, slope_names(self.equation))

    @cached_property
    def predictors(self) -> list[NamedPredictor]:
        return find_predictors(self.equation)

    @cached_property
    def interactions(self) -> list[EncodedTerm]:
        own = {term.name for predictor in self.predictors for term in predictor.own}
        return [term for term in self.equation.encoder.terms if term.name not in own]

    @cached_property
    def test_kinds(self) -> tuple[str, ...]:
        """The tests that each term gets. The first goes with the intervals, and decides what is significant."""
        equation = self.equation
        if self.method == "profile":
            return ("lr", "wald")
        has_likelihood = equation.offers(Ability.LIKELIHOOD_RATIOS, Ability.ROWS)
        if has_likelihood and equation.layout.size <= MOST_PROFILED:
            return ("wald", "lr")
        return ("wald",) if equation.offers(Ability.ERRORS) else ()

    @cached_property
    def tested(self) -> list[Terms]:
        """Each term, and then together the several terms that make one predictor's curve."""
        curves = [predictor.own for predictor in self.predictors if len(predictor.own) > 1]
        return [*((term,) for term in self.equation.encoder.terms), *curves]

    @cached_property
    def _tests(self) -> dict[tuple[str, ...], dict[str, Row]]:
        found = {kind: type_2_tests(self.equation, self.tested, kind) for kind in self.test_kinds}
        return {
            tuple(term.name for term in terms): {kind: _without_nan(rows[position]) for kind, rows in found.items()}
            for position, terms in enumerate(self.tested)
        }

    def tests(self, terms: Terms) -> Mapping[str, Row]:
        """The type 2 tests of the terms, by kind."""
        return self._tests.get(tuple(term.name for term in terms), {})

    def _p_value(self, terms: Terms) -> float:
        return next((test["p_value"] for test in self.tests(terms).values() if test["p_value"] is not None), 1.0)

    @cached_property
    def detailed(self) -> list[NamedPredictor]:
        """The predictors that get probabilities and chosen comparisons: of very many, those with the least p."""
        if not self.equation.offers(Ability.SUMMARIES):
            return []
        settable = [predictor for predictor in self.predictors if predictor.axis]
        chosen = {each.name for each in sorted(settable, key=lambda each: self._p_value(each.own))[:MOST_DETAILED]}
        return [predictor for predictor in settable if predictor.name in chosen]

    @cached_property
    def _rows_by_term(self) -> dict[str, list[tuple[tuple[int, ...], Row]]]:
        found: dict[str, list[tuple[tuple[int, ...], Row]]] = {}
        for parameter, row in zip(self.equation.parameters, self.estimates.to_dicts()):
            if term := self.equation.encoder.owners[parameter.column]:
                found.setdefault(term.name, []).append((term.cells[parameter.column - term.start], row))
        return found

    def term_rows(self, term: EncodedTerm) -> list[Row]:
        """The term's rows of the main table."""
        return [row for _, row in self._rows_by_term[term.name]]

    def coefficient_contrasts(self, predictor: NamedPredictor) -> list[Contrast]:
        """A plain predictor's rows of the main table."""
        (term,), axis = predictor.own, predictor.axis
        rows = self._rows_by_term[term.name]
        if term.factors:
            levels = term.factors[0].levels
            return [Contrast(row, levels[cell[0]], levels[0]) for cell, row in rows]
        as_it_is = term.numerics[0].column and term.name not in self.units
        ends = (1.0, 0.0) if axis and as_it_is and categories(self.equation, axis) == (0, 1) else ()
        return [Contrast(row, *ends) for _, row in rows]

    def step_along(self, axis: Axis) -> float:
        """The step of a straight predictor in its column's own units, to match its coefficient in the main table."""
        return column_step(self.equation, self.units, axis.key)

    def varied(self, predictor: NamedPredictor) -> list[Axis]:
        """The moderators at whose values simple effects are given: the clearest ones, while the grid stays small."""

        def strength(axis: Axis) -> float:
            shared = (term for term in self.interactions if {axis.name, predictor.name} <= _names(term))
            return min((self._p_value((term,)) for term in shared), default=1.0)

        ranked = sorted(predictor.moderators, key=strength)
        sizes = itertools.accumulate((len(telling_values(self.equation, axis)) for axis in ranked), int.__mul__)
        return ranked[: max(sum(size <= MOST_LEVELS for size in sizes), 1)]

    def chosen_contrasts(self, predictor: NamedPredictor) -> list[Contrast] | Unavailable:
        """Simple effects and points on a curve: ratios, or under a link that has none changes in probability."""
        if predictor.name not in self._compared:
            self._compared[predictor.name] = attempt(lambda: self._compare(predictor))
        return self._compared[predictor.name]

    def _compare(self, predictor: NamedPredictor) -> list[Contrast]:
        equation, axis = self.equation, predictor.axis
        if axis is None or predictor not in self.detailed:
            return []
        grid = {other.name: (other, telling_values(equation, other)) for other in self.varied(predictor)}
        at = {name: [other.stored(value) for value in values] for name, (other, values) in grid.items()}
        points = list(itertools.product(*([(other, value) for value in values] for other, values in grid.values())))
        values = telling_values(equation, axis)
        is_number = categories(equation, axis) is None
        base = values[len(values) // 2] if is_number and len(values) > 2 else values[0]
        by_step = is_number and (is_straight(equation, axis) or equation.family.measure is None)
        pairs = [(None, None)] if by_step else [(value, base) for value in values if value != base]
        if len(points) * len(pairs) > _MOST_COMPARISONS:
            raise OgiveError(f"There are {len(points) * len(pairs):,} comparisons, too many to list.")
        per = {axis.name: self.step_along(axis)} if by_step and is_straight(equation, axis) else None
        if equation.family.measure:
            highs = [axis.stored(high) for high, _ in pairs if high is not None]
            choice = Choice(per=per) if by_step else Choice(highs, axis.stored(base))
            source = compared_odds(equation, axis.name, at, choice, self.method, False, self.conf_level)
            rows, keys = source.table().to_dicts(), [(pair, point) for point in points for pair in pairs]
        else:
            source, rows, keys = None, self._changes(axis, at, per), list(itertools.product(pairs, points))
        each = len(rows) // len(keys)
        repeated = (key for key in keys for _ in range(each))
        return [Contrast(row, high, low, point, source) for row, ((high, low), point) in zip(rows, repeated)]

    def _changes(self, axis: Axis, at: Mapping[str, object], per: Per) -> list[dict[str, Any]]:
        """A predictor's average effects on the probability of the event, or of the highest category."""
        table = marginal_effects(self.fit, "difference", None, at, per, self.conf_level).table() if at else None
        rows = (self.marginal if table is None else table).to_dicts()
        names = {axis.name, *(f"{axis.name}[{axis.show(level)}]" for level in categories(self.equation, axis) or ())}
        top = self.equation.family.levels[-1]
        return [row for row in rows if row["term"] in names and row.get("outcome", top) == top]

    @cached_property
    def marginal(self) -> Table:
        straight = (each.axis for each in self.predictors if each.axis and not categories(self.equation, each.axis))
        per = {axis.name: self.step_along(axis) for axis in straight if is_straight(self.equation, axis)}
        return marginal_effects(self.fit, "difference", None, None, per, self.conf_level).table()

    @cached_property
    def probabilities(self) -> dict[str, list[tuple[float, list[dict[str, Any]]]]]:
        """By predictor, each telling value with its adjusted prediction of each outcome."""
        equation, found = self.equation, {}
        others, outcomes = "observed" if equation.offers(Ability.ROWS) else "typical", len(equation.family.reported)
        for axis in (predictor.axis for predictor in self.detailed if predictor.axis):
            values = telling_values(equation, axis)
            if not 1 < len(values) <= MOST_LEVELS:
                continue
            at = {axis.name: [axis.stored(value) for value in values]}
            with suppress(OgiveError):
                table = adjusted_predictions(equation, at, others, "probability", self.conf_level).table()
                found[axis.name] = list(zip(values, _runs(table.to_dicts(), outcomes)))
        return found

    @cached_property
    def checks(self) -> Table | Unavailable:
        return attempt(lambda: self.fit.remembered(("check", self.ordered), lambda: check(self.fit, self.ordered)))

    @cached_property
    def discrimination(self) -> Table | Unavailable:
        return attempt(lambda: discrimination(self.fit, None, self.conf_level))

    @cached_property
    def confusion(self) -> Table | Unavailable:
        return attempt(
            lambda: confusion(require_data(self.equation, "Classifying the cases"), self.chosen_cutoff, None)
        )

    @property
    def chosen_cutoff(self) -> float | str:
        return 0.5 if self.cutoff is None else self.cutoff


def _names(term: EncodedTerm) -> set[str]:
    return {name for variable in term.variables for name in (variable.name, *variable.node.columns)}


def _without_nan(test: Row) -> Row:
    return {name: None if math.isnan(value) else value for name, value in test.items()}


def _runs(items: Sequence[Result], size: int) -> list[list[Result]]:
    return [list(items[start : start + size]) for start in range(0, len(items), size)]
