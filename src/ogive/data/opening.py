"""From whatever a user passes as `data` to the reader for it."""

import os
import shutil
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import BinaryIO, Unpack

import polars as pl

from ogive.common import inputs
from ogive.common.option_sets import takes
from ogive.data.columnar import ColumnarOrigin, LazyOrigin
from ogive.data.dataset import Dataset
from ogive.data.file_parts import Scratch, StoredFile
from ogive.data.file_types import find_files, format_of, reading
from ogive.data.in_memory import open_table
from ogive.data.origin import Origin
from ogive.data.read_options import ReadOptions, checked_options
from ogive.data.untyped.cell_tables import CellOrigin
from ogive.data.untyped.delimited import TextFile
from ogive.data.untyped.jsonlines import JsonLines
from ogive.data.whole_files import PathLike
from ogive.errors import DataError
from ogive.options import READING, ReadingOptions


@takes(READING)
def read(path: PathLike, **options: Unpack[ReadingOptions]) -> Dataset:
    """Read a text, Excel, SPSS, Stata, SAS, Parquet, Arrow or JSON Lines file. The result's `notes` say how.

    Args:
        path: A file, a glob of files with the same columns, or "-" for standard input.
    """
    origin = open_data(path, **options)
    return origin.load().declaring(origin.options.missing or {}, origin.options.keep or {})


def open_data(data: object, **given: Unpack[ReadingOptions]) -> Origin:
    """Open a path, a glob, "-", a Dataset, a dict of columns, or a pandas, polars or Arrow table. See `read`."""
    if isinstance(data, Origin):
        return data
    options = checked_options(given)
    if isinstance(data, pl.LazyFrame):
        return LazyOrigin(data, options)
    if not isinstance(data, str | os.PathLike):
        return open_table(data, options)
    pattern = os.fsdecode(data)
    if pattern == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise DataError('"-" reads standard input, but nothing is piped in. Pipe the data in, or name a file.')
        inputs.protect_standard_input()
        return _open_stream("standard input", nullcontext(sys.stdin.buffer), options)
    paths = find_files(pattern)
    inputs.protect(paths)
    if not paths[0].is_file():
        with reading(pattern, "data"):
            return _open_stream(paths[0].name, paths[0].open("rb"), options)
    return _open_files(paths[0].name if len(paths) == 1 else Path(pattern).name, paths, options)


def _open_stream(name: str, stream: AbstractContextManager[BinaryIO], options: ReadOptions) -> Origin:
    """Open a copy of a pipe, which can itself be read only once."""
    with stream as source, Scratch() as scratch:
        with scratch.new_file() as path, path.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        origin = _open_files(name, [path], options, scratch)
    origin.scratch = scratch
    return origin


def _open_files(name: str, paths: Sequence[Path], options: ReadOptions, scratch: Scratch | None = None) -> Origin:
    names = [name] if len(paths) == 1 else _short_names(paths)
    format = format_of(paths[0], names[0])
    for path, each in zip(paths[1:], names[1:]):
        if (other := format_of(path, each)) != format:
            raise DataError(f"{each} is a {other} file but {names[0]} is {format}. Narrow the pattern to one format.")
    if format in ("Parquet", "Arrow"):
        return ColumnarOrigin(name, [StoredFile.at(*pair, format, scratch) for pair in zip(paths, names)], options)
    if format in ("text", "JSON Lines"):
        table = TextFile if format == "text" else JsonLines
        return CellOrigin(name, paths, names, table, options)
    # The libraries for the remaining formats are slow to import.
    if format == "workbook":
        from ogive.data.untyped.sheets import Sheet

        return CellOrigin(name, paths, names, Sheet, options)
    from ogive.data.statistical import StatisticalOrigin

    return StatisticalOrigin(name, paths, names, format, options)


def _short_names(paths: Sequence[Path]) -> list[str]:
    """Names that tell the files apart. They go into notes, which are shared, so the folder above them is left out."""
    if len({path.name for path in paths}) == len(paths):
        return [path.name for path in paths]
    folder = os.path.commonpath([path.absolute() for path in paths])
    return [path.absolute().relative_to(folder).as_posix() for path in paths]
