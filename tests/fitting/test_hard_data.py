import mpmath
import numpy as np
import polars as pl
import pytest
from simulation import FAMILIES, assert_same, simulate

import ogive
from ogive.fitting.families import LINKS, Binary

EXACT = {
    "logit": lambda eta: (1 / (1 + mpmath.exp(eta)), 1 / (1 + mpmath.exp(-eta))),
    "probit": lambda eta: (mpmath.ncdf(-eta), mpmath.ncdf(eta)),
    "cloglog": lambda eta: (mpmath.exp(-mpmath.exp(eta)), -mpmath.expm1(-mpmath.exp(eta))),
    "loglog": lambda eta: (-mpmath.expm1(-mpmath.exp(-eta)), mpmath.exp(-mpmath.exp(-eta))),
}


@pytest.mark.parametrize("link", EXACT)
def test_both_tails_of_a_link_keep_their_digits(link):
    eta = np.array([-800, -37, -5, 0, 0.3, 5, 37, 800.0])
    with mpmath.workdps(50):
        exact = np.array([[float(p) for p in EXACT[link](mpmath.mpf(each))] for each in eta]).T
    assert Binary(LINKS[link], ("0", "1")).probabilities(eta[None]) == pytest.approx(exact, rel=1e-11, abs=1e-300)


@pytest.mark.parametrize("link", EXACT)
def test_a_far_out_case_on_its_own_side_changes_nothing(link):
    data = simulate().select("y", "x")
    far = pl.concat([data, pl.DataFrame({"y": [1, 0], "x": [1e5, -1e5]})])
    assert_same(ogive.fit("y ~ x", data, link=link).coefficients(), ogive.fit("y ~ x", far, link=link).coefficients())


@pytest.mark.parametrize("rows", [200, 300_000])
def test_separation_by_a_rare_level_is_named(rows):
    data = simulate(rows=rows)
    rare = (pl.col("y") == 1) & (pl.col("y").cum_sum() <= 3)
    with pytest.raises(ogive.SeparationError, match=r"(?s)3 cases with g = rare.*firth"):
        ogive.fit("y ~ x + z + g", data.with_columns(g=pl.when(rare).then(pl.lit("rare")).otherwise("g")))


@pytest.mark.parametrize("rows", [200, 100_000])
def test_separation_by_a_combination_names_only_its_terms(rows):
    data = simulate(rows=rows).with_columns(y=pl.col("x") + pl.col("z") > 4).rename({"x": "first", "z": "second"})
    with pytest.raises(ogive.SeparationError, match=r"first and second") as caught:
        ogive.fit("y ~ first + second + weight", data)
    assert "weight" not in str(caught.value)


def test_a_steep_but_finite_model_is_fitted():
    x = np.arange(2000.0)
    y = (x >= 1000).astype(int)
    y[[999, 1000]] = 1, 0
    slope = ogive.fit("y ~ x", {"y": y, "x": x}).coefficients()["estimate"][1]
    assert (x - 999.5) @ (y - ogive.probability(logit=slope * (x - 999.5))) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_redundant_column_is_null_and_the_rest_unchanged(family):
    data = simulate(family).with_columns(total=pl.col("x") + 2 * pl.col("z"))
    model = ogive.fit("y ~ x + z + total + g", data, family=family)
    table, plain = model.coefficients().to_polars(), ogive.fit("y ~ x + z + g", data, family=family)
    assert set(table.filter(pl.col("estimate").is_null())["term"]) == {"total"}
    assert table["std_error"].drop_nulls().to_numpy() == pytest.approx(plain.coefficients()["std_error"].to_numpy())
    assert_same(model.statistics(), plain.statistics())
    assert_same(model.predict(data), plain.predict(data))
    with pytest.raises(ogive.OgiveError, match="total"):
        model.predict(data.with_columns(total=0.0))


def test_high_correlation_is_not_redundancy():
    data = simulate().with_columns(twin=pl.col("x") + 1e-5 * pl.col("z"), year=2000 + pl.col("psu"))
    close = ogive.fit("y ~ x + twin + year + I(year^2)", data).statistics()
    assert_same(close, ogive.fit("y ~ x + z + poly(psu, 2)", data).statistics())


def test_prevalence_moves_only_the_intercept():
    data = simulate()
    plain, corrected = (ogive.fit("y ~ x + g", data, **each) for each in ({}, {"prevalence": 0.02}))
    shift = (corrected.coefficients()["estimate"] - plain.coefficients()["estimate"]).to_numpy()
    assert shift == pytest.approx([ogive.logit(0.02) - ogive.logit(data["y"].mean()), 0, 0, 0], abs=1e-7)


def test_trials_cbind_and_frequencies_agree(patients):
    cases = pl.concat(
        [patients.with_columns(y=1, n="events"), patients.with_columns(y=0, n=pl.col("f") - pl.col("events"))]
    )
    counted = ogive.fit("y ~ x + g", cases, frequency="n")
    for model in (
        ogive.fit("events ~ x + g", patients, trials="f"),
        ogive.fit("cbind(events, f - events) ~ x + g", patients),
    ):
        for name in ("odds_ratios", "statistics", "discrimination", "marginal_effects"):
            assert_same(getattr(model, name)(), getattr(counted, name)())


@pytest.mark.parametrize("rows", [3_000, 70_000])
def test_coded_factors_equal_their_indicator_columns(rows):
    data = simulate(rows=rows)
    coded = ogive.fit("y ~ x * g + factor(psu) + factor(count) * factor(b)", data)
    dummies = data.select("y", "x", "g", "psu", "count", "b").sort("g").to_dummies(["g", "psu", "count"])
    dense = ogive.fit("y ~ . - g_a - psu_0 - count_1 + x:(g_b + g_c) + b:(count_2 + count_3)", dummies)
    assert sorted(coded.coefficients()["std_error"]) == pytest.approx(sorted(dense.coefficients()["std_error"]))
    assert_same(coded.statistics(), dense.statistics())
