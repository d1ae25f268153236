"""Blocks of delimited text as frames: by polars where they are regular, and otherwise a checked row at a time."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice

import polars as pl

from ogive.common.messages import counted, option, quoted
from ogive.data.untyped.regular import is_regular
from ogive.data.untyped.text_rows import CsvError, Lines, reader
from ogive.errors import DataError


@dataclass
class BlockParser:
    """One pass over the rows below a header, which counts them as they go by."""

    source: str
    names: Sequence[str]
    separator: str
    # The option that leaves out the row at a position in the body.
    skip_option: Callable[[int], str]
    with_empty_rows: bool
    cases: int = 0
    empty_rows: int = 0

    def frames(
        self, blocks: Iterator[bytes], columns: Sequence[str], types: Mapping[str, pl.DataType]
    ) -> Iterator[pl.DataFrame]:
        """The columns in each block: as text, or in `types` where they fit."""
        positions = {name: position for position, name in enumerate(self.names)}
        wanted = sorted(columns, key=positions.__getitem__)
        indices = [positions[column] for column in wanted]
        parsed = _in_threads(partial(self._parse_regular, indices=indices, types=types), blocks)
        later = (block for block, _ in parsed)
        for block, frame in parsed:
            if frame is None or self._has_empty_row(block, frame):
                rows = (row for row in self._records(block, later) if row or self.with_empty_rows)
                cells = [[row[index] or None for index in indices] if row else [None] * len(indices) for row in rows]
                frame = pl.DataFrame(cells, dict.fromkeys(wanted, pl.String), orient="row")
            else:
                self.cases += frame.height
            if frame.height:
                yield frame

    def _parse_regular(self, block: bytes, indices: list[int], types: Mapping[str, pl.DataType]) -> pl.DataFrame | None:
        """The block as polars reads it, or None if it is not regular."""
        if self.separator == " " and b"  " in block:
            return None
        width = len(self.names)
        # polars would take a block that starts with "x^" for zlib data; a line in front prevents that.
        guard = b"\n" if block.startswith(b"x") else b""
        for attempt in (types, {}) if types else ({},):
            try:
                frame = pl.read_csv(
                    guard + block,
                    skip_lines=len(guard),
                    has_header=False,
                    separator=self.separator,
                    schema={name: attempt.get(name, pl.String()) for name in self.names},
                    columns=sorted({*indices, width - 1}),
                    infer_schema_length=1,
                )
            except pl.exceptions.PolarsError:
                continue
            regular = is_regular(block, self.separator, width, frame.to_series(-1))
            return (frame if width - 1 in indices else frame[:, :-1]) if regular else None
        return None

    def _has_empty_row(self, block: bytes, frame: pl.DataFrame) -> bool:
        columns = frame.get_columns()
        if any(cells.dtype != pl.String and not cells.has_nulls() for cells in columns):
            return False
        first = columns[0]
        if first.dtype == pl.String and not first.has_nulls() and str(first.min()) > " ~":
            return False
        blank = rb'[ \t"%s]*\r?\n' % re.escape(self.separator).encode()
        return bool(re.match(blank, block) or re.search(b"\n" + blank, block))

    def _records(self, block: bytes, later: Iterator[bytes]) -> Iterator[list[str]]:
        """The rows of an irregular block, checked one by one. An empty row has no cells."""
        lines, width = Lines(block, later), len(self.names)
        try:
            for cells in reader(lines, self.separator):
                if len(lines.of_row) > 1:
                    # A stray quote would swallow the rows up to the next one, so line breaks need proper quoting.
                    list(reader(lines.of_row, self.separator, strict=True))
                if not "".join(cells).strip():
                    self.empty_rows += 1
                    yield []
                elif len(cells) < width or "".join(cells[width:]).strip():
                    raise self._ragged(len(cells), lines.of_row[0])
                else:
                    self.cases += 1
                    yield cells
                lines.of_row.clear()
        except CsvError:
            raise DataError(
                f"Row {self.cases + 1} of {self.source} opens a quote that is not closed: "
                f"{lines.of_row[0].strip()[:60]}. Close or remove the quote, or copy the file again if it was cut "
                "short."
            ) from None

    def _ragged(self, cells: int, line: str) -> DataError:
        remedy = (
            "Fill in the row, or copy the file again if it was cut short"
            if cells < len(self.names)
            else f"Put double quotes around any cell that holds {quoted(self.separator)}"
        )
        skip = self.skip_option(self.cases + self.empty_rows)
        return DataError(
            f"Row {self.cases + 1} of {self.source} has {counted(cells, 'cell')} where the header has "
            f"{len(self.names)}: {line.strip()[:60]}. {remedy}. If the row is no case, leave it out with {skip}. "
            f"If the separator is not {self.separator!r}, set {option('separator')}."
        )


def _in_threads(
    parse: Callable[[bytes], pl.DataFrame | None], blocks: Iterator[bytes]
) -> Iterator[tuple[bytes, pl.DataFrame | None]]:
    """Each block with its frame, in order. The first goes alone: it shows which columns are plain numbers."""
    for block in islice(blocks, 1):
        yield block, parse(block)
    threads = min(pl.thread_pool_size() + 1, 4)
    with ThreadPoolExecutor(threads) as pool:
        started = ((block, pool.submit(parse, block)) for block in blocks)
        running = deque(islice(started, threads))
        while running:
            block, frame = running.popleft()
            yield block, frame.result()
            running.extend(islice(started, 1))
