"""Items put away in temporary files that have no name, so that the system removes them however the process ends."""

import io
import mmap
import pickle
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from queue import SimpleQueue
from typing import IO, Any, NoReturn

import numpy as np

from ogive.common.arrays import Array, Floats, Mask
from ogive.compute.threads import thread_count
from ogive.data.file_parts import TemporaryStore, writing_temporary
from ogive.errors import UnsupportedError

# The system lets one thread at a time write to a file, and allows a process few open files.
_MOST_FILES = 4
# So many numbers of a row show whether it is worth trying a narrower type.
_PROBE = 16


class Spill(TemporaryStore):
    """A few open files, to which items are appended."""

    def __init__(self) -> None:
        self._files: list[IO[bytes]] = []
        self._idle: SimpleQueue[IO[bytes]] = SimpleQueue()
        super().__init__(partial(_close, self._files))
        with writing_temporary():
            for _ in range(min(thread_count(), _MOST_FILES)):
                self._files.append(tempfile.TemporaryFile(prefix="ogive-"))  # noqa: SIM115
                self._idle.put(self._files[-1])

    def __reduce__(self) -> NoReturn:
        raise UnsupportedError("A model of streamed data cannot be pickled or copied. Use its save() method.")

    def store(self, item: object) -> "Stored":
        """Write an item. Several threads may do so at once."""
        header, arrays = io.BytesIO(), list[pickle.PickleBuffer]()
        _NarrowingPickler(header, protocol=5, buffer_callback=arrays.append).dump(item)
        pieces = [header.getbuffer(), *(each.raw() for each in arrays)]
        file = self._idle.get()
        try:
            with writing_temporary():
                start = file.tell()
                file.writelines(pieces)
                file.flush()
        finally:
            self._idle.put(file)
        return Stored(self, file, tuple(accumulate(map(len, pieces), initial=start)))


def _close(files: list[IO[bytes]]) -> None:
    for file in files:
        # On a full disk, closing tries once more to write what is left.
        with suppress(OSError):
            file.close()


@dataclass(frozen=True)
class Stored:
    """Where an item lies: its header and then its arrays, each from one of the `edges` to the next."""

    spill: Spill
    file: IO[bytes]
    edges: tuple[int, ...]

    def load(self) -> Any:
        """Read the item back."""
        # Through a map, threads share no file position; and NumPy copies without holding the interpreter's lock.
        start = self.edges[0] - self.edges[0] % mmap.ALLOCATIONGRANULARITY
        mapped = mmap.mmap(self.file.fileno(), self.edges[-1] - start, access=mmap.ACCESS_READ, offset=start)
        whole = np.frombuffer(mapped, np.uint8)
        header, *arrays = (whole[low - start : high - start].copy() for low, high in zip(self.edges, self.edges[1:]))
        return pickle.loads(header.data, buffers=arrays)


class _NarrowingPickler(pickle.Pickler):
    """Stores the rows of a matrix in one or four bytes a number, where that changes none of them.

    Every pass reads these files. With 14 of 20 predictors 0 or 1, a plain pickle takes 2.6 times the disk.
    """

    def reducer_override(self, value: Any) -> Any:
        if not (isinstance(value, np.ndarray) and value.ndim == 2 and value.dtype == float):
            return NotImplemented
        left, groups = np.ones(len(value), bool), []
        for dtype in (np.int8, np.float32):
            rows = np.flatnonzero(left & _narrowed(value[:, :_PROBE], dtype)[1])
            # Putting the rows together again costs a copy, which a few of them do not repay.
            if 4 * len(rows) > len(value):
                narrow, exact = _narrowed(value[rows], dtype)
                groups.append((rows[exact], narrow[exact].ravel()))
                left[rows[exact]] = False
        if left.all():
            return NotImplemented
        return _widened, (value.shape, [*groups, (np.flatnonzero(left), value[left].ravel())])


def _narrowed(values: Floats, dtype: type[np.number[Any]]) -> tuple[Array, Mask]:
    with np.errstate(all="ignore"):
        narrow = values.astype(dtype)
    return narrow, (narrow == values).all(axis=1)


def _widened(shape: tuple[int, int], groups: list[tuple[Array, Array]]) -> Floats:
    whole = np.empty(shape)
    for rows, values in groups:
        whole[rows] = values.reshape(len(rows), shape[1])
    return whole
