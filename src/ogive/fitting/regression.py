"""A regression on given blocks, with no formula or sample: for the small models inside a test or a table."""

from dataclasses import dataclass

from ogive.common.arrays import Floats
from ogive.compute import Source
from ogive.fitting.families.case_likelihood import CaseLikelihood
from ogive.fitting.families.parameter_layout import Layout
from ogive.fitting.sample.blocks import Block
from ogive.fitting.solver.likelihood import Kernel
from ogive.fitting.solver.maximum import Problem, maximise


@dataclass(frozen=True)
class Regression:
    """The estimates, with 0 for a redundant column, and a root of their model-based covariance."""

    estimates: Floats
    root: Floats
    log_likelihood: float

    @property
    def rank(self) -> int:
        return self.root.shape[1]


def regress(
    likelihood: CaseLikelihood,
    blocks: Source[Block],
    *,
    shape: tuple[int, int],
    totals: Floats,
    start: Floats | None = None,
    mean_offset: float = 0.0,
) -> Regression:
    """Maximise a likelihood of one linear predictor. This may raise SeparationError or ConvergenceError.

    `shape` gives the rows and the columns, of which the first is the intercept. `totals` is each level's weight.
    """
    rows, columns = shape
    kernel = Kernel(likelihood, Layout.separate(1, columns))
    maximum = maximise(Problem(blocks, kernel, rows, totals, mean_offset=mean_offset), start)
    return Regression(maximum.lift @ maximum.parameters, maximum.lift @ maximum.root, maximum.value)
