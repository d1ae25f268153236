"""`ogive predict` keeps a file as it was and adds the model's predictions."""

import io
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import ogive

MEASURES = ["estimate", "std_error", "conf_low", "conf_high"]


@pytest.fixture
def model(run):
    model = ogive.fit("vote ~ age + party", "votes.csv", event="Dole", missing=[-9])
    model.save("m.json")
    return model


def test_cells_stay_as_typed_and_incomplete_rows_stay_in_place(run, model):
    lines = ["zip;age;party;note", "01234;40,50;Democrat;NA", "00007;-9;Democrat;x", "99999;61;Republican ;-9"]
    Path("new.csv").write_text("\n".join(lines))
    outcome = run("predict m.json new.csv -o scored.csv")
    scored = Path("scored.csv").read_text().splitlines()
    assert [line.rsplit(";", 4)[0] for line in scored] == lines
    expected = model.predict({"age": [40.5, None, 61], "party": ["Democrat", "Democrat", "Republican"]})
    found = pl.read_csv("scored.csv", separator=";", decimal_comma=True)
    np.testing.assert_allclose(found[MEASURES], expected.to_polars()[MEASURES], rtol=1e-12)
    assert "No prediction for 1 row" in outcome.err


def test_missing_codes_add_to_those_of_the_fit(run):
    assert run('fit votes.csv "vote ~ age" --event Dole --missing -9 --missing age=999 --save m.json').status == 0
    Path("new.csv").write_text("age\n-9\n999\n888\n50\n")
    found = run("predict m.json new.csv --missing age=888 --json").json["predict"]
    assert [row["estimate"] is None for row in found] == [True, True, True, False]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_streaming_changes_nothing(run, model, votes, suffix):
    getattr(pl.concat([votes] * 3), f"write_{suffix}")(f"many.{suffix}")
    whole, streamed = (run(f"predict m.json many.{suffix} {limit}") for limit in ("", "--memory 100KB"))
    whole, streamed = (pl.read_csv(io.StringIO(each.out)) for each in (whole, streamed))
    assert streamed.drop(MEASURES).equals(whole.drop(MEASURES))
    np.testing.assert_allclose(streamed["estimate"], np.tile(model.predict()["estimate"], 3), rtol=1e-12)


def test_typed_formats_get_numbers_where_nothing_is_lost(run, model):
    Path("new.csv").write_text("zip,card,age,party,n\n01234,1234567890123456,40.5,Democrat,\n20000,1,61,Democrat,3\n")
    run("predict m.json new.csv -o scored.parquet")
    assert pl.read_parquet("scored.parquet").drop(MEASURES).rows() == [
        ("01234", "1234567890123456", 40.5, "Democrat", None),
        ("20000", "1", 61.0, "Democrat", 3),
    ]


def test_a_scored_file_can_be_scored_again(run, model):
    run("predict m.json votes.csv -o once.xlsx")
    first = run("predict m.json once.xlsx --scale odds --json").json["predict"][0]
    assert first["estimate_2"] == pytest.approx(ogive.odds(first["estimate"]))


def test_several_outcomes_go_side_by_side(run):
    model = ogive.fit("party ~ age", "votes.csv", family="multinomial")
    model.save("m.json")
    found = pl.read_csv(io.StringIO(run("predict m.json votes.csv").out))
    for measure in MEASURES:
        wide = found[[f"{measure}_{level}" for level in model.levels]]
        np.testing.assert_allclose(wide.to_numpy().ravel(), model.predict()[measure], rtol=1e-12)


def test_a_published_equation_scores_a_file(run):
    run('from-coefficients "(Intercept)=-2" age=0.05 --save risk.json')
    Path("new.csv").write_text("age\n40\n")
    assert run("predict risk.json new.csv").out == "age,estimate\n40,0.5\n"


@pytest.mark.parametrize("output", ["", "-o scored.csv"])
def test_an_unseen_level_in_a_late_row_leaves_no_output(run, model, output):
    Path("new.csv").write_text("age,party\n" + "40,Democrat\n" * 3000 + "40,Green\n")
    outcome = run(f"predict m.json new.csv --memory 50KB {output}")
    assert (outcome.status, outcome.out) == (1, "")
    assert "Green" in outcome.err
    assert {path.name for path in Path().iterdir()} == {"votes.csv", "new.csv", "m.json"}


@pytest.mark.parametrize("output", ["votes.csv", "m.json"])
def test_inputs_are_not_overwritten(run, model, output):
    assert "is an input" in run(f"predict m.json votes.csv -o {output}").err
