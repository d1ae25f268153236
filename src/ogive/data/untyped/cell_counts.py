"""What the cells of one column hold, counted a block at a time in bounded memory."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import polars as pl

from ogive.data.read_options import ReadOptions, as_code, as_span, is_among
from ogive.data.untyped import spelling

# A column with more spellings than this holds identifiers or free text, which are never merged.
MOST_SPELLINGS = 20_000
# A column with more numbers than this holds measurements, not codes.
MOST_CODES = 12


class CellCounts:
    """The counts from which a column's type is decided."""

    def __init__(self, column: str, options: ReadOptions) -> None:
        self._decimal = options.decimal
        self.declared = options.missing_in(column)
        # Numeric codes are passed over here, and counted when they are made missing.
        self.codes = [token for token in self.declared if as_span(token) is not None]
        words = set(self.declared).difference(self.codes)
        self.tokens = spelling.MISSING_TEXT | words if words else spelling.MISSING_TEXT
        # Cells by `spelling.kind_of`. Plain numbers count as "whole" or "." a block at a time.
        self.kinds: Counter[str] = Counter()
        self.missing: Counter[str] = Counter()
        # Numbers by their currency or percent sign.
        self.units: Counter[str] = Counter()
        # These two stop growing just past their limits.
        self.words: Counter[str] = Counter()
        self.numbers: set[float | str] = set()
        # Whether some text needs trimming, some number needs respelling, or some whole number needs over 18 digits.
        self.untidy = self.respelled = self.long = False
        # Whether some number without a decimal mark, such as 1e-05, may still have a fraction.
        self.exponent = False
        # Numbers in brackets, which are negative amounts or else codes such as (1).
        self.bracketed = 0

    def add(self, cells: pl.Series) -> None:
        """Count a block of the column: text, or numbers that were plain."""
        self.missing["empty"] += cells.null_count()
        if cells.dtype != pl.String:
            self._add_numbers(cells)
            return
        cells = cells.drop_nulls().alias("cell")
        if self.codes:
            cells = cells.filter(~is_among(cells, self.codes))
        # Setting plain numbers aside only saves time: the patterns would class them too.
        if cells.gather_every(len(cells) // 100 + 1).cast(pl.Float64, strict=False).count():
            plain = cells.cast(pl.Float64, strict=False).is_finite().fill_null(False)
            if (numbers := spelling.plain_numbers(cells.filter(plain), self._decimal)) is not None:
                self._add_numbers(numbers)
                self._add_distinct(numbers)
                cells = cells.filter(~plain)
        # Grouping uses every core, but is slow to start.
        tally = cells.to_frame().group_by("cell").len("count") if len(cells) > 50_000 else cells.value_counts()
        if len(tally) <= 50:
            # Most blocks end here: nothing in them but known words and missing text needs no pattern matched.
            counts = dict(tally.iter_rows())
            if all(cell in self.tokens or cell in self.words or (cell.isascii() and cell.isalpha()) for cell in counts):
                self._add_words(counts.items())
                return
        self._add_spellings(tally)

    def _add_numbers(self, numbers: pl.Series) -> None:
        # A sum is much the quickest way to see that there is no NaN.
        if math.isnan(numbers.sum()):
            self.missing["NaN"] += int(numbers.is_nan().sum())
            numbers = numbers.drop_nans()
        if self.codes:
            numbers = numbers.filter(~is_among(numbers, self.codes))
        self.kinds["whole" if numbers.dtype == pl.Int64 else "."] += numbers.count()

    def _add_distinct(self, numbers: pl.Series) -> None:
        # The first rows usually show that there are many, which saves hashing the rest.
        for some in (numbers.head(100), numbers):
            if len(self.numbers) <= MOST_CODES:
                distinct = some.unique().head(4 * MOST_CODES).to_list()
                self.numbers.update(cell if (code := as_code(cell)) is None else code for cell in distinct)

    def _add_words(self, counts: Iterable[tuple[str, int]]) -> None:
        for word, count in counts:
            if word in self.tokens:
                self.missing[word or "empty"] += count
            else:
                self.kinds["word"] += count
                self.words[word] += count

    def _add_spellings(self, tally: pl.DataFrame) -> None:
        text = spelling.tidy(tally["cell"])
        self.untidy |= not text.equals(tally["cell"])
        if_missing = pl.when(pl.col("cell").is_in(list(self.tokens))).then(pl.lit("missing"))
        kind = if_missing.otherwise(spelling.kind_of(pl.col("cell"), spelling.is_dressed(text)))
        tally = tally.with_columns(text).with_columns(kind=kind)
        for (name,), group in tally.partition_by("kind", as_dict=True).items():
            cells, counts = group["cell"], group["count"]
            if name == "date":
                self.kinds[name] += int(counts.sum())
            elif name in ("missing", "word"):
                # Twice the limit, since spellings that differ in outer spaces are one word.
                listed = 0 if name == "word" and len(self.words) > MOST_SPELLINGS else 2 * MOST_SPELLINGS
                self._add_words(group.head(listed).select("cell", "count").iter_rows())
                self.kinds["word"] += int(counts.slice(listed).sum())
            else:
                self.respelled = True
                self._add_spelled_numbers(name, group.filter(~is_among(cells, self.codes)))

    def _add_spelled_numbers(self, kind: str, tally: pl.DataFrame) -> None:
        cells = tally["cell"]
        self.kinds[kind] += int(tally["count"].sum())
        self._add_distinct(cells)
        self.long |= kind == "whole" and cells.str.contains("([0-9][^0-9]?){19}").any()
        self.exponent |= cells.str.contains("[eE]").any()
        self.bracketed += int(tally["count"].filter(cells.str.ends_with(")")).sum())
        unit = cells.str.extract(f"({spelling.UNIT}|％)").replace("％", "%")
        units = tally.group_by(unit).agg(pl.col("count").sum()).drop_nulls()
        self.units.update(dict(units.iter_rows()))

    def count(self, kinds: Sequence[str] = ("whole", ".", ",", "1.234", "1,234")) -> int:
        """The number of cells of these kinds; by default, of numbers."""
        return sum(self.kinds[kind] for kind in kinds)
