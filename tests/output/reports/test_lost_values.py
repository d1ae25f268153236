"""A value that cannot be computed stays blank, with a note, and never turns into another number."""

import math
from dataclasses import replace

import numpy as np
import openpyxl
import polars as pl
import pytest
from simulation import simulate

import ogive
from ogive.common import numerals
from ogive.fitting.maximised import maximised_fit

NOTE = "blank where the search for it did not converge"


@pytest.fixture
def model(monkeypatch):
    """A model whose lower profile limits are all lost."""
    search = maximised_fit.profile_limits

    def lossy(maximum, wanted, known):
        return [limit if z > 0 else np.nan for (_, z), limit in zip(wanted, search(maximum, wanted, known))]

    monkeypatch.setattr(maximised_fit, "profile_limits", lossy)
    return ogive.fit("y ~ x + z + g", simulate())


def test_tables_keep_the_blank_and_explain_it(model):
    tables = (
        model.coefficients("profile"),
        model.odds_ratios(),
        model.odds_ratios("x", values=[0, 1]),
        model.crude(),
        model.summary().tables()["estimates"],
    )
    for table in tables:
        assert table["conf_low"].is_null().all()
        assert table["conf_high"][-1] is not None
        assert sum(NOTE in note for note in table.notes) == 1
    assert NOTE in " ".join(ogive.blocks(["y ~ x", "z"], simulate()).side_by_side().notes)


def test_a_step_downwards_moves_the_blank_to_the_other_side(model):
    for table in (model.odds_ratios(per={"x": -1}), model.summary(per={"x": -1}).tables()["estimates"]):
        row = next(row for row in table.to_dicts() if row["term"] == "x")
        assert row["conf_high"] is None
        assert row["conf_low"] == pytest.approx(1 / model.odds_ratios()["conf_high"][0])


def test_files_and_sentences_keep_the_blank(model, tmp_path):
    table = model.odds_ratios()
    for name in ("t.csv", "t.xlsx"):
        table.save(tmp_path / name)
    assert pl.read_csv(tmp_path / "t.csv")["conf_low"].is_null().all()
    row = next(row for row in openpyxl.load_workbook(tmp_path / "t.xlsx").active.values if row[0] == "x")
    assert row[1:4] == (pytest.approx(table["odds_ratio"][0]), None, pytest.approx(table["conf_high"][0]))
    model.report(tmp_path / "r.md")
    text = (tmp_path / "r.md").read_text("utf-8").replace("\\", "")
    assert f"[not found, {numerals.ratio(table['conf_high'][0])}]" in text
    assert NOTE in text


def test_a_forest_draws_no_bar_that_seems_to_end_at_the_estimate(model):
    bars = [line for line in model.plot("forest").axes[0].lines if len(line.get_xdata()) == 3 * 4]
    assert len(bars) == 1
    assert np.isnan(bars[0].get_xdata()[::3]).all()


def test_lost_tests_are_blank_and_explained(monkeypatch, tmp_path):
    search = maximised_fit.restricted_maxima
    monkeypatch.setattr(
        maximised_fit, "restricted_maxima", lambda *given: [replace(each, converged=False) for each in search(*given)]
    )
    model = ogive.fit("y ~ x + g", simulate(), method="firth")
    for table in (model.term_tests(), model.statistics(), model.odds_ratios()):
        assert table["p_value"].is_null().all()
        assert "did not converge" in " ".join(table.notes)
    assert model.statistics()["r2_nagelkerke"][0] is None
    assert "R² =" not in str(model)
    model.report(tmp_path / "r.md")
    assert "could not be tested" in (tmp_path / "r.md").read_text("utf-8")
    assert "no test could be computed" in str(ogive.stepwise("y ~ x + g", simulate()))


@pytest.mark.parametrize("name", ["number", "statistic", "ratio", "p_value", "proportion", "percent"])
def test_no_format_makes_a_number_of_nan(name):
    assert getattr(numerals, name)(math.nan) == numerals.UNKNOWN
