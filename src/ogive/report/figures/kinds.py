"""One figure by name, as `Model.plot` offers it."""

import inspect
import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from ogive.errors import OgiveError
from ogive.estimation.equation import Equation
from ogive.messages import choose, listing, option
from ogive.output import PathLike, check_writable, whole_file
from ogive.plots.cases import MEASURES
from ogive.render.document import ImageFormat
from ogive.report.figures import effects, estimates, influence, linearity, performance
from ogive.report.figures.words import Described

if TYPE_CHECKING:
    import matplotlib.figure

# A kind's options are the keyword-only parameters of its function.
KINDS: Mapping[str, Callable[..., Described]] = {
    "odds_ratios": estimates.odds_ratio_plot,
    "forest": estimates.odds_ratio_plot,
    "coefficients": estimates.coefficient_plot,
    "effect": effects.effect_plot,
    "influence": partial(influence.influence_plot, list(MEASURES)),
    "leverage": partial(influence.influence_plot, ["leverage"]),
    "residuals": partial(influence.influence_plot, ["residual_standardized"]),
    "cooks_d": partial(influence.influence_plot, ["cooks_d"]),
    "linearity": linearity.linearity_plot,
    "binned_residuals": performance.binned_residual_plot,
    "roc": performance.roc_plot,
    "cutoff": performance.cutoff_plot,
    "calibration": performance.calibration_plot,
    "links": performance.link_plot,
}
_FORMATS: Mapping[str, ImageFormat] = {".png": "png", ".svg": "svg", ".pdf": "pdf"}


def _options(kind: str) -> list[str]:
    return [name for name, each in inspect.signature(KINDS[kind]).parameters.items() if each.kind is each.KEYWORD_ONLY]


def _image_format(path: PathLike) -> ImageFormat:
    if not isinstance(path, str | os.PathLike):
        raise OgiveError(f"{option('path')} takes the name of a file. For anything else use the figure's savefig().")
    suffix = check_writable(path).suffix.lower()
    if suffix not in _FORMATS:
        raise OgiveError(f"Cannot tell what format to give {path}. End its name with {listing(_FORMATS, 'or')}.")
    return _FORMATS[suffix]


def describe(equation: Equation, kind: str, **options: object) -> Described:
    """A kind's chart and words. An option of None counts as not given."""
    if isinstance(kind, str) and kind not in KINDS and kind in equation.encoder.formula.predictors:
        raise OgiveError(
            f"{kind} is a predictor. Draw it with {option('kind', 'effect')} and {option('predictor', kind)}."
        )
    known = _options(choose("kind", kind, KINDS))
    given = {name: value for name, value in options.items() if value is not None}
    if unused := [name for name in given if name not in known]:
        takes = f"It takes {listing(map(option, known), most=20)}." if known else "It has no options."
        raise OgiveError(f"{option('kind', kind)} does not use {listing(map(option, unused), 'or')}. {takes}")
    return KINDS[kind](equation, **given)


def figure(
    equation: Equation,
    kind: str = "odds_ratios",
    predictor: str | None = None,
    *,
    path: PathLike | None = None,
    **options: object,
) -> "matplotlib.figure.Figure":
    """Draw a figure, and save it at `path`."""
    image_format = None if path is None else _image_format(path)
    chart = describe(equation, kind, predictor=predictor, **options).chart
    from ogive.plots.drawing import draw, image

    drawn = draw(chart)
    if path is not None and image_format is not None:
        with whole_file(path) as scratch:
            scratch.write_bytes(image(drawn, image_format))
    return drawn
