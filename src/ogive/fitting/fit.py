"""A sample to a `Fit`: the equation together with the data and the maximum that it came from."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self, TypeVar

import numpy as np

from ogive.common import limits
from ogive.common.arrays import Floats
from ogive.common.messages import listing, option, row_list
from ogive.common.progress import working
from ogive.common.table import Table
from ogive.compute import Source
from ogive.errors import ConvergenceError, DataError, SeparationError, UnsupportedError
from ogive.fitting import separation_message
from ogive.fitting.equation import Equation, make_layout
from ogive.fitting.families import FAMILIES, LINKS, Family
from ogive.fitting.fit_options import Options
from ogive.fitting.sample.analysis_sample import Sample
from ogive.fitting.sample.blocks import Block, BlockMaker
from ogive.fitting.sample.matching import could_be_sets, refuse_matched_factor
from ogive.fitting.sample.outcome import Outcome
from ogive.fitting.solver.constrained import restricted_maxima
from ogive.fitting.solver.likelihood import Kernel, Likelihood, Need
from ogive.fitting.solver.maximum import Maximum, Problem, Separated, maximise
from ogive.fitting.solver.search import Optimum, StepRule, ascend, evaluate, solve
from ogive.fitting.variance.case_control import with_fixed_counts
from ogive.fitting.variance.cluster_shares import ClusterShares
from ogive.fitting.variance.covariance import Variance
from ogive.fitting.variance.sandwich import Scores, design_variance
from ogive.formulas.encoding.cases import OUTCOME, WEIGHT, Cases, or_ones
from ogive.formulas.encoding.summaries import ColumnSummary, summarise

Result = TypeVar("Result")


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Equation):
    """`point` holds the estimates in the solver's columns."""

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
        if self.options.method == "ml":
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
    if not isinstance(equation, Fit):
        raise UnsupportedError(
            f"{purpose} needs the data, and a saved or published model holds none. Fit the model to the data again."
        )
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
    sample: Sample, make: Callable[[Cases], Block], maximum: Maximum
) -> tuple[Variance, ClusterShares | None]:
    """The variance of a maximum's parameters under the sample's design, and the clusters' shares of the information.

    `make` gives the maximum's blocks.
    """
    scores, survey = _scores(sample, make, maximum), sample.survey
    variance, shares = design_variance(scores, survey) if survey else (Variance(maximum.root), None)
    if sample.options.prevalence is not None:
        variance = with_fixed_counts(variance, scores, survey, shares, sample.outcome.counts)
    return variance, shares


def make_problem(sample: Sample, family: Family | None = None) -> tuple[Problem, BlockMaker]:
    """The sample as a problem for the solver, in the given family or else that of the options."""
    options, outcome, encoder = sample.options, sample.outcome, sample.encoder
    family = family or FAMILIES[options.family](LINKS[options.link], outcome.labels)
    layout = make_layout(family, encoder, options.nonproportional)
    if layout.size > limits.COEFFICIENTS:
        raise DataError(
            f"With {len(family.levels)} outcomes the model has {layout.size:,} coefficients; the limit is "
            f"{limits.COEFFICIENTS:,}. Merge levels, or use fewer terms."
        )
    shift = 0.0
    if options.prevalence is not None:
        if not encoder.formula.intercept:
            raise DataError(f"{option('prevalence')} corrects the intercept. Remove the 0 or -1 from the formula.")
        shift = float(np.log(outcome.counts[1] / outcome.counts[0] * (1 - options.prevalence) / options.prevalence))
    maker = BlockMaker(encoder, outcome, sample.n / outcome.weights.sum(), shift)
    blocks, totals = sample.patterns.derive(maker), outcome.weights * maker.scale
    mean_offset = float(blocks.total(_offset_sum) / totals.sum()) if encoder.formula.offsets else shift
    kernel, penalised = Kernel(family, layout), options.method != "ml"
    return Problem(
        blocks, kernel, sample.pattern_rows, totals, encoder.formula.intercept, penalised, mean_offset
    ), maker


def _offset_sum(block: Block) -> Floats | float:
    return 0.0 if block.offset is None else block.sum(block.offset)


def estimate(
    sample: Sample, start: Floats | None = None, caveats: tuple[str, ...] = (), family: Family | None = None
) -> Fit:
    """Fit the sample's model."""
    with working("Fitting"):
        _check_matching(sample)
        problem, maker = make_problem(sample, family)
        try:
            maximum = maximise(problem, start)
        except Separated as error:
            raise SeparationError(separation_message.explain(error, sample)) from None
        variance, shares = variance_of(sample, maker, maximum)
        point = _refit_intercept(maximum) if sample.options.method == "flic" else maximum.parameters
        if sample.options.nonproportional:
            _check_crossing(maximum, sample)
    identified = np.zeros(problem.kernel.layout.size, bool)
    identified[problem.kernel.layout.parameters(maximum.basis.kept)] = True
    variance = variance if maximum.basis.is_identity else variance.of(maximum.lift)
    return Fit(
        encoder=sample.encoder,
        family=problem.kernel.family,
        outcome=sample.outcome,
        options=sample.options,
        estimates=maximum.lift @ point,
        identified=identified,
        root=variance.root,
        dependencies=maximum.basis.dependencies,
        df=variance.df,
        clustering=variance.clustering,
        caveats=caveats,
        sample=sample,
        maker=maker,
        maximum=maximum,
        point=point,
        shares=shares,
    )


def _check_matching(sample: Sample) -> None:
    if len(sample.outcome.values) == 2:
        for factor in {each.node: each for term in sample.encoder.terms for each in term.factors}.values():
            if could_be_sets(len(factor.levels), sample.n):
                refuse_matched_factor(factor, sample.encoder.scope, sample.patterns, sample.outcome.values[1])


def _refit_intercept(top: Maximum) -> Floats:
    """Firth's slopes with the maximum-likelihood intercept (Puhr et al. 2017)."""
    if not top.problem.intercept or top.kernel.family.link.name != "logit":
        raise UnsupportedError(
            f"{option('method', 'flic')} needs the logit link and an intercept. Use {option('method', 'firth')}."
        )
    plain = Likelihood(top.objective.blocks, top.kernel, top.objective.rows)
    slopes = np.eye(len(top.parameters))[1:]
    rule = StepRule(top.root, slopes if len(slopes) else None, newton=True)
    (optimum,) = solve(plain, [ascend(plain, top.parameters, rule, 1e-14)])
    if not optimum.converged:
        raise ConvergenceError(f"The intercept could not be refitted. Use {option('method', 'firth')}.")
    return optimum.parameters


def _crossing_rows(kernel: Kernel, parameters: Floats, block: Block) -> list[int]:
    eta = block.predictors(kernel.layout.expand(parameters))
    return block.cases.rows[(np.diff(eta, axis=0) >= 0).any(axis=0)][:10].tolist()


def _check_crossing(top: Maximum, sample: Sample) -> None:
    rows = [
        row for found in top.objective.blocks.map(partial(_crossing_rows, top.kernel, top.parameters)) for row in found
    ]
    if rows:
        raise DataError(crossing_message(sample.options.nonproportional, rows[:5]))


def crossing_message(terms: Sequence[str], rows: Sequence[int]) -> str:
    """The error for cumulative probabilities that are out of order."""
    place = f"in {row_list(rows)}" if rows[0] else "at these values"
    return (
        f"With separate slopes for {listing(terms)}, the cumulative probabilities cross, which makes a category's "
        f"probability negative, as {place}. Free fewer terms, merge sparse categories, "
        f"or use {option('family', 'multinomial')}."
    )
