"""Where the cases of a text file or sheet end, and the totals and footnotes begin."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from ogive.common.messages import counted, row_list
from ogive.common.notes import Note, file_name
from ogive.data.read_options import ReadOptions, skip_option
from ogive.data.untyped import spelling
from ogive.data.untyped.footnotes import FOOTNOTE, first_footnote
from ogive.data.untyped.table_body import EXAMINED_COLUMNS, Body, TailRow, usual_columns
from ogive.data.untyped.totals import TOTAL, End, Sums, Verdict, stands_out
from ogive.errors import DataError

# Without a label, only this many of the last rows with numbers are suspected.
_UNLABELLED_ROWS = 3
_EXTREME = re.compile(r"(?i)\W*(min|max)")
# A row is compared with so many of its neighbours, to see whether it is worth a pass over the file.
_NEIGHBOURS = 12


@dataclass(frozen=True)
class Foot:
    """How many of the last rows are no cases."""

    rows: int = 0
    notes: tuple[Note, ...] = ()


def find_foot(body: Body, options: ReadOptions) -> Foot:
    """The totals and footnotes that end the body. A row that may or may not be a total is an error."""
    rows = [TailRow(cells, body.decimal) for cells in body.tail]
    if body.width < 2:
        return Foot()
    summaries = _SummarySearch(body, rows, options).first_summary()
    start = first_footnote(body, rows[:summaries], options)
    if start == len(rows):
        return Foot()
    while start and rows[start - 1].is_blank:
        start -= 1
    left_out = counted(sum(not row.is_blank for row in rows[start:]), "row")
    kind = "footnotes" if summaries == len(rows) else "totals, other summaries or footnotes"
    return Foot(len(rows) - start, (Note(f"Left out {left_out} of {kind} at the foot of {file_name(body.source)}."),))


class _SummarySearch:
    """Goes down the tail, and compares each row that looks like a summary with the sums of the rows above it."""

    def __init__(self, body: Body, rows: Sequence[TailRow], options: ReadOptions) -> None:
        self.body, self.rows, self.options = body, rows, options
        self.cases, self.subtotals = Sums(), Sums()
        # The positions in the body of the rows that `subtotals` adds up, and of the tail's first row.
        self.labelled: list[int] = []
        self.offset = 0
        self.first = TailRow(body.first, body.decimal)
        self.labels = Counter(row.label for row in rows)

    def first_summary(self) -> int:
        """The position in the tail of the first row of summaries, or the tail's length."""
        suspects, last_case = self._suspects()
        if not (suspects or self._first_stands_out or self._totals_stand_out()):
            return len(self.rows)
        self._add_above()
        # Labelled rows join the cases only once a case follows them: "Max" may be a person or a maximum.
        pending: list[int] = []
        for at, row in enumerate(self.rows):
            if at in suspects and at > last_case:
                if self._starts_extremes(at, pending):
                    self._refuse_subtotals()
                    return at
                for start, others in ((at, pending), (min(pending, default=at), [])):
                    if self._verdict(at, others) is Verdict.SUMMARY:
                        self._refuse_subtotals()
                        return start
            if row.label and row.numbers and at > last_case and not row.is_kept(self.options):
                pending.append(at)
            elif at in suspects and self._verdict(at, []) is not Verdict.CASE and (row.label or at > last_case):
                self._add(range(at, len(self.rows)))
                self._refuse_subtotals()
                raise self.body.doubt([self.offset + at], row, self.options)
            elif row.numbers:
                self._add([*pending, at])
                pending = []
        doubtful = [at for at in pending if self._verdict(at, []) is Verdict.DOUBTFUL]
        self._add(pending)
        self._refuse_subtotals()
        if doubtful:
            raise self.body.doubt([self.offset + at for at in doubtful], self.rows[doubtful[0]], self.options)
        return len(self.rows)

    def _suspects(self) -> tuple[set[int], int]:
        """The rows that may be summaries, and the last row that is plainly a case."""
        suspects, last_case, tried = set(), -1, 0
        for at in reversed(range(len(self.rows))):
            row = self.rows[at]
            in_foot = last_case < 0
            if not (row.label or in_foot) or not row.numbers or (in_foot and FOOTNOTE.match(row.first)):
                continue
            is_category = self.labels[row.label] > 1
            if row.is_kept(self.options) or (not row.label and tried == _UNLABELLED_ROWS):
                last_case = max(last_case, at)
            elif (in_foot and row.label and not is_category) or self._stands_out(at):
                suspects.add(at)
                tried += 0 if row.label else 1
            elif in_foot:
                last_case = at
        return suspects, last_case

    def _stands_out(self, at: int) -> bool:
        above = [row for row in self.rows[max(0, at - _NEIGHBOURS) : at] if not row.is_blank and not row.label]
        lacks_name = 0 not in self.rows[at].filled and 2 * sum(0 in row.filled for row in above) > len(above)
        return lacks_name or stands_out(self.rows[at].numbers, [row.numbers for row in above])

    @cached_property
    def _first_stands_out(self) -> bool:
        """Whether the first row is large enough to be the total of the last ones, among which it may be itself."""
        if self.first.is_kept(self.options):
            return False
        last = [row.numbers for row in self.rows[-_NEIGHBOURS:] if not row.label]
        if re.match(TOTAL, self.first.label):
            return stands_out(self.first.numbers, last)
        sizes = ((abs(number.value), j) for j, number in self.first.numbers.items())
        large = [j for size, j in sizes if 0 < sum(abs(row[j].value) for row in last if j in row) <= 2.001 * size]
        return len(large) > 1 and 2 * len(large) >= len(self.first.numbers)

    def _totals_stand_out(self) -> bool:
        """Whether the rows called totals are together as large as the others, though each may be small."""
        totals = [row for row in self.rows if row.label and re.match(TOTAL, row.label)]
        if len(totals) < 2:
            return False
        part, whole = Sums(), Sums()
        for row in self.rows:
            whole.add(row.numbers)
        for row in totals:
            part.add(row.numbers)
        return part.are_larger_than_usual(whole)

    def _starts_extremes(self, at: int, others: Iterable[int]) -> bool:
        """Whether a row holds the columns' minima or maxima, and says so or stands above those of the other end."""
        row, sums = self.rows[at], self._sums(others)
        below = self.rows[at + 1] if at + 1 < len(self.rows) else TailRow([], self.body.decimal)
        ends: tuple[tuple[End, End], ...] = (("lowest", "highest"), ("highest", "lowest"))
        for end, opposite in ends:
            if sums.are_extremes(row.numbers, end) and (not row.label or _EXTREME.match(row.label)):
                is_pair = sums.are_extremes(below.numbers, opposite) and bool(below.label or 0 not in below.filled)
                # Min and Max are also people, and one number may be anyone's.
                is_named = bool(row.label) and ("imum" in row.label.lower() or self.rows[at - 1].is_blank)
                return (is_pair or is_named) if len(row.numbers) > 1 else (is_pair and bool(row.label))
        return False

    def _add_above(self) -> None:
        for text in self.body.above(min(self.body.width, EXAMINED_COLUMNS)):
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

    def _sums(self, others: Iterable[int]) -> Sums:
        """The cases so far, and these other rows."""
        sums = self.cases.copy()
        for other in others:
            sums.add(self.rows[other].numbers)
        return sums

    def _verdict(self, at: int, others: Iterable[int]) -> Verdict:
        row = self.rows[at]
        is_category = self.labels[row.label] > 1
        return self._sums(others).judge(
            row.numbers, row.label, row.filled, usual=usual_columns(self.rows), is_category=is_category
        )

    def _refuse_subtotals(self) -> None:
        kept = any(re.match(TOTAL, word) for words in (self.options.keep or {}).values() for word in words)
        if self.subtotals.columns_that_sum(self.cases) and not kept:
            numbers = [self.body.row_number(position) for position in self.labelled]
            remedy = f", or leave them out with {skip_option(numbers, self.options)}" if len(numbers) <= 60 else ""
            raise DataError(
                f"{self.body.source} has totals among its cases, in {row_list(numbers)} of the file. "
                f"Delete those rows{remedy}."
            )
        first = Sums()
        first.add(self.first.numbers)
        if self._first_stands_out and first.columns_that_sum(self.cases) > 1:
            raise self.body.doubt([self.body.first_position], self.first, self.options)
