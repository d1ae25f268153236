"""Firth's multinomial fit beside a far-out case is the same whichever level is the base."""

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import ogive
from ogive.fitting.solver import base_level, constrained


def fit(seed, far, formula="o ~ x + z", **options):
    random = np.random.default_rng(seed)
    x, z = random.lognormal(size=600), random.normal(size=600)
    outcome = np.digitize(0.3 * x + 0.5 * z + random.logistic(size=600), [0, 1.5])
    x[0], outcome[0] = far or x[0], 1
    return ogive.fit(formula, {"o": outcome, "x": x, "z": z}, family="multinomial", method="firth", **options)


@pytest.mark.parametrize(("seed", "far"), [(1, 999_999), (2, 9_999_999), (3, 99_999_999)])
def test_a_far_case_gives_the_same_slope_against_either_level(seed, far):
    slope = fit(seed, far).coefficients("profile").data.row(1, named=True)
    opposite = fit(seed, far, reference={"o": 1}).coefficients("profile").data.row(1, named=True)
    for own, other in [("estimate", "estimate"), ("conf_low", "conf_high"), ("conf_high", "conf_low")]:
        assert slope[own] == pytest.approx(-opposite[other], rel=1e-4)


def test_searching_in_another_base_changes_no_table(monkeypatch):
    def tables():
        model = fit(0, 15, "o ~ x + z + I(2 * z)")
        inference = model.coefficients("profile"), model.term_tests(), model.term_tests(test="score")
        return [*inference, model.linearity(), model.goodness_of_fit(), model.influence(), model.check()]

    expected = tables()
    monkeypatch.setattr(base_level, "_FAR_OUT", 0)
    assert fit(0, 15)._equation.maximum.rebased is not None
    for table, other in zip(tables(), expected):
        assert_frame_equal(table.data, other.data, rel_tol=1e-4, abs_tol=1e-6)


def test_a_limit_that_takes_too_long_is_blank_and_explained(monkeypatch):
    monkeypatch.setattr(constrained, "_MOST_EVALUATIONS", 1)
    table = fit(0, None).coefficients("profile")
    assert table["conf_low"].is_null().all()
    assert "did not converge" in " ".join(table.notes)
