"""What the workbook library does not tell: how far each sheet reaches, its merges, percentages and unsaved formulas.

The library sets aside room for every cell up to the last, and ends the process if there is none. So the reach of a
sheet has to be known before the library loads it. The only values read here are OpenDocument's times, which it omits.
"""

import io
import posixpath
import re
import struct
import zipfile
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple
from xml.etree import ElementTree

_PIECE_BYTES = 1 << 18
# Walking through a long sheet takes time, so one that declares a range of fewer cells than this is taken at its word.
_TRUSTED_CELLS = 5_000_000
# Those of the formats that Excel knows by number which matter here.
_BUILT_IN_FORMATS = {9: "0%", 10: "0.00%"}


class Merge(NamedTuple):
    """Cells of one column that show as one, by positions from 0."""

    column: int
    top: int
    bottom: int


class TimeCells(NamedTuple):
    """A time or duration, and the positions of the cells that hold it."""

    columns: range
    rows: range
    text: str


@dataclass
class SheetOutline:
    """The shape of one sheet. Cells that have only a format do not count."""

    rows: int = 0
    columns: int = 0
    # The cells up to the last filled one of each row.
    used: int = 0
    merges: list[Merge] = field(default_factory=list)
    # By column, the rows of the formulas that have no saved result.
    unsaved: dict[int, list[int]] = field(default_factory=dict)
    # By column, how many numbers are shown as percentages.
    percentages: Counter[int] = field(default_factory=Counter)
    times: list[TimeCells] = field(default_factory=list)
    # Whether some number may be so small that it shows as 0 with nine decimals.
    has_tiny_numbers: bool = True

    def add(self, row: int, width: int, repeats: int = 1) -> None:
        """Note a row, by its position, and the number of its cells up to the last filled one."""
        self.rows, self.columns = max(self.rows, row + repeats), max(self.columns, width)
        self.used += width * repeats

    def trusts(self, rows: int, columns: int) -> bool:
        """Take the range that a sheet declares, if it is small. Some programs declare one cell, whatever they write."""
        if is_small := rows > 1 and rows * columns < _TRUSTED_CELLS:
            self.add(0, columns, rows)
        return is_small

    def merge(self, top: int, bottom: int, column: int) -> None:
        if bottom > top:
            self.merges.append(Merge(column, top, bottom))

    @property
    def corner(self) -> str:
        """The name of the last cell of the range, such as XFD1048576."""
        letters, rest = "", self.columns
        while rest:
            rest, letter = divmod(rest - 1, 26)
            letters = chr(ord("A") + letter) + letters
        return f"{letters}{self.rows}"


def _pieces(archive: zipfile.ZipFile, member: str, row_end: bytes) -> Iterator[bytes]:
    """A sheet's XML in pieces that end with a row."""
    rest = b""
    with archive.open(member) as file:
        while piece := file.read(max(_PIECE_BYTES, len(rest))):
            whole, end, rest = (rest + piece).rpartition(row_end)
            yield whole + end
    yield rest


def _attribute(element: ElementTree.Element, name: str) -> str:
    return next((value for key, value in element.items() if key.rpartition("}")[2] == name), "")


def _linked(archive: zipfile.ZipFile, part: str) -> dict[str, str]:
    """The members that a part of an Office package refers to, by the identifier and by the kind of each link."""
    members = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
    folder, name = posixpath.split(part.replace("\\", "/"))
    links = {}
    listing = members.get(posixpath.join(folder, "_rels", f"{name}.rels").lower())
    for link in ElementTree.fromstring(archive.read(listing)) if listing else ():
        target = posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/").lower()
        if member := members.get(target) or members.get(f"xl/{target}"):
            links[link.get("Id", "")] = links[posixpath.basename(link.get("Type", ""))] = member
    return links


def _workbook_part(archive: zipfile.ZipFile) -> str:
    return _linked(archive, "").get("officeDocument", "xl/workbook.xml")


def office_outline(archive: zipfile.ZipFile, sheet: int) -> SheetOutline:
    """The outline of the sheet at a position in an .xlsx or .xlsb file."""
    part = _workbook_part(archive)
    book, members = archive.read(part), _linked(archive, part)
    if part.endswith(".bin"):
        return _xlsb_outline(archive.read(members[_xlsb_links(book)[sheet]]))
    is_uncalculated = bool(re.search(rb'fullCalcOnLoad="(1|true)"', book))
    formats, pieces = xlsx_parts(archive, sheet)
    percent_styles = [b"%d" % style for style, format in enumerate(formats) if _is_percentage(format)]
    return _xlsx_outline(pieces, percent_styles, is_uncalculated)


def xlsx_parts(archive: zipfile.ZipFile, sheet: int) -> tuple[list[str], Iterator[bytes]]:
    """The number format of each style, and a sheet's XML in pieces of whole rows. An .xlsb file gives neither."""
    part = _workbook_part(archive)
    if part.endswith(".bin"):
        return [], iter(())
    members = _linked(archive, part)
    styles = ElementTree.fromstring(archive.read(members["styles"]) if "styles" in members else b"<none/>")
    codes = _BUILT_IN_FORMATS | {
        int(each.get("numFmtId", 0)): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    formats = [codes.get(int(each.get("numFmtId", 0)), "") for each in styles.iterfind("{*}cellXfs/{*}xf")]
    return formats, _pieces(archive, members[_xlsx_links(archive.read(part))[sheet]], b"row>")


def _is_percentage(format: str) -> bool:
    """Whether a number format multiplies by 100. A % sign in quotes or after a backslash does not."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", format)


def _xlsx_links(book: bytes) -> list[str]:
    return [_attribute(each, "id") for each in ElementTree.fromstring(book).iterfind(".//{*}sheet")]


_PLACE = re.compile(rb' r="([A-Z]*)([0-9]+)"')
_MERGE = re.compile(rb'mergeCell ref="([A-Z]+)([0-9]+):[A-Z]+([0-9]+)"')
# From the end of a formula to the end of its cell, if there is no result or one of 0.
_NO_RESULT = re.compile(rb"(?:f>|/>)\s*(?:<(?:\w+:)?v ?/>|<(?:\w+:)?v>(0?)</(?:\w+:)?v>)?\s*</(?:\w+:)?c>")
_EMPTY_ENDS = (b"v/>", b"v />", b"<v><", b"f></c>", b"/></c>", b":c>")
_DIMENSION = re.compile(rb'dimension ref="\w+:([A-Z]+)([0-9]+)"')
# These two start with a rare character, which is much the quickest to look for.
_FORMULA = re.compile(rb"f(?<=[<:]f)[ >]")
_TINY = re.compile(rb"-(?<=[eE]-)0*[1-9][0-9]")


@cache
def column_position(letters: bytes) -> int:
    """The position, from 0, of a column such as AB."""
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def _xlsx_outline(pieces: Iterator[bytes], percent_styles: Collection[bytes], is_uncalculated: bool) -> SheetOutline:
    outline, formulas = SheetOutline(has_tiny_numbers=False), _Formulas()
    is_trusted = False
    percentage = re.compile(rb' r="([A-Z]+)[0-9]+" s="(?:%s)"(?: t="n")?>' % b"|".join(percent_styles))
    for number, piece in enumerate(pieces):
        if number == 0 and len(piece) > _PIECE_BYTES // 2 and (declared := _DIMENSION.search(piece)):
            is_trusted = outline.trusts(int(declared[2]), column_position(declared[1]) + 1)
        rows = piece.split(b"row>")[:-1] if not is_trusted else piece.rsplit(b"row>", 2)[-2:-1]
        for row in rows:
            # The cells of a row are in order, so the last value or inline text is in the last filled one.
            last = row.rfind(b"v>")
            last = max(last, row.rfind(b"is>", max(last, 0)))
            if last > 0 and (place := _PLACE.match(row, row.rfind(b' r="', 0, last))):
                outline.add(int(place[2]) - 1, column_position(place[1]) + 1 or row.count(b"c>"))
        if not piece.endswith(b"row>"):
            for letters, top, bottom in _MERGE.findall(piece):
                outline.merge(int(top) - 1, int(bottom) - 1, column_position(letters))
        if (b"-" in piece and _TINY.search(piece)) or b".000000000" in piece:
            outline.has_tiny_numbers = True
        if percent_styles:
            outline.percentages.update(map(column_position, percentage.findall(piece)))
        if b"f" in piece:
            formulas.add(piece)
    # Some programs write 0 for every result, and ask the spreadsheet to calculate on opening.
    stand_ins = formulas.zeros if is_uncalculated and not formulas.has_results else []
    for column, position in sorted(formulas.unsaved + stand_ins):
        outline.unsaved.setdefault(column, []).append(position)
    return outline


@dataclass
class _Formulas:
    """The column and row of each formula of an .xlsx sheet that has no result, or 0."""

    unsaved: list[tuple[int, int]] = field(default_factory=list)
    zeros: list[tuple[int, int]] = field(default_factory=list)
    has_results: bool = False

    def add(self, piece: bytes) -> None:
        if self.has_results and not any(end in piece for end in _EMPTY_ENDS):
            return
        for formula in _FORMULA.finditer(piece):
            start, end = piece.rfind(b' r="', 0, formula.start()), piece.find(b"c>", formula.end()) + 2
            result = _NO_RESULT.search(piece, formula.end(), end)
            if not result or not (place := _PLACE.match(piece, start)):
                self.has_results = True
            elif result[1] or b't="str"' not in piece[start : formula.start()]:
                found = self.zeros if result[1] else self.unsaved
                found.append((column_position(place[1]), int(place[2]) - 1))


def _xlsb_records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each record's type and content. The type and the size are written seven bits to a byte."""
    at = 0
    while at < len(data):
        fields = []
        for _ in range(2):
            value = shift = 0
            while data[at] > 127:
                value, shift, at = value | (data[at] & 127) << shift, shift + 7, at + 1
            fields.append(value | data[at] << shift)
            at += 1
        kind, size = fields
        yield kind, data[at : at + size]
        at += size


_XLSB_ROW, _XLSB_VALUES, _XLSB_DIMENSIONS, _XLSB_SHEET = 0, range(2, 12), 148, 156
_XLSB_MERGES = re.compile(rb"\xb1\x01\x04.{4}((?:\xb0\x01\x10.{16})+)\xb2\x01\x00", re.DOTALL)


def _xlsb_links(book: bytes) -> list[str]:
    sheets = (content for kind, content in _xlsb_records(book) if kind == _XLSB_SHEET)
    return [content[12 : 12 + 2 * int.from_bytes(content[8:12], "little")].decode("utf-16-le") for content in sheets]


def _xlsb_outline(data: bytes) -> SheetOutline:
    outline = SheetOutline()
    widths: dict[int, int] = {}
    row = 0
    for kind, content in _xlsb_records(data):
        if kind == _XLSB_ROW:
            row = int.from_bytes(content[:4], "little")
        elif kind in _XLSB_VALUES:
            widths[row] = max(widths.get(row, 0), int.from_bytes(content[:4], "little") + 1)
        elif kind == _XLSB_DIMENSIONS and len(data) > _PIECE_BYTES:
            _, bottom, _, right = struct.unpack("<4I", content)
            if outline.trusts(bottom + 1, right + 1):
                break
    for row, width in widths.items():
        outline.add(row, width)
    for merges in _XLSB_MERGES.findall(data):
        for top, bottom, column in struct.iter_unpack("<3x3I4x", merges):
            outline.merge(top, bottom, column)
    return outline


_ODS_ROW_END = b"</table:table-row>"
_REPEATED_CELLS = re.compile(rb'columns-repeated="([0-9]+)"')
_ODS_ROW = re.compile(rb"<table:table-row(?=[ />])([^>]*)|<table:table[ >]")
# A new sheet, a formula, repeated or merged rows, or a long run of cells before a row's end.
_ODS_IRREGULAR = re.compile(
    rb'table:(?:name=|formula=|number-rows-|number-columns-repeated="[0-9]{2,}"(?![^>]*/></table:table-row>))'
)
_ODS_MERGE = re.compile(rb'rows-spanned="([0-9]+)"')
_ODS_UNSAVED = re.compile(rb"<table:table-cell (?![^>]*value=)[^>]*:formula=[^>]*(?:/>|></table:table-cell>)")
_ODS_TIME = re.compile(rb'time-value="(-?)PT([0-9]+)H([0-9]+)M([0-9.]+)S"')
_ODS_PERCENTAGE = re.compile(rb'office:value-type="percentage"')


def ods_outlines(archive: zipfile.ZipFile) -> list[SheetOutline]:
    """The outlines of all the sheets of an OpenDocument file, in which a row or a cell may stand for many."""
    outlines = [SheetOutline()]
    row = 0
    for piece in _pieces(archive, "content.xml", _ODS_ROW_END):
        # Looking for one byte first is much quicker.
        has_times = b"P" in piece and b"time-value=" in piece
        has_percentages = b"%" in piece and b'"percentage"' in piece
        if row and not has_times and not has_percentages and not _ODS_IRREGULAR.search(piece):
            rows = piece.count(_ODS_ROW_END)
            if rows and b"value" in piece:
                outlines[-1].add(row, outlines[-1].columns, rows)
            row += rows
            continue
        parts = _ODS_ROW.split(piece)
        for attributes, cells in zip(parts[1::2], parts[2::2]):
            if attributes is None:
                outlines.append(SheetOutline())
                row = 0
            else:
                repeats = int(found[1]) if (found := re.search(rb'rows-repeated="([0-9]+)"', attributes)) else 1
                _add_ods_row(outlines[-1], cells, range(row, row + repeats))
                row += repeats
    return outlines[1:]


def _add_ods_row(outline: SheetOutline, cells: bytes, rows: range) -> None:
    formula = cells.rfind(b":formula=")
    if (last := max(cells.rfind(b"value"), formula)) >= 0:
        outline.add(rows.start, _ods_cells(cells[: cells.find(b">", last)]), len(rows))
    for merge in _ODS_MERGE.finditer(cells):
        outline.merge(rows.start, rows.start + int(merge[1]) - 1, _ods_cells(cells[: merge.start()]) - 1)
    for unsaved in _ODS_UNSAVED.finditer(cells) if formula >= 0 else ():
        outline.unsaved.setdefault(_ods_cells(cells[: unsaved.start()]), []).append(rows.start)
    for time in _ODS_TIME.finditer(cells):
        outline.times.append(TimeCells(_ods_columns(time), rows, (b"%s%s:%s:%s" % time.groups()).decode()))
    for percentage in _ODS_PERCENTAGE.finditer(cells):
        outline.percentages.update(dict.fromkeys(_ods_columns(percentage), len(rows)))


def _ods_columns(found: re.Match[bytes]) -> range:
    """The positions of the cells that a match in a cell's tag stands for."""
    row = found.string
    start, end = row.rfind(b"<", 0, found.start()), row.find(b">", found.end())
    return range(_ods_cells(row[:start]), _ods_cells(row[:end]))


def _ods_cells(xml: bytes) -> int:
    written = xml.count(b"<table:table-cell") + xml.count(b"<table:covered-table-cell")
    return written + sum(int(repeats) - 1 for repeats in _REPEATED_CELLS.findall(xml))


_XLS_END, _XLS_CODE_PAGE, _XLS_SHEET, _XLS_MERGES, _XLS_START = 0x0A, 0x42, 0x85, 0xE5, 0x809
_XLS_NUMBERS, _XLS_STYLE, _XLS_DIMENSIONS, _XLS_FORMAT = 0xBD, 0xE0, 0x200, 0x41E
# The flag of a named style, such as Percent, which a file has whether or not a cell uses it.
_XLS_IS_NAMED = 4
_XLS_MERGES_START = re.compile(rb"\xe5\x00(?=(....))", re.DOTALL)
_XLS_VALUES = frozenset({0x06, _XLS_NUMBERS, 0xD6, 0xFD, 0x203, 0x204, 0x205, 0x27E})
_EXCEL_97, _UTF_16 = b"\x00\x06", (1200).to_bytes(2, "little")


def _xls_records(stream: bytes, at: int) -> Iterator[tuple[int, int, int]]:
    """The type, start and size of each record, to the end of the part that starts here. A part may hold charts."""
    depth = 0
    while at + 4 <= len(stream):
        kind, size = struct.unpack_from("<2H", stream, at)
        yield kind, at + 4, size
        at += 4 + size
        if kind == _XLS_START:
            depth += 1
        elif kind == _XLS_END and (depth := depth - 1) <= 0:
            return


def xls_outlines(data: bytes) -> tuple[bytes, list[SheetOutline]]:
    """An .xls file as the library needs it, and the outlines of all its sheets.

    Since Excel 97 text is UTF-16, whatever code page the file names. The library goes by the name, so that is set.
    """
    import olefile

    file = io.BytesIO(data)
    with olefile.OleFileIO(file, write_mode=True) as container:
        name = next(filter(container.exists, ("Workbook", "Book")), None)
        stream = container.openstream(name).read() if name else b""
        may_have_merges = any(map(_may_merge_rows, _XLS_MERGES_START.finditer(stream)))
        percent_styles = _xls_percent_styles(stream)
        outlines = []
        for kind, at, _ in _xls_records(stream, 0):
            if kind == _XLS_CODE_PAGE and stream[4:6] == _EXCEL_97 and stream[at : at + 2] != _UTF_16:
                container.write_stream(name, stream[:at] + _UTF_16 + stream[at + 2 :])
            elif kind == _XLS_SHEET:
                start = int.from_bytes(stream[at : at + 4], "little")
                outlines.append(_xls_outline(stream, start, percent_styles, may_have_merges))
        return file.getvalue(), outlines


def _xls_percent_styles(stream: bytes) -> set[int]:
    """The positions of the cells' styles that show percentages. The formats precede the styles."""
    formats = dict(_BUILT_IN_FORMATS)
    are_percentages = []
    for kind, at, size in _xls_records(stream, 0):
        if kind == _XLS_FORMAT:
            # The text takes one byte or two for a character, and only its ASCII matters.
            text = stream[at + 5 if stream[4:6] == _EXCEL_97 else at + 3 : at + size].replace(b"\0", b"")
            formats[int.from_bytes(stream[at : at + 2], "little")] = text.decode("latin1")
        elif kind == _XLS_STYLE:
            format, flags = struct.unpack_from("<2x2H", stream, at)
            are_percentages.append(_is_percentage(formats.get(format, "")) and not flags & _XLS_IS_NAMED)
    return {style for style, is_percentage in enumerate(are_percentages) if is_percentage}


def _may_merge_rows(found: re.Match[bytes]) -> bool:
    """Whether bytes that start like a record of merged cells go on like one, with some that span rows."""
    size, count = struct.unpack("<2H", found[1])
    ranges = found.string[found.end(1) : found.end(1) + 8 * count]
    return size == 2 + len(ranges) == 2 + 8 * count and any(a < b for a, b in struct.iter_unpack("<2H4x", ranges))


def _xls_outline(stream: bytes, start: int, percent_styles: Collection[int], may_have_merges: bool) -> SheetOutline:
    outline = SheetOutline()
    widths: dict[int, int] = {}
    for kind, at, size in _xls_records(stream, start):
        if kind == _XLS_DIMENSIONS and size == 14 and not may_have_merges and not percent_styles:
            if outline.trusts(*struct.unpack_from("<4xI2xH", stream, at)):
                break
        elif kind in _XLS_VALUES:
            row, column = struct.unpack_from("<2H", stream, at)
            cells = (size - 6) // 6 if kind == _XLS_NUMBERS else 1
            widths[row] = column + cells
            for cell in range(cells) if percent_styles else ():
                if int.from_bytes(stream[at + 4 + 6 * cell : at + 6 + 6 * cell], "little") in percent_styles:
                    outline.percentages[column + cell] += 1
        elif kind == _XLS_MERGES:
            for top, bottom, column in struct.iter_unpack("<3H2x", stream[at + 2 : at + size]):
                outline.merge(top, bottom, column)
    for row, width in widths.items():
        outline.add(row, width)
    return outline
