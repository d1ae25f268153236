"""New data is scored on the model's scale of percentages."""

from pathlib import Path

import numpy as np
import pytest
import xlsxwriter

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


@pytest.mark.parametrize("rates", [[47], [0.5] * 50 + [99]])
def test_no_new_value_changes_the_scale(tmp_path, rates):
    model = ogive.fit("y ~ rate", written(tmp_path / "d.csv", "signed", list(range(96))))
    with pytest.raises(ogive.DataError, match="with a % sign or as fractions"):
        model.predict({"rate": rates})


def sheet(path, points):
    rows = [
        ["y", "rate"],
        *zip(ogive.read(written(path.with_suffix(".csv"), "points", points))["y"], np.divide(points, 100)),
    ]
    with xlsxwriter.Workbook(path) as book:
        cells, percent = book.add_worksheet(), book.add_format({"num_format": "0.0%"})
        for number, (y, rate) in enumerate(rows):
            cells.write(number, 0, y)
            cells.write(number, 1, rate, percent)
    return path


@pytest.mark.parametrize("fitted", ["sheet", "signed", "points"])
def test_a_sheet_and_its_export_give_the_same_risk(tmp_path, fitted):
    sample, new = list(range(5, 96)), [0.5, 0.9]
    data = sheet(tmp_path / "d.xlsx", sample) if fitted == "sheet" else written(tmp_path / "d.csv", fitted, sample)
    model = ogive.fit("y ~ rate", data)
    expected = model.predict({"rate": new if fitted == "points" else [0.005, 0.009]})["estimate"].to_list()
    for path in (sheet(tmp_path / "new.xlsx", new), written(tmp_path / "new.csv", "signed", new)):
        assert model.predict(path)["estimate"].to_list() == pytest.approx(expected)


def test_values_that_fit_both_scales_are_refused(tmp_path):
    model = ogive.fit("y ~ rate", written(tmp_path / "d.csv", "fractions", list(range(96))))
    with pytest.raises(ogive.DataError, match=r"47% is 0\.47 or 47"):
        model.predict(written(tmp_path / "new.csv", "signed", [0.5]))
    with pytest.raises(ogive.DataError, match="plain numbers"):
        ogive.from_coefficients({"const": 0, "rate": 0.1}).predict(written(tmp_path / "new.csv", "signed", [47]))


@pytest.mark.parametrize("spelling", ["signed", "points"])
def test_a_model_of_version_1_keeps_its_points(tmp_path, spelling):
    """It was fitted when "47%" was read as 47, and gave this risk."""
    model = ogive.load(Path(__file__).parent / "version_1" / "percent.json")
    assert model.predict(written(tmp_path / "new.csv", spelling, [47]))["estimate"][0] == pytest.approx(
        0.5076927372948272
    )
