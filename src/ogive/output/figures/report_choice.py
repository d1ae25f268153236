"""The figures of a report: those that apply to the model, and of the effects a telling few."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from ogive.analysis.diagnostics.linearity import straight_terms
from ogive.analysis.effects.reference_grid import find_axis, levels_of
from ogive.analysis.inference.term_tests import term_tests
from ogive.common.notes import as_notes
from ogive.errors import DataError, UnsupportedError
from ogive.fitting.abilities import Ability
from ogive.fitting.equation import Equation
from ogive.fitting.fit import Fit
from ogive.formulas.encoding.encoder import EncodedTerm
from ogive.options import Per
from ogive.output import formats
from ogive.output.figures import (
    effect_figures,
    estimate_figures,
    influence_figures,
    linearity_figures,
    performance_figures,
)
from ogive.output.figures.captions import LARGE_SAMPLE, Described
from ogive.output.figures.drawing.chart import SERIES, Chart
from ogive.output.figures.drawing.index_charts import MEASURES
from ogive.output.formats.document import ImageFormat

_ESTIMATES, _EFFECTS, _LEVELS, _LINEARITY_PANELS = 60, 3, 25, 6
# So many cases in each index plot make an SVG of about 200 KB.
_DOTS = 800


def _by_evidence(equation: Equation) -> list[EncodedTerm]:
    """The terms: interactions and curves, which no single ratio describes, and then by their Wald tests."""
    tests = {row["term"]: row for row in term_tests(equation, "wald", 2).to_dicts()}

    def rank(term: EncodedTerm) -> tuple[bool, bool, float, float]:
        test = tests.get(term.name, {})
        bent = any(each.is_curve for each in term.numerics) or equation.encoder.is_part_of_curve(term)
        p_value = 2.0 if test.get("p_value") is None else test["p_value"]
        return len(term.nodes) == 1, not bent, p_value, -(test.get("statistic") or 0.0)

    return sorted(equation.encoder.terms, key=rank)


def _level_count(equation: Equation, name: str) -> float:
    """Infinite for a number."""
    return len(levels_of(equation, find_axis(equation, name, "", as_factor=True)) or ()) or np.inf


def _chosen_effects(equation: Equation) -> dict[str, str | None]:
    """Predictors, each with its moderator if it has one."""
    chosen: dict[str, str | None] = {}
    for term in _by_evidence(equation) if equation.offers(Ability.ERRORS) else ():
        columns = dict.fromkeys(name for node in term.nodes for name in node.columns)
        counts = {name: _level_count(equation, name) for name in columns}
        # The one with the most values goes along the axis.
        names = sorted(counts, key=lambda name: -counts[name])
        if not names or _LEVELS < counts[names[0]] < np.inf or names[0] in chosen:
            continue
        if len(names) > 1 and not len(SERIES) < counts[names[-1]] < np.inf:
            chosen[names[0]] = names[-1]
        elif names[0] not in chosen.values():
            chosen[names[0]] = None
        if len(chosen) == _EFFECTS:
            break
    return chosen


def _linearity(fit: Fit, conf_level: float) -> Described:
    straight = {term.name for term in straight_terms(fit)}
    panels = _LINEARITY_PANELS // (2 if fit.sample.pattern_rows > LARGE_SAMPLE else 1)
    count = max(panels // fit.family.slope_sets, 1)
    terms = [term for term in _by_evidence(fit) if term.name in straight][:count]
    return linearity_figures.linearity_plot(fit, sorted(terms, key=lambda term: term.start), conf_level=conf_level)


def _image(chart: Chart, kind: ImageFormat) -> bytes:
    from ogive.output.figures.drawing.draw import draw, image

    return image(draw(chart), kind)


def report_figures(
    equation: Equation,
    *,
    interval: str | None = None,
    per: Per = None,
    conf_level: float = 0.95,
    identify: bool = False,
) -> dict[str, formats.Figure]:
    """The figures that apply, by name. None shows a case's predictors, nor its id unless `identify`.

    A picture is drawn only when a format asks for it.
    """
    forest: Callable[..., Described] = estimate_figures.coefficient_plot
    if equation.family.measure:
        forest = partial(estimate_figures.ratio_plot, None, per=per)
    makers: dict[str, Callable[[], Described]] = {
        "forest": partial(forest, equation, _ESTIMATES, interval=interval, conf_level=conf_level)
    }
    for name, by in _chosen_effects(equation).items():
        makers[f"effect:{name}"] = partial(
            effect_figures.effect_plot, equation, True, predictor=name, by=by, conf_level=conf_level
        )
    if isinstance(equation, Fit) and equation.offers(Ability.INFLUENCE) and equation.encoder.terms:
        named = identify and bool(equation.options.id)
        makers |= {
            "influence": partial(influence_figures.influence_plot, list(MEASURES), equation, _DOTS, identify=named),
            "linearity": partial(_linearity, equation, conf_level),
            "binned_residuals": partial(performance_figures.binned_residual_plot, equation),
            "roc": partial(performance_figures.roc_plot, equation, conf_level=conf_level),
            "calibration": partial(performance_figures.calibration_plot, equation, conf_level=conf_level),
        }
    figures = {}
    for key, make in makers.items():
        # A DataError says that the model cannot predict along a predictor, as when a column is redundant.
        with suppress(UnsupportedError, DataError):
            found = make()
            note = " ".join(note.for_paper() for note in as_notes(found.notes))
            figures[key] = formats.Figure(found.caption, partial(_image, found.chart), note, found.alt)
    return figures
