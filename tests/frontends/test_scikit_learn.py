import numpy as np
import pytest
from simulation import simulate
from sklearn import linear_model
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ogive


@pytest.mark.parametrize("family", ["binary", "multinomial"])
def test_it_equals_unpenalised_scikit_learn(family):
    data = simulate(family)
    x, y, weights = data.select("x", "z").to_numpy(), data["y"].to_numpy(), data["weight"].to_numpy()
    ours = ogive.LogisticRegression().fit(x, y, sample_weight=weights)
    theirs = linear_model.LogisticRegression(C=1e12, tol=1e-10).fit(x, y, sample_weight=weights)
    assert ours.predict_proba(x) == pytest.approx(theirs.predict_proba(x), abs=1e-5)
    assert np.array_equal(ours.predict(x), theirs.predict(x))
    assert ours.coef_.shape == theirs.coef_.shape


def test_pipelines_and_cross_validation():
    data = simulate().to_pandas()
    scaled = cross_val_score(make_pipeline(StandardScaler(), ogive.LogisticRegression()), data[["x", "z"]], data["y"])
    assert scaled == pytest.approx(
        cross_val_score(ogive.LogisticRegression("x + z"), data.drop(columns="y"), data["y"])
    )


def test_a_formula_with_text_columns_gives_the_model():
    data = simulate("ordinal")
    fitted = clone(ogive.LogisticRegression("ns(z, 2) + g", family="ordinal")).fit(data.drop("y"), data["y"])
    expected = ogive.fit("y ~ ns(z, 2) + g", data, family="ordinal")
    assert fitted.predict_proba(data.drop("y")).ravel() == pytest.approx(expected.predict()["estimate"].to_numpy())
    assert fitted.model_.statistics()["aic"].item() == pytest.approx(expected.statistics()["aic"].item())
