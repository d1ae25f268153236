"""Fisher's exact test: the probability, given the margins, of all tables no more likely than the one observed.

A table is a path through a network (Mehta and Patel 1983). Each step fills one column, and a state is the sorted row
totals that remain. Paths grow from both ends until they meet, so neither end has to list whole tables.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from ogive.common.arrays import Floats, Ints

# The most steps and paths that one test may list, which bounds its time and memory.
WORK = 4_000_000
SIMULATIONS = 20_000
# Below this log-probability a sum of tables cannot be told from 0.
_NEGLIGIBLE = -1000.0


class _TooLargeError(Exception):
    pass


@dataclass
class _Budget:
    left: float

    def runs(self, lengths: Ints) -> tuple[Ints, Ints]:
        """For runs of these lengths laid end to end: the run of each place, and its position in the run."""
        self.left -= lengths.sum(dtype=float)
        if self.left < 0:
            raise _TooLargeError
        owner = np.repeat(np.arange(len(lengths)), lengths)
        return owner, np.arange(len(owner)) - (np.cumsum(lengths) - lengths)[owner]


@dataclass(frozen=True)
class _Steps:
    """The ways to fill one column: from which state, to which, and with what log-probability."""

    start: Ints
    end: Ints
    value: Floats


@dataclass(frozen=True)
class _Paths:
    """Partial tables by state: the log-probability of each, and the total probability of all that share it."""

    state: Ints
    value: Floats
    mass: Floats

    def take(self, chosen: Ints) -> "_Paths":
        return _Paths(self.state[chosen], self.value[chosen], self.mass[chosen])

    def extended(self, here: Ints, there: Ints, value: Floats, budget: _Budget) -> "_Paths":
        """Every path continued by every step that has its state `here`. The paths must be in order of state."""
        first = np.searchsorted(self.state, here)
        step, offset = budget.runs(np.searchsorted(self.state, here, "right") - first)
        path = first[step] + offset
        return _Paths(there[step], self.value[path] + value[step], self.mass[path] * np.exp(value)[step])

    def merged(self) -> "_Paths":
        """In order of state and then of probability, with ties as one."""
        key = (self.state << 40) + np.rint(np.maximum(self.value, 2 * _NEGLIGIBLE) * 2**28).astype(np.int64)
        order = np.argsort(key)
        first = np.flatnonzero(np.diff(key[order], prepend=-(2**62)))
        return _Paths(self.state[order[first]], self.value[order[first]], np.add.reduceat(self.mass[order], first))


def log_choose(n: Floats | float, k: Floats | float) -> Floats:
    """The logarithm of the binomial coefficient."""
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))


def _threshold(table: Floats) -> float:
    """The observed table's log-probability, raised so that rounding cannot part it from its ties."""
    whole = gammaln(table.sum() + 1)
    margins = gammaln(table.sum(axis=0) + 1).sum() + gammaln(table.sum(axis=1) + 1).sum()
    return float(margins - whole - gammaln(table + 1).sum() + max(1e-7, 2e-15 * whole))


def fisher_p(table: Floats, work: float = WORK) -> float:
    """The two-sided p-value of a table without empty rows or columns; NaN if it would take more than `work`."""
    table = table if table.shape[0] <= table.shape[1] else table.T
    threshold = _threshold(table)
    # There are fewer tables than ways to choose each free cell, and none that counts is likelier than this one.
    if threshold + np.log(np.minimum.outer(table.sum(1), table.sum(0)) + 1)[1:, 1:].sum() < _NEGLIGIBLE:
        return 0.0
    try:
        budget = _Budget(work)
        return min(_meet(_network(table.astype(np.int64), budget), threshold, budget), 1.0)
    except _TooLargeError:
        return np.nan


def _network(table: Ints, budget: _Budget) -> list[_Steps]:
    """The steps of every column but the largest, which the others determine."""
    states = np.sort(table.sum(axis=1))[None]
    radix, totals = (states[0] + 1).tolist(), np.sort(table.sum(axis=0))[:-1].tolist()
    if len(totals) > 1 and np.log2(radix).sum() > 62:
        raise _TooLargeError
    network: list[_Steps] = []
    for total in totals:
        start, remaining, value = _fill(states, total, budget)
        end = np.zeros(len(start), np.intp)
        if len(network) < len(totals) - 1:
            keys, end = np.unique(np.ravel_multi_index(tuple(np.sort(remaining, axis=0)), radix), return_inverse=True)
            states = np.column_stack(np.unravel_index(keys, radix))
        network.append(_Steps(start, end, value))
    return network


def _fill(states: Ints, total: int, budget: _Budget) -> tuple[Ints, Ints, Floats]:
    """Every column with this total: its state, the row totals that it leaves (rows, columns), its log-probability."""
    start, left = np.arange(len(states)), np.full(len(states), total)
    later, cells = states.sum(axis=1), list[Ints]()
    for row in states.T[:-1]:
        later = later - row
        low, high = np.maximum(left - later[start], 0), np.minimum(left, row[start])
        # A hypergeometric count strays this far from its mean with a negligible probability (Hoeffding 1963).
        mean, reach = left * (row / np.maximum(row + later, 1))[start], np.sqrt(-_NEGLIGIBLE * high) + 1
        low, high = np.maximum(low, (mean - reach).astype(np.int64)), np.minimum(high, (mean + reach).astype(np.int64))
        owner, offset = budget.runs(high - low + 1)
        cells = [*(each[owner] for each in cells), low[owner] + offset]
        start, left = start[owner], left[owner] - cells[-1]
    column = np.array([*cells, left])
    remaining = states.T[:, start] - column
    whole = _log_factorials(states).sum(axis=1) - log_choose(float(states[0].sum()), total)
    return start, remaining, whole[start] - (_log_factorials(column) + _log_factorials(remaining)).sum(axis=0)


def _log_factorials(numbers: Ints) -> Floats:
    largest = int(numbers.max())
    return gammaln(np.arange(largest + 1.0) + 1)[numbers] if largest < numbers.size else gammaln(numbers + 1.0)


def _bounds(network: list[_Steps]) -> list[tuple[Floats, Floats]]:
    """Before each column and after the last, each state's least and most likely completion."""
    bounds = [(np.zeros(1), np.zeros(1))]
    for steps in reversed(network):
        first, (least, most) = np.flatnonzero(np.diff(steps.start, prepend=-1)), bounds[0]
        least, most = steps.value + least[steps.end], steps.value + most[steps.end]
        bounds.insert(0, (np.minimum.reduceat(least, first), np.maximum.reduceat(most, first)))
    return bounds


def _meet(network: list[_Steps], threshold: float, budget: _Budget) -> float:
    bounds, p = _bounds(network), 0.0
    heads = tails = _Paths(np.zeros(1, np.int64), np.zeros(1), np.ones(1))
    front, back = 0, len(network)
    while front < back:
        ahead, behind = network[front], network[back - 1]
        if _growth(heads, ahead.start) <= _growth(tails, behind.end):
            heads, front = heads.extended(ahead.start, ahead.end, ahead.value, budget), front + 1
            least, most = (heads.value + each[heads.state] for each in bounds[front])
            # A head is settled once all of its completions count, or none does.
            p += heads.mass[most <= threshold].sum()
            if not len(unsettled := np.flatnonzero((most > threshold) & (least <= threshold))):
                return float(p)
            heads = heads.take(unsettled).merged()
        else:
            tails, back = tails.extended(behind.end, behind.start, behind.value, budget).merged(), back - 1
    states = np.unique(heads.state)
    edges = [np.searchsorted(paths.state, states + past).tolist() for paths in (heads, tails) for past in (0, 1)]
    for a, b, c, d in zip(*edges):
        # Summed state by state from the least likely, so that a tiny p-value keeps its digits.
        below = np.concatenate(([0.0], np.cumsum(tails.mass[c:d])))
        p += float(heads.mass[a:b] @ below[np.searchsorted(tails.value[c:d], threshold - heads.value[a:b], "right")])
    return float(p)


def _growth(paths: _Paths, states: Ints) -> int:
    return int(np.bincount(paths.state, minlength=int(states.max()) + 1)[states].sum())


def simulated_p(table: Floats) -> float:
    """The same p-value from `SIMULATIONS` random tables with these margins, the same ones on every run."""
    generator, counts = np.random.default_rng(0), table.astype(np.int64)
    rows, score = np.repeat(counts.sum(axis=1)[:, None], SIMULATIONS, axis=1), np.zeros(SIMULATIONS)
    for total in counts.sum(axis=0):
        left, later = np.full(SIMULATIONS, total), rows.sum(axis=0)
        for row in rows:
            later -= row
            cell = generator.hypergeometric(row, later, left)
            row -= cell
            left -= cell
            score += _log_factorials(cell)
    return float((1 + np.count_nonzero(score >= gammaln(table + 1).sum() - 1e-7)) / (1 + SIMULATIONS))
