"""A report as it is put together: text that refers to its tables and figures by their numbers."""

from dataclasses import dataclass, field

from ogive.common.grid import Grid
from ogive.common.table import Table
from ogive.output.formats import Element, Figure, Paragraph, Section, typeset
from ogive.output.prose.results import Unavailable
from ogive.output.prose.wording import paragraph

# A table or figure, None if it does not apply, with the words for what it shows.
Exhibit = tuple[Table | Figure | Unavailable | None, str]


@dataclass
class Outline:
    """The elements so far."""

    elements: list[Element] = field(default_factory=list)

    def section(self, title: str) -> None:
        self.elements.append(Section(title))

    def subsection(self, title: str) -> None:
        self.elements.append(Section(title, 2))

    def write(self, *paragraphs: str) -> None:
        self.elements += [Paragraph(typeset(text)) for text in paragraphs if text]

    def tables(self, *exhibits: Exhibit) -> None:
        """Tables that speak for themselves. One that is unavailable gives way to its reason."""
        for part, subject in exhibits:
            if isinstance(part, Unavailable):
                self.write(_apology(part, subject))
            elif part is not None:
                self.elements.append(part.for_paper().grid() if isinstance(part, Table) else part)

    def show(self, *exhibits: Exhibit, after: str = "") -> None:
        """A paragraph that goes on from `after` to say what each exhibit shows, and then the exhibits."""
        counts = {Table: self._count(Grid), Figure: self._count(Figure)}
        sentences = [after]
        for part, subject in exhibits:
            if isinstance(part, Unavailable):
                sentences.append(_apology(part, subject))
            elif part is not None:
                kind = Table if isinstance(part, Table) else Figure
                counts[kind] += 1
                verb = "gives" if kind is Table else "shows"
                sentences.append(f"{kind.__name__} {counts[kind]} {verb} {subject}." if subject else "")
        self.write(paragraph(*sentences))
        self.tables(*(each for each in exhibits if not isinstance(each[0], Unavailable)))

    def figures(self, figures: list[Figure], subject: str) -> None:
        """Several figures of one kind under one sentence."""
        first, last = self._count(Figure) + 1, self._count(Figure) + len(figures)
        if last > first:
            self.write(f"Figures {first} {'and' if last == first + 1 else 'to'} {last} show {subject}.")
        self.show(*((figure, subject if last == first else "") for figure in figures))

    def _count(self, kind: type) -> int:
        return sum(isinstance(element, kind) for element in self.elements)


def _apology(part: Unavailable, subject: str) -> str:
    return paragraph(f"This report lacks {subject}.", part.reason.for_paper())
