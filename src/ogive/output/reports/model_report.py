"""A model's report: described once, and saved in the format that the file's name asks for."""

from collections.abc import Mapping
from pathlib import Path

from ogive.analysis.effects.units import Per
from ogive.common.messages import choose, option
from ogive.common.table import Table
from ogive.data.whole_files import PathLike
from ogive.errors import OgiveError
from ogive.fitting.equation import Equation
from ogive.output import formats
from ogive.output.prose.data_notes import model_title, short_formula
from ogive.output.prose.results import Results
from ogive.output.reports.sections import Sections


def style_interval(style: str, interval: str | None) -> str | None:
    """The interval to ask for under a style."""
    if choose("style", style, ("apa", "spss")) == "apa":
        return interval
    if interval not in (None, "wald"):
        raise OgiveError(
            f"{option('style', 'spss')} gives Wald intervals, as SPSS does. Leave {option('interval')} out."
        )
    return "wald"


def finish(sections: Sections, title: str | None) -> formats.Document:
    """The document, with the sections that follow the estimates."""
    sections.checks()
    sections.what_if()
    sections.works()
    sections.appendix()
    equation = sections.results.equation
    title = model_title(equation) if title is None else str(title)
    return formats.Document(title, short_formula(equation), sections.outline.elements)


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
    formats.check_path(path)
    results = Results.of(equation, style_interval(style, interval), per, labels, conf_level, steps, ordered, cutoff)
    sections = Sections(results, style, identify)
    sections.method()
    sections.sample()
    sections.model()
    return formats.save(finish(sections, title), path)
