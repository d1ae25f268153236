import json
from pathlib import Path

import polars as pl
import pytest

import ogive

FORMULAS = list(json.loads((Path(__file__).parents[1] / "reference" / "binary.json").read_text("utf-8"))["coding"])
WHOLE = {"sampling_weights": "w", "cluster": "psu", "strata": "stratum"}
DESIGNS = {
    "weights": {"sampling_weights": "w"},
    "robust": {"robust": True},
    "cluster": {"cluster": "psu", "small_sample": False},
    "strata": {"sampling_weights": "w", "strata": "stratum"},
    "whole": WHOLE,
    "probit": WHOLE | {"link": "probit"},
    "subgroup": WHOLE | {"where": "psu > 3 & h == 'u'"},
    "center": WHOLE | {"strata": "lonely", "single_cluster": "center"},
    "certainty": WHOLE | {"strata": "lonely", "single_cluster": "certainty"},
}


@pytest.mark.parametrize("formula", FORMULAS)
def test_formulas_are_coded_as_in_r(binary_r, patients, fit_equals, formula):
    fit_equals(ogive.fit(formula, patients), binary_r["coding"][formula])


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "loglog"])
def test_links(binary_r, patients, fit_equals, columns_equal, link):
    model, expected = ogive.fit("y ~ x + z + g", patients, link=link), binary_r["links"][link]
    fit_equals(model, expected["fit"])
    columns_equal(model.coefficients("profile"), expected["limits"])
    columns_equal(model.influence(), {"leverage": expected["leverage"]})


@pytest.mark.parametrize("test", ["lr", "wald"])
@pytest.mark.parametrize("type", [2, 3])
def test_term_tests_equal_car(binary_r, patients, columns_equal, test, type):
    table = ogive.fit("y ~ x * h + z + g * h", patients).term_tests(test, type)
    columns_equal(table, {"statistic": binary_r["tests"][f"{test}_{type}"]})


def test_score_tests_and_hypotheses(binary_r, patients, columns_equal):
    model = ogive.fit("y ~ x + z + b + g", patients)
    columns_equal(model.term_tests("score"), {"statistic": binary_r["tests"]["score"]})
    joint = model.hypothesis("g[b] = g[c]", "x = 2 * z + 0.1").joint
    columns_equal(joint, {"statistic": binary_r["tests"]["hypothesis"], "df": 2})


def test_firth_and_flic_equal_logistf_under_separation(binary_r, patients, columns_equal):
    expected = binary_r["firth"]
    data = patients.head(60).with_columns(y=pl.Series(expected["y"]))
    with pytest.raises(ogive.SeparationError, match="g = c"):
        ogive.fit("y ~ x + g", data)
    columns_equal(ogive.fit("y ~ x + g", data, method="firth").coefficients("profile"), expected["fit"])
    flic = ogive.fit("y ~ x + g", data, method="flic")
    columns_equal(flic.coefficients(), {"estimate": expected["flic"]})
    assert flic.predict()["estimate"].mean() == pytest.approx(data["y"].mean())


@pytest.mark.parametrize("design", DESIGNS)
def test_designs_equal_svyglm(binary_r, patients, fit_equals, design):
    fit_equals(ogive.fit("y ~ x + z + g", patients, **DESIGNS[design]), binary_r["designs"][design])


def test_a_design_refuses_likelihood_methods_and_lonely_clusters(patients):
    model = ogive.fit("y ~ x + g", patients, **WHOLE)
    assert model.statistics()["aic"].to_list() == [None]
    with pytest.raises(ogive.UnsupportedError, match="likelihood"):
        model.term_tests("lr")
    with pytest.raises(ogive.DataError, match="single_cluster"):
        ogive.fit("y ~ x", patients, cluster="psu", strata="lonely")
