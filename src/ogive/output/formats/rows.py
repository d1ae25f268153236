"""Rows of data, unrounded, as CSV, Parquet or a plain sheet. Each format has one writer, and text stays text."""

import codecs
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import polars as pl

from ogive.common.series_text import as_text, unnamed
from ogive.data.whole_files import PathLike, whole_file

# A spreadsheet that opens a CSV file computes a cell that starts so, unless it is a signed number or only signs.
_FORMULA = r"(?s)^(\s*([=@]|[+-].*[^0-9.])|[\t\r])"
_HARMLESS = r"^ *([+-][$€£¥]?[0-9., ]*([eE][+-]?[0-9]+)?[ \xa0]?[%$€£¥]?|[+-]+|[+-](?i:inf|infinity))$"


@dataclass(frozen=True)
class Dialect:
    """How a CSV file is spelled. Without a byte-order mark, Excel does not read it as UTF-8."""

    separator: str = ","
    decimal: str = "."
    bom: bool = False


def write_csv(
    frames: Iterable[pl.DataFrame], path: PathLike, dialect: Dialect | None = None, content: str | None = None
) -> int:
    """Write frames of one schema. Text that a spreadsheet would run gets an apostrophe; give the number of those."""
    dialect, escaped = dialect or Dialect(), 0
    with _writing(path, content) as target, target.open("wb") as file:
        if dialect.bom:
            file.write(codecs.BOM_UTF8)
        for number, frame in enumerate(frames):
            if number == 0:
                names = pl.DataFrame([frame.columns], dict.fromkeys(frame.columns, pl.String), orient="row")
                escaped += _write_rows(names, file, dialect)
            escaped += _write_rows(frame, file, dialect)
    return escaped


def _write_rows(frame: pl.DataFrame, file: BinaryIO, dialect: Dialect) -> int:
    columns, escaped = list(map(_for_csv, frame)), 0
    text = [cells for cells in columns if cells.dtype == pl.String]
    # One search of all the text spares most files a search of each column.
    if text and _any_would_run(unnamed(pl.concat(text, rechunk=False))):
        for at, cells in enumerate(columns):
            if cells.dtype == pl.String:
                runs = _would_run(unnamed(cells))
                columns[at] = ("'" + unnamed(cells)).zip_with(runs, cells).alias(cells.name)
                escaped += int(runs.sum())
    comma = dialect.decimal == ","
    pl.DataFrame(columns).write_csv(file, include_header=False, separator=dialect.separator, decimal_comma=comma)
    return escaped


def write_parquet(rows: pl.LazyFrame, path: PathLike, content: str | None = None) -> None:
    """Write the rows in their own types."""
    with _writing(path, content) as target:
        rows.sink_parquet(target)


def write_sheet(frames: Iterable[pl.DataFrame], path: PathLike, numeric: Collection[str] = ()) -> None:
    """Write frames of one schema as a sheet. In the `numeric` columns, text that spells a number becomes one."""
    # XlsxWriter is slow to import.
    from ogive.output.formats.files.excel_rows import sheet_of

    with _writing(path) as target:
        target.write_bytes(sheet_of(frames, path, numeric))


def _for_csv(values: pl.Series) -> pl.Series:
    is_plain = values.dtype.is_numeric() or values.dtype in (pl.String, pl.Boolean, pl.Date)
    return values if is_plain else as_text(values)


def _any_would_run(cells: pl.Series) -> bool:
    # Comparing is much quicker than matching, and clears the cells that start with a digit or an ASCII letter.
    others = cells.filter((cells < "0") | ((cells >= "=") & (cells < "A")) | (cells > "~"))
    return _would_run(others.filter(others.str.contains(_FORMULA))).any()


def _would_run(cells: pl.Series) -> pl.Series:
    return (cells.str.contains(_FORMULA) & ~cells.str.contains(_HARMLESS)).fill_null(False)


@contextmanager
def _writing(path: PathLike, content: str | None = None) -> Iterator[Path]:
    with whole_file(path, content) as target:
        try:
            yield target
        except pl.exceptions.PolarsError as error:
            # polars reports a full disk as an error of its own.
            raise OSError(str(error).partition("\n")[0].rpartition("IO error: ")[2]) from error
