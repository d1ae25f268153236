"""How people spell numbers, dates and missing values in a cell."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import pairwise

import polars as pl

# A formula's error is an empty cell in a sheet, so its text in the sheet's export is one too, in any language.
_ERRORS = (
    "#N/A #NULL! #DIV/0! #VALUE! #REF! #NAME? #NUM! #SPILL! #CALC! #GETTING_DATA #ERROR! Err:502 Err:503 Err:504 "
    "#NV #WERT! #BEZUG! #ZAHL! #VALEUR! #NOM? #NOMBRE! #NUL! #N/D #¡DIV/0! #¡VALOR! #¡REF! #¿NOMBRE? #¡NUM! #VALOR! "
    "#NOME? #NÚM! #VALORE! #RIF! #N/B #DEEL/0! #WAARDE! #VERW! #NAAM? #GETAL!"
)
MISSING_TEXT = frozenset(
    ["", ".", "NA", "na", "N/A", "n/a", "N/a", "NaN", "nan", "NAN", "NULL", "null", "Null", "<NA>", *_ERRORS.split()]
)
SPACES = " \t\r\n\0\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"
_LOOKALIKES = dict(zip("０１２３４５６７８９．，％＋－−–\xa0\u2009\u202f", "0123456789.,%+---   ", strict=True))
_TRANSLATION = str.maketrans(_LOOKALIKES)
UNIT = "[$€£¥₹%]"
_CURRENCY = "[$€£¥₹]"
# The steps from an amount as accountants write it to a bare number. Each serves both polars and `re`.
_UNDRESSING = (
    (f"^{_CURRENCY} *-$|^- *{_CURRENCY}$", "0"),
    (f"^({UNIT}?) *\\( *([^()]*[^() ]) *\\) *({UNIT}?)$", "-${1}${2}${3}"),
    (f"^([+-]?){UNIT} *| *{UNIT}$", "${1}"),
    # Without decimals, 65- is more likely a group.
    ("^([0-9., ]+[.,][0-9]{2})-$", "-${1}"),
)
_PYTHON_UNDRESSING = [(re.compile(pattern), re.sub(r"\$\{(.)\}", r"\\g<\1>", to)) for pattern, to in _UNDRESSING]


def _number(decimal: str, thousands: str) -> str:
    # Groups of two are India's: 12,34,567.
    grouped = rf"[1-9][0-9]{{0,2}}([{thousands} '’][0-9]{{2,3}})*[{thousands} '’][0-9]{{3}}"
    return rf"^[+-]?(({grouped}|[0-9]+)([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][+-]?[0-9]+)?$"


# Each pattern serves both polars and `re`. A value such as 1,234 matches both marks, and means two numbers.
NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
_NUMBER = {mark: re.compile(pattern) for mark, pattern in NUMBER.items()}
# The codes of the boxes ticked for a question with several answers.
TICKS = "(0(,[1-9])+|[1-9][0-9]?(,[1-9][0-9]?)+)"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\\.?"
_DAY = "[0-3]?[0-9]"
_YEAR = "([12][0-9])?[0-9]{2}"
_TIME = r"[0-9]{1,2}:[0-5][0-9](:[0-9]{2}([.,][0-9]+)?)? ?([ap]m|z|utc|[+-][0-9:]{2,5})?"
_DURATION = r"-?[0-9]+:[0-5][0-9]:[0-5][0-9](\.[0-9]+)?"
_DATES = [
    f"[12][0-9]{{3}}[-/.年] ?[01]?[0-9][-/.月] ?{_DAY}[日.]?",
    f"{_DAY}[-/.] ?{_DAY}[-/.] ?{_YEAR}",
    "(19|20)[0-9]{2}[-/](0[1-9]|1[0-2])|[01]?[0-9]/(19|20)[0-9]{2}",
    f"({_DAY}(st|nd|rd|th|\\.)?[-/ ]?)?{_MONTH}[-/, ]*{_YEAR}",
    f"{_MONTH}[- ]{_DAY}(st|nd|rd|th)?[-, ]+{_YEAR}",
    f"{_DAY}\\.? (de )?[^0-9 ]{{3,10}} (de )?(19|20)[0-9]{{2}}",
]
DATE = f"(?i)^(([a-z]{{3,9}},? )?({'|'.join(_DATES)})([T ,:]+{_TIME})?|{_TIME}|{_DURATION})$"
DATE_FORMATS = [
    day + time
    for day in (
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d.%m.%Y",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d %B %Y",
        "%d-%b-%Y",
        "%d%b%Y",
        "%B %d, %Y",
    )
    for time in ("", " %H:%M:%S%.f", "T%H:%M:%S%.f", " %H:%M")
]


def tidy(cells: pl.Series) -> pl.Series:
    """Cells without outer spaces, and with one spelling of each accent."""
    return cells.str.strip_chars(SPACES).str.normalize("NFC")


def word_key(word: str) -> str:
    """What spellings of one word share, whatever their letter case, spacing and closing full stop."""
    key = " ".join(unicodedata.normalize("NFKC", word).casefold().split())
    return key.removesuffix(".") if key[:-1].isalpha() else key


def is_dressed(cells: pl.Series) -> bool:
    """Whether any cell has a sign, brackets or a closing minus. Most columns do not, and are spared the steps."""
    return cells.str.contains(f"{UNIT}|[％(]|[-－−–]$").any()


def bare_number(text: pl.Expr, dressed: bool = True) -> pl.Expr:
    """Text with ordinary digits, spaces and minus sign, and without brackets or a currency or percent sign."""
    plain = text.str.replace_many(_LOOKALIKES)
    for pattern, replacement in _UNDRESSING if dressed else ():
        plain = plain.str.replace(pattern, replacement)
    return plain


def kind_of(text: pl.Expr, dressed: bool = True) -> pl.Expr:
    """What tidy text spells: a "whole" number, one that needs the decimal mark "." or ",", one that reads
    differently under each ("1.234" or "1,234"), a "date", or a "word"."""
    number = bare_number(text, dressed)
    point, comma = (number.str.contains(pattern) for pattern in NUMBER.values())
    with_comma = pl.when(number.str.contains(",", literal=True)).then(pl.lit("1,234"))
    either = with_comma.when(number.str.contains(".", literal=True)).then(pl.lit("1.234")).otherwise(pl.lit("whole"))
    kind = pl.when(point & comma).then(either).when(point).then(pl.lit(".")).when(comma).then(pl.lit(","))
    return kind.when(text.str.contains(DATE)).then(pl.lit("date")).otherwise(pl.lit("word"))


def standard_number(cells: pl.Series, decimal: str) -> pl.Series:
    """Numbers written with this decimal mark, respelled as polars reads them."""
    thousands = "[, '’]" if decimal == "." else "[. '’]"
    number = bare_number(pl.first(), is_dressed(cells)).str.replace_all(thousands, "")
    return cells.to_frame().select(number.str.replace(",", ".", literal=True)).to_series()


def either_number(cells: pl.Series, decimal: str) -> pl.Series:
    """The cells that are numbers under this decimal mark or, failing that, the other. The rest are null."""
    numbers = cells.cast(pl.Float64, strict=False)
    if decimal != "." or numbers.count() < cells.count():
        bare = tidy(cells).to_frame().select(bare_number(pl.first(), is_dressed(cells))).to_series()
        for mark in sorted(NUMBER, key=lambda mark: mark == decimal):
            if (fits := bare.str.contains(NUMBER[mark])).any():
                numbers = standard_number(bare, mark).cast(pl.Float64, strict=False).zip_with(fits, numbers)
    return numbers.set(~numbers.is_finite().fill_null(True), None)


def spelled_number(cell: str, decimal: str) -> str | None:
    """One cell as `either_number` reads it, spelled for `float`."""
    if cell.isascii() and cell.isdigit():
        return cell
    cell = _bare(cell)
    for mark in (decimal, "," if decimal == "." else "."):
        if _NUMBER[mark].match(cell):
            return re.sub("[, '’]" if mark == "." else "[. '’]", "", cell).replace(",", ".")
    return None


def _bare(cell: str) -> str:
    if cell[:1].isalpha() or (cell.isascii() and cell[:1].isdigit() and cell[-1].isdigit()):
        return cell
    cell = cell.translate(_TRANSLATION)
    for pattern, replacement in _PYTHON_UNDRESSING:
        cell = pattern.sub(replacement, cell)
    return cell


def is_number(cell: str) -> bool:
    """Whether a cell is a number under either decimal mark."""
    return any(pattern.match(cell) for pattern in _NUMBER.values())


def is_quantity(cell: str) -> bool:
    """Whether a cell is a number, an amount, a date or a time."""
    return is_number(_bare(cell)) or (any(map(str.isdigit, cell[:40])) and bool(re.match(DATE, cell)))


def is_list_of_ticks(cell: str) -> bool:
    """Whether a cell lists codes in rising order, as survey tools write the boxes that were ticked."""
    return bool(re.fullmatch(TICKS, cell)) and all(int(a) < int(b) for a, b in pairwise(cell.split(",")))


def marks_in(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some cell proves, by being a number under that mark alone."""
    marks: set[str] = set()
    for cell in cells:
        # A cell without a mark that is still unproven can add nothing.
        if ("." in cell and "." not in marks) or ("," in cell and "," not in marks):
            number = _bare(cell.strip())
            fitting = [mark for mark, pattern in _NUMBER.items() if pattern.match(number)]
            marks.update(fitting if len(fitting) == 1 else ())
    return marks


def plain_numbers(cells: pl.Series, decimal: str | None) -> pl.Series | None:
    """The cells as numbers, if polars' own parser reads them all and cannot be wrong about the decimal mark."""
    first = cells.head(20)
    for dtype in (pl.Int64, pl.Float64) if decimal != "," else (pl.Int64,):
        if cells.count() and first.cast(dtype, strict=False).count() == first.count():
            numbers = cells.cast(dtype, strict=False)
            if numbers.count() == cells.count():
                return numbers if dtype == pl.Int64 or _has_point(cells.drop_nulls().head(200), decimal) else None
    return None


def _has_point(cells: pl.Series, decimal: str | None) -> bool:
    """Whether a cell has a decimal point. Whole numbers too long for an integer have none, and stay text."""
    return any("." in cell and (decimal == "." or marks_in([cell])) for cell in cells.to_list())
