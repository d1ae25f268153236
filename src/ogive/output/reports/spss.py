"""The tables that SPSS prints for a logistic regression, under its titles and with its three decimals."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import polars as pl

from ogive.analysis.diagnostics.brant import proportional_odds
from ogive.analysis.diagnostics.goodness import goodness_of_fit, hosmer_lemeshow
from ogive.analysis.inference.estimates import ResultColumns, exponentiated
from ogive.analysis.inference.joint_tests import is_f_test
from ogive.analysis.inference.statistics import model_test_name, overall_test
from ogive.analysis.inference.term_tests import drop_tests, term_tests
from ogive.analysis.selection.model_sequence import block_zero
from ogive.common import numerals
from ogive.common.notes import Note
from ogive.common.table import Line, Table, frame_of, records
from ogive.common.vocabulary import Shown, interval
from ogive.fitting.abilities import Ability
from ogive.fitting.equation import Equation
from ogive.output.prose.results import Results, Unavailable, attempt
from ogive.output.prose.summary import filled
from ogive.output.prose.wording import Row
from ogive.output.reports.outline import Exhibit

_BESIDE_B = ResultColumns(held=("statistic", "chi_square", "p_value", "exp_b"), name="exp_b")


def _decimals(value: float) -> str:
    """Three decimals without a leading zero, but more where three would hide a small number."""
    text = numerals.number(value) if 0 < abs(value) < 0.0005 or abs(value) >= 1e7 else f"{value + 0.0:.3f}"
    return text.replace("0.", ".", 1) if text.lstrip("-").startswith("0.") else text


def _is_logistic(equation: Equation) -> bool:
    """Whether the layout is that of SPSS's LOGISTIC REGRESSION, or that of its procedures for several outcomes."""
    return equation.offers(Ability.EVENT_RATE)


def _labelled(title: str, rows: Mapping[str, Row], display: Mapping[str, Shown], *notes: str) -> Table:
    frame = records(list(rows.values()), display)
    lines = [Line(label, position) for position, label in enumerate(rows)]
    return Table(frame, title, notes, filled(display, frame), lines, "")


def _test_display(columns: Collection[str]) -> dict[str, Shown]:
    return {
        "statistic": Shown("F" if is_f_test(columns) else "Chi-square", _decimals),
        "df": Shown("df", numerals.count),
        "df_denominator": Shown("df2", numerals.count),
        "p_value": Shown("Sig.", numerals.p_value),
    }


def _retitled(table: Table, title: str, statistic: str = "") -> Table:
    display = _test_display(table.columns)
    display |= {"statistic": Shown(statistic, _decimals)} if statistic else {}
    return replace(
        table, title=title, display=({} if table.lines else {"term": None}) | filled(display, table.to_polars())
    )


def case_summary(results: Results, measures: Row) -> Table:
    """The cases analysed and missing, and the coding of the outcome."""
    equation, total = results.equation, measures["n"] + measures["excluded"]
    counts = {"Included in Analysis": measures["n"], "Missing Cases": measures["excluded"], "Total": total}
    display = {"n": Shown("N", numerals.count), "share": Shown("Percent", numerals.percent)}
    rows = {label: {"n": count, "share": count / total} for label, count in counts.items()}
    return _labelled(f"Case Processing Summary for {equation.subject}", rows, display)


def _encoding(results: Results) -> Table:
    outcome = results.equation.outcome
    rows = {label: {"code": code, "n": outcome.counts[code]} for code, label in enumerate(outcome.labels)}
    display = {"code": Shown("Internal Value", numerals.count), "n": Shown("N", numerals.count)}
    return replace(_labelled("Dependent Variable Encoding", rows, display), corner="Original Value")


def _omnibus(results: Results, measures: Row, block: Row | None) -> Table:
    equation, test = results.equation, overall_test(measures)
    logistic = _is_logistic(equation)
    rows = {"Step": block or test, "Block": block or test, "Model": test} if logistic else {"Final": test}
    if results.steps is not None:
        rows = {"Model": test}
    name = model_test_name(equation)
    title = "Omnibus Tests of Model Coefficients" if logistic else "Model Fitting Information"
    return _labelled(title, rows, _test_display(test), f"These are {name} tests." if logistic else f"A {name} test.")


def _model_summary(measures: Row) -> Table:
    headings = {
        "deviance": "-2 Log likelihood",
        "r2_cox_snell": "Cox & Snell R Square",
        "r2_nagelkerke": "Nagelkerke R Square",
        "r2_mcfadden": "McFadden R Square",
    }
    display = {name: Shown(heading, _decimals) for name, heading in headings.items()}
    return Table(records([measures], display), "Model Summary", display=display)


def _hosmer_lemeshow(results: Results) -> Table | Unavailable:
    row = goodness_of_fit(results.fit, 10, None).to_dicts()[0]
    if row["p_value"] is None:
        return Unavailable(Note(f"It does not apply: {row['note']}."))
    frame = records([row], _test_display(row))
    title = "Hosmer and Lemeshow Test" + (" (Rao-Scott)" if results.equation.offers(Ability.DESIGN) else "")
    return Table(frame, title, display=filled(_test_display(row), frame))


def _classification(results: Results) -> Table | Unavailable:
    table = results.confusion
    if not isinstance(table, Table):
        return table
    rows, display = table.to_dicts(), dict(table.display or {})
    overall = {"observed": "Overall Percentage", "correct": rows[0]["accuracy"]}
    display["correct"] = Shown("Percentage Correct", numerals.percent)
    frame = records([*rows, overall], display)
    return Table(frame, f"Classification Table for {results.equation.subject}", table.notes, display)


def variables_table(results: Results) -> Table:
    """B, its Wald test and Exp(B), with each categorical predictor's overall test on its own line."""
    equation, table = results.equation, results.estimates
    logistic, by_t = _is_logistic(equation), "df" in table
    # SPSS gives Exp(B) for the constant too.
    everything = replace(results.main, back_transform=exponentiated).columns(_BESIDE_B)
    frame = table.to_polars().hstack(frame_of({"wald": everything["statistic" if by_t else "chi_square"]}))
    if not by_t:
        frame = frame.with_columns(df=pl.when(pl.col("wald").is_not_null()).then(1))
    display: dict[str, Shown | None] = {
        "estimate": Shown("B", _decimals),
        "std_error": Shown("S.E.", _decimals),
        "wald": Shown("t" if by_t else "Wald", _decimals),
        "df": None,
        "p_value": Shown("Sig.", numerals.p_value),
    }
    if measure := equation.family.measure:
        if logistic and equation.encoder.formula.intercept:
            constant = pl.when(pl.int_range(pl.len()) == 0).then(everything["exp_b"][0])
            frame = frame.with_columns(constant.otherwise(measure.column).alias(measure.column))
        display[measure.column] = Shown("Exp(B)", _decimals)
    display |= interval(results.conf_level, _decimals, " for Exp(B)" if measure else "")
    lines = [replace(line, label="Constant") if line.label == "(Intercept)" else line for line in table.lines or ()]
    if logistic:
        if equation.encoder.formula.intercept:
            lines = [*lines[1:], lines[0]]
        if not by_t and equation.offers(Ability.ERRORS):
            frame, lines = _with_overall_tests(results, frame, lines)
    title = f"{'Variables in the Equation' if logistic else 'Parameter Estimates'} for {equation.subject}"
    return Table(frame, title, table.notes, filled(display, frame), lines, "")


def _with_overall_tests(
    results: Results, frame: pl.DataFrame, lines: Sequence[Line]
) -> tuple[pl.DataFrame, list[Line]]:
    """SPSS tests a factor's own coefficients, with any interactions left in the model."""
    equation, lines = results.equation, list(lines)
    terms = [term for term in equation.encoder.terms if term.factors or len(term.columns) > 1]
    tests = drop_tests(equation, terms, "wald")
    headings = [at for at, line in enumerate(lines) if line.row is None and not line.texts]
    for position, at in enumerate(headings):
        lines[at] = replace(lines[at], row=frame.height + position)
    added = records([{**test, "wald": test["statistic"]} for test in tests], ("wald", "df", "p_value"))
    return pl.concat([frame, added], how="diagonal_relaxed"), lines


def spss_tables(results: Results, block: Row | None = None) -> list[Exhibit]:
    """The tables in SPSS's order. `block` is the test of the last block, where that is not the whole model."""
    equation, measures = results.equation, results.measures
    if measures is None:
        return [(variables_table(results), "")]
    logistic, has_terms = _is_logistic(equation), bool(equation.encoder.terms)
    found: list[Exhibit] = [(case_summary(results, measures), ""), (_encoding(results), "")]
    if logistic and has_terms and equation.offers(Ability.LIKELIHOOD_RATIOS):
        title = "Block 0: Variables not in the Equation"
        found.append((attempt(lambda: _retitled(block_zero(results.fit), title, "Score")), "Block 0"))
    found.append((_omnibus(results, measures, block) if has_terms else None, ""))
    found.append((_model_summary(measures) if equation.offers(Ability.LIKELIHOOD) else None, ""))
    if logistic:
        title = "Contingency Table for Hosmer and Lemeshow Test"
        found.append((attempt(lambda: _hosmer_lemeshow(results)), "the Hosmer-Lemeshow test"))
        found.append((attempt(lambda: replace(hosmer_lemeshow(results.fit, 10, None), title=title)), "its groups"))
    elif has_terms:
        tests = term_tests(equation, None, 2)
        found.append((_retitled(tests, "Likelihood Ratio Tests" if "lr" in results.test_kinds else "Wald Tests"), ""))
    found += [(_classification(results), "the classification table"), (variables_table(results), "")]
    if equation.offers(Ability.THRESHOLDS):
        title = "Test of Parallel Lines (Brant)"
        found.append((attempt(lambda: _retitled(proportional_odds(results.fit), title)), "Brant's test"))
    return found
