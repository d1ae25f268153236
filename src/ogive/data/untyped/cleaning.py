"""The rules that turn a column of cells into numbers, dates, true/false values or words."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import polars as pl

from ogive.common.messages import listing, option, quoted, row_list
from ogive.common.notes import private
from ogive.data.read_options import ReadOptions, is_among
from ogive.data.untyped import spelling
from ogive.data.untyped.cell_counts import MOST_CODES, MOST_SPELLINGS, CellCounts
from ogive.data.untyped.text_lines import garbled_fault

_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)
_DATE_NAME = re.compile(r"date\b|\b(date|dob|datum|fecha)", re.IGNORECASE)
_WRAPPED_NUMBER = re.compile(r"([^\w-]*)-?[0-9]+(?:[.,][0-9]+)? ?(\D*)")
_ANSWERS = {"y", "n", "no", "ok", "ja", "si", "sí"}


@dataclass(frozen=True)
class CellColumn:
    """A column of cells that can be gone through several times."""

    name: str
    source: str
    # Each block, with its file's name and the number of that file's rows before it.
    blocks: Callable[[], Iterator[tuple[str, int, pl.Series]]]
    # The decimal mark that the rest of the file suggests for numbers spelled like "1.234" or like "1,234".
    usual_mark: Callable[[str], str | None]
    # The pattern of text that was not decoded as it was meant.
    garbled: str


@dataclass
class CellRule:
    """How a column's cells become values, and what the user is told about it."""

    dtype: pl.DataType
    convert: Callable[[pl.Series], pl.Series]
    missing: Mapping[str, int]
    notes: list[str] = field(default_factory=list)
    fault: str | None = None
    is_percentage: bool = False


class NeedsTextError(Exception):
    """Blocks that were parsed as plain numbers turn out to need their spelling."""


class _FaultError(Exception):
    pass


def decide(column: CellColumn, options: ReadOptions) -> CellRule:
    """The rule for a column, from all of its cells. A column that cannot be used stays text and gets a fault."""
    return _Decision(column, options).rule()


def identifier_rule(column: CellColumn, options: ReadOptions) -> CellRule:
    """The rule for a column of text that names the cases: whole numbers if that changes none, and otherwise text."""
    absent = list((spelling.MISSING_TEXT | set(options.missing_in(column.name))) - set(options.kept_in(column.name)))

    def text(cells: pl.Series) -> pl.Series:
        trimmed = cells.str.strip_chars()
        return trimmed.set(trimmed.is_in(absent).fill_null(False), None)

    blocks = (text(cells) for _, _, cells in column.blocks())
    if all(each.cast(pl.Int64, strict=False).cast(pl.String).equals(each) for each in blocks):
        return CellRule(pl.Int64(), lambda cells: text(cells).cast(pl.Int64), {})
    return CellRule(pl.String(), text, {})


class _Decision:
    def __init__(self, column: CellColumn, options: ReadOptions) -> None:
        self.column, self.options, self.name = column, options, quoted(column.name)
        self.title = f"Column {self.name} in {column.source}"
        self.kept = set(options.kept_in(column.name))
        self.notes: list[str] = []
        self.survey = CellCounts(column.name, options)
        self.all_text = True
        for _, _, cells in column.blocks():
            self.all_text &= cells.dtype == pl.String
            self.survey.add(cells)

    def rule(self) -> CellRule:
        survey = self.survey
        numbers, dates = survey.count(), survey.kinds["date"]
        words = survey.kinds["word"]
        if numbers:
            words -= sum(count for word, count in survey.words.items() if _INFINITY.fullmatch(word))
        try:
            # Whole numbers too long to hold exactly are identifiers, which must stay apart.
            identifiers = survey.long and survey.kinds["whole"] == numbers
            are_codes = identifiers or self._are_codes()
            if numbers and not words and not dates and not are_codes:
                return self._numbers()
            self._need_text()
            self._refuse_garbled()
            if are_codes or any(word in survey.words or re.match(spelling.DATE, word) for word in self.kept):
                return self._words()
            if dates > numbers + words:
                return self._dates()
            self._refuse_stray_text(numbers, words + dates)
            return self._words()
        except _FaultError as fault:
            self._need_text()
            return CellRule(pl.String(), self._text, survey.missing, fault=str(fault))

    def _need_text(self) -> None:
        if not self.all_text:
            raise NeedsTextError

    def _text(self, cells: pl.Series, kept: frozenset[str] = frozenset()) -> pl.Series:
        """The cells trimmed, with missing text made null."""
        if self.survey.declared:
            cells = cells.set(is_among(cells, self.survey.declared), None)
        if self.survey.untidy:
            cells = spelling.tidy(cells)
        found = [token for token in self.survey.tokens - kept if self.survey.missing[token or "empty"]]
        return cells.set(cells.is_in(found), None) if found else cells

    def _where(self, condition: pl.Expr) -> str:
        """The first rows whose cell meets the condition, and what they hold."""
        self._need_text()
        rows: list[int] = []
        found: list[str] = []
        place, total = "", 0
        for file, before, cells in self.column.blocks():
            frame = self._text(cells).to_frame("cell").with_row_index(offset=before + 1)
            hits = frame.filter(pl.col("cell").is_not_null() & condition)
            total += hits.height
            if hits.height and place in ("", file):
                place = file
                rows += hits["index"].head(5 - len(rows)).to_list()
                found += hits["cell"].head(5 - len(found)).to_list()
        examples = ", ".join(quoted(cell[:40]) for cell in list(dict.fromkeys(found))[:3])
        file = "" if place == self.column.source else f" of {place}"
        return f"{row_list(rows)}{file} ({examples})" + (
            f" and {total - len(rows):,} more" if total > len(rows) else ""
        )

    def _keep(self, words: list[str]) -> str:
        return option("keep", {self.column.name: words})

    def _where_kind(self, *kinds: str) -> str:
        return self._where(spelling.kind_of(pl.col("cell")).is_in(kinds))

    def _refuse_garbled(self) -> None:
        words = pl.Series(list(self.survey.words.keys() - self.kept), dtype=pl.String)
        if words.str.contains(self.column.garbled).any():
            raise _FaultError(garbled_fault(self.title, self._where(pl.col("cell").str.contains(self.column.garbled))))

    def _are_codes(self) -> bool:
        """Whether cells that could be numbers are categories: (1) and (2) throughout, or ticked boxes such as 1,2."""
        survey = self.survey
        if survey.bracketed and survey.bracketed == survey.kinds["whole"] == survey.count() and not survey.units:
            return True
        if not survey.kinds[","]:
            return False
        if any(re.fullmatch(spelling.TICKS, word) for word in self.kept):
            return True
        mark = self.options.decimal or self.column.usual_mark("1,2")
        if mark == "," or not (answers := self._answers()):
            return False
        several = sorted(answer for answer in answers if "," in answer)
        ticks = [answer.split(",") for answer in several]
        are_known = [answers.issuperset(each) for each in ticks]
        are_halves = all(each[-1] == "5" for each in ticks)
        if any(len(each) > 2 for each in ticks) or (mark == "." and all(are_known) and not are_halves):
            self.notes.append(
                f"Column {self.name} has several answers in a cell, as in 1,2, and was read as categories."
            )
            return True
        if mark is None and 2 * sum(are_known) <= len(ticks):
            return False
        remedy = f"say so with {option('decimal', ',')}" + (", or write them with decimal points" if mark else "")
        raise _FaultError(
            f"{self.title} has cells that may be several answers or numbers with a decimal comma, in "
            f"{self._where_kind(',')}. Read them as categories with {self._keep(several[:1])}. If they are numbers, "
            f"{remedy}."
        )

    def _answers(self) -> set[str]:
        """The column's different cells, if each is a small code, one such as -9 or 999, or a list of codes."""
        answers: set[str] = set()
        for _, _, cells in self.column.blocks():
            text = self._text(cells.cast(pl.String)).drop_nulls()
            if not text.str.contains(f"^([0-9][0-9]?|-[0-9]+|[6-9]{{2,3}}[0-9]|{spelling.TICKS})$").all():
                return set()
            answers.update(text.unique().head(MOST_SPELLINGS))
        lists = (answer.split(",") for answer in answers)
        return answers if all(len(set(codes)) == len(codes) for codes in lists) else set()

    def _numbers(self) -> CellRule:
        survey = self.survey
        mark = self._decimal_mark()
        if survey.units:
            unit, count = min(survey.units.items(), key=lambda item: (-item[1], item[0]))
            if count < survey.count():
                has_unit = pl.col("cell").str.contains(unit, literal=True)
                raise _FaultError(
                    f"{self.title} has {unit} on only some numbers, so they may not be in one unit: see "
                    f"{self._where(has_unit if 2 * count < survey.count() else ~has_unit)}. Write them all alike."
                )
            self.notes.append(
                f"The percentages in {self.name} were read as fractions, as a spreadsheet stores them: 1% is 0.01."
                if unit == "%"
                else f"The numbers in {self.name} were read without their {unit} sign."
            )
        if survey.bracketed:
            self.notes.append(f"In {self.name}, numbers in brackets were read as negative.")
        is_percentage = "%" in survey.units
        whole = survey.count(["whole", "1,234" if mark == "." else "1.234"]) == survey.count()
        whole &= not (survey.words or survey.exponent or survey.long or is_percentage)
        dtype = pl.Int64() if whole else pl.Float64()

        def convert(cells: pl.Series) -> pl.Series:
            if cells.dtype == pl.String:
                cells = spelling.standard_number(self._text(cells), mark) if survey.respelled else self._text(cells)
            if is_percentage and cells.dtype == pl.String:
                # Moving the point gives the very number that a sheet stores, where dividing by 100 may not.
                return (cells + "e-2").cast(dtype, strict=False).fill_null(cells.cast(dtype) / 100)
            values = cells.cast(dtype)
            return values.fill_nan(None) if survey.missing["NaN"] and not whole else values

        if whole and self._compact_dates(convert):
            self.notes.append(f"Column {self.name} was read as dates, written as in 20240131.")
            return CellRule(pl.Date(), lambda cells: _compact_date(convert(cells)), survey.missing, self.notes)
        if _DATE_NAME.search(self.column.name.replace("_", " ")) and self._day_numbers(convert):
            self.notes.append(
                f"Column {self.name} may hold a spreadsheet's day numbers for dates; it was read as numbers."
            )
        return CellRule(dtype, convert, survey.missing, self.notes, is_percentage=is_percentage)

    def _decimal_mark(self) -> str:
        kinds, given = self.survey.kinds, self.options.decimal
        proven = [mark for mark in ".," if kinds[mark]]
        doubtful = [kind for kind in ("1.234", "1,234") if kinds[kind]]
        if given and (other := set(proven) - {given}):
            raise _FaultError(
                f"{self.title} has numbers that do not fit {option('decimal', given)}, in "
                f"{self._where_kind(*other)}. Correct them, or leave the option out."
            )
        if len(proven) == 2:
            raise _FaultError(
                f"{self.title} has decimal points in {self._where_kind('.')} but decimal commas in "
                f"{self._where_kind(',')}. Use one decimal mark in the whole column."
            )
        mark = given or (proven[0] if proven else None if doubtful else ".")
        if mark is None and (len(doubtful) == 2 or (mark := self.column.usual_mark(doubtful[0])) is None):
            raise _FaultError(
                f"{self.title} has numbers whose mark may separate either decimals or thousands, in "
                f"{self._where_kind(*doubtful)}. Name the decimal mark with {option('decimal', '.')} or "
                f"{option('decimal', ',')}."
            )
        if mark == "," and kinds[","] + kinds["1,234"]:
            self.notes.append(f"Column {self.name} was read with decimal commas.")
        if kinds[grouped := "1,234" if mark == "." else "1.234"]:
            self.notes.append(f"In {self.name}, a number written like {grouped} was read as 1234.")
        return mark

    def _compact_dates(self, convert: Callable[[pl.Series], pl.Series]) -> bool:
        for _, _, cells in self.column.blocks():
            if (first := cells.head(1).to_list()[0]) is not None and str(first).isdigit() and len(str(first)) != 8:
                return False
            numbers = convert(cells).drop_nulls()
            if not numbers.is_between(19000101, 21001231).all() or _compact_date(numbers).has_nulls():
                return False
        return self.survey.count() >= 3

    def _day_numbers(self, convert: Callable[[pl.Series], pl.Series]) -> bool:
        """Whether every value is a spreadsheet's number for a day from 1902 to 2064."""
        blocks = (convert(cells) for _, _, cells in self.column.blocks())
        return all(days.is_between(1_000, 60_000).all() for days in blocks)

    def _dates(self) -> CellRule:
        if self.survey.kinds["date"] == self.survey.kinds.total():
            if all(_times(self._text(cells).drop_nulls()).null_count() == 0 for _, _, cells in self.column.blocks()):
                return CellRule(pl.Time(), lambda cells: _times(self._text(cells)), self.survey.missing)
            formats = spelling.DATE_FORMATS
            for _, _, cells in self.column.blocks():
                text = self._text(cells).drop_nulls()
                formats = [each for each in formats if _parses(text.head(1), each) and _parses(text, each)]
            # Day first and month first both fit when no day is past the 12th.
            if formats and not {"%d/%m", "%m/%d"} <= {each[:5] for each in formats}:
                dtype = pl.Datetime("us") if "%H" in formats[0] else pl.Date()
                return CellRule(
                    dtype,
                    lambda cells: self._text(cells).str.to_datetime(formats[0], time_unit="us").cast(dtype),
                    self.survey.missing,
                )
        raise _FaultError(
            f"{self.title} holds dates or times, as in {self._where_kind('date')}. Add a column of numbers computed "
            f"from them, such as the year or the days since a start, and use that. If they are categories, name one "
            f"with {option('keep')}."
        )

    def _refuse_stray_text(self, numbers: int, words: int) -> None:
        survey = self.survey
        measured = len(survey.numbers) > MOST_CODES
        # Among a few codes, a common word is one more category: 0, 1, 2, 3+.
        rare = words < 5 or 10 * words < numbers
        if (numbers >= words > 0 and (measured or rare)) or (measured and len(survey.words) <= MOST_CODES):
            stray = sorted(survey.words, key=lambda word: (-survey.words[word], word))[:3]
            remedy = (
                f", or read the text as missing with {option('missing', {self.column.name: stray})}, or as "
                f"categories with {self._keep(stray)}"
            )
            raise _FaultError(
                f"{self.title} holds numbers, but has text in {self._where_kind('word', 'date')}. "
                f"Correct those cells{remedy if stray else ''}. "
                f"Leave out a row that is no case with {option('skip')}, which also counts the header."
            )
        wrapped = [match.groups() for word in survey.words if (match := _WRAPPED_NUMBER.fullmatch(word))]
        if len(wrapped) > 2 * MOST_CODES and len(set(wrapped)) == 1 and 2 * len(wrapped) > len(survey.words):
            raise _FaultError(
                f"{self.title} holds numbers with a unit or other marks, as in {self._where_kind('word')}. Remove "
                f"those, or read the cells as categories with {self._keep([min(survey.words)])}."
            )
        if numbers and words:
            self.notes.append(f"Column {self.name} holds both numbers and words, and was read as categories.")

    def _words(self) -> CellRule:
        survey = self.survey
        kept = frozenset(self.kept.difference(survey.declared))
        missing = {token: count for token, count in survey.missing.items() if token not in kept}
        if not survey.kinds.total() and not any(survey.missing[token] for token in kept):
            return CellRule(pl.Null(), lambda cells: pl.Series(cells.name, dtype=pl.Null).clear(len(cells)), missing)
        words = survey.words if len(survey.words) <= MOST_SPELLINGS else Counter()
        codes = sorted(word for word in words if re.fullmatch("[A-Z]{2}", word) and word.lower() not in _ANSWERS)
        if codes and missing.get("NA") and "NA" not in survey.declared:
            raise _FaultError(
                f'{self.title} has "NA" among codes such as {listing(map(quoted, codes[:2]))}, so it may be a code or '
                f"a missing value. Say which with {option('keep', ['NA'])} or {option('missing', ['NA'])}."
            )
        truth = {word: word.lower() == "true" for word in words if word.lower() in ("true", "false")}
        if sum(words[word] for word in truth) == survey.kinds.total() and len(missing) == len(survey.missing):
            trues = [word for word, true in truth.items() if true]
            return CellRule(pl.Boolean(), lambda cells: self._text(cells).is_in(trues), missing)
        merged = {} if self.options.case == "keep" else self._merged(words)

        def convert(cells: pl.Series) -> pl.Series:
            text = self._text(cells, kept)
            return text.replace(merged) if merged else text

        return CellRule(pl.String(), convert, missing, self.notes)

    def _merged(self, words: Counter[str]) -> dict[str, str]:
        """Each rarer spelling of a word, with the commonest."""
        groups: dict[str, list[str]] = {}
        for word in sorted(words, key=lambda word: (-words[word], word)):
            groups.setdefault(spelling.word_key(word), []).append(word)
        groups = {key: group for key, group in groups.items() if len(group) > 1}
        for key, group in groups.items():
            odd = any(word not in (word.lower(), word.upper(), word.capitalize()) for word in group)
            is_code = len(key) <= 2 or (odd and (len(key) <= 4 or (key.isalnum() and not key.isalpha())))
            if is_code and key not in {*_ANSWERS, "yes"} and self.options.case is None:
                raise _FaultError(
                    f"{self.title} has the codes {listing(map(quoted, sorted(group)))}, which may be one value or "
                    f"several. Say which with {option('case', 'merge')} or {option('case', 'keep')}."
                )
        if groups:
            merges = (f"{listing(map(quoted, rest))} as {quoted(usual)}" for usual, *rest in groups.values())
            examples = private(f": {'; '.join([*merges][:8])}")
            self.notes.append(f"In {self.name}, spellings of one word were merged{examples}.")
        return {word: usual for usual, *rest in groups.values() for word in rest}


def _compact_date(numbers: pl.Series) -> pl.Series:
    return numbers.cast(pl.String).str.to_date("%Y%m%d", strict=False)


def _times(text: pl.Series) -> pl.Series:
    return text.str.to_time("%H:%M:%S%.f", strict=False)


def _parses(text: pl.Series, format: str) -> bool:
    dates = text.str.to_datetime(format, time_unit="us", strict=False)
    # %Y also takes a two-digit year, as one in the first century.
    return not dates.has_nulls() and (dates.dt.year() >= 1000).all()
