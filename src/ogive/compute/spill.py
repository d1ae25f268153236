"""Items put away in temporary files that have no name, so that the system removes them however the process ends."""

import io
import mmap
import pickle
import tempfile
import weakref
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from queue import SimpleQueue
from typing import IO, Any, NoReturn

import numpy as np

from ogive.common.arrays import Array, Floats, Mask
from ogive.compute.threads import thread_count
from ogive.data.file_parts import _writing
from ogive.errors import UnsupportedError

# The system lets one thread at a time write to a file, and allows a process few open files.
_MOST_FILES = 4
_PROBE = 16


class Spill:
    """A few files, closed on leaving a block by an exception, or else when nothing refers to them."""

    def __init__(self) -> None:
        self._files: list[IO[bytes]] = []
        self._idle: SimpleQueue[IO[bytes]] = SimpleQueue()
        self._close = weakref.finalize(self, _close, self._files)
        with _writing():
            for _ in range(min(thread_count(), _MOST_FILES)):
                self._files.append(tempfile.TemporaryFile(prefix="ogive-"))  # noqa: SIM115
                self._idle.put(self._files[-1])

    def __enter__(self) -> "Spill":
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is not None:
            self._close()

    def __reduce__(self) -> NoReturn:
        raise UnsupportedError("A model of streamed data cannot be pickled or copied. Use its save() method.")

    def store(self, item: object) -> "Stored":
        """Write an item. Several threads may do so at once."""
        outline, arrays = io.BytesIO(), list[pickle.PickleBuffer]()
        _Narrower(outline, protocol=5, buffer_callback=arrays.append).dump(item)
        pieces = [outline.getbuffer(), *(each.raw() for each in arrays)]
        file = self._idle.get()
        try:
            with _writing():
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
    """Where an item lies: its outline and then its arrays, each from one of the `edges` to the next."""

    spill: Spill
    file: IO[bytes]
    edges: tuple[int, ...]

    def load(self) -> Any:
        """Read the item back."""
        # Through a map, threads share no file position; and NumPy copies without holding the interpreter's lock.
        start = self.edges[0] - self.edges[0] % mmap.ALLOCATIONGRANULARITY
        mapped = mmap.mmap(self.file.fileno(), self.edges[-1] - start, access=mmap.ACCESS_READ, offset=start)
        whole = np.frombuffer(mapped, np.uint8)
        outline, *arrays = (whole[low - start : high - start].copy() for low, high in zip(self.edges, self.edges[1:]))
        return pickle.loads(outline.data, buffers=arrays)


class _Narrower(pickle.Pickler):
    """Stores the rows of a matrix in one or four bytes a number, where that changes none of them."""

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
