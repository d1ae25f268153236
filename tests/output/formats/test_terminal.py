import pytest
from rich.cells import cell_len

from ogive.common.grid import Cell, Grid, Heading, Row
from ogive.output.formats import Document, document_text, grid_text, printable, wrap


def test_a_table_aligns_numbers_indents_rows_and_spans_groups(coefficients):
    assert grid_text(coefficients).splitlines() == [
        "Predictors of relapse",
        "─" * 50,
        "                                         95% CI",
        "                                      ────────────",
        "Predictor       B       p         OR  Lower  Upper",
        "─" * 50,
        "Age         0.062  < .001       1.06   1.05   1.08",
        "Education",
        "  School                   Reference",
        "  College  −0.190    .123       0.83   0.65   1.05",
        "─" * 50,
        "CI = confidence interval.",
    ]


@pytest.mark.parametrize("width", [24, 40, 61, 80, 250])
def test_tables_fit_any_width_with_every_number_whole(width, coefficients, wide, findings):
    for grid in (coefficients, wide, findings):
        text = grid_text(grid, width)
        assert max(map(cell_len, text.splitlines())) <= width
        numbers = [cell.text for row in grid.rows for cell, h in zip(row.cells, grid.headings) if h.numeric]
        assert all(number in text for number in numbers)


def test_panels_repeat_the_first_column_and_keep_groups_whole(wide):
    text = grid_text(wide)
    assert text.count("term1") == text.count("(continued)") + 1 == 3
    assert all(text.count(f"Model {number}") == 1 for number in range(6))


def test_long_text_wraps_in_one_panel_and_loses_no_word(findings):
    shown = grid_text(findings).split()
    assert "(continued)" not in shown
    assert all(word in shown for cell in findings.rows[0].cells for word in cell.text.split())


def test_a_heading_wraps_before_the_text_does_and_keeps_its_group_size():
    rows = (Row((Cell("Systolic pressure"), Cell("1.5"))),)
    text = grid_text(Grid("", (Heading("", False), Heading("No disease (n = 3,099)")), rows), 32)
    assert "Systolic pressure" in text
    assert "(n = 3,099)" in text


def test_chinese_text_is_measured_by_its_width():
    rows = tuple(Row((Cell(name), Cell("1.5"))) for name in ("年龄", "age", "收缩压" * 9))
    lines = grid_text(Grid("", (Heading("Term", False), Heading("B")), rows), 30).splitlines()
    assert {cell_len(line) for line in lines if "1.5" in line} == {30}


def test_control_characters_are_shown_and_not_obeyed():
    assert printable("a\x1b[2J\r\n\u202eb é 年") == r"a\x1b[2J\r\n\u202eb é 年"
    assert printable("a\n\tb", newlines=True) == "a\n\\tb"


def test_wrap_indents_every_line_and_keeps_newlines():
    assert wrap("one two three\nfour", 10, "  ") == "  one two\n  three\n  four"


def test_a_document_numbers_its_tables_and_a_lone_table_has_no_number(report, coefficients):
    text = document_text(report, 80)
    assert all(part in text for part in ("Table 2. Models", "- Second point", "[Figure 1. Odds ratios]", "p = .003"))
    assert "Calculator" not in text
    assert document_text(Document("", "", [coefficients])) == grid_text(coefficients)
