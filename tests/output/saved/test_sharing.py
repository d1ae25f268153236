"""Saved models and reports hold nothing from the data but what docs/saved-models.md lists."""

import json
import re
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from simulation import assert_same

import ogive

ROWS = 240


def patients():
    """Every text that must stay private has "secret" in it."""
    rng = np.random.default_rng(8)
    return pl.DataFrame(
        {
            "y": rng.binomial(1, 0.4, ROWS),
            "age": rng.integers(20, 80, ROWS),
            "note": rng.choice(["flu", "gout", "secret a", "secret b", "SECRET B"], ROWS, p=[0.2, 0.1, 0.4, 0.2, 0.1]),
            "ward": ["north", "south", "secret ward"] * (ROWS // 3),
            "result": rng.choice(["well", "secret c", "secret d"], ROWS),
            "name": [f"secreté {row}" for row in range(ROWS)],
            "site": [f"secret site {row % 24}" for row in range(ROWS)],
            "region": [f"secret region {row % 2}" for row in range(ROWS)],
            "consent": rng.choice(["given", "secret e"], ROWS, p=[0.9, 0.1]),
        }
    )


def text_of(path):
    if not zipfile.is_zipfile(path):
        return re.sub(r"base64,[^\"')]+", "", path.read_text("utf-8"))
    with zipfile.ZipFile(path) as archive:
        return "".join(archive.read(name).decode() for name in archive.namelist() if not name.endswith(".png"))


def leaks(path):
    return set(re.findall(rf"(?i).{{0,30}}(?:secret|{re.escape(path.parent.name)}).{{0,30}}", text_of(path)))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("folder")
    for part, rows in zip(("secret one", "secret two"), patients().iter_slices(ROWS // 2)):
        (folder / part).mkdir()
        (folder / part / "d.csv").write_bytes(f"Secret title\n{rows.write_csv()}".encode("cp1252"))
    return ogive.fit(
        "I(result == 'well') ~ age * I(note == 'flu') + I(note %in% c('gout')) + ward",
        folder / "*" / "d.csv",
        where="ward %in% c('north', 'south') & consent == 'given'",
        id="name",
        cluster="site",
        strata="region",
    )


@pytest.mark.parametrize("suffix", ["html", "docx", "xlsx", "md", "tex"])
def test_a_report(tmp_path, model, suffix):
    assert not leaks(model.report(tmp_path / f"report.{suffix}"))


def test_a_saved_model_and_its_report(tmp_path, model):
    model.save(tmp_path / "model.json")
    loaded = ogive.load(tmp_path / "model.json")
    assert not leaks(tmp_path / "model.json") | leaks(loaded.report(tmp_path / "report.html"))
    assert "Skipped 1 row above the column names in d.csv." in loaded.notes
    assert 'In "note", spellings of one word were merged.' in loaded.notes
    assert "secret" in " ".join(model.notes), "the analyst still sees what was read"
    data = patients().filter(pl.col("ward") != "secret ward").drop("name")
    assert_same(loaded.predict(data), model.predict(data), 1e-13)


def test_other_sheets_and_unused_columns_are_not_named(tmp_path):
    frame = patients().select("y", "age").to_pandas()
    with pd.ExcelWriter(tmp_path / "d.xlsx") as book:
        for sheet in ("cases", "secret sheet"):
            frame.to_excel(book, sheet_name=sheet, index=False)
    frame.assign(secret=[[1]] * ROWS).to_json(tmp_path / "d.jsonl", orient="records", lines=True)
    for name, notes in (("d.xlsx", ['Read the sheet "cases" of d.xlsx.']), ("d.jsonl", [])):
        model = ogive.fit("y ~ age", tmp_path / name)
        model.save(tmp_path / "model.json")
        assert "secret" in " ".join(model.notes)
        assert ogive.load(tmp_path / "model.json").notes == notes
        assert not leaks(model.report(tmp_path / "report.md"))


def test_a_condition_on_the_id_is_not_spelled_out(tmp_path):
    model = ogive.fit("y ~ age", patients(), id="name", where="NAME != 'secreté 7'")
    model.save(tmp_path / "model.json")
    assert not leaks(tmp_path / "model.json") | leaks(model.report(tmp_path / "report.md"))


def saved_and_loaded(formula, data, tmp_path):
    model = ogive.fit(formula, data)
    model.save(tmp_path / "model.json")
    loaded = ogive.load(tmp_path / "model.json")
    assert_same(loaded.predict(data), model.predict(data), 1e-13)
    assert not leaks(tmp_path / "model.json")
    return model, loaded, json.loads((tmp_path / "model.json").read_text("utf-8"))["columns"][0]


def test_unnamed_texts_are_one_level(tmp_path):
    data = patients().with_columns(pl.col("note").replace("gout", "Flu"))
    model, loaded, column = saved_and_loaded("y ~ I(note == 'flu')", data, tmp_path)
    assert column["categories"] == ["Flu", "flu", "any other"]
    plain = ogive.fit("y ~ flu", data.with_columns(flu=pl.col("note") == "flu"))
    assert model.coefficients()["estimate"].to_list() == pytest.approx(plain.coefficients()["estimate"].to_list())
    assert loaded.predict({"note": ["new"]})["estimate"][0] == model.predict({"note": ["secret a"]})["estimate"][0]
    with pytest.raises(ogive.DataError, match="no level"):
        model.predict({"note": ["new"]})
    with pytest.raises(ogive.DataError, match="no level"):
        loaded.predict({"note": [1]})


def test_two_groups_keep_their_names_but_one_person_does_not(tmp_path):
    groups = patients().with_columns(sex=pl.Series(["F", "M"] * (ROWS // 2)))
    assert saved_and_loaded("y ~ I(sex == 'M')", groups, tmp_path)[2]["categories"] == ["F", "M"]
    one = groups.with_columns(sex=pl.Series(["secret"] + ["M"] * (ROWS - 1)))
    assert saved_and_loaded("y ~ I(sex == 'M' & age > 50)", one, tmp_path)[2]["categories"] == ["M", "not M"]


def test_texts_that_are_compared_with_each_other(tmp_path):
    note = pl.col("note").replace("SECRET B", None)
    data = patients().with_columns(note, before=note.shuffle(1), first=note.shuffle(2))
    terms = {
        "I(note == before)": pl.col("note") == pl.col("before"),
        "I(first != before | first == 'flu')": (pl.col("first") != pl.col("before")) | (pl.col("first") == "flu"),
    }
    model, loaded, column = saved_and_loaded(f"y ~ {' + '.join(terms)}", data, tmp_path)
    assert column["categories"] == ["flu", "(text 1)", "(text 2)", "(text 3)"]
    assert "What-if" in text_of(report := model.report(tmp_path / "report.html"))
    assert not leaks(report)
    plain = ogive.fit("y ~ a + b", derived := data.with_columns(**dict(zip("ab", terms.values()))))
    assert_same(model.predict(), plain.predict())
    renamed = data.with_columns(pl.col("note", "before", "first").replace("secret a", "never seen"))
    assert_same(loaded.predict(renamed), plain.predict(derived), ignore="extrapolation")
    assert_same(loaded.discrimination(renamed), plain.discrimination())


def test_an_outcome_from_the_same_column_is_validated_rightly():
    model = ogive.fit("I(note == 'gout') ~ I(note == 'flu' | age > 50)", patients())
    assert_same(model.discrimination(patients()), model.discrimination())


def test_a_crosstab(tmp_path):
    patients().write_csv(tmp_path / "d.csv")
    table = ogive.crosstab("y ~ I(note == 'flu')", tmp_path / "d.csv", id="name", where="name != 'secreté 7'")
    assert "SECRET B" in str(table)
    assert not leaks(table.report(tmp_path / "report.md"))


def test_numbers_held_as_text_are_not_listed(tmp_path):
    data = patients().with_columns(pl.col("age").cast(pl.String))
    _, loaded, column = saved_and_loaded("y ~ numeric(age) + I(age > 50)", data, tmp_path)
    assert column["categories"] == []
    assert loaded.predict({"age": ["50.5"]})["estimate"][0] == loaded.predict({"age": [50.5]})["estimate"][0]


@pytest.mark.parametrize("named", ["3", "'Ward 3'"])
def test_encoded_text_is_not_listed(tmp_path, named):
    frame = pd.DataFrame({"y": patients()["y"].to_numpy(), "ward": np.arange(ROWS) % 12})
    labels = {code: f"secret {code}" for code in range(12)} | {3: "Ward 3"}
    pyreadstat.write_dta(frame, tmp_path / "d.dta", variable_value_labels={"ward": labels})
    model, _, _ = saved_and_loaded(f"y ~ I(ward == {named})", tmp_path / "d.dta", tmp_path)
    plain = ogive.fit("y ~ I(ward == 3)", frame)
    assert model.predict(frame)["estimate"].to_list() == pytest.approx(plain.predict()["estimate"].to_list())


def test_labels_outside_the_sample_are_left_out(tmp_path):
    frame = pd.DataFrame({"y": patients()["y"].to_numpy(), "ward": np.arange(ROWS) % 3})
    labels = {"ward": {0: "north", 1: "secret", 2: "south"}}
    pyreadstat.write_sav(frame, tmp_path / "d.sav", variable_value_labels=labels)
    ogive.fit("y ~ ward", tmp_path / "d.sav", where="ward != 1").save(tmp_path / "model.json")
    assert not leaks(tmp_path / "model.json")
