"""The labels down the left of a table of coefficients: levels under their variable, with the reference shown."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from ogive.common.messages import listing
from ogive.common.table import Line
from ogive.fitting.equation import Equation
from ogive.formulas.encoding.encoder import INTERCEPT, EncodedTerm
from ogive.formulas.encoding.variables import Factor

_MOST_EXPLAINED = 8


def term_label(equation: Equation, term: EncodedTerm) -> str:
    """A term in the labels of its variables."""
    return " × ".join(equation.label(variable.name) for variable in term.variables)


def cell_label(term: EncodedTerm, cell: tuple[int, ...]) -> str:
    """One of a term's columns in the labels of its levels."""
    parts = (
        variable.labels[position] if isinstance(variable, Factor) else f"part {position + 1}"
        for variable, position in zip(term.variables, cell)
        if isinstance(variable, Factor) or variable.width > 1
    )
    return " × ".join(parts)


def reference_column(equation: Equation, term: EncodedTerm | None) -> int | None:
    """The cell that a product of factors is against, if it has a column for every cell beside an intercept."""
    if term is None or term.numerics or any(term.skips) or not equation.encoder.formula.intercept:
        return None
    omitted = ~equation.identified[equation.layout.index[0]]
    for dependency in equation.dependencies:
        first, *others = np.flatnonzero(dependency).tolist()
        if first == 0 and others and set(others) <= set(term.columns):
            return next(column for column in others if omitted[column])
    return None


def parameter_lines(equation: Equation, shown: Sequence[int], suffixes: Mapping[int, str] | None = None) -> list[Line]:
    """Lines for a table whose rows are the `shown` parameters. `suffixes` adds words to a parameter's label."""
    words, has_sections, lines = equation.words, bool(equation.family.slope_keys), []
    rows = [(row, index, equation.parameters[index]) for row, index in enumerate(shown)]
    for section, within in itertools.groupby(rows, lambda each: each[2].outcome if has_sections else None):
        depth = 0
        if section is not None:
            lines.append(Line(words.heading(section)))
            depth = 1
        for term, members in itertools.groupby(within, lambda each: equation.encoder.owners[each[2].column]):
            grouped = bool(term.factors or len(term.columns) > 1) if term else bool(words.intercept_heading)
            title = term_label(equation, term) if term else words.intercept_heading or INTERCEPT
            indent = depth + 1 if grouped else depth
            if grouped:
                lines.append(Line(title, indent=depth))
            if term and term.skips == (1,):
                lines.append(Line(term.factors[0].labels[0], None, depth + 1, ("ref.",)))
            for row, index, parameter in members:
                label = title
                if grouped:
                    label = cell_label(term, term.cells[parameter.column - term.start]) if term else parameter.term
                label += f" at {parameter.outcome}" if parameter.outcome and not has_sections else ""
                label += (suffixes or {}).get(index, "")
                if equation.identified[index]:
                    lines.append(Line(label, row, indent))
                else:
                    is_reference = parameter.column == reference_column(equation, term)
                    lines.append(Line(label, None, indent, ("ref." if is_reference else "omitted",)))
    return lines


def identity_columns(equation: Equation, shown: Sequence[int]) -> dict[str, list[str | None]]:
    """The `term` column, and before it `outcome` if any parameter has one."""
    parameters = [equation.parameters[index] for index in shown]
    outcomes = {"outcome": [each.outcome for each in parameters]} if any(p.outcome for p in equation.parameters) else {}
    return {**outcomes, "term": [each.term for each in parameters]}


def redundancy_notes(equation: Equation) -> list[str]:
    """What each omitted column depends on."""
    names, notes = equation.encoder.names, []
    omitted = ~equation.identified[equation.layout.index[0]]
    empty = []
    for dependency in equation.dependencies:
        involved = np.flatnonzero(dependency)
        own = names[involved[omitted[involved]][-1]]
        others = [names[column] for column in involved if not omitted[column]]
        if not others:
            empty.append(own)
        elif others == [INTERCEPT]:
            notes.append(f"{own} is left out, because it is constant in the sample.")
        else:
            notes.append(f"{own} is left out, because it is an exact combination of {listing(others)}.")
    if (more := len(notes) - _MOST_EXPLAINED) > 0:
        notes = [*notes[:_MOST_EXPLAINED], f"{more:,} more columns are left out as exact combinations of others."]
    if empty:
        verb = "is" if len(empty) == 1 else "are"
        notes.append(f"{listing(empty)} {verb} left out, being zero for every case (an empty cell).")
    return notes
