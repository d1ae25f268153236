"""A paper's Table 1: n (%) or mean (SD) in each group, with standardised differences."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from ogive.analysis.descriptive.traits import Traits, mean_difference, share_difference
from ogive.analysis.descriptive.wide_table import WideTable, count_cell
from ogive.common import numerals
from ogive.common.arrays import Floats
from ogive.common.grid import Cell, Heading, Row
from ogive.common.table import Table, records
from ogive.common.vocabulary import Shown
from ogive.compute.source import add
from ogive.fitting.fit import Fit
from ogive.formulas.encoding.summaries import Moments
from ogive.formulas.encoding.variables import Factor, Numeric, Variable
from ogive.formulas.syntax.tree import Name

_COLUMNS = ("variable", "level", "group", "n", "missing", "percent", "mean", "sd", "smd")
_SMD = Shown("SMD", numerals.statistic)
# The numbers of a variable, one record for each level and group, and its lines in the table.
_Piece = tuple[list[dict[str, Any]], list[Row]]


def descriptives(fit: Fit) -> Table:
    """The model's predictors by outcome, in the analysis sample."""
    outcome, variables = fit.outcome, _variables(fit)
    traits = Traits(variables, fit.encoder.scope, outcome.factor)
    labels = {each.name: fit.label(each.name) for each in variables}
    labels[outcome.name] = outcome.meaning.label or fit.label(outcome.name)
    names = [outcome.describe(level) for level in range(2)] if outcome.grouped else outcome.labels
    return table_one(traits, fit.sample.patterns.total(traits.tally), labels, names, bool(fit.options.sampling_weights))


def _variables(fit: Fit) -> tuple[Variable, ...]:
    """Factors as the model has them, and numbers as the data has them, before any transform."""
    found: dict[str, Variable] = {}
    for variable in fit.encoder.variables.values():
        if isinstance(variable, Factor):
            found.setdefault(variable.name, variable)
            continue
        for name in variable.node.columns:
            column, summary = fit.encoder.scope.columns[name], fit.summaries[name]
            if column.kind == "date":
                continue
            if column.kind == "text" and variable.column:
                found.setdefault(name, Numeric(variable.node, str(variable.node)))
            elif column.kind in ("text", "boolean") or len(summary.values) == 2:
                found.setdefault(name, Factor(Name(name), name, column, summary.values))
            else:
                found.setdefault(name, Numeric(Name(name), name))
    return tuple(found.values())


def table_one(
    traits: Traits, totals: Sequence[Any], labels: Mapping[str, str], names: Sequence[str], weighted: bool
) -> Table:
    """The table of the traits' totals. `names` are the groups'; those without cases are left out."""
    present = np.flatnonzero(totals[0]).tolist()
    sizes = np.append(totals[0].sum(), totals[0][present])
    groups = [None, *(names[each] for each in present)]
    numbers: list[dict[str, Any]] = []
    rows: list[Row] = []
    for variable, total in zip(traits.variables, totals[1:]):
        label = labels[variable.name]
        if isinstance(variable, Factor):
            found, lines = _factor(label, variable.labels, total[..., present], sizes)
        else:
            found, lines = _number(label, [total[each] for each in present], sizes)
        numbers += [
            {"variable": variable.name, "group": groups[k % len(groups)], **each} for k, each in enumerate(found)
        ]
        rows += lines
        if any(missing := [each["missing"] for each in found[: len(groups)]]):
            rows.append(Row((Cell("Missing"), *(Cell(numerals.count(n), n) for n in missing), Cell("")), 1))
    by = labels[traits.groups.name]
    headings = (
        Heading("Characteristic", False),
        *(
            Heading(f"{'All' if name is None else name} (n = {size:,.0f})", True, "" if name is None else by)
            for name, size in zip(groups, sizes)
        ),
        _SMD.head(),
    )
    types = {**dict.fromkeys(_COLUMNS[:3], pl.String), "n": pl.Int64, "missing": pl.Int64}
    frame = records(numbers, _COLUMNS).cast(types)  # type: ignore[arg-type]
    notes = _notes(traits, [names[each] for each in present], weighted, bool(frame["missing"].sum()))
    return WideTable(frame, f"Characteristics of the sample by {by}", notes, headings=headings, rows=tuple(rows))


def _factor(label: str, levels: Sequence[str], total: Floats, sizes: Floats) -> _Piece:
    counts, weights = np.concatenate([total.sum(axis=2, keepdims=True), total], axis=2)
    used = np.flatnonzero(counts[:, 0])
    with np.errstate(invalid="ignore"):
        shares = weights / weights.sum(axis=0)
    smd, missing = share_difference(shares[used, 1:]), sizes - counts.sum(axis=0)
    shown = used.tolist() or range(len(levels))
    numbers = [
        {"level": levels[level], "n": n, "missing": lacking, "percent": 100 * share, "smd": smd}
        for level in shown
        for n, lacking, share in zip(counts[level].tolist(), missing.tolist(), shares[level].tolist())
    ]
    lines = [Row((Cell(f"{label}, n (%)"), *[Cell("")] * len(sizes), _SMD.cell(smd)))]
    lines += [Row((Cell(levels[k]), *map(count_cell, counts[k], shares[k]), Cell("")), 1) for k in shown]
    return numbers, lines


def _number(label: str, total: list[tuple[float, Moments]], sizes: Floats) -> _Piece:
    total = [reduce(add, total), *total]
    means = np.array([moments.mean if n else np.nan for n, moments in total])
    sds = np.array([moments.sd(n) for n, moments in total])
    smd = mean_difference(means[1:], sds[1:])
    numbers = [
        {"n": n, "missing": size - n, "mean": mean, "sd": sd, "smd": smd}
        for (n, _), size, mean, sd in zip(total, sizes.tolist(), means.tolist(), sds.tolist())
    ]
    # Three significant digits of the overall SD set the decimals of the whole line.
    decimals = max(2 - math.floor(math.log10(sds[0])), 0) if 0 < sds[0] < np.inf else 2
    spell = (lambda value: f"{value:,.{decimals}f}") if decimals < 8 and abs(means[0]) < 1e12 else numerals.number
    cells = (
        Cell("" if np.isnan(mean) else spell(mean) + ("" if np.isnan(sd) else f" ({spell(sd)})"))
        for mean, sd in zip(means, sds)
    )
    return numbers, [Row((Cell(f"{label}, mean (SD)"), *cells, _SMD.cell(smd)))]


def _notes(traits: Traits, names: Sequence[str], weighted: bool, incomplete: bool) -> tuple[str, ...]:
    notes = []
    if len(names) == 2:
        several = any(isinstance(each, Factor) and len(each.levels) > 2 for each in traits.variables)
        unsigned = "; for three or more levels it has no sign" if several else ""
        notes.append(f"SMD is the standardised mean difference, {names[1]} minus {names[0]}{unsigned}.")
    elif len(names) > 2:
        notes.append("SMD is the size of the standardised mean difference, averaged over all pairs of groups.")
    if weighted:
        notes.append("Percentages, means, SDs and SMDs are weighted; counts are not.")
    if incomplete:
        notes.append("Each variable is described on the cases that have it.")
    return tuple(notes)
