from pathlib import Path

import numpy as np
import polars as pl
import pytest
from simulation import FAMILIES, simulate

import ogive
from ogive.frontends.cli import main

NEW = pl.DataFrame({"x": [0.0, 3.5, 99.0, None, 0.0], "z": [4.0, 4.0, 4.0, 4.0, -99.0], "g": ["a"] * 5})


@pytest.mark.parametrize("family", FAMILIES)
def test_far_rows_are_flagged_by_fitted_and_loaded_models(family, tmp_path):
    model = ogive.fit("y ~ x + z + g", simulate(family), family=family)
    model.save(tmp_path / "model.json")
    for each in (model, ogive.load(tmp_path / "model.json")):
        table = each.predict(NEW)
        assert table.to_polars().filter("extrapolation")["row"].unique().sort().to_list() == [3, 5]
        assert "in rows 3 and 5, x or z is far outside" in " ".join(table.notes)
        assert "extrapolation" not in each.predict(NEW[:2])


def test_a_model_of_version_1_flags_them_too():
    model = ogive.load(Path(__file__).parents[2] / "output" / "saved" / "version_1" / "binary.json")
    new = simulate(rows=3).with_columns(x=pl.Series([0.0, 500.0, 0.0]))
    assert model.predict(new)["extrapolation"].to_list() == [False, True, False]


def test_the_command_line_counts_them_across_parts(tmp_path, capsys):
    ogive.fit("y ~ x", simulate()).save(model := tmp_path / "model.json")
    pl.DataFrame({"x": np.where(np.arange(60_000) % 8000 == 7999, 50.0, 0.5)}).write_csv(new := tmp_path / "new.csv")
    main(["predict", str(model), str(new), "-o", str(tmp_path / "out.csv"), "--memory", "500KB"])
    assert "rows 8000, 16000, 24000, 32000, 40000 and 2 more, x is far" in " ".join(capsys.readouterr().err.split())
    assert pl.read_csv(tmp_path / "out.csv").width == 5


def test_a_streamed_table_is_flagged(tmp_path):
    simulate(rows=30_000).with_columns(
        x=pl.when(pl.int_range(pl.len()) == 29_000).then(1e4).otherwise("x")
    ).write_parquet(new := tmp_path / "new.parquet")
    table = ogive.fit("y ~ x", simulate(), memory="500KB").predict(new)
    assert table["extrapolation"].arg_true().to_list() == [29_000]
    assert "row 29001" in table.notes[-1]


def test_a_measurement_in_a_much_smaller_unit_is_far():
    rng = np.random.default_rng(4)
    model = ogive.fit(
        "y ~ log(glucose)", {"y": rng.integers(2, size=500), "glucose": 40 + rng.lognormal(3.5, 0.6, 500)}
    )
    assert model.predict({"glucose": [80, 35, 4.4]})["extrapolation"].to_list() == [False, False, True]
