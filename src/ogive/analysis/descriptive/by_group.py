"""Table 1 of any data, with each column on the cases that have it."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ogive.analysis.descriptive.screening import Screened, screen_columns
from ogive.analysis.descriptive.table_one import table_one
from ogive.analysis.descriptive.traits import Traits
from ogive.common import limits
from ogive.common.messages import counted, listing, option, quoted
from ogive.common.table import Table
from ogive.data import Origin
from ogive.errors import DataError
from ogive.fitting.fit_options import Options
from ogive.fitting.sample.partition import Part, block_rows, partition
from ogive.fitting.sample.row_selection import Selection
from ogive.formulas.encoding.cases import OUTCOME, ROW, Cases, concatenate
from ogive.formulas.encoding.columns import Column
from ogive.formulas.encoding.expressions import Scope, is_condition
from ogive.formulas.encoding.frames import to_numbers
from ogive.formulas.encoding.variables import Factor, Numeric
from ogive.formulas.syntax.parser import parse
from ogive.formulas.syntax.terms import Formula
from ogive.formulas.syntax.tree import Name

_UNSUMMARISED = {"empty": "no values", "date": "dates", "unusable": "unusable, see below"}


def describe_by(origin: Origin, by: str, names: Sequence[str], options: Options) -> Table:
    """The named columns within each level of `by`. Those that cannot be summarised are left out, with a note."""
    condition = None if options.where is None else parse(options.where)
    roles = [by, *options.columns.values()]
    deciding = list(dict.fromkeys([*roles, *(condition.columns if condition else ())]))
    data = partition(origin, list(dict.fromkeys([*deciding, *names])), options.memory, options.scheduler)
    expressions = [*map(Name, roles), *filter(None, [condition])]
    screened, scope = screen_columns(data, options.labels), Scope(data.describe(deciding, expressions))
    if condition and not (is_condition(condition) or scope.meaning(condition).kind == "boolean"):
        raise condition.place.error(f"{option('where')} needs a condition that is true or false.")
    for role, name in options.columns.items():
        if scope.columns[name].kind == "text":
            raise DataError(f'{option(role, name)} needs numbers, but "{name}" holds text. Convert it to numbers.')
    if not 0 < len(screened[by].levels) <= limits.OUTCOME_LEVELS:
        raise DataError(
            f"{option('by', by)} needs a column of at most {limits.OUTCOME_LEVELS} groups, but it has "
            f"{'more different' if screened[by].profile.present else 'no'} values. Choose another column."
        )
    wanted = [screened[name] for name in names if name not in roles]
    reasons = {each.name: reason for each in wanted if (reason := _why_left_out(each))}
    meanings = {each.name: each.meaning for each in wanted if each.meaning and each.name not in reasons}
    variables = [_variable(screened[name], meaning) for name, meaning in meanings.items()]
    groups = Factor(Name(by), by, scope.columns[by], tuple(screened[by].levels))
    traits = Traits(tuple(variables), Scope(meanings), groups)
    selection = Selection(Formula(Name(by), ()), (), condition, scope, options, None, block_rows(len(deciding)))
    account, *totals = data.parts.total(partial(_tally_part, selection, traits, meanings))
    if not account.kept_rows:
        raise DataError(f"No case in {origin.name} is left to describe.", f"Check {option('where')} and any weights.")
    left_out = listing((f"{quoted(name)} ({reason})" for name, reason in reasons.items()), most=30)
    notes = []
    if condition:
        notes.append(f"Only cases with {options.where} are described; that leaves out {account.outside:,}.")
    if account.incomplete:
        cases = counted(account.incomplete, "case is", "cases are")
        notes.append(f"{cases} left out for lacking {listing(account.missing, 'or')}.")
    if account.weightless:
        notes.append(f"{counted(account.weightless, 'case has', 'cases have')} a weight of 0.")
    if reasons:
        notes.append(f"Not shown: {left_out}.")
    notes += [
        *(each.fault for each in wanted if each.type == "unusable"),
        *(screened[name].warning for name in (by, *meanings)),
        *data.metadata.notes_about([*roles, *meanings]),
    ]
    labels = {name: screened[name].label or name for name in (by, *meanings)}
    return table_one(traits, totals, labels, groups.labels, bool(options.sampling_weights)).noted(*notes)


def _why_left_out(column: Screened) -> str:
    if column.type in _UNSUMMARISED:
        return _UNSUMMARISED[column.type]
    if column.profile.infinite:
        return "infinite values"
    if column.type == "text" or (column.type == "factor" and not 0 < len(column.levels) <= limits.OUTCOME_LEVELS):
        return "too many different values"
    return ""


def _variable(column: Screened, meaning: Column) -> Factor | Numeric:
    if meaning.is_factor or len(column.levels) == 2:
        return Factor(Name(column.name), column.name, meaning, tuple(column.levels))
    return Numeric(Name(column.name), column.name)


def _tally_part(selection: Selection, traits: Traits, meanings: Mapping[str, Column], part: Part) -> list[Any]:
    blocks, account = selection(part)
    frame = part.load(list(meanings)) if meanings else ()
    cases = concatenate(blocks) if blocks else Cases(dict.fromkeys((ROW, OUTCOME), np.zeros(0, np.intp)))
    kept = cases.rows - part.first_row - 1
    values = {series.name: to_numbers(series, meanings[series.name])[kept] for series in frame}
    return [account, *traits.tally(cases.assign(values))]
