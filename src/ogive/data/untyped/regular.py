"""A fast proof that a block of delimited text is regular.

polars pads short rows, and does not see long ones when it reads only some columns. So its result is used only
for blocks in which every row has the right number of cells and every quote opens or closes a cell.
"""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

_QUOTE, _LINE_FEED, _RETURN = b'"\n\r'


def is_regular(block: bytes, separator: str, width: int, last_column: pl.Series) -> bool:
    """Whether a block that ends in a line feed is whole rows of `width` cells, quoted as RFC 4180 says."""
    codes = np.frombuffer(block, np.uint8)
    separators = codes == ord(separator)
    has_quotes = b'"' in block
    if not has_quotes and not last_column.has_nulls():
        # No row is short, so with the right total none is long.
        return bool(np.count_nonzero(separators) == (width - 1) * len(last_column))
    separators_before = _counter(separators)
    ends = np.flatnonzero(codes == _LINE_FEED)
    quoted: NDArray[np.int64] | int = 0
    if has_quotes:
        quotes = np.flatnonzero(codes == _QUOTE)
        opening, closing = quotes[::2], quotes[1::2]
        borders = np.zeros(256, bool)
        borders[[ord(separator), _QUOTE, _LINE_FEED, _RETURN]] = True
        # Before a quote at position 0 comes the block's last byte, a line feed.
        if len(quotes) % 2 or not (borders[codes[opening - 1]].all() and borders[codes[closing + 1]].all()):
            return False
        quotes_before = np.searchsorted(quotes, ends)
        outside = quotes_before % 2 == 0
        inside = np.cumsum(separators_before(closing) - separators_before(opening))
        ends, quoted = ends[outside], np.append(0, inside)[quotes_before[outside] // 2]
    return np.array_equal(separators_before(ends) - quoted, (width - 1) * np.arange(1, len(ends) + 1))


def _counter(marked: NDArray[np.bool_]) -> Callable[[NDArray[np.intp]], NDArray[np.int64]]:
    """A function that counts the marks before any positions, from running totals over 64-bit words."""
    packed = np.packbits(marked, bitorder="little")
    words = np.append(packed, np.zeros(-len(packed) % 8, np.uint8)).view("<u8")
    totals = np.cumsum(np.bitwise_count(words), dtype=np.int64)

    def before(positions: NDArray[np.intp]) -> NDArray[np.int64]:
        word = positions >> 6
        return totals[word] - np.bitwise_count(words[word] >> (positions & 63).astype(np.uint64))

    return before
