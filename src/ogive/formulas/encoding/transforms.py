"""Transforms that learn from the analysis sample once and are then replayed: center, scale, poly, ns and cut."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Protocol

import numpy as np

from ogive.common import limits
from ogive.common.arrays import Floats
from ogive.compute.tally import Tally
from ogive.errors import DataError
from ogive.formulas.encoding.splines import natural_spline, spline_knots
from ogive.formulas.syntax.functions import bind
from ogive.formulas.syntax.tree import Call, Chain, Node, Number, Prefix, Text, is_call

# What a transform has learned, as lists of numbers, so that a saved model can hold it as it is.
State = Mapping[str, list[float]]


class Learnable(Protocol):
    """The values of a transform's argument over the analysis sample."""

    def total(self, function: Callable[[Floats], list[Floats]]) -> Floats:
        """The sum over cases of each array that the function gives."""

    def tally(self) -> Tally:
        """The count of cases at each value."""


def constants(node: Node) -> list[Any]:
    """The numbers or texts that an argument lists."""
    match node:
        case Number(value) | Text(value):
            return [value]
        case Prefix("-", Number(value)):
            return [-value]
        case Chain((Number(first), Number(last)), (":",)) if 0 <= last - first <= limits.LEVELS:
            return [first + step for step in range(int(last - first) + 1)]
        case Call("c" | "", arguments, ()) if arguments:
            return [value for argument in arguments for value in constants(argument)]
    raise node.place.error(f'Expected constants here, such as 3, c(40, 65) or c("a", "b"), but found {node}.')


def _numbers(node: Node) -> list[float]:
    values = constants(node)
    if any(isinstance(value, str) for value in values):
        raise node.place.error(f"Expected numbers here, but found {node}.")
    return values


def _whole(node: Node, least: int, most: int) -> int:
    values = _numbers(node)
    if len(values) > 1 or not least <= values[0] <= most or values[0] % 1:
        raise node.place.error(f"Expected a whole number from {least} to {most}, but found {node}.")
    return int(values[0])


def flag(call: Call, name: str, default: bool) -> bool:
    """A TRUE or FALSE argument of a call."""
    node = bind(call).get(name)
    return default if node is None else bool(_whole(node, 0, 1))


def digits(call: Call) -> int:
    """The decimals that a call of round() keeps."""
    node = bind(call).get("digits")
    return 0 if node is None else _whole(node, -15, 15)


def _recurrence(observed: Learnable, degree: int) -> State:
    """The three-term recurrence of the polynomials that are orthogonal over the sample (Stieltjes)."""
    count, total = observed.total(lambda x: [np.ones_like(x), x])
    # A second pass removes the rounding of the first, which matters when the mean dwarfs the spread.
    mean = total / count + observed.total(lambda x: [x - total / count])[0] / count
    state = {"mean": [float(mean)], "centres": [0.0], "norms": [float(count)]}
    for _ in range(degree):

        def moments(x: Floats) -> list[Floats]:
            square = _polynomials(state, x)[0][-1] ** 2
            return [square, square * (x - mean)]

        norm, moment = observed.total(moments)
        state["norms"].append(float(norm))
        state["centres"].append(float(moment / norm) if norm else 0.0)
        if not norm:
            break
    return state


def _polynomials(state: State, x: Floats) -> tuple[list[Floats], list[Floats]]:
    x = x - state["mean"][0]
    values, slopes = [np.zeros_like(x), np.ones_like(x)], [np.zeros_like(x)] * 2
    for k, centre in enumerate(state["centres"]):
        ratio = state["norms"][k] / state["norms"][k - 1] if k else 0.0
        slopes.append(values[-1] + (x - centre) * slopes[-1] - ratio * slopes[-2])
        values.append((x - centre) * values[-1] - ratio * values[-2])
    return values[2:], slopes[2:]


def _learn_scale(call: Call, observed: Learnable) -> State:
    state = _recurrence(observed, call.function == "scale")
    if call.function == "center":
        return {"mean": state["mean"], "sd": [1.0]}
    count, squares = state["norms"]
    if not squares:
        raise DataError(f"{call} is undefined, because {call.arguments[0]} does not vary. Remove it from the formula.")
    return {"mean": state["mean"], "sd": [float(np.sqrt(squares / (count - 1)))]}


def _apply_scale(call: Call, state: State, x: Floats) -> tuple[Floats, Floats]:
    return (x - state["mean"][0]) / state["sd"][0], np.full_like(x, 1 / state["sd"][0])


def _require_values(call: Call, tally: Tally, width: int) -> None:
    if len(tally.values) <= width:
        raise DataError(
            f"{call} needs more than {width} distinct values, and {call.arguments[0]} has {len(tally.values)}. "
            "Ask for a simpler curve."
        )


def _learn_poly(call: Call, observed: Learnable) -> State:
    degree = _whole(bind(call)["degree"], 1, limits.POLYNOMIAL_DEGREE)
    if flag(call, "raw", False):
        return {"powers": [float(power) for power in range(1, degree + 1)]}
    _require_values(call, observed.tally(), degree)
    state = _recurrence(observed, degree)
    return {**state, "centres": state["centres"][:-1]}


def _apply_poly(call: Call, state: State, x: Floats) -> tuple[Floats, Floats]:
    if "powers" in state:
        powers = np.array(state["powers"])[:, None]
        return x**powers, powers * x ** (powers - 1)
    values, slopes = _polynomials(state, x)
    lengths = np.sqrt(state["norms"][1:])[:, None]
    return np.array(values) / lengths, np.array(slopes) / lengths


def _learn_ns(call: Call, observed: Learnable) -> State:
    arguments, tally = bind(call), observed.tally()
    if ("df" in arguments) == ("knots" in arguments):
        raise call.place.error("ns() needs either degrees of freedom or knots: ns(x, 3) or ns(x, knots = c(40, 60)).")
    if "knots" in arguments:
        knots = [float(tally.values[0]), *sorted(set(_numbers(arguments["knots"]))), float(tally.values[-1])]
        if (np.diff(knots) <= 0).any() or len(knots) > limits.SPLINE_DF + 1:
            raise DataError(f"{call} needs up to {limits.SPLINE_DF - 1} knots between {knots[0]:g} and {knots[-1]:g}.")
        return {"knots": knots}
    df = _whole(arguments["df"], 1, limits.SPLINE_DF)
    _require_values(call, tally, df)
    if (found := spline_knots(tally, df)) is None:
        raise DataError(f"Most values of {call.arguments[0]} are equal, so {call} finds no knots. Give knots = c(...).")
    return {"knots": found}


def _learn_cut(call: Call, observed: Learnable | None) -> State:
    node = bind(call)["breaks"]
    if is_call(node, "c") or observed is None:
        breaks = sorted(set(_numbers(node)))
        if len(breaks) < 2:
            raise node.place.error("cut() needs at least two different breaks here, as in c(0, 40, 65, Inf).")
        return {"breaks": breaks}
    count, values = _whole(node, 2, limits.LEVELS), observed.tally().values
    edges, margin = np.linspace(values[0], values[-1], count + 1), (values[-1] - values[0]) / 1000 or 1.0
    return {"breaks": [float(edges[0] - margin), *edges[1:-1].tolist(), float(edges[-1] + margin)]}


def fixed_cut(call: Call) -> State:
    """The state of a cut() whose breaks are written out, and so need no data."""
    return _learn_cut(call, None)


def _apply_cut(call: Call, state: State, x: Floats) -> tuple[Floats, Floats]:
    breaks, right = state["breaks"], flag(call, "right", True)
    bins = np.searchsorted(breaks, x, "left" if right else "right") - 1.0
    if flag(call, "include.lowest", False):
        bins[x == breaks[0 if right else -1]] = 0 if right else len(breaks) - 2
    return np.where((bins >= 0) & (bins < len(breaks) - 1), bins, np.nan), np.zeros_like(x)


def cut_labels(call: Call, state: State) -> list[str]:
    """The names of the intervals, as R writes them, or those that the call gives."""
    breaks, given = state["breaks"], bind(call).get("labels")
    if given is not None:
        labels = [value if isinstance(value, str) else f"{value:g}" for value in constants(given)]
        if len(set(labels)) != len(labels) or len(labels) != len(breaks) - 1:
            raise given.place.error(
                f"cut() makes {len(breaks) - 1} intervals here, and needs as many different labels."
            )
        return labels
    digits = 12 if is_call(bind(call)["breaks"], "c") else 3
    while len({f"{edge:.{digits}g}" for edge in breaks}) < len(set(breaks)):
        digits += 1
    edges = [f"{float(f'{edge:.{digits}g}'):.17g}" if edge % 1 == 0 else f"{edge:.{digits}g}" for edge in breaks]
    right = flag(call, "right", True)
    labels = [
        (f"({low},{high}]" if right else f"[{low},{high})").replace("inf", "Inf") for low, high in pairwise(edges)
    ]
    if flag(call, "include.lowest", False):
        labels[0 if right else -1] = "[" + labels[0 if right else -1][1:-1] + "]"
    return labels


@dataclass(frozen=True)
class Transform:
    """How to learn a state, and how to get values and their slopes from it."""

    learn: Callable[[Call, Learnable], State]
    apply: Callable[[Call, State, Floats], tuple[Floats, Floats]]


TRANSFORMS = {
    "center": Transform(_learn_scale, _apply_scale),
    "scale": Transform(_learn_scale, _apply_scale),
    "poly": Transform(_learn_poly, _apply_poly),
    "ns": Transform(_learn_ns, lambda call, state, x: natural_spline(state["knots"], x)),
    "cut": Transform(_learn_cut, _apply_cut),
}
