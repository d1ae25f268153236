"""What tables say of their standard errors and degrees of freedom."""

from ogive.fitting.equation import Equation
from ogive.fitting.variance.covariance import Variance


def t_phrase(equation: Equation) -> str:
    """The end of a sentence that names the distribution, unless that is the normal one."""
    if equation.variance.is_corrected:
        return ", with t on Bell and McCaffrey's df"
    return "" if equation.df is None else f", with t on {equation.df:,} df"


def confined_note(variance: Variance | None) -> str:
    """Why some standard errors or tests are blank; empty if the clusters leave none so."""
    if variance is None or variance.clustering is None or not variance.clustering.confined.size:
        return ""
    return (
        "What rests on a single cluster, such as that cluster's own coefficient, has "
        "no clustered standard error, so its limits and tests are blank."
    )
