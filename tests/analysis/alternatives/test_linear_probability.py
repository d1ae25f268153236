import numpy as np
import polars as pl
import pytest

import ogive

FORMULA = "y ~ x * g + z"


@pytest.mark.parametrize("name", ["coefficients", "term_tests", "statistics"])
def test_tables_equal_lm_with_hc1(r, people, agrees, name):
    agrees(getattr(ogive.linear_probability(FORMULA, people), name)(), r["linear"][name])


def test_effects_and_predictions_equal_r(r, people, agrees):
    model = ogive.linear_probability(FORMULA, people)
    agrees(model.marginal_effects().to_polars().head(1), r["linear"]["slope"], rel=1e-4)
    agrees(model.predict().to_polars().head(6), r["linear"]["predict"])
    agrees(model.predict(people.head(6)), r["linear"]["predict"])


def test_a_design_equals_svyglm(r, people, agrees):
    model = ogive.linear_probability(FORMULA, people, sampling_weights="w", cluster="psu", strata="stratum")
    agrees(model.coefficients(), r["linear"]["design"])
    assert model.statistics()["df_denominator"][0] == 20 - 6 + 1


def test_an_offset_without_an_intercept_equals_lm(r, people, agrees):
    agrees(ogive.linear_probability("y ~ 0 + x + offset(0.1 * z)", people).coefficients(), r["linear"]["through_zero"])


def test_counts_equal_the_expanded_data(people, expanded, same):
    whole = ogive.linear_probability(FORMULA, expanded)
    grouped = people.with_columns(events=pl.col("y") * pl.col("f"))
    for model in (
        ogive.linear_probability(FORMULA, people, frequency="f"),
        ogive.linear_probability("events ~ x * g + z", grouped, trials="f"),
    ):
        for name, table in model.tables().items():
            same(table, whole.tables()[name])


def test_a_subset_equals_the_filtered_data_with_or_without_robust(people, same):
    expected = ogive.linear_probability(FORMULA, people.filter(pl.col("v") > 0)).coefficients()
    for robust in (False, True):
        same(ogive.linear_probability(FORMULA, people, where="v > 0", robust=robust).coefficients(), expected)


def test_the_other_event_turns_the_slopes(people):
    one, other = (ogive.linear_probability("y ~ x", people, event=event).coefficients() for event in (1, 0))
    assert (one["estimate"] + other["estimate"]).to_list() == pytest.approx([1, 0])


def test_separated_groups_fit_and_their_rates_are_not_impossible():
    model = ogive.linear_probability("y ~ g", {"y": [0, 0, 0, 1, 0, 1, 1, 1, 1], "g": list("aaabbbccc")})
    assert model.coefficients()["estimate"].to_list() == pytest.approx([0, 2 / 3, 1])
    assert model.statistics()["outside_unit_interval"][0] == 0


def test_a_redundant_column_is_null_and_costs_no_df(people, agrees):
    table = ogive.linear_probability("y ~ x + I(2 * x)", people).coefficients()
    plain = ogive.linear_probability("y ~ x", people).coefficients()
    agrees(table, {"std_error": [*plain["std_error"], None]})
    assert "exact combination" in repr(table)


def test_a_large_sample_equals_plain_least_squares():
    rng = np.random.default_rng(1)
    x = rng.normal(2000, 10, 60_000)
    y = (rng.random(len(x)) < 0.02 + 0.001 * (x - 2000)).astype(int)
    table = ogive.linear_probability("y ~ x", {"x": x, "y": y}).coefficients()
    assert table["estimate"].to_numpy() == pytest.approx(np.polyfit(x, y, 1)[::-1], rel=1e-9)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ x", {"link": "probit"}, "link= does not apply to a linear probability model"),
        ("y ~ x", {"prevalence": 0.1}, "prevalence= does not apply"),
        ("y ~ x", {"weights": "w"}, "sampling_weights"),
        ("k ~ x", {}, r"needs a binary outcome, but k has 3 values.*I\(k == 3\)"),
        ("y ~ I(1 - y)", {}, "reproduce y exactly"),
    ],
)
def test_what_cannot_be_fitted_is_refused(people, formula, options, message):
    with pytest.raises(ogive.OgiveError, match=message):
        ogive.linear_probability(formula, people, **options)


@pytest.mark.parametrize("analysis", ["linear_probability", "discriminant", "compare_links", "loglinear"])
def test_results_show_labels_as_text_and_spare_their_input(people, tmp_path, analysis):
    people.write_csv(path := tmp_path / "people.csv")
    formula = "y * g" if analysis == "loglinear" else "y ~ x + g"
    result = getattr(ogive, analysis)(formula, path, labels={"y": "<b>Ill</b>"})
    assert "<b>Ill</b>" in repr(result)
    assert "<b>Ill" not in result._repr_html_()
    for table in result.tables().values():
        assert table.title in repr(result)
        with pytest.raises(ogive.OgiveError):
            table.save(path)
