"""A polars column of any type as text."""

import json

import polars as pl

_TIME = "%H:%M:%S%.f"
_DAY_AND_TIME = f"%Y-%m-%d {_TIME}"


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
