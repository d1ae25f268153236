"""What each predictor has to do with the outcome, in sentences."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from ogive.analysis.effects.fitted_range import is_above_one
from ogive.analysis.effects.reference_grid import typical
from ogive.analysis.effects.simple_effects import is_straight
from ogive.analysis.effects.units import Step
from ogive.analysis.inference.distributions import describe_test
from ogive.analysis.inference.nesting import test_name
from ogive.analysis.inference.term_labels import term_label
from ogive.analysis.inference.term_tests import why_untested
from ogive.common import numerals
from ogive.common.effect_measures import EffectMeasure
from ogive.common.serial_comma import series
from ogive.fitting.abilities import Ability
from ogive.formulas.encoding.encoder import EncodedTerm
from ogive.formulas.syntax.tree import Call, Name, is_call
from ogive.output.prose import wording
from ogive.output.prose.predictors import NamedPredictor, categories
from ogive.output.prose.results import MOST_LEVELS, Contrast, Results, Terms, Unavailable
from ogive.output.prose.wording import Row, bracketed, limits, p_part, paragraph, sentence

_LOGARITHMS = {"log2": "doubling of", "log10": "tenfold increase in", "log": "2.72-fold increase in"}


@dataclass(frozen=True)
class Scale:
    """How one kind of estimate is put into words. `change` gives "7% higher"; `evidence` the numbers behind it."""

    column: str
    noun: str
    change: Callable[[float], str]
    evidence: Callable[[Row, float], str]
    is_ratio: bool = False
    # Whether the noun takes no article.
    is_plural: bool = False

    @classmethod
    def of(cls, measure: EffectMeasure) -> "Scale":
        """The words for a kind of ratio."""
        evidence = _evidence(measure.symbol, measure.column, numerals.ratio)
        return cls(
            measure.column, measure.quantity, wording.ratio_change, evidence, is_ratio=True, is_plural=measure.is_plural
        )

    def amount(self, value: float, is_doubtful: bool = False) -> str:
        """The change as a thing to have: "7% higher odds", or if it is doubtful "an estimated 7% higher odds"."""
        change = self.change(value)
        if change == wording.SAME:
            return f"{change} estimated {self.noun}" if is_doubtful else f"{change} {self.noun}"
        if is_doubtful:
            return f"an estimated {change} {self.noun}"
        if self.is_plural or (self.is_ratio and value >= wording.AS_MULTIPLE):
            return f"{change} {self.noun}"
        starts_with_vowel = re.match(r"8|1[18]\b", change)
        return f"{'an' if starts_with_vowel else 'a'} {change} {self.noun}"


def points(value: float) -> str:
    """A difference between probabilities, in percentage points."""
    return numerals.number(100 * value, 1)


def _evidence(symbol: str, column: str, format: numerals.Format) -> Callable[[Row, float], str]:
    return lambda row, level: bracketed(f"{symbol} = {format(row[column])}", limits(row, level, format), p_part(row))


def _direction(value: float) -> str:
    return wording.SAME if value == 0 else "higher" if value > 0 else "lower"


COEFFICIENTS = Scale("estimate", "probability", _direction, _evidence("B", "estimate", numerals.number))
POINTS = Scale(
    "estimate",
    "probability",
    lambda value: f"{points(abs(value))} percentage point {_direction(value)}" if value else wording.SAME,
    lambda row, level: bracketed(f"difference = {points(row['estimate'])}", limits(row, level, points)),
)


def _grouped(contrasts: Iterable[Contrast], key: Callable[[Contrast], Hashable]) -> list[list[Contrast]]:
    groups: dict[Hashable, list[Contrast]] = {}
    for contrast in contrasts:
        groups.setdefault(key(contrast), []).append(contrast)
    return list(groups.values())


def step_phrase(results: Results, predictor: NamedPredictor, per_coefficient: bool) -> str:
    """The step that an estimate is for: that of the predictor's coefficient, or of its column."""
    equation, axis = results.equation, predictor.axis
    if axis and is_straight(equation, axis):
        label, size = equation.label(axis.name), results.step_along(axis)
        if equation.offers(Ability.SUMMARIES) and abs(size / equation.summaries[axis.key].sd - 1) < 1e-9:
            return f"increase of one standard deviation ({numerals.brief(size)}) in {label}"
        return wording.step_of(label, size)
    if not per_coefficient:
        return wording.step_of(equation.label(predictor.name), 1)
    (variable,) = predictor.own[0].variables
    node, size = variable.node, results.units.get(variable.name, Step()).size
    if size == 1 and isinstance(node, Call) and node.function in _LOGARITHMS and isinstance(node.arguments[0], Name):
        return f"{_LOGARITHMS[node.function]} {equation.label(predictor.name)} (one unit of {variable.name})"
    return wording.step_of(equation.label(variable.name), size)


@dataclass(frozen=True)
class _ContrastWriter:
    """One predictor's contrasts on one scale."""

    results: Results
    predictor: NamedPredictor
    scale: Scale

    def sentences(self, contrasts: Sequence[Contrast], opening: str) -> list[str]:
        """A sentence or two for each outcome, and under an interaction for each comparison."""
        known = [each for each in contrasts if each.row[self.scale.column] is not None]
        found = []
        for group in _grouped(known, lambda each: (each.row.get("outcome"), each.high if each.at else None)):
            tell = self._range if len(known) > 2 * MOST_LEVELS or len(group) > MOST_LEVELS else self._several
            found += self._single(group[0], opening) if len(group) == 1 and not group[0].at else tell(group, opening)
            opening = ""
        return found

    def _target(self, contrast: Contrast) -> str:
        words, key = self.results.equation.words, contrast.row.get("outcome")
        return words.level(key) if self.scale is POINTS else words.target(key)

    def _setting(self, value: float | None) -> str:
        assert self.predictor.axis is not None and value is not None
        return wording.setting(self.results.equation, self.predictor.axis, value)

    def _step(self) -> str:
        per_coefficient = self.predictor.is_plain and self.scale is not POINTS
        return f"each {step_phrase(self.results, self.predictor, per_coefficient)}"

    def _is_doubtful(self, contrast: Contrast) -> bool:
        return contrast.row["p_value"] is not None and not self.results.is_significant(contrast.row)

    def _evidence(self, contrast: Contrast) -> str:
        return self.scale.evidence(contrast.row, self.results.conf_level)

    def _single(self, contrast: Contrast, opening: str) -> list[str]:
        value, ending = contrast.row[self.scale.column], ""
        amount = f"{self.scale.amount(value, self._is_doubtful(contrast))} of {self._target(contrast)}"
        if self._is_doubtful(contrast):
            ending = "" if self.scale is POINTS else ", but the interval includes both directions"
        elif word := _size_word(self.results, self.predictor, contrast):
            ending = f", a {word} difference by convention"
        if contrast.high is None:
            claim = f"{self._step()} was associated with {amount}"
        else:
            link = "as" if self.scale.change(value) == wording.SAME else "than"
            high, low = self._setting(contrast.high), self._setting(contrast.low)
            claim = f"cases with {high} had {amount} {link} those with {low}"
        return [sentence(f"{opening}{claim}{self._evidence(contrast)}{ending}")]

    def _place(self, contrast: Contrast) -> str:
        equation, axis = self.results.equation, self.predictor.axis
        if contrast.at:
            return f"at {' and '.join(wording.setting(equation, *each) for each in contrast.at)}"
        assert axis is not None and contrast.high is not None
        return f"{'for' if axis.factor else 'at'} {wording.again(equation, axis, contrast.high)}"

    def _items(self, group: Sequence[Contrast]) -> list[str]:
        first, *others = group
        opening = self.scale.amount(first.row[self.scale.column], self._is_doubtful(first))
        amounts = [f"{opening} of {self._target(first)}"]
        amounts += [self.scale.amount(each.row[self.scale.column]) for each in others]
        return [f"{amount} {self._place(each)}{self._evidence(each)}" for amount, each in zip(amounts, group)]

    def _lead(self, first: Contrast) -> str:
        if first.high is None:
            return f"{self._step()} was associated with"
        if first.at:
            return f"cases with {self._setting(first.high)}, compared with {self._setting(first.low)}, had"
        return f"comparisons with {self._setting(first.low)} showed"

    def _several(self, group: Sequence[Contrast], opening: str) -> list[str]:
        doubtful = [self._place(each) for each in group if self._is_doubtful(each) and self.scale is not POINTS]
        if len(doubtful) == len(group) > 1:
            caution = f"{'Neither' if len(group) == 2 else 'None'} of these differences was statistically significant."
        else:
            subject = "differences {} were" if len(doubtful) > 1 else "difference {} was"
            caution = f"The {subject.format(series(doubtful))} not statistically significant." if doubtful else ""
        return [sentence(f"{opening}{self._lead(group[0])} {series(self._items(group))}"), caution]

    def _range(self, group: Sequence[Contrast], opening: str) -> list[str]:
        if len(group) < 3:
            return self._several(group, opening)
        low, *_, high = sorted(group, key=lambda each: each.row[self.scale.column])
        span = " to ".join(self._items([low, high]))
        return [sentence(f"{opening}{self._lead(low)} anything from {span}, over {len(group):,} comparisons")]


def _size_word(results: Results, predictor: NamedPredictor, contrast: Contrast) -> str:
    """The size by convention of a ratio between two groups that is clear of 1. That of a number depends on its unit."""
    measure = results.equation.family.measure
    if not (measure and measure.sizes and predictor.is_plain and predictor.axis):
        return ""
    two_levels = len(categories(results.equation, predictor.axis) or ()) == 2
    if not two_levels or contrast.high is None or not results.is_significant(contrast.row):
        return ""
    return measure.size_word(contrast.row[measure.column])


def uses_size_words(results: Results) -> bool:
    """Whether any sentence calls a ratio small, medium or large."""
    return any(
        _size_word(results, predictor, contrast)
        for predictor in results.predictors
        if predictor.is_plain
        for contrast in results.coefficient_contrasts(predictor)
    )


def significance(results: Results, test: Row) -> str:
    """The verdict of a test. After a selection its p-value is too small, and the words say so."""
    word = "nominally" if results.equation.caveats else "statistically"
    return f"{word} significant" if results.is_significant(test) else "not statistically significant"


def _tested(results: Results, terms: Terms, subject: str) -> str:
    tests = {kind: test for kind, test in results.tests(terms).items() if test["p_value"] is not None}
    if not tests:
        made = results.tests(terms).values()
        reasons = (why_untested(results.equation, terms, test) for test in made)
        return sentence(f"{subject} could not be tested, because {next(reasons)}") if made else ""
    first, *others = (f"{test_name(results.equation, kind)} {describe_test(test)}" for kind, test in tests.items())
    verdicts = [significance(results, test) for test in tests.values()]
    if len(set(verdicts)) > 1:
        return sentence(
            f"{subject} was {verdicts[0]}, {first}, although it was {verdicts[1]} by the other test, {others[0]}"
        )
    return sentence(f"{subject} was {verdicts[0]}, {'; '.join([first, *others])}")


def _is_redundant(results: Results, terms: Terms) -> bool:
    return any(not test["df"] for test in results.tests(terms).values())


def _shape(results: Results, predictor: NamedPredictor, subject: str) -> str:
    equation, axis = results.equation, predictor.axis
    if axis is None or not predictor.own or categories(equation, axis) or is_straight(equation, axis):
        return ""
    (term, *others) = predictor.own
    if not others and is_call(term.nodes[0], "ns"):
        form = f"as a natural cubic spline with {len(term.columns)} degrees of freedom"
    elif not others and is_call(term.nodes[0], "poly"):
        form = f"as a polynomial of degree {len(term.columns)}"
    else:
        form = f"through {series(term.name for term in predictor.own)}"
    estimate = equation.family.measure.name if equation.family.measure else "coefficient"
    return f"{subject} was modelled {form}, so no single {estimate} describes it."


def held_moderators(results: Results, predictor: NamedPredictor) -> str:
    """Where the moderators that simple effects do not run over are held; empty if there are none."""
    equation, varied = results.equation, {axis.name for axis in results.varied(predictor)}
    rest = [axis for axis in predictor.moderators if axis.name not in varied]
    if not rest or equation.family.measure is None:
        return ""
    usual = typical(equation)
    return series(
        wording.setting(equation, axis, usual[axis.key]) if axis.key in usual else f"a typical {axis.name}"
        for axis in rest
    )


def _probabilities(results: Results, predictor: NamedPredictor) -> str:
    equation, axis = results.equation, predictor.axis
    if axis is None or axis.name not in results.probabilities:
        return ""
    items = []
    for position, (value, rows) in enumerate(results.probabilities[axis.name]):
        place = (wording.again if position else wording.setting)(equation, axis, value)
        shares = series(numerals.percent(row["estimate"]) for row in rows)
        items.append(f"{shares} {'for' if categories(equation, axis) else 'at'} {place}")
    sentence = equation.words.probabilities_sentence(items)
    if any(is_above_one(row["estimate"]) for _, rows in results.probabilities[axis.name] for row in rows):
        sentence += " A value above 100% shows that the model does not hold there."
    return sentence


def predictor_text(results: Results, predictor: NamedPredictor) -> str:
    """The test, the estimates in words, and the probabilities."""
    equation = results.equation
    label, measure = equation.label(predictor.name), equation.family.measure
    if predictor.is_plain and _is_redundant(results, predictor.own):
        return f"The association with {label} could not be separated from that of other terms, which determine it."
    others = len(results.predictors) > 1 + len(predictor.moderators)
    opening = "holding the other predictors constant, " if others else ""
    subject = f"the association with {label}"
    if predictor.moderators:
        names = series(equation.label(axis.name) for axis in predictor.moderators[:MOST_LEVELS])
        subject = f"apart from any interaction with {names}, {subject}"
    found = [_tested(results, predictor.own, subject)]
    if predictor.is_plain:
        writer = _ContrastWriter(results, predictor, Scale.of(measure) if measure else COEFFICIENTS)
        found += writer.sentences(results.coefficient_contrasts(predictor), opening)
    else:
        found.append(_shape(results, predictor, "It" if found[0] else f"The association with {label}"))
    if not (predictor.is_plain and measure):
        contrasts = results.chosen_contrasts(predictor)
        if not isinstance(contrasts, Unavailable):
            writer = _ContrastWriter(results, predictor, Scale.of(measure) if measure else POINTS)
            found += writer.sentences(contrasts, opening if measure else "on average, ")
            found.append(
                f"These hold at {held}." if contrasts and (held := held_moderators(results, predictor)) else ""
            )
    return paragraph(*found, _probabilities(results, predictor))


def interaction_text(results: Results, term: EncodedTerm) -> str:
    """An interaction's test, and its estimate if one number holds it."""
    equation, (row, *more) = results.equation, results.term_rows(term)
    subject = f"the interaction {term_label(equation, term)}"
    if _is_redundant(results, (term,)):
        return sentence(f"{subject} could not be estimated from these cases")
    found = [_tested(results, (term,), subject)]
    measure = equation.family.measure
    if measure and not more and len(term.nodes) == 2 and row[measure.column] is not None:
        evidence = bracketed(limits(row, results.conf_level, numerals.ratio), p_part(row))
        owner = f"Its ratio of {measure.plural}" if found[0] else f"The ratio of {measure.plural} of {subject}"
        found.append(f"{owner} was {numerals.ratio(row[measure.column])}{evidence}.")
    test = next(iter(results.tests((term,)).values()), None)
    if test and test["p_value"] is not None and not results.is_significant(test):
        found.append("Differences between its simple effects may therefore be due to chance.")
    return paragraph(*found)


def effect_paragraphs(results: Results) -> list[str]:
    """The predictors that stand alone; then the interactions, followed by their simple effects."""
    found = [predictor_text(results, each) for each in results.predictors if not each.moderators]
    found += [interaction_text(results, term) for term in results.interactions]
    found += [predictor_text(results, each) for each in results.predictors if each.moderators]
    return list(filter(None, found))
