"""A sample to a `Fit`: the equation together with the data and the maximum that it came from."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self, TypeVar

import numpy as np

from ogive.common.arrays import Floats
from ogive.common.table import Table
from ogive.compute import Source
from ogive.fitting.abilities import Ability, Declares
from ogive.fitting.equation import Equation
from ogive.fitting.fit_options import Options
from ogive.fitting.sample.analysis_sample import Sample
from ogive.fitting.sample.blocks import Block, BlockMaker
from ogive.fitting.sample.outcome import Outcome
from ogive.fitting.solver.constrained import restricted_maxima
from ogive.fitting.solver.likelihood import Kernel, Likelihood, Need
from ogive.fitting.solver.maximum import Maximum
from ogive.fitting.solver.search import Optimum, evaluate
from ogive.fitting.variance.case_control import with_fixed_counts
from ogive.fitting.variance.cluster_shares import ClusterShares
from ogive.fitting.variance.covariance import Variance
from ogive.fitting.variance.methods import VarianceMethod
from ogive.fitting.variance.sandwich import Scores
from ogive.formulas.encoding.cases import OUTCOME, WEIGHT, Cases, or_ones
from ogive.formulas.encoding.summaries import ColumnSummary, summarise

Result = TypeVar("Result")


class _Rows(Declares):
    offers = frozenset({Ability.ROWS})


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Fit(Equation):
    """`point` holds the estimates in the solver's columns."""

    holding = _Rows()

    sample: Sample
    maker: BlockMaker
    maximum: Maximum
    point: Floats
    shares: ClusterShares | None
    _memory: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @property
    def kernel(self) -> Kernel:
        return self.maximum.kernel

    @property
    def blocks(self) -> Source[Block]:
        """The patterns, in the solver's columns: for sums."""
        return self.maximum.objective.blocks

    @cached_property
    def case_blocks(self) -> Source[Block]:
        """The source's rows, in order and in the solver's columns: for results by case."""
        return _case_blocks(self.sample, self.maker, self.maximum)

    @property
    def scores(self) -> Scores:
        """The estimating equations, case by case."""
        return Scores.of_likelihood(self.case_blocks, self.kernel, self.maximum.parameters, self.maximum.root)

    @property
    def likelihood(self) -> Likelihood:
        """The likelihood without any penalty."""
        return Likelihood(self.blocks, self.kernel, self.sample.pattern_rows)

    @cached_property
    def summaries(self) -> Mapping[str, ColumnSummary]:
        cases = self.sample.patterns
        if self.options.prevalence is not None:
            cases = cases.derive(partial(_reweighted, self.outcome, self.population_weights))
        return summarise(self.encoder, cases, self.sample.n)

    @cached_property
    def log_likelihood(self) -> float:
        if not self.maximum.problem.penalised:
            return self.maximum.value
        return evaluate(self.likelihood, self.point, Need.GRADIENT).value

    @cached_property
    def population_weights(self) -> Floats:
        """For each outcome level, the factor that brings a case-control sample to the stated prevalence."""
        shares, prevalence = self.outcome.weights / self.outcome.weights.sum(), self.options.prevalence
        return np.ones_like(shares) if prevalence is None else np.array([1 - prevalence, prevalence]) / shares

    def _with_options(self, options: Options) -> Self:
        other = replace(self, options=options, sample=replace(self.sample, options=options))
        # Numbers carry over. Tables do not, since they hold the old labels.
        other._memory.update({key: each for key, each in self._memory.items() if not isinstance(each, Table)})
        vars(other).update(vars(self) | vars(other))
        return other

    def refit(self, sample: Sample, start: Floats | None = None) -> "Fit":
        """The same estimator's fit to other rows or terms."""
        return self.estimator.fit(sample, start)

    def remembered(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """A result that several tables share, computed once."""
        if key not in self._memory:
            self._memory[key] = compute()
        return self._memory[key]

    def restricted(self, constraints: Sequence[Floats]) -> list[Optimum]:
        """The maximum under each set of constraints on the solver's parameters, all found together."""
        top = self.maximum
        keys = [("restricted", fixed.tobytes()) for fixed in constraints]
        wanted = {key: fixed for key, fixed in zip(keys, constraints) if len(fixed) and key not in self._memory}
        self._memory.update(zip(wanted, restricted_maxima(top, list(wanted.values()))))
        return [self._memory.get(key) or Optimum(top.parameters, top.value, 0.0, True) for key in keys]


def _reweighted(outcome: Outcome, factors: Floats, cases: Cases) -> Cases:
    return cases.assign({WEIGHT: or_ones(cases.weight, len(cases)) * factors[outcome.codes(cases.values[OUTCOME])]})


def require_data(equation: Equation, purpose: str) -> Fit:
    """The equation as a fit, or an error that says that the rows are needed."""
    equation.require(Ability.ROWS, purpose)
    assert isinstance(equation, Fit)
    return equation


def _case_blocks(sample: Sample, make: Callable[[Cases], Block], maximum: Maximum) -> Source[Block]:
    if sample.patterns is sample.cases:
        return maximum.objective.blocks
    basis = maximum.basis
    return sample.cases.derive(lambda cases: basis(make(cases)))


def _scores(sample: Sample, make: Callable[[Cases], Block], maximum: Maximum) -> Scores:
    blocks = _case_blocks(sample, make, maximum) if sample.survey else maximum.objective.blocks
    return Scores.of_likelihood(blocks, maximum.kernel, maximum.parameters, maximum.root)


def variance_of(
    method: VarianceMethod, sample: Sample, make: Callable[[Cases], Block], maximum: Maximum
) -> tuple[Variance, ClusterShares | None]:
    """The variance of a maximum's parameters under the sample's design, and the clusters' shares of the information.

    `make` gives the maximum's blocks.
    """
    scores, survey = _scores(sample, make, maximum), sample.survey
    variance, shares = method.estimate(scores, survey)
    if sample.options.prevalence is not None:
        variance = with_fixed_counts(variance, scores, survey, shares, sample.outcome.counts)
    return variance, shares
