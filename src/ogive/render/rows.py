"""Rows of data, unrounded, as CSV, Parquet or a plain sheet. Each format has one writer, and text stays text."""

import codecs
import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import polars as pl

from ogive.output import PathLike, whole_file

# A spreadsheet that opens a CSV file computes a cell that starts so, unless it is a signed number or only signs.
_FORMULA = r"(?s)^(\s*([=@]|[+-].*[^0-9.])|[\t\r])"
_HARMLESS = r"^ *([+-][$€£¥]?[0-9., ]*([eE][+-]?[0-9]+)?[ \xa0]?[%$€£¥]?|[+-]+|[+-](?i:inf|infinity))$"
_TIME = "%H:%M:%S%.f"
_DAY_AND_TIME = f"%Y-%m-%d {_TIME}"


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
    if text and unnamed(pl.concat(text, rechunk=False)).str.contains(_FORMULA).any():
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
    from ogive.render.formats.excel_rows import sheet_of

    with _writing(path) as target:
        target.write_bytes(sheet_of(frames, path, numeric))


def as_text(values: pl.Series) -> pl.Series:
    """Any column as people write it: no ".0" on a whole number, 08:30:00, 30:10:00, and JSON for a list."""
    return _text(unnamed(values)).alias(values.name)


def unnamed(values: pl.Series) -> pl.Series:
    """The column under a neutral name, since many of polars' methods take a name such as ^a.*$ for a pattern."""
    return values.alias("cell")


def _text(values: pl.Series) -> pl.Series:
    dtype = values.dtype
    if dtype.is_float():
        text = values.cast(pl.String).str.strip_suffix(".0")
        # From here on every float is whole, and as an identifier it would lose digits or gain an exponent.
        first = 2.0 ** (53 if dtype == pl.Float64 else 24)
        long = values.abs().is_between(first, 2.0**63, closed="left").fill_null(False)
        return values.cast(pl.Int64, strict=False).cast(pl.String).zip_with(long, text) if long.any() else text
    if isinstance(dtype, pl.Datetime):
        return values.dt.to_string(f"{_DAY_AND_TIME}%:z" if dtype.time_zone else _DAY_AND_TIME)
    if dtype == pl.Time:
        return values.dt.to_string(_TIME)
    if dtype == pl.Duration:
        return _hours(values)
    if dtype == pl.Binary:
        return values.bin.encode("hex")
    if dtype.is_nested():
        encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
        return pl.Series(values.name, [None if each is None else encode(each) for each in values.to_list()], pl.String)
    return values.cast(pl.String)


def _hours(durations: pl.Series) -> pl.Series:
    duration = pl.first()
    size = duration.abs()
    sign = pl.when(duration != size).then(pl.lit("-")).otherwise(pl.lit(""))
    hours = size.dt.total_hours()
    rest = (size - pl.duration(hours=hours)).dt.total_nanoseconds().cast(pl.Time).dt.to_string("%M:%S%.f")
    return durations.to_frame().select(pl.format("{}{}:{}", sign, hours, rest)).to_series()


def _for_csv(values: pl.Series) -> pl.Series:
    is_plain = values.dtype.is_numeric() or values.dtype in (pl.String, pl.Boolean, pl.Date)
    return values if is_plain else as_text(values)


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
