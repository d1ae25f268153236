"""The files that have been read, which no output may replace.

Whatever opens a user's file calls `protect`, and every output asks `is_protected`, so results need not know their
sources. A file is known both by its place and by its identity, which covers links, renaming and a change of directory.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ogive.errors import DataError

# The `content` of a saved model. A model that was loaded may be replaced by a model, and by nothing else.
MODEL = "a saved model"


class _Version(NamedTuple):
    """A file in one state. The system reuses a deleted file's number, so that alone would not identify it."""

    device: int
    number: int
    size: int
    modified: int

    @classmethod
    def of(cls, status: os.stat_result) -> "_Version":
        return cls(status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns)


# Each input, with the content that may replace it, if any.
_places: dict[Path, str | None] = {}
_versions: dict[_Version, str | None] = {}
# Each output, with its content.
_written: dict[_Version, str] = {}


def protect(files: Iterable[Path], content: str | None = None) -> None:
    """Keep outputs off these files, except outputs of the same `content`."""
    for file in files:
        # Reading the file reports what is wrong with it.
        with suppress(OSError):
            _versions[_Version.of(file.stat())] = _places[file.resolve()] = content


def protect_standard_input() -> None:
    """Keep outputs off the file, if any, that the shell has connected to standard input."""
    if sys.stdin is not None:
        with suppress(OSError, ValueError):
            _versions[_Version.of(os.fstat(sys.stdin.fileno()))] = None


def is_protected(target: Path, content: str | None = None) -> bool:
    """Whether writing `content` to an existing file would destroy an input.

    A result that was saved and read back may be saved again, as when a notebook's cell is run twice.
    """
    status = target.stat()
    version = _Version.of(status)
    if content is not None and _written.get(version) == content:
        return False
    allowed = [each for place, each in list(_places.items()) if _is_at(place, status)]
    if version in _versions:
        allowed.append(_versions[version])
    return any(each is None or each != content for each in allowed)


def record_output(target: Path, content: str | None) -> None:
    """Note that the file is now an output, whatever was once read from its place."""
    _places.pop(target, None)
    if content is not None:
        _written[_Version.of(target.stat())] = content


@contextmanager
def own_inputs() -> Iterator[None]:
    """Start from no inputs, as a new process does, and go back to the earlier ones afterwards."""
    global _places, _versions, _written
    before = _places, _versions, _written
    _places, _versions, _written = {}, {}, {}
    try:
        yield
    finally:
        _places, _versions, _written = before


@contextmanager
def unchanged(files: Sequence[Path]) -> Iterator[Callable[[], None]]:
    """For work that reads files more than once: give a check that they are still as they were on entry.

    The check is also made if the block fails, since a change would be the true cause.
    """
    before = [_state(file) for file in files]

    def check() -> None:
        for file, state in zip(files, before):
            if _state(file) != state:
                raise DataError(f"{file} changed while it was being read, so nothing was written. Try again.")

    try:
        yield check
    except Exception:
        check()
        raise


def _state(file: Path) -> tuple[_Version, int] | None:
    """A copy can be given the time of change of the file that it replaces, but not its ctime. A pipe has no state."""
    if not file.is_file():
        return None
    status = file.stat()
    return _Version.of(status), status.st_ctime_ns


def _is_at(place: Path, status: os.stat_result) -> bool:
    try:
        return os.path.samestat(place.stat(), status)
    except OSError:
        return False
