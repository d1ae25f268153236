import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from simulation import FAMILIES, assert_same, simulate

import ogive
from ogive.fitting.variance import cluster_shares, satterthwaite

R = json.loads((Path(__file__).parents[1] / "reference" / "clusters.json").read_text("utf-8"))
SITES = pl.DataFrame(R["data"], strict=False)
COLUMNS = ("estimate", "std_error", "df", "p_value")


def independence(model):
    return next(row for row in model.check().to_dicts() if row["assumption"] == "independence")


@pytest.mark.parametrize(
    ("name", "outcome", "options"),
    [
        ("logit", "y", {}),
        ("probit", "y", {"link": "probit"}),
        ("multinomial", "grade", {"family": "multinomial"}),
        ("ordinal", "grade", {"family": "ordinal"}),
    ],
)
def test_errors_df_and_joint_tests_equal_clubsandwich(name, outcome, options, columns_equal):
    model = ogive.fit(f"{outcome} ~ arm + x + g", SITES, cluster="site", **options)
    columns_equal(model.coefficients(), {column: R[name][column] for column in COLUMNS})
    columns_equal(model.term_tests(), R[name]["tests"])


def test_least_squares_equals_clubsandwich(columns_equal):
    model = ogive.linear_probability("y ~ arm + x + g", SITES, cluster="site")
    columns_equal(model.coefficients(), {column: R["linear"][column] for column in COLUMNS})
    columns_equal(model.term_tests(), R["linear"]["tests"])


def test_a_clusters_own_coefficient_has_no_error_and_the_others_keep_theirs():
    model = ogive.fit("y ~ x + g + factor(site)", SITES, cluster="site")
    table = model.coefficients()
    for column in COLUMNS:
        assert table[column][1:4].to_list() == pytest.approx(R["own_intercepts"][column][1:4], rel=1e-5)
    assert table["p_value"].is_null().to_list() == [True] + [False] * 3 + [True] * 11
    assert model.term_tests()["p_value"].is_null().to_list() == [False, False, True]
    assert model.marginal_effects()["std_error"].is_null().to_list() == [False] * 3 + [True] * 11
    assert model.predict()["conf_low"].is_null().all()
    assert "single cluster" in str(model)


@pytest.mark.parametrize("options", [{}, {"small_sample": False}, {"sampling_weights": "w"}])
def test_a_treatment_given_in_one_cluster_cannot_be_tested(options):
    data = SITES.with_columns(treated=(pl.col("site") == 2).cast(int))
    model = ogive.fit("y ~ treated + x", data, cluster="site", **options)
    assert model.odds_ratios()["p_value"].is_null().to_list() == [True, False]
    assert model.marginal_effects()["p_value"].is_null().to_list() == [True, False]
    assert model.adjusted_predictions({"treated": [1]})["conf_low"][0] is None
    table = ogive.crosstab("y ~ treated", data, cluster="site", **options)
    assert table.cells()["p_value"][1] is None
    assert table.tests()["p_value"][0] is None


def test_own_coefficients_are_found_when_the_shares_do_not_all_fit(monkeypatch):
    monkeypatch.setattr(cluster_shares, "_MOST_NUMBERS", 3 * 15**2)
    table = ogive.fit("y ~ x + g + factor(site)", SITES, cluster="site").coefficients()
    assert table["p_value"].is_null().to_list() == [True] + [False] * 3 + [True] * 11
    assert table["std_error"][1:4].to_list() == pytest.approx(R["own_intercepts"]["std_error"][1:4], rel=0.05)


def test_every_table_gives_one_contrast_the_same_test():
    model = ogive.fit("y ~ g", SITES, cluster="site")
    expected = model.odds_ratios().to_polars().select("conf_low", "df", "p_value").row(0)
    others = (
        model.odds_ratios("g").to_polars()[0],
        ogive.crosstab("y ~ g", SITES, cluster="site").cells().to_polars()[1],
        ogive.crosstab("y ~ g", SITES, by="arm", cluster="site").cells().to_polars()[1],
        model.hypothesis("g[b] = 0").to_polars().with_columns(pl.col("conf_low").exp()),
    )
    for table in others:
        assert table.select("conf_low", "df", "p_value").row(0) == pytest.approx(expected, rel=1e-6)
    baseline, intercept = model.predict({"g": ["a"]}, scale="logit"), model.coefficients()
    assert (baseline["conf_low"][0], baseline["df"][0]) == pytest.approx((intercept["conf_low"][0], intercept["df"][0]))


@pytest.mark.parametrize("family", FAMILIES)
def test_counts_order_and_the_way_of_computing_change_nothing(family, monkeypatch):
    data = simulate(family)
    expanded = data[np.repeat(np.arange(data.height), data["count"])].sample(fraction=1, shuffle=True, seed=1)
    counted = ogive.fit("y ~ x + g", data, family=family, cluster="psu", frequency="count")
    tables = counted.coefficients(), counted.marginal_effects()
    monkeypatch.setattr(cluster_shares, "_LONG", 1)
    monkeypatch.setattr(satterthwaite, "MOST_TABULATED", 0)
    plain = ogive.fit("y ~ x + g", expanded, family=family, cluster="psu")
    assert_same(tables[0], plain.coefficients())
    assert_same(tables[1], plain.marginal_effects())
    assert plain.term_tests()["p_value"].to_list() == pytest.approx(counted.term_tests()["p_value"].to_list(), rel=0.01)


def test_many_clusters_are_corrected_only_if_a_few_dominate(monkeypatch):
    rng = np.random.default_rng(3)
    site = np.r_[np.repeat([0, 1, 2], 900), np.repeat(np.arange(3, 1203), 2)]
    x = rng.normal(size=len(site))
    data = pl.DataFrame({"site": site, "x": x, "y": rng.binomial(1, expit(x + rng.normal(0, 0.3, 1203)[site]))})
    even = data.filter(pl.col("site") > 2)
    assert_same(*(ogive.fit("y ~ x", even, cluster="site", small_sample=each).coefficients() for each in (True, False)))
    pooled = ogive.fit("y ~ x", data, cluster="site").coefficients()
    monkeypatch.setattr(cluster_shares, "_MOST_CLUSTERS", 2000)
    exact = ogive.fit("y ~ x", data, cluster="site").coefficients()
    assert exact["df"].max() < 20
    for column in ("std_error", "df"):
        assert pooled[column].to_list() == pytest.approx(exact[column].to_list(), rel=0.005)


@pytest.mark.parametrize("formula", ["y ~ arm + x + g", "y ~ x + g + factor(site)", "y ~ arm + g * ns(x, 8)"])
def test_a_saved_model_keeps_the_df(formula, tmp_path):
    model = ogive.fit(formula, SITES, cluster="site", **({"link": "probit"} if "ns" in formula else {}))
    model.save(tmp_path / "model.json")
    loaded = ogive.load(tmp_path / "model.json")
    assert_same(loaded.coefficients(), model.coefficients(), 1e-9)
    assert_same(loaded.predict(SITES), model.predict(SITES), 1e-9)
    assert_same(loaded.statistics(), model.statistics(), 1e-9)


def test_the_verdict_counts_clusters_by_their_information():
    assert independence(ogive.fit("y ~ x + g", simulate(), cluster="psu"))["verdict"] == "ok"
    finding = independence(ogive.fit("y ~ arm + x", SITES, cluster="site"))
    assert finding["verdict"] == "caution"
    assert "12 clusters" in finding["finding"]
    assert "unequally" in finding["finding"]
    plain = independence(ogive.fit("y ~ arm + x", SITES, cluster="site", small_sample=False))
    assert "small_sample" in plain["remedy"]


@pytest.mark.parametrize(("name", "design"), [("clusters", {"cluster": "site", "strata": "stratum"}), ("weights", {})])
def test_averages_include_the_sampling_of_the_predictors(name, design):
    model = ogive.fit("y ~ x * arm + g", SITES, sampling_weights="w", **design)
    ratio = model.marginal_effects("ratio", predictors="arm")
    errors = {
        "overall": model.adjusted_predictions()["std_error"][0],
        "at_arm": model.adjusted_predictions({"arm": [1]})["std_error"][0],
        "slope": model.marginal_effects()["std_error"][0],
        "slope_in_b": model.marginal_effects(by="g", predictors="x")["std_error"][1],
        "difference": model.marginal_effects()["std_error"][1],
        "log_ratio": ratio["std_error"][0] / ratio["estimate"][0],
        "step": model.marginal_effects(per={"x": 2})["std_error"][0],
    }
    assert errors == pytest.approx(R["averages"][name], rel=1e-5)
    if design:
        assert errors["overall"] == pytest.approx(R["averages"]["mean"], rel=1e-6)


def test_under_cr2_the_average_prediction_has_the_error_of_the_mean():
    average, mean = (ogive.fit(formula, SITES, cluster="site") for formula in ("y ~ x + factor(site)", "y ~ 1"))
    assert_same(average.adjusted_predictions(), mean.adjusted_predictions(), 1e-5)


def test_a_step_is_a_real_change_for_a_difference_too():
    model = ogive.fit("y ~ x + g", SITES)
    for step in (1, 2):
        change = model.predict(SITES.with_columns(pl.col("x") + step))["estimate"] - model.predict()["estimate"]
        assert model.marginal_effects(per={"x": step})["estimate"][0] == pytest.approx(change.mean())
    assert model.marginal_effects()["contrast"][0] == "slope"


def test_strata_that_are_the_clusters_have_a_common_odds_ratio_with_limits():
    data = SITES.with_columns(high=pl.col("x") > 0)
    table = ogive.crosstab("y ~ high", data, by="site", cluster="site").mantel_haenszel()
    model = ogive.fit("y ~ high + factor(site)", data, cluster="site").odds_ratios()
    widths = [np.log(each["conf_high"][0] / each["conf_low"][0]) for each in (table, model)]
    assert widths[0] == pytest.approx(widths[1], rel=0.2)
    treated = data.with_columns(treated=pl.col("site") == 2)
    assert ogive.crosstab("y ~ treated", treated, by="g", cluster="site").mantel_haenszel()["p_value"][0] is None


def test_effects_within_single_clusters_all_lack_an_error():
    model = ogive.fit("y ~ x + factor(site)", SITES, cluster="site")
    assert model.marginal_effects(predictors="x", by="site")["std_error"].is_null().all()


def test_clusters_outside_the_condition_count_for_nothing():
    chosen = ogive.fit("y ~ x + g", SITES, cluster="site", where="site > 3")
    deleted = ogive.fit("y ~ x + g", SITES.filter(pl.col("site") > 3), cluster="site")
    assert_same(chosen.goodness_of_fit(), deleted.goodness_of_fit())


def test_least_squares_corrects_for_the_leverage_of_a_few_cases():
    rng = np.random.default_rng(2)
    data = pl.DataFrame({"y": rng.integers(2, size=400), "x": rng.lognormal(0, 1.5, 400), "case": range(400)})
    alone, clustered = (ogive.linear_probability("y ~ x", data, **each) for each in ({}, {"cluster": "case"}))
    assert "HC2" in alone.coefficients().notes[0]
    assert_same(alone.coefficients(), clustered.coefficients(), 1e-3)
    assert ogive.linear_probability("y ~ x", data, small_sample=False).coefficients()["df"][1] == 398
