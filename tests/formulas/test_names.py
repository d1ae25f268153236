"""A column may be named in another letter case, and may have any name."""

import dask.dataframe as dd
import polars as pl
import pytest
from simulation import assert_same, simulate

import ogive

DATA = simulate().with_row_index("person")
SHOUTED = DATA.rename(lambda name: f" {name.upper()} ")
NAMES = ("term", "variable", "comparison")
DESIGN = {"sampling_weights": "weight", "cluster": "psu", "strata": "stratum", "id": "person"}


@pytest.mark.parametrize(
    "options",
    [
        DESIGN,
        {"frequency": "count", "where": "z > 2 & G != 'c' | b == 1"},
        {"reference": {"g": "b", "y": 1}, "labels": {"x": "Dose"}},
        {"missing": {"b": [0]}, "where": "!is.na(b)"},
    ],
    ids=str,
)
def test_the_options_of_a_fit(options):
    found, expected = ogive.fit("y ~ x * g + X", SHOUTED, **options), ogive.fit("y ~ x * g", DATA, **options)
    assert_same(found.coefficients(), expected.coefficients(), ignore=NAMES)
    assert_same(found.predict(DATA), expected.predict(SHOUTED))
    assert_same(found.discrimination(DATA), expected.discrimination(SHOUTED))


def test_a_dot_leaves_out_what_the_options_name():
    assert ogive.fit("Y ~ . - Z", DATA.select("y", "x", "z", "psu"), cluster="PSU").formula == "y ~ x"


@pytest.mark.parametrize(
    "call",
    [
        lambda model, x, g: model.odds_ratios(per={x: 2}),
        lambda model, x, g: model.odds_ratios(g, at={x: [0, 1]}),
        lambda model, x, g: model.adjusted_predictions([x, g]),
        lambda model, x, g: model.marginal_effects(by=g, predictors=x, per={x: "sd"}),
        lambda model, x, g: model.hypothesis(f"{g}[b] = 2 * {x}:{g}[c]").joint,
        lambda model, x, g: model.explain(labels={x: "dose"}, per={x: 2}),
        lambda model, x, g: model.plot("effect", x, by=g, at={x: [0, 1]}).axes[0].get_xlim(),
        lambda model, x, g: model.plot("linearity", x).axes[0].get_xlabel(),
        lambda model, x, g: ogive.stepwise(f"y ~ {x} + b", DATA, force=[x]).formula,
        lambda model, x, g: ogive.blocks([f"y ~ {x}", g], DATA).side_by_side(per={x: 2}),
        lambda model, x, g: ogive.crosstab("y ~ b", DATA, by=g).strata(),
        lambda model, x, g: ogive.describe(DATA, g, columns=[x], labels={x: "Dose"}, where=f"{x} > 0"),
        lambda model, x, g: ogive.loglinear(f"y * {g}", DATA, reference={g: "b"}),
        lambda model, x, g: ogive.discriminant(f"y ~ {x}", DATA, where=f'{g} != "a"'),
        lambda model, x, g: ogive.linear_probability(f"y ~ {g}", DATA, reference={g: "c"}),
        lambda model, x, g: ogive.from_coefficients({"const": 0, "g[b]": 1}, reference={g: "a"}).predict({g: ["a"]}),
    ],
)
def test_everything_else_that_names_a_column(call):
    model = ogive.fit("y ~ x * g", DATA)
    assert str(call(model, "X", "G")) == str(call(model, "x", "g"))


def test_an_exact_match_wins_and_an_ambiguous_one_is_refused():
    data = DATA.rename({"x": "Dose", "z": "DOSE"})
    assert_same(ogive.fit("y ~ DOSE", data).coefficients(), ogive.fit("y ~ z", DATA).coefficients(), ignore=NAMES)
    with pytest.raises(ogive.DataError, match=r'ambiguous.*"Dose" or "DOSE"'):
        ogive.fit("y ~ dose", data)
    with pytest.raises(ogive.DataError, match="ambiguous"):
        ogive.fit("y ~ dose", DATA.rename({"x": "dose"})).predict(data)
    with pytest.raises(ogive.DataError, match='both stand for "Dose"'):
        ogive.fit("y ~ Dose + DOSE", data).predict(data.drop("DOSE"))


def test_new_data_keeps_its_labels_and_codes_under_another_name(tmp_path):
    model = ogive.fit("y ~ x + g", DATA, missing={"x": [-99]})
    (tmp_path / "new.csv").write_text("X,G\n-99,a\n1,b\n")
    assert model.predict(tmp_path / "new.csv")["estimate"].is_null().to_list() == [True, False]


PATTERNS = {name: "*" if name == "g" else f"^{name}.*$" for name in DATA.columns}


@pytest.mark.parametrize("source", ["memory", "streamed", "dask"])
def test_names_that_polars_takes_for_patterns(source):
    data = pl.DataFrame({PATTERNS[name]: DATA[name] for name in DATA.columns})
    data = dd.from_pandas(data.to_pandas(), npartitions=2) if source == "dask" else data
    size = {"memory": "10kB"} if source == "streamed" else {}
    named = {role: PATTERNS[name] for role, name in DESIGN.items()}
    found = ogive.fit("`^y.*$` ~ `^x.*$` * `*`", data, where="`^z.*$` > 2", **named, **size)
    expected = ogive.fit("y ~ x * g", DATA, where="z > 2", **DESIGN)
    assert_same(found.predict(data), expected.predict(DATA))
    assert_same(found.marginal_effects(), expected.marginal_effects(), ignore=NAMES)
    assert_same(ogive.describe(data, "*", **size), ogive.describe(DATA, "g"), ignore=NAMES)
    assert found.adjusted_predictions(["*", "^x.*$"])["*"].to_list() == [*"aaabbbccc"]
