"""Probability, odds and logit: conversions, and estimates with limits on each scale."""

from typing import Any, get_args

import numpy as np
from scipy import special

from ogive.analysis.inference.estimates import exponentiated
from ogive.common.arrays import Floats
from ogive.common.messages import choose, option
from ogive.errors import DataError, OgiveError, UnsupportedError
from ogive.fitting.families import Family, Link
from ogive.options import ScaleName

SCALES = get_args(ScaleName)


def _checked(values: Any, low: float, high: float, rule: str) -> Floats:
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise DataError(f"{rule}, but {values!r:.60} is not a number.") from None
    if (outside := (array < low) | (array > high)).any():
        raise DataError(f"{rule}, but one is {array[outside].flat[0]:g}.")
    return array


def _plain(result: Any) -> Any:
    return float(result) if np.ndim(result) == 0 else result


def odds(p: Any) -> Any:
    """The odds p/(1 - p) of a probability, or of each in an array."""
    p = _checked(p, 0, 1, "Probabilities lie between 0 and 1")
    with np.errstate(divide="ignore"):
        return _plain(p / (1 - p))


def logit(p: Any) -> Any:
    """The natural logarithm of the odds of a probability, or of each in an array."""
    return _plain(special.logit(_checked(p, 0, 1, "Probabilities lie between 0 and 1")))


def probability(*, logit: Any = None, odds: Any = None) -> Any:
    """The probability that goes with a logit or with odds, or with each in an array."""
    if (logit is None) == (odds is None):
        raise OgiveError("Give either logit= or odds=.")
    if odds is None:
        return _plain(special.expit(_checked(logit, -np.inf, np.inf, "Logits are numbers")))
    odds = np.minimum(_checked(odds, 0, np.inf, "Odds are 0 or more"), 1e300)
    return _plain(odds / (1 + odds))


def percent_change(odds_ratio: Any) -> Any:
    """The change in the odds, in percent, that an odds ratio stands for."""
    return _plain(100 * (_checked(odds_ratio, 0, np.inf, "Odds ratios are 0 or more") - 1))


def choose_scale(link: Link, scale: str) -> str:
    """The scale of predictions, if the link's predictions all have a value on it."""
    if choose("scale", scale, SCALES) in ("odds", "logit") and link.can_exceed_one:
        raise UnsupportedError(
            f"The {link.name} link can predict probabilities above 1, which have no {scale}.",
            f"Use {option('scale', 'probability')} or {option('scale', 'link')}.",
        )
    return scale


def on_scale(link: Link, scale: str, points: Floats, errors: Floats) -> tuple[Floats, Floats]:
    """The back-transform from a link's scale to another."""
    with np.errstate(all="ignore"):
        if scale == "probability":
            return link.probability(points), errors * link.density(points[0])
        if scale != "link":
            points, slopes = link.logit(points)
            errors = errors * slopes[0]
        return exponentiated(points, errors) if scale == "odds" else (points, errors)


def to_link(family: Family, p: Floats, error: Floats) -> tuple[Link, Floats, Floats]:
    """The reported probabilities, out of all levels' in the first axis, on a scale without bounds."""
    link = family.limit_link
    with np.errstate(all="ignore"):
        eta = family.on_link(link, p)
        # A probability that has rounded to 0 or 1 stays there, rather than turning into NaN.
        finite = np.isfinite(eta)
        return link, eta, np.where(finite, error / link.density(np.where(finite, eta, 0)), 0 * error)
