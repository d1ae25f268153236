"""Unadjusted odds ratios beside the adjusted ones, on the same cases."""

from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from ogive.analysis.effects.odds_ratios import odds_ratios, slope_names
from ogive.analysis.effects.units import Per, steps
from ogive.analysis.inference.contrasts import choose_interval, lost_notes
from ogive.common import numerals
from ogive.common.messages import listing
from ogive.common.table import Table, records
from ogive.common.vocabulary import Shown
from ogive.errors import ConvergenceError, DataError, SeparationError
from ogive.fitting.fit import Fit
from ogive.fitting.sample.analysis_sample import merge_identical
from ogive.fitting.sample.partition import block_rows
from ogive.formulas.encoding.cases import COUNT, OUTCOME, ROW, WEIGHT, Cases
from ogive.formulas.encoding.encoder import EncodedTerm

_COLUMNS = {"odds_ratio": "OR", "conf_low": "Lower", "conf_high": "Upper", "p_value": "p"}


def _narrowed(columns: set[str], cases: Cases) -> tuple[list[Cases], None]:
    return [Cases({name: each.copy() for name, each in cases.values.items() if name in columns})], None


def _alone(fit: Fit, term: EncodedTerm) -> Fit:
    """The model of a main effect, with any others made from just its columns, such as its square."""
    own, sample = set(term.nodes[0].columns), fit.sample
    mains = (each.nodes for each in fit.encoder.terms if len(each.nodes) == 1)
    encoder = replace(fit.encoder, formula=replace(fit.encoder.formula, intercept=True))
    encoder = encoder.with_terms(nodes for nodes in mains if set(nodes[0].columns) == own)
    # One predictor has far fewer distinct rows than all of them together.
    columns = (*encoder.formula.predictors, OUTCOME)
    patterns, rows = merge_identical(sample.patterns, sample.pattern_rows, columns, block_rows(len(columns)))
    if patterns.capacity:
        # Otherwise every pass would read all the other columns too.
        patterns = patterns.expand(partial(_narrowed, {*columns, ROW, COUNT, WEIGHT}))[0]
    return fit.refit(replace(sample, encoder=encoder, patterns=patterns, pattern_rows=rows))


def crude(fit: Fit, method: str | None, per: Per, conf_level: float) -> Table:
    """Each main effect fitted alone, and then with all the others."""
    adjusted = odds_ratios(fit, method, per, False, conf_level)
    sizes = {name: step.size for name, step in steps(fit, per, slope_names(fit)).items()}
    alone: dict[tuple[str | None, str], dict[str, Any]] = {}
    failed = []
    for term in fit.encoder.terms:
        # A factor without a reference shows odds, which no crude ratio corresponds to.
        if len(term.nodes) > 1 or any(each.is_curve for each in term.numerics) or (term.factors and not term.skips[0]):
            continue
        try:
            single = _alone(fit, term)
        except (SeparationError, ConvergenceError, DataError):
            failed.append(term.name)
            continue
        own = {name: sizes[name] for name in slope_names(single) if name in sizes}
        table = odds_ratios(single, method, own, False, conf_level)
        alone |= {(row.get("outcome"), row["term"]): row for row in table.to_dicts()}
    rows = [alone.get((row.get("outcome"), row["term"]), {}) for row in adjusted.to_dicts()]
    names = [*_COLUMNS, *([] if fit.df is None else ["df"])]
    left, frame = records(rows, names).rename(lambda name: f"crude_{name}"), adjusted.to_polars()
    level = numerals.level(conf_level)
    display = {
        prefix + name: Shown(heading, numerals.p_value if name == "p_value" else numerals.ratio, f"{group}, {level} CI")
        for prefix, group in (("crude_", "Crude"), ("", "Adjusted"))
        for name, heading in _COLUMNS.items()
    }
    keys = [name for name in ("outcome", "term") if name in frame.columns]
    notes = [
        f"Crude ratios come from a model with that predictor alone, on the same {fit.sample.n:,} cases.",
        f"No estimate exists for {listing(failed)} alone." if failed else "",
        *adjusted.notes,
        *lost_notes(records(rows, _COLUMNS), "odds_ratio", choose_interval(fit, method)),
    ]
    return replace(
        adjusted,
        data=pl.DataFrame([*frame.select(keys), *left, *frame.select(*names, "comparison")]),
        title=f"Crude and adjusted odds ratios for {fit.subject}",
        notes=list(dict.fromkeys(notes)),
        display=display,
    )
