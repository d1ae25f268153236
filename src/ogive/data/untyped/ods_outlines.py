"""The outlines of the sheets of an OpenDocument file."""

import re
import zipfile

from ogive.data.untyped.sheet_outlines import SheetOutline, TimeCells, xml_pieces

_ROW_END = b"</table:table-row>"
_REPEATED_CELLS = re.compile(rb'columns-repeated="([0-9]+)"')
_ROW = re.compile(rb"<table:table-row(?=[ />])([^>]*)|<table:table[ >]")
# A new sheet, a formula, repeated or merged rows, or a long run of cells before a row's end.
_IRREGULAR = re.compile(
    rb'table:(?:name=|formula=|number-rows-|number-columns-repeated="[0-9]{2,}"(?![^>]*/></table:table-row>))'
)
_MERGE = re.compile(rb'rows-spanned="([0-9]+)"')
_UNSAVED = re.compile(rb"<table:table-cell (?![^>]*value=)[^>]*:formula=[^>]*(?:/>|></table:table-cell>)")
_TIME = re.compile(rb'time-value="(-?)PT([0-9]+)H([0-9]+)M([0-9.]+)S"')
_PERCENTAGE = re.compile(rb'office:value-type="percentage"')


def ods_outlines(archive: zipfile.ZipFile) -> list[SheetOutline]:
    """The outlines of all the sheets of an OpenDocument file, in which a row or a cell may stand for many."""
    outlines = [SheetOutline()]
    row = 0
    for piece in xml_pieces(archive, "content.xml", _ROW_END):
        # Looking for one byte first is much quicker.
        has_times = b"P" in piece and b"time-value=" in piece
        has_percentages = b"%" in piece and b'"percentage"' in piece
        if row and not has_times and not has_percentages and not _IRREGULAR.search(piece):
            rows = piece.count(_ROW_END)
            if rows and b"value" in piece:
                outlines[-1].add(row, outlines[-1].columns, rows)
            row += rows
            continue
        parts = _ROW.split(piece)
        for attributes, cells in zip(parts[1::2], parts[2::2]):
            if attributes is None:
                outlines.append(SheetOutline())
                row = 0
            else:
                repeats = int(found[1]) if (found := re.search(rb'rows-repeated="([0-9]+)"', attributes)) else 1
                _add_row(outlines[-1], cells, range(row, row + repeats))
                row += repeats
    return outlines[1:]


def _add_row(outline: SheetOutline, cells: bytes, rows: range) -> None:
    formula = cells.rfind(b":formula=")
    if (last := max(cells.rfind(b"value"), formula)) >= 0:
        outline.add(rows.start, _cells_in(cells[: cells.find(b">", last)]), len(rows))
    for merge in _MERGE.finditer(cells):
        outline.merge(rows.start, rows.start + int(merge[1]) - 1, _cells_in(cells[: merge.start()]) - 1)
    for unsaved in _UNSAVED.finditer(cells) if formula >= 0 else ():
        outline.unsaved.setdefault(_cells_in(cells[: unsaved.start()]), []).append(rows.start)
    for time in _TIME.finditer(cells):
        outline.times.append(TimeCells(_columns_of(time), rows, (b"%s%s:%s:%s" % time.groups()).decode()))
    for percentage in _PERCENTAGE.finditer(cells):
        outline.percentages.update(dict.fromkeys(_columns_of(percentage), len(rows)))


def _columns_of(found: re.Match[bytes]) -> range:
    """The positions of the cells that a match in a cell's tag stands for."""
    row = found.string
    start, end = row.rfind(b"<", 0, found.start()), row.find(b">", found.end())
    return range(_cells_in(row[:start]), _cells_in(row[:end]))


def _cells_in(xml: bytes) -> int:
    written = xml.count(b"<table:table-cell") + xml.count(b"<table:covered-table-cell")
    return written + sum(int(repeats) - 1 for repeats in _REPEATED_CELLS.findall(xml))
