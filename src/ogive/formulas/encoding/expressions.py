"""The value of an expression for a run of cases, with its exact derivative in one column."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ogive.common.arrays import Array, Floats
from ogive.common.messages import listing, option, row_list
from ogive.errors import DataError
from ogive.formulas.encoding.cases import Cases
from ogive.formulas.encoding.columns import TRUTH, Column
from ogive.formulas.encoding.dates import HOW_TO_WRITE, as_days
from ogive.formulas.encoding.transforms import TRANSFORMS, State, constants, cut_labels, digits, fixed_cut
from ogive.formulas.syntax.parser import COMPARISONS
from ogive.formulas.syntax.tree import Call, Chain, Dot, Name, Node, Number, Prefix, Text, is_call, unwrapped

_COMPARE = dict(zip(COMPARISONS, (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)))
# Each function with its derivative.
_ELEMENTARY: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    "log": (np.log, np.reciprocal),
    "log2": (np.log2, lambda x: 1 / (x * np.log(2))),
    "log10": (np.log10, lambda x: 1 / (x * np.log(10))),
    "log1p": (np.log1p, lambda x: 1 / (1 + x)),
    "exp": (np.exp, np.exp),
    "sqrt": (np.sqrt, lambda x: 0.5 / np.sqrt(x)),
    "abs": (np.abs, np.sign),
}
# A value and its slope, each an array or a constant. A slope of None is zero.
Dual = tuple[Any, Any]


def is_condition(node: Node) -> bool:
    """Whether the expression is true or false for each case."""
    match unwrapped(node):
        case Chain(_, (sign, *_)) | Prefix(sign):
            return sign in (*COMPARISONS, "&", "|", "!", "%in%")
        case other:
            return is_call(other, "is.na")


def reads_date(node: Node | None) -> bool:
    """Whether a date can be an operand of this node: only comparisons and is.na() need no unit."""
    if isinstance(node, Chain):
        return node.operators[0] in (*COMPARISONS, "%in%")
    return node is not None and is_call(node, "is.na")


@dataclass(frozen=True)
class Scope:
    """What the names in an expression mean, and what its transforms have learned."""

    columns: Mapping[str, Column]
    learned: Mapping[str, State] = field(default_factory=dict)
    # While the sample is being chosen, what a transform has yet to learn makes its values unknown.
    tentative: bool = False

    def before_learning(self) -> "Scope":
        return replace(self, tentative=True)

    def state(self, call: Call) -> State:
        if str(call) in self.learned:
            return self.learned[str(call)]
        if call.function == "cut":
            return fixed_cut(call)
        raise call.place.error(f"{call.function}() learns from the analysis sample, so it can only be a predictor.")

    def meaning(self, node: Node) -> Column:
        """What the expression's values stand for, as if it were a column."""
        inner = unwrapped(node, "factor")
        if isinstance(inner, Name):
            return self.columns[inner.name]
        if isinstance(inner, Call) and inner.function == "cut":
            return Column(str(inner), "text", tuple(cut_labels(inner, self.state(inner))), ordered=True)
        return Column(str(node), "boolean", value_labels=TRUTH) if is_condition(inner) else Column(str(node))

    def levels(self, node: Node, cases: Cases) -> Array:
        """The values of an expression that is used as a factor."""
        inner = unwrapped(node, "factor")
        return cases.values[inner.name] if isinstance(inner, Name) else self.numbers(inner, cases, whole=True)

    def numbers(self, node: Node, cases: Cases, whole: bool = False) -> Floats:
        """The expression's values, which must all be defined. `whole` admits poly, ns and cut."""
        values = self.evaluate(node, cases, whole=whole)[0]
        if not (defined := np.isfinite(values)).all():
            bad = np.flatnonzero(~defined.reshape(-1, len(cases)).all(axis=0))
            first = {name: cases.values[name][bad[0]] for name in node.columns}
            shown = ", ".join(f"{name} = {self.columns[name].show(value)}" for name, value in first.items())
            if absent := [name for name, value in first.items() if np.isnan(value)]:
                advice = f"Give a value for {listing(absent)} too, with {option('at')}."
            elif is_call(node, "cut"):
                advice = "Widen the breaks (-Inf and Inf are allowed), or add include.lowest = TRUE."
            else:
                advice = "Use a transform that is defined there (log1p allows 0), or leave those rows out."
            place = f", as in {row_list(cases.rows[bad][:5].tolist())}" if cases.rows[bad[0]] else ""
            raise DataError(f"{node} is undefined where {shown}{place}. {advice}")
        return values

    def evaluate(self, node: Node, cases: Cases, along: str | None = None, whole: bool = False) -> Dual:
        """The expression's values, NaN where unknown, and their slope along a column."""
        with np.errstate(all="ignore"):
            value, slope = _Evaluation(self, cases, along).run(node, whole)
        return (np.full(len(cases), value) if np.ndim(value) == 0 else value), slope


@dataclass(frozen=True)
class _Evaluation:
    scope: Scope
    cases: Cases
    along: str | None

    def run(self, node: Node, whole: bool = False) -> Dual:
        match node:
            case Number(value):
                return np.float64(value), None
            case Name(name) if self.scope.columns[name].kind == "text":
                raise node.place.error(
                    f"{name} holds text, so it cannot be used in arithmetic. "
                    f'Compare it with a level, as in {node} == "{next(iter(self.scope.columns[name].categories), "")}".'
                )
            case Name(name):
                return self.column(name), 1.0 if name == self.along else None
            case Prefix(sign, operand):
                value, slope = self.run(operand)
                if sign == "!":
                    return 1 - _truth(value), None
                return (value, slope) if sign == "+" else (-value, _times(slope, -1.0))
            case Chain((left, right), (sign,)) if sign in COMPARISONS:
                return self.compare(sign, left, right), None
            case Chain((left, right), ("%in%",)):
                found = [self.against(left, "==", level, right) for level in constants(right)]
                return np.max(found, axis=0), None
            case Chain(_, (sign, *_)) if sign not in (":", "~", "%in%"):
                result = self.run(node.operands[0])
                for sign, right in node.steps():
                    result = _arithmetic(sign, result, self.run(right))
                return result
            case Call(function) if function not in ("c", "cbind", "offset", "factor"):
                return self.call(node, whole)
        raise node.place.error(f"{node} cannot be used inside an expression.")

    def column(self, name: str) -> Floats:
        return self.cases.values[name].astype(float, copy=False)

    def call(self, node: Call, whole: bool) -> Dual:
        function, inner = node.function, node.arguments[0]
        if function == "is.na":
            inner = unwrapped(inner)
            return np.isnan(self.column(inner.name) if isinstance(inner, Name) else self.run(inner)[0]) * 1.0, None
        if function == "numeric" and isinstance(inner, Name) and self.scope.columns[inner.name].kind == "text":
            return self.spelled_numbers(inner), None
        value, slope = self.run(inner)
        if function in _ELEMENTARY:
            forward, derivative = _ELEMENTARY[function]
            return forward(value), None if slope is None else _times(slope, derivative(value))
        if function == "round":
            return np.round(value, digits(node)), None
        if function in TRANSFORMS:
            if not whole and function not in ("center", "scale"):
                raise node.place.error(f"{function}() makes several columns, so it must stand as a term of its own.")
            if self.scope.tentative and function != "cut" and str(node) not in self.scope.learned:
                return np.full(len(self.cases), np.nan), None
            value, rate = TRANSFORMS[function].apply(node, self.scope.state(node), value + np.zeros(len(self.cases)))
            return value, _times(slope, rate)
        return value, slope

    def spelled_numbers(self, node: Name) -> Floats:
        column = self.scope.columns[node.name]
        if np.isnan(column.numbers).any():
            word = column.categories[int(np.isnan(column.numbers).argmax())]
            raise DataError(
                f'numeric({node}) needs numbers, but {node} holds "{word}". Recode it, or use it as a factor.'
            )
        return self.looked_up(node, column.numbers)

    def looked_up(self, node: Name, numbers: Floats) -> Floats:
        """A text column with each category replaced by its number."""
        return np.append(numbers, np.nan)[np.nan_to_num(self.column(node.name), nan=-1).astype(np.intp)]

    def compare(self, sign: str, left: Node, right: Node) -> Floats:
        left, right = unwrapped(left), unwrapped(right)
        if any(isinstance(each, Dot) for each in (left, right)):
            raise left.place.error("To test for a missing value, write is.na(x) or !is.na(x).")
        if self.holds_dates(left, sign) or self.holds_dates(right, sign):
            return _known(_COMPARE[sign], self.days(left, right), self.days(right, left))
        if isinstance(left, Text | Number) and isinstance(right, Name):
            left, right, sign = right, left, sign.translate(str.maketrans("<>", "><"))
        if isinstance(right, Text | Number):
            return self.against(left, sign, right.value, right)
        if isinstance(left, Name) and isinstance(right, Name) and sign in ("==", "!="):
            first, second = (self.scope.columns[each.name] for each in (left, right))
            if first.kind == second.kind == "text":
                positions = {text: position for position, text in enumerate(first.categories)}
                recoded = np.array([positions.get(text, -1) for text in second.categories], float)
                return _known(_COMPARE[sign], self.column(left.name), self.looked_up(right, recoded))
        return _known(_COMPARE[sign], self.run(left)[0], self.run(right)[0])

    def holds_dates(self, node: Node, sign: str) -> bool:
        """Whether a comparison takes the column as dates. Text that spells dates is equal or not as text."""
        column = self.scope.columns[node.name] if isinstance(node, Name) else Column("")
        return column.kind == "date" or (sign not in ("==", "!=") and column.holds_dates)

    def days(self, node: Node, other: Node) -> Any:
        """One side of a comparison of dates."""
        if isinstance(node, Name) and (column := self.scope.columns[node.name]).holds_dates:
            return self.column(node.name) if column.kind == "date" else self.looked_up(node, column.days)
        if isinstance(node, Text) and (days := as_days(node.value)) is not None:
            return days
        written = str(node).replace(" ", "") if not node.columns and not isinstance(node, Text) else node
        raise node.place.error(f"{other} holds dates, and {written} is not one. {HOW_TO_WRITE}")

    def against(self, node: Node, sign: str, level: float | str, where: Node) -> Floats:
        """Compare an expression with a constant, which for a column may be a code or a label."""
        if not isinstance(node, Name):
            if isinstance(level, str):
                raise where.place.error(f'Only a column can be compared with text such as "{level}".')
            return _known(_COMPARE[sign], self.run(node)[0], level)
        column = self.scope.columns[node.name]
        if column.kind == "text" and sign not in ("==", "!=") and not (column.ordered and isinstance(level, str)):
            if isinstance(level, str) and as_days(level) is not None:
                odd = next((text for text in column.categories if as_days(text) is None), "")
                raise node.place.error(
                    f'{node} holds text such as "{odd}", which is not a date with its year first. Convert the column '
                    "to dates, or write them all as 2021-04-01."
                )
            if isinstance(level, str):
                raise node.place.error(f"The levels of {node} have no declared order. Use ==, != or %in% c(...).")
            return _known(_COMPARE[sign], self.spelled_numbers(node), level)
        if (value := column.find(level)) is None:
            raise where.place.error(column.unknown(level))
        if self.cases.values[node.name].dtype == np.float32:
            # Stata stores 0.1 in single precision, where it is not equal to the 0.1 that was typed.
            value = float(np.float32(value))
        return _known(_COMPARE[sign], self.column(node.name), value)


def _known(function: Callable[[Any, Any], Any], left: Any, right: Any) -> Floats:
    return np.where(np.isnan(left) | np.isnan(right), np.nan, function(left, right))


def _truth(value: Any) -> Floats:
    return np.abs(np.sign(value))


def _times(slope: Any, factor: Any) -> Any:
    return None if slope is None else slope * factor


def _plus(first: Any, second: Any) -> Any:
    return second if first is None else first if second is None else first + second


def _arithmetic(sign: str, left: Dual, right: Dual) -> Dual:
    (a, da), (b, db) = left, right
    match sign:
        case "+":
            return a + b, _plus(da, db)
        case "-":
            return a - b, _plus(da, _times(db, -1.0))
        case "*":
            return a * b, _plus(_times(da, b), _times(db, a))
        case "/":
            return a / b, _plus(None if da is None else da / b, None if db is None else -db * a / b**2)
        case "^":
            value = a**b
            return value, _plus(
                None if da is None else da * b * a ** (b - 1), None if db is None else db * value * np.log(a)
            )
    # One known operand can settle & and |, even where the other is missing.
    settled, a, b = float(sign == "|"), _truth(a), _truth(b)
    return np.where((a == settled) | (b == settled), settled, a * b), None
