"""Merged cells, far cells and formulas in each format of workbook."""

import resource
import struct
import subprocess
import sys
import zipfile
from datetime import datetime, time, timedelta

import openpyxl
import pytest
import xlsxwriter
import xlwt

import ogive
from ogive.data import read
from ogive.data.untyped import workbooks
from ogive.errors import DataError


class Percentage(float):
    pass


def xlsx(path, cells, merges, formatted):
    book = openpyxl.Workbook()
    for (row, column), value in cells.items():
        book.active.cell(row + 1, column + 1, value)
    for top, bottom, column in merges:
        book.active.merge_cells(start_row=top + 1, end_row=bottom + 1, start_column=column + 1, end_column=column + 1)
    for row, column in formatted:
        book.active.cell(row + 1, column + 1).number_format = "0.00"
    book.save(path)


def xls(path, cells, merges, formatted, sheets=1):
    book = xlwt.Workbook()
    for number in range(sheets):
        sheet = book.add_sheet(f"s{number}")
        for (row, column), value in {**cells, **dict.fromkeys(formatted)}.items():
            sheet.write(min(row, 65_535), min(column, 255), value)
        for top, bottom, column in merges:
            sheet.merge(top, bottom, column, column)
    book.save(path)


def ods(path, cells, merges, formatted):
    spans = {(top, column): bottom - top + 1 for top, bottom, column in merges}
    everything, xml, next_row = {**cells, **dict.fromkeys(formatted)}, "", 0
    for row in sorted({row for row, _ in everything}):
        if row > next_row:
            xml += (
                f'<table:table-row table:number-rows-repeated="{row - next_row}"><table:table-cell/></table:table-row>'
            )
        xml, next_row, next_column = xml + "<table:table-row>", row + 1, 0
        for column in sorted(column for each, column in everything if each == row):
            if column > next_column:
                xml += f'<table:table-cell table:number-columns-repeated="{column - next_column}"/>'
            value, next_column = everything[row, column], column + 1
            xml += f'<table:table-cell table:number-rows-spanned="{spans.get((row, column), 1)}" '
            if value is None:
                xml += 'table:style-name="a"/>'
            elif str(value).startswith("="):
                xml += f'table:formula="of:{value}"/>'
            elif isinstance(value, time):
                xml += f'office:value-type="time" office:time-value="{value:PT%HH%MM%SS}"/>'
            elif isinstance(value, str):
                xml += f'office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
            else:
                kind = "percentage" if isinstance(value, Percentage) else "float"
                xml += f'office:value-type="{kind}" office:value="{value}"/>'
        xml += "</table:table-row>"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<office:body><table:table table:name="a">{xml}</table:table></office:body>')


def xlsb(path, cells, merges, formatted):
    def record(kind, content=b""):
        return (
            (bytes([kind]) if kind < 128 else bytes([kind % 128 + 128, kind // 128])) + bytes([len(content)]) + content
        )

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    def links(kind, target):
        return f'<Relationships><Relationship Id="rId1" Type="a/{kind}" Target="{target}"/></Relationships>'

    sheet = record(129) + record(148, bytes(16)) + record(145)
    for (row, column), value in sorted({**cells, **dict.fromkeys(formatted)}.items()):
        place = struct.pack("<2I", column, 0)
        sheet += record(0, struct.pack("<I", row) + bytes(13))
        if isinstance(value, str):
            sheet += record(6, place + text(value))
        else:
            sheet += record(1, place) if value is None else record(5, place + struct.pack("<d", value))
    ranges = b"".join(record(176, struct.pack("<4I", top, bottom, column, column)) for top, bottom, column in merges)
    sheet += record(146) + record(177, struct.pack("<I", len(merges))) + ranges + record(178) + record(130)
    book = record(131) + record(143) + record(156, bytes(8) + text("rId1") + text("a")) + record(144) + record(132)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("_rels/.rels", links("officeDocument", "xl/workbook.bin"))
        archive.writestr("xl/_rels/workbook.bin.rels", links("worksheet", "worksheets/sheet1.bin"))
        archive.writestr("xl/workbook.bin", book)
        archive.writestr("xl/worksheets/sheet1.bin", sheet)


def placed(rows, top=0, left=0):
    return {(top + i, left + j): cell for i, row in enumerate(rows) for j, cell in enumerate(row) if cell is not None}


@pytest.fixture
def save(tmp_path):
    def save(writer, cells, merges=(), formatted=(), **options):
        path = tmp_path / f"data.{writer.__name__}"
        writer(path, cells, merges, formatted, **options)
        return path

    return save


TABLE = placed([["x", "y"], [1, 0], [2, 1], [4, 1]])
LAST = (1_048_575, 16_383)
FORMATS = pytest.mark.parametrize("writer", [xlsx, xls, ods, xlsb])


@FORMATS
def test_a_merged_cell_holds_for_all_its_rows(save, writer):
    rows = [["site", "n", "x"], ["A", 0.1234567890123, 1], [None, None, 2], [None, 7, 4], [None, 8, 5], ["B", 9, 6]]
    data = read(save(writer, placed(rows, top=2, left=1), merges=[(3, 5, 1), (3, 4, 2)]))
    assert data["site"].to_list() == ["A", "A", "A", None, "B"]
    assert data["n"].to_list() == [0.1234567890123, 0.1234567890123, 7, 8, 9]


def test_merged_cells_show_a_header_of_three_rows(save):
    rows = [["id", "Baseline", None, "y"], [None, "Body"], [None, "age", "kg"], [1, 30, 60, 0], [2, 41, 75, 1]]
    data = read(save(xlsx, placed(rows), merges=[(0, 2, 0), (0, 2, 3)]))
    assert (data.columns, len(data)) == (["id", "Baseline Body age", "Baseline Body kg", "y"], 2)


def test_rows_that_repeat_a_merged_case_are_not_fitted_again(save):
    rows = [["y", "age", "drug"], [1, 30, "a"], [None, None, "b"], [0, 35, "c"], [1, 50, "d"], [0, 41, "e"]]
    path = save(xlsx, placed(rows), merges=[(1, 2, 0), (1, 2, 1)])
    with pytest.raises(DataError, match=r"skip=\[3\].*id="):
        ogive.fit("y ~ age", read(path))
    assert [
        ogive.fit("y ~ age", path, **remedy).statistics()["n"][0] for remedy in ({"skip": [3]}, {"id": "drug"})
    ] == [4, 5]


def test_the_format_of_a_sheet_tells_its_percentages(tmp_path):
    formats = {"built_in": "0%", "own": "0.0 %", "quoted": '0"%"', "plain": "0.00"}
    old, new = xlwt.Workbook(), openpyxl.Workbook()
    sheet = old.add_sheet("a")
    for column, (name, format) in enumerate(formats.items()):
        for row, value in enumerate([name, 0.5, 0.25]):
            sheet.write(row, column, value, xlwt.easyxf(num_format_str=format))
            new.active.cell(row + 1, column + 1, value).number_format = format
    old.save(tmp_path / "data.xls")
    new.save(tmp_path / "data.xlsx")
    ods(tmp_path / "data.ods", placed([formats, *[[Percentage(0.5), Percentage(0.25), 1, 2]] * 2]), [], [])
    for path in tmp_path.iterdir():
        assert read(path).metadata.percentages == {"built_in", "own"}, path


@FORMATS
def test_far_formatting_does_not_count(save, writer):
    assert read(save(writer, TABLE, formatted=[LAST])).frame.rows() == [(1, 0), (2, 1), (4, 1)]


@pytest.mark.parametrize("writer", [xlsx, ods, xlsb])
def test_a_far_cell_is_refused_by_name(save, writer):
    with pytest.raises(DataError, match="reaches cell XFD1048576"):
        read(save(writer, {**TABLE, LAST: "x"}))


def test_the_sheets_of_an_xls_file_count_together(save):
    with pytest.raises(DataError, match="reaches cell IV65536"):
        read(save(xls, {**TABLE, LAST: "x"}, sheets=8))


@FORMATS
def test_a_stray_note_within_the_limits_is_left_out(save, writer):
    assert read(save(writer, {**TABLE, (2000, 150): "x"})).frame.rows() == [(1, 0), (2, 1), (4, 1)]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
def test_a_sheet_too_large_for_the_memory_is_refused(save):
    script = (
        "import sys, ogive.data.untyped.workbooks as books, ogive; books.LARGE_RANGE = 1 << 40; ogive.read(sys.argv[1])"
    )
    run = subprocess.run(
        [sys.executable, "-c", script, save(xlsx, {**TABLE, (LAST[0], 200): "x"})],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30)),
        capture_output=True,
        text=True,
    )
    assert "Save the table as CSV" in run.stderr


@pytest.mark.parametrize("code_page", [1200, 1252, 932])
def test_the_text_of_an_xls_file_does_not_depend_on_its_code_page(save, code_page):
    path = save(xls, placed([["âge", "ville"], [1, "Łódź"], [2, "Genève"]]))
    named = b"\x42\x00\x02\x00"
    # Excel keeps a zipped theme in the file.
    theme = b"PK\x05\x06" + bytes(508)
    path.write_bytes(path.read_bytes().replace(named + b"\xb0\x04", named + struct.pack("<H", code_page)) + theme)
    assert read(path).frame.to_dict(as_series=False) == {"âge": [1, 2], "ville": ["Łódź", "Genève"]}


@pytest.mark.parametrize("writer", [xlsx, ods])
def test_formulas_without_results_are_a_fault_of_their_column(save, writer):
    data = read(save(writer, placed([["x", "y", "z"], [1, 0, 2], [2, 1, "=A3*2"], ["Total", "=SUM(B2:B3)"]])))
    assert data["y"].to_list() == [0, 1]
    assert list(data.metadata.faults) == ["z"]
    assert "without saved results, in row 3" in data.metadata.faults["z"]
    with pytest.raises(DataError, match="without saved results"):
        read(save(writer, placed([["x", "y"], ["=1", "=2"]])))


@pytest.mark.parametrize(("results", "faults"), [([0, 0], ["y"]), ([0, 5], [])])
def test_zeros_that_stand_in_for_all_results_are_no_results(tmp_path, results, faults):
    with xlsxwriter.Workbook(tmp_path / "data.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"])
        for row, result in enumerate(results, 1):
            sheet.write(row, 0, row)
            sheet.write_formula(row, 1, f"=5*(A{row + 1}-1)", None, result)
    assert list(read(tmp_path / "data.xlsx").metadata.faults) == faults


@pytest.mark.parametrize("writer", [xlsx, ods])
def test_a_time_of_day_is_a_time_as_in_the_export(save, write, writer):
    data = read(save(writer, placed([["at", "n", "end"], [time(8, 30), 1, "late"], [time(0, 0), 2, time(9, 5)]])))
    assert data.frame.rows() == [(time(8, 30), 1, "late"), (time(0, 0), 2, "09:05:00")]
    assert data.frame.equals(read(write("at,n,end\n08:30:00,1,late\n00:00:00,2,09:05:00\n")).frame)


def test_a_duration_gets_no_date_and_an_early_date_keeps_its_own(save):
    born = [datetime(1901, 1, 2, 8), datetime(1950, 1, 2, 9)]
    data = read(save(xlsx, placed([["took", "born"], *zip([timedelta(hours=130), timedelta(hours=1)], born)])))
    assert data.frame.to_dict(as_series=False) == {"took": ["130:00:00", "01:00:00"], "born": born}
    assert list(data.metadata.faults) == ["took"]


def test_a_sheet_and_its_export_give_the_same_values(save, write):
    sheet = read(save(xlsx, placed([["n", "x", "rate"], [1, "#DIV/0!", 0.07], [2, 2.5, 0.571], [4, "#REF!", 1]])))
    export = read(write("n,x,rate\n1,#DIV/0!,7%\n2,2.5,57.1%\n4,#REF!,100%\n"))
    assert sheet.frame.equals(export.frame)
    assert export.metadata.percentages == {"rate"}


@pytest.mark.parametrize("member", workbooks._OTHER_ARCHIVES)
def test_an_archive_of_another_program_is_named(tmp_path, member):
    with zipfile.ZipFile(tmp_path / "data", "w") as archive:
        archive.writestr(member, "")
    with pytest.raises(DataError, match=r"is an? (Word|Apple)"):
        read(tmp_path / "data")
    with pytest.raises(DataError, match="Open it in jamovi"):
        read((tmp_path / "data").rename(tmp_path / "data.omv"))
