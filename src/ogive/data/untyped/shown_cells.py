"""Cells of an .xlsx sheet that the library does not give as people see them. Only a copy of the cells needs these.

It gives an error such as #N/A as empty, and the postcode 01234, stored as 1234 in the format 00000, as 1234.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

from ogive.data.untyped.sheet_outlines import column_position

_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)([0-9]+)"([^>/]*)>(?:(?!</(?:\w+:)?c>).)*?<(?:\w+:)?v>([^<]*)<', re.DOTALL)
_STYLE = re.compile(rb' s="([0-9]+)"')
_IS_ERROR = b' t="e"'
# Zeros with nothing but spaces and hyphens between them: 00000, 000-00-0000.
_PADDING = re.compile(r"0[0 -]*0")


def shown_cells(formats: Iterable[str], pieces: Iterable[bytes]) -> dict[int, dict[int, str]]:
    """The text of such cells, by the positions of their column and their row."""
    plain = (format.replace("\\", "") for format in formats)
    padded = {b"%d" % style: format for style, format in enumerate(plain) if _PADDING.fullmatch(format)}
    found: defaultdict[int, dict[int, str]] = defaultdict(dict)
    for piece in pieces:
        for letters, row, attributes, value in _CELL.findall(piece) if padded or _IS_ERROR in piece else ():
            if _IS_ERROR in attributes:
                found[column_position(letters)][int(row) - 1] = value.decode(errors="replace")
            elif (style := _STYLE.search(attributes)) and style[1] in padded and _is_whole(attributes, value):
                found[column_position(letters)][int(row) - 1] = _padded(value.decode(), padded[style[1]])
    return found


def _is_whole(attributes: bytes, value: bytes) -> bool:
    return value.isdigit() and (b' t="' not in attributes or b' t="n"' in attributes)


def _padded(digits: str, format: str) -> str:
    places = format.count("0")
    digits = digits.zfill(places)
    rest = iter(digits[-places:])
    return digits[:-places] + "".join(next(rest) if each == "0" else each for each in format)
