"""A column of cells while its type is being decided, and the rule that comes of that."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from ogive.common.messages import option, quoted, row_list
from ogive.data.read_options import ReadOptions, is_among
from ogive.data.untyped import spelling
from ogive.data.untyped.cell_counts import CellCounts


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


class FaultError(Exception):
    """The column has no one reading. It stops only the analyses that use the column."""


@dataclass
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
    options: ReadOptions
    notes: list[str] = field(default_factory=list)

    def __iter__(self) -> Iterator[pl.Series]:
        return (cells for _, _, cells in self.blocks())

    @property
    def title(self) -> str:
        """How a fault names the column."""
        return f"Column {quoted(self.name)} in {self.source}"

    @cached_property
    def kept(self) -> set[str]:
        """The text that the user declared to be values."""
        return set(self.options.kept_in(self.name))

    @cached_property
    def counts(self) -> CellCounts:
        """What all the cells hold."""
        counts = CellCounts(self.name, self.options)
        for cells in self:
            counts.add(cells)
        return counts

    def need_text(self) -> None:
        """Stop the decision if some block was parsed as numbers, and so has lost its spelling."""
        if any(cells.dtype != pl.String for cells in self):
            raise NeedsTextError

    def text(self, cells: pl.Series, kept: frozenset[str] = frozenset()) -> pl.Series:
        """The cells trimmed, with missing text made null."""
        if self.counts.declared:
            cells = cells.set(is_among(cells, self.counts.declared), None)
        if self.counts.untidy:
            cells = spelling.tidy(cells)
        found = [token for token in self.counts.tokens - kept if self.counts.missing[token or "empty"]]
        return cells.set(cells.is_in(found), None) if found else cells

    def where(self, condition: pl.Expr) -> str:
        """The first rows whose cell meets the condition, and what they hold."""
        self.need_text()
        rows: list[int] = []
        found: list[str] = []
        place, total = "", 0
        for file, before, cells in self.blocks():
            frame = self.text(cells).to_frame("cell").with_row_index(offset=before + 1)
            hits = frame.filter(pl.col("cell").is_not_null() & condition)
            total += hits.height
            if hits.height and place in ("", file):
                place = file
                rows += hits["index"].head(5 - len(rows)).to_list()
                found += hits["cell"].head(5 - len(found)).to_list()
        examples = ", ".join(quoted(cell[:40]) for cell in list(dict.fromkeys(found))[:3])
        file = "" if place == self.source else f" of {place}"
        return f"{row_list(rows)}{file} ({examples})" + (
            f" and {total - len(rows):,} more" if total > len(rows) else ""
        )

    def keep_option(self, words: list[str]) -> str:
        """The option that reads the column as categories."""
        return option("keep", {self.name: words})

    def where_kind(self, *kinds: str) -> str:
        """The first rows with cells of these kinds, as `spelling.kind_of` names them."""
        return self.where(spelling.kind_of(pl.col("cell")).is_in(kinds))
