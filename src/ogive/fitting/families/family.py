"""What every family offers.

A family has m linear predictors per case. `eta` has shape (m, cases), with a leading axis where several
parameter vectors travel together. `outcome` holds each case's level, from 0 to J - 1.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from ogive.common.arrays import Array, Floats
from ogive.common.effect_measures import EffectMeasure
from ogive.fitting.families.links import Link

# A symmetric m by m matrix for each case, as its entries (a, b) with a <= b that are not zero.
Weights = dict[tuple[int, int], Floats]


@dataclass(frozen=True)
class Family(ABC):
    """The distribution of an outcome with the given levels."""

    link: Link
    levels: tuple[str, ...]

    name: ClassVar[str]
    links: ClassVar[tuple[str, ...]] = ("logit", "probit", "cloglog", "loglog")
    methods: ClassVar[tuple[str, ...]] = ("ml",)
    # Whether the linear predictors share their slopes, and differ only by thresholds.
    parallel: ClassVar[bool] = False

    @property
    def equations(self) -> int:
        return len(self.levels) - 1

    @property
    def reported(self) -> Sequence[int]:
        """The levels whose probabilities are reported."""
        return range(len(self.levels))

    @property
    def measure(self) -> EffectMeasure | None:
        """What the exponential of a coefficient is, if it is anything."""
        return self.link.measure

    @property
    def has_odds_ratios(self) -> bool:
        return self.link.name == "logit"

    @property
    @abstractmethod
    def equation_names(self) -> tuple[str, ...]:
        """What each linear predictor raises the odds of."""

    @abstractmethod
    def score(self, eta: Floats, outcome: Array) -> tuple[Floats, Floats]:
        """Each case's log-likelihood, and its derivative in each linear predictor."""

    @abstractmethod
    def curvature(self, eta: Floats, outcome: Array, slope: Floats) -> Weights:
        """Minus the second derivatives of each case's log-likelihood, given the first."""

    def information(self, eta: Floats, outcome: Array, slope: Floats) -> Weights:
        """The weights behind standard errors."""
        return self.curvature(eta, outcome, slope)

    @abstractmethod
    def probabilities(self, eta: Floats) -> Floats:
        """Shape (J, cases)."""

    @abstractmethod
    def jacobian(self, eta: Floats) -> Floats:
        """The derivative of each reported probability in each linear predictor: (reported, m, cases)."""

    @abstractmethod
    def jacobian_slope(self, eta: Floats, direction: Floats) -> Floats:
        """The derivative of `jacobian` as the linear predictors move in a direction."""

    @abstractmethod
    def intercepts(self, totals: Floats) -> Floats:
        """The linear predictors at which probabilities are in proportion to the levels' totals."""

    @abstractmethod
    def margins(self) -> Floats:
        """For each level, combinations of the linear predictors, shape (J, c, m), padded with zeros.

        A case's likelihood never falls along a direction that lowers none of its level's combinations.
        """

    @abstractmethod
    def ranking(self, eta: Floats) -> Floats:
        """One number for each case, by which goodness-of-fit groups are formed."""

    def penalty_slope(self, eta: Floats, variance: Floats) -> Floats:
        """Half the derivative in η of each case's tr(W·variance): its share of the gradient of Firth's penalty."""
        raise NotImplementedError
