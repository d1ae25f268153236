"""The outline of a sheet in an Office package, and the cells that only a faithful copy needs."""

import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cache
from xml.etree import ElementTree

from ogive.data.untyped.binary_outlines import xlsb_links, xlsb_outline
from ogive.data.untyped.sheet_outlines import (
    BUILT_IN_FORMATS,
    PIECE_BYTES,
    SheetOutline,
    shows_percentage,
    xml_pieces,
)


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


class OfficeBook:
    """The parts of an .xlsx or .xlsb file."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        part = _linked(archive, "").get("officeDocument", "xl/workbook.xml")
        book, members = archive.read(part), _linked(archive, part)
        self._archive, self._members, self._is_binary = archive, members, part.endswith(".bin")
        self._is_uncalculated = bool(re.search(rb'fullCalcOnLoad="(1|true)"', book))
        self._links = xlsb_links(book) if self._is_binary else _xlsx_links(book)
        has_styles = "styles" in members and not self._is_binary
        self._formats = _number_formats(archive.read(members["styles"])) if has_styles else {}

    def outline(self, sheet: int) -> SheetOutline:
        """The outline of the sheet at a position."""
        member = self._members[self._links[sheet]]
        if self._is_binary:
            return xlsb_outline(self._archive.read(member))
        percent_styles = [style for style, format in self._formats.items() if shows_percentage(format)]
        return _xlsx_outline(xml_pieces(self._archive, member, b"row>"), percent_styles, self._is_uncalculated)

    def shown_cells(self, sheet: int) -> dict[int, dict[int, str]]:
        """By column and row, the text of the cells that the library does not give as people see them.

        It gives an error such as #N/A as empty, and the postcode 01234, stored as 1234 in the format 00000, as 1234.
        """
        if self._is_binary:
            return {}
        padded = {style: format for style, format in self._formats.items() if _PADDING.fullmatch(format)}
        return _shown_cells(xml_pieces(self._archive, self._members[self._links[sheet]], b"row>"), padded)


def _number_formats(styles: bytes) -> dict[bytes, str]:
    """The number format of each style, by the style's number as a cell gives it."""
    root = ElementTree.fromstring(styles)
    own = {int(each.get("numFmtId", 0)): each.get("formatCode", "") for each in root.iterfind("{*}numFmts/{*}numFmt")}
    codes = BUILT_IN_FORMATS | own
    used = (codes.get(int(each.get("numFmtId", 0)), "") for each in root.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % style: format for style, format in enumerate(used)}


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
def _column_position(letters: bytes) -> int:
    """The position, from 0, of a column such as AB."""
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def _xlsx_outline(pieces: Iterator[bytes], percent_styles: Collection[bytes], is_uncalculated: bool) -> SheetOutline:
    outline, formulas = SheetOutline(has_tiny_numbers=False), _Formulas()
    is_trusted = False
    percentage = re.compile(rb' r="([A-Z]+)[0-9]+"(?: t="n")? s="(?:%s)"(?: t="n")?>' % b"|".join(percent_styles))
    for number, piece in enumerate(pieces):
        if number == 0 and len(piece) > PIECE_BYTES // 2 and (declared := _DIMENSION.search(piece)):
            is_trusted = outline.trusts(int(declared[2]), _column_position(declared[1]) + 1)
        rows = piece.split(b"row>")[:-1] if not is_trusted else piece.rsplit(b"row>", 2)[-2:-1]
        for row in rows:
            # The cells of a row are in order, so the last value or inline text is in the last filled one.
            last = row.rfind(b"v>")
            last = max(last, row.rfind(b"is>", max(last, 0)))
            if last > 0 and (place := _PLACE.match(row, row.rfind(b' r="', 0, last))):
                outline.add(int(place[2]) - 1, _column_position(place[1]) + 1 or row.count(b"c>"))
        if not piece.endswith(b"row>"):
            for letters, top, bottom in _MERGE.findall(piece):
                outline.merge(int(top) - 1, int(bottom) - 1, _column_position(letters))
        if not outline.has_tiny_numbers:
            outline.has_tiny_numbers = b".000000000" in piece or (b"-" in piece and bool(_TINY.search(piece)))
        if percent_styles:
            outline.percentages.update(map(_column_position, percentage.findall(piece)))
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
                found.append((_column_position(place[1]), int(place[2]) - 1))


_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)([0-9]+)"([^>/]*)>(?:(?!</(?:\w+:)?c>).)*?<(?:\w+:)?v>([^<]*)<', re.DOTALL)
_STYLE = re.compile(rb' s="([0-9]+)"')
_IS_ERROR = b' t="e"'
# Zeros with nothing but spaces and hyphens between them: 00000, 000-00-0000.
_PADDING = re.compile(r"0[0 \\-]*0")


def _shown_cells(pieces: Iterator[bytes], padded: dict[bytes, str]) -> dict[int, dict[int, str]]:
    found: defaultdict[int, dict[int, str]] = defaultdict(dict)
    for piece in pieces:
        for letters, row, attributes, value in _CELL.findall(piece) if padded or _IS_ERROR in piece else ():
            if _IS_ERROR in attributes:
                found[_column_position(letters)][int(row) - 1] = value.decode(errors="replace")
            elif (style := _STYLE.search(attributes)) and style[1] in padded and _is_whole(attributes, value):
                found[_column_position(letters)][int(row) - 1] = _padded(
                    value.decode(), padded[style[1]].replace("\\", "")
                )
    return found


def _is_whole(attributes: bytes, value: bytes) -> bool:
    return value.isdigit() and (b' t="' not in attributes or b' t="n"' in attributes)


def _padded(digits: str, format: str) -> str:
    places = format.count("0")
    digits = digits.zfill(places)
    rest = iter(digits[-places:])
    return digits[:-places] + "".join(next(rest) if each == "0" else each for each in format)
