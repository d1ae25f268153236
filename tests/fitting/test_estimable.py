"""What can be estimated and tested is, and what is said about the rest is true."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import ogive

R = json.loads((Path(__file__).parents[1] / "reference" / "peaks.json").read_text("utf-8"))
DATA = pl.DataFrame(R["data"], strict=False)


@pytest.mark.parametrize("terms", R["type_3"])
def test_type_3_tests_equal_cars_under_sum_contrasts(terms, columns_equal):
    expected = R["type_3"][terms]
    for reference in ({}, {"a": "r"}):
        model = ogive.fit(f"y ~ {terms}", DATA, reference=reference)
        for test in ("lr", "wald"):
            columns_equal(model.term_tests(test, 3), {"statistic": expected[test], "df": expected["df"]})


@pytest.mark.parametrize("test", ["lr", "wald"])
def test_a_redundant_column_leaves_other_type_3_tests_alone(test):
    table = ogive.fit("y ~ a * b + z + I(2 * z)", DATA).term_tests(test, 3)
    assert table["df"].to_list() == [2, 1, 0, 0, 2]
    assert table["statistic"].drop_nulls().to_list() == pytest.approx(
        np.delete(R["type_3"]["a * b + z"][test], 2), 1e-5
    )


def test_a_type_3_test_covers_what_other_terms_do_not_hold():
    data = DATA.with_columns(is_q=(pl.col("a") == "q").cast(float))
    first, second = (ogive.fit(f"y ~ {terms}", data).term_tests(type=3) for terms in ("a * b + is_q", "is_q + a * b"))
    assert first["df"].to_list() == [1, 1, 0, 2]
    assert first["statistic"][0] == pytest.approx(second["statistic"][1])


def test_no_type_3_test_averages_over_an_empty_cell():
    with pytest.raises(ogive.UnsupportedError, match="averages over cells"):
        ogive.fit("y ~ a * b", DATA, where="a != 'p' | b != 'u'").term_tests(type=3)


@pytest.mark.parametrize("family", ["ordinal", "multinomial"])
def test_a_category_with_one_case_is_fitted_and_pointed_out(family, columns_equal):
    model = ogive.fit("grade ~ x", DATA, family=family)
    columns_equal(model.coefficients(), {"estimate": R[family]}, 1e-4)
    assert "Only one case has grade = 1" in " ".join(model.summary().notes)


@pytest.mark.parametrize(
    ("outcomes", "family", "words"),
    [
        (
            "000012121212",
            "multinomial",
            r"perfectly for 4 of the 12 cases \(with y = 0\), and rules out .* 8 more.*quasi",
        ),
        ("010101232323", "multinomial", r"^x rules out a category of y for 12 of the 12 cases. This is quasi"),
        ("000011112222", "multinomial", r"perfectly for 12 of the 12 cases. This is complete"),
        ("000011112222", "ordinal", r"perfectly for 12 of the 12 cases. This is complete"),
        ("010101010102", "multinomial", r"perfectly for 1 of the 12 .* Only one case has y = 2"),
    ],
)
def test_separation_counts_only_the_cases_that_are_certain(outcomes, family, words):
    with pytest.raises(ogive.SeparationError, match=words):
        ogive.fit("y ~ x", {"y": list(map(int, outcomes)), "x": list(range(12))}, family=family)


def test_tied_cases_of_an_ordinal_outcome_are_not_called_certain():
    with pytest.raises(
        ogive.SeparationError, match=r"perfectly for 4 of the 6 cases.*neighbouring category of y for 1 more"
    ):
        ogive.fit("y ~ x", {"y": [0, 0, 1, 1, 2, 2], "x": [1, 2, 2, 3, 4, 5]}, family="ordinal")


@pytest.mark.parametrize("method", ["firth", "flic"])
def test_the_statistics_of_a_penalised_fit_agree_with_each_other(method):
    rng = np.random.default_rng(0)
    samples = [{"y": [0, 1, 0, 1, 0], "x": [1, 2, 3, 4, 5]}, {"y": [1] + [0] * 999, "x": [1] + [0] * 999}]
    samples += [{"y": [1, 1] + [0] * 28, "x": rng.lognormal(size=30)} for _ in range(20)]
    for data in samples:
        (row,) = ogive.fit("y ~ x", data, method=method).statistics().to_dicts()
        assert row["null_deviance"] - row["deviance"] == pytest.approx(row["chi_square"], abs=1e-9)
        assert row["r2_mcfadden"] == pytest.approx(1 - row["deviance"] / row["null_deviance"], abs=1e-9)
        assert 0 <= row["r2_cox_snell"] <= row["r2_nagelkerke"] < 1
        assert row["r2_tjur"] is None or row["r2_tjur"] >= 0


@pytest.mark.parametrize(("outcome", "family"), [("y", "binary"), ("grade", "ordinal"), ("grade", "multinomial")])
def test_a_huge_offset_only_shifts_a_coefficient(outcome, family):
    plain, shifted = (
        ogive.fit(f"{outcome} ~ x + offset(z + {size} * x)", DATA, family=family).coefficients()
        for size in (0, 1000000)
    )
    expected = plain["estimate"] - 1e6 * (plain["term"] == "x").cast(float)
    assert shifted["estimate"].to_list() == pytest.approx(expected.to_list(), abs=1e-5)
    assert shifted["std_error"].to_list() == pytest.approx(plain["std_error"].to_list(), 1e-5)


def test_firths_estimate_is_brglm2s_beside_a_false_peak(columns_equal):
    columns_equal(ogive.fit("y ~ x", R["skewed"], method="firth").coefficients(), {"estimate": R["firth"]})
    assert ogive.fit("y ~ x", R["skewed"], method="flic").coefficients()["estimate"][1] == pytest.approx(R["firth"][1])
