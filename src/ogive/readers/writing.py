"""A table written to a file a frame at a time."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import polars as pl

from ogive.errors import OgiveError
from ogive.output import PathLike, whole_file
from ogive.readers.dataset import Metadata
from ogive.readers.parts import Scratch

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767


def check_table_name(path: PathLike) -> str:
    """The suffix of a file that `write_table` can write, or an error. Call it before any slow work."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".csv", ".tsv", ".parquet", ".xlsx"):
        raise OgiveError(f"Cannot write {path}: the name must end in .csv, .tsv, .parquet or .xlsx.")
    return suffix


def write_table(frames: Iterable[pl.DataFrame], path: PathLike, metadata: Metadata | None = None) -> None:
    """Write frames of one schema as one table, whole or not at all, and never over an input.

    A CSV file gets the separator and decimal mark of the source that `metadata` describes.
    """
    suffix, metadata = check_table_name(path), metadata or Metadata()
    with whole_file(path) as target:
        try:
            if suffix == ".parquet":
                _write_parquet(frames, target)
            elif suffix == ".xlsx":
                _write_sheet(frames, target, path)
            else:
                separator = "\t" if suffix == ".tsv" else ";" if metadata.decimal == "," else metadata.separator
                separator = "," if suffix == ".csv" and separator not in ",;|" else separator
                _write_text(frames, target, separator, metadata.decimal == ",")
        except pl.exceptions.PolarsError as error:
            raise OgiveError(f"Cannot write {path}: {error}. Nothing was changed.") from error


def _write_text(frames: Iterable[pl.DataFrame], target: Path, separator: str, decimal_comma: bool) -> None:
    with target.open("wb") as file:
        for number, frame in enumerate(frames):
            frame.write_csv(file, include_header=not number, separator=separator, decimal_comma=decimal_comma)


def _write_parquet(frames: Iterable[pl.DataFrame], target: Path) -> None:
    # polars cannot append to a Parquet file, but it streams from other files into one.
    with Scratch() as scratch:
        saved = [scratch.save(frame) for frame in frames] or [scratch.save(pl.DataFrame())]
        pl.scan_ipc(saved, glob=False).sink_parquet(target)
    scratch.remove()


def _write_sheet(frames: Iterable[pl.DataFrame], target: Path, shown: PathLike) -> None:
    import xlsxwriter

    settings = {"strings_to_formulas": False, "strings_to_urls": False, "remove_timezone": True}
    with target.open("wb") as file:
        book = xlsxwriter.Workbook(file, {**settings, "in_memory": True})
        sheet = book.add_worksheet()
        # Without a handler, text such as "{=1+1}" would still become a formula.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        styles = {"Date": "yyyy-mm-dd", "Datetime": "yyyy-mm-dd hh:mm:ss", "Time": "hh:mm:ss"}
        formats = {kind: book.add_format({"num_format": style}) for kind, style in styles.items()}
        for number, row in enumerate(_sheet_rows(frames, shown)):
            for position, value in enumerate(row):
                style = formats.get(type(value).__name__.capitalize())
                if sheet.write(number, position, _sheet_value(value), style):
                    raise OgiveError(
                        f"Cannot write {shown}: a cell holds at most {_CELL_CHARACTERS:,} characters, and one in row "
                        f"{number} has more. Write a .csv or .parquet file."
                    )
        sheet.freeze_panes(1, 0)
        try:
            book.close()
        except xlsxwriter.exceptions.XlsxFileError as error:
            raise OSError(str(error)) from error


def _sheet_rows(frames: Iterable[pl.DataFrame], shown: PathLike) -> Iterator[Iterable[object]]:
    collected, rows = [], 1
    for frame in frames:
        collected.append(frame)
        rows += frame.height
        if rows > _SHEET_ROWS or frame.width > _SHEET_COLUMNS:
            raise OgiveError(
                f"Cannot write {shown}: a sheet holds at most {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns. "
                "Write a .csv or .parquet file."
            )
    return chain((frame.columns for frame in collected[:1]), *(frame.iter_rows() for frame in collected))


def _sheet_value(value: object) -> object:
    """The value, or text where a cell could not hold it: Excel keeps 15 digits and has no infinity."""
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if isinstance(value, list | dict | bytes) or (isinstance(value, int) and abs(value) >= 10**15):
        return str(value)
    return value
