"""Tables that are already in memory."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from ogive.common.messages import counted, quoted
from ogive.data.dataset import Dataset, Metadata
from ogive.data.missing_codes import MissingCounts
from ogive.data.origin import Origin
from ogive.data.read_options import ReadOptions
from ogive.data.schemas import type_faults, usable_type
from ogive.data.series import MixedColumnError, library, to_series
from ogive.errors import DataError

_PLAIN = frozenset({pl.Float64, pl.Int64, pl.String, pl.Boolean, pl.Enum})


class MemoryOrigin(Origin):
    """A table whose columns are converted only when asked for."""

    def __init__(
        self, keys: Iterable[Any], fetch: Callable[[Any], Any], options: ReadOptions, metadata: Metadata | None = None
    ) -> None:
        self._metadata = metadata or Metadata()
        self._fetch = fetch
        self._keys: dict[str, list[Any]] = {}
        for key in keys:
            self._keys.setdefault(str(key), []).append(key)
        super().__init__(self._metadata.name, self._metadata.files, list(self._keys), options)

    def _load(self, columns: list[str], verbatim: bool) -> Dataset:
        faults: dict[str, str] = {}
        frame = _frame([self._series(column, faults) for column in columns])
        metadata = self._metadata
        if faults:
            metadata = replace(metadata, faults={**metadata.faults, **faults})
        if verbatim or not self.options.missing:
            return Dataset(frame, metadata)
        missing = MissingCounts(self.options)
        return Dataset(missing.blank_declared(frame), missing.added_to(metadata))

    def _series(self, column: str, faults: dict[str, str]) -> pl.Series:
        key, *repeats = self._keys[column]
        values = self._fetch(key)
        if repeats:
            faults[column] = f"{len(repeats) + 1} columns are named {quoted(column)}. Give each its own name."
            values = values.iloc[:, 0] if hasattr(values, "columns") else values
        try:
            series = to_series(column, values)
        except MixedColumnError as mixed:
            faults[column] = str(mixed)
            return mixed.series
        if type(series.dtype) in _PLAIN:
            return series
        faults.update(type_faults({column: series.dtype}, self.name))
        return series.cast(usable_type(series.dtype))


def _frame(columns: list[pl.Series]) -> pl.DataFrame:
    first, rows = columns[0], len(columns[0])
    for other in columns:
        if len(other) != rows:
            raise DataError(
                f"Column {quoted(first.name)} has {counted(rows, 'value')} but {quoted(other.name)} has "
                f"{len(other):,}. Give every column one value for each row."
            )
    return pl.DataFrame({column.name: column for column in columns} if any(not c.name for c in columns) else columns)


def open_table(data: Any, options: ReadOptions) -> Origin:
    """Open a Dataset, a dict of columns, or an eager pandas, polars or Arrow table."""
    options.allow("a table in memory")
    if isinstance(data, Dataset):
        return MemoryOrigin(data.columns, data.frame.get_column, options, data.metadata)
    if isinstance(data, pl.DataFrame):
        return MemoryOrigin(data.columns, data.get_column, options)
    if isinstance(data, Mapping):
        return MemoryOrigin(data, data.__getitem__, options)
    if library(data) == "pandas" and hasattr(data, "columns"):
        return MemoryOrigin(data.columns.tolist(), data.__getitem__, options)
    if library(data) == "pyarrow" and hasattr(data, "column_names"):
        return MemoryOrigin(data.column_names, lambda name: data.column(data.column_names.index(name)), options)
    raise DataError(
        f"Cannot read data from a value of type {type(data).__name__}. Give the path of a file, a dict of columns "
        'such as {"age": [34, 51]}, or a pandas, polars or Arrow table.'
    )
