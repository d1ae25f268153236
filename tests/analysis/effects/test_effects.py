import numpy as np
import polars as pl
import pytest
from scipy import stats
from simulation import FAMILIES, assert_same, simulate

import ogive


@pytest.fixture(scope="module")
def bent(patients):
    return ogive.fit("y ~ x * g + ns(z, 3) + I(x^2)", patients, link="probit")


def test_effects_through_curves_and_products_equal_r(binary_r, patients, bent, columns_equal):
    expected = binary_r["effects"]
    columns_equal(bent.marginal_effects(), expected["bent"])
    columns_equal(bent.adjusted_predictions({"z": [2, 6], "g": ["a", "c"]}), expected["adjusted"])
    columns_equal(bent.predict(patients.head(5)), expected["predicted"])


def test_effects_under_a_design_are_weighted(binary_r, patients, columns_equal):
    model = ogive.fit("y ~ x + g + z", patients, sampling_weights="w", cluster="psu", strata="stratum")
    columns_equal(model.marginal_effects(), {"estimate": binary_r["effects"]["surveyed"]["estimate"]})


def test_ratios_and_groups_equal_marginaleffects(binary_r, patients, columns_equal):
    model = ogive.fit("y ~ x + z + b + g", patients)
    columns_equal(model.marginal_effects("ratio", predictors="g"), binary_r["effects"]["ratios"], 1e-4)
    columns_equal(model.marginal_effects(by="g", predictors="b"), binary_r["effects"]["by"], 1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_averages_are_those_of_the_predictions(family):
    data = simulate(family)
    model = ogive.fit("y ~ x * g + poly(z, 2) + log(z):b", data, family=family)

    def mean(**columns):
        return model.predict(data.with_columns(**columns))["estimate"].to_numpy().reshape(data.height, -1).mean(axis=0)

    adjusted = model.adjusted_predictions({"z": [3], "g": ["b"]})
    assert adjusted["estimate"].to_numpy() == pytest.approx(mean(z=3.0, g=pl.lit("b")))
    slope = (mean(z=pl.col("z") + 1e-5) - mean(z=pl.col("z") - 1e-5)) / 2e-5
    assert model.marginal_effects(predictors="z")["estimate"].to_numpy() == pytest.approx(slope, rel=1e-5)
    assert model.marginal_effects(predictors="b")["estimate"].to_numpy() == pytest.approx(mean(b=1) - mean(b=0))


def test_a_simple_effect_is_the_main_effect_of_a_shifted_moderator(patients, columns_equal):
    simple = ogive.fit("y ~ b * z", patients).odds_ratios("b", at={"z": [5]})
    shifted = ogive.fit("y ~ b * I(z - 5)", patients).odds_ratios().to_polars().head(1)
    columns_equal(simple, shifted.select("odds_ratio", "conf_low", "conf_high", "p_value").to_dict(as_series=False))


def test_odds_ratios_along_a_curve_follow_the_predictions(patients):
    model = ogive.fit("y ~ ns(z, 3)", patients)
    odds = model.predict({"z": [2, 7, 4]}, "odds")["estimate"].to_numpy()
    assert model.odds_ratios("z", values=[2, 7], versus=4)["odds_ratio"].to_numpy() == pytest.approx(odds[:2] / odds[2])


def test_steps_reciprocals_and_pairs(patients):
    model = ogive.fit("y ~ z + g", patients)
    plain = model.odds_ratios()
    assert model.odds_ratios(per="sd")["conf_low"][0] == pytest.approx(plain["conf_low"][0] ** patients["z"].std())
    assert_same(model.odds_ratios(opposite=True), ogive.fit("y ~ z + g", patients, event=0).odds_ratios(), 1e-5)
    pairs = model.odds_ratios("g", pairwise=True).to_polars().sort("p_value")
    assert pairs["p_holm"].to_numpy() == pytest.approx(
        np.maximum.accumulate(pairs["p_value"].to_numpy() * [3, 2, 1]).clip(max=1)
    )


def test_crude_ratios_use_the_adjusted_sample(patients):
    data = patients.with_columns(pl.when(pl.col("psu") > 8).then("z"))
    crude = ogive.fit("y ~ x + z", data).crude().to_polars()
    alone = ogive.fit("y ~ x", data.drop_nulls()).odds_ratios()["odds_ratio"][0]
    assert crude["crude_odds_ratio"][0] == pytest.approx(alone)


def test_values_outside_the_sample_are_marked(bent):
    assert bent.adjusted_predictions({"z": [4, 400]})["extrapolation"].to_list() == [False, True]


@pytest.mark.parametrize(
    ("new", "words"),
    [
        ({"x": [1], "z": [2], "g": ["d"]}, 'g.*"?d'),
        ({"x": [1], "g": ["a"]}, '"z"'),
        ({"x": ["high"], "z": [2], "g": ["a"]}, "x.*high"),
    ],
)
def test_bad_new_data_names_the_column(bent, new, words):
    with pytest.raises(ogive.DataError, match=words):
        bent.predict(new)


def test_a_missing_predictor_gives_a_null_row(bent):
    assert bent.predict({"x": [None, 1], "z": [2, 2], "g": ["a", "a"]})["estimate"].is_null().to_list() == [True, False]


def test_conversions_and_published_equations():
    assert (ogive.odds(0.2), ogive.probability(odds=3), ogive.percent_change(0.75)) == pytest.approx((0.25, 0.75, -25))
    assert ogive.probability(logit=ogive.logit(np.array([1e-9, 0.7]))) == pytest.approx([1e-9, 0.7])
    model = ogive.from_coefficients(
        {"(Intercept)": -1, "age": 0.02, "sex[m]": 0.5}, link="probit", reference={"sex": "f"}
    )
    assert model.predict({"age": [50, 60], "sex": ["f", "m"]})["estimate"].to_numpy() == pytest.approx(
        stats.norm.cdf([0, 0.7])
    )
