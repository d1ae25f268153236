"""Where the cases of a text file or sheet end, and the totals and footnotes begin."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import polars as pl

from ogive.common.messages import counted, option, quoted, row_list
from ogive.common.notes import Note, file_name
from ogive.data.read_options import ReadOptions, skip_option
from ogive.data.untyped import spelling
from ogive.data.untyped.totals import LABEL, TOTAL, End, Sums, Verdict, WrittenNumber, stands_out
from ogive.errors import DataError

TAIL_ROWS = 80
_MOST_COLUMNS, _LABEL_COLUMNS = 200, 20
# Without a label, only this many of the last rows with numbers are suspected.
_UNLABELLED_ROWS = 3
_EXTREME = re.compile(r"(?i)\W*(min|max)")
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
    # The first row that is not empty, and its position.
    first: Sequence[str]
    first_position: int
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
        return {j: WrittenNumber.of(text, self.filled[j].endswith("%")) for j, text in spelled if text}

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
    search = _FootSearch(body, rows, options)
    summaries = search.first_summary()
    start = search.first_footnote(summaries)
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
        self.first = _Row(body.first, body.decimal)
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
        for at in reversed(range(len(self.rows))):
            row = self.rows[at]
            in_foot = last_case < 0
            if not (row.label or in_foot) or not row.numbers or (in_foot and _FOOTNOTE.match(row.first)):
                continue
            is_category = self.labels[row.label] > 1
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

    @cached_property
    def _first_stands_out(self) -> bool:
        """Whether the first row is large enough to be the total of the last ones, among which it may be itself."""
        if _is_kept(self.first, self.options):
            return False
        last = [row.numbers for row in self.rows[-12:] if not row.label]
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

    @cached_property
    def _usual(self) -> set[int]:
        """The columns that most rows fill."""
        rows = [row for row in self.rows if not row.is_blank]
        rows = [row for row in rows if row.numbers and not row.label] or rows
        counts = Counter(j for row in rows for j in row.filled)
        return {j for j, count in counts.items() if 2 * count > len(rows)}

    def _starts_extremes(self, at: int, others: Iterable[int]) -> bool:
        """Whether a row holds the columns' minima or maxima, and says so or stands above those of the other end."""
        row, sums = self.rows[at], self._sums(others)
        below = self.rows[at + 1] if at + 1 < len(self.rows) else _Row([], self.body.decimal)
        ends: tuple[tuple[End, End], ...] = (("lowest", "highest"), ("highest", "lowest"))
        for end, opposite in ends:
            if sums.are_extremes(row.numbers, end) and (not row.label or _EXTREME.match(row.label)):
                is_pair = sums.are_extremes(below.numbers, opposite) and bool(below.label or 0 not in below.filled)
                if row.label:
                    # Min and Max are also people.
                    return is_pair or "imum" in row.label.lower() or self.rows[at - 1].is_blank
                return is_pair and len(row.numbers) > 1
        return False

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

    def _sums(self, others: Iterable[int]) -> Sums:
        """The cases so far, and these other rows."""
        sums = self.cases.copy()
        for other in others:
            sums.add(self.rows[other].numbers)
        return sums

    def _verdict(self, at: int, others: Iterable[int]) -> Verdict:
        row = self.rows[at]
        is_category = self.labels[row.label] > 1
        return self._sums(others).judge(row.numbers, row.label, row.filled, usual=self._usual, is_category=is_category)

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
            raise self._doubt([self.body.first_position], self.first)

    def _doubt(self, positions: Sequence[int], row: _Row) -> DataError:
        numbers = [self.body.row_number(position) for position in positions]
        name = row.label or row.first
        return DataError(
            f"Row {numbers[0]} of the file {self.body.source} ({quoted(name[:40])}) may be a total, another "
            f"summary or a footnote, or else a case. Leave it out with {skip_option(numbers, self.options)}, or read "
            f"it as a case with {option('keep', [name])}."
        )

    def first_footnote(self, end: int) -> int:
        """The position of the first of the footnotes that end the rows before `end`, or else `end`."""
        rows, start = self.rows, end
        while (
            start and _may_be_footnote(rows[start - 1], self.body.width) and not _is_kept(rows[start - 1], self.options)
        ):
            start -= 1
        cases = [row for row in rows[:start] if not row.is_blank]
        for at in range(start, end) if cases else ():
            after_gap = any(row.is_blank for row in rows[start:at])
            if _is_footnote(rows[at], cases, after_gap) and not self._is_marked_case(at, cases):
                # Where every case has several cells, a lone word above a footnote is its heading.
                while at > start and len(rows[at - 1].filled) == 1 and all(len(case.filled) > 1 for case in cases):
                    at -= 1
                return at
        return end

    def _is_marked_case(self, at: int, cases: Sequence[_Row]) -> bool:
        """Whether a row that starts like a footnote goes on like the cases. Doing so in part is an error."""
        row = self.rows[at]
        _, *later = row.filled
        alike = [j for j in later if any(_are_alike(row, case, j) for case in cases)]
        is_complete = self._usual <= row.filled.keys()
        # A row that starts with # may have been commented out.
        if is_complete and len(alike) > 1 and not row.first.startswith("#"):
            return True
        # A sentence may have a year after a comma.
        if not alike or (" " in row.first and not is_complete):
            return False
        if not self.offset:
            self._add_above()
        raise self._doubt([self.offset + at], row)


def _are_alike(row: _Row, case: _Row, column: int) -> bool:
    return row.filled[column] == case.filled.get(column) or (column in row.numbers and column in case.numbers)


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
