import json
from pathlib import Path

import polars as pl
import pytest
from scipy import special

import ogive

R = json.loads((Path(__file__).parents[2] / "reference" / "diagnostics.json").read_text("utf-8"))
FORMULA = "y ~ x + z + b + g"
DESIGNS = {
    "weights": {"sampling_weights": "w"},
    "survey": {"sampling_weights": "w", "cluster": "psu", "strata": "stratum"},
}


def where(table, **values):
    return table.to_polars().filter(**values)


def test_quartile_linearity(patients, columns_equal):
    rows, expected = where(ogive.fit(FORMULA, patients).linearity("quartiles"), term="z"), R["quartiles"]
    columns_equal(rows, {name: expected[name] for name in ("n", "mean")})
    columns_equal(rows[1:], {name: expected[name] for name in ("estimate", "std_error")})


def test_binned_residuals(patients, columns_equal):
    columns_equal(ogive.fit(FORMULA, patients).binned_residuals(16), R["binned"])


def test_expected_frequencies(patients, columns_equal):
    columns_equal(ogive.fit(FORMULA, patients, frequency="f").expected_frequencies(), R["frequencies"])


def test_overdispersion_of_trials_and_of_counted_cases(patients, columns_equal):
    pooled = patients.group_by("g", "h", "b").agg(pl.sum("events", "f"))
    columns_equal(ogive.fit("events ~ g + h + b", pooled, trials="f").overdispersion(), R["overdispersion"])
    counted = pl.concat(
        patients.with_columns(y=pl.lit(y), count=count)
        for y, count in ((1, pl.col("events")), (0, pl.col("f") - pl.col("events")))
    )
    columns_equal(ogive.fit("y ~ g + h + b", counted, frequency="count").overdispersion(), R["overdispersion"])


def test_patterns_are_those_of_the_model(patients, columns_equal):
    columns_equal(ogive.fit("y ~ I(z > 4) + b + h", patients).goodness_of_fit().to_polars()[2:], R["patterns"])


@pytest.mark.parametrize("design", DESIGNS)
def test_score_tests_under_a_design(patients, columns_equal, design):
    model, expected = ogive.fit(FORMULA, patients, **DESIGNS[design]), R["designs"][design]
    table = model.goodness_of_fit(5)
    columns_equal(where(table, test="rao_scott"), expected["fit"])
    columns_equal(where(table, test="link"), expected["link"])
    columns_equal(where(model.linearity(), term="z"), {"p_value": expected["box_tidwell"]["p_value"]})
    columns_equal(where(model.linearity("spline"), term="z"), expected["spline"])


def test_serial_correlation(patients):
    (row,) = ogive.fit(FORMULA, patients).independence().to_dicts()
    assert row["response_autocorrelation"] * patients.height**0.5 == pytest.approx(R["serial_z"], rel=1e-5)
    assert row["p_value"] == pytest.approx(2 * special.ndtr(-abs(R["serial_z"])), abs=0.01)
