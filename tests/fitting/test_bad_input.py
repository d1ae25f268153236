import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from simulation import assert_same, simulate

import ogive
from ogive import DataError, FormulaError, OgiveError
from ogive.formulas.syntax.terms import read_formula

DATA = simulate(rows=200).with_columns(
    one=1,
    gone=pl.lit(None, pl.Float64),
    endless=pl.when(pl.int_range(200) == 6).then(np.inf).otherwise("x"),
    name=pl.format("person {}", pl.int_range(200)),
    verdict=pl.when(y=1).then(pl.lit("Admitted")).otherwise(pl.lit("Rejected")),
)
SLIPS = [
    ("y ~ weigth", {}, FormulaError, 'Did you mean "weight"'),
    ("y ~ lg(z)", {}, FormulaError, 'Did you mean "log'),
    ("y ~ x^2", {}, FormulaError, r"I\(x\^2\)"),
    ("y ~ (x + z", {}, FormulaError, r"\^"),
    ("y ~ __import__('os')", {}, FormulaError, "__import__"),
    ("y ~ " + "(" * 500 + "x" + ")" * 500, {}, FormulaError, "30"),
    ("y ~ log(x)", {}, DataError, "rows"),
    ("one ~ x", {}, DataError, "one"),
    ("y ~ gone", {}, DataError, "no usable rows"),
    ("y ~ endless", {}, DataError, "infinite in row 7"),
    ("y ~ name", {}, DataError, "identifier"),
    ("verdict ~ x", {}, DataError, "event="),
    ("g ~ x", {}, DataError, "(?s)ordinal.*multinomial"),
    ("y ~ x", {"frequency": "weight"}, DataError, "sampling_weights"),
    ("y ~ z", {"frequency": "x"}, DataError, "negative"),
    ("y ~ z", {"sampling_weights": "x"}, DataError, "negative"),
    ("y ~ x", {"weights": "weight"}, OgiveError, "(?s)frequency.*sampling_weights"),
    ("y ~ x", {"link": "probt"}, OgiveError, 'Did you mean "probit"'),
    ("y ~ x", {"clustr": "psu"}, OgiveError, "cluster"),
    ("y ~ g", {"reference": {"g": "d"}}, OgiveError, '"d"'),
    ("y ~ x", {"where": "x > 99"}, DataError, "no usable rows"),
    ("g ~ x", {"family": "ordinal"}, DataError, "order="),
    ("g ~ x", {"family": "ordinal", "order": ["a", "b"]}, DataError, r"\bc\b"),
    ("z ~ x", {"family": "multinomial"}, DataError, "values"),
]


@pytest.mark.parametrize(("formula", "options", "error", "words"), SLIPS, ids=lambda each: str(each)[:20])
def test_a_slip_gets_its_own_message(formula, options, error, words):
    with pytest.raises(error, match=words):
        ogive.fit(formula, DATA, **options)


PIECES = [
    *"~+-:*/^(),.`'\"01 <>=&|![]",
    "x",
    "z",
    "g",
    "log(",
    "ns(",
    "poly(",
    "cut(",
    "I(",
    "factor(",
    "c(",
    "2",
    "1e9",
]


@settings(max_examples=1500)
@given(st.text(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=12).map(lambda each: "y ~ " + "".join(each)))
def test_any_text_is_a_formula_or_a_formula_error(text):
    try:
        formula = read_formula(text, DATA.columns, "data", set())
    except FormulaError:
        return
    assert str(read_formula(str(formula), DATA.columns, "data", set())) == str(formula)


CALLS = [
    "log({})",
    "ns({}, 2)",
    "poly({}, 2)",
    "cut({}, 2)",
    "factor({})",
    "numeric({})",
    "scale({})",
    "offset({})",
    "I({} > 1)",
]
TERMS = st.recursive(
    st.sampled_from(["x", "z", "g", "b", "one", "1", "0"]),
    lambda inner: (
        st.builds(str.format, st.sampled_from(CALLS), inner)
        | st.builds("({} {} {})".format, inner, st.sampled_from("+-:*/"), inner)
    ),
    max_leaves=4,
)


@settings(max_examples=400)
@given(TERMS)
def test_any_formula_is_fitted_or_explained(terms):
    try:
        model = ogive.fit(f"y ~ {terms}", DATA)
    except OgiveError as error:
        assert len(str(error)) > 20
    else:
        assert_same(model.predict(), model.predict(DATA))


@pytest.mark.parametrize("dtype", [object, "string", "category", "string[pyarrow]"])
def test_column_types_give_the_same_fit_and_leave_the_data_alone(dtype):
    frame = DATA.to_pandas().astype({"g": dtype, "y": "boolean", "b": "Int64", "x": "Float64"})
    before = frame.copy()
    assert_same(ogive.fit("y ~ x + b + g", frame).coefficients(), ogive.fit("y ~ x + b + g", DATA).coefficients())
    pd.testing.assert_frame_equal(frame, before)


def test_statsmodels_spellings():
    data = DATA.rename({"z": "a b"})
    theirs = ogive.fit('y ~ C(count) + np.log(Q("a b")) + I(x**2)', data).coefficients()
    assert_same(theirs, ogive.fit("y ~ factor(count) + log(`a b`) + I(x^2)", data).coefficients())
    assert ogive.formula("y", ["a b", "x"]) == "y ~ `a b` + x"


@pytest.mark.parametrize("name", ["Age (years)", "age group", "pre-test", "% fat"])
def test_a_header_typed_bare_is_offered_in_backticks(name):
    with pytest.raises(FormulaError) as caught:
        ogive.fit(f"y ~ x + {name}", DATA.rename({"z": name}))
    assert f"`{name}`" in str(caught.value)


@pytest.mark.parametrize("code", [999, -9])
def test_a_likely_missing_code_is_pointed_out(code):
    data = DATA.with_columns(z=pl.when(pl.col("psu") < 2).then(code).otherwise("z"))
    assert any(f"z reaches {code}" in note for note in ogive.fit("y ~ z + g", data).notes)
    assert not any("reaches" in note for note in ogive.fit("y ~ z + g", data, missing={"z": [code]}).notes)
