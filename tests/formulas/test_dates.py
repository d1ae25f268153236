"""Dates in conditions, from every kind of source."""

from datetime import date, datetime, timedelta

import dask.dataframe as dd
import polars as pl
import pyreadstat
import pytest
from simulation import assert_same, simulate

import ogive

DAYS = [None, *(date(2021, 1, 1) + timedelta(row % 200) for row in range(1, 400))]
DATA = simulate().select("y", "x", when=pl.Series(DAYS))
TIMES = DATA.with_columns(pl.col("when").cast(pl.Datetime("ms")) + timedelta(hours=23, minutes=30))
LATE = pl.col("when") >= date(2021, 4, 1)


def written(data, path):
    if path.suffix in (".sav", ".dta"):
        frame = data.to_pandas(date_as_object=True)
        (pyreadstat.write_sav if path.suffix == ".sav" else pyreadstat.write_dta)(frame, path)
    else:
        {".csv": data.write_csv, ".parquet": data.write_parquet, ".xlsx": data.write_excel}[path.suffix](path)
    return path


SOURCES = {
    "polars": lambda data, _: data,
    "pandas": lambda data, _: data.to_pandas(),
    "dask": lambda data, _: dd.from_pandas(data.to_pandas(), npartitions=3),
    "text": lambda data, _: data.with_columns(pl.col("when").cast(pl.String)),
    "zone": lambda data, _: data.with_columns(pl.col("when").cast(pl.Datetime("ns")).dt.replace_time_zone("Etc/GMT+5")),
    **{
        suffix: lambda data, folder, suffix=suffix: written(data, folder / f"d.{suffix}")
        for suffix in ("csv", "parquet", "xlsx", "sav", "dta")
    },
}


@pytest.mark.parametrize("data", [DATA, TIMES], ids=["dates", "times"])
@pytest.mark.parametrize("source", SOURCES)
def test_where(tmp_path, source, data):
    found = ogive.fit("y ~ x", SOURCES[source](data, tmp_path), where="when >= '2021-04-01'")
    assert_same(found.coefficients(), ogive.fit("y ~ x", DATA.filter(LATE)).coefficients())


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("when <= '2021-04-01 23:30'", pl.col("when") <= datetime(2021, 4, 1, 23, 30)),
        ("when <= '2021-04-01'", pl.col("when") < date(2021, 4, 1)),
        ("as.Date('2021/4/1') < when", LATE),
        ("when != '2021-04-01T23:30:00'", pl.col("when").dt.date() != date(2021, 4, 1)),
        ("!(when %in% c('2021-01-02 23:30')) | is.na(when)", pl.col("when").dt.date().ne_missing(date(2021, 1, 2))),
        ("when > start", LATE),
    ],
)
def test_comparisons(where, expected):
    data = TIMES.with_columns(start=date(2021, 4, 1))
    assert ogive.fit("y ~ x", data, where=where).statistics()["n"][0] == data.filter(expected).height
    assert ogive.describe(data, "y", where=where, columns=["x"])["n"][0] == data.filter(expected).height


@pytest.mark.parametrize("source", ["polars", "text"])
def test_a_term(tmp_path, source):
    model = ogive.fit("y ~ x * I(when >= '2021-04-01')", SOURCES[source](DATA, tmp_path))
    expected = ogive.fit("y ~ x * late", DATA.with_columns(late=LATE)).predict(DATA.with_columns(late=LATE))
    model.save(tmp_path / "model.json")
    assert "2021-02" not in (tmp_path / "model.json").read_text("utf-8")
    for kind in ("polars", "text", "csv"):
        assert_same(ogive.load(tmp_path / "model.json").predict(SOURCES[kind](TIMES, tmp_path)), expected)
    assert model.adjusted_predictions({"when": [date(2021, 5, 1)]})["when"].to_list() == ["2021-05-01"]
    with pytest.raises(ogive.DataError, match="holds dates"):
        model.predict({"x": [0], "when": [20210401]})


def test_other_models():
    late = DATA.with_columns(late=LATE)
    found, expected = ogive.loglinear("y * I(when >= '2021-04-01')", DATA), ogive.loglinear("y * late", late)
    assert found.cells()["observed"].to_list() == expected.cells()["observed"].to_list()
    published = ogive.from_coefficients({"const": 0, "I(when >= '2021-04-01')": 1})
    assert published.predict(DATA, scale="logit")["estimate"].to_list() == late["late"].cast(float).to_list()


@pytest.mark.parametrize("value", ["2021-04-01", "'01/04/2021'", "'2021-02-30'", "2021", "x", "'2021-04-01 08:30Z'"])
def test_what_is_no_date_is_refused(value):
    with pytest.raises(ogive.FormulaError, match="year first"):
        ogive.fit("y ~ x", DATA, where=f"when >= {value}")


@pytest.mark.parametrize("formula", ["y ~ when", "y ~ factor(when)", "when ~ x", "y ~ when + I(when > '2021-04-01')"])
def test_a_date_has_no_unit(formula):
    with pytest.raises(ogive.DataError, match="no natural unit"):
        ogive.fit(formula, DATA, where="!is.na(when)")
