"""Dask frames, and files read by the workers of a Dask cluster, as sources of parts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any

import polars as pl

from ogive.common.messages import option
from ogive.common.progress import measured
from ogive.common.series_text import unnamed
from ogive.compute import Source
from ogive.compute.dask_source import ClusterSource, Share
from ogive.compute.scheduler import check_installation, connect, current_client
from ogive.compute.spill import Spill, Stored
from ogive.compute.stream_source import StreamSource
from ogive.compute.threads import thread_count
from ogive.data import Dataset, FilePart, Metadata, Origin, open_data
from ogive.data.file_parts import conformed
from ogive.data.missing_codes import MissingCounts
from ogive.data.read_options import ReadOptions
from ogive.data.schemas import common_schema
from ogive.errors import DataError, OgiveError
from ogive.fitting.sample.partition import FramePart, Part, Partition, even_parts

# Each task costs the scheduler time, so beyond this many a task takes several parts, though never more than a few.
_MANY_TASKS, _MOST_PARTS = 256, 4


class DaskOrigin(Origin):
    """A Dask frame."""

    def __init__(self, frame: Any, reading: Mapping[str, Any]) -> None:
        if not hasattr(frame, "columns"):
            raise DataError(f"A Dask {type(frame).__name__} is not a table. Pass a Dask DataFrame.")
        like = open_data({str(name): [] for name in frame.columns}, **reading)
        super().__init__("the Dask frame", (), like.columns, like.options)
        self.dask_frame, self._reading = frame, reading

    def select(self, columns: Sequence[str]) -> Any:
        """A Dask frame of the columns, whose own names need not be text."""
        wanted = set(columns)
        return self.dask_frame[list(dict.fromkeys(name for name in self.dask_frame.columns if str(name) in wanted))]

    def _load(self, columns: list[str], verbatim: bool) -> Dataset:
        table = self.select([*columns, *filter(None, self.options.missing or ())]).compute()
        return open_data(table, **self._reading).load(columns, verbatim=verbatim)


@dataclass(frozen=True)
class _Shape:
    """What one partition of a Dask frame turned out to hold."""

    rows: int
    schema: pl.Schema
    faults: Mapping[str, str]
    missing: Mapping[str, Counter[str]]


_Numbered = tuple[int, pl.DataFrame]


def ogive_convert(columns: Sequence[str], options: ReadOptions, number: int, table: Any) -> Share:
    """A pandas partition as a numbered polars frame, with its shape as the report."""
    dataset, missing = open_data(table).load(columns), MissingCounts(options)
    # A column without values has whatever type pandas guessed, which says nothing about the whole.
    frame = pl.DataFrame(
        [
            pl.Series(each.name, [], pl.Null).clear(len(each)) if _is_blank(unnamed(each)) else each
            for each in dataset.frame
        ]
    )
    frame = missing.blank_declared(frame)
    return Share([(number, frame)], [_Shape(frame.height, frame.schema, dataset.metadata.faults, missing.counts)])


def _is_blank(values: pl.Series) -> bool:
    if values.dtype.is_float():
        return values.head(1).is_nan().all() and values.is_nan().all()
    return values.null_count() == len(values)


def _as_part(schema: pl.Schema, starts: Sequence[int], numbered: _Numbered) -> Part:
    number, frame = numbered
    if frame.height != starts[number + 1] - starts[number]:
        raise DataError(
            f"Partition {number} of the Dask frame changed when it was computed again. Save the frame as Parquet, and "
            "fit on that."
        )
    return FramePart(frame if frame.schema == schema else conformed(frame.lazy(), schema).collect(), starts[number])


def _failed(number: int, error: BaseException) -> DataError:
    return DataError(
        f"Partition {number} of the Dask frame cannot be computed. Correct its source, and try again. Dask said:",
        excerpt=f"{type(error).__name__}: {error}",
    )


def _on_cluster(shares: list[Any], client: Any) -> tuple[Source[_Numbered], list[_Shape]]:
    source: ClusterSource[_Numbered] = ClusterSource(client, client.compute(shares))
    return source, source.reports(_failed)


def _on_disk(shares: list[Any]) -> tuple[Source[_Numbered], list[_Shape]]:
    import dask

    found: dict[int, tuple[Stored, _Shape]] = {}

    def store(share: Share) -> None:
        found[share.items[0][0]] = spill.store(share.items[0]), share.reports[0]

    with Spill() as spill, measured(len(shares)) as move:
        # One graph, so that work which the partitions share, such as a join, is done once.
        tasks = [dask.delayed(store, pure=False)(share) for share in shares]
        after_task = [(None, None, None, lambda *_: move(len(found)), None)]
        try:
            dask.compute(*tasks, scheduler="threads", num_workers=thread_count(), callbacks=after_task)
        except OgiveError:
            raise
        except Exception:
            # Dask does not say which partition an error came from.
            for number in sorted(set(range(len(shares))) - set(found)):
                try:
                    shares[number].compute(scheduler="synchronous")
                except Exception as error:
                    raise _failed(number, error) from error
            raise
    stored, shapes = zip(*(found[number] for number in range(len(shares))))
    return StreamSource(stored, (Stored.load,)), list(shapes)


def _from_frame(origin: DaskOrigin, columns: Sequence[str], client: Any) -> Partition:
    import dask

    convert = dask.delayed(partial(ogive_convert, columns, origin.options), pure=False)
    shares = [convert(*numbered) for numbered in enumerate(origin.select(columns).to_delayed())]
    source, shapes = _on_disk(shares) if client is None else _on_cluster(shares, client)
    schema = common_schema([(f"partition {number}", each.schema) for number, each in enumerate(shapes)], columns)
    missing = MissingCounts(origin.options)
    for shape in shapes:
        for column, counts in shape.missing.items():
            missing.counts[column].update(counts)
    faults = {name: fault for shape in shapes[::-1] for name, fault in shape.faults.items()}
    parts = source.derive(partial(_as_part, schema, [0, *accumulate(shape.rows for shape in shapes)]))
    return Partition(parts, schema, missing.added_to(Metadata(origin.name, faults=faults)))


def _within_reach(part: FilePart) -> Part:
    """The part, once it is known that this worker sees its file."""
    if not part.file.path.exists():
        remedy = (
            "Data other than Parquet or Arrow is first copied to a temporary folder: set the environment variable "
            "TMPDIR to a folder that the workers share."
            if part.file.scratch
            else "Every worker needs the file at that path, for as long as the model is in use."
        )
        raise DataError(f"A Dask worker cannot find {part.file.path}.", remedy)
    return part


def distribute(origin: Origin, columns: Sequence[str], scheduler: str | None, part_bytes: int | None) -> Partition:
    """The columns as parts on a cluster. A Dask frame without a cluster is streamed here instead."""
    size = origin.size(columns)
    if size is None and not isinstance(origin, DaskOrigin):
        raise OgiveError(f"{option('scheduler')} is for a Dask frame, or for Parquet, Arrow or text files.")
    client = current_client() if scheduler is None else connect(scheduler)
    if client is not None:
        check_installation(client)
    if isinstance(origin, DaskOrigin):
        return _from_frame(origin, columns, client)
    even = even_parts(size or 0)
    split = origin.split(columns, min(even, part_bytes or even))
    if not split.parts:
        raise DataError(f"There are no usable rows: {origin.name} has no rows of data.")
    each = min(-(-len(split.parts) // _MANY_TASKS), _MOST_PARTS)
    shares = [Share(split.parts[start : start + each]) for start in range(0, len(split.parts), each)]
    return Partition(ClusterSource(client, shares, split, (_within_reach,)), split.schema, split.metadata)
