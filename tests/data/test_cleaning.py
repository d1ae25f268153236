from datetime import date, datetime

import polars as pl
import pytest

from ogive.data import open_data, read


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["0,435", "1,234"], [0.435, 1.234]),
        (["1.234,5", "1.234", "7"], [1234.5, 1234.0, 7.0]),
        (["1,234.5", "1,234"], [1234.5, 1234.0]),
        (["1,234,567", "1,234"], [1234567.0, 1234.0]),
        (["1\xa0234,5", "12 345"], [1234.5, 12345.0]),
        (["1'234.50", "12,34,567"], [1234.5, 1234567.0]),
        (["−2.5", "１２", " 3 ", "+1e3", ".5"], [-2.5, 12.0, 3.0, 1000.0, 0.5]),
        (["$1,200.50", "-$3"], [1200.5, -3.0]),
        (["12%", "7,5 %"], [0.12, 0.075]),
        (["1e+05", "1e-05", "3"], [100000.0, 0.00001, 3.0]),
        (["1", "inf", "-Inf"], [1.0, float("inf"), float("-inf")]),
        (["1.5", "10000000000000000000000"], [1.5, 1e22]),
        (["9007199254740993", "NA"], [9007199254740993, None]),
    ],
)
def test_numbers_are_read_under_one_mark_for_the_column(column, cells, values):
    assert column(cells)["x"].to_list() == values


@pytest.mark.parametrize("mark", ".,")
def test_a_mark_that_could_be_either_needs_the_option(column, mark):
    cells = [f"1{mark}234", f"12{mark}500"]
    assert 'decimal="."' in column(cells).metadata.faults["x"]
    assert column(cells, decimal=mark)["x"].to_list() == [1.234, 12.5]
    assert column(cells, decimal=".,".replace(mark, ""))["x"].to_list() == [1234, 12500]


def test_other_columns_settle_the_mark_even_when_not_loaded(write, column):
    data = open_data(write("a;x\n0,5;1.234\n1,5;2.500\n")).load(["x"])
    assert data["x"].to_list() == [1234, 2500]
    assert "1.234 was read as 1234" in data.notes[0]
    assert column(["1.234", "2.500"], between=",")["x"].to_list() == [1.234, 2.5]


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["1.5", "2,5", "3.5"], {}, 'but decimal commas in row 2 ("2,5")'),
        (["1.5", "2"], {"decimal": ","}, 'do not fit decimal=",", in row 1'),
        (["0.5", "50%", "0.2"], {}, 'has % on only some numbers, so they may not be in one unit: see row 2 ("50%")'),
        (["1", "12 kg", "3", "<5", "4"], {}, 'text in rows 2 and 4 ("12 kg", "<5")'),
        ([*range(20), *["<5"] * 30], {}, 'rows 21, 22, 23, 24 and 25 ("<5") and 25 more'),
        ([f"{n} kg" for n in range(40)], {}, "numbers with a unit"),
        ([f"'{n}" for n in range(40)], {}, "numbers with a unit or other marks"),
        (["1", "2", "10²"], {}, 'text in row 3 ("10²")'),
        (["1", "2", "2024-03-01"], {}, 'text in row 3 ("2024-03-01")'),
        (["EU", "NA", "AS"], {}, 'keep=["NA"] or missing=["NA"]'),
        (["AA", "Aa", "aa"], {}, 'the codes "AA", "Aa" and "aa"'),
    ],
)
def test_a_doubtful_column_is_a_fault_that_stops_no_other(column, cells, options, message):
    data = column(cells, **options)
    assert message in data.metadata.faults["x"]
    assert data["n"].to_list() == list(range(len(cells)))


def test_remedies_are_spelled_for_the_command_line(column):
    assert "--missing 'x=?'" in column(["1", "2", "?"]).metadata.faults["x"].spelled("command line")


def test_stray_text_can_be_made_missing_or_kept(column):
    assert column(["1", "2", "3+"], missing="3+")["x"].to_list() == [1, 2, None]
    assert column(["1", "2", "3+"], keep={"x": ["3+"]})["x"].to_list() == ["1", "2", "3+"]


def test_a_common_word_among_a_few_codes_is_a_category(column):
    data = column(["0", "1", "2+"] * 6)
    assert data["x"].to_list() == ["0", "1", "2+"] * 6
    assert not data.metadata.faults


@pytest.mark.parametrize(
    "cells", [[f"1234567890123456789{n}0" for n in range(9)], [f"{n:03x}" for n in range(160, 4000)]]
)
def test_identifiers_stay_text(column, cells):
    data = column(cells)
    assert data["x"].to_list() == cells
    assert not data.metadata.faults


@pytest.mark.parametrize("value", ["1", "1.5", "None"])
def test_missing_text_is_counted_by_spelling(column, value):
    tokens = ["NA", "N/A", "NaN", "NULL", ".", "#N/A", "#NULL!"]
    data = column([value, "", " ", *tokens, " NA "])
    assert data["x"].cast(pl.String).to_list() == [value] + [None] * 10
    assert data.metadata.missing == {"x": {"empty": 2, **dict.fromkeys(tokens, 1), "NA": 2}}
    assert "NA in 2 rows" in data.notes[0]


def test_na_among_codes_follows_the_option(column):
    assert column(["EU", "NA"], keep=["NA"])["x"].to_list() == ["EU", "NA"]
    assert column(["EU", "NA"], missing=["NA"]).metadata.missing == {"x": {"NA": 1}}
    assert column(["YES", "NO", "NA"])["x"].to_list() == ["YES", "NO", None]
    assert column(["1", "NA"], keep=["NA"])["x"].to_list() == [1, None]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["5", "-99"], [5, None]),
        (["5,5", "-99,0"], [5.5, None]),
        (["low", "-99"], ["low", None]),
        (["TRUE", " -99"], [True, None]),
        (["2024-01-31", "-99"], [date(2024, 1, 31), None]),
    ],
)
def test_a_declared_code_is_missing_in_any_kind_of_column(column, cells, values):
    data = column(cells, missing={"x": [-99]})
    assert data["x"].to_list() == values
    assert data.metadata.missing == {"x": {"-99": 1}}


def test_spellings_of_a_word_become_the_commonest(column):
    data = column(["male", "Male", " Male ", "MALE", "Male.", "no", "No", "no"])
    assert data["x"].to_list() == ["Male"] * 5 + ["no"] * 3
    assert "merged" in data.notes[0]


def test_the_case_option_settles_short_codes(column):
    assert column(["M", "m", "M"], case="merge")["x"].to_list() == ["M"] * 3
    assert column(["AA", "Aa", "aa"], case="keep")["x"].to_list() == ["AA", "Aa", "aa"]


def test_true_and_false_are_boolean_in_any_case(column):
    assert column(["TRUE", "false", "", "True "])["x"].to_list() == [True, False, None, True]


def test_a_column_without_values_has_the_null_type(column):
    assert column(["", "NA"])["x"].dtype == pl.Null


@pytest.mark.parametrize(
    "cell",
    ["2024-01-31", "2024/01/31", "31/01/2024", "1/31/2024", "31.01.2024", "31 Jan 2024", "31jan2024", "20240131"],
)
def test_a_date_with_one_reading_is_a_date(column, cell):
    assert column([cell] * 3)["x"].to_list() == [date(2024, 1, 31)] * 3


def test_a_date_keeps_its_time(column):
    assert column(["2024-01-31T08:30:00"])["x"].to_list() == [datetime(2024, 1, 31, 8, 30)]


@pytest.mark.parametrize("cell", ["01/02/2024", "31/01/24", "Jan-24", "2024-01", "8:30", "1/31/2024 8:30 PM"])
def test_any_other_date_is_a_fault_not_a_factor(column, cell):
    assert "holds dates" in column([cell] * 3).metadata.faults["x"]


def test_dates_can_be_kept_as_categories(column):
    assert column(["2010-11", "2011-12"], keep="2010-11")["x"].to_list() == ["2010-11", "2011-12"]


def test_ranges_are_not_dates(column):
    assert not column(["10-19", "20-29", "1990-1999"]).notes


def test_day_numbers_under_a_date_name_are_noted(write):
    assert "day numbers" in read(write("n,visit_date\n1,45306\n2,45325\n")).notes[0]


@pytest.mark.parametrize(
    ("early", "late", "first", "last"),
    [("7", "7.5", 7.0, 7.5), ("7", "7,5", 7.0, 7.5), ("7", "NA", 7, None), ("1.234", "1.234,5", 1234.0, 1234.5)],
)
def test_the_last_row_has_a_say_in_the_type(column, small_blocks, early, late, first, last):
    assert column([early] * 400 + [late])["x"].to_list() == [first] * 400 + [last]


def test_numbers_that_prove_to_be_text_keep_their_spelling(column, small_blocks):
    cells = ["007"] * 200 + ["A12"] * 200
    assert column(cells)["x"].to_list() == cells
    assert 'row 401 ("oops")' in column(["0.5"] * 400 + ["oops"]).metadata.faults["x"]
