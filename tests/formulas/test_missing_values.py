"""Three-valued logic: a row is excluded only if a result is missing."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from simulation import assert_same

import ogive

R = json.loads((Path(__file__).parents[1] / "reference" / "missing.json").read_text())
DATA = pl.DataFrame(R["data"])
HEAVY = "I(smoker == 1 & cigs >= 20)"
FORMULA = f"y ~ age + {HEAVY} + is.na(g)"
# The same terms, worked out beforehand in polars' own three-valued logic.
DERIVED = DATA.with_columns(heavy=(pl.col("smoker") == 1) & (pl.col("cigs") >= 20), no_g=pl.col("g").is_null())


@pytest.mark.parametrize("case", R["fits"], ids=lambda case: case["formula"])
def test_against_r(tmp_path, case):
    model = ogive.fit(case["formula"], DATA)
    assert model.predict()["row"].to_list() == case["rows"]
    for column in ("estimate", "std_error"):
        assert model.coefficients()[column].to_list() == pytest.approx(case[column], rel=1e-5, abs=1e-8)
    model.save(tmp_path / "model.json")
    for each in (model, ogive.load(tmp_path / "model.json")):
        np.testing.assert_allclose(each.predict(DATA)["estimate"], np.array(case["predicted"], float), rtol=1e-6)


def test_a_column_is_blamed_only_for_the_cases_that_it_excludes():
    lacking = DERIVED.filter(pl.col("heavy").is_null())
    counts = lacking["cigs"].null_count(), lacking["smoker"].null_count()
    note = f"{lacking.height} cases are excluded for missing values in cigs ({counts[0]}) and smoker ({counts[1]})."
    assert note in ogive.fit(f"y ~ {HEAVY}", DATA).notes


@pytest.mark.parametrize(
    "table", ["coefficients", "statistics", "marginal_effects", "descriptives", "influence", "crude", "calibration"]
)
def test_tables_are_those_of_derived_columns(table):
    found, expected = ogive.fit(FORMULA, DATA), ogive.fit("y ~ age + heavy + no_g", DERIVED)
    assert_same(getattr(found, table)(), getattr(expected, table)(), ignore=("term", "variable"))


def test_validation_and_crosstabs_keep_the_same_rows():
    model = ogive.fit(FORMULA, DATA)
    assert_same(model.discrimination(DATA), model.discrimination())
    found, expected = ogive.crosstab(f"y ~ {HEAVY}", DATA), ogive.crosstab("y ~ heavy", DERIVED)
    assert_same(found.tests(), expected.tests())


@pytest.mark.parametrize("options", [{}, {"memory": "100kB"}], ids=["merged", "streamed"])
def test_many_rows_equal_counts(tmp_path, options):
    pl.concat([DATA] * 60).write_parquet(tmp_path / "d.parquet")
    found = ogive.fit(FORMULA, tmp_path / "d.parquet", **options)
    expected = ogive.fit(FORMULA, DATA.with_columns(n=60), frequency="n")
    for table in ("coefficients", "statistics", "marginal_effects", "goodness_of_fit"):
        assert_same(getattr(found, table)(), getattr(expected, table)())
    at = {"smoker": 1, "cigs": "sd"}
    assert_same(found.adjusted_predictions(at), expected.adjusted_predictions(at))


def test_summaries_are_of_the_cases_with_a_value():
    cigs = DERIVED.filter(pl.col("heavy").is_not_null())["cigs"]
    found = ogive.fit(f"y ~ {HEAVY}", DATA).adjusted_predictions({"smoker": 1, "cigs": "sd"})["cigs"]
    assert found.to_list() == pytest.approx(cigs.mean() + np.array([-1, 0, 1]) * cigs.std())


def test_a_column_that_is_usually_missing_is_typically_missing():
    model = ogive.fit("y ~ is.na(cigs)", DATA, where="is.na(cigs) | cigs > 20")
    typical = model.adjusted_predictions(others="typical")
    assert typical["estimate"][0] == pytest.approx(DATA.filter(pl.col("cigs").is_null())["y"].mean())
    assert "cigs = missing" in typical.notes[0]


def test_a_transform_inside_a_condition_learns_from_the_values_present():
    found = ogive.fit("y ~ I(is.na(glucose) | center(glucose) > 0)", DATA)
    expected = ogive.fit(f"y ~ I(is.na(glucose) | glucose > {DATA['glucose'].mean()})", DATA)
    assert_same(found.coefficients(), expected.coefficients(), ignore="term")


def test_an_average_that_needs_a_missing_value_is_refused():
    model = ogive.fit(f"y ~ smoker + {HEAVY}", DATA)
    with pytest.raises(ogive.DataError, match="value for cigs too"):
        model.adjusted_predictions("smoker")
    assert model.marginal_effects()["estimate"].is_null().to_list() == [True, False]
    assert model.marginal_effects(at={"cigs": 10})["estimate"].null_count() == 0


def test_cases_without_a_value_are_a_group():
    found = ogive.fit("y ~ age + I(g == 'a' | diabetes == 1)", DATA).marginal_effects(by="diabetes", predictors="age")
    assert found["diabetes"].to_list() == [0, 1, None]
    assert found["estimate"].null_count() == 0


def test_the_write_up_has_no_nan(tmp_path):
    model = ogive.fit(f"y ~ smoker + {HEAVY} + I(age * (g == 'a' | glucose > 90))", DATA)
    text = str(model) + model.report(tmp_path / "report.md", identify=True).read_text("utf-8")
    assert "nan" not in text.lower().split()
