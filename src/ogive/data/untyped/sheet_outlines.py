"""What the workbook library does not tell: how far each sheet reaches, its merges, percentages and unsaved formulas.

The library sets aside room for every cell up to the last, and ends the process if there is none. So the reach of a
sheet has to be known before the library loads it. The only values read here are OpenDocument's times, which it omits.
"""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

PIECE_BYTES = 1 << 18
# Walking through a long sheet takes time, so one that declares a range of fewer cells than this is taken at its word.
_TRUSTED_CELLS = 5_000_000
# Those of the formats that Excel knows by number which matter here.
BUILT_IN_FORMATS = {9: "0%", 10: "0.00%"}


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


def xml_pieces(archive: zipfile.ZipFile, member: str, row_end: bytes) -> Iterator[bytes]:
    """A sheet's XML in pieces that end with a row."""
    rest = b""
    with archive.open(member) as file:
        while piece := file.read(max(PIECE_BYTES, len(rest))):
            whole, end, rest = (rest + piece).rpartition(row_end)
            yield whole + end
    yield rest


def shows_percentage(format: str) -> bool:
    """Whether a number format multiplies by 100. A % sign in quotes or after a backslash does not."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", format)
