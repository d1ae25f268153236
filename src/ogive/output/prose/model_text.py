"""The sample, the selection, the model as a whole and its checks, in sentences."""

from ogive.analysis.diagnostics.classification import classification
from ogive.analysis.inference.distributions import describe_test
from ogive.analysis.inference.statistics import model_test_name, overall_test
from ogive.analysis.inference.term_labels import redundancy_notes
from ogive.analysis.selection.stepwise import SelectionSteps
from ogive.common import numerals
from ogive.common.messages import counted
from ogive.common.serial_comma import series
from ogive.common.table import Table
from ogive.fitting.abilities import Ability
from ogive.fitting.fit import Fit
from ogive.fitting.sample.analysis_sample import selects_by_id
from ogive.output.prose.results import Results
from ogive.output.prose.wording import bracketed, limits, paragraph

_MOST_NAMED = 12


def _exclusions(fit: Fit, identify: bool) -> list[str]:
    account, options, found = fit.sample.account, fit.options, []
    if options.where:
        private = selects_by_id(options) and not identify
        condition = f"meeting a condition on {options.id}" if private else f"with {options.where}"
        found.append(
            f"The analysis was restricted to cases {condition}, which left out {counted(account.outside, 'case')}."
        )
    if account.incomplete:
        named = [f"{fit.label(name)} ({count:,})" for name, count in account.missing.most_common()]
        if len(named) == 1:
            named = [fit.label(next(iter(account.missing)))]
        elif len(named) > _MOST_NAMED:
            named[_MOST_NAMED - 1 :] = [f"{len(named) - _MOST_NAMED + 1:,} other variables"]
        total = account.incomplete + account.weightless + fit.sample.n
        found.append(
            f"Of {total:,} cases, {account.incomplete:,} ({numerals.percent(account.incomplete / total)}) "
            f"{'was' if account.incomplete == 1 else 'were'} excluded for missing values in {series(named, 'or')}."
        )
    if account.weightless:
        found.append(f"A sampling weight of 0 left out {counted(account.weightless, 'case')}.")
    return found


def sample_text(results: Results, identify: bool = False) -> str:
    """Who was left out, who was analysed, and how the outcome was distributed."""
    equation, outcome = results.equation, results.equation.outcome
    if results.measures is None:
        return f"The equation was given as published, for the probability of {equation.words.level(None)}."
    if isinstance(equation, Fit):
        found = _exclusions(equation, identify)
    else:
        excluded = results.measures["excluded"]
        found = [f"Missing values excluded {counted(excluded, 'case')}."] if excluded else []
    weighted = " weighted" if equation.options.sampling_weights else ""
    shares = [
        f"{count:,.0f} ({numerals.percent(weight / outcome.weights.sum())}{weighted})"
        for count, weight in zip(outcome.counts, outcome.weights)
    ]
    size = f"The analysis included {counted(outcome.counts.sum(), 'case')}"
    return paragraph(*found, equation.words.counts_sentence(size, shares))


def selection_text(results: Results) -> str:
    """What a stepwise selection did, and what that means for the tests."""
    equation, moves = results.equation, []
    if not equation.caveats:
        return ""
    if isinstance(steps := results.steps, SelectionSteps):
        for action, term in zip(steps["action"][1:], steps["term"][1:]):
            name = " × ".join(map(equation.label, steps.variables[term]))
            moves.append(f"{'removed' if action == 'remove' else 'entered'} {name}")
    if len(moves) > _MOST_NAMED:
        moves = [f"took {len(moves):,} steps"]
    done = f"The selection {series(moves) or 'changed nothing'}." if results.steps is not None else ""
    return paragraph(done, *equation.caveats, "The results should be confirmed on new data.")


def _cutoff_phrase(results: Results) -> str:
    cutoff, why = results.chosen_cutoff, ""
    if isinstance(cutoff, str):
        cutoff, why = classification(results.fit, cutoff, None)["cutoff"].item(), " (chosen by Youden's index)"
    text = f"{cutoff:.2f}" if round(cutoff, 2) == cutoff else numerals.brief(cutoff)
    return f"At a cut-off of {text.removeprefix('0')}{why}"


def _accuracy(results: Results) -> list[str]:
    found, equation = [], results.equation
    if isinstance(results.discrimination, Table):
        rows = [row for row in results.discrimination.to_dicts() if row["auc"] is not None]
        areas = [
            numerals.proportion(row["auc"])
            + (f" for {row['outcome']}" if row.get("outcome") else "")
            + bracketed(limits(row, results.conf_level, numerals.proportion))
            for row in rows
        ]
        if 0 < len(areas) <= _MOST_NAMED:
            found.append(f"The area under the ROC curve was {series(areas)}.")
    if isinstance(results.confusion, Table):
        rows = results.confusion.to_dicts()
        rule, rates = "Assigning each case its most likely outcome", ""
        if equation.offers(Ability.CUTOFFS):
            specificity, sensitivity = (numerals.percent(row["correct"]) for row in rows)
            rule, rates = _cutoff_phrase(results), f" (sensitivity {sensitivity}, specificity {specificity})"
        found.append(
            f"{rule}, the model classified {numerals.percent(rows[0]['accuracy'])} of cases correctly{rates}, against "
            f"{numerals.percent(rows[0]['baseline_accuracy'])} for always predicting the most common outcome."
        )
    return found


def fit_text(results: Results) -> str:
    """The test against the null model, pseudo-R², discrimination and classification."""
    equation, row = results.equation, results.measures
    if row is None:
        return ""
    if not row["df"]:
        return f"The model had no predictors; its deviance was {numerals.statistic(row['deviance'])}."
    test = overall_test(row)
    numbers = f"{model_test_name(equation)} {describe_test(test)}"
    better = results.is_significant(test)
    if test["p_value"] is None and equation.offers(Ability.LIKELIHOOD_RATIOS):
        verdict = "The model could not be tested, because the fit without predictors did not converge."
    elif test["p_value"] is None:
        reason = "too few clusters inform some of them"
        if equation.variance.has_unvaried:
            reason = "in some groups all cases have the same outcome"
        verdict = f"The predictors could not be tested together, because {reason}."
    elif not equation.offers(Ability.LIKELIHOOD_RATIOS):
        verdict = f"Taken together, the predictors were {'' if better else 'not '}statistically significant, {numbers}."
    else:
        claim = "fitted significantly better" if better else "did not fit significantly better"
        verdict = f"The model {claim} than one without predictors, {numbers}."
    names = {"r2_nagelkerke": "Nagelkerke", "r2_cox_snell": "Cox-Snell", "r2_mcfadden": "McFadden"}
    values = series(f"{numerals.proportion(row[key])} ({name})" for key, name in names.items() if row[key] is not None)
    return paragraph(
        verdict, f"Pseudo-R² was {values}." if values else "", *_accuracy(results), *redundancy_notes(equation)
    )


def checks_text(results: Results, in_full: bool = True) -> list[str]:
    """The checks that call for attention, and then those that do not: `in_full`, or only by name."""
    if not isinstance(results.checks, Table):
        return []
    findings = (note.for_paper() if note else "" for note in results.checks.sentences["finding"])
    rows = [row | {"finding": finding} for row, finding in zip(results.checks.to_dicts(), findings)]
    wordings = {"problem": "showed a problem", "caution": "calls for caution"}
    concerns = [
        f"The check of {row['assumption']} {words}: {row['finding']}"
        for verdict, words in wordings.items()
        for row in rows
        if row["verdict"] == verdict
    ]
    passed = [row for row in rows if row["verdict"] == "ok"]
    untested = [row["assumption"] for row in rows if row["verdict"] == "not tested"]
    rest = [
        f"The checks of {series(row['assumption'] for row in passed)} raised no concern." if passed else "",
        *(f"{row['assumption'].capitalize()}: {row['finding']}" for row in passed if in_full),
        f"No test was made of {series(untested, 'or')}." if untested else "",
    ]
    return list(filter(None, (paragraph(*concerns), paragraph(*rest))))
