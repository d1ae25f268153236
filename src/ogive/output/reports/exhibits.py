"""The tables that only a report has, laid out from the results that its sentences use."""

from dataclasses import replace

import polars as pl

from ogive.analysis.case_tables import predictor_values
from ogive.analysis.diagnostics.influence import most_influential, outliers
from ogive.analysis.effects.fitted_range import above_one_note, is_above_one
from ogive.analysis.effects.odds_ratios import ratio_columns
from ogive.analysis.inference.contrasts import lost_notes, method_note
from ogive.analysis.inference.joint_tests import joint_test_columns, joint_test_display
from ogive.analysis.inference.nesting import test_name
from ogive.analysis.inference.term_labels import term_label
from ogive.common import numerals
from ogive.common.messages import counted
from ogive.common.serial_comma import series
from ogive.common.table import Line, Table, records
from ogive.common.vocabulary import Shown, interval
from ogive.fitting.abilities import Ability
from ogive.fitting.fit import Fit
from ogive.output.prose import wording
from ogive.output.prose.effect_text import held_moderators, step_phrase
from ogive.output.prose.predictors import NamedPredictor
from ogive.output.prose.results import Contrast, Results

_MOST_CASES = 10


def tests_table(results: Results) -> Table | None:
    """Each term's likelihood-ratio and Wald tests side by side."""
    equation, rows, lines = results.equation, [], []
    if not results.test_kinds or not results.tested:
        return None
    for position, terms in enumerate(results.tested):
        tests = results.tests(terms)
        rows.append({f"{kind}_{name}": value for kind, test in tests.items() for name, value in test.items()})
        label = series(term_label(equation, term) for term in terms)
        lines.append(Line(f"{label} together" if terms[1:] else label, position))
    display: dict[str, Shown] = {}
    for kind in results.test_kinds:
        name = test_name(equation, kind)
        group = f"{name[0].upper()}{name[1:]} test"
        columns = joint_test_columns([results.tests(terms)[kind] for terms in results.tested])
        display |= {f"{kind}_{name}": replace(how, group=group) for name, how in joint_test_display(columns).items()}
    exception = ", except its own interactions" if results.interactions else ""
    note = f"Each term is tested after all others{exception} (type 2)."
    title = f"Tests of terms for {equation.subject}"
    return Table(records(rows, display), title, [note, *equation.caveats], display, lines)


def _contrast_label(results: Results, predictor: NamedPredictor, contrast: Contrast) -> str:
    equation, axis = results.equation, predictor.axis
    assert axis is not None
    if contrast.high is None or contrast.low is None:
        return f"Per {step_phrase(results, predictor, per_coefficient=False)}"
    return f"{equation.label(axis.name)}: {axis.show(contrast.high)} vs {axis.show(contrast.low)}"


def comparisons_table(results: Results) -> Table | None:
    """Simple effects and points on curves."""
    equation, lines, notes = results.equation, [], list[str]()
    listed: list[Contrast] = []
    for predictor in (each for each in results.predictors if not each.is_plain):
        contrasts, heading = results.chosen_contrasts(predictor), ""
        if not isinstance(contrasts, list):
            notes.append(contrasts.reason.after(f"{equation.label(predictor.name)} is left out."))
            continue
        order = {high: place for place, high in enumerate(dict.fromkeys(each.high for each in contrasts))}
        for contrast in sorted(contrasts, key=lambda each: order[each.high]):
            label = _contrast_label(results, predictor, contrast)
            if contrast.at and label != heading:
                lines.append(Line(heading := label))
            at = ", ".join(wording.setting(equation, *each) for each in contrast.at)
            lines.append(Line(f"at {at}" if at else label, len(listed), 1 if at else 0))
            listed.append(contrast)
        if contrasts and (held := held_moderators(results, predictor)):
            notes.append(f"Those of {equation.label(predictor.name)} hold at {held}.")
    if not (rows := [each.row for each in listed]):
        return None
    measure, display = equation.family.measure, {"outcome": None} if any(row.get("outcome") for row in rows) else {}
    if measure:
        shown = ratio_columns(equation).display(results.conf_level)
        title = f"{measure.heading} for {equation.subject} at chosen values"
        del shown["df"]
        notes = [method_note(equation, results.method), equation.words.comparison_note if display else "", *notes]
        notes += lost_notes(*(each.source for each in listed if each.source))
    else:
        shown = {"estimate": Shown("Change"), **interval(results.conf_level)}
        title = f"Average changes in the probability of {equation.subject} at chosen values"
        notes = ["Delta-method limits.", *notes]
    frame = records(rows, display | shown)
    return Table(frame, title, [*notes, *equation.caveats], display | shown, lines, "Comparison")


def probabilities_table(results: Results) -> Table | None:
    """The predicted probability of each outcome at each predictor's telling values."""
    equation, lines = results.equation, []
    rows: list[dict[str, float]] = []
    columns = ("estimate", "conf_low", "conf_high")
    for axis in (each.axis for each in results.detailed if each.axis and each.name in results.probabilities):
        lines.append(Line(equation.label(axis.name)))
        for value, found in results.probabilities[axis.name]:
            lines.append(Line(axis.show(value), len(rows), 1))
            rows.append({f"{name}_{k}": row[name] for k, row in enumerate(found) for name in columns})
    if not rows:
        return None
    if not equation.family.outcome_keys:
        shown = {"estimate": Shown("Probability", numerals.percent), **interval(results.conf_level, numerals.percent)}
        display = {f"{name}_0": how for name, how in shown.items()}
    else:
        display = {
            f"{name}_{k}": Shown(heading, numerals.percent, level)
            for k, level in enumerate(equation.family.outcome_keys)
            for name, heading in zip(columns, ("Prob.", "Lower", "Upper"))
        }
    how = "Each predictor in turn is set to the value shown"
    how += (
        " for every case, and the probabilities are averaged."
        if equation.offers(Ability.ROWS)
        else (", with the others at their means or modes.")
    )
    notes = [
        how,
        f"Lower and Upper are {numerals.level(results.conf_level)} delta-method limits.",
        above_one_note(sum(is_above_one(row["estimate_0"]) for row in rows)),
        rate_caveat(results),
    ]
    title = f"Predicted probabilities of {equation.subject}"
    return Table(records(rows, display), title, notes, display, lines, "Predictor")


def rate_caveat(results: Results) -> str:
    """Which event rate a binary model's probabilities stand on."""
    equation, options = results.equation, results.equation.options
    if options.prevalence is not None:
        return f"Probabilities are corrected to a population prevalence of {100 * options.prevalence:g}%."
    assumed = equation.offers(Ability.EVENT_RATE) and not options.sampling_weights
    return "Probabilities assume the sample's event rate." if assumed else ""


def checks_table(results: Results) -> Table | None:
    """The checks, with a column of remedies only if any is needed."""
    if not isinstance(results.checks, Table):
        return None
    verdict = pl.col("verdict")
    frame = (
        results.checks.spelled("words")
        .to_polars()
        .with_columns(
            pl.col("assumption").str.head(1).str.to_uppercase() + pl.col("assumption").str.slice(1),
            verdict.replace({"ok": "OK", "caution": "Caution", "problem": "Problem", "not tested": "Not tested"}),
            remedy=pl.when(verdict.is_in(["caution", "problem"])).then("remedy"),
        )
    )
    display = dict.fromkeys(name for name in ("assumption", "verdict", "finding", "remedy") if frame[name].count())
    return Table(frame, results.checks.title, display=display)


def _most_unusual(fit: Fit, flagged: pl.DataFrame) -> pl.DataFrame:
    """The list ranks mostly by residual, so the highest leverage and the largest Cook's D are given a place."""
    strongest = most_influential(fit)
    listed = pl.col("row").is_in(strongest["row"].to_list()) & (pl.col("cooks_d") == strongest["cooks_d"][0])
    if flagged.filter(listed).is_empty():
        strongest = strongest.with_columns(reason=pl.lit("largest Cook's D"))
        flagged = pl.concat([flagged, strongest], how="diagonal_relaxed")
    place = pl.int_range(pl.len())
    reserved = (place == pl.col("cooks_d").arg_max()) | (place == pl.col("leverage").arg_max())
    return flagged.filter(reserved | ((~reserved).cum_sum() <= _MOST_CASES - reserved.sum()))


def cases_table(fit: Fit, identify: bool) -> Table | None:
    """The most unusual cases by row number. Only if they are to be identified does it say anything of their own."""
    table = outliers(fit)
    if not len(table):
        return None
    frame = _most_unusual(fit, table.to_polars())
    own = ("id", "observed", "probability") if identify else ()
    shown = ("row", *own, "residual_standardized", "leverage", "cooks_d", "reason")
    display: dict[str, Shown | None] = {name: None for name in shown if name in frame.columns}
    if identify:
        names, rows = fit.encoder.formula.predictors, frame["row"].to_list()
        found = predictor_values(fit, rows)
        for place, name in enumerate(names):
            column = fit.encoder.scope.columns[name]
            values = [column.show(found[row][place]) if column.is_factor else found[row][place] for row in rows]
            frame = frame.with_columns(pl.Series(f"predictor_{place}", values))
            display[f"predictor_{place}"] = Shown(fit.label(name), "{:.7g}".format)
    extent = (
        f"The {frame.height} most unusual of {counted(len(table), 'flagged case')}."
        if len(table) > frame.height
        else ""
    )
    notes = [extent, *(table.notes if identify else table.notes_on("method"))]
    return replace(table, data=frame.select(list(display)), display=display, notes=notes, lines=None)
