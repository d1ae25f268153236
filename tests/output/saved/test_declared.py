"""What a file or its reader declared holds for new data too, whether or not the sample had it."""

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest

import ogive


def incomes():
    rng = np.random.default_rng(3)
    return {"y": rng.binomial(1, 0.4, 80), "income": [99.0, *rng.integers(10, 60, 79).astype(float)]}


def blanks(model, data):
    return model.predict(data)["estimate"].is_null().to_list()


@pytest.fixture(params=["fitted", "loaded"])
def reopened(request, tmp_path):
    def reopen(model):
        model.save(tmp_path / "model.json")
        return model if request.param == "fitted" else ogive.load(tmp_path / "model.json")

    return reopen


@pytest.mark.parametrize("read", [str, ogive.read])
def test_codes_and_ranges_of_an_spss_file(tmp_path, reopened, read):
    declared = {"income": [{"lo": 97, "hi": 99}, -1]}
    pyreadstat.write_sav(pd.DataFrame(incomes()), tmp_path / "d.sav", missing_ranges=declared)
    model = reopened(ogive.fit("y ~ income", read(tmp_path / "d.sav")))
    new = pl.DataFrame({"income": [30.0, 96.9, 97, 98.5, 99, 100, -1]})
    new.write_csv(tmp_path / "new.csv")
    new.write_parquet(tmp_path / "new.parquet")
    for data in (new, tmp_path / "new.csv", tmp_path / "new.parquet"):
        assert blanks(model, data) == [False, False, True, True, True, False, True]


def test_what_read_was_told(tmp_path, reopened):
    pl.DataFrame(incomes()).write_csv(tmp_path / "d.csv")
    data = ogive.read(tmp_path / "d.csv", missing={"income": [-9, "refused", "90 thru 99"]})
    model = reopened(ogive.fit("y ~ income", data))
    (tmp_path / "new.csv").write_text("income\n30\n-9\nrefused\n91\n")
    assert model.statistics()["n"][0] == 79
    assert blanks(model, tmp_path / "new.csv") == [False, True, True, True]


def test_spellings_that_the_fit_would_merge_are_scored(tmp_path, reopened):
    places = ["New York", "new  york", "Boston", "Boston."] * 19 + ["New York", "Boston"] * 2
    pl.DataFrame({**incomes(), "city": places}).write_csv(tmp_path / "d.csv")
    model = reopened(ogive.fit("y ~ city", tmp_path / "d.csv"))
    found = model.predict({"city": ["New York", "NEW\xa0 YORK ", "Boston", "boston."]})["estimate"].to_list()
    assert found[0] == found[1] != found[2] == found[3]
