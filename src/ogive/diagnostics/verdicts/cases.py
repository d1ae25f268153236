"""Are single cases at odds with the model, or do they steer it?"""

import numpy as np
from scipy import special

from ogive import formats
from ogive.design.summaries import factor_columns
from ogive.diagnostics import counts
from ogive.diagnostics.influence import COOKS_LIMIT, LEVERAGE_TIMES_MEAN, RESIDUAL_CONCERN, RESIDUAL_INSPECT
from ogive.diagnostics.patterns import is_saturated
from ogive.diagnostics.verdicts.census import Case, census, surprise
from ogive.diagnostics.verdicts.finding import STRONG, SUGGESTIVE, Finding, judge
from ogive.errors import UnsupportedError
from ogive.estimation.fit import Fit
from ogive.language.tree import Text, quote_name
from ogive.messages import counted, either, option

# How many times the expected number of large residuals is an excess that matters.
_EXCESS = 1.5
# A move of the estimates that matters, in standard errors, and a value that is far out, in standard deviations.
_NOTABLE_MOVE, _FAR_OUT = 0.5, 4


def outliers(fit: Fit) -> Finding:
    """The number of large residuals against a Poisson count with the mean that the model expects."""
    if is_saturated(fit):
        raise UnsupportedError("A saturated model expects exactly as many large residuals as there are.")
    found = census(fit)
    concern, inspect = found.concern, found.inspect
    p_value = min(
        special.gammainc(tail.seen / tail.unit, tail.expected / tail.unit) if tail.seen > _EXCESS * tail.expected else 1
        for tail in (concern, inspect)
    )
    expected = [f"{tail.expected:,.{int(tail.expected < 10)}f}" for tail in (concern, inspect)]
    finding = (
        f"Standardized residuals are beyond ±{RESIDUAL_CONCERN} for {counted(round(concern.seen), 'case')}"
        f"{' (weighted)' if fit.options.sampling_weights else ''}, where the model expects {expected[0]}, "
        f"and beyond ±{RESIDUAL_INSPECT} for {inspect.seen:,.0f}, where it expects {expected[1]}."
    )
    where = either("outliers()", "the table of unusual cases (--full)")
    remedy = f"Look for coding errors in {where}, and for a missing predictor."
    return judge(p_value < STRONG / 10, p_value < SUGGESTIVE / 2, finding, remedy)


def _far_out(fit: Fit, case: Case) -> tuple[str, float] | None:
    """The numeric column in which the case is furthest out, with its distance in SDs, if that is far."""
    factors, summaries = factor_columns(fit.encoder), fit.summaries
    distances = {
        name: abs(value - summary.mean) / summary.sd
        for name, value in case.values.items()
        if name not in factors and (summary := summaries[name]).sd > 0 and len(summary.values) != 2
        if value in (summary.low, summary.high)
    }
    name = max(distances, key=distances.__getitem__, default=None)
    return (name, distances[name]) if name is not None and distances[name] >= _FAR_OUT else None


def _literal(value: object) -> str:
    return repr(value).removesuffix(".0") if type(value) in (int, float) else str(Text(str(value)))


def _without(fit: Fit, case: Case, column: str | None) -> str:
    """The option that leaves the case out, if it can be named."""
    if column is None and (fit.options.id is None or case.id is None or case.id != case.id):
        return ""
    name, value = (column, case.values[column]) if column else (str(fit.options.id), case.id)
    condition = f"{quote_name(name)} != {_literal(value)}"
    return f" ({option('where', f'({fit.options.where}) & {condition}' if fit.options.where else condition)})"


def influence(fit: Fit) -> Finding:
    """An honest case can be influential, so a problem also needs an outcome that the other cases make improbable."""
    if not len(fit.point):
        raise UnsupportedError("The model has no coefficient that a case could move.")
    found = census(fit)
    case = found.worst
    move, dominant = np.sqrt(case.cooks_d * len(fit.point)), case.cooks_d >= COOKS_LIMIT
    expected = surprise(fit, case) if move > _NOTABLE_MOVE else np.inf
    odd = expected < SUGGESTIVE
    finding = f"The largest Cook's D is {formats.number(case.cooks_d, 2)} (row {case.row}; limit {COOKS_LIMIT})."
    if odd:
        chance = (
            "less than 1 in a million" if case.probability < 1e-6 else f"about {formats.number(case.probability, 2)}"
        )
        finding += f" The other cases give its outcome a probability of {chance}."
    far = _far_out(fit, case) if odd or dominant else None
    finding += f" Leverage is above {LEVERAGE_TIMES_MEAN} times the mean for {counted(found.high_leverage, 'case')}."
    place = f"row {case.row}" + ("" if case.id is None else f" ({fit.options.id} {_literal(case.id)})")
    if far:
        place += f", whose {far[0]} of {formats.brief(case.values[far[0]])} is {far[1]:.0f} SD from the mean,"
    remedy = f"Check {place} for a coding error. Report the model with and without it"
    remedy += _without(fit, case, far[0] if far else None) + "."
    events, slopes = counts.events_and_slopes(fit)
    ample = events >= counts.EVENTS_PER_PARAMETER * slopes and not fit.options.sampling_weights
    # With few events, one honest case can make its own outcome look improbable to the rest.
    improbable = expected < (STRONG if events >= counts.EVENTS_PER_PARAMETER / 2 * slopes else STRONG / 50)
    return judge(improbable or (dominant and ample), dominant or odd, finding, remedy)
