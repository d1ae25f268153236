"""How the tables of an alternative to logistic regression are shown together."""

from abc import abstractmethod
from collections.abc import Collection, Sequence

from ogive.common.notes import Spelling, as_notes
from ogive.common.table import Table
from ogive.fitting.sample.analysis_sample import Sample
from ogive.output.formats.document import Document
from ogive.output.formats.screen import Displayed
from ogive.output.prose.data_notes import reading_notes, sampling_notes
from ogive.output.prose.summary import Summary


def sample_notes(sample: Sample, refused: Collection[str] = ()) -> list[str]:
    """The exclusions, the design, and how the file was read, with no advice to use a `refused` option."""
    reading = (note.without_options(refused) for note in reading_notes(sample))
    return [*sampling_notes(sample), *reading]


class Result(Displayed):
    """An analysis whose results are tables. Printing it shows its summary."""

    def __init__(self, title: str, formula: str, size: str, notes: Sequence[str]) -> None:
        self.title, self.formula, self._size = title, formula, size
        self.notes = as_notes(notes)

    @abstractmethod
    def tables(self) -> dict[str, Table]:
        """The tables of the summary, each under the name of the method that gives it."""

    def summary(self) -> Summary:
        """The sample, the tables and the notes."""
        return Summary(self.title, self.formula, [("Sample", self._size)], self.tables(), None, self.notes)

    def _document(self, spelling: Spelling) -> Document:
        return self.summary()._document(spelling)
