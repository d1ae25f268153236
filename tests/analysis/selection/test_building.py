import polars as pl
import pytest
from simulation import FAMILIES, assert_same, simulate

import ogive

LARGEST = "y ~ x * h + z + b + g + noise + noise:g"


def terms(names):
    return {frozenset(name.split(":")) for name in names}


@pytest.mark.parametrize(
    ("case", "direction", "criterion"),
    [("aic", "backward", "aic"), ("bic", "backward", "bic"), ("forward", "forward", "aic")],
)
def test_selection_equals_step(binary_r, patients, case, direction, criterion):
    model = ogive.stepwise(LARGEST, patients, direction, criterion)
    assert terms(model.term_tests()["term"]) == terms(binary_r["selection"][case])


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("direction", ["backward", "forward", "both"])
def test_a_selected_model_is_the_fit_of_its_formula(family, direction):
    data = simulate(family, 800)
    model = ogive.stepwise("y ~ x + z + g + weight + count", data, direction, force=["count"], family=family)
    assert {"x", "z", "g", "count"} <= set(model.term_tests()["term"])
    assert_same(model.coefficients(), ogive.fit(model.formula, data, family=family).coefficients())
    assert "selection" in " ".join(model.coefficients().notes)


@pytest.mark.parametrize("family", FAMILIES)
def test_blocks_use_the_last_sample(family):
    data = simulate(family).with_columns(pl.when(pl.col("psu") > 5).then("z"))
    table = ogive.blocks(["y ~ x", "z + g", "x:g"], data, family=family)
    fits = [ogive.fit(each, data.drop_nulls(), family=family) for each in ("y ~ x", "y ~ x + z + g", "y ~ x * g + z")]
    deviances = pl.Series(
        [fits[0].statistics()["null_deviance"][0], *(each.statistics()["deviance"][0] for each in fits)]
    )
    assert table["statistic"].to_list() == pytest.approx((-deviances.diff())[1:].to_list())
    with pytest.raises(ogive.DataError, match="blocks"):
        ogive.compare(ogive.fit("y ~ x", data, family=family), table.models[1])


def test_models_that_are_not_nested_get_no_test(patients):
    table = ogive.compare(ogive.fit("y ~ x", patients), ogive.fit("y ~ z + g", patients))
    assert table["p_value"].is_null().to_list() == [False, True]


def test_firth_comparisons_use_the_larger_penalty(patients):
    table = ogive.blocks(["y ~ x", "g"], patients.head(60), method="firth")
    assert table["statistic"][1] == pytest.approx(table.models[1].term_tests()["statistic"][1])
