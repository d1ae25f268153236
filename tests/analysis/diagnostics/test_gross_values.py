import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import ogive


def scores(rows=600, slips=None):
    """A slip at the far end of a falling risk, where it has no influence at all."""
    rng = np.random.default_rng(4)
    x = rng.normal(10, 1, rows)
    y = rng.binomial(1, expit(2 - 0.33 * x))
    for row, value in ({257: 139.26} if slips is None else slips).items():
        x[row - 1], y[row - 1] = value, 0
    return pl.DataFrame({"y": y, "x": x, "who": [f"person{row}" for row in range(rows)]})


def finding(model):
    return model.check().to_polars().filter(assumption="extreme values").row(0, named=True)


def test_a_value_without_influence_is_named_by_row():
    data = scores().with_columns(pl.when(pl.int_range(pl.len()) > 9).then("x"))
    model = ogive.fit("y ~ x", data)
    assert finding(model)["verdict"] == "caution"
    assert "row 257" in finding(model)["finding"]
    assert model.outliers()["row"][0] == 257
    assert "139.3 in row 257" in model.notes[-1]
    assert "139.3 in row 257" in ogive.describe(data).notes[0]
    assert finding(ogive.fit("y ~ x", scores(slips={})))["verdict"] == "ok"


def test_slips_do_not_mask_each_other_even_when_streamed(tmp_path):
    slips = {5: 1e12, 4000: 950.0, 11_000: 950.0, 7000: -80.0}
    scores(12_000, slips).drop("who").write_parquet(path := tmp_path / "large.parquet")
    for memory in (None, "500KB"):
        (note,) = ogive.describe(path, memory=memory).notes
        assert "rows 5, 4000 and 11000" in note
        assert "-80 in row 7000, far below" in note
        assert "rows 5, 4000 and 11000" in finding(ogive.fit("y ~ I(x > 10)", path, memory=memory))["finding"]


@pytest.mark.parametrize("outcome", [0, 1])
def test_a_report_gives_the_row_and_only_on_request_the_value(tmp_path, outcome):
    data = scores()
    data[256, "y"] = outcome
    model = ogive.fit("y ~ x", data, id="who")
    shared, own = (model.report(tmp_path / f"{each}.tex", identify=each).read_text("utf-8") for each in (False, True))
    assert "row 257" in shared
    assert not any(text in shared + model.explain() for text in ("139.2", "139.3", "person"))
    assert "139.26" in own


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.lognormal(0, 1, 500),
        lambda rng: rng.lognormal(0, 2, 500),
        lambda rng: rng.exponential(size=30),
        lambda rng: rng.poisson(0.1, 500),
        lambda rng: rng.negative_binomial(0.3, 0.1, 500),
        lambda rng: rng.lognormal(size=500) * (rng.random(500) < 0.06),
    ],
)
def test_few_honest_skewed_columns_are_suspected(draw):
    rng = np.random.default_rng(1)
    table = ogive.describe({f"x{k}": draw(rng) for k in range(150)})
    assert sum("far above" in note or "far below" in note for note in table.notes) <= 8


def test_a_large_group_at_a_high_dose_is_no_slip():
    data = {"dose": [*range(1, 21), 500], "dead": [5, 6, 4] * 6 + [7, 8, 150], "n": [20] * 20 + [200]}
    assert finding(ogive.fit("dead ~ dose", data, trials="n"))["verdict"] == "ok"


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({0: 49, 1: 61, 2: 43, 3: 14, 4: 13, 5: 13, 7: 7}, None),
        ({0: 90, 1: 60, 2: 30, 3: 12, 4: 5, 5: 2, 8: 1}, None),
        ({1: 40, 2: 60, 3: 50, 4: 30, 5: 20, 8: 4}, "8"),
        ({1: 40, 2: 60, 3: 50, 4: 30, 5: 20, 7: 2, 9: 3}, "7, 9"),
        ({1: 100, 2: 90, 7: 3}, "7"),
    ],
)
def test_a_counts_seven_or_eight_is_no_code(counts, expected):
    assert ogive.describe({"x": np.repeat(list(counts), list(counts.values()))})["suspicious"][0] == expected


@pytest.mark.parametrize(("rows", "slips", "value"), [(4000, 150, 270), (60_000, 2500, 270), (39, 2, 1400)])
def test_many_gross_values_are_found_like_one(rows, slips, value):
    rng = np.random.default_rng(3)
    x = rng.normal(26, 4, rows).round(1)
    x[rng.choice(rows, slips, replace=False)] = value + rng.integers(20, size=slips)
    data = {"y": rng.integers(2, size=rows), "x": x}
    checks = ogive.fit("y ~ x", data).check().to_dicts()
    assert next(row for row in checks if row["assumption"] == "extreme values")["verdict"] == "caution"
    assert "far above" in " ".join(ogive.describe(data).notes)
