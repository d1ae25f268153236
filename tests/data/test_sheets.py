import zipfile
from datetime import date

import openpyxl
import pytest

from ogive.data import open_data, read
from ogive.data.untyped import workbooks
from ogive.errors import DataError


@pytest.fixture
def workbook(tmp_path):
    def workbook(name="data.xlsx", **tables):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in tables.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / name)
        return tmp_path / name

    return workbook


def test_numbers_keep_every_digit(workbook):
    values = [1 / 3, 1e-12, 1.234, 123456789012.5]
    assert read(workbook(a=[["n", "x"], *enumerate(values)]))["x"].to_list() == values


def test_a_decorated_table_is_found_and_cleaned(workbook):
    rows = [
        ["Clinic A"],
        [],
        [None, "age", "sex", "seen", "ill"],
        [None, 34, "Male", date(2024, 1, 31), True],
        [],
        [None, " 51", "male ", None, False],
        [None, "NA", "Male", date(2024, 2, 1), "TRUE"],
    ]
    data = read(workbook(a=rows))
    assert data.frame.to_dict(as_series=False) == {
        "age": [34, 51, None],
        "sex": ["Male"] * 3,
        "seen": [date(2024, 1, 31), None, date(2024, 2, 1)],
        "ill": [True, False, True],
    }
    assert "Dropped 1 empty row from data.xlsx." in data.notes


def test_values_may_start_far_down(workbook):
    rows = [["n", "x"], *([n] for n in range(1200)), [1200, 2.5]]
    assert read(workbook(a=rows))["x"].to_list() == [None] * 1200 + [2.5]


def test_decimal_commas_in_text_leave_stored_numbers_alone(workbook):
    data = read(workbook(a=[["x", "y"], ["0,5", 1.234], [1.234, 2.345], ["1.234", 3.456]]))
    assert data.frame.to_dict(as_series=False) == {"x": [0.5, 1.234, 1234.0], "y": [1.234, 2.345, 3.456]}


def test_the_first_table_is_read_unless_another_is_chosen(workbook):
    path = workbook(Cover=[["Read me"]], First=[["a", "b"], [1, 2]], Second=[["a", "b"], [3, 4]])
    assert read(path).frame.rows() == [(1, 2)]
    assert 'sheet "First"' in read(path).notes[0]
    assert read(path, sheet="Second").frame.rows() == read(path, sheet=3).frame.rows() == [(3, 4)]
    with pytest.raises(DataError, match='Did you mean "Second"'):
        read(path, sheet="secnd")


def test_verbatim_keeps_text_as_text_and_numbers_as_numbers(workbook):
    path = workbook(a=[["id", "x", "day"], ["007", -99, date(2024, 1, 31)], ["008", 1 / 3, None]])
    rows = open_data(path, missing=-99).load(verbatim=True).frame.rows()
    assert rows == [("007", -99, date(2024, 1, 31)), ("008", 1 / 3, None)]


def test_a_workbook_is_known_by_its_content(workbook):
    assert read(workbook("data.csv", a=[["a", "b"], [1, 2]])).frame.rows() == [(1, 2)]


def test_an_opendocument_sheet_is_read(tmp_path):
    def row(*cells):
        return "<table:table-row>" + "".join(cells) + "</table:table-row>"

    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'.format
    table = row(text("a"), text("b")) + row(number(1.5), text("x"))
    with zipfile.ZipFile(tmp_path / "data.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<office:body><table:table table:name="a">{table}</table:table></office:body>')
    assert read(tmp_path / "data.ods").frame.to_dicts() == [{"a": 1.5, "b": "x"}]


def test_an_unusable_workbook_is_refused(workbook, write, tmp_path):
    with pytest.raises(DataError, match="is empty"):
        read(workbook(a=[]))
    with pytest.raises(DataError, match="no rows of data"):
        read(workbook(a=[["a", "b"]]))
    with pytest.raises(DataError, match="cut short"):
        read(write(workbook(a=[["a"], [1]]).read_bytes()[:900], "cut.xlsx"))
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr("data.csv", "a\n1\n")
    with pytest.raises(DataError, match="Unpack"):
        read(tmp_path / "data.zip")


def test_a_workbook_beyond_the_limits_is_refused(workbook, monkeypatch):
    path = workbook(a=[["a"], [1]])
    book = openpyxl.load_workbook(path)
    book.active["XFD1048576"] = 1
    book.save(path)
    with pytest.raises(DataError, match="reaches cell XFD1048576"):
        read(path)
    monkeypatch.setattr(workbooks, "MOST_UNPACKED_BYTES", 100)
    with pytest.raises(DataError, match="unpacks to over"):
        read(path)
