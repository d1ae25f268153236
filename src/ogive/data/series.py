"""One column of a NumPy array, a list, or a pandas, polars or Arrow series, as a polars Series."""

import numbers
from collections.abc import Iterable, Mapping, Sequence, Set
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from ogive.common.messages import quoted, row_list
from ogive.errors import DataError


class MixedColumnError(Exception):
    """A column holds values of several kinds. It stops only the analyses that use the column."""

    def __init__(self, message: str, series: pl.Series) -> None:
        super().__init__(message)
        self.series = series


def library(value: object) -> str:
    """The package that a value's class, or a class it extends, comes from. Nothing is imported to find out."""
    packages = [kind.__module__.partition(".")[0] for kind in type(value).__mro__]
    return next((package for package in packages if package in ("pandas", "pyarrow")), packages[0])


def to_series(name: str, values: Any) -> pl.Series:
    """Convert a column, sharing its memory where the layouts agree. A scalar becomes one row."""
    if values is None or isinstance(values, str | bytes | int | float | np.generic):
        return _from_objects(name, [values])
    if isinstance(values, list | tuple):
        return _from_objects(name, values)
    if isinstance(values, np.ndarray):
        return _from_numpy(name, values)
    if isinstance(values, pl.Series):
        return _from_objects(name, values.to_list()) if values.dtype == pl.Object else values.alias(name)
    package = library(values)
    if package == "pandas" and getattr(values, "ndim", 0) == 1:
        return _from_pandas(name, getattr(values, "array", values))
    if package == "pyarrow" and hasattr(values, "null_count"):
        return _from_arrow(name, values)
    if isinstance(values, Mapping | Set) or getattr(values, "ndim", 1) > 1:
        raise DataError(f"Column {quoted(name)} is a {type(values).__name__}. Give a list with one value for each row.")
    return _from_objects(name, list(values) if isinstance(values, Iterable) else [values])


def _from_numpy(name: str, array: Any) -> pl.Series:
    if array.ndim == 0 or array.shape[1:] == (1,):
        array = array.reshape(-1)
    if array.ndim > 1:
        raise DataError(f"Column {quoted(name)} has shape {array.shape}. Give one value for each row.")
    kind = array.dtype.kind
    if kind not in "iufbMm" or type(array).__name__ == "MaskedArray":
        return _from_objects(name, array.tolist())
    if kind in "Mm" and np.datetime_data(array.dtype)[0] not in ("ms", "us", "ns"):
        array = array.astype(f"{kind}8[ms]")
    elif kind == "f" and array.itemsize not in (4, 8):
        array = array.astype(np.float64)
    elif not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    return pl.Series(name, array)


def _from_pandas(name: str, array: Any) -> pl.Series:
    dtype = array.dtype
    if dtype.name == "category":
        return _from_codes(name, dtype.categories.tolist(), array.codes)
    if dtype.name.startswith("period"):
        array = array.to_timestamp()
    elif getattr(dtype, "tz", None) is not None:
        array = array.tz_localize(None)
    elif getattr(dtype, "storage", None) == "pyarrow":
        return _from_arrow(name, array.__arrow_array__())
    elif dtype.kind in "iufb" and dtype.name.startswith(("Int", "UInt", "Float", "boolean")):
        filled = pl.Series(name, array.to_numpy(dtype=dtype.numpy_dtype, na_value=0))
        return filled.set(pl.Series(array.isna()), None)
    return _from_numpy(name, np.asarray(array))


def _from_arrow(name: str, array: Any) -> pl.Series:
    if getattr(array.type, "ordered", False):
        whole = array.combine_chunks() if hasattr(array, "chunks") else array
        codes = pl.Series(whole.indices).cast(pl.Int64).fill_null(-1).to_numpy()
        return _from_codes(name, whole.dictionary.to_pylist(), codes)
    return pl.Series(name, array)


def _from_codes(name: str, categories: Sequence[object], codes: Any) -> pl.Series:
    """An Enum from category codes, in which -1 is missing."""
    levels = [str(int(each)) if isinstance(each, float) and each.is_integer() else str(each) for each in categories]
    if len(set(levels)) < len(levels):
        raise MixedColumnError(
            f'Two categories of column {quoted(name)} are spelled alike, such as 1 and "1". Merge or rename them.',
            pl.Series(name, [*levels, None]).gather(codes),
        )
    # A negative position counts from the end, where the null is.
    return pl.Series(name, [*levels, None], dtype=pl.Enum(levels)).gather(codes)


def _kind(cls: type) -> str:
    if issubclass(cls, str):
        return "text"
    if issubclass(cls, bool | np.bool_):
        return "true/false values"
    if issubclass(cls, numbers.Real | Decimal):
        return "numbers"
    return "dates" if issubclass(cls, np.datetime64) or hasattr(cls, "isoformat") else f"{cls.__name__} objects"


_PLAIN: dict[type, type[pl.DataType]] = {float: pl.Float64, str: pl.String, bool: pl.Boolean}


def _from_objects(name: str, values: Sequence[Any]) -> pl.Series:
    classes = set(map(type, values)) - {type(None)}
    if len(classes) == 1 and (dtype := _PLAIN.get(next(iter(classes)))):
        return pl.Series(name, values, dtype=dtype)
    if classes != {int}:
        # NaN, pandas' NA and NaT stand for a missing value among values of any kind.
        absent = {cls for cls in classes if cls.__name__ in ("NAType", "NaTType")}
        values = [None if type(v) in absent or (isinstance(v, float | np.floating) and v != v) else v for v in values]
        classes = set(map(type, values)) - {type(None)}
    kinds = set(map(_kind, classes))
    if not kinds:
        return pl.Series(name, values)
    if kinds == {"numbers"}:
        whole = all(issubclass(cls, numbers.Integral) for cls in classes)
        try:
            return _converted(name, values, int, pl.Int64) if whole else _converted(name, values, float, pl.Float64)
        except (OverflowError, TypeError):
            return _converted(name, values, float, pl.Float64)
    if kinds == {"true/false values"}:
        return _converted(name, values, bool, pl.Boolean)
    if kinds == {"text"}:
        return _converted(name, values, str.__str__, pl.String)
    if kinds == {"dates"}:
        dates = pl.Series(name, [v.item() if isinstance(v, np.datetime64) else v for v in values], strict=False)
        if dates.dtype.is_temporal():
            return dates
    raise MixedColumnError(_mixture(name, values), _converted(name, values, str, pl.String))


def _converted(name: str, values: Sequence[Any], convert: Any, dtype: type[pl.DataType]) -> pl.Series:
    return pl.Series(name, [None if value is None else convert(value) for value in values], dtype=dtype)


def _mixture(name: str, values: Sequence[Any]) -> str:
    rows: dict[str, list[int]] = {}
    for row, value in enumerate(values, 1):
        if value is not None:
            rows.setdefault(_kind(type(value)), []).append(row)
    usual, *others = sorted(rows, key=lambda kind: -len(rows[kind]))
    if not others:
        return f"Column {quoted(name)} holds {usual}. Convert it to numbers or text."
    odd = rows[others[0]]
    return (
        f"Column {quoted(name)} holds {usual}, but {others[0]} in {row_list(odd)} ({values[odd[0] - 1]!r:.40}). "
        "Give all its values one type, with None for those that are missing."
    )
