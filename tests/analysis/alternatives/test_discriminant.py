import numpy as np
import polars as pl
import pytest

import ogive

CASES = {
    "two": ("y ~ x + z + g", None),
    "three": ("k ~ x + z + v", None),
    "prior": ("k ~ x + z + v", {1: 0.2, 2: 0.3, 3: 0.5}),
}


def square(table, model):
    return table.to_polars().select(model.levels).rows()


@pytest.mark.parametrize("case", ["two", "three"])
def test_functions_equal_lda_and_manova(r, people, agrees, case):
    model, expected = ogive.discriminant(CASES[case][0], people), r["discriminant"][case]
    agrees(model.coefficients(), {name: expected[name] for name in ("estimate", "standardized", "structure")})
    agrees(model.functions(), {"eigenvalue": expected["eigenvalue"]})
    agrees(model.statistics(), {"wilks_lambda": expected["wilks_lambda"]})
    agrees(model.centroids(), {"function_1": expected["centroid"]})
    agrees(model.group_means(), {"statistic": expected["f"], **dict(zip(model.levels, expected["means"]))})
    agrees(model.equal_covariances(), {"box_m": expected["box_m"]})


@pytest.mark.parametrize("case", CASES)
def test_posteriors_and_classes_equal_lda(r, people, agrees, case):
    (formula, prior), expected = CASES[case], r["discriminant"][case]
    model, posterior = ogive.discriminant(formula, people, prior=prior), np.array(expected["posterior"])
    wanted = (posterior[:, 1] if case == "two" else posterior.ravel()).tolist()
    agrees(model.predict().to_polars().head(len(wanted)), {"estimate": wanted})
    agrees(model.predict(people.head(6)), {"estimate": wanted})
    for table in (model.confusion(), model.confusion(data=people)):
        assert square(table, model) == list(map(tuple, expected["confusion"]))
    assert square(model.confusion(cross_validated=True), model) == list(map(tuple, expected["left_out"]))


def test_two_groups_are_classified_in_one_row(r, people, agrees):
    (negative, false_positive), (_, positive) = r["discriminant"]["two"]["confusion"]
    expected = {"true_positive": positive, "false_positive": false_positive, "true_negative": negative}
    agrees(ogive.discriminant(CASES["two"][0], people).classification(), expected)


def test_fishers_functions_give_the_posteriors(people):
    model = ogive.discriminant("k ~ x + z", people, prior="equal")
    functions = model.classification_functions().to_polars().drop("term").to_numpy()
    odds = np.exp(np.r_[1, people.select("x", "z").row(0)] @ functions)
    assert model.predict()["estimate"][:3].to_numpy() == pytest.approx(odds / odds.sum())


def test_the_chi_square_tests_equal_their_closed_forms_for_one_predictor():
    data = {"g": [0] * 4 + [1] * 5, "x": [1.0, 2, 3, 6, 5, 7, 8, 11, 14]}
    model, (first, second, pooled) = ogive.discriminant("g ~ x", data), (14 / 3, 50 / 4, 64 / 7)
    assert model.statistics()["chi_square"][0] == pytest.approx(6.5 * np.log(144 / 64))
    m = 7 * np.log(pooled) - 3 * np.log(first) - 4 * np.log(second)
    assert model.equal_covariances()["statistic"][0] == pytest.approx(m * (1 - (1 / 3 + 1 / 4 - 1 / 7) / 3))


def test_counts_equal_the_expanded_data(people, expanded, same):
    counted, whole = ogive.discriminant("k ~ x + g", people, frequency="f"), ogive.discriminant("k ~ x + g", expanded)
    for name in (*whole.tables(), "statistics"):
        same(getattr(counted, name)(), getattr(whole, name)())


def test_a_large_origin_changes_nothing(people, same):
    moved = people.with_columns(pl.col("x") + 1e7)
    same(*(ogive.discriminant("k ~ x + z", each).coefficients() for each in (people, moved)))


def test_words_need_an_event_only_with_two_groups(people):
    words = people.with_columns(pl.col("y").replace_strict({0: "stayed", 1: "left"}))
    with pytest.raises(ogive.DataError, match="Say which is the event"):
        ogive.discriminant("y ~ x", words)
    found = ogive.discriminant("y ~ x", words, event="left").predict()["estimate"]
    assert found.to_list() == pytest.approx(ogive.discriminant("y ~ x", people).predict()["estimate"].to_list())
    assert ogive.discriminant("g ~ x", words, order=["c", "a", "b"]).levels == ("c", "a", "b")


def test_box_m_names_a_group_without_variance(people):
    table = ogive.discriminant("y ~ x + I(y * v)", people).equal_covariances()
    assert table["box_m"][0] is None
    assert "singular in y = 0" in table.notes[0]


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ x + I(3 * y)", {}, r"singular, because I\(3 \* y\) is constant within each group of y"),
        ("y ~ x + z + I(x - z + 1)", {}, "singular, because .* is an exact combination of x and z. Remove"),
        ("y ~ x + I(x + y)", {}, "exact combination of x within each group"),
        ("y ~ x + stratum", {"where": "stratum == 2"}, "stratum is constant. Remove"),
        ("y ~ poly(x, 5) + poly(v, 5)", {"where": "psu == 1"}, "singular: 10 cases in 2 groups can support 8"),
        ("y ~ 1", {}, "at least one predictor"),
        ("y ~ x + offset(z)", {}, "offset"),
        ("y ~ x", {"sampling_weights": "w"}, "does not apply to discriminant analysis"),
        ("k ~ x", {"event": 1}, "more than two groups"),
        ("y ~ x", {"prior": {0: 0.5}}, "adding up to 1"),
        ("y ~ x", {"prior": [0.5, 0.5]}, "adding up to 1"),
        ("y ~ x", {"prior": {0: 0.5, 2: 0.5}}, 'no level "2"'),
    ],
)
def test_what_cannot_be_analysed_is_refused(people, formula, options, message):
    with pytest.raises(ogive.OgiveError, match=message):
        ogive.discriminant(formula, people, **options)


def test_a_group_of_one_is_refused():
    with pytest.raises(ogive.DataError, match="Only one case has g = c"):
        ogive.discriminant("g ~ x", {"g": list("aabbc"), "x": [1, 2, 3, 5, 4]})


def test_box_m_gives_no_p_value_for_heavy_tails():
    rng = np.random.default_rng(1)
    data = {"group": rng.integers(3, size=300), "normal": rng.normal(size=300), "skewed": rng.lognormal(size=300)}
    assert ogive.discriminant("group ~ normal", data).equal_covariances()["p_value"][0] > 0.01
    table = ogive.discriminant("group ~ normal + skewed", data).equal_covariances()
    assert table["p_value"][0] is None
    assert "heavy tails" in table.notes[0]
