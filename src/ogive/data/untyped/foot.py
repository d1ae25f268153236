"""Where the cases of a text file or sheet end, and the totals and footnotes begin."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import polars as pl

from ogive.common.messages import counted, option, quoted, row_list
from ogive.common.notes import Note, file_name
from ogive.data.read_options import ReadOptions, skip_option
from ogive.data.untyped import spelling
from ogive.data.untyped.totals import LABEL, TOTAL, Sums, Verdict, WrittenNumber, stands_out
from ogive.errors import DataError

TAIL_ROWS = 80
_MOST_COLUMNS, _LABEL_COLUMNS = 200, 20
# Without a label, only this many of the last rows with numbers are suspected.
_UNLABELLED_ROWS = 3
_FOOTNOTE = re.compile(
    r"(?i)(sources?|notes?|quellen?|fuentes?|fontes?|notas?|bron|key|legend|abbreviations)\b.{0,20}:"
    r"|(source|note|exported|generated|downloaded|printed|last updated)( on| by| at| from)?:?$|[*†‡©]|# |```|\(\d+ rows"
)


@dataclass(frozen=True)
class Body:
    """The rows below a header, empty ones included."""

    source: str
    width: int
    decimal: str
    first: Sequence[str]
    tail: Sequence[Sequence[str]]
    # The text of this many columns in the rows above the tail. It takes a pass over the file, so it is asked for
    # only when some row looks like a total.
    above: Callable[[int], Iterable[pl.DataFrame]]
    # The file's number for the row at a position in the body.
    row_number: Callable[[int], int]


@dataclass(frozen=True)
class Foot:
    """How many of the last rows are no cases."""

    rows: int = 0
    notes: tuple[Note, ...] = ()


class _Row:
    def __init__(self, cells: Sequence[str], decimal: str) -> None:
        self.first = next(filter(None, map(str.strip, cells)), "")
        self.is_blank = not self.first
        self._cells, self._decimal = cells[:_MOST_COLUMNS], decimal

    @cached_property
    def filled(self) -> dict[int, str]:
        return {j: text for j, cell in enumerate(self._cells) if (text := cell.strip())}

    @cached_property
    def numbers(self) -> dict[int, WrittenNumber]:
        spelled = ((j, spelling.spelled_number(cell, self._decimal)) for j, cell in self.filled.items())
        return {j: WrittenNumber.of(text) for j, text in spelled if text}

    @cached_property
    def label(self) -> str:
        """The word for a summary, such as "Total", if one of the first two pieces of text has it."""
        words = islice((cell.strip() for cell in self._cells[:_LABEL_COLUMNS] if cell and not cell[0].isdigit()), 2)
        return next(filter(LABEL.match, words), "")

    @cached_property
    def is_text(self) -> bool:
        return not any(map(spelling.is_quantity, self.filled.values()))


def find_foot(body: Body, options: ReadOptions) -> Foot:
    """The totals and footnotes that end the body. A row that may or may not be a total is an error."""
    rows = [_Row(cells, body.decimal) for cells in body.tail]
    if body.width < 2:
        return Foot()
    summaries = _FootSearch(body, rows, options).first_summary()
    start = _first_footnote(rows[:summaries], body.width, options)
    if start == len(rows):
        return Foot()
    while start and rows[start - 1].is_blank:
        start -= 1
    left_out = counted(sum(not row.is_blank for row in rows[start:]), "row")
    kind = "footnotes" if summaries == len(rows) else "totals, other summaries or footnotes"
    return Foot(len(rows) - start, (Note(f"Left out {left_out} of {kind} at the foot of {file_name(body.source)}."),))


def _is_kept(row: _Row, options: ReadOptions) -> bool:
    return any(row.label in words or row.first in words for words in (options.keep or {}).values())


class _FootSearch:
    """Goes down the tail, and compares each row that looks like a summary with the sums of the rows above it."""

    def __init__(self, body: Body, rows: Sequence[_Row], options: ReadOptions) -> None:
        self.body, self.rows, self.options = body, rows, options
        self.cases, self.subtotals = Sums(), Sums()
        # The positions in the body of the rows that `subtotals` adds up, and of the tail's first row.
        self.labelled: list[int] = []
        self.offset = 0

    def first_summary(self) -> int:
        """The position in the tail of the first row of summaries, or the tail's length."""
        suspects, last_case = self._suspects()
        first = _Row(self.body.first, self.body.decimal)
        if not suspects and not (re.match(TOTAL, first.label) and stands_out(first.numbers, self._last_numbers())):
            return len(self.rows)
        self._add_above()
        # Labelled rows join the cases only once a case follows them: "Max" may be a person or a maximum.
        pending: list[int] = []
        for at, row in enumerate(self.rows):
            if at in suspects and at > last_case:
                for start, others in ((at, pending), (min(pending, default=at), [])):
                    if self._verdict(at, others) is Verdict.SUMMARY:
                        self._refuse_subtotals()
                        return start
            if row.label and row.numbers and at > last_case and not _is_kept(row, self.options):
                pending.append(at)
            elif at in suspects and self._verdict(at, []) is not Verdict.CASE and (row.label or at > last_case):
                self._add(range(at, len(self.rows)))
                self._refuse_subtotals()
                raise self._doubt([self.offset + at], row)
            elif row.numbers:
                self._add([*pending, at])
                pending = []
        doubtful = [at for at in pending if self._verdict(at, []) is Verdict.DOUBTFUL]
        self._add(pending)
        self._refuse_subtotals()
        if doubtful:
            raise self._doubt([self.offset + at for at in doubtful], self.rows[doubtful[0]])
        return len(self.rows)

    def _suspects(self) -> tuple[set[int], int]:
        """The rows that may be summaries, and the last row that is plainly a case."""
        suspects, last_case, tried = set(), -1, 0
        labels = [row.label for row in self.rows]
        for at in reversed(range(len(self.rows))):
            row = self.rows[at]
            in_foot = last_case < 0
            if not (row.label or in_foot) or not row.numbers or (in_foot and _FOOTNOTE.match(row.first)):
                continue
            is_category = labels.count(row.label) > 1
            if _is_kept(row, self.options) or (not row.label and tried == _UNLABELLED_ROWS):
                last_case = max(last_case, at)
            elif (in_foot and row.label and not is_category) or self._stands_out(at):
                suspects.add(at)
                tried += 0 if row.label else 1
            elif in_foot:
                last_case = at
        return suspects, last_case

    def _stands_out(self, at: int) -> bool:
        above = [row for row in self.rows[max(0, at - 12) : at] if not row.is_blank and not row.label]
        lacks_name = 0 not in self.rows[at].filled and 2 * sum(0 in row.filled for row in above) > len(above)
        return lacks_name or stands_out(self.rows[at].numbers, [row.numbers for row in above])

    def _last_numbers(self) -> list[dict[int, WrittenNumber]]:
        return [row.numbers for row in self.rows[-12:] if not row.label]

    def _add_above(self) -> None:
        for text in self.body.above(min(self.body.width, _MOST_COLUMNS)):
            is_total = text.select(pl.any_horizontal(pl.all().str.contains(TOTAL)).fill_null(False)).to_series()
            numbers = pl.DataFrame([spelling.either_number(cells, self.body.decimal) for cells in text])
            self.cases.add_frame(numbers)
            self.subtotals.add_frame(numbers.filter(is_total))
            self.labelled += (is_total.arg_true() + self.offset).to_list()
            self.offset += text.height

    def _add(self, positions: Iterable[int]) -> None:
        for at in positions:
            self.cases.add(self.rows[at].numbers)
            if re.match(TOTAL, self.rows[at].label):
                self.subtotals.add(self.rows[at].numbers)
                self.labelled.append(self.offset + at)

    def _verdict(self, at: int, others: Iterable[int]) -> Verdict:
        """What a row is, beside the cases so far and these other rows."""
        row, sums = self.rows[at], self.cases.copy()
        for other in others:
            sums.add(self.rows[other].numbers)
        return sums.judge(row.numbers, row.label, row.filled, min(self.body.width, _MOST_COLUMNS))

    def _refuse_subtotals(self) -> None:
        kept = any(re.match(TOTAL, word) for words in (self.options.keep or {}).values() for word in words)
        if self.subtotals.sum_up_the_rest_of(self.cases) and not kept:
            numbers = [self.body.row_number(position) for position in self.labelled]
            remedy = f", or leave them out with {skip_option(numbers, self.options)}" if len(numbers) <= 60 else ""
            raise DataError(
                f"{self.body.source} has totals among its cases, in {row_list(numbers)} of the file. "
                f"Delete those rows{remedy}."
            )

    def _doubt(self, positions: Sequence[int], row: _Row) -> DataError:
        numbers = [self.body.row_number(position) for position in positions]
        name = row.label or row.first
        return DataError(
            f"Row {numbers[0]} of the file {self.body.source} ({quoted(name[:40])}) may be a total or another summary "
            f"of the rows above it, or a case. Leave it out with {skip_option(numbers, self.options)}, or read it as "
            f"a case with {option('keep', [name])}."
        )


def _first_footnote(rows: Sequence[_Row], width: int, options: ReadOptions) -> int:
    """The position of the first of the footnotes that end these rows, or their number."""
    start = len(rows)
    while start and _may_be_footnote(rows[start - 1], width) and not _is_kept(rows[start - 1], options):
        start -= 1
    cases = [row for row in rows[:start] if not row.is_blank]
    for at in range(start, len(rows)) if cases else ():
        if _is_footnote(rows[at], cases, after_gap=any(row.is_blank for row in rows[start:at])):
            # Where every case has several cells, a lone word above a footnote is its heading.
            while at > start and len(rows[at - 1].filled) == 1 and all(len(case.filled) > 1 for case in cases):
                at -= 1
            return at
    return len(rows)


def _may_be_footnote(row: _Row, width: int) -> bool:
    has_gaps = len(row.filled) < min(width, _MOST_COLUMNS)
    if row.is_blank or (_FOOTNOTE.match(row.first) and (has_gaps or ":" in row.first or not row.numbers)):
        return True
    # The commas of a sentence cut it into cells.
    is_thin = 2 * len(row.filled) <= min(width, _MOST_COLUMNS) or (has_gaps and len(row.first.split()) > 4)
    return is_thin and row.is_text and spelling.MISSING_TEXT.isdisjoint(row.filled.values())


def _is_footnote(row: _Row, cases: Sequence[_Row], after_gap: bool) -> bool:
    """Whether a row with a little text is unlike a case that lacks most of its values."""
    if not row.filled:
        return False
    column = next(iter(row.filled))
    above = [case.filled[column] for case in cases if column in case.filled]
    if row.first in above or any(map(_FOOTNOTE.match, above)):
        return False
    words = len(row.first.split())
    among_numbers = all(spelling.is_quantity(cell) or cell in spelling.MISSING_TEXT for cell in above[-9:])
    is_sentence = words > 1 + max((len(cell.split()) for cell in above), default=0)
    if _FOOTNOTE.match(row.first) or (above and among_numbers and words > 1):
        return True
    # A column that few cases fill may be for remarks. Two cells of text may be a case, if the others have gaps too.
    if is_sentence and (column == 0 or len(above) == len(cases)):
        return len(row.filled) == 1 or all(len(case.filled) > len(row.filled) for case in cases)
    return len(row.filled) == 1 and (after_gap or bool(row.label))
