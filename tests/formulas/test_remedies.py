"""No function or command advises an option that it does not take."""

import re

import polars as pl
import pytest
from simulation import simulate

import ogive
from ogive.frontends.cli import main

DATA = simulate().with_row_index("person").with_columns(pl.col("person").cast(pl.String))


def refusal(function, *arguments, **options):
    with pytest.raises(ogive.OgiveError) as error:
        function(*arguments, **options)
    return str(error.value)


def test_a_remedy_is_offered_only_where_it_works():
    assert 'id="person"' in refusal(ogive.fit, "y ~ person", DATA)
    assert "id=" not in refusal(ogive.loglinear, "y * person", DATA)
    assert "id=" not in refusal(ogive.LogisticRegression().fit, DATA.select("person"), DATA["y"])
    assert "Matched sets need" in refusal(ogive.loglinear, "y * strata(g)", DATA)
    assert "strata=" not in refusal(ogive.loglinear, "y * strata(g)", DATA)
    assert 'sampling_weights="weight"' in refusal(ogive.describe, DATA, "g", frequency="weight")
    for function, formula in ((ogive.discriminant, "y ~ x"), (ogive.loglinear, "y * g")):
        assert refusal(function, formula, DATA, frequency="weight").endswith("Counts must be whole numbers.")
        assert "sampling_weights" not in refusal(function, formula, DATA, weights="weight")


@pytest.mark.parametrize(
    ("function", "arguments"),
    [(ogive.loglinear, ["y * g"]), (ogive.discriminant, ["y ~ x"]), (ogive.crosstab, ["y ~ g"]), (ogive.describe, [])],
)
def test_only_its_own_options_are_suggested(function, arguments):
    for typed in ("lnk", "methd", "zzz"):
        assert not re.search('"(link|method)"', refusal(function, *arguments, DATA, **{typed: 1}))
    assert 'Did you mean "where"?' in refusal(function, *arguments, DATA, wher="x > 0")


@pytest.mark.parametrize(
    ("words", "absent"), [(["y ~ person"], "--id"), (["g ~ b", "--event", "a"], "--family")], ids=["id", "family"]
)
def test_a_command(tmp_path, capsys, words, absent):
    DATA.with_columns(person="p" + pl.col("person")).write_csv(tmp_path / "d.csv")
    for command in ("fit", "linear-probability" if absent == "--family" else "loglinear"):
        assert main([command, str(tmp_path / "d.csv"), *words]) == 1
        assert (absent in capsys.readouterr().err) == (command == "fit")


def test_new_data_is_sent_through_read(tmp_path):
    model = ogive.fit("y ~ x", DATA)
    (tmp_path / "new.csv").write_text("x\n" + "".join(f"{row}.5\n" for row in range(20)) + "unknown\n")
    message = refusal(model.predict, tmp_path / "new.csv")
    assert 'missing={"x": ["unknown"]}' in message
    assert "ogive.read()" in message
    assert model.predict(ogive.read(tmp_path / "new.csv", missing={"x": ["unknown"]}))["estimate"].null_count() == 1


def test_options_for_text_files_do_not_stop_other_files(tmp_path):
    DATA.write_csv(tmp_path / "d.csv")
    DATA.write_parquet(tmp_path / "d.parquet")
    model = ogive.fit("y ~ g", tmp_path / "d.csv", case="keep", keep={"g": ["NA"]})
    assert model.predict(tmp_path / "d.parquet")["estimate"].to_list() == model.predict()["estimate"].to_list()
