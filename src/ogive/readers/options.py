"""The options of `ogive.read`, checked once."""

import codecs
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from ogive.errors import OgiveError
from ogive.messages import choose, option
from ogive.readers.dataset import unknown_column

Values = str | float | Iterable[str | float]
Tokens = Values | Mapping[str, Values]

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}


@dataclass(frozen=True)
class Options:
    """What the user said about the data. `None` leaves the decision to the reader."""

    sheet: str | int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    # Tokens by column; those under None hold for every column.
    missing: Mapping[str | None, Sequence[str]] | None = None
    keep: Mapping[str | None, Sequence[str]] | None = None
    case: str | None = None

    def missing_in(self, column: str) -> list[str]:
        """The tokens and codes that the user declared missing in a column."""
        return _of_column(self.missing, column)

    def kept_in(self, column: str) -> list[str]:
        """The text that the user declared to be values of a column."""
        return _of_column(self.keep, column)

    def check_columns(self, source: str, columns: Sequence[str]) -> None:
        """Refuse a column key that the table does not have."""
        for key in [*(self.missing or ()), *(self.keep or ())]:
            if key is not None and key not in columns:
                raise unknown_column(key, source, columns)

    def allow(self, source: str, *names: str) -> None:
        """Refuse an option that would have no effect on this kind of data. `missing` applies to every kind."""
        for name, value in vars(self).items():
            if value is not None and name not in (*names, "missing"):
                raise OgiveError(f"{option(name)} does not apply to {source}. Leave it out.")


def checked_options(
    sheet: str | int | None,
    separator: str | None,
    decimal: str | None,
    encoding: str | None,
    missing: Tokens | None,
    keep: Tokens | None,
    case: str | None,
) -> Options:
    """The options in their standard form, or an error that says what each accepts."""
    if separator is not None:
        separator = {**SEPARATORS, "\\t": "\t"}.get(str(separator), str(separator))
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
            raise OgiveError(f'{option("separator", separator)} cannot separate cells. Give one character, or "tab".')
    if decimal is not None:
        choose("decimal", decimal, ".,")
    if case is not None:
        choose("case", case, ("keep", "merge"))
    if encoding is not None:
        try:
            "".encode(encoding)
            codecs.lookup(encoding)
        except (LookupError, TypeError):
            raise OgiveError(f'{option("encoding", encoding)} is not known. Try "utf-8" or "cp1252".') from None
    return Options(sheet, separator, decimal, encoding, _by_column(missing), _by_column(keep), case)


def _by_column(tokens: Tokens | None) -> dict[str | None, list[str]] | None:
    if tokens is None:
        return None
    given = tokens.items() if isinstance(tokens, Mapping) else [(None, tokens)]
    return {column: _words(values) for column, values in given} or None


def _words(values: Values) -> list[str]:
    several = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return [str(value).strip() for value in several]


def _of_column(tokens: Mapping[str | None, Sequence[str]] | None, column: str) -> list[str]:
    return [*tokens.get(None, ()), *tokens.get(column, ())] if tokens else []


def as_code(token: str) -> float | None:
    """The number that a token spells, if it spells one."""
    try:
        number = float(token)
    except ValueError:
        return None
    return None if math.isnan(number) else number


def as_span(token: str) -> tuple[float, float] | None:
    """The lowest and highest number that a token stands for: one code, or a range as in "97 thru 99"."""
    low, thru, high = token.partition(" thru ")
    first, last = as_code(low), as_code(high if thru else low)
    return None if first is None or last is None else (first, last)


def span_token(low: float | str, high: float | str) -> str:
    """The token that stands for a declared code or range."""
    first, last = (end if isinstance(end, str) else f"{end:.15g}" for end in (low, high))
    return first if low == high else f"{first} thru {last}"


def is_among(values: pl.Series, tokens: Sequence[str]) -> pl.Series:
    """Which values equal a token, as text or as a number: -99 matches -99.0, and so does "-99 thru -1"."""
    spans = [span for token in tokens if (span := as_span(token)) is not None]
    if values.dtype.is_numeric():
        kind = pl.Float32 if values.dtype == pl.Float32 else pl.Float64
        numbers, codes = values.cast(kind), [low for low, high in spans if low == high]
        found = numbers.is_in(pl.Series(codes, dtype=kind).implode())
        for low, high in spans:
            if low < high:
                found |= (numbers >= low) & (numbers <= high)
        return found.fill_null(False)
    if values.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return pl.repeat(False, len(values), eager=True)
    text = values.cast(pl.String).str.strip_chars()
    return text.is_in(tokens).fill_null(False) | is_among(text.cast(pl.Float64, strict=False), tokens)
