"""New data is scored on the model's scale of percentages."""

from pathlib import Path

import numpy as np
import pytest

import ogive

SPELLINGS = {"signed": "{}%".format, "points": str, "fractions": lambda points: str(points / 100)}


def written(path, spelling, points):
    outcomes = np.random.default_rng(1).random(len(points)) < np.divide(points, 100)
    path.write_text(
        "y,rate\n" + "".join(f"{y:d},{SPELLINGS[spelling](x)}\n" for y, x in zip(outcomes.tolist(), points))
    )
    return path


@pytest.mark.parametrize("rows", [[47], list(range(20, 70))], ids=["one", "many"])
@pytest.mark.parametrize("lowest", [0, 5])
@pytest.mark.parametrize(
    ("fitted", "new"),
    [
        ("signed", "signed"),
        ("signed", "points"),
        ("signed", "fractions"),
        ("points", "signed"),
        ("fractions", "signed"),
    ],
)
def test_either_spelling_gives_the_same_risk(tmp_path, fitted, new, lowest, rows):
    ogive.fit("y ~ rate", written(tmp_path / "d.csv", fitted, list(range(lowest, 96)))).save(tmp_path / "model.json")
    model = ogive.load(tmp_path / "model.json")
    found, expected = (model.predict(written(tmp_path / f"{each}.csv", each, rows)) for each in (new, fitted))
    assert found["estimate"].to_list() == pytest.approx(expected["estimate"].to_list())
    assert any("model's scale" in note for note in found.notes) == ("points" in (fitted, new))


def test_values_that_fit_both_scales_are_refused(tmp_path):
    model = ogive.fit("y ~ rate", written(tmp_path / "d.csv", "fractions", list(range(96))))
    with pytest.raises(ogive.DataError, match=r"47% is 0\.47 or 47"):
        model.predict(written(tmp_path / "new.csv", "signed", [0.5]))
    with pytest.raises(ogive.DataError, match="plain numbers"):
        ogive.from_coefficients({"const": 0, "rate": 0.1}).predict(written(tmp_path / "new.csv", "signed", [47]))


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_model_of_version_1_keeps_its_points(tmp_path, spelling):
    """It was fitted when "47%" was read as 47, and gave this risk."""
    model = ogive.load(Path(__file__).parent / "version_1" / "percent.json")
    assert model.predict(written(tmp_path / "new.csv", spelling, [47]))["estimate"][0] == pytest.approx(
        0.5076927372948272
    )
