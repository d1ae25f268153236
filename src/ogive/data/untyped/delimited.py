"""CSV, TSV and other delimited text, as blocks of cells."""

import _csv
import csv
import io
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path

import polars as pl

from ogive.common.messages import counted, option, quoted
from ogive.data.dataset import Note
from ogive.data.file_types import reading
from ogive.data.origin import check_width
from ogive.data.read_options import SEPARATORS, ReadOptions, skip_option
from ogive.data.untyped import headers
from ogive.data.untyped.cell_tables import CellTable
from ogive.data.untyped.foot import TAIL_ROWS, Body, Foot, find_foot
from ogive.data.untyped.regular import is_regular
from ogive.data.untyped.spelling import TICKS, marks_in
from ogive.data.untyped.text_lines import LONGEST_LINE, TextStream
from ogive.errors import DataError

_HEAD_BYTES_A_LINE = 1 << 14
_TAIL_BYTES = 1 << 20

# The module's own limit of 128 KB a cell is one for the whole process, so it is only ever raised.
csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))


@dataclass
class _Count:
    """The rows of the body that one pass has gone by."""

    cases: int = 0
    empty: int = 0


class TextFile(CellTable):
    """A delimited file whose separator and header have been found."""

    def __init__(self, path: Path, name: str, options: ReadOptions) -> None:
        options.allow("a text file", "separator", "decimal", "encoding", "keep", "case", "header", "skip")
        self.name, self._options = name, options
        self._stream = TextStream(path, name, options.encoding)
        lines = self._first_lines(headers.head_length(options))
        declared = re.fullmatch(r'"?sep=([\t -~])"?\s*', lines[0]) if lines else None
        if declared:
            lines[0] = "\n"
        spaced = path.suffix.lower() not in (".csv", ".tsv")
        start = min(options.header or [headers.first_row(options)]) - 1
        self.separator = options.separator or (declared[1] if declared else _separator(lines[start:], spaced))
        rows, line_counts = _rows(lines, self.separator)
        check_width(name, max(map(len, rows), default=1) or 1)
        head = headers.find_head(rows, name, options)
        self._skipped = sorted(number for number in options.skip or () if number > head.rows)
        self._sample = [row for number, row in enumerate(rows, 1) if number not in (options.skip or ())]
        del self._sample[: head.rows - len(options.skip or ()) + len(self._skipped)]
        self._head_lines = line_counts[head.rows - 1]
        if self._has_row_names(head.titles, lines[self._head_lines :]):
            head = replace(head, titles=["", *head.titles], labels=[])
        self._head, self._names, self.labels = head, head.names, head.labels_by_name
        self._foot, self._empty_rows = Foot(), 0
        unnamed = [each for each, title in zip(self._names, head.titles) if not title]
        empty = set(unnamed) - self._filled(unnamed)
        self.columns = [each for each in self._names if each not in empty]

    @property
    def notes(self) -> list[Note]:
        empty = headers.empty_rows_notes(self._empty_rows, self.name)
        return [*self._stream.notes, *self._head.notes, *empty, *self._foot.notes]

    def usual_mark(self, kind: str) -> str | None:
        """The decimal mark of the first rows. Without any, a comma-separated file's 1.234 has a decimal point."""
        if kind == "1,2":
            marks = self._marks | ({","} if self.separator == ";" else set())
            return "." if "." in marks else next(iter(marks), None)
        if len(self._marks) == 1:
            return next(iter(self._marks))
        return "." if kind == "1.234" and self.separator in ", " else None

    @cached_property
    def _marks(self) -> set[str]:
        cells = set(chain.from_iterable(self._sample))
        # Semicolons go with decimal commas. Without them, "1,2" may as well be two ticked boxes.
        ticks = {cell for cell in cells if "," in cell and re.fullmatch(TICKS, cell)} if self.separator != ";" else ()
        return marks_in(cells.difference(ticks))

    def rows(self) -> int:
        """An estimate of the number of rows, from the first blocks."""
        lines = sum(block.count(b"\n") for block in islice(self._stream, 2 if self._stream.gzipped else 1))
        return round(lines / self._stream.progress)

    def blocks(self, columns: Sequence[str], types: MutableMapping[str, pl.DataType]) -> Iterator[pl.DataFrame]:
        """The cells as text, or in `types` where they fit. The caller may change `types` between blocks."""
        count = _Count()
        yield from self._frames(self._body(self._without_foot), columns, types, count)
        self._empty_rows, self.garbled, self.bom = count.empty, self._stream.garbled, self._stream.bom

    def _frames(
        self,
        blocks: Iterator[bytes],
        columns: Sequence[str],
        types: Mapping[str, pl.DataType],
        count: _Count,
        with_empty_rows: bool = False,
    ) -> Iterator[pl.DataFrame]:
        positions = {name: position for position, name in enumerate(self._names)}
        wanted = sorted(columns, key=positions.__getitem__)
        indices = [positions[column] for column in wanted]
        parsed = _in_threads(partial(self._parse_regular, indices=indices, types=types), blocks)
        later = (block for block, _ in parsed)
        for block, frame in parsed:
            if frame is None or self._has_empty_row(block, frame):
                rows = (row for row in self._records(block, later, count) if row or with_empty_rows)
                cells = [[row[index] or None for index in indices] if row else [None] * len(indices) for row in rows]
                frame = pl.DataFrame(cells, dict.fromkeys(wanted, pl.String), orient="row")
            else:
                count.cases += frame.height
            if frame.height:
                yield frame

    def _first_lines(self, lines: int) -> list[str]:
        head = b""
        for block in self._stream:
            head += block
            if head.count(b"\n") >= lines or len(head) > lines * _HEAD_BYTES_A_LINE:
                break
        if 10 * head.count(b"\0", 0, 4096) > len(head[:4096]):
            raise self._stream.not_text("does not hold text")
        return [line.decode() for line in islice(io.BytesIO(head), lines)]

    def _has_row_names(self, header: Sequence[str], lines: Sequence[str]) -> bool:
        """R's `write.table` starts each row with a quoted name, for which the header has no cell."""
        rows = [row for row in self._sample if row]
        longer = all(len(row) == len(header) + 1 for row in rows) and any(row[-1] for row in rows)
        return longer and lines[0].startswith('"') and len({row[0] for row in rows}) == len(rows)

    def _filled(self, columns: Sequence[str]) -> set[str]:
        """Those of the columns that hold anything, however far down."""
        filled: set[str] = set()
        for frame in self.blocks(columns, {}) if columns else ():
            filled.update(cells.name for cells in frame if (cells.str.strip_chars() != "").any())
            if len(filled) == len(columns):
                break
        return filled

    def _body(self, shortened: Callable[[bytes], bytes]) -> Iterator[bytes]:
        """The blocks below the header, of which the last holds the whole tail and is given as shortened."""
        held: list[bytes] = []
        for block in self._without_skipped(self._below_head()):
            held.append(block)
            while _hold_tail(held[1:], self.separator):
                yield held.pop(0)
        if last := shortened(b"".join(held)):
            yield last

    def _below_head(self) -> Iterator[bytes]:
        skip = self._head_lines
        for block in self._stream:
            if skip:
                *skipped, block = block.split(b"\n", skip)
                skip -= len(skipped)
            if block:
                yield block

    def _without_skipped(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """The blocks without the rows that `skip=` names. Rows are counted only as far as the last of those."""
        if self._skipped:
            lines, skipped = _Lines(b"", blocks), set(self._skipped)
            reader = _reader(lines.running_on(), self.separator)
            kept: list[str] = []
            for number in range(self._head.rows + 1, self._skipped[-1] + 1):
                with reading(self.name, "text", csv.Error):
                    if next(reader, None) is None:
                        raise headers.no_such_row(self._skipped[-1], number - 1, self.name)
                if number not in skipped:
                    kept += lines.of_row
                lines.of_row.clear()
                if kept and not lines.pending:
                    yield "".join(kept).encode()
                    kept = []
            yield "".join(kept).encode() + b"".join(reversed(lines.pending))
        yield from blocks

    def _row_number(self, position: int) -> int:
        """The file's number for the row at a position in the body."""
        number = self._head.rows + 1 + position
        for skipped in self._skipped:
            if skipped <= number:
                number += 1
        return number

    def _without_foot(self, block: bytes) -> bytes:
        start, lines = _tail(block, self.separator)
        rows, line_counts = _rows([line.decode() for line in lines], self.separator)

        def above(width: int) -> Iterator[pl.DataFrame]:
            blocks = self._body(lambda last: last[:start])
            return self._frames(blocks, self._names[:width], {}, _Count(), with_empty_rows=True)

        body = Body(
            source=self.name,
            width=len(self._names),
            decimal=self._options.decimal or self.usual_mark("1,234") or ".",
            first=next(filter(any, self._sample), []),
            tail=rows,
            above=above,
            row_number=self._row_number,
        )
        self._foot = find_foot(body, self._options)
        if self._foot.rows:
            kept_lines = [0, *line_counts][len(rows) - self._foot.rows]
            return block[: start + sum(map(len, lines[:kept_lines]))]
        # Bare line ends at the end of a file are no rows.
        return block.rstrip(b"\r\n") + b"\n" if block.endswith((b"\n\n", b"\n\r\n")) else block

    def _parse_regular(self, block: bytes, indices: list[int], types: Mapping[str, pl.DataType]) -> pl.DataFrame | None:
        """The block as polars reads it, or None if it is not regular."""
        if self.separator == " " and b"  " in block:
            return None
        width = len(self._names)
        # polars would take a block that starts with "x^" for zlib data; a line in front prevents that.
        guard = block.startswith(b"x")
        for attempt in (types, {}) if types else ({},):
            try:
                frame = pl.read_csv(
                    b"\n" + block if guard else block,
                    skip_lines=int(guard),
                    has_header=False,
                    separator=self.separator,
                    schema={name: attempt.get(name, pl.String()) for name in self._names},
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

    def _records(self, block: bytes, later: Iterator[bytes], count: _Count) -> Iterator[list[str]]:
        """The rows of an irregular block, checked one by one. An empty row has no cells."""
        lines, width = _Lines(block, later), len(self._names)
        try:
            for cells in _reader(lines, self.separator):
                if len(lines.of_row) > 1:
                    # A stray quote would swallow the rows up to the next one, so line breaks need proper quoting.
                    list(_reader(lines.of_row, self.separator, strict=True))
                if not "".join(cells).strip():
                    count.empty += 1
                    yield []
                elif len(cells) < width or "".join(cells[width:]).strip():
                    raise self._ragged(count, len(cells), lines.of_row[0])
                else:
                    count.cases += 1
                    yield cells
                lines.of_row.clear()
        except csv.Error:
            raise DataError(
                f"Row {count.cases + 1} of {self.name} opens a quote that is not closed: "
                f"{lines.of_row[0].strip()[:60]}. Close or remove the quote, or copy the file again if it was cut "
                "short."
            ) from None

    def _ragged(self, count: _Count, cells: int, line: str) -> DataError:
        remedy = (
            "Fill in the row, or copy the file again if it was cut short"
            if cells < len(self._names)
            else f"Put double quotes around any cell that holds {quoted(self.separator)}"
        )
        skip = skip_option([self._row_number(count.cases + count.empty)], self._options)
        return DataError(
            f"Row {count.cases + 1} of {self.name} has {counted(cells, 'cell')} where the header has "
            f"{len(self._names)}: {line.strip()[:60]}. {remedy}. If the row is no case, leave it out with {skip}. "
            f"If the separator is not {self.separator!r}, set {option('separator')}."
        )


class _Lines:
    """The lines of a block, for the csv module. A quoted cell may run on into later blocks."""

    def __init__(self, block: bytes, later: Iterator[bytes]) -> None:
        self.pending = list(io.BytesIO(block))[::-1]
        # The lines given since the caller last cleared this, which it does after each row.
        self.of_row: list[str] = []
        self._later = later

    def __iter__(self) -> Iterator[str]:
        while self.pending or self.of_row:
            if not self.pending and not self._refill():
                raise csv.Error("a quote is not closed")
            self.of_row.append(self.pending.pop().decode())
            yield self.of_row[-1]

    def running_on(self) -> Iterator[str]:
        """The lines of all the blocks."""
        while self._refill():
            yield from self

    def _refill(self) -> bool:
        self.pending.extend(list(io.BytesIO(next(self._later, b"")))[::-1])
        return bool(self.pending)


def _hold_tail(blocks: Sequence[bytes], separator: str) -> bool:
    """Whether the tail would lie within these blocks if they were the last. Empty rows may follow it in any number."""
    size = sum(map(len, blocks))
    if size < LONGEST_LINE and not (blocks and blocks[-1][-64:].strip(b"\r\n " + separator.encode())):
        return False
    return size > _TAIL_BYTES or sum(block.count(b"\n") for block in blocks) > TAIL_ROWS


def _tail(block: bytes, separator: str) -> tuple[int, list[bytes]]:
    """Where the last rows start, and their lines up to the last that is not empty."""
    filled = len(block.rstrip(b"\r\n " + separator.encode()))
    end = block.find(b"\n", filled) + 1
    start, quotes = end, 0
    starts: list[int] = []
    while start and len(starts) < TAIL_ROWS and end - start < _TAIL_BYTES:
        start, line_end = block.rfind(b"\n", 0, start - 1) + 1, start
        quotes += block.count(b'"', start, line_end)
        # With an odd number of quotes after it, a line starts inside a cell.
        if quotes % 2 == 0:
            starts.append(start)
    start = starts[-1] if starts else end
    return start, list(io.BytesIO(block[start:end]))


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


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> "_csv.Reader":
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _rows(lines: Sequence[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The rows in the lines, and the number of lines used up to the end of each."""
    rows, line_counts = [], []
    reader = _reader(lines, separator)
    try:
        for row in reader:
            rows.append(row)
            line_counts.append(reader.line_num)
    except csv.Error:
        pass  # Reading the body meets the same fault, and names its row.
    return rows, line_counts


def _separator(lines: Sequence[str], may_be_space: bool) -> str:
    """The separator that gives most rows one width. On a tie the comma loses, since it may be a decimal mark."""
    text = "".join(lines)
    present = [each for each in SEPARATORS.values() if each in text and (each != " " or may_be_space)]
    best, best_share = ",", 0.0
    for separator in present:
        lengths = [len(row) for row in _rows(lines, separator)[0] if row]
        widths = Counter(lengths)
        width, rows = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
        # Spaces are everywhere, so they count only when nothing else does and they fit every row.
        plausible = width > 1 and (
            separator != " " or (not best_share and set(lengths[1:]) == {width} and lengths[0] > 1)
        )
        if plausible and (share := rows / widths.total()) > best_share:
            best, best_share = separator, share
    return best
