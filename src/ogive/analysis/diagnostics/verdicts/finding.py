"""What a check returns, and the levels of evidence that all checks share."""

from dataclasses import dataclass
from typing import Literal

from ogive.fitting.estimators.registry import accepts
from ogive.fitting.fit import Fit

# The p-values for a caution and for a problem. A model meets about six tests, so both are below the usual .05.
SUGGESTIVE, STRONG = 0.025, 0.005
# Relative changes in the predictions: too small to mention, and large enough for a problem.
NEGLIGIBLE, MATERIAL = 0.01, 0.05


@dataclass(frozen=True)
class Finding:
    """The result of one check."""

    verdict: Literal["ok", "caution", "problem", "not tested"]
    finding: str
    remedy: str = ""


def judge(problem: object, caution: object, finding: str, remedy: str) -> Finding:
    """The worse verdict that holds. An `ok` has no remedy."""
    if problem or caution:
        return Finding("problem" if problem else "caution", finding, remedy)
    return Finding("ok", finding)


def can_use_firth(fit: Fit) -> bool:
    """Whether Firth's method is a remedy that the model would accept."""
    return not fit.estimator.penalised and accepts(fit.options, method="firth")
