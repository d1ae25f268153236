"""Samples whose outcome is read without a `family`: two groups have an event, and more have none."""

from dataclasses import replace

import numpy as np

from ogive.common.messages import listing, option, quoted
from ogive.compute.tally import Tally
from ogive.errors import DataError
from ogive.fitting.fit_options import Options
from ogive.fitting.sample.analysis_sample import Sample, build_sample, open_formula
from ogive.fitting.sample.outcome import find_outcome
from ogive.formulas.syntax.tree import is_call, quote_name


def read_groups(text: str, data: object, options: Options) -> Sample:
    """The sample, as a binary one if its outcome has two levels and else as a multinomial one."""
    formula, origin, options = open_formula(text, data, options)
    if options.trials or is_call(formula.response, "cbind"):
        return build_sample(formula, origin, options)
    sample = build_sample(formula, origin, replace(options, family="multinomial", event=None))
    found = sample.outcome
    if len(found.values) > 2:
        return sample
    order = np.argsort(found.values)
    tally = Tally(np.array(found.values)[order], np.array([found.counts, found.weights])[:, order])
    return replace(sample, outcome=find_outcome(found.meaning, tally, options, False), options=options)


def read_binary(text: str, data: object, options: Options, subject: str) -> Sample:
    """The sample of an analysis that has no form for more than two outcomes."""
    sample = read_groups(text, data, options)
    outcome = sample.outcome
    if len(outcome.values) > 2:
        outcome.refuse_proportions()
        meaning, last = outcome.meaning, outcome.values[-1]
        level = quoted(meaning.show(last)) if meaning.kind == "text" else meaning.code(last)
        raise DataError(
            f"{subject} needs a binary outcome, but {outcome.name} has {len(outcome.values)} values: "
            f"{listing(outcome.labels)}. To model one against the rest, write "
            f"I({quote_name(outcome.name)} == {level}); to compare two, select them with {option('where')}.",
            outcome.trials_advice(),
        )
    return sample
