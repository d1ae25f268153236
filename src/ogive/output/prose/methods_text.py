"""The methods paragraph, and the works that it cites."""

import math

from ogive import __version__
from ogive.analysis.inference.nesting import test_name
from ogive.analysis.inference.term_labels import term_label
from ogive.common import numerals
from ogive.common.serial_comma import series
from ogive.fitting.abilities import Ability
from ogive.fitting.fit import Fit
from ogive.formulas.encoding.variables import Factor
from ogive.output.formats import Text, italic
from ogive.output.prose.data_notes import model_name
from ogive.output.prose.effect_text import uses_size_words
from ogive.output.prose.results import Results
from ogive.output.prose.wording import paragraph

_MOST_NAMED = 20
_WORKS: dict[str, Text] = {
    "Chinn, 2000": [
        "Chinn, S. (2000). A simple method for converting an odds ratio to effect size for use in meta-analysis. ",
        italic("Statistics in Medicine, 19"),
        "(22), 3127–3131.",
    ],
    "Cohen, 1988": [
        "Cohen, J. (1988). ",
        italic("Statistical power analysis for the behavioral sciences"),
        " (2nd ed.). Erlbaum.",
    ],
    "Firth, 1993": [
        "Firth, D. (1993). Bias reduction of maximum likelihood estimates. ",
        italic("Biometrika, 80"),
        "(1), 27–38.",
    ],
    "Zou, 2004": [
        "Zou, G. (2004). A modified Poisson regression approach to prospective studies with binary data. ",
        italic("American Journal of Epidemiology, 159"),
        "(7), 702–706.",
    ],
}


def _some(names: list[str], rest: str) -> str:
    return series(names if len(names) <= _MOST_NAMED else [*names[:12], f"{len(names) - 12:,} other {rest}"])


def _model(results: Results) -> list[str]:
    equation = results.equation
    names = _some([equation.label(each.name) for each in results.predictors], "predictors")
    kind, source = model_name(equation), f"from {names}" if names else "alone"
    found = [f"{kind[0].upper()}{kind[1:]} was used to model {equation.words.modelled} {source}."]
    if interactions := [term_label(equation, term) for term in results.interactions]:
        found.append(
            f"The model included the interaction{'s' if len(interactions) > 1 else ''} {_some(interactions, 'terms')}."
        )
    if offsets := equation.encoder.formula.offsets:
        found.append(f"Its offset was {' + '.join(map(str, offsets))}.")
    if not equation.encoder.formula.intercept:
        found.append("It had no intercept.")
    found.append(equation.words.structure([equation.label(name) for name in equation.options.nonproportional]))
    factors = [each for each in equation.encoder.variables.values() if isinstance(each, Factor)]
    if references := [f"{equation.label(each.name)} = {each.labels[0]}" for each in factors]:
        noun = "categories were" if len(references) > 1 else "category was"
        found.append(f"The reference {noun} {_some(references, 'first levels')}.")
    return found


def _estimation(results: Results) -> list[str]:
    equation, options = results.equation, results.equation.options
    survey = equation.sample.survey if isinstance(equation, Fit) else None
    found = [equation.variance_method.sentence(equation.estimator.clause(options), options, survey, equation.df)]
    if options.frequency or results.equation.outcome.grouped:
        found.append("The data were counts, and every statistic is that of the individual cases that they stand for.")
    if results.measures and results.measures["excluded"]:
        found.append("Only cases with complete data were analysed.")
    if options.prevalence is not None:
        found.append(f"The intercept was corrected to a population prevalence of {100 * options.prevalence:g}%.")
    if results.steps is not None:
        (rule,) = results.steps.notes_on("method")
        found.append(f"The predictors were those retained by {rule[0].lower()}{rule[1:]}")
    return found


def _inference(results: Results) -> list[str]:
    equation, alpha = results.equation, f"{1 - results.conf_level:.10g}".removeprefix("0")
    if len(alpha) == 2:
        alpha += "0"
    kind = "Wald" if results.method == "wald" else f"{equation.estimator.likelihood_prefix}profile-likelihood"
    tests = [test_name(equation, each) for each in results.test_kinds]
    found = [
        f"Estimates are given with {numerals.level(results.conf_level)} {kind} confidence intervals (CI) and the "
        f"matching {tests[0]} p-values, which were judged two-sided at α = {alpha} without adjustment for "
        "multiple tests."
    ]
    measure = equation.family.measure
    if measure is None:
        found.append("This link has no odds ratios, so associations are also given as average changes in probability.")
    if results.probabilities:
        how = "averaged over the cases" if equation.offers(Ability.ROWS) else "with the others at their means or modes"
        found.append(f"Predicted probabilities were found by setting one predictor to a chosen value, {how}.")
    if measure and uses_size_words(results):
        sizes = series(numerals.ratio(math.exp(size)) for size in measure.sizes.values())
        found.append(
            f"{measure.heading} ({measure.symbol}) between two groups are called {series(measure.sizes)} from {sizes} "
            f"or their reciprocals, which correspond to {measure.basis_of_sizes}."
        )
    return found


def methods_text(results: Results, more: str = "") -> str:
    """The model, any `more` about it, its estimation, the intervals and tests, and the software."""
    if not results.equation.offers(Ability.ERRORS):
        found = [*_model(results), "The coefficients came without standard errors, so there are no intervals or tests."]
    else:
        found = [*_model(results), more, *_estimation(results), *_inference(results)]
    return paragraph(*found, f"The analysis was run in ogive {__version__}.")


def references(results: Results) -> list[Text]:
    """The entries of the works that the methods cite."""
    works, measure = results.equation.estimator.works, results.equation.family.measure
    if measure and uses_size_words(results):
        works += measure.works
    return [_WORKS[work] for work in sorted(works)]
