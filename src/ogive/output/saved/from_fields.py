"""The fields of the saved format as an equation. Whatever does not fit raises a `FieldError`."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ogive.common.notes import Note
from ogive.fitting.equation import Equation
from ogive.fitting.estimators.estimator import Published
from ogive.fitting.estimators.registry import estimator_for
from ogive.fitting.fit_options import Options
from ogive.fitting.sample.outcome import Outcome
from ogive.fitting.variance.covariance import Variance
from ogive.formulas.encoding.columns import Column
from ogive.formulas.encoding.encoder import Encoder
from ogive.formulas.encoding.expressions import Scope
from ogive.formulas.encoding.learning import make_variables
from ogive.formulas.encoding.summaries import ColumnSummary, factor_columns
from ogive.formulas.encoding.transforms import TRANSFORMS, State
from ogive.formulas.encoding.variables import is_factor
from ogive.formulas.syntax.parser import parse
from ogive.formulas.syntax.terms import Formula
from ogive.formulas.syntax.tree import Call
from ogive.output.saved import version_2
from ogive.output.saved.json_fields import FieldError, Fields, from_code
from ogive.output.saved.saved_clustering import decode_clustering


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise FieldError(fault)


def _column(entry: Fields, categories: list[Any], labelled: list[Fields]) -> Column:
    _require(entry.get("type", str) in version_2.COLUMN_TYPES, 'a column has an unknown "type"')
    column = Column(entry.get("name", str), entry.get("type", str), tuple(categories), label=entry.get("label", str))
    labels = {from_code(column, each.get("code", object)): each.get("label", str) for each in labelled}
    return replace(column, value_labels={code: text for code, text in labels.items() if text != column.code(code)})


def _predictor(entry: Fields) -> Column:
    column = _column(entry, entry.each("categories", str), entry.entries("value_labels"))
    pooled = entry.get("pooled", bool)
    _require(not pooled or (column.kind == "text" and column.categories), 'only text can be "pooled"')
    percent = entry.get("percent", str, optional=True)
    _require(percent in (None, "fraction", "points"), 'a column has an unknown "percent"')
    return replace(
        column,
        percent=percent,
        partners=tuple(entry.each("partners", str)),
        ordered=entry.get("ordered", bool),
        pooled=frozenset() if pooled else None,
        spelled=entry.get("spelled", bool),
    )


def _outcome(entry: Fields) -> Outcome:
    levels = entry.entries("levels")
    column = _column(entry, [each.get("code", str) for each in levels if entry.get("type", str) == "text"], levels)
    values = tuple(from_code(column, each.get("code", object)) for each in levels)
    _require(len(set(values)) == len(values) > 1, "the outcome needs two or more different levels")
    counts, weights = (np.array([each.get(name, float) for each in levels]) for name in ("cases", "weight"))
    return Outcome(column, values, counts, weights, entry.get("grouped", bool))


def _state(call: Call, entry: Fields) -> State:
    state = {name: [entry.get(name, float)] for name in version_2.TRANSFORM_NUMBERS if name in entry.content}
    state |= {
        name: [float(version_2.INFINITIES.get(value, value)) for value in entry.get(name, list)]
        for name in version_2.TRANSFORM_LISTS
        if name in entry.content
    }
    ordered = all(len(state[name]) > 1 and np.all(np.diff(state[name]) >= 0) for name in {"knots", "breaks"} & {*state})
    with np.errstate(all="ignore"):
        trial = TRANSFORMS[call.function].apply(call, state, np.ones(1))[0]
    _require(ordered and (call.function == "cut" or np.isfinite(trial).all()), f"the numbers of {call} are impossible")
    return state


def _encoder(content: Fields) -> Encoder:
    described = {parse(each.get("expression", str)): each for each in content.entries("variables")}
    by_text = {each.get("expression", str): node for node, each in described.items()}
    terms = tuple(tuple(by_text[text] for text in term) for term in content.each("terms", list))
    _require(all(terms), "a term is empty")
    response, offsets = content.within("outcome").get("expression", str), content.each("offsets", str)
    formula = Formula(parse(response), terms, content.get("intercept", bool), tuple(map(parse, offsets)))
    columns = {column.name: column for column in map(_predictor, content.entries("columns"))}
    _require(columns.keys() >= set(formula.predictors), 'a predictor is not among the "columns"')
    for column in columns.values():
        alike = all(columns[name].partners == column.partners for name in column.partners)
        own = column.name in column.partners and len(column.categories) >= len(column.partners)
        _require(not column.partners or (alike and own), 'the "partners" of a column do not agree')
    transforms = {parse(each.get("expression", str)): each for each in content.entries("transforms")}
    nodes = (node for root in formula.variables + formula.offsets for node in root.walk())
    calls = (node for node in nodes if isinstance(node, Call) and node.function in TRANSFORMS)
    scope = Scope(columns, {str(call): _state(call, transforms[call]) for call in calls})
    levels = {
        node: tuple(from_code(meaning, code) for code in described[node].get("levels", list))
        for node in formula.variables
        if is_factor(node, scope) and (meaning := scope.meaning(node))
    }
    _require(all(len(set(each)) == len(each) > 1 for each in levels.values()), "a factor needs different levels")
    variables = make_variables(formula, scope, levels)
    named = {node: replace(each, name=described[node].get("name", str)) for node, each in variables.items()}
    return Encoder(formula, scope, named)


def _options(content: Fields) -> Options:
    sample, reading, labels = (content.within(name) for name in ("sample", "reading", "labels"))
    tokens = {name: reading.within(name) for name in ("missing", "keep")}
    return Options.of(
        {
            **{name: content.get(name, str) for name in ("family", "link", "method")},
            **{name: sample.get(name, kind, optional=True) for name, kind in version_2.SAMPLE.items()},
            **{name: {key: each.each(key, str) for key in each.content} or None for name, each in tokens.items()},
            "case": reading.get("case", str, optional=True),
            "nonproportional": tuple(content.each("nonproportional", str)),
            "labels": {name: labels.get(name, str) for name in labels.content},
        }
    )


def decode_equation(content: Fields) -> Equation:
    """The equation, checked against the names of its coefficients."""
    options, outcome, encoder = _options(content), _outcome(content.within("outcome")), _encoder(content)
    family = estimator_for(options).family(options, outcome.labels)
    _require(
        family.level_count in (None, len(outcome.values)), f"a {family.name} outcome has {family.level_count} levels"
    )
    entries = content.entries("coefficients")
    estimates = np.array([each.number("estimate", math.nan) for each in entries])
    root = content.matrix("covariance_root") if content.get("covariance_root", list, True) is not None else None
    _require(root is None or len(root) == len(entries), '"covariance_root" needs a row for each coefficient')
    dependencies, df = content.matrix("dependencies"), content.get("df", float, optional=True)
    _require(df is None or df >= 1, '"df" must be 1 or more')
    variance = Variance.unknown(len(entries))
    if root is not None:
        variance = Variance(root, None if df is None else int(df), decode_clustering(content, len(entries)))
    equation = Equation(
        encoder=encoder,
        family=family,
        outcome=outcome,
        options=options,
        estimates=np.nan_to_num(estimates),
        identified=~np.isnan(estimates),
        estimator=Published() if root is None else estimator_for(options),
        variance=variance,
        dependencies=dependencies.reshape(len(dependencies), encoder.width),
        caveats=tuple(Note(text, kind="caveat") for text in content.each("caveats", str)),
    )
    names = [(each.get("outcome", str, optional=True), each.get("term", str)) for each in entries]
    expected = [(each.outcome, each.term) for each in equation.parameters]
    _require(names == expected, 'the "coefficients" are not those of the "terms"')
    _require(equation.identified.all() or len(dependencies), "a coefficient has no estimate")
    return equation


def decode_summaries(content: Fields, encoder: Encoder) -> dict[str, ColumnSummary]:
    """What was recorded of each predictor and transformed variable."""
    summaries, factors = {}, factor_columns(encoder)
    for entry in content.entries("summaries"):
        name = entry.get("name", str)
        column, listed = encoder.scope.columns.get(name, Column(name)), name in factors or "levels" in entry.content
        values = tuple(from_code(column, code) for code in entry.get("levels", list)) if listed else ()
        weights = tuple(entry.each("weights", float)) if listed else ()
        _require(len(values) == len(weights) >= listed, f'each level of {name} needs one of the "weights"')
        absent = {"mean": math.nan, "sd": math.nan, "low": -math.inf, "high": math.inf, "missing": 0.0}
        moments = {key: entry.number(key, otherwise) for key, otherwise in absent.items()}
        summaries[name] = ColumnSummary(**moments, values=values, weights=weights)
    _require(summaries.keys() >= set(encoder.formula.predictors), 'a predictor is not among the "summaries"')
    return summaries


def decode_statistics(content: Fields) -> Mapping[str, Any]:
    """The row of `statistics`."""
    entry = content.within("statistics")
    names = (*version_2.STATISTICS, *(name for name in version_2.DESIGN_STATISTICS if name in entry.content))
    required = ("n", "parameters", "df")
    row = {name: entry.get(name, float, optional=name not in required) for name in names}
    return {name: int(each) if each is not None and name in version_2.COUNTS else each for name, each in row.items()}
