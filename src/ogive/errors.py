"""The exceptions that ogive raises for a problem in the data, the model or the request."""

from ogive.common.characters import printable


class OgiveError(Exception):
    """The base of every error that names a cause and a remedy for the user. It may quote data, and is safe to print."""

    def __init__(self, message: str = "") -> None:
        super().__init__(printable(message, newlines=True))


class FormulaError(OgiveError):
    """A formula, condition or hypothesis cannot be understood, or names something unknown."""


class DataError(OgiveError):
    """The data cannot be read, or cannot support the model as asked."""


class SeparationError(OgiveError):
    """Predictors tell the outcome perfectly for some cases, so no maximum-likelihood estimate exists."""


class ConvergenceError(OgiveError):
    """The solver did not reach the maximum."""


class UnsupportedError(OgiveError):
    """The statistic does not apply to this model."""
