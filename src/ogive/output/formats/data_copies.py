"""A copy of a user's table, written a frame at a time in the manner of its source."""

from collections.abc import Collection, Iterable
from pathlib import Path

import polars as pl

from ogive.data.dataset import Metadata
from ogive.data.file_parts import Scratch
from ogive.data.whole_files import PathLike, check_writable
from ogive.errors import OgiveError
from ogive.output.formats import rows


def check_table_name(path: PathLike) -> str:
    """The suffix of a file that `write_table` can write, or an error. Call it before any slow work."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".csv", ".tsv", ".parquet", ".xlsx"):
        raise OgiveError(f"Cannot write {path}: the name must end in .csv, .tsv, .parquet or .xlsx.")
    return suffix


def write_table(
    frames: Iterable[pl.DataFrame], path: PathLike, metadata: Metadata | None = None, numeric: Collection[str] = ()
) -> int:
    """Write frames of one schema as one table. Give the number of cells that a CSV file needed an apostrophe before.

    A CSV file gets the separator and decimal mark of the source that `metadata` describes. In a sheet, the `numeric`
    columns of text have their numbers stored as numbers.
    """
    suffix = check_table_name(path)
    check_writable(path)
    if suffix == ".parquet":
        _write_parquet(frames, path)
    elif suffix == ".xlsx":
        rows.write_sheet(frames, path, numeric)
    else:
        return rows.write_csv(frames, path, _dialect(metadata or Metadata(), suffix))
    return 0


def _dialect(metadata: Metadata, suffix: str) -> rows.Dialect:
    if suffix == ".tsv":
        separator = "\t"
    elif metadata.decimal == ",":
        separator = ";"
    else:
        separator = metadata.separator if metadata.separator in ",;|" else ","
    return rows.Dialect(separator, metadata.decimal, metadata.bom)


def _write_parquet(frames: Iterable[pl.DataFrame], path: PathLike) -> None:
    # polars cannot append to a Parquet file, but it streams from other files into one.
    with Scratch() as scratch:
        saved = [scratch.save(frame) for frame in frames] or [scratch.save(pl.DataFrame())]
        rows.write_parquet(pl.scan_ipc(saved, glob=False), path)
    scratch.remove()
