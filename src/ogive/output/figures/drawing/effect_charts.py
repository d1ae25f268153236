"""Predictions along a predictor, by group and outcome, over what was observed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ogive.common.arrays import Floats
from ogive.output.figures.drawing.chart import (
    INK,
    OBSERVED,
    SERIES,
    Chart,
    ChartAxis,
    ChartRow,
    Cloud,
    Curve,
    Mark,
    Panel,
    Points,
    Style,
    facets,
    outcome_title,
    span,
)
from ogive.output.figures.drawing.forest_chart import column

_STRAIGHT = Style(INK, (2, 1.6), weight=1.0)
_CEILING = Style(INK, (1, 2), weight=0.8)
# How far a jittered outcome may lie from 0 or 1.
_JITTER = 0.035
_THIN = 0.7
# The part of a level's row that marks may take.
_ROW_SHARE = 0.76


@dataclass(frozen=True)
class EffectCurves:
    """Frames with the columns `outcome` and `group`, which are positions among those names, and `x`.

    `predicted` adds estimate, conf_low and conf_high; the other frames add `y`. With `levels`, x is a position too.
    """

    predicted: pl.DataFrame
    proportions: pl.DataFrame | None
    cases: pl.DataFrame | None
    straight: pl.DataFrame | None
    predictor: str
    levels: Sequence[str]
    moderator: str
    groups: Sequence[str]
    outcome: str
    outcomes: Sequence[str]
    measure: str
    scale: str
    # Whether the predictions allow for other predictors, as what was observed does not.
    adjusted: bool
    passes_one: bool


@dataclass(frozen=True)
class _Series:
    outcome: int
    group: int
    label: str = ""

    def of(self, frame: pl.DataFrame | None, *names: str) -> list[Floats]:
        if frame is None:
            return []
        part = frame.filter(outcome=self.outcome, group=self.group)
        return [column(part, name) for name in names] if part.height else []


def _arranged(effect: EffectCurves) -> tuple[list[tuple[str, list[_Series]]], str]:
    """Each panel's title and series, and the title of the legend."""
    outcomes = [(position, outcome_title(effect.outcome, name)) for position, name in enumerate(effect.outcomes)]
    groups = list(enumerate(effect.groups))
    if 1 < len(groups) <= len(SERIES):
        return [(title, [_Series(o, g, name) for g, name in groups]) for o, title in outcomes], effect.moderator
    titles = [f"{effect.moderator} = {name}" if effect.moderator else "" for name in effect.groups]
    bare = effect.proportions is None and effect.cases is None and effect.straight is None
    if 1 < len(outcomes) <= len(SERIES) and bare:
        return [
            (titles[g], [_Series(o, g, name) for o, name in enumerate(effect.outcomes)]) for g, _ in groups
        ], effect.outcome
    return [
        (", ".join(filter(None, (name, titles[g]))), [_Series(o, g)]) for o, name in outcomes for g, _ in groups
    ], ""


def _curve_marks(effect: EffectCurves, series: _Series, style: Style, alone: bool) -> Iterator[Mark]:
    x, y, low, high = series.of(effect.predicted, "x", "estimate", "conf_low", "conf_high")
    yield Curve(x, y, style, series.label, low, high)
    if found := series.of(effect.proportions, "x", "y"):
        yield Points(found[0], found[1], OBSERVED if alone else style, hollow=True)
    if found := series.of(effect.cases, "x", "y"):
        yield Cloud(found[0], found[1] + _JITTER * _noise(series, found[0])[0], OBSERVED if alone else style)
    if found := series.of(effect.straight, "x", "y"):
        yield Curve(found[0], found[1], _STRAIGHT if alone else replace(style, weight=_THIN))


def _level_marks(effect: EffectCurves, series: _Series, style: Style, shift: float, room: float) -> Iterator[Mark]:
    """Marks in a strip of each level's row, `room` high and `shift` below the row's middle. Row 0 is the heading."""
    plain = OBSERVED if room == _ROW_SHARE else style
    apart = 0.0 if effect.proportions is None else room / 4
    x, y, low, high = series.of(effect.predicted, "x", "estimate", "conf_low", "conf_high")
    yield Points(y, 1 + x + shift - apart, style, series.label, low, high)
    if found := series.of(effect.proportions, "x", "y"):
        yield Points(found[1], 1 + found[0] + shift + apart, plain, hollow=True)
    if found := series.of(effect.cases, "x", "y"):
        along, across = _noise(series, found[0])
        yield Cloud(found[1] + _JITTER * along, 1 + found[0] + shift + 0.4 * room * across, plain)


def _noise(series: _Series, x: Floats) -> Floats:
    return np.random.default_rng([series.outcome, series.group]).uniform(-1, 1, (2, len(x)))


def _marks(effect: EffectCurves, every: Sequence[_Series]) -> list[Mark]:
    marks: list[Mark] = []
    room = _ROW_SHARE / len(every)
    for position, (series, style) in enumerate(zip(every, SERIES)):
        if effect.levels:
            marks += _level_marks(effect, series, style, (position - (len(every) - 1) / 2) * room, room)
        else:
            marks += _curve_marks(effect, series, style, len(every) == 1)
    if effect.passes_one and not effect.levels:
        marks.append(Curve(np.array(span(column(effect.predicted, "x"), margin=0.02)), np.ones(2), _CEILING))
    return marks


def _keys(effect: EffectCurves, alone: bool) -> list[Mark]:
    """What the marks other than the predictions stand for."""
    none, caveat = np.empty(0), " (unadjusted)" if effect.adjusted else ""
    keys: list[Mark] = []
    if effect.proportions is not None and effect.proportions.height:
        keys.append(Points(none, none, OBSERVED, f"Observed{caveat}", hollow=True))
    if effect.cases is not None:
        keys.append(Cloud(none, none, OBSERVED, "Observed outcome (jittered)"))
    if effect.straight is not None:
        keys.append(
            Curve(none, none, _STRAIGHT if alone else replace(OBSERVED, weight=_THIN), f"Straight line{caveat}")
        )
    if effect.passes_one and not effect.levels:
        keys.append(Curve(none, none, _CEILING, "Highest possible"))
    model = (Points if effect.levels else Curve)(none, none, SERIES[0], "Model")
    return [model, *keys] if keys and alone else keys


def _measure_axis(effect: EffectCurves) -> ChartAxis:
    estimate, low, high = (column(effect.predicted, name) for name in ("estimate", "conf_low", "conf_high"))
    seen = [column(frame, "y") for frame in (effect.proportions, effect.straight) if frame is not None]
    if effect.cases is not None:
        seen.append(np.array([-_JITTER, 1 + _JITTER]))
    if effect.scale == "odds":
        # The upper limit of odds can be many times anything else.
        high = np.minimum(high, 2 * span(estimate, *seen)[1])
    floor = 0 if effect.scale in ("probability", "odds") else None
    return ChartAxis(effect.measure, span(estimate, low, high, floor, *seen, margin=0.03))


def effect_chart(effect: EffectCurves) -> Chart:
    """Curves along a number, or a row for each level of a factor."""
    (arranged, legend), measure = _arranged(effect), _measure_axis(effect)
    count = len(arranged[0][1])
    if not effect.levels:
        x = ChartAxis(effect.predictor, span(column(effect.predicted, "x"), margin=0.02))
        chart = facets([Panel(x, measure, _marks(effect, series), title) for title, series in arranged], legend)
        return replace(chart, keys=_keys(effect, count == 1))
    chart = facets([Panel(measure, None, _marks(effect, series), title) for title, series in arranged], legend)
    rows = [ChartRow(effect.predictor, heading=True), *(ChartRow(level, 1) for level in effect.levels)]
    strips = count * (1 if effect.proportions is None and effect.cases is None else 2)
    height = (0.16 if len(rows) <= 12 else 0.08) + 0.1 * strips
    return replace(chart, height=height, keys=_keys(effect, count == 1), rows=rows, shaded=strips > 1)
