"""The exceptions that ogive raises for a problem in the data, the model or the request."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from ogive.common.characters import printable
from ogive.common.notes import Note, Spelling


class OgiveError(Exception):
    """The base of every error that names a cause and a remedy for the user. It may quote data, and is safe to print.

    The `excerpt` is set below the message, to show where the fault lies.
    """

    _before_advice = " "

    def __init__(self, cause: str = "", *advice: str, excerpt: str = "") -> None:
        self.excerpt = printable(excerpt, newlines=True)
        self.reword(Note(cause, *advice))

    def __reduce__(self) -> tuple[object, ...]:
        # Built again from its message, it would spell out that message's line breaks.
        return type(self), (), {**vars(self), "args": self.args}

    def reword(self, note: Note) -> None:
        """Give the error another cause and advice."""
        self.note = note
        self.args = (self.spelled("python"),)

    def spelled(self, spelling: Spelling) -> str:
        """The whole message."""
        return "\n\n".join(filter(None, (self.note.spelled(spelling, self._before_advice), self.excerpt)))


class FormulaError(OgiveError):
    """A formula, condition or hypothesis cannot be understood, or names something unknown."""


class DataError(OgiveError):
    """The data cannot be read, or cannot support the model as asked."""


class SeparationError(OgiveError):
    """Predictors tell the outcome perfectly for some cases, so no maximum-likelihood estimate exists."""

    _before_advice = "\n"


class ConvergenceError(OgiveError):
    """The solver did not reach the maximum."""


class UnsupportedError(OgiveError):
    """The statistic does not apply to this model."""


class Cancelled(BaseException):
    """A progress callback stopped the work. Like KeyboardInterrupt, it passes through `except Exception`."""


@contextmanager
def advising_without(names: Collection[str]) -> Iterator[None]:
    """Keep errors from advising options that the running function or command does not take."""
    try:
        yield
    except OgiveError as error:
        error.reword(error.note.without_options(names))
        raise
