"""Sizing tables for a printed page, in twips (twentieths of a point)."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from unicodedata import east_asian_width

from ogive.common.grid import Grid
from ogive.output.formats.page_layout import Ruler, TablePanel, is_heading, panels

INCH = 1440
# A4 with margins of an inch. Both limits suit US Letter too.
TEXT_WIDTH = 9026
PICTURE_HEIGHT = 7 * INCH
PADDING = 80
INDENT = 200

_UNBROKEN_LINES = 28
# Widths in ems, near those of Latin Modern and a little above those of Times, so that a number never lacks room.
_EMS = {
    **dict.fromkeys("abcdeghknopqsuvxyz", 0.52),
    **dict.fromkeys("0123456789", 0.5),
    **dict.fromkeys(".,:;'!|ijl[]", 0.29),
    **dict.fromkeys(" \xa0-()ftrI²", 0.38),
    **dict.fromkeys("mwN%", 0.84),
    **dict.fromkeys("MW—…", 1.0),
}


@dataclass(frozen=True)
class PrintedTable:
    """A font size in points, and panels whose widths include `PADDING` on both sides of each column."""

    size: int
    panels: tuple[TablePanel, ...]

    def is_short(self, panel: TablePanel) -> bool:
        """Whether the panel should move to the next page rather than break across two."""
        rows = panel.grid.rows
        lines = (
            1
            if is_heading(row, panel.grid)
            else max(1, *(math.ceil(_measure(self.size, c.text) / w) for c, w in zip(row.cells, panel.widths)))
            for row in rows
        )
        return len(rows) <= _UNBROKEN_LINES and sum(lines) <= _UNBROKEN_LINES


def printed(grid: Grid) -> PrintedTable:
    """Fit a grid to the page, in smaller type if that saves a panel."""
    fits = []
    for size in (10, 9):
        ruler = Ruler(partial(_measure, size), 2 * PADDING, INDENT)
        fits.append(PrintedTable(size, tuple(map(_padded, panels(grid, TEXT_WIDTH - ruler.gap, ruler)))))
        if len(fits[-1].panels) == 1:
            break
    return min(fits, key=lambda fit: len(fit.panels))


@lru_cache(maxsize=4096)
def _measure(size: int, text: str) -> int:
    ems = sum(_EMS.get(char) or (1.0 if east_asian_width(char) in "WF" else 0.78) for char in text)
    return math.ceil(20 * size * ems)


def _padded(panel: TablePanel) -> TablePanel:
    """Spread the columns towards the margins, but not so far that the eye loses its row."""
    spare = (TEXT_WIDTH - sum(panel.widths)) // len(panel.widths)
    return replace(panel, widths=tuple(width + min(spare, INCH) for width in panel.widths))
