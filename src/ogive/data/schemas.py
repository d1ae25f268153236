"""The column types that an analysis can use, and one type for a column that several files store differently."""

from collections.abc import Mapping, Sequence

import polars as pl

from ogive.common.messages import quoted
from ogive.errors import DataError


def usable_type(dtype: pl.DataType) -> pl.DataType:
    """The type in which a stored column is handed on."""
    return pl.Float64() if dtype.is_decimal() or dtype in (pl.Int128, pl.UInt128, pl.Float16) else dtype


def type_faults(schema: Mapping[str, pl.DataType], source: str) -> dict[str, str]:
    """A message for each column that holds something other than one plain value a row."""
    return {
        column: f"Column {quoted(column)} in {source} holds values of type {dtype}. Convert it to numbers or text."
        for column, dtype in schema.items()
        if dtype.is_nested() or dtype in (pl.Binary, pl.Object)
    }


def common_schema(
    schemas: Sequence[tuple[str, Mapping[str, pl.DataType]]], columns: Sequence[str], verbatim: bool = False
) -> pl.Schema:
    """The types that hold these columns of all the named files: numbers widen, and categories meet text as text.

    With `verbatim`, a type that the files share is kept, even if an analysis could not use it.
    """
    common = {}
    for column in columns:
        if verbatim and len({schema[column] for _, schema in schemas}) == 1:
            common[column] = schemas[0][1][column]
            continue
        first, dtype = schemas[0][0], usable_type(schemas[0][1][column])
        for name, schema in schemas[1:]:
            other = usable_type(schema[column])
            if dtype == pl.Null:
                first, dtype = name, other
            elif other in (dtype, pl.Null):
                continue
            elif dtype.is_numeric() and other.is_numeric():
                dtype = pl.Int64() if dtype.is_integer() and other.is_integer() else pl.Float64()
            elif all(each in (pl.String, pl.Categorical, pl.Enum) for each in (dtype, other)):
                dtype = pl.String()
            elif type(dtype) is not type(other) or not dtype.is_temporal():
                raise DataError(
                    f"Column {quoted(column)} has type {other} in {name} but {dtype} in {first}. "
                    "Save it with one type in all the files."
                )
        common[column] = dtype
    return pl.Schema(common)
