"""Lines of delimited text as rows of cells, a row at a time."""

import importlib.util
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from ogive.data.read_options import SEPARATORS
from ogive.data.untyped.table_body import TAIL_ROWS
from ogive.data.untyped.text_lines import LONGEST_LINE

if TYPE_CHECKING:
    import _csv
    from _csv import Reader
else:
    # The parser's limit of 128 KB a cell belongs to its module, so a separate instance leaves the process's own alone.
    _spec = importlib.util.find_spec("_csv")
    _csv = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(_csv)

_csv.field_size_limit(LONGEST_LINE)
CsvError = _csv.Error
_TAIL_BYTES = 1 << 20


class Lines:
    """The lines of a block, for the csv module. A quoted cell may run on into later blocks."""

    def __init__(self, block: bytes, later: Iterator[bytes]) -> None:
        self.pending = list(io.BytesIO(block))[::-1]
        # The lines given since the caller last cleared this, which it does after each row.
        self.of_row: list[str] = []
        self._later = later

    def __iter__(self) -> Iterator[str]:
        while self.pending or self.of_row:
            if not self.pending and not self._refill():
                raise CsvError("a quote is not closed")
            self.of_row.append(self.pending.pop().decode())
            yield self.of_row[-1]

    def running_on(self) -> Iterator[str]:
        """The lines of all the blocks."""
        while self._refill():
            yield from self

    def _refill(self) -> bool:
        self.pending.extend(list(io.BytesIO(next(self._later, b"")))[::-1])
        return bool(self.pending)


def hold_tail(blocks: Sequence[bytes], separator: str) -> bool:
    """Whether the tail would lie within these blocks if they were the last. Empty rows may follow it in any number."""
    size = sum(map(len, blocks))
    if size < LONGEST_LINE and not (blocks and blocks[-1][-64:].strip(b"\r\n " + separator.encode())):
        return False
    return size > _TAIL_BYTES or sum(block.count(b"\n") for block in blocks) > TAIL_ROWS


def tail(block: bytes, separator: str) -> tuple[int, list[bytes]]:
    """Where the last rows start, and their lines up to the last that is not empty."""
    filled = len(block.rstrip(b"\r\n " + separator.encode()))
    end = block.find(b"\n", filled) + 1
    start, quotes = end, 0
    starts: list[int] = []
    while start and len(starts) < TAIL_ROWS and end - start < _TAIL_BYTES:
        start, line_end = block.rfind(b"\n", 0, start - 1) + 1, start
        quotes += block.count(b'"', start, line_end)
        # With an odd number of quotes after it, a line starts inside a cell.
        if quotes % 2 == 0:
            starts.append(start)
    start = starts[-1] if starts else end
    return start, list(io.BytesIO(block[start:end]))


def reader(lines: Iterable[str], separator: str, strict: bool = False) -> "Reader":
    """The cells of each row in the lines."""
    return _csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def rows_in(lines: Sequence[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The rows in the lines, and the number of lines used up to the end of each."""
    rows, line_counts = [], []
    parsed = reader(lines, separator)
    try:
        for row in parsed:
            rows.append(row)
            line_counts.append(parsed.line_num)
    except CsvError:
        pass  # Reading the body meets the same fault, and names its row.
    return rows, line_counts


def likeliest_separator(lines: Sequence[str], may_be_space: bool) -> str:
    """The separator that gives most rows one width. On a tie the comma loses, since it may be a decimal mark."""
    text = "".join(lines)
    present = [each for each in SEPARATORS.values() if each in text and (each != " " or may_be_space)]
    best, best_share = ",", 0.0
    for separator in present:
        lengths = [len(row) for row in rows_in(lines, separator)[0] if row]
        widths = Counter(lengths)
        width, rows = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
        # Spaces are everywhere, so they count only when nothing else does and they fit every row.
        plausible = width > 1 and (
            separator != " " or (not best_share and set(lengths[1:]) == {width} and lengths[0] > 1)
        )
        if plausible and (share := rows / widths.total()) > best_share:
            best, best_share = separator, share
    return best
