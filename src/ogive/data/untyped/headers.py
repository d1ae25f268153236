"""Where the table starts among the first rows of a text file or sheet, and what its columns are called."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count, zip_longest

from ogive.common.messages import counted, listing, option, quoted, row_list
from ogive.common.names import Names
from ogive.common.notes import Note, file_name, private
from ogive.data.read_options import ReadOptions
from ogive.data.untyped.spelling import MISSING_TEXT, SPACES, is_number, is_quantity
from ogive.errors import DataError

Row = Sequence[str]

_HEAD_ROWS = 100
_MOST_TITLE_ROWS = 40
# Qualtrics ends its header with a row of these.
_IMPORT_ID = re.compile(r"""\{["']ImportId["']""")
# SurveyMonkey writes these below a question that has one column.
_PLACEHOLDERS = frozenset({"Response", "Open-Ended Response"})
# A rule below the names, or the sign for no unit.
_DASHES = "-–—="
_QUESTION = re.compile(r"(?i).{9,}\?|\D.*:|(what|which|how|who|when|where|why) \S+ .+|\S+ .*\byour?\b.*")
_UNIT = re.compile(r"[(\[]\D.*[)\]]|[%$€£]|[kmµ]?[gml](/\w+)?|cm|mmHg|(year|month|week|day|hour|minute)s|USD|EUR")
# A case's own words are in lower case or end in a number, where names and units are capitalised or short.
_LIKE_AN_ANSWER = re.compile(r"[a-z]{5,}|[a-z].* .*|.* [0-9]+")
# Words that a case may have where the others have numbers.
_NON_ANSWER = re.compile(r"(?i)[<>≤≥]|[-?x*]+$|(refus|unk|miss|declin|pending|skip|do ?n|no(ne|t)?\b|n\W?[ad]\b|dk\b)")


@dataclass(frozen=True)
class Head:
    """What the rows above the cases say."""

    # The number of the file's rows, up to and including the last of the header.
    rows: int
    # For each column; empty where the header gives none.
    titles: list[str]
    labels: list[str]
    notes: list[Note]

    @property
    def names(self) -> list[str]:
        """A distinct name for each column."""
        return _distinct(self.titles)

    @property
    def labels_by_name(self) -> dict[str, str]:
        """The labels that say more than the name."""
        return {name: label for name, label in zip(self.names, self.labels) if label not in ("", name)}


def head_length(options: ReadOptions) -> int:
    """How many of a file's first rows `find_head` needs."""
    return max((first_row(options), *(options.header or ()))) + _HEAD_ROWS


def first_row(options: ReadOptions) -> int:
    """The number of the first row that is not skipped."""
    return next(number for number in count(1) if number not in (options.skip or ()))


def find_head(first_rows: Sequence[Row], source: str, options: ReadOptions, known: Names) -> Head:
    """The header, as `header=` gives it or as found among the rows that `skip=` leaves, in the `known` letter case."""
    numbers = [number for number in range(1, len(first_rows) + 1) if number not in (options.skip or ())]
    rows = [_stripped(first_rows[number - 1]) for number in numbers]
    if not any(map(any, rows)):
        remedy = f"Leave out fewer rows with {option('skip')}" if options.skip else "Save or copy it again"
        raise DataError(f"{source} is empty. {remedy}.")
    for number in options.header or ():
        if number not in numbers or not any(rows[numbers.index(number)]):
            raise DataError(
                f"Row {number} of {source} is empty, so it cannot hold the column names. {option('header')} counts "
                "all rows from 1, as a spreadsheet does."
            )
    chosen = [numbers.index(number) for number in options.header or ()]
    identifiers = next((at for at, row in enumerate(rows) if at and any(map(_IMPORT_ID.match, row[:3]))), None)
    titles: Row
    labels: Row
    if chosen:
        titles, labels = _joined([rows[at] for at in chosen]), []
    elif identifiers is not None:
        chosen = [at for at in (identifiers - 2, identifiers - 1) if at >= 0 and _filled(rows[at]) > 1] or [0]
        titles, labels = rows[chosen[0]], rows[chosen[-1]]
    else:
        chosen = _header_rows(rows, source)
        titles, labels = _titles_and_labels([rows[at] for at in chosen])
    if identifiers is not None and 0 < identifiers - chosen[-1] <= 2:
        chosen = list(range(chosen[0], identifiers + 1))

    titles, labels = known.respelled([_tidy(cell) for cell in titles]), [_tidy(cell) for cell in labels]
    notes = []
    if above := sum(map(any, rows[: chosen[0]])):
        notes.append(Note(f"Skipped {counted(above, 'row')} above the column names in {file_name(source)}."))
    if len(chosen) > 1:
        parts = "the column names and their labels" if labels else "the column names"
        notes.append(Note(f"Read {row_list([numbers[at] for at in chosen])} of {file_name(source)} as {parts}."))
    if options.skip:
        notes.append(Note(f"Left out {counted(len(options.skip), 'row')} of {file_name(source)}, as asked."))
    for title, name in zip(titles, _distinct(titles)):
        if title not in ("", name):
            numbered = private(f": {quoted(name)}")
            notes.append(Note(f"A repeated column name in {file_name(source)} was numbered{numbered}.", column=title))
    return Head(rows=numbers[chosen[-1]], titles=titles, labels=labels, notes=notes)


def empty_rows_notes(rows: int, source: str) -> list[Note]:
    """The note on empty rows among the cases, if there were any."""
    return [Note(f"Dropped {counted(rows, 'empty row')} from {file_name(source)}.")] if rows else []


def no_such_row(number: int, last: int, source: str) -> DataError:
    """The error for a row in `skip=` that is past the end."""
    return DataError(f"{option('skip')} names row {number:,}, but {source} ends at row {last:,}. Correct the number.")


def _header_rows(rows: Sequence[Row], source: str) -> list[int]:
    """The positions of the one or two rows of names."""
    at = _fullest_wordy_row(rows)
    if at + 2 < len(rows) and _continues_header(rows[at], rows[at + 1], rows[at + 2 :]):
        return [at, at + 1]
    if at and _groups_columns(rows[at - 1], rows[at], rows[at + 1 :]):
        return [at - 1, at]
    if all(is_number(cell) for cell in rows[at] if cell):
        raise DataError(
            f"{source} starts with numbers ({listing(map(quoted, filter(None, rows[at])), most=3)}) where the "
            f"column names should be. Add a first row with a name for each column, or give the number of the row of "
            f"names with {option('header')}."
        )
    return [at]


def _fullest_wordy_row(rows: Sequence[Row]) -> int:
    """The position of the fullest row of words above the data, or of the one after a gap."""
    filled = [_filled(row) for row in rows]
    width = max(filled)
    while width > 2 and filled[-1] <= 1:
        filled.pop()  # Footnotes say nothing about the table's width.
    present = sorted(filter(None, filled))
    usual = present[len(present) // 2]
    header, *later = (position for position, cells in enumerate(filled) if 2 * cells > usual)
    if filled[header] == width and 0 not in filled[header : header + 8]:
        return header
    body = [rows[position] for position in later[len(later) // 2 :]]
    numeric = [j for j, cells in enumerate(_columns(body)) if _mostly_quantities(cells)]
    for position in (each for each in later if each <= _MOST_TITLE_ROWS):
        cells = [cell for j in numeric for cell in rows[position][j : j + 1] if cell not in MISSING_TEXT]
        gap = 0 in filled[header:position]
        if numeric and cells and all(re.match(r"\W*[^\W\d]", cell) and not is_quantity(cell) for cell in cells):
            fuller = filled[position] > filled[header] and len(cells) == len(numeric)
            header = position if fuller or (gap and filled[position] == filled[header]) else header
        elif not numeric and gap and filled[header] < filled[position]:
            header = position
        elif filled[position] > 2 or usual <= 2:
            break
    return header


def _continues_header(upper: Row, lower: Row, body: Sequence[Row]) -> bool:
    """Whether the row below the names holds questions, units or the rest of the names, and is not the first case."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    fills_gaps = any(below and not above for above, below in pairs[1:])
    has_placeholder = not _PLACEHOLDERS.isdisjoint(lower)
    if not any(lower) or (any(map(is_quantity, lower)) and not fills_gaps and not has_placeholder):
        return False
    columns = [*_columns(body), *[()] * len(pairs)][: len(pairs)]
    if has_placeholder and all(map(_PLACEHOLDERS.isdisjoint, columns)) and (not lower[0] or lower[0] in _PLACEHOLDERS):
        return True
    if all(not below.strip(_DASHES) and below not in cells for (_, below), cells in zip(pairs, columns)):
        return True
    if fills_gaps and _divides_titles(pairs, columns):
        return True
    is_full = all(below not in MISSING_TEXT for (_, below), cells in zip(pairs, columns) if cells)
    over_numbers: set[str] = set()
    telling = False
    for (above, below), cells in zip(pairs, columns):
        if below in MISSING_TEXT or not below.strip(_DASHES):
            continue
        # A tick box's column holds the box's own name, and nothing else.
        if is_quantity(below) or (below in cells and len(set(cells)) > 1):
            return False
        is_question = below not in cells and (_QUESTION.fullmatch(below) or below == above)
        if _mostly_quantities(cells) and not _NON_ANSWER.match(below):
            telling |= bool(not above or below.count(" ") > 2 or is_question or _UNIT.fullmatch(below))
            if not _LIKE_AN_ANSWER.fullmatch(below):
                over_numbers.add(below)
        elif is_question:
            telling |= is_full and 2 * len(set(cells)) <= len(cells)
    return telling or len(over_numbers) > 1


def _divides_titles(pairs: Sequence[tuple[str, str]], columns: Sequence[Row]) -> bool:
    """Whether the lower row is filled just below the titles that span columns, and empty where cases have values."""
    spanned = [not above and bool(cells) for (above, _), cells in zip(pairs, columns)]
    shared = [this or following for this, following in zip(spanned, [*spanned[1:], False])]
    rest = [len(cells) for cells, is_shared in zip(columns, shared) if not is_shared]
    fits = all(bool(below) == is_shared for (_, below), is_shared in zip(pairs, shared))
    has_answer = any(
        below in cells and len(set(cells)) > 1 and not is_number(below) for (_, below), cells in zip(pairs, columns)
    )
    return fits and not has_answer and max(rest, default=0) >= max(3, *map(len, columns))


def _groups_columns(upper: Row, lower: Row, body: Sequence[Row]) -> bool:
    """Whether the row above the names is needed to tell the columns apart. A title has only its first cell."""
    if not any(upper[1:]):
        return False
    unnamed = (not below and above and cells for above, below, cells in zip(upper, lower, _columns(body)))
    return any(unnamed) or len(set(lower) - {""}) < _filled(lower)


def _titles_and_labels(header: Sequence[Row]) -> tuple[Row, Row]:
    """What the rows of a header that was found give. A row that names every column by itself is left as it is."""
    if len(header) == 1:
        return header[0], []
    upper, lower = zip(*zip_longest(*header, fillvalue=""))
    used = [j for j in range(len(upper)) if upper[j] or lower[j]]
    if len({upper[j] for j in used} - {""}) == len(used):
        return upper, [_label(above, below) for above, below in zip(upper, lower)]
    joined = _joined([upper, lower])
    if not all(lower[j] for j in used) or _PLACEHOLDERS.intersection(lower):
        return joined, []
    repeats = Counter(lower)
    return [whole if repeats[below] > 1 else below for whole, below in zip(joined, lower)], []


def _label(name: str, text: str) -> str:
    """A question is the label by itself, and a unit goes after the name."""
    if text in _PLACEHOLDERS or text in MISSING_TEXT or not text.strip(_DASHES) or text == name:
        return ""
    is_unit = text[0] in "([" or (" " not in text and not text.istitle() and not text.endswith("?"))
    return f"{name} ({text.strip('()[]')})" if is_unit else text


def _joined(header: Sequence[Row]) -> list[str]:
    """Each column's cells from top to bottom. A title also stands over the following columns that have none."""
    titles = []
    carried = [""] * len(header)
    for cells in zip_longest(*header, fillvalue=""):
        top = next((level for level, cell in enumerate(cells) if cell), 0)
        carried[top:] = cells[top:]
        titles.append(" ".join(dict.fromkeys(cell for cell in carried if cell and cell not in _PLACEHOLDERS)))
    return titles if len(header) > 1 else list(header[0])


def _stripped(row: Row) -> Row:
    text = "".join(row)
    return list(map(str.strip, row)) if " " in text or not text.isprintable() else row


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _columns(rows: Iterable[Row]) -> list[Row]:
    """The cells of each column that are not missing."""
    return [[cell for cell in cells if cell not in MISSING_TEXT] for cells in zip_longest(*rows, fillvalue="")]


def _mostly_quantities(cells: Row) -> bool:
    return 2 * sum(map(is_quantity, cells[:9])) > len(cells[:9])


def _distinct(titles: Row) -> list[str]:
    """`column_3` for an empty third title, and `age_2` for a second `age`."""
    reserved, names = set(titles), dict[str, None]()
    repeats: dict[str, int] = {}
    for position, title in enumerate(titles, 1):
        name = stem = title or f"column_{position}"
        while name in names or (name != title and name in reserved):
            repeats[stem] = repeats.get(stem, 1) + 1
            name = f"{stem}_{repeats[stem]}"
        names[name] = None
    return list(names)


def _tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", re.sub(r"\s*[\r\n]\s*|\xa0", " ", cell.strip(SPACES)))
