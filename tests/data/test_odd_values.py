"""Values that look like something else, and faults that must stay in their own column."""

import gzip
import lzma
import tempfile
from datetime import date, datetime, time, timedelta

import polars as pl
import pyreadstat
import pytest

from ogive.data import open_data, read
from ogive.errors import DataError


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$120", "($45)", "$ (1,200.50)", "$ -", "-$3", "$-4"], [120, -45, -1200.5, 0, -3, -4]),
        (["12", "(45)", "( 1,000.5 )", "7.50-"], [12, -45, -1000.5, -7.5]),
        (["1,5 €", "(2,25 €)", "(3) €"], [1.5, -2.25, -3]),
        (["(5%)", "12.5%", "1e1%"], [-0.05, 0.125, 0.1]),
        (["(1)", "(2)", "(1)"], ["(1)", "(2)", "(1)"]),
    ],
)
def test_amounts_are_read_as_accountants_write_them(column, cells, values):
    assert column(cells)["x"].to_list() == values


def test_a_missing_code_holds_for_a_percentage_as_written(column):
    assert column(["7%", "57%", "-99"], missing=[57, -99])["x"].to_list() == [0.07, None, None]


def ticked(write, answers, other, **options):
    return read(write("race,bmi\n" + "".join(f'"{answer}",{other}\n' for answer in answers)), **options)


def test_ticked_boxes_are_categories_in_a_file_with_decimal_points(write):
    answers = ["1", "2", "3", "1,2", "2,3"]
    assert ticked(write, answers, 27.5)["race"].to_list() == answers
    assert ticked(write, [*answers, "1,2,3"], 27)["race"].to_list() == [*answers, "1,2,3"]


@pytest.mark.parametrize("more", [["-99"], ["999"], ["0", "0,1"]])
def test_ticked_boxes_may_have_missing_codes_and_count_from_zero(write, more):
    answers = ["1", "2", "1,2", *more]
    assert ticked(write, answers, 27.5)["race"].to_list() == answers


def test_a_code_with_a_point_does_not_turn_decimal_commas_into_ticked_boxes(write):
    assert read(write("dose;icd;bmi\n1,5;250.1;21,1\n1;250.2;22\n2,5;250.3;23\n"))["dose"].to_list() == [1.5, 1, 2.5]


def test_ticked_boxes_that_may_be_numbers_are_refused_with_both_remedies(write):
    answers = ["1", "2", "3", "1,2"]
    assert 'keep={"race": ["1,2"]}' in ticked(write, answers, 27).metadata.faults["race"]
    assert ticked(write, answers, 27, keep={"race": ["1,2"]})["race"].to_list() == answers
    assert ticked(write, answers, 27, decimal=",")["race"].to_list() == [1, 2, 3, 1.2]
    assert "race" in read(write("race\tn\n1\t1\n2\t1\n1,2\t1\n")).metadata.faults
    assert ticked(write, answers, 1.234)["bmi"].to_list() == [1.234] * 4
    assert ticked(write, ["1,5", "2,5", "3"], 27)["race"].to_list() == [1.5, 2.5, 3]


@pytest.mark.parametrize("byte", [b"\xff", b"\x81"])
def test_a_bad_byte_in_a_text_file_spoils_no_other_column(write, byte):
    data = read(write(b"n,town,remark\n1,Bern," + byte + "\n2,Zürich,a\n3,Zürich,b\n".encode()))
    assert data["town"].to_list() == ["Bern", "Zürich", "Zürich"]
    assert list(data.metadata.faults) == ["remark"]


def test_a_column_in_another_encoding_than_the_rest_is_a_fault(write):
    path = write(b"a,b\n\xe9,x\n\xe9," + "Zürich\n".encode())
    assert 'encoding="utf-8"' in read(path).metadata.faults["b"]
    assert read(path, encoding="utf-8")["b"].to_list() == ["x", "Zürich"]


@pytest.mark.parametrize("word", ["½", "Ã", "東京", "Łódź"])
def test_utf8_is_never_taken_for_a_code_page(column, word):
    assert column([word])["x"].to_list() == [word]


@pytest.mark.parametrize("writer", [pyreadstat.write_sav, pyreadstat.write_dta, pyreadstat.write_xport])
@pytest.mark.parametrize(("spoiled", "faults"), [(b"aQQb", ["u"]), (b"aZZb", [])])
def test_a_bad_byte_in_a_statistical_file_spoils_no_other_column(tmp_path, writer, spoiled, faults):
    path = tmp_path / "data"
    writer(pl.DataFrame({"t": ["Köln", "b"], "u": ["aQQb", "c"]}), path, column_labels={"t": "Ort ü", "u": "aZZb"})
    path.write_bytes(path.read_bytes().replace(spoiled, b"a\xff\x81b"))
    data = read(path)
    assert (data["t"].to_list(), data.labels["t"], list(data.metadata.faults)) == (["Köln", "b"], "Ort ü", faults)


def test_the_dates_and_times_of_spss(tmp_path):
    day = (date(2024, 1, 31) - date(1582, 10, 14)).days * 86_400.0
    numbers = {"d": [day, -99], "m": [day + 61.5, None], "t": [3660.0, 0], "long": [108_600.0, 60]}
    formats = {"d": "ADATE10", "m": "DATETIME20", "t": "TIME8", "long": "TIME8"}
    pyreadstat.write_sav(
        pl.DataFrame(numbers), tmp_path / "a.sav", variable_format=formats, missing_ranges={"d": [-99]}
    )
    assert read(tmp_path / "a.sav").frame.rows() == [
        (date(2024, 1, 31), datetime(2024, 1, 31, 0, 1, 1, 500_000), time(1, 1), timedelta(hours=30, minutes=10)),
        (None, None, time(0), timedelta(minutes=1)),
    ]
    assert open_data(tmp_path / "a.sav").load(verbatim=True)["d"].to_list() == ["2024-01-31", "-99"]


def test_a_placeholder_date_is_a_fault_until_it_is_declared_missing(tmp_path):
    path = tmp_path / "a.dta"
    pyreadstat.write_dta(pl.DataFrame({"d": [366.0, 99_999_999], "x": [1, 2]}), path, variable_format={"d": "%td"})
    assert 'missing={"d": ["99999999"]}' in read(path).metadata.faults["d"]
    assert read(path, missing={"d": ["99999999"]}).frame.rows() == [(date(1961, 1, 1), 1), (None, 2)]


@pytest.mark.parametrize("end", ["\n", "\n\n", '\n3,5" pipe\n'])
def test_a_long_cell_is_read_whatever_follows(write, end):
    assert read(write("a,b\n1,x\n2," + "y" * 200_000 + end))["b"][1] == "y" * 200_000


def test_brackets_in_the_temporary_folder_are_no_pattern(write, tmp_path, monkeypatch):
    (folder := tmp_path / "t[1]*" / "b=2").mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    assert [part.load().rows() for part in open_data(write("a,b\n1,x\n")).split(None, 1000).parts] == [[(1, "x")]]


@pytest.mark.parametrize(
    ("content", "name", "call"),
    [
        (gzip.compress(b"X\n\0\0\0\3\0\4\5\0"), "data", "readRDS"),
        (gzip.compress(b"RDX3\nX\n\0\0\0\3"), "data.csv", "load"),
        (lzma.compress(b"RDX3\nX\n"), "data.RData", "load"),
    ],
    ids=["rds", "workspace", "xz"],
)
def test_an_r_file_is_refused_with_the_call_that_converts_it(write, content, name, call):
    with pytest.raises(DataError, match=f'an R data file.*write.csv.*{call}\\("{name}"'):
        read(write(content, name))


def test_notes_quote_no_cell_and_no_folder(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        text = "SECRET title\ny,x,name\n1,2,SECRET é\n0,3,secret É\n1,4,b\nTotal SECRET,9\nSource: SECRET\n"
        (tmp_path / folder / "d.csv").write_bytes(text.encode("cp1252"))
    notes = " ".join(open_data(tmp_path / "*" / "d.csv").load(["y", "x"]).notes)
    assert "a/d.csv" in notes
    assert "secret" not in notes.lower() and str(tmp_path) not in notes
