"""An Excel or OpenDocument file, opened by the library once it is known to fit in memory."""

import io
import mmap
import struct
import zipfile
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

import fastexcel

from ogive.data.file_types import COMPOUND_FILE, ZIP, reading
from ogive.data.untyped.binary_outlines import xls_outlines
from ogive.data.untyped.ods_outlines import ods_outlines
from ogive.data.untyped.sheet_outlines import SheetOutline
from ogive.data.untyped.xlsx_outlines import OfficeBook
from ogive.errors import DataError

CellType = Literal["string", "float", "boolean", "duration"]

MOST_UNPACKED_BYTES = 4 << 30
MOST_CELLS = 250_000_000
# A range of more cells than this may be at most so many times as large as the part in use.
LARGE_RANGE, MOST_SPARSE = 5_000_000, 20
# The memory that loading takes at its peak.
_BYTES_A_CELL, _BYTES_A_VALUE = 120, 50
_FAILURES = (
    fastexcel.FastExcelError,
    zipfile.BadZipFile,
    ElementTree.ParseError,
    struct.error,
    LookupError,
    ValueError,
    RuntimeError,
)
# A member by which each kind of archive that is no workbook is known.
_OTHER_ARCHIVES = {
    "word/document.xml": "a Word document. Copy the table into a spreadsheet, and save that",
    "Index/Document.iwa": "an Apple Numbers file. Export it as Excel or CSV",
}


class Workbook:
    """The sheets of a file, each of which is checked against the limits before it is loaded."""

    def __init__(self, path: Path, name: str) -> None:
        self.name = name
        with self._reading():
            data = path.read_bytes()
            self._archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(ZIP) else None
            if self._archive and sum(each.file_size for each in self._archive.infolist()) > MOST_UNPACKED_BYTES:
                raise DataError(f"{name} unpacks to over {MOST_UNPACKED_BYTES >> 30} GB. Save the sheet as CSV.")
            # The library loads all the sheets of these two formats on opening.
            outlines: list[SheetOutline] = []
            if data.startswith(COMPOUND_FILE):
                data, outlines = xls_outlines(data)
            elif self._archive and "content.xml" in self._archive.namelist():
                outlines = ods_outlines(self._archive)
            self._check(outlines)
            try:
                # Given bytes, the library tells the format from the content and not from the file's name.
                self._book = fastexcel.read_excel(data)
            except fastexcel.FastExcelError:
                self._say_what_it_is(data)
                raise
            self._office = OfficeBook(self._archive) if self._archive and not outlines else None
        self.sheet_names = self._book.sheet_names
        self._outlines = dict(zip(self.sheet_names, outlines))

    def outline(self, sheet: str) -> SheetOutline:
        """The shape of a sheet that is within the limits."""
        if sheet not in self._outlines and self._office:
            with self._reading():
                outline = self._office.outline(self.sheet_names.index(sheet))
            self._check([outline])
            self._outlines[sheet] = outline
        return self._outlines.get(sheet, SheetOutline())

    def shown(self, sheet: str) -> dict[int, dict[int, str]]:
        """By column and row, the text of the cells that people see otherwise than `load` gives them."""
        if self._office is None:
            return {}
        with self._reading():
            return self._office.shown_cells(self.sheet_names.index(sheet))

    def load(self, sheet: str, dtype: CellType) -> fastexcel.ExcelSheet:
        """All a sheet's cells in one type, from its first row and its first filled column."""
        self.outline(sheet)
        with self._reading():
            return self._book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype)

    def _check(self, outlines: Sequence[SheetOutline]) -> None:
        cells, used = sum(each.rows * each.columns for each in outlines), sum(each.used for each in outlines)
        if cells > MOST_CELLS or cells > max(LARGE_RANGE, MOST_SPARSE * used):
            farthest = max(outlines, key=lambda each: each.rows * each.columns)
            raise DataError(
                f"A sheet of {self.name} reaches cell {farthest.corner}, and the limit is {MOST_CELLS:,} cells, or "
                f"{LARGE_RANGE:,} if nearly all are empty. Delete the rows and columns beyond the table, or copy the "
                "table to a new workbook."
            )
        needed = _BYTES_A_CELL * cells + _BYTES_A_VALUE * used
        try:
            # The library would end the process where this raises an error.
            mmap.mmap(-1, needed + 1).close()
        except OSError:
            raise DataError(
                f"Loading {self.name} takes about {needed / 1e9:.1f} GB of memory, which is not available. "
                "Save the table as CSV, which is read in parts."
            ) from None

    def _say_what_it_is(self, data: bytes) -> None:
        members = self._archive.namelist() if self._archive else []
        for member, what in _OTHER_ARCHIVES.items():
            if member in members:
                raise DataError(f"{self.name} is {what}.") from None
        if members and not {"[Content_Types].xml", "mimetype"}.intersection(members):
            raise DataError(f"{self.name} is a zip archive, not a workbook. Unpack the data file first.") from None
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise DataError(f"{self.name} is protected by a password. Save a copy without one.") from None

    def _reading(self) -> AbstractContextManager[None]:
        return reading(self.name, "workbook", *_FAILURES)
