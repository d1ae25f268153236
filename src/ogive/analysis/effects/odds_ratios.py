"""Odds ratios of the coefficients, with the words that say what each one compares."""

from collections.abc import Mapping, Sequence

import numpy as np

from ogive.analysis.effects.units import Per, Step, steps
from ogive.analysis.inference.contrasts import choose_interval, infer, lost_notes, method_note
from ogive.analysis.inference.term_labels import (
    direction_note,
    identity_columns,
    parameter_lines,
    redundancy_notes,
    term_label,
)
from ogive.analysis.inference.term_tests import relatives
from ogive.analysis.inference.variance_words import df_display
from ogive.common import numerals
from ogive.common.arrays import Floats
from ogive.common.messages import either, listing
from ogive.common.notes import Note
from ogive.common.table import Table, frame_of
from ogive.common.vocabulary import Shown, interval
from ogive.errors import UnsupportedError
from ogive.fitting.equation import Equation
from ogive.formulas.encoding.encoder import EncodedTerm
from ogive.formulas.encoding.variables import Factor, Numeric
from ogive.formulas.syntax.tree import is_call


def require_logit(equation: Equation) -> None:
    """Refuse odds ratios for a link that has none."""
    if not equation.family.has_odds_ratios:
        raise UnsupportedError(
            f"Only the logit link has odds ratios; this model's is {equation.family.link.name}.",
            f"Use {either('marginal_effects()', '--show marginal-effects')} for changes in probability.",
        )


def ratio_columns(columns: Mapping[str, Floats]) -> dict[str, Floats]:
    """From log odds ratios and their limits to the columns of a table."""
    with np.errstate(over="ignore"):
        ratios = {
            name: np.exp(columns[key])
            for name, key in (("odds_ratio", "estimate"), ("conf_low",) * 2, ("conf_high",) * 2)
        }
        tests = {name: columns[name] for name in ("df", "p_value") if name in columns}
        return {**ratios, **tests, "percent_change": 100 * np.expm1(columns["estimate"])}


def ratio_display(conf_level: float) -> dict[str, Shown | None]:
    """How those columns are shown."""
    return {"odds_ratio": None, **interval(conf_level, numerals.ratio), "p_value": None, "percent_change": None}


def ratio_title(equation: Equation, opposite: bool) -> str:
    """The title of a table of odds ratios."""
    if not opposite:
        return f"Odds ratios for {equation.subject}"
    if len(equation.family.reported) == 1:
        return f"Odds ratios for {equation.outcome.describe(0)}"
    return f"Reciprocal odds ratios for {equation.subject}"


def ratio_direction(equation: Equation, opposite: bool) -> str:
    """What a ratio above 1 means, where the title alone does not say."""
    family = equation.family
    if not opposite or len(family.reported) == 1:
        return direction_note(equation)
    if family.parallel:
        return f"Odds ratios above 1 mean lower categories: {' < '.join(family.levels)}."
    return f"These are the odds ratios of {family.levels[0]} against each other outcome."


def slope_names(equation: Equation) -> list[str]:
    """The variables that have one coefficient per unit."""
    return [
        each.name for each in equation.encoder.variables.values() if isinstance(each, Numeric) and not each.is_curve
    ]


def where_it_holds(equation: Equation, term: EncodedTerm) -> str:
    """The values of its moderators at which a term's coefficients hold: "age = 0 and sex = female"."""
    conditions: dict[str, None] = {}
    for other in relatives(equation, term):
        for each in other.variables:
            if each.node in term.nodes:
                continue
            if isinstance(each, Factor):
                conditions[f"{each.name} = {each.labels[0]}"] = None
            else:
                centred = is_call(each.node, "center", "scale")
                conditions[f"the mean of {each.node.children[0]}" if centred else f"{each.name} = 0"] = None
    return listing(conditions)


def _comparison(term: EncodedTerm, cell: tuple[int, ...], chosen: Mapping[str, Step]) -> str:
    changes, within = [], []
    for variable, skip, position in zip(term.variables, term.skips, cell):
        if isinstance(variable, Numeric):
            changes.append(chosen.get(variable.name, Step()).text or "per 1")
        elif skip:
            changes.append(f"{variable.labels[position]} vs {variable.labels[0]}")
        else:
            within.append(f"{variable.name} = {variable.labels[position]}")
    what = "odds" if not changes else changes[0] if len(changes) == 1 else "ratio of odds ratios"
    return f"{what}, at {listing(within)}" if within else what


def reported_parameters(equation: Equation) -> list[int]:
    """The parameters that have an odds ratio: all but intercepts and the columns of poly and ns."""
    owners = (equation.encoder.owners[parameter.column] for parameter in equation.parameters)
    return [index for index, term in enumerate(owners) if term and not any(each.is_curve for each in term.numerics)]


def odds_ratios(equation: Equation, method: str | None, per: Per, opposite: bool, conf_level: float) -> Table:
    """One odds ratio for each coefficient that has one."""
    require_logit(equation)
    method, shown = choose_interval(equation, method), reported_parameters(equation)
    chosen = steps(equation, per, slope_names(equation))
    holds = {term.name: where_it_holds(equation, term) for term in equation.encoder.terms}
    rows, comparisons, suffixes = np.zeros((len(shown), equation.layout.size)), [], {}
    for row, index in enumerate(shown):
        column = equation.parameters[index].column
        term = equation.encoder.owners[column]
        assert term is not None
        own = [chosen[each.name] for each in term.numerics if each.name in chosen]
        rows[row, index] = np.prod([step.size for step in own]) * (-1 if opposite else 1)
        comparison = _comparison(term, term.cells[column - term.start], chosen)
        comparisons.append(f"{comparison}, at {holds[term.name]}" if holds[term.name] else comparison)
        suffixes[index] = "".join(f" ({step.text})" for step in own if step.text)
    columns = infer(equation, rows, equation.identified[shown], method, conf_level)
    frame = frame_of({**identity_columns(equation, shown), **ratio_columns(columns), "comparison": comparisons})
    notes = [
        method_note(equation, method),
        *lost_notes(frame, "odds_ratio", method),
        ratio_direction(equation, opposite),
        *_reading_notes(equation, holds, comparisons),
    ]
    return Table(
        frame,
        ratio_title(equation, opposite),
        [*notes, *redundancy_notes(equation), *equation.caveats],
        ratio_display(conf_level) | df_display(equation),
        parameter_lines(equation, shown, suffixes),
    )


def _reading_notes(equation: Equation, holds: Mapping[str, str], comparisons: Sequence[str]) -> list[str]:
    terms = equation.encoder.terms
    notes = [
        f"{term_label(equation, term)}: holds at {holds[term.name]}."
        for term in terms
        if holds[term.name] and not any(each.is_curve for each in term.numerics)
    ]
    if len(notes) > 6:
        notes = [*notes[:5], "The other terms that are part of a product hold at 0 or the reference of the rest of it."]
    if any(each.startswith("ratio of") for each in comparisons):
        notes.append("A product term (×) is a ratio of odds ratios.")
    if any(each.startswith("odds") for each in comparisons):
        notes.append("A level with no reference shows its odds, not a ratio.")
    bent = (
        term
        for term in terms
        if any(each.is_curve for each in term.numerics) or equation.encoder.is_part_of_curve(term)
    )
    if curves := list(dict.fromkeys(name for term in bent if len(term.nodes) == 1 for name in term.nodes[0].columns)):
        call = either(f'odds_ratios("{curves[0]}", values=[...])', f"--show odds-ratios:{curves[0]} --values A,B")
        text = f"No single odds ratio describes {listing(curves)}, whose effect is spread over several coefficients."
        notes.append(Note(text, f"Compare values with {call}."))
    return notes
