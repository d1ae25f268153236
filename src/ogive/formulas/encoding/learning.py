"""Learn an encoder from the analysis sample: first the transforms, from the inside out, then the factors' levels."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ogive.common import limits
from ogive.common.arrays import Floats
from ogive.common.messages import listing, option, quoted, suggestion
from ogive.common.names import Names
from ogive.compute import Source
from ogive.compute.tally import Tally, tallies
from ogive.errors import DataError
from ogive.formulas.encoding.cases import ROW, Cases, or_ones
from ogive.formulas.encoding.columns import Column
from ogive.formulas.encoding.encoder import Encoder
from ogive.formulas.encoding.expressions import Scope
from ogive.formulas.encoding.frames import missing_masks
from ogive.formulas.encoding.three_valued import any_of, lacking
from ogive.formulas.encoding.transforms import TRANSFORMS, State
from ogive.formulas.encoding.variables import Factor, Numeric, Variable, is_factor, variable_name
from ogive.formulas.syntax.terms import Formula
from ogive.formulas.syntax.tree import Call, Node, is_call


@dataclass(frozen=True)
class Observations:
    """An expression's values over a source of cases."""

    source: Source[Cases]
    scope: Scope
    node: Node

    def total(self, function: Callable[[Floats], list[Floats]]) -> Floats:
        observe = partial(_observed, self.scope, self.node)

        def sums(cases: Cases) -> Floats:
            values, count = observe(cases)
            return np.array(function(values)) @ or_ones(count, len(values))

        return self.source.total(sums)

    def tally(self) -> Tally:
        observe = partial(_observed, self.scope, self.node)

        def count(cases: Cases) -> list[Tally]:
            values, count = observe(cases)
            return [Tally.of(values, [count])]

        return tallies(self.source, count)[0]


def _observed(scope: Scope, node: Node, cases: Cases) -> tuple[Floats, Floats | None]:
    """The values that are not missing, and their counts. Inside a condition, a transform may meet missing ones."""
    if found := lacking([node], missing_masks(cases.values, node.columns), scope, cases):
        cases = cases.take(~any_of(found, len(cases)))
    return scope.numbers(node, cases), cases.count


def learn(
    formula: Formula, columns: Mapping[str, Column], source: Source[Cases], reference: Mapping[str, object]
) -> Encoder:
    """The formula's encoder. `reference` moves a level of a factor to the front."""
    learned: dict[str, State] = {}
    for call in (node for root in formula.variables + formula.offsets for node in root.walk()):
        if isinstance(call, Call) and call.function in TRANSFORMS and str(call) not in learned:
            observed = Observations(source, Scope(columns, dict(learned)), call.arguments[0])
            learned[str(call)] = TRANSFORMS[call.function].learn(call, observed)
    scope = Scope(columns, learned)
    nodes = [node for node in formula.variables if is_factor(node, scope)]
    levels = {}
    if nodes:
        found = tallies(source, lambda cases: [Tally.of(scope.levels(node, cases), [cases.count]) for node in nodes])
        levels = {node: _levels(node, scope.meaning(node), tally) for node, tally in zip(nodes, found)}
    variables = make_variables(formula, scope, levels)
    for name, level in reference.items():
        factor = find_factor(variables, name, option("reference"))
        variables[factor.node] = factor.with_first(level)
    return Encoder(formula, scope, variables)


def make_variables(formula: Formula, scope: Scope, levels: Mapping[Node, tuple[float, ...]]) -> dict[Node, Variable]:
    """The formula's variables: a factor for each node that has levels, and numbers for the rest."""
    uses = Counter(map(variable_name, formula.variables))
    variables: dict[Node, Variable] = {}
    for node in formula.variables:
        name = variable_name(node)
        name = str(node) if uses[name] > 1 else name
        if node in levels:
            variables[node] = Factor(node, name, replace(scope.meaning(node), name=name), levels[node])
        elif isinstance(node, Call) and is_call(node, "poly", "ns"):
            one = Cases({ROW: np.zeros(1, int), **{column: np.zeros(1) for column in node.columns}})
            variables[node] = Numeric(node, name, len(scope.evaluate(node, one, whole=True)[0]))
        else:
            variables[node] = Numeric(node, name)
    return variables


def find_factor(variables: Mapping[Node, Variable], name: str, purpose: str) -> Factor:
    """The factor that a name refers to: its own, or that of the one column it is made from."""
    factors = [variable for variable in variables.values() if isinstance(variable, Factor)]
    columns = (column for node in variables for column in node.columns)
    name = Names([*columns, *(each for factor in factors for each in (factor.name, str(factor.node)))]).spelling(name)
    for factor in factors:
        if name in (factor.name, str(factor.node)):
            return factor
    if made := [factor for factor in factors if factor.node.columns == (name,)]:
        return made[0]
    if any(name in node.columns for node in variables):
        raise DataError(f"{purpose} names {name}, which enters as a number. Write factor({name}) in the formula.")
    advice = suggestion(name, (factor.name for factor in factors)) or "The model has none."
    raise DataError(f'{purpose} names "{name}", which is not a factor of the model. {advice}')


def _levels(node: Node, meaning: Column, tally: Tally) -> tuple[float, ...]:
    name, count, cases = variable_name(node), len(tally.values), tally.totals[0].sum()
    examples = listing((quoted(meaning.show(value)) for value in tally.values[:3].tolist()), most=3)
    if count == 1:
        raise DataError(f"{name} is {examples} for every case in the analysis sample. Remove it from the formula.")
    if count > 10 and count > 0.9 * cases:
        raise DataError(
            f"{name} has {count:,} different values among {cases:,.0f} cases, such as {examples}, so it looks like an "
            f"identifier or a measurement rather than a factor. Remove it from the formula, or enter it as a number.",
            f"To label cases with it, use {option('id', name)}.",
        )
    if count > limits.LEVELS:
        raise DataError(
            f"{name} has {count:,} levels; the limit is {limits.LEVELS:,}. Merge levels, or leave it out.",
            f"If it identifies groups of cases, use {option('cluster', name)} in its place.",
        )
    return tuple(tally.values.tolist())
