"""Are the cases independent? Serial correlation, clusters and overdispersion."""

from ogive import formats
from ogive.diagnostics import dispersion
from ogive.diagnostics.independence import durbin_watson
from ogive.diagnostics.independence import independence as serial_test
from ogive.diagnostics.verdicts.finding import STRONG, SUGGESTIVE, Finding, judge
from ogive.estimation.fit import Fit
from ogive.inference.distributions import describe_test
from ogive.messages import counted, either, option

_FEWEST_DF, _MATERIAL_CORRELATION = 10, 0.1
_NOTABLE_DISPERSION, _MATERIAL_DISPERSION = 1.1, 1.5


def independence(fit: Fit, ordered: bool) -> Finding:
    """Durbin-Watson, if the rows have an order that means something."""
    if fit.options.cluster:
        assert fit.sample.survey is not None
        finding = (
            f"Standard errors allow for {counted(fit.sample.survey.clusters, 'cluster')} of {fit.options.cluster}."
        )
        remedy = "With so few clusters, treat p-values near the threshold with care."
        return judge(False, (fit.df or 0) < _FEWEST_DF, finding, remedy)
    if not ordered:
        finding = f"Durbin-Watson is {formats.statistic(durbin_watson(fit)['durbin_watson'])}"
        finding += ", which means something only if the rows are in order of time or place."
        return Finding("not tested", finding, f"If they are, use {either('check(ordered=True)', '--ordered')}.")
    (row,) = serial_test(fit).to_dicts()
    finding = f"Durbin-Watson is {formats.statistic(row['durbin_watson'])}"
    finding += f" (serial correlation {formats.p_phrase(row['p_value'])}; 2 is ideal)."
    remedy = f"If neighbouring rows share a person, place or period, name its column with {option('cluster')}."
    size = abs(row["response_autocorrelation"])
    problem = row["p_value"] < STRONG and size >= _MATERIAL_CORRELATION
    return judge(problem, row["p_value"] < SUGGESTIVE, finding, remedy)


def overdispersion(fit: Fit) -> Finding:
    """Pearson's χ² over the groups."""
    (row,) = dispersion.overdispersion(fit).to_dicts()
    evidence, ratio = row["p_value"], row["dispersion"]
    finding = f"Pearson's χ²/df is {formats.statistic(ratio)} ({describe_test(row)}; 1 is ideal)."
    remedy = (
        f"Add a missing term or interaction, or name the column that identifies the groups with {option('cluster')}."
    )
    problem = evidence < STRONG and ratio >= _MATERIAL_DISPERSION
    return judge(problem, evidence < SUGGESTIVE and ratio >= _NOTABLE_DISPERSION, finding, remedy)
