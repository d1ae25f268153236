"""The rules for cells that spell numbers: their decimal mark, signs, and the codes that only look like numbers."""

import re
from collections.abc import Callable

import polars as pl

from ogive.common.messages import option, quoted
from ogive.data.untyped import spelling
from ogive.data.untyped.cell_column import CellColumn, CellRule, FaultError
from ogive.data.untyped.cell_counts import MOST_SPELLINGS

_DATE_NAME = re.compile(r"date\b|\b(date|dob|datum|fecha)", re.IGNORECASE)


def are_codes(column: CellColumn) -> bool:
    """Whether cells that could be numbers are categories: (1) and (2) throughout, or ticked boxes such as 1,2."""
    counts = column.counts
    if counts.bracketed and counts.bracketed == counts.kinds["whole"] == counts.count() and not counts.units:
        return True
    if not counts.kinds[","]:
        return False
    if any(re.fullmatch(spelling.TICKS, word) for word in column.kept):
        return True
    mark = column.options.decimal or column.usual_mark("1,2")
    if mark == "," or not (answers := _answers(column)):
        return False
    several = sorted(answer for answer in answers if "," in answer)
    ticks = [answer.split(",") for answer in several]
    are_known = [answers.issuperset(each) for each in ticks]
    are_halves = all(each[-1] == "5" for each in ticks)
    if any(len(each) > 2 for each in ticks) or (mark == "." and all(are_known) and not are_halves):
        column.notes.append(
            f"Column {quoted(column.name)} has several answers in a cell, as in 1,2, and was read as categories."
        )
        return True
    if mark is None and 2 * sum(are_known) <= len(ticks):
        return False
    remedy = f"say so with {option('decimal', ',')}" + (", or write them with decimal points" if mark else "")
    raise FaultError(
        f"{column.title} has cells that may be several answers or numbers with a decimal comma, in "
        f"{column.where_kind(',')}. Read them as categories with {column.keep_option(several[:1])}. If they are "
        f"numbers, {remedy}."
    )


def _answers(column: CellColumn) -> set[str]:
    """The column's different cells, if each is a small code, one such as -9 or 999, or a list of codes."""
    answers: set[str] = set()
    for cells in column:
        text = column.text(cells.cast(pl.String)).drop_nulls()
        if not text.str.contains(f"^([0-9][0-9]?|-[0-9]+|[6-9]{{2,3}}[0-9]|{spelling.TICKS})$").all():
            return set()
        answers.update(text.unique().head(MOST_SPELLINGS))
    lists = (answer.split(",") for answer in answers)
    return answers if all(len(set(codes)) == len(codes) for codes in lists) else set()


def number_rule(column: CellColumn) -> CellRule:
    """The rule for a column in which every cell spells a number."""
    counts = column.counts
    mark = _decimal_mark(column)
    if counts.units:
        unit, count = min(counts.units.items(), key=lambda item: (-item[1], item[0]))
        if count < counts.count():
            has_unit = pl.col("cell").str.contains(unit, literal=True)
            raise FaultError(
                f"{column.title} has {unit} on only some numbers, so they may not be in one unit: see "
                f"{column.where(has_unit if 2 * count < counts.count() else ~has_unit)}. Write them all alike."
            )
        column.notes.append(
            f"The percentages in {quoted(column.name)} were read as fractions, as a spreadsheet stores them: "
            "1% is 0.01."
            if unit == "%"
            else f"The numbers in {quoted(column.name)} were read without their {unit} sign."
        )
    if counts.bracketed:
        column.notes.append(f"In {quoted(column.name)}, numbers in brackets were read as negative.")
    is_percentage = "%" in counts.units
    whole = counts.count(["whole", "1,234" if mark == "." else "1.234"]) == counts.count()
    whole &= not (counts.words or counts.exponent or counts.long or is_percentage)
    dtype = pl.Int64() if whole else pl.Float64()

    def convert(cells: pl.Series) -> pl.Series:
        if cells.dtype == pl.String:
            cells = spelling.standard_number(column.text(cells), mark) if counts.respelled else column.text(cells)
        if is_percentage and cells.dtype == pl.String:
            # Moving the point gives the very number that a sheet stores, where dividing by 100 may not.
            return (cells + "e-2").cast(dtype, strict=False).fill_null(cells.cast(dtype) / 100)
        values = cells.cast(dtype)
        return values.fill_nan(None) if counts.missing["NaN"] and not whole else values

    if whole and _compact_dates(column, convert):
        column.notes.append(f"Column {quoted(column.name)} was read as dates, written as in 20240131.")
        return CellRule(pl.Date(), lambda cells: _compact_date(convert(cells)), counts.missing, column.notes)
    if _DATE_NAME.search(column.name.replace("_", " ")) and _day_numbers(column, convert):
        column.notes.append(
            f"Column {quoted(column.name)} may hold a spreadsheet's day numbers for dates; it was read as numbers."
        )
    return CellRule(dtype, convert, counts.missing, column.notes, is_percentage=is_percentage)


def _decimal_mark(column: CellColumn) -> str:
    kinds, given = column.counts.kinds, column.options.decimal
    proven = [mark for mark in ".," if kinds[mark]]
    doubtful = [kind for kind in ("1.234", "1,234") if kinds[kind]]
    if given and (other := set(proven) - {given}):
        raise FaultError(
            f"{column.title} has numbers that do not fit {option('decimal', given)}, in "
            f"{column.where_kind(*other)}. Correct them, or leave the option out."
        )
    if len(proven) == 2:
        raise FaultError(
            f"{column.title} has decimal points in {column.where_kind('.')} but decimal commas in "
            f"{column.where_kind(',')}. Use one decimal mark in the whole column."
        )
    mark = given or (proven[0] if proven else None if doubtful else ".")
    if mark is None and (len(doubtful) == 2 or (mark := column.usual_mark(doubtful[0])) is None):
        raise FaultError(
            f"{column.title} has numbers whose mark may separate either decimals or thousands, in "
            f"{column.where_kind(*doubtful)}. Name the decimal mark with {option('decimal', '.')} or "
            f"{option('decimal', ',')}."
        )
    if mark == "," and kinds[","] + kinds["1,234"]:
        column.notes.append(f"Column {quoted(column.name)} was read with decimal commas.")
    if kinds[grouped := "1,234" if mark == "." else "1.234"]:
        column.notes.append(f"In {quoted(column.name)}, a number written like {grouped} was read as 1234.")
    return mark


def _compact_dates(column: CellColumn, convert: Callable[[pl.Series], pl.Series]) -> bool:
    for cells in column:
        if (first := cells.head(1).to_list()[0]) is not None and str(first).isdigit() and len(str(first)) != 8:
            return False
        numbers = convert(cells).drop_nulls()
        if not numbers.is_between(19000101, 21001231).all() or _compact_date(numbers).has_nulls():
            return False
    return column.counts.count() >= 3


def _day_numbers(column: CellColumn, convert: Callable[[pl.Series], pl.Series]) -> bool:
    """Whether every value is a spreadsheet's number for a day from 1902 to 2064."""
    blocks = (convert(cells) for cells in column)
    return all(days.is_between(1_000, 60_000).all() for days in blocks)


def _compact_date(numbers: pl.Series) -> pl.Series:
    return numbers.cast(pl.String).str.to_date("%Y%m%d", strict=False)
