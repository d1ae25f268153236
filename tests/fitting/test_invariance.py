"""Changes to the data, or to how it is worked through, that must change no result."""

import numpy as np
import polars as pl
import pytest
from simulation import FAMILIES, assert_same, simulate

import ogive
from ogive.fitting.sample import partition

FORMULA = "y ~ x * g + z"
pytestmark = pytest.mark.parametrize("family", FAMILIES)


def assert_alike(first, second, tolerance=1e-6):
    for name in ("coefficients", "odds_ratios", "term_tests", "statistics", "marginal_effects", "discrimination"):
        assert_same(getattr(first, name)(), getattr(second, name)(), tolerance, ignore=["excluded"])
    for name in ("collinearity", "linearity", "confusion", "hosmer_lemeshow"):
        assert_same(getattr(first, name)(), getattr(second, name)(), 10 * tolerance)


@pytest.mark.parametrize("rows", [300, 60_000])
@pytest.mark.parametrize("key", ["y", "g"])
def test_row_order(family, rows, key):
    data = simulate(family, rows, seed=1)
    assert_alike(ogive.fit(FORMULA, data, family=family), ogive.fit(FORMULA, data.sort(key), family=family), 1e-5)


@pytest.mark.parametrize(("shift", "scale"), [(0, 1e-9), (0, 1e12), (2000, 1), (1e9, 1e3)])
@pytest.mark.parametrize("method", ["ml", "firth"])
def test_units(family, shift, scale, method):
    if (family, method) == ("ordinal", "firth"):
        with pytest.raises(ogive.UnsupportedError):
            ogive.fit(FORMULA, simulate(family), family=family, method=method)
        return
    data = simulate(family, seed=2)
    moved = data.with_columns(z=shift + scale * pl.col("z"))
    first, second = (ogive.fit(FORMULA, each, family=family, method=method) for each in (data, moved))
    assert_same(first.term_tests(), second.term_tests())
    assert_same(first.term_tests("wald"), second.term_tests("wald"))
    assert_same(first.odds_ratios(per={"z": 1}), second.odds_ratios(per={"z": scale}), 1e-5, ignore=["comparison"])


@pytest.mark.parametrize("factor", [1e-6, 1e9])
def test_the_scale_of_sampling_weights(family, factor):
    data = simulate(family, seed=3)
    scaled = data.with_columns(pl.col("weight") * factor)
    first, second = (ogive.fit(FORMULA, each, family=family, sampling_weights="weight") for each in (data, scaled))
    assert_alike(first, second)


def test_term_order(family):
    data = simulate(family, seed=4)
    first, second = (
        ogive.fit(formula, data, family=family).odds_ratios().to_polars().sort("odds_ratio")
        for formula in ("y ~ x + z + g", "y ~ g + z + x")
    )
    assert first["term"].equals(second["term"])
    assert first["conf_low"].to_numpy() == pytest.approx(second["conf_low"].to_numpy())


def test_outcome_spelling(family):
    data = simulate(family, seed=5)
    words = ["No", "Yes"] if family == "binary" else ["none", "mild", "bad", "awful"][: data["y"].n_unique()]
    spelled = data.with_columns(y=pl.Series(words).gather(data["y"]))
    options = {"binary": {}, "multinomial": {"reference": {"y": "none"}}, "ordinal": {"order": words}}[family]
    first, second = ogive.fit(FORMULA, data, family=family), ogive.fit(FORMULA, spelled, family=family, **options)
    assert sorted(first.coefficients()["estimate"]) == pytest.approx(sorted(second.coefficients()["estimate"]))


def test_block_size(family, monkeypatch):
    data = simulate(family, 900, seed=6)
    whole = ogive.fit(FORMULA, data, family=family)
    monkeypatch.setattr(partition, "BLOCK_ROWS", (70, 70))
    assert_alike(whole, ogive.fit(FORMULA, data, family=family))


def test_thread_count_changes_no_digit(family, monkeypatch):
    data, tables = simulate(family, 80_000, seed=7), []
    for threads in ("1", "3"):
        monkeypatch.setenv("OGIVE_THREADS", threads)
        tables.append(ogive.fit(FORMULA, data, family=family).coefficients().to_polars())
    assert tables[0].equals(tables[1])


def test_grouped_against_expanded(family):
    data = simulate(family, seed=8)
    rows = np.repeat(np.arange(data.height), data["count"])
    formula = "y ~ x * g + ns(z, 3)"
    grouped, expanded = (
        ogive.fit(formula, data, family=family, frequency="count"),
        ogive.fit(formula, data[rows], family=family),
    )
    assert_alike(grouped, expanded)
    assert grouped.influence()["leverage"].to_numpy()[rows] == pytest.approx(
        expanded.influence()["leverage"].to_numpy()
    )


def test_merging_identical_rows(family):
    data = simulate(family, 40_000, seed=9).with_columns(
        pl.col("x").round(0).clip(-2, 2), pl.col("z").round(0).clip(2, 6)
    )
    counted = data.group_by("y", "x", "z", "g").len()
    assert_alike(ogive.fit(FORMULA, data, family=family), ogive.fit(FORMULA, counted, family=family, frequency="len"))


def test_deleting_incomplete_rows_first(family):
    number = pl.int_range(pl.len())
    data = simulate(family, seed=10).with_columns(
        pl.when(number % 11 > 0).then("x").otherwise(float("nan")), pl.when(number % 13 > 0).then("g")
    )
    complete = data.fill_nan(None).drop_nulls()
    gappy = ogive.fit(FORMULA, data, family=family)
    assert gappy.statistics()["excluded"].item() == data.height - complete.height
    assert_alike(gappy, ogive.fit(FORMULA, complete, family=family))


@pytest.mark.parametrize("interval", ["wald", "profile"])
def test_an_interval_excludes_zero_exactly_when_p_is_below_its_level(family, interval):
    model = ogive.fit(FORMULA, simulate(family, 120, seed=11), family=family)
    for row, p in enumerate(model.coefficients(interval)["p_value"]):
        for alpha in (p * 0.999, p * 1.001) if 1e-6 < p < 0.99 else ():
            table = model.coefficients(interval, 1 - alpha)
            assert (table["conf_low"][row] * table["conf_high"][row] > 0) == (p < alpha)
