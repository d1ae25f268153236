"""A table too large for memory, as pieces that can be read again and again."""

import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from typing import Self

import polars as pl

from ogive.data.dataset import Metadata
from ogive.data.file_types import reading
from ogive.errors import DataError

VALUE_BYTES = 8


class TemporaryStore:
    """Files that are removed on leaving a block by an exception, when nothing refers to them, and at exit."""

    def __init__(self, remove: Callable[[], None]) -> None:
        self.remove = weakref.finalize(self, remove)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is not None:
            self.remove()


class Scratch(TemporaryStore):
    """A temporary folder, for files that are read by name."""

    def __init__(self) -> None:
        with writing_temporary():
            self.folder = Path(tempfile.mkdtemp(prefix="ogive-"))
        super().__init__(partial(shutil.rmtree, self.folder, ignore_errors=True))
        self._numbers = count()

    def __reduce__(self) -> tuple[type, tuple[str]]:
        # A copy in another process must not own the folder.
        return str, (str(self.folder),)

    @contextmanager
    def new_file(self) -> Iterator[Path]:
        """A fresh path to write to."""
        with writing_temporary():
            yield self.folder / str(next(self._numbers))

    def save(self, frame: pl.DataFrame) -> Path:
        """Write a frame to a fresh Arrow file."""
        with self.new_file() as path:
            frame.write_ipc(path, compression="uncompressed")
        return path


@contextmanager
def writing_temporary() -> Iterator[None]:
    """Explain a failure to write a temporary file."""
    try:
        yield
    except (OSError, pl.exceptions.ComputeError) as error:
        raise DataError(
            f"Cannot write a temporary copy of the data in {tempfile.gettempdir()}: {error}. If the disk is full, "
            "free some space, or set the environment variable TMPDIR to a folder on a larger disk."
        ) from error


@dataclass(frozen=True)
class StoredFile:
    """A Parquet or Arrow file as it was when first seen."""

    path: Path
    name: str
    format: str
    stamp: tuple[int, int]
    scratch: Scratch | None = field(default=None, compare=False, repr=False)

    @classmethod
    def at(cls, path: Path, name: str, format: str, scratch: Scratch | None = None) -> "StoredFile":
        """Note the file's size and time of change."""
        return cls(path.absolute(), name, format, _stamp(path), scratch)

    @contextmanager
    def scan(self) -> Iterator[pl.LazyFrame]:
        """Query the file, with an error that names it if it is damaged or has changed."""
        scan = pl.scan_parquet if self.format == "Parquet" else pl.scan_ipc
        with reading(self.name, self.format):
            try:
                yield scan(self.path, glob=False, hive_partitioning=False)
            finally:
                # Checked afterwards, so that a change during the read is caught too.
                if _stamp(self.path) != self.stamp:
                    raise DataError(f"{self.path} changed or was removed while it was in use. Run the analysis again.")


def _stamp(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except FileNotFoundError:
        return -1, -1
    return status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class FilePart:
    """Consecutive rows of one file."""

    file: StoredFile
    schema: pl.Schema
    # The position of the first row in the file, and in the whole data.
    offset: int
    first_row: int
    rows: int

    def load(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        """Read the rows, in the types of the whole data."""
        types = self.schema if columns is None else {column: self.schema[column] for column in columns}
        with self.file.scan() as scan:
            return conformed(scan.slice(self.offset, self.rows), types).collect()


@dataclass(frozen=True)
class FileParts:
    """A table in pieces of one schema, with the metadata of the whole."""

    metadata: Metadata
    schema: pl.Schema
    parts: Sequence[FilePart]

    @property
    def rows(self) -> int:
        """The number of rows in all parts."""
        return sum(part.rows for part in self.parts)


def conformed(frame: pl.LazyFrame, types: dict[str, pl.DataType]) -> pl.LazyFrame:
    """The named columns in the given types. Names are taken literally, never as patterns."""
    positions = {name: position for position, name in enumerate(frame.collect_schema())}
    return frame.select(pl.nth(positions[name]).cast(dtype) for name, dtype in types.items())


def rows_per_part(columns: int, part_bytes: int) -> int:
    """How many rows of this width fill a part."""
    return max(1, int(part_bytes) // (VALUE_BYTES * max(1, columns)))


def spool(frames: Iterable[pl.DataFrame], schema: pl.Schema, part_bytes: int) -> list[FilePart]:
    """Write frames to temporary files of one part each."""
    parts: list[FilePart] = []
    first_row = 0
    with Scratch() as scratch:
        for frame in _regrouped(frames, rows_per_part(len(schema), part_bytes)):
            file = StoredFile.at(scratch.save(frame.rechunk()), "a temporary copy of the data", "Arrow", scratch)
            parts.append(FilePart(file, schema, 0, first_row, frame.height))
            first_row += frame.height
    return parts


def _regrouped(frames: Iterable[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    held = pl.DataFrame()
    for frame in frames:
        held = held.vstack(frame) if held.height else frame
        while held.height >= rows:
            yield held.head(rows)
            held = held.slice(rows)
    if held.height:
        yield held
