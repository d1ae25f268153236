import csv
import gzip
import io
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ogive.data import open_data, read
from ogive.data.untyped import text_lines
from ogive.errors import DataError, OgiveError

CLEAN = "ill,dose,town\n1,0.435,Zürich\n0,12.5,Genève\n1,-3,Bern\n"
EXPECTED = {"ill": [1, 0, 1], "dose": [0.435, 12.5, -3.0], "town": ["Zürich", "Genève", "Bern"]}
SAVED = {
    "clean": CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "dos end mark": CLEAN + "\x1a",
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": CLEAN.replace(",", "   "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "space after separator": CLEAN.replace(",", ", ").replace("Bern", '"Bern"'),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator below the header": CLEAN.replace("\n", ",\n").replace("town,", "town"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "title": "Trial, wave 2, final\n\n" + CLEAN,
    "export details": "Exported,2024-01-31\nRows,3\n" + CLEAN,
    "group names": "Outcome,Predictors,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n0", "\n\n , ,\n0") + ",,\n\n",
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "separate accents": CLEAN.replace("ü", "u\u0308"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("way", SAVED)
def test_however_it_was_saved_the_table_is_the_same(write, way):
    data = read(write(SAVED[way], "data.txt"))
    assert data.frame.to_dict(as_series=False) == EXPECTED
    assert not data.metadata.faults


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_an_accent_far_down_a_long_file_is_decoded(write, small_blocks, encoding, end):
    text = end.join(["n,town", *(f"{n},Bern" for n in range(300)), *(f"{n},España" for n in range(300, 400))])
    data = read(write(text.encode(encoding)))
    assert data["town"].to_list() == ["Bern"] * 300 + ["España"] * 100
    assert data["n"].to_list() == list(range(400))


def test_a_guessed_encoding_is_noted_and_can_be_named(write):
    path = write("n,town\n1,Москва\n".encode("cp1251"))
    assert "read as cp1252" in read(path).notes[0]
    assert read(path, encoding="cp1251")["town"].to_list() == ["Москва"]
    assert "cannot be read, in row 1" in read(path, encoding="utf-8").metadata.faults["town"]


def test_what_was_skipped_is_noted(write):
    notes = read(write("Clinic A\n\nid,age,age\na,30,31\n,,\nb,40,41\nTotal,70,72\n")).notes
    assert notes == [
        "Skipped 1 row above the column names in data.csv.",
        'A repeated column name in data.csv was numbered: "age_2".',
        "Dropped 1 empty row from data.csv.",
        "Left out 1 row of totals, other summaries or footnotes at the foot of data.csv.",
    ]


def test_a_first_row_with_stray_text_is_not_taken_for_the_header(write):
    assert read(write("id,dose\n\na,<5\nb,6\nc,7\nd,8\n")).columns == ["id", "dose"]


def test_every_column_gets_its_own_name(write):
    assert read(write(",a,a,a_2,^b.*$,*\n1,2,3,4,5,6\n")).frame.to_dicts() == [
        {"column_1": 1, "a": 2, "a_3": 3, "a_2": 4, "^b.*$": 5, "*": 6}
    ]


def test_an_unnamed_column_is_kept_if_it_has_a_value_far_down(write):
    assert read(write("a,b,\n" + "1,2,\n" * 200 + "1,2,3\n"))["column_3"].to_list() == [None] * 200 + [3]


def test_row_names_written_by_r_do_not_shift_the_columns(write):
    data = read(write('"y" "g"\n"1" 0 "a b"\n"2" 1 "c"\n', "data.txt"))
    assert data.frame.select("y", "g").rows() == [(0, "a b"), (1, "c")]


def test_a_row_empty_only_in_the_loaded_columns_stays(write):
    assert open_data(write("a,b\n1,x\n,y\n,\n3,z\n")).load(["a"])["a"].to_list() == [1, None, 3]


def test_an_inch_mark_is_not_a_quote(write):
    assert read(write('n,size\n1,5" pipe\n2,small\n3,6" pipe\n'))["size"].to_list() == ['5" pipe', "small", '6" pipe']


@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        ("1,2\n", "Row 201 of data.csv has 2 cells where the header has 3"),
        ("1,2,3,4\n", "Row 201 of data.csv has 4 cells"),
        ("1,2,3,4\n1,2\n", "Row 201 of data.csv has 4 cells"),
        ('1,2,"open\n1,2,3\n', "Row 201 of data.csv opens a quote"),
        ('1,2,"open\n1,2,3\n1,2,"shut"\n', "Row 201 of data.csv opens a quote"),
    ],
)
@pytest.mark.parametrize("columns", [None, ["a"]])
def test_a_broken_row_is_named_whichever_columns_are_loaded(write, faulty, message, columns):
    with pytest.raises(DataError, match=message):
        open_data(write("a,b,c\n" + "1,2,3\n" * 200 + faulty)).load(columns)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "data.csv", "is empty"),
        ("\n \n", "data.csv", "is empty"),
        ("a,b\n", "data.csv", "no rows of data"),
        ("1,2\n3,4\n", "data.csv", "Add a first row with a name"),
        ("<!DOCTYPE html><html>", "data.csv", "web page"),
        ("%PDF-1.7", "data.csv", "PDF"),
        (CLEAN, "data.sav", "rename it to end in .csv"),
        (CLEAN.encode("ascii", "ignore").decode().encode("utf-16-le"), "data.csv", 'encoding="utf-16-le"'),
        (gzip.compress(CLEAN.encode() * 9)[:-12], "data.csv.gz", "cut short"),
        (",".join(["a"] * 50_001), "data.csv", "limit is 50,000"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 and "\n" not in value else "",
)
def test_an_unusable_file_is_refused_with_the_cause(write, content, name, message):
    with pytest.raises(DataError, match=message):
        read(write(content, name))


def test_a_long_cell_is_read_without_raising_the_csv_modules_own_limit(write):
    assert len(read(write(f"n,x\n1,{'a' * 200_000}\n2,b\n"))["x"][0]) == 200_000
    assert csv.field_size_limit() == 131_072


def test_an_endless_line_is_refused(write, small_blocks, monkeypatch):
    monkeypatch.setattr(text_lines, "LONGEST_LINE", 1000)
    with pytest.raises(DataError, match="has a line of over"):
        read(write(gzip.compress(b"a" * 5000)))


def test_a_wrong_path_gets_help(write, tmp_path):
    write(CLEAN, "survey.csv")
    with pytest.raises(DataError, match=r'Did you mean "survey\.csv"'):
        read(tmp_path / "survy.csv")
    with pytest.raises(DataError, match="is a folder"):
        read(tmp_path)
    with pytest.raises(DataError, match="No file matches"):
        read(tmp_path / "*.tsv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"separator": "::"}, "Give one character"),
        ({"decimal": ";"}, "not known"),
        ({"encoding": "klingon"}, "not known"),
        ({"case": "merged"}, 'Did you mean "merge"'),
        ({"sheet": 1}, "does not apply to a text file"),
        ({"missing": {"dos": [9]}}, 'Did you mean "dose"'),
    ],
)
def test_a_wrong_option_is_refused(write, options, message):
    with pytest.raises(OgiveError, match=message):
        read(write(CLEAN), **options)


def test_standard_input_can_be_loaded_twice(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    origin = open_data("-")
    assert origin.name == "standard input"
    assert origin.load(["ill"])["ill"].to_list() == [1, 0, 1]
    assert origin.load().frame.to_dict(as_series=False) == EXPECTED


def test_a_glob_is_one_table_in_natural_order(write, tmp_path):
    write("b;A\nx;2,5\n", "wave10.csv")
    write("a,b\n1,y\n", "wave2.csv")
    assert read(tmp_path / "wave*.csv").frame.rows() == [(1.0, "y"), (2.5, "x")]
    write("a,b\n3,z\n4 kg,z\n", "wave3.csv")
    assert "row 2 of wave3.csv" in read(tmp_path / "wave*.csv").metadata.faults["a"]
    write("a,c\n1,y\n", "wave4.csv")
    with pytest.raises(DataError, match=r'wave4\.csv has no column "b"'):
        read(tmp_path / "wave*.csv")


def test_brackets_in_a_name_are_not_a_pattern(write):
    assert len(read(write(CLEAN, "data[1].csv"))) == 3


def test_json_lines_follow_the_rules_for_text(write):
    data = read(write('{"a": 1, "b": true}\n{"a": "NA", "c": [1]}\n{"a": 1.234, "b": false}\n', "data.jsonl"))
    assert data.frame.to_dict(as_series=False) == {"a": [1.0, None, 1.234], "b": [True, None, False]}
    assert 'Left out "c"' in data.notes[0]


@settings(max_examples=60, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(*[st.text('ab,"\n;', max_size=9)] * 2), min_size=1, max_size=60), st.booleans())
def test_cells_come_back_as_the_csv_module_wrote_them(write, small_blocks, rows, quote_all):
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
    writer.writerows([("n", "p", "q"), *((n, *row) for n, row in enumerate(rows))])
    frame = open_data(write(text.getvalue()), separator=",").load(["p", "q"], verbatim=True).frame
    assert frame.fill_null("").rows() == rows
