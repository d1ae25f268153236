"""A formula's expressions as nested lists, `[operation, *arguments]`, which the page's script evaluates."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ogive.analysis.effects.reference_grid import as_cases
from ogive.formulas.encoding.expressions import Scope
from ogive.formulas.encoding.splines import natural_spline
from ogive.formulas.encoding.transforms import constants, digits, flag
from ogive.formulas.encoding.variables import Factor, Variable
from ogive.formulas.syntax.functions import ELEMENTARY
from ogive.formulas.syntax.tree import Call, Chain, Name, Node, Number, Prefix, Text, unwrapped

Program = list[Any]


@dataclass(frozen=True)
class Compiler:
    """`inputs` lists the columns in the order of their controls; `choices` has the values of those with a list."""

    scope: Scope
    inputs: Sequence[str]
    choices: Mapping[str, Sequence[float]]

    def variable(self, variable: Variable) -> Program:
        """A number, the several numbers of a curve, or a factor's position among its levels."""
        if not isinstance(variable, Factor):
            return self.expression(variable.node)
        if variable.column is None:
            return ["level", self.expression(unwrapped(variable.node, "factor")), list(variable.levels)]
        positions = variable.positions(np.array(self.choices[variable.column]))
        return ["choice", self.inputs.index(variable.column), positions.tolist()]

    def expression(self, node: Node) -> Program:
        """Whatever depends on one listed column alone is worked out here, so the script needs no levels or labels."""
        if len(node.columns) == 1 and (name := node.columns[0]) in self.choices:
            cases = as_cases([{name: value} for value in self.choices[name]])
            values = self.scope.evaluate(node, cases, whole=True)[0]
            return ["choice", self.inputs.index(name), np.transpose(values).tolist()]
        match node:
            case Number(value):
                return _number(value)
            case Name(name):
                return ["input", self.inputs.index(name)]
            case Prefix("!", operand):
                return ["==", self.expression(operand), _number(0)]
            case Prefix(sign, operand):
                return [sign, _number(0), self.expression(operand)]
            case Chain((left, right), ("%in%",)):
                return ["in", self.expression(left), *(self._constant(each, left) for each in constants(right))]
            case Chain(operands, ("==" | "!=" as sign,)) if all(map(self._is_text, operands)):
                return [sign, *self._numbered_texts(node.columns)]
            case Chain((left, right), (sign,)):
                return [sign, self._operand(left, right), self._operand(right, left)]
            case Chain():
                # Flat, so that a long sum is not a deep tree.
                rest = [part for sign, right in node.steps() for part in (sign, self.expression(right))]
                return ["chain", self.expression(node.operands[0]), *rest]
        assert isinstance(node, Call)
        return self._call(node, self.expression(node.arguments[0]))

    def _is_text(self, node: Node) -> bool:
        inner = unwrapped(node)
        return isinstance(inner, Name) and self.scope.columns[inner.name].kind == "text"

    def _numbered_texts(self, names: Sequence[str]) -> list[Program]:
        """The choices of text columns as numbers, which are equal where the texts are."""
        numbers: dict[str, int] = {}

        def number(name: str, value: float) -> float:
            if math.isnan(value):
                return value
            return numbers.setdefault(self.scope.columns[name].code(value), len(numbers))

        return [
            ["choice", self.inputs.index(name), [number(name, each) for each in self.choices[name]]] for name in names
        ]

    def _operand(self, node: Node, other: Node) -> Program:
        inner = unwrapped(node)
        return self._constant(inner.value, unwrapped(other)) if isinstance(inner, Text) else self.expression(node)

    def _constant(self, value: float | str, compared: Node) -> Program:
        found = self.scope.columns[compared.columns[0]].find(value) if isinstance(value, str) else value
        return _number(math.nan if found is None else found)

    def _call(self, node: Call, x: Program) -> Program:
        if node.function in ELEMENTARY:
            return [node.function, x]
        if node.function in ("", "I", "numeric"):
            return x
        if node.function == "round":
            return ["round", x, 10.0 ** digits(node)]
        if node.function == "is.na":
            return ["undefined", x]
        state = self.scope.state(node)
        match node.function:
            case "center" | "scale":
                return ["/", ["-", x, _number(state["mean"][0])], _number(state["sd"][0])]
            case "poly" if "powers" in state:
                return ["powers", x, state["powers"]]
            case "poly":
                return ["poly", ["-", x, _number(state["mean"][0])], state["centres"], state["norms"]]
            case "ns":
                return ["spline", x, *_hermite_form(state["knots"])]
        breaks = [_number(edge) for edge in state["breaks"]]
        return ["cut", x, breaks, flag(node, "right", True), flag(node, "include.lowest", False)]


def _number(value: float) -> Program:
    """JSON has no infinity, so a constant travels as text that JavaScript's `Number` reads."""
    return ["number", repr(float(value)).replace("inf", "Infinity")]


def _hermite_form(knots: list[float]) -> tuple[list[float], list[list[float]], list[list[float]]]:
    """Points with the basis's values and slopes there, which fix the cubics between them.

    An outer knot is one individual's value, so the round numbers on either side stand in for it. Between those
    two the spline is all but straight, and the error is below 1e-7.
    """
    points = set(knots[1:-1])
    for edge, neighbour in ((knots[0], knots[1]), (knots[-1], knots[-2])):
        step = 10.0 ** math.floor(math.log10(abs(neighbour - edge) / 100))
        points |= {math.floor(edge / step) * step, (math.floor(edge / step) + 1) * step}
    values, slopes = natural_spline(knots, np.array(sorted(points)))
    return sorted(points), values.T.tolist(), slopes.T.tolist()
