import subprocess
import sys
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from ogive.data import open_data
from ogive.errors import DataError

TABLE = {"x": [1.5, None], "g": ["NA", " b"]}


def loaded(values):
    return open_data({"x": values}).load()


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_every_kind_of_table_comes_uncleaned(make):
    origin = open_data(make(TABLE))
    assert (origin.name, origin.columns) == ("the data", ["x", "g"])
    assert origin.load(["g", "x"]).frame.fill_nan(None).rows() == [("NA", 1.5), (" b", None)]
    assert open_data(origin) is origin
    assert open_data(origin.load()).load(["g"])["g"].to_list() == ["NA", " b"]


@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        (3, pl.Int64, [3]),
        ("abc", pl.String, ["abc"]),
        (range(2), pl.Int64, [0, 1]),
        ([1, 2.5, None], pl.Float64, [1, 2.5, None]),
        ([np.int8(1), Decimal("2.5")], pl.Float64, [1, 2.5]),
        ([2**70, 1], pl.Float64, [2.0**70, 1]),
        (["a", float("nan"), pd.NA], pl.String, ["a", None, None]),
        ([None], pl.Null, [None]),
        (np.array(["a", "b"]), pl.String, ["a", "b"]),
        (np.array([1.5], ">f8"), pl.Float64, [1.5]),
        (np.array([[1], [2]], np.int32), pl.Int32, [1, 2]),
        (np.ma.array([1, 2], mask=[False, True]), pl.Int64, [1, None]),
        (pd.Series([True, np.nan, False], dtype=object), pl.Boolean, [True, None, False]),
        (pd.Series([1, None], dtype=object), pl.Int64, [1, None]),
        (pd.Series([1, None], dtype="Int32"), pl.Int32, [1, None]),
        (pd.Series([1.5, None], dtype="Float64"), pl.Float64, [1.5, None]),
        (pd.Series([True, None], dtype="boolean"), pl.Boolean, [True, None]),
        (pd.Series(["a", None], dtype="string[python]"), pl.String, ["a", None]),
        (pd.Series([1, None], dtype="int64[pyarrow]"), pl.Int64, [1, None]),
        (pd.Series(pd.arrays.SparseArray([0.0, 1.5])), pl.Float64, [0, 1.5]),
        (pd.Categorical(["lo", None, "hi"], ["lo", "mid", "hi"]), pl.Enum(["lo", "mid", "hi"]), ["lo", None, "hi"]),
        (pd.Categorical([10.0, 2.0]), pl.Enum(["2", "10"]), ["10", "2"]),
        (pa.DictionaryArray.from_arrays([1, None], ["z", "a"], ordered=True), pl.Enum(["z", "a"]), ["a", None]),
        (pl.Series([Decimal("1.25")]), pl.Float64, [1.25]),
        ([date(2024, 1, 31), None], pl.Date, [date(2024, 1, 31), None]),
    ],
)
def test_a_column_gets_the_type_of_its_values(values, dtype, expected):
    column = loaded(values)["x"]
    assert (column.dtype, column.to_list()) == (dtype, expected)


@pytest.mark.parametrize(
    "values",
    [
        np.array(["2024-01-31"], "datetime64[D]"),
        pd.Series(pd.date_range("2024", periods=2, tz="UTC")),
        pd.Series(pd.period_range("2024", periods=2, freq="M")),
        pd.Series(pd.to_timedelta([1], "D")),
    ],
)
def test_dates_stay_temporal(values):
    assert loaded(values)["x"].dtype.is_temporal()


def test_numbers_are_shared_and_never_changed():
    frame = pd.DataFrame({0: [1.0, np.nan, -99.0]})
    column = open_data(frame).load()["0"]
    assert np.shares_memory(column.to_numpy(), frame[0].to_numpy())
    assert column.null_count() == 0
    assert open_data(frame, missing=-99).load()["0"][2] is None
    assert frame[0][2] == -99


def test_an_unusable_column_is_a_fault():
    assert "numbers, but text in row 3 ('n/a')" in loaded([1, 2, "n/a"]).metadata.faults["x"]
    assert "List" in loaded(pl.Series([[1]])).metadata.faults["x"]
    repeated = open_data(pd.DataFrame([[1, 2, 3]], columns=["a", "a", "b"])).load()
    assert repeated.metadata.faults == {"a": '2 columns are named "a". Give each its own name.'}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.zeros((2, 2)), "type ndarray"),
        ({}, "no columns"),
        ({"a": [1, 2], "b": [1]}, 'has 2 values but "b" has 1'),
        ({"a": np.zeros((2, 2))}, "shape"),
    ],
)
def test_what_is_not_a_table_is_refused(data, message):
    with pytest.raises(DataError, match=message):
        open_data(data).load()


def test_no_columns_still_have_rows():
    assert len(open_data(TABLE).load([])) == 2


def test_plain_reading_imports_no_optional_library(write):
    script = (
        "import sys; from ogive.data import open_data, read; read(sys.argv[1]); open_data({'a': [1]}).load();"
        "assert not {'pandas', 'pyarrow', 'pyreadstat', 'fastexcel', 'charset_normalizer'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, write("a,b\n1,e\n")], check=True)
