"""The rows below a header, as the search for totals and footnotes sees them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import polars as pl

from ogive.common.messages import option, quoted
from ogive.data.read_options import ReadOptions, skip_option
from ogive.data.untyped import spelling
from ogive.data.untyped.totals import LABEL, WrittenNumber
from ogive.errors import DataError

TAIL_ROWS = 80
EXAMINED_COLUMNS, _LABEL_COLUMNS = 200, 20


class TailRow:
    """One of the last rows, or the first."""

    def __init__(self, cells: Sequence[str], decimal: str) -> None:
        self.first = next(filter(None, map(str.strip, cells)), "")
        self.is_blank = not self.first
        self._cells, self._decimal = cells[:EXAMINED_COLUMNS], decimal

    @cached_property
    def filled(self) -> dict[int, str]:
        return {j: text for j, cell in enumerate(self._cells) if (text := cell.strip())}

    @cached_property
    def numbers(self) -> dict[int, WrittenNumber]:
        spelled = ((j, spelling.spelled_number(cell, self._decimal)) for j, cell in self.filled.items())
        return {j: WrittenNumber.of(text, self.filled[j].endswith("%")) for j, text in spelled if text}

    @cached_property
    def label(self) -> str:
        """The word for a summary, such as "Total", if one of the first two pieces of text has it."""
        words = islice((cell.strip() for cell in self._cells[:_LABEL_COLUMNS] if cell and not cell[0].isdigit()), 2)
        return next(filter(LABEL.match, words), "")

    @cached_property
    def is_text(self) -> bool:
        return not any(map(spelling.is_quantity, self.filled.values()))

    def is_kept(self, options: ReadOptions) -> bool:
        """Whether `keep=` says that the row is a case."""
        return any(self.label in words or self.first in words for words in (options.keep or {}).values())


@dataclass(frozen=True)
class Body:
    """The rows below a header, empty ones included."""

    source: str
    width: int
    decimal: str
    # The first row that is not empty, and its position.
    first: Sequence[str]
    first_position: int
    tail: Sequence[Sequence[str]]
    # The text of this many columns in the rows above the tail. It takes a pass over the file, so it is asked for
    # only when some row looks like a total.
    above: Callable[[int], Iterable[pl.DataFrame]]
    # The file's number for the row at a position in the body.
    row_number: Callable[[int], int]

    def doubt(self, positions: Sequence[int], row: TailRow, options: ReadOptions) -> DataError:
        """The error for rows that may or may not be cases. It names the first."""
        numbers = [self.row_number(position) for position in positions]
        name = row.label or row.first
        return DataError(
            f"Row {numbers[0]} of the file {self.source} ({quoted(name[:40])}) may be a total, another "
            f"summary or a footnote, or else a case. Leave it out with {skip_option(numbers, options)}, or read "
            f"it as a case with {option('keep', [name])}."
        )


def usual_columns(tail: Sequence[TailRow]) -> set[int]:
    """The columns that most rows fill."""
    rows = [row for row in tail if not row.is_blank]
    rows = [row for row in rows if row.numbers and not row.label] or rows
    counts = Counter(j for row in rows for j in row.filled)
    return {j for j, count in counts.items() if 2 * count > len(rows)}
