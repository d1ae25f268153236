"""One table as a file: its unrounded rows, or a formatted document."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from ogive.common.messages import suggestion
from ogive.common.series_text import as_text
from ogive.common.table import Table
from ogive.data.whole_files import PathLike
from ogive.errors import OgiveError
from ogive.output.formats import rows
from ogive.output.formats.document import Document
from ogive.output.formats.saving import SUFFIXES, save

_DOCUMENT_ROWS = 100_000


def _frames(table: Table) -> Iterator[pl.DataFrame]:
    """The rows in frames that fit in memory. There is always one, for the column names."""
    if isinstance(table.data, pl.DataFrame):
        yield table.data
    else:
        yield pl.DataFrame(schema=table.data.collect_schema())
        yield from table.data.collect_batches()


def _with_plain_ids(frame: pl.DataFrame) -> pl.DataFrame:
    """SPSS stores every number as a float, but case 7 is not 7.0."""
    return frame.with_columns(as_text(frame["id"])) if "id" in frame.columns else frame


def save_table(table: Table, path: PathLike) -> None:
    """Write the table in the format of the path's suffix."""
    suffix = Path(path).suffix.lower()
    if suffix == ".parquet":
        rows.write_parquet(table.data.lazy(), path, table.title)
    elif suffix == ".csv":
        rows.write_csv(map(_with_plain_ids, _frames(table)), path, content=table.title)
    elif suffix not in SUFFIXES:
        raise OgiveError(f"Cannot tell the format of {path}. {suggestion(suffix, ('.csv', '.parquet', *SUFFIXES))}")
    elif len(table) > _DOCUMENT_ROWS:
        raise OgiveError(f"A formatted table can have {_DOCUMENT_ROWS:,} rows at most. Save it as .csv or .parquet.")
    else:
        save(Document("", elements=[table.grid()]), path, table.title)
