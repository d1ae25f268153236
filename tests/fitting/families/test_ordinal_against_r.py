import numpy as np
import pytest

import ogive


def fit(formula, data, **options):
    return ogive.fit(formula, data, family="ordinal", **options)


@pytest.fixture(scope="module")
def r(families_r):
    return families_r["ordinal"]


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "loglog"])
def test_each_link_equals_clm(r, travellers, fit_equals, columns_equal, link):
    model, expected = fit("grade ~ x + g + z", travellers, link=link), r["links"][link]
    fit_equals(model, expected["fit"])
    assert model.coefficients()["term"].to_list()[4:] == ["1|2", "2|3", "3|4"]
    columns_equal(model.statistics(), {"aic": expected["aic"]})
    columns_equal(model.term_tests(), {"statistic": expected["term_tests"]})
    columns_equal(model.predict(travellers.head(4)), expected["predict"])
    limits = dict(zip(("conf_low", "conf_high"), np.array(expected["profile"]).T.tolist()))
    columns_equal(model.coefficients("profile").to_polars().head(4), limits)


@pytest.mark.parametrize(
    ("case", "formula", "options"),
    [
        ("frequency", "grade ~ x + g", {"frequency": "f"}),
        ("offset", "grade ~ x + g + offset(o)", {}),
        ("design", "grade ~ x + g", {"sampling_weights": "w", "cluster": "psu", "strata": "stratum"}),
        ("partial", "grade ~ x + g + z", {"nonproportional": ["z"]}),
    ],
)
def test_options_equal_r(r, travellers, fit_equals, case, formula, options):
    fit_equals(fit(formula, travellers, **options), r[case])


def test_partial_proportional_odds_predict_as_clm(r, travellers, columns_equal):
    model = fit("grade ~ x + g + z", travellers, nonproportional=["z"])
    columns_equal(model.predict(travellers.head(4)), {"estimate": r["partial_predict"]})


def test_partial_proportional_odds_are_tested_against_proportional(r, travellers):
    models = [fit("grade ~ x + g + z", travellers, nonproportional=freed) for freed in ([], ["z"])]
    row = ogive.compare(*models).to_dicts()[1]
    gain = r["links"]["logit"]["fit"]["deviance"] - r["partial"]["deviance"]
    assert (row["statistic"], row["df"]) == pytest.approx((gain, 2))


def test_an_interaction_equals_car_and_marginaleffects(r, travellers, columns_equal):
    model = fit("grade ~ x * g + z", travellers)
    columns_equal(model.term_tests(), {"statistic": r["term_tests"]})
    columns_equal(model.marginal_effects().to_polars().head(12), r["marginal_effects"], 1e-4)


def test_brant_equals_its_definition(r, travellers, columns_equal):
    table = fit("grade ~ x + g + z", travellers).proportional_odds()
    assert table["term"].to_list() == ["overall", "x", "g", "z"]
    columns_equal(table, {"statistic": r["brant"], "df": [8, 2, 4, 2]})


@pytest.mark.parametrize(("link", "mirror"), [("logit", "logit"), ("cloglog", "loglog")])
def test_reversing_the_order_turns_the_signs(travellers, columns_equal, link, mirror):
    slope, *thresholds = fit("grade ~ x", travellers, link=link).coefficients()["estimate"]
    turned = fit("grade ~ x", travellers, link=mirror, order=[4, 3, 2, 1]).coefficients()
    columns_equal(turned, {"estimate": [-each for each in (slope, *thresholds[::-1])]})
