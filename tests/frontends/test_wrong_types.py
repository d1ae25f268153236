"""Arguments of the wrong type are refused in words, and errors survive a trip to another process."""

import pickle

import numpy as np
import pytest
from simulation import simulate

import ogive

DATA = simulate()


@pytest.fixture(scope="module")
def model():
    return ogive.fit("y ~ x + g", DATA)


@pytest.mark.parametrize(
    "call",
    [
        lambda model: model.odds_ratios(opposite="no"),
        lambda model: model.compare_auc("x"),
        lambda model: model.save(None),
        lambda model: model.report(None),
        lambda model: model.equation(None),
        lambda model: model.classification(np.array([1, 2])),
        lambda _: ogive.describe(DATA, columns=3),
        lambda _: ogive.progress(None).__enter__(),
    ],
)
def test_a_wrong_type_is_refused(model, call):
    with pytest.raises(ogive.OgiveError):
        call(model)


def test_a_switch_may_be_a_number_or_numpys(model):
    assert model.explain(ordered=1) == model.explain(ordered=np.True_) == model.explain(ordered=True)


def test_columns_may_be_a_pandas_index():
    frame = DATA.to_pandas()
    assert len(ogive.describe(frame, columns=frame.columns[:3])) == 3


def test_a_pickled_error_keeps_its_lines():
    with pytest.raises(ogive.FormulaError) as raised:
        ogive.fit("y ~ xx", DATA)
    assert "\n" in str(raised.value)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
