"""The step that an odds ratio or an effect is for: one unit, so many units, or a standard deviation."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from ogive.common import numerals
from ogive.common.arrays import Floats
from ogive.common.messages import option, suggestion
from ogive.common.names import Names
from ogive.errors import OgiveError
from ogive.fitting.equation import Equation
from ogive.formulas.encoding.columns import as_number
from ogive.formulas.syntax.tree import is_call
from ogive.options import Per


@dataclass(frozen=True)
class Step:
    """A size, and the words for it."""

    size: float = 1.0
    text: str = ""


def steps(equation: Equation, per: Per, names: Collection[str]) -> dict[str, Step]:
    """The step of each of the named numeric predictors that `per` speaks of."""
    if isinstance(per, str) and per.lower() == "sd":
        per = {name: "sd" for name in names if not equation.summaries[name].is_indicator}
    if not isinstance(per, Mapping | None):
        raise OgiveError(
            f"{option('per')} takes units by predictor, as in {option('per', {'age': 10})}, or {option('per', 'sd')}."
        )
    found = {}
    for name, given in Names(names).keyed(per or {}).items():
        if name not in names:
            raise OgiveError(
                f'{option("per")} names "{name}", which is not a numeric predictor here. {suggestion(name, names)}'
            )
        if isinstance(given, str) and given.lower() == "sd":
            found[name] = Step(equation.summaries[name].sd, f"per SD of {numerals.brief(equation.summaries[name].sd)}")
        elif (size := as_number(given)) and math.isfinite(size):
            found[name] = Step(size, f"per {numerals.brief(size)}" if size != 1 else "")
        else:
            raise OgiveError(f'{option("per", {name: given})} needs a number other than 0, or "sd".')
    return found


@dataclass(frozen=True)
class ParameterSteps:
    """What each parameter is multiplied by to be per the chosen steps, and the words that its label gains."""

    sizes: Floats
    suffixes: Mapping[int, str]

    @classmethod
    def of(cls, equation: Equation, chosen: Mapping[str, Step]) -> "ParameterSteps":
        sizes, suffixes = np.ones(equation.layout.size), {}
        for index, parameter in enumerate(equation.parameters):
            if term := equation.encoder.owners[parameter.column]:
                own = [chosen[each.name] for each in term.numerics if each.name in chosen]
                sizes[index] = math.prod(step.size for step in own)
                suffixes[index] = "".join(f" ({step.text})" for step in own if step.text)
        return cls(sizes, suffixes)


def column_step(equation: Equation, chosen: Mapping[str, Step], column: str) -> float:
    """The step of a straight predictor in its column's own units, to match its coefficient per the chosen steps."""
    encoder = equation.encoder
    variable = next(each for each in encoder.variables.values() if column in each.node.columns)
    spread = encoder.scope.learned[str(variable.node)]["sd"][0] if is_call(variable.node, "scale") else 1.0
    return chosen.get(variable.name, Step()).size * spread
