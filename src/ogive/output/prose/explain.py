"""The results in sentences, written from the same tables that a report prints."""

from collections.abc import Iterable

from ogive.common.table import Table, screen_width
from ogive.fitting.equation import Equation
from ogive.options import ExplainOptions
from ogive.output.formats import printable, typeset, wrap
from ogive.output.formats.document import Document, Paragraph
from ogive.output.formats.screen import notebook_html
from ogive.output.prose.effect_text import effect_paragraphs
from ogive.output.prose.methods_text import methods_text
from ogive.output.prose.model_text import checks_text, fit_text, sample_text, selection_text
from ogive.output.prose.results import Results


class Explanation(str):
    """Paragraphs, one a line so that they paste into a paper. They display wrapped, or typeset in a notebook."""

    @classmethod
    def of(cls, paragraphs: Iterable[str]) -> "Explanation":
        return cls("\n\n".join(printable(each) for each in paragraphs if each))

    def __repr__(self) -> str:
        return wrap(self, screen_width())

    def _repr_html_(self) -> str:
        return notebook_html(Document("", elements=[Paragraph(typeset(each)) for each in self.split("\n\n")]))


def findings(results: Results) -> list[str]:
    """The model as a whole, each predictor, and the checks."""
    return [fit_text(results), *effect_paragraphs(results), *checks_text(results)]


def explain(equation: Equation, options: ExplainOptions, steps: Table | None) -> Explanation:
    """The methods, the sample and the findings."""
    results = Results.of(equation, options, steps)
    return Explanation.of([methods_text(results), sample_text(results), selection_text(results), *findings(results)])
