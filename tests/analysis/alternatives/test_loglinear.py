import itertools

import numpy as np
import polars as pl
import pytest

import ogive

CASES = {
    "conditional": ("A + B + C + A:C + B:C", None),
    "scores": ("A + B + C + numeric(A):numeric(B)", None),
    "off_diagonal": ("A + B + C", "A != B"),
}


@pytest.fixture(scope="module")
def cells(r):
    return pl.DataFrame(r["cells"])


def counted(formula, data, **options):
    return ogive.loglinear(formula, data, frequency="n", **options)


def table_of(counts):
    counts = np.array(counts)
    return {**dict(zip("ABCD", np.indices(counts.shape).reshape(counts.ndim, -1))), "n": counts.ravel()}


@pytest.mark.parametrize("case", CASES)
def test_tables_equal_poisson_glm(r, cells, agrees, case):
    formula, where = CASES[case]
    model = ogive.loglinear(formula, cells, frequency="n", where=where)
    for name, expected in r["loglinear"][case].items():
        agrees(getattr(model, name)(), expected, rel=1e-6)


def test_cases_give_the_full_table_with_its_empty_cells(cells, same):
    cases = cells.select(pl.all().gather(pl.int_range(pl.len()).repeat_by("n").explode().drop_nulls())).drop("n")
    expected = ogive.loglinear("A*C + B*C", cells, frequency="n").statistics()
    assert expected["empty_cells"][0] > 0
    for formula in ("A*C + B*C", "~ A*C + B*C", ".^2 - A:B"):
        same(ogive.loglinear(formula, cases).statistics(), expected)
        same(ogive.loglinear(formula, cells, frequency="n").statistics(), expected)
    same(ogive.loglinear("n ~ A*C + B*C", cells, frequency="n").statistics(), expected)


def test_an_interaction_is_the_logistic_coefficient(people):
    found = ogive.loglinear("y * g", people, reference={"g": "b"}).coefficients().to_polars().tail(2)
    logistic = ogive.fit("y ~ g", people, reference={"g": "b"}).coefficients().to_polars().tail(2)
    for name in ("estimate", "std_error"):
        assert found[name].to_list() == pytest.approx(logistic[name].to_list())


def test_computed_factors_span_the_table_or_are_read_from_it(cells, people, same):
    # A parameter for each diagonal cell of a square table is the same as leaving those cells out.
    own = " + ".join(f"I(A == {level} & B == {level})" for level in range(1, 5))
    fitted = counted(f"A + B + {own}", cells).statistics()
    dropped = counted("A + B", cells, where="A != B & C > 0").statistics()
    assert (fitted["deviance"][0], fitted["df"][0]) == pytest.approx((dropped["deviance"][0], 5))
    assert dropped["df"][0] == 5
    grouped = people.with_columns(old=pl.col("x") > 50)
    same(ogive.loglinear("y + I(x > 50)", people).statistics(), ogive.loglinear("y + old", grouped).statistics())


def test_an_empty_margin_is_fitted_as_zero_and_costs_its_df():
    counts = np.array([[[5, 0], [3, 4], [6, 2]], [[2, 0], [7, 9], [1, 5]]])
    model = counted("A*C + B*C", table_of(counts))
    expected = counts.sum(1, keepdims=True) * counts.sum(0, keepdims=True) / counts.sum((0, 1))
    assert model.cells().to_polars().sort("A", "B", "C")["expected"].to_numpy() == pytest.approx(expected.ravel())
    # Independence in a 2 x 3 table at one level of C, and in a 2 x 2 table at the other.
    assert model.statistics().to_polars().select("df", "df_unadjusted").row(0) == (3, 4)
    table = model.coefficients()
    lost = [term for term, estimate in zip(table["term"], table["estimate"]) if estimate is None]
    assert lost == ["C[1]", "C[1]:B[1]", "C[1]:B[2]"]
    assert "no finite estimate" in repr(table)


def test_empty_corners_leave_no_estimate_although_every_margin_is_filled():
    model = counted("(A + B + C)^2", table_of([[[0, 3], [4, 5]], [[6, 7], [8, 0]]]))
    assert model.statistics().to_polars().select("deviance", "df", "df_unadjusted").row(0) == (0, 0, 1)
    assert model.coefficients()["estimate"].null_count() == 7


def test_a_term_keeps_its_df_when_only_it_empties_a_cell():
    tests = counted("A*B", table_of([[9, 0, 4], [3, 5, 6]])).term_tests()
    independence = counted("A + B", table_of([[9, 0, 4], [3, 5, 6]])).statistics()
    assert (tests["statistic"][2], tests["df"][2]) == pytest.approx((independence["deviance"][0], 2))


@pytest.mark.parametrize("seed", range(8))
def test_sparse_tables_agree_with_proportional_fitting(seed):
    counts = np.random.default_rng(seed).poisson(0.5, (3, 3, 2, 2))
    fitted = np.ones(counts.shape)
    for _, others in itertools.product(range(1500), itertools.combinations(range(4), 2)):
        fitted *= counts.sum(others, keepdims=True) / np.maximum(fitted.sum(others, keepdims=True), 1e-300)
    found = counted(".^2", table_of(counts)).cells()["expected"].to_numpy()
    # Proportional fitting nears a fitted count of 0 only slowly.
    assert found == pytest.approx(fitted.ravel(), abs=5e-3)


def test_huge_counts_keep_a_small_deviance_exact():
    counts = np.outer([1, 3, 7], [2, 5, 11]) * 10**10
    row = counted("A + B", table_of(counts)).statistics()
    assert (row["deviance"][0], row["pearson"][0]) == pytest.approx((0, 0), abs=1e-6)


def test_too_large_a_table_is_refused():
    data = {name: np.arange(1000) % 40 for name in "ABCD"}
    with pytest.raises(ogive.DataError, match="2,560,000 cells; the limit is 1,000,000"):
        ogive.loglinear("A + B + C + D", data)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y * gg", {}, 'Did you mean "g"'),
        ("y ~ g * k", {"frequency": "f"}, "has no outcome"),
        ("y ~ g * k", {}, 'If y counts cases, write "g . k" with frequency="y"'),
        ("y * g", {"frequency": "w"}, "fractional"),
        ("y * g", {"cluster": "psu"}, "does not apply to a loglinear model"),
        ("y + numeric(k)", {}, "Add k as a term"),
        ("0 + y * g", {}, "without an offset, 0 or -1"),
    ],
)
def test_what_cannot_be_modelled_is_refused(people, formula, options, message):
    with pytest.raises(ogive.OgiveError, match=message):
        ogive.loglinear(formula, people, **options)
