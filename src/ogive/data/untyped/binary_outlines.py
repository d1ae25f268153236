"""The outlines of sheets in Excel's two binary formats, .xls and .xlsb."""

import io
import re
import struct
from collections.abc import Collection, Iterator

from ogive.data.untyped.sheet_outlines import (
    BUILT_IN_FORMATS,
    PIECE_BYTES,
    SheetOutline,
    shows_percentage,
)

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
    formats = dict(BUILT_IN_FORMATS)
    are_percentages = []
    for kind, at, size in _xls_records(stream, 0):
        if kind == _XLS_FORMAT:
            # The text takes one byte or two for a character, and only its ASCII matters.
            text = stream[at + 5 if stream[4:6] == _EXCEL_97 else at + 3 : at + size].replace(b"\0", b"")
            formats[int.from_bytes(stream[at : at + 2], "little")] = text.decode("latin1")
        elif kind == _XLS_STYLE:
            format, flags = struct.unpack_from("<2x2H", stream, at)
            are_percentages.append(shows_percentage(formats.get(format, "")) and not flags & _XLS_IS_NAMED)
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


def xlsb_links(book: bytes) -> list[str]:
    """The identifier of the link to each sheet."""
    sheets = (content for kind, content in _xlsb_records(book) if kind == _XLSB_SHEET)
    return [content[12 : 12 + 2 * int.from_bytes(content[8:12], "little")].decode("utf-16-le") for content in sheets]


def xlsb_outline(data: bytes) -> SheetOutline:
    """The outline of a sheet, from its records."""
    outline = SheetOutline()
    widths: dict[int, int] = {}
    row = 0
    for kind, content in _xlsb_records(data):
        if kind == _XLSB_ROW:
            row = int.from_bytes(content[:4], "little")
        elif kind in _XLSB_VALUES:
            widths[row] = max(widths.get(row, 0), int.from_bytes(content[:4], "little") + 1)
        elif kind == _XLSB_DIMENSIONS and len(data) > PIECE_BYTES:
            _, bottom, _, right = struct.unpack("<4I", content)
            if outline.trusts(bottom + 1, right + 1):
                break
    for row, width in widths.items():
        outline.add(row, width)
    for merges in _XLSB_MERGES.findall(data):
        for top, bottom, column in struct.iter_unpack("<3x3I4x", merges):
            outline.merge(top, bottom, column)
    return outline
