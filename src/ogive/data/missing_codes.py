"""Codes that stand for a missing value: found, counted by reason and blanked."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from ogive.common.series_text import unnamed
from ogive.data.dataset import Metadata, missing_notes
from ogive.data.read_options import ReadOptions, is_among


class MissingCounts:
    """The cells made missing so far, by column and reason."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self.counts: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def blank(self, values: pl.Series, where: pl.Series, labels: Mapping[Any, str] | None = None) -> pl.Series:
        """Make the marked values missing. The reason is each one's code, with its label if it has one."""
        if not where.any():
            return values
        for code, count in unnamed(values).filter(where).value_counts().sort("cell").iter_rows():
            reason = f"{code:.15g}" if isinstance(code, float) else str(code).strip() or "empty"
            self.counts[values.name][f"{reason} ({labels[code]})" if labels and code in labels else reason] += count
        return values.zip_with(~where.fill_null(False), unnamed(values).clear(len(values)))

    def blank_declared(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Make the values that `missing=` names missing."""
        if not self._options.missing:
            return frame
        declared = ((values, self._options.missing_in(values.name)) for values in frame)
        return frame.with_columns(self.blank(values, is_among(values, codes)) for values, codes in declared if codes)

    def added_to(self, metadata: Metadata) -> Metadata:
        """The metadata with these counts, and a note on each column's."""
        counts = {column: dict(+reasons) for column, reasons in self.counts.items() if reasons.total()}
        if not counts:
            return metadata
        earlier = metadata.missing
        merged = {column: dict(Counter(earlier.get(column)) + Counter(counts[column])) for column in counts}
        return replace(metadata, missing={**earlier, **merged}, notes=(*metadata.notes, *missing_notes(counts)))
