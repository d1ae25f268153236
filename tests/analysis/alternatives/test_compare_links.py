import pytest

import ogive


def test_fit_and_slopes_equal_glm(r, people):
    comparison = ogive.compare_links("y ~ x + g", people)
    rows = {row["model"]: row for row in comparison.statistics().to_dicts()}
    effects = comparison.marginal_effects()
    assert list(rows) == list(comparison.models) == ["logit", "probit", "cloglog", "loglog", "linear"]
    for link, expected in r["links"].items():
        found = rows[link] | {"slope": effects[link][0], "std_error": effects[f"{link}_std_error"][0]}
        assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-4)


def test_the_linear_model_has_its_coefficients_as_effects_and_no_likelihood(people):
    comparison, linear = ogive.compare_links("y ~ x + g", people), ogive.linear_probability("y ~ x + g", people)
    assert comparison.marginal_effects()["linear"].to_list() == pytest.approx(linear.coefficients()["estimate"][1:])
    row, own = comparison.statistics().to_dicts()[-1], linear.statistics()
    assert row["aic"] is None
    assert row["brier"] == pytest.approx(own["rmse"][0] ** 2 * (240 - 4) / 240)
    assert row["outside_unit_interval"] == own["outside_unit_interval"][0] > 0


@pytest.mark.parametrize("options", [{"sampling_weights": "w", "cluster": "psu"}, {"method": "firth"}])
def test_options_reach_every_link(people, options):
    comparison = ogive.compare_links("y ~ x + g", people, **options)
    alone = ogive.fit("y ~ x + g", people, link="loglog", **options).coefficients()
    assert comparison.coefficients()["loglog_std_error"].to_list() == pytest.approx(alone["std_error"].to_list())
    assert "AIC" not in repr(comparison)


def test_choosing_a_link_is_refused(people):
    with pytest.raises(ogive.UnsupportedError, match="link= does not apply"):
        ogive.compare_links("y ~ x", people, link="probit")
