import numpy as np
import polars as pl
import pytest
from scipy import special
from simulation import FAMILIES, simulate

import ogive


@pytest.fixture(scope="module")
def model(patients):
    return ogive.fit("y ~ x + z + b + g", patients)


def rows_by(table, key):
    return {row[key]: row for row in table.to_dicts()}


def test_cases_and_collinearity_equal_r(binary_r, model, columns_equal):
    expected = binary_r["diagnostics"]
    columns_equal(model.influence(), expected["influence"])
    columns_equal(model.collinearity(), {"vif": expected["vif"]})
    columns_equal(model.independence(), {"durbin_watson": expected["durbin_watson"]})


def test_added_terms_equal_refits_in_r(binary_r, model):
    expected, rows = binary_r["diagnostics"], rows_by(model.linearity(), "term")
    assert [rows["z"]["estimate"], rows["z"]["std_error"]] == pytest.approx(expected["box_tidwell"], rel=1e-5)
    assert rows["x"]["test"] == "spline"
    assert rows_by(model.goodness_of_fit(), "test")["link"]["statistic"] == pytest.approx(
        expected["link_test"], rel=1e-5
    )


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("rows", [400, 50_000])
def test_the_spline_test_is_the_comparison_of_two_fits(family, rows):
    data = simulate(family, rows)
    straight, curved = (ogive.fit(each, data, family=family) for each in ("y ~ x + z + g", "y ~ x + ns(z, 3) + g"))
    expected = ogive.compare(straight, curved)["statistic"][1]
    assert rows_by(straight.linearity("spline"), "term")["z"]["statistic"] == pytest.approx(expected, abs=1e-4)


def test_areas_equal_proc(binary_r, patients, model, columns_equal):
    expected = binary_r["diagnostics"]
    columns_equal(model.discrimination(), dict(zip(("conf_low", "auc", "conf_high"), expected["auc"])))
    columns_equal(ogive.fit("y ~ x + z", patients).compare_auc(model), {"p_value": expected["auc_p"]})


def test_dfbetas_approximate_deleting_the_case(patients, model):
    full, without = model.coefficients(), ogive.fit(model.formula, patients[1:]).coefficients()
    moved = (full["estimate"] - without["estimate"]) / full["std_error"]
    assert model.dfbetas().to_polars().row(0)[1:] == pytest.approx(moved.to_list(), rel=0.03, abs=1e-3)


def test_groups_and_cutoffs_follow_their_definitions(patients, model):
    p, y = model.predict()["estimate"].to_numpy(), patients["y"].to_numpy()
    observed, expected = (each[np.argsort(p)].reshape(10, -1).sum(axis=1) for each in (y, p))
    statistic = ((observed - expected) ** 2 / (expected * (1 - expected / 32))).sum()
    assert rows_by(model.goodness_of_fit(), "test")["hosmer_lemeshow"]["statistic"] == pytest.approx(statistic)
    assert model.classification(0.3)["false_positive"].item() == ((p >= 0.3) & (y == 0)).sum()
    best = model.classification("youden")
    youden = max((p[y == 1] >= cut).mean() - (p[y == 0] >= cut).mean() for cut in p)
    assert (best["sensitivity"] + best["specificity"] - 1).item() == pytest.approx(youden)


def test_calibration_on_new_data_is_a_fit_on_the_logits():
    model, new = ogive.fit("y ~ x + z", simulate(rows=100)), simulate(rows=900, seed=1)
    logits = new.with_columns(eta=model.predict(new, "logit")["estimate"])
    found = model.calibration(data=new)
    assert found.slope == pytest.approx(ogive.fit("y ~ eta", logits).coefficients()["estimate"][1])
    assert found.intercept == pytest.approx(ogive.fit("y ~ offset(eta)", logits).coefficients()["estimate"][0])


def test_cases_keep_their_source_rows_and_ids(patients):
    data = patients.with_columns(pl.when(pl.col("psu") > 1).then("x"), who=pl.format("p{}", pl.int_range(pl.len()) + 1))
    table = ogive.fit("y ~ x + z", data, id="who").outliers()
    assert table["row"].min() > 10
    assert table["id"].to_list() == [f"p{row}" for row in table["row"]]


def verdicts(formula, data, ordered=False, **options):
    return rows_by(ogive.fit(formula, data, **options).check(ordered), "assumption")


@pytest.mark.parametrize("family", FAMILIES)
def test_a_right_model_has_no_problem_even_when_sorted(family):
    found = verdicts("y ~ x + z + I(z^2) + g", simulate(family, 2000).sort("y"), family=family)
    assert "problem" not in {row["verdict"] for row in found.values()}
    assert found["independence"]["verdict"] == "not tested"


def test_planted_faults_are_found_with_a_remedy():
    data, rng = simulate(rows=1500), np.random.default_rng(1)
    curved = data.with_columns(y=rng.random(1500) < special.expit(data["x"].to_numpy() ** 2 - 1))
    linearity = verdicts("y ~ x + z", curved)["linearity"]
    assert linearity["verdict"] == "problem"
    assert "ns(x, 3)" in linearity["remedy"]
    twins = data.with_columns(twin=pl.col("x") + pl.Series(rng.normal(0, 0.05, 1500)))
    assert verdicts("y ~ x + twin + z", twins)["collinearity"]["verdict"] == "problem"
    miscoded = pl.concat([data.select("y", "x"), pl.DataFrame({"y": [0], "x": [99.0]})])
    influence = verdicts("y ~ x", miscoded)["influence"]
    assert influence["verdict"] == "problem"
    assert "1501" in influence["finding"]
    assert verdicts("y ~ x", data.sort("y"), ordered=True)["independence"]["verdict"] == "problem"


def test_validation_is_seeded_and_sees_overfitting():
    rng = np.random.default_rng(0)
    noise = {"y": rng.integers(2, size=120)} | {f"x{k}": rng.normal(size=120) for k in range(10)}
    model = ogive.fit("y ~ .", noise)
    table = model.validate(40, seed=1)
    assert table.to_polars().equals(model.validate(40, seed=1).to_polars())
    assert table["optimism"][0] > 0.05
    assert table["corrected"].to_numpy() == pytest.approx((table["apparent"] - table["optimism"]).to_numpy())
