import numpy as np
import polars as pl
import pytest

import ogive


def fit(formula, data, **options):
    return ogive.fit(formula, data, family="multinomial", **options)


@pytest.fixture(scope="module")
def r(families_r):
    return families_r["multinomial"]


@pytest.fixture(scope="module")
def model(travellers):
    return fit("choice ~ x * g + z", travellers)


def test_estimates_and_fit_equal_multinom(r, model, fit_equals, columns_equal):
    fit_equals(model, r["plain"])
    columns_equal(model.statistics(), r["statistics"])
    assert model.coefficients()["outcome"].to_list() == ["car"] * 7 + ["rail"] * 7 + ["walk"] * 7


@pytest.mark.parametrize(
    ("case", "formula", "options"),
    [
        ("base", "choice ~ x + g", {"reference": {"choice": "rail"}}),
        ("offset", "choice ~ x + g + offset(o)", {}),
        ("frequency", "choice ~ x + g", {"frequency": "f"}),
        ("design", "choice ~ x + g", {"sampling_weights": "w", "cluster": "psu", "strata": "stratum"}),
    ],
)
def test_options_equal_r(r, travellers, fit_equals, case, formula, options):
    fit_equals(fit(formula, travellers, **options), r[case])


def test_term_tests_equal_car(r, model, columns_equal):
    columns_equal(model.term_tests(), r["term_tests"])
    columns_equal(model.term_tests(type=3), {"statistic": r["type_3"]})


def test_profile_limits_are_the_roots(r, travellers, columns_equal):
    table = fit("choice ~ x + g", travellers).odds_ratios().to_polars().filter(term="x")
    columns_equal(table, dict(zip(("conf_low", "conf_high"), np.exp(r["profile"]).T.tolist())))


def test_predictions_equal_marginaleffects(r, model, travellers, columns_equal):
    columns_equal(model.predict(travellers.head(4)), r["predict"], 1e-4)
    columns_equal(model.predict().to_polars().head(16), r["predict"], 1e-4)
    columns_equal(model.adjusted_predictions({"z": [0.5, 2]}), r["adjusted"], 1e-4)


def test_marginal_effects_equal_marginaleffects(r, model, columns_equal):
    columns_equal(model.marginal_effects().to_polars().head(12), r["marginal_effects"], 1e-4)


def test_the_confusion_table_equals_multinom(r, model):
    assert model.confusion().to_polars().select(model.levels).to_numpy().tolist() == r["confusion"]


def test_firth_equals_brglm2_with_an_empty_cell(families_r, travellers, fit_equals):
    data = travellers.filter(pl.col("stratum") == 1, (pl.col("g") != "c") | (pl.col("choice") != "walk"))
    fit_equals(fit("choice ~ x + g", data, method="firth"), families_r["firth"])


@pytest.mark.parametrize("method", ["ml", "firth"])
def test_two_outcomes_give_the_binary_model(travellers, columns_equal, method):
    data = travellers.filter(pl.col("choice").is_in(["bus", "car"]))
    binary = (
        ogive.fit("choice ~ x + g", data, event="car", method=method)
        .odds_ratios()
        .to_polars()
        .select(pl.col(pl.Float64))
    )
    columns_equal(fit("choice ~ x + g", data, method=method).odds_ratios(), binary.to_dict(as_series=False))
