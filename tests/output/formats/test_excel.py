import math

import openpyxl
import pytest

from ogive.common.grid import Cell, Grid, Heading, Row
from ogive.output.formats import Document, save
from ogive.output.formats.files.excel_numbers import number_format


def test_a_report_has_its_text_first_then_a_sheet_for_each_table_and_figure(report, tmp_path):
    book = openpyxl.load_workbook(save(report, tmp_path / "r.xlsx"))
    assert book.sheetnames == ["Report", "Table 1 Predictors of relapse", "Figure 1 Odds ratios", "Table 2 Models"]
    assert "Age mattered, χ²(1) = 9.10, p = .003, in relapse ~ age." in [cell.value for cell in book["Report"]["A"]]
    assert [cell.value for cell in book.worksheets[1][5]] == ["Age", 0.06213, 2e-9, 1.0641, 1.051, 1.078]
    assert book.worksheets[1]["B5"].number_format == "0.000"
    assert len(book.worksheets[2]._images) == 1


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("1.06", 1.0641, "0.00"),
        (".123", 0.1234, ".000"),
        ("3,656", 3656, "#,##0"),
        ("−0.190", -0.1904, '0.000;"−"0.000'),
        ("0.00", -0.001, "0.00;0.00"),
        ("57.1%", 0.5712, "0.0%"),
        ("+6%", 6.41, '"+"0"%"'),
        ("1.2e-07", 1.21e-7, "0.0E-00"),
        ("3.4e+12", 3.41e12, "0.0E+00"),
        ("1.50**", 1.5, '0.00"**"'),
        ("< .001", 2e-9, '[<0.001]"< .001";General'),
        ("> .999", 1.0, '[>0.999]"> .999";General'),
        ("Reference", 1.0, '"Reference";"Reference"'),
    ],
)
def test_a_number_is_shown_as_its_text(text, value, expected):
    assert number_format(text, value) == expected


def test_names_are_text_and_never_formulas_or_links(naming, awkward, tmp_path):
    names = [*awkward, "年龄", "<r>x</r>"]
    book = openpyxl.load_workbook(save(naming(names), tmp_path / "r.xlsx"))
    for name, sheet in zip(names, book.worksheets[1:]):
        assert (sheet["A5"].value, sheet["B5"].value, sheet["B5"].data_type) == (name, name, "s")
        assert sheet["B5"].hyperlink is None


@pytest.mark.parametrize(
    ("title", "name"), [("History", "Table"), ("'a/b: [c]?'", "a b c"), ("x" * 40, "x" * 31), ("😀" * 20, "😀" * 15)]
)
def test_a_lone_table_is_one_sheet_with_a_valid_name(title, name, tmp_path):
    grid = Grid(title, (Heading("OR"),), (Row((Cell("∞", math.inf),)),))
    book = openpyxl.load_workbook(save(Document("", "", [grid]), tmp_path / "t.xlsx"))
    assert book.sheetnames == [name]
    assert [cell.value for cell in book.active["A"]] == [title, "OR", "∞"]
