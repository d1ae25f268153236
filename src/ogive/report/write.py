"""A model's report: described once, and saved in the format that the file's name asks for."""

from collections.abc import Mapping
from pathlib import Path

from ogive import render
from ogive.effects.units import Per
from ogive.errors import OgiveError
from ogive.estimation.equation import Equation
from ogive.messages import choose, option
from ogive.output import PathLike
from ogive.report.notes import model_title, short_formula
from ogive.report.results import Results
from ogive.report.sections import Sections
from ogive.table import Table


def style_interval(style: str, interval: str | None) -> str | None:
    """The interval to ask for under a style."""
    if choose("style", style, ("apa", "spss")) == "apa":
        return interval
    if interval not in (None, "wald"):
        raise OgiveError(
            f"{option('style', 'spss')} gives Wald intervals, as SPSS does. Leave {option('interval')} out."
        )
    return "wald"


def finish(sections: Sections, title: str | None) -> render.Document:
    """The document, with the sections that follow the estimates."""
    sections.checks()
    sections.what_if()
    sections.works()
    sections.appendix()
    equation = sections.results.equation
    title = model_title(equation) if title is None else str(title)
    return render.Document(title, short_formula(equation), sections.outline.elements)


def write_report(
    equation: Equation,
    path: PathLike,
    *,
    style: str = "apa",
    interval: str | None = None,
    per: Per = None,
    labels: Mapping[str, str] | None = None,
    title: str | None = None,
    identify: bool = False,
    conf_level: float = 0.95,
    steps: Table | None = None,
    ordered: bool = False,
    cutoff: float | str | None = None,
) -> Path:
    """Write the methods, results, checks, tables and figures."""
    render.check_path(path)
    results = Results.of(equation, style_interval(style, interval), per, labels, conf_level, steps, ordered, cutoff)
    sections = Sections(results, style, identify)
    sections.method()
    sections.sample()
    sections.model()
    return render.save(finish(sections, title), path)
