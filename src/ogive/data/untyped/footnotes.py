"""Whether the rows of text that end a table are notes on it, or cases that lack most values."""

import re
from collections.abc import Sequence

from ogive.data.read_options import ReadOptions
from ogive.data.untyped import spelling
from ogive.data.untyped.table_body import EXAMINED_COLUMNS, Body, TailRow, usual_columns

FOOTNOTE = re.compile(
    r"(?i)(sources?|notes?|quellen?|fuentes?|fontes?|notas?|bron|key|legend|abbreviations)\b.{0,20}:"
    r"|(source|note|exported|generated|downloaded|printed|last updated)( on| by| at| from)?:?$|[*†‡©]|# |```|\(\d+ rows"
)


def first_footnote(body: Body, rows: Sequence[TailRow], options: ReadOptions) -> int:
    """The position of the first of the footnotes that end these rows of the tail, or else their number."""
    start = end = len(rows)
    while start and _may_be_footnote(rows[start - 1], body.width) and not rows[start - 1].is_kept(options):
        start -= 1
    cases = [row for row in rows[:start] if not row.is_blank]
    for at in range(start, end) if cases else ():
        after_gap = any(row.is_blank for row in rows[start:at])
        if _is_footnote(rows[at], cases, after_gap) and not _is_marked_case(body, rows[at], at, cases, options):
            # Where every case has several cells, a lone word above a footnote is its heading.
            while at > start and len(rows[at - 1].filled) == 1 and all(len(case.filled) > 1 for case in cases):
                at -= 1
            return at
    return end


def _is_marked_case(body: Body, row: TailRow, at: int, cases: Sequence[TailRow], options: ReadOptions) -> bool:
    """Whether a row that starts like a footnote goes on like the cases. Doing so in part is an error."""
    _, *later = row.filled
    alike = [j for j in later if any(_are_alike(row, case, j) for case in cases)]
    is_complete = usual_columns(cases) <= row.filled.keys()
    # A row that starts with # may have been commented out.
    if is_complete and len(alike) > 1 and not row.first.startswith("#"):
        return True
    # A sentence may have a year after a comma.
    if not alike or (" " in row.first and not is_complete):
        return False
    raise body.doubt([sum(map(len, body.above(1))) + at], row, options)


def _are_alike(row: TailRow, case: TailRow, column: int) -> bool:
    return row.filled[column] == case.filled.get(column) or (column in row.numbers and column in case.numbers)


def _may_be_footnote(row: TailRow, width: int) -> bool:
    has_gaps = len(row.filled) < min(width, EXAMINED_COLUMNS)
    if row.is_blank or (FOOTNOTE.match(row.first) and (has_gaps or ":" in row.first or not row.numbers)):
        return True
    # The commas of a sentence cut it into cells.
    is_thin = 2 * len(row.filled) <= min(width, EXAMINED_COLUMNS) or (has_gaps and len(row.first.split()) > 4)
    return is_thin and row.is_text and spelling.MISSING_TEXT.isdisjoint(row.filled.values())


def _is_footnote(row: TailRow, cases: Sequence[TailRow], after_gap: bool) -> bool:
    """Whether a row with a little text is unlike a case that lacks most of its values."""
    if not row.filled:
        return False
    column = next(iter(row.filled))
    above = [case.filled[column] for case in cases if column in case.filled]
    if row.first in above or any(map(FOOTNOTE.match, above)):
        return False
    words = len(row.first.split())
    among_numbers = all(spelling.is_quantity(cell) or cell in spelling.MISSING_TEXT for cell in above[-9:])
    is_sentence = words > 1 + max((len(cell.split()) for cell in above), default=0)
    if FOOTNOTE.match(row.first) or (above and among_numbers and words > 1):
        return True
    # A column that few cases fill may be for remarks. Two cells of text may be a case, if the others have gaps too.
    if is_sentence and (column == 0 or len(above) == len(cases)):
        return len(row.filled) == 1 or all(len(case.filled) > len(row.filled) for case in cases)
    return len(row.filled) == 1 and (after_gap or bool(row.label))
