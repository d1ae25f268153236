"""Rows of data, unrounded, as CSV, Parquet or a plain sheet. Each format has one writer, and text stays text."""

import codecs
import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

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
            names, in_names = _inert(pl.Series(frame.columns, dtype=pl.String))
            columns = [_inert(_for_csv(unnamed(column))) for column in frame]
            escaped += sum(count for _, count in columns)
            if number == 0:
                escaped += in_names
                header = pl.DataFrame([pl.Series(str(at), [name]) for at, name in enumerate(names)])
                header.write_csv(file, include_header=False, separator=dialect.separator)
            pl.DataFrame([cells.alias(str(at)) for at, (cells, _) in enumerate(columns)]).write_csv(
                file, include_header=False, separator=dialect.separator, decimal_comma=dialect.decimal == ","
            )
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
    return values if values.dtype.is_numeric() or values.dtype in (pl.Boolean, pl.Date) else _text(values)


def _inert(cells: pl.Series) -> tuple[pl.Series, int]:
    """The cells with an apostrophe before any that a spreadsheet would run, and the number of those."""
    if cells.dtype != pl.String or not (suspect := cells.str.contains(_FORMULA)).any():
        return cells, 0
    runs = (suspect & ~cells.str.contains(_HARMLESS)).fill_null(False)
    count = int(runs.sum())
    return ("'" + cells).zip_with(runs, cells) if count else cells, count


@contextmanager
def _writing(path: PathLike, content: str | None = None) -> Iterator[Path]:
    with whole_file(path, content) as target:
        try:
            yield target
        except pl.exceptions.PolarsError as error:
            # polars reports a full disk as an error of its own.
            raise OSError(str(error).partition("\n")[0].rpartition("IO error: ")[2]) from error
