"""Every assumption with a verdict, a finding and a remedy."""

from collections.abc import Callable
from functools import partial

from ogive.analysis.diagnostics.verdicts import dependence, form, information, unusual_cases
from ogive.analysis.diagnostics.verdicts.finding import Finding
from ogive.common.notes import Note
from ogive.common.progress import tracked, working
from ogive.common.table import Table, records
from ogive.compute.threads import single_threaded_blas
from ogive.errors import OgiveError
from ogive.fitting.abilities import Ability
from ogive.fitting.fit import Fit


def check(fit: Fit, ordered: bool) -> Table:
    """One row for each assumption. A check that cannot run says why."""
    checks: dict[str, Callable[[Fit], Finding]] = {
        "sample size": information.sample_size,
        "expected frequencies": information.expected_frequencies,
        "collinearity": information.collinearity,
        "linearity": form.linearity,
        "outliers": unusual_cases.outliers,
        "extreme values": unusual_cases.extreme_values,
        "influence": unusual_cases.influence,
        "model fit": form.model_fit,
        "independence": partial(dependence.independence, ordered=ordered),
    }
    if fit.outcome.grouped or fit.options.frequency:
        checks["overdispersion"] = dependence.overdispersion
    if fit.offers(Ability.THRESHOLDS):
        checks["proportional odds"] = form.proportional_odds
    rows = []
    sentences: dict[str, list[Note]] = {"finding": [], "remedy": []}
    with working("Checking"), single_threaded_blas():
        for name, run in tracked(checks.items(), len(checks), "check"):
            try:
                finding = run(fit)
            except OgiveError as error:
                finding = Finding("not tested", error.note)
            rows.append({"assumption": name, "verdict": finding.verdict})
            sentences["finding"].append(Note(finding.finding))
            sentences["remedy"].append(Note(finding.remedy))
    title = f"Checks of the model for {fit.subject}"
    return Table(records(rows, rows[0]), title, sentences=sentences).spelled("python")
