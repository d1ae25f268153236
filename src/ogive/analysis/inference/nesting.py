"""A smaller model as constraints on a larger one, and the three tests between two such models."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ogive.analysis.inference.distributions import joint_wald_test, wald_test
from ogive.common.arrays import Floats
from ogive.common.messages import choose, option
from ogive.common.progress import working
from ogive.fitting.abilities import Ability
from ogive.fitting.equation import Equation
from ogive.fitting.fit import Fit, require_data
from ogive.fitting.solver.likelihood import Need, Request
from ogive.fitting.solver.search import StepRule
from ogive.formulas.encoding.encoder import EncodedTerm

# Two sets of constraints, as rows of weights on the parameters: the smaller model's and the larger one's.
Pair = tuple[Floats, Floats]


def without(equation: Equation, terms: Iterable[EncodedTerm]) -> Floats:
    """The constraints that leave out the terms. A redundant column that stays may stand in for one that goes."""
    layout = equation.layout
    dropped = np.zeros(layout.size, bool)
    dropped[layout.parameters([column for term in terms for column in term.columns])] = True
    fixed = np.flatnonzero(dropped & equation.identified)
    rows = np.zeros((len(fixed), layout.size))
    rows[np.arange(len(fixed)), fixed] = 1
    staying = ~dropped & ~equation.identified
    if not staying.any() or not len(fixed):
        return rows
    # Directions in which the parameters can move unseen, using no redundant column that is itself dropped.
    moves: Floats = np.zeros((len(layout.index), len(equation.dependencies), layout.size))
    for own, index in zip(moves, layout.index):
        own[:, index] = equation.dependencies * layout.sign
    moves = moves.reshape(-1, layout.size)
    moves = moves[moves[:, staying].any(axis=1)][:, fixed]
    scale = np.abs(moves).max(axis=0)
    if not scale.any():
        return rows
    scale[scale == 0] = 1
    _, sizes, vectors = np.linalg.svd(moves / scale)
    return vectors[np.count_nonzero(sizes > 1e-9 * sizes[0]) :] / scale @ rows


def choose_test(equation: Equation, test: str | None) -> str:
    """The test asked for; by default the likelihood ratio, wherever a likelihood is at hand."""
    if test is None:
        return "lr" if equation.offers(Ability.LIKELIHOOD_RATIOS, Ability.ROWS) else "wald"
    if choose("test", test, ("lr", "wald", "score")) != "wald":
        name = "A likelihood-ratio test" if test == "lr" else "A score test"
        equation.require(Ability.ROWS, name)
        equation.require(Ability.LIKELIHOOD_RATIOS, name, f"Use {option('test', 'wald')}.")
    return test


def test_name(equation: Equation, test: str) -> str:
    """The test in words."""
    name = {"lr": "likelihood-ratio", "wald": "Wald", "score": "score"}[test]
    prefix = "" if test == "wald" else equation.estimator.likelihood_prefix
    return f"{equation.variance_method.test_prefix}{prefix}{name}"


def run_tests(equation: Equation, pairs: Sequence[Pair], test: str) -> list[dict[str, Any]]:
    """Test each smaller model against its larger one."""
    if test == "wald":
        return [_wald(equation, smaller, larger) for smaller, larger in pairs]
    fit = require_data(equation, "This test")
    inner = [(_inner(fit, smaller), _inner(fit, larger)) for smaller, larger in pairs]
    with working("Testing"):
        statistics = _likelihood_ratios(fit, inner) if test == "lr" else _scores(fit, inner)
    counts = (len(smaller) - len(larger) for smaller, larger in pairs)
    return [wald_test(float(np.maximum(value, 0)), count, None) for value, count in zip(statistics, counts)]


def _inner(fit: Fit, rows: Floats) -> Floats:
    return rows if fit.maximum.basis.is_identity else rows @ fit.maximum.lift + 0.0


def _beyond(smaller: Floats, larger: Floats, root: Floats) -> Floats:
    """The combinations of the smaller model's constraints that are uncorrelated with the larger one's."""
    if not len(larger):
        return smaller
    own, other = (rows / np.linalg.norm(rows @ root, axis=1, keepdims=True) for rows in (smaller, larger))
    return np.linalg.svd((other @ root) @ (own @ root).T)[2][len(larger) :] @ own


def _wald(equation: Equation, smaller: Floats, larger: Floats) -> dict[str, Any]:
    equation.require(Ability.ERRORS, "A test")
    variance, count = equation.variance, len(smaller) - len(larger)
    if variance.clustering is not None and variance.is_corrected:
        # The df hold for contrasts that are fixed in advance, so the model's covariance chooses them.
        rows = _beyond(smaller, larger, variance.clustering.model_root)
        return joint_wald_test(variance, rows @ equation.estimates, rows)
    first, second = (variance.chi_square(rows @ equation.estimates, rows) for rows in (smaller, larger))
    return wald_test(float(np.maximum(first - second, 0)), count, variance.df, variance.adjusts_f)


def _likelihood_ratios(fit: Fit, pairs: Sequence[Pair]) -> list[float]:
    values = [
        each.value if each.converged else np.nan for each in fit.restricted([side for pair in pairs for side in pair])
    ]
    return [2 * (larger - smaller) for smaller, larger in zip(values[::2], values[1::2])]


def _scores(fit: Fit, pairs: Sequence[Pair]) -> list[float]:
    statistics = []
    for optimum, (_, larger) in zip(fit.restricted([smaller for smaller, _ in pairs]), pairs):
        (here,) = fit.maximum.objective.evaluate([Request(optimum.parameters, Need.INFORMATION)])
        if not optimum.converged or here.matrix is None:
            statistics.append(np.nan)
            continue
        rule = StepRule(fit.maximum.root, larger if len(larger) else None)
        rule.renew(here.matrix)
        statistics.append(float(here.gradient @ rule.direction(here.gradient)))
    return statistics
