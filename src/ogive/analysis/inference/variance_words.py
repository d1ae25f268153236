"""What tables say of their standard errors and degrees of freedom."""

from ogive.fitting.equation import Equation
from ogive.fitting.variance.covariance import Variance


def t_phrase(equation: Equation) -> str:
    """The end of a sentence that names the distribution, unless that is the normal one."""
    if equation.variance.is_corrected:
        return ", with t on Bell and McCaffrey's df"
    return "" if equation.df is None else f", with t on {equation.df:,} df"


def confined_note(variance: Variance | None) -> str:
    """Why some standard errors or tests are blank; empty if none is."""
    if variance is None or variance.clustering is None:
        return ""
    reasons = []
    if variance.clustering.confined.size:
        reasons.append(
            "What rests on a single cluster, such as that cluster's own coefficient, has "
            "no clustered standard error, so its limits and tests are blank."
        )
    if variance.has_unvaried:
        reasons.append(
            "A group in which all cases have the same outcome adds nothing to a robust standard error. "
            "What rests only on such groups has none, and comparisons with a small one have too narrow limits."
        )
    return " ".join(reasons)
