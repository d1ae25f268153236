"""Rows of data as one plain sheet. A value that a cell would change is written as text."""

from collections.abc import Collection, Iterable
from datetime import date
from typing import Any

import polars as pl

from ogive.common.messages import quoted
from ogive.common.series_text import as_text, unnamed
from ogive.data.whole_files import PathLike
from ogive.errors import OgiveError
from ogive.output.formats.files.excel_book import DIGITS, MOST_COLUMNS, MOST_ROWS, Book

_CELL_CHARACTERS = 32_767
# Excel shows a number of 12 or more digits as 1.14E+11 unless its format says otherwise.
_SHOWN_WHOLE = 10**11
# Excel has no earlier dates, or disagrees with other spreadsheets about them.
_FIRST_DAY, _LAST_DAY = date(1900, 3, 1), date(9999, 12, 31)
_TEMPORAL: dict[object, str] = {
    pl.Date: "yyyy-mm-dd",
    pl.Datetime: "yyyy-mm-dd hh:mm:ss",
    pl.Time: "hh:mm:ss",
    pl.Duration: "[h]:mm:ss",
}
_INSTEAD = "Write a .csv or .parquet file."


def sheet_of(frames: Iterable[pl.DataFrame], path: PathLike, numeric: Collection[str]) -> bytes:
    """The .xlsx file. `path` is for messages."""
    held, height = [], 1
    for frame in frames:
        held.append(frame)
        height += frame.height
        if height > MOST_ROWS or frame.width > MOST_COLUMNS:
            raise OgiveError(
                f"Cannot write {path}: a sheet holds at most {MOST_ROWS:,} rows and {MOST_COLUMNS:,} columns. "
                f"{_INSTEAD}"
            )
    book = Book()
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    for position, column in enumerate(pl.concat(held) if held else ()):
        values = unnamed(column)
        cells, style = _cells(values, column.name in numeric)
        others = values.is_not_null() & cells.is_null()
        if values.dtype.is_float():
            others &= values.is_not_nan()
        texts = [column.name, *as_text(values.filter(others))]
        for row, text in zip([0, *(others.arg_true() + 1)], texts):
            if len(text) > _CELL_CHARACTERS:
                raise OgiveError(
                    f"Cannot write {path}: a cell holds at most {_CELL_CHARACTERS:,} characters, and row {row} of "
                    f"{quoted(column.name[:40])} has more. {_INSTEAD}"
                )
            if text:
                sheet.write_string(row, position, text)
        _write_cells(book, sheet, position, cells, style)
    return book.finished()


def _write_cells(book: Book, sheet: Any, position: int, cells: pl.Series, style: str | None) -> None:
    if cells.dtype.is_temporal():
        write = sheet.write_datetime
    else:
        write = sheet.write_boolean if cells.dtype == pl.Boolean else sheet.write_number
    look = book.look(num_format=style) if style else None
    for row, value in enumerate(cells.to_list(), 1):
        if value is not None:
            write(row, position, value, look)
    if style:
        # A formatted cell that does not fit is shown as ####.
        sheet.set_column(position, position, max(len(style), DIGITS) + 1)


def _cells(values: pl.Series, numeric: bool) -> tuple[pl.Series, str | None]:
    """The values that a cell can hold as other than text, with null for the rest, and their number format."""
    dtype, nothing = values.dtype, pl.Series(dtype=pl.Float64).clear(len(values))
    if dtype == pl.Boolean or dtype == pl.Time:
        return values, _TEMPORAL.get(dtype.base_type())
    if dtype == pl.Duration:
        return _where(values, values == values.abs()), _TEMPORAL[pl.Duration]
    if dtype.is_temporal():
        if isinstance(dtype, pl.Datetime) and dtype.time_zone:
            return nothing, None
        return _where(values, values.dt.date().is_between(_FIRST_DAY, _LAST_DAY)), _TEMPORAL[dtype.base_type()]
    if not (dtype.is_numeric() or numeric):
        return nothing, None
    # By way of text, a 4-byte 0.1 does not become 0.10000000149.
    numbers = values if dtype == pl.Float64 else values.cast(pl.String).cast(pl.Float64, strict=False)
    whole = numbers == numbers.floor()
    fits = numbers.is_finite() & ~(whole & numbers.abs().is_between(10**DIGITS, 2**64))
    if dtype.is_decimal() or dtype.is_integer():
        fits &= values.cast(pl.String).str.strip_chars_start("-0.").str.count_matches("[0-9]") <= DIGITS
    cells = _where(numbers, fits)
    if isinstance(dtype, pl.Decimal) and dtype.scale:
        return cells, "0." + "0" * dtype.scale
    return cells, "0" if whole.all() and (cells.abs() >= _SHOWN_WHOLE).any() else None


def _where(values: pl.Series, kept: pl.Series) -> pl.Series:
    return values.zip_with(kept.fill_null(False), values.clear(len(values)))
